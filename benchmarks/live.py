"""The Floor under load: delay with 50 agents writing, 500 open streams, a killed agent, idle cost, and the hook.

    python benchmarks/live.py WORK_FOLDER [--megabytes 1000]

The agents write beside a generated history of that size.
"""

import argparse
import json
import random
import re
import selectors
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import WATCHFLOOR, generate, machine, ours, percentile, ready, table

from watchfloor.demo.transcripts import ClaudeWriter

AGENTS, STREAMS, SECONDS, KILLS = 50, 500, 20, 15


def delays(server, agents):
    """Each agent starts a new command every second. One is seen when it, or a later one, is on its card."""
    written, taken, chance = {}, [], random.Random(1)

    def heard(event, data):
        now = time.perf_counter()
        for index, number in re.findall(rb"step-(\d+)-(\d+)", data):
            waiting = written.get(int(index), [])
            while waiting and waiting[0][0] <= int(number):
                taken.append(now - waiting.pop(0)[1])

    close = server.listen("/part/stream", heard)
    began = time.perf_counter()
    for number in range(SECONDS * AGENTS):
        time.sleep(max(0, began + (number + chance.random()) / AGENTS - time.perf_counter()))
        index = number % AGENTS
        agents[index].finish("ok")
        written.setdefault(index, []).append((number, time.perf_counter()))
        agents[index].start(f"echo step-{index}-{number}")
    time.sleep(2)
    close()
    assert len(taken) == SECONDS * AGENTS, "a change never reached the tab"
    return taken


def final_states(server, agents):
    """How many of the streams end on the last change, after a burst during which none of them reads."""
    selector, tails = selectors.DefaultSelector(), {}
    for _ in range(STREAMS):
        stream = socket.create_connection(("127.0.0.1", server.port))
        stream.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        selector.register(stream, selectors.EVENT_READ)
        tails[stream] = b""
    for number in range(100):
        agents[number % AGENTS].start("echo burst" if number < 99 else "echo the-last-change")
        time.sleep(0.02)
    deadline = time.monotonic() + 60
    while tails and time.monotonic() < deadline:
        for key, _ in selector.select(1):
            data = tails[key.fileobj] + key.fileobj.recv(1 << 20)
            tails[key.fileobj] = data[-30:]
            if b"the-last-change" in data:
                selector.unregister(key.fileobj).fileobj.close()
                del tails[key.fileobj]
    return STREAMS - len(tails)


def kill_delays(server, agent):
    """Seconds from the death of an agent's process to the loss of its card, with no file changing."""
    taken, chance = [], random.Random(1)

    def wait_until_shown(wanted):
        server.until("/api/scene", lambda scene: any(c["instance_id"] == agent.id for c in scene["cards"]) == wanted)

    for _ in range(KILLS):
        agent.leave()
        with subprocess.Popen(["sleep", "600"]) as process:
            agent.register("busy", process.pid)
            wait_until_shown(True)
            time.sleep(chance.uniform(0, 3))
            process.kill()
        began = time.perf_counter()
        wait_until_shown(False)
        taken.append(time.perf_counter() - began)
    return taken


def idle_share(server):
    close = server.listen("/part/stream", lambda *_: None)
    time.sleep(5)
    before = server.cpu()
    time.sleep(60)
    close()
    return (server.cpu() - before) / 60


def start_time(command, payload, home):
    taken = []
    for _ in range(41):
        began = time.perf_counter()
        subprocess.run(command, input=payload, env={"HOME": home}, check=True)
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    given = parser.parse_args()
    home = generate("gen_transcripts.py", given.work.resolve() / f"home-{given.megabytes}", given.megabytes)
    with ours(home, given.work.resolve() / "cache") as server:
        ready(server, "search_ready")
        empty = idle_share(server)
    agents = [ClaudeWriter(home, "/live") for _ in range(AGENTS)]
    try:
        for agent in agents:
            agent.prompt("Work")
            agent.start("true")
            agent.register("busy")
        with ours(home, given.work.resolve() / "cache") as server:
            ready(server, "search_ready")
            idle, taken, reached = idle_share(server), delays(server, agents), final_states(server, agents)
            kills = kill_delays(server, agents[0])
    finally:
        shutil.rmtree(agents[0].path.parent)
        shutil.rmtree(agents[0].entry.parent)
    with tempfile.TemporaryDirectory() as scratch:
        payload = json.dumps({"session_id": "a", "hook_event_name": "Stop"}).encode()
        printed = subprocess.run([WATCHFLOOR, "hook", "--print", "codex"], env={"HOME": scratch}, capture_output=True)
        pasted = json.loads(printed.stdout)["hooks"]["Stop"][0]["hooks"][0]["command"].split()
        bare, *hooks = (
            start_time(c, payload, scratch) for c in ([sys.executable, "-c", ""], pasted, [WATCHFLOOR, "hook"])
        )
    print(machine())
    rows = [
        [
            f"Append to open tab, {AGENTS} agents writing: median, 95th percentile",
            f"{percentile(taken, 0.5) * 1e3:.0f} ms, {percentile(taken, 0.95) * 1e3:.0f} ms",
            "150 ms",
        ],
        ["Streams that end on the final state", f"{reached} of {STREAMS}", "all"],
        [f"A killed process loses its card, the slowest of {KILLS}", f"{max(kills):.2f} s", "3 s"],
        ["Idle, with a tab open", f"{empty:.2%} of a core", "1%"],
        [f"Idle, with {AGENTS} cards and a tab open", f"{idle:.2%} of a core", "1%"],
        [
            f"The hook, against a bare Python start of {bare * 1e3:.0f} ms: as printed, without `--cache`",
            f"{hooks[0] / bare:.1f}, {hooks[1] / bare:.1f} times",
            "5 times",
        ],
    ]
    table(["Measure", "Result", "Aim"], rows)


if __name__ == "__main__":
    main()
