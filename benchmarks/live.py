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
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from measure import (
    WATCHFLOOR,
    Result,
    describe_machine,
    generate,
    median_and_95th,
    milliseconds,
    print_table,
    sleep_until,
    start_watchfloor,
    wait_for_index,
)

from watchfloor.demo.transcripts import ClaudeWriter

AGENTS = 50
WRITING_SECONDS = 20
STREAMS = 500
BURST_CHANGES = 100
LAST_CHANGE = b"the-last-change"
KILLS = 15
IDLE_SECONDS = 60
HOOK_RUNS = 41


class Step(NamedTuple):
    """A command that an agent has started."""

    number: int
    written_at: float


@contextmanager
def working_agents(home):
    """Agents that each have a card. Their files are removed at the end, since later runs use the same home."""
    agents = [ClaudeWriter(home, "/live") for _ in range(AGENTS)]
    try:
        for agent in agents:
            agent.prompt("Work")
            agent.start("true")
            agent.register("busy")
        yield agents
    finally:
        shutil.rmtree(agents[0].path.parent)
        shutil.rmtree(agents[0].entry.parent)


def idle_share(server):
    """The share of a core that the server uses while a tab is open and nothing changes."""
    with server.listening("/part/stream"):
        time.sleep(5)
        before = server.cpu()
        time.sleep(IDLE_SECONDS)
    return (server.cpu() - before) / IDLE_SECONDS


def append_delays(server, agents):
    """The seconds from each write to an open tab, while each agent starts a new command every second."""
    unseen_by_agent = [[] for _ in agents]
    delays = []

    def heard(event, data):
        now = time.perf_counter()
        for agent_index, number in re.findall(rb"step-(\d+)-(\d+)", data):
            # A card shows only its latest command, so the earlier ones count as seen with it.
            unseen = unseen_by_agent[int(agent_index)]
            while unseen and unseen[0].number <= int(number):
                delays.append(now - unseen.pop(0).written_at)

    chance = random.Random(1)
    steps = WRITING_SECONDS * AGENTS
    with server.listening("/part/stream", heard):
        began = time.perf_counter()
        for number in range(steps):
            # The jitter keeps the writes from falling in step with a timer of the server's.
            sleep_until(began + (number + chance.random()) / AGENTS)
            agent_index = number % AGENTS
            agents[agent_index].finish("ok")
            unseen_by_agent[agent_index].append(Step(number, time.perf_counter()))
            agents[agent_index].start(f"echo step-{agent_index}-{number}")
        time.sleep(2)
    assert len(delays) == steps, "a change never reached the tab"
    return delays


def streams_that_catch_up(server, agents):
    """How many of the streams end on the last change, after a burst during which none of them reads."""
    selector = selectors.DefaultSelector()
    tails = {}  # The last bytes of each stream that is still behind, in case the words come in two pieces.
    for _ in range(STREAMS):
        stream = socket.create_connection(("127.0.0.1", server.port))
        stream.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        selector.register(stream, selectors.EVENT_READ)
        tails[stream] = b""

    commands = ["echo burst"] * (BURST_CHANGES - 1) + [f"echo {LAST_CHANGE.decode()}"]
    for number, command in enumerate(commands):
        agents[number % AGENTS].start(command)
        time.sleep(0.02)

    deadline = time.monotonic() + 60
    while tails and time.monotonic() < deadline:
        for key, _ in selector.select(timeout=1):
            stream = key.fileobj
            data = tails[stream] + stream.recv(1 << 20)
            if LAST_CHANGE in data:
                selector.unregister(stream)
                stream.close()
                del tails[stream]
            else:
                tails[stream] = data[-len(LAST_CHANGE) :]
    return STREAMS - len(tails)


def kill_delays(server, agent):
    """The seconds from the death of an agent's process until its card says so, with no file changing."""

    def is_shown_alive(scene):
        return any(card["instance_id"] == agent.id and card["attention"] != "crashed" for card in scene["cards"])

    chance = random.Random(1)
    delays = []
    for _ in range(KILLS):
        agent.leave()
        with subprocess.Popen(["sleep", "600"]) as process:
            agent.register("busy", process.pid)
            server.wait_until("/api/scene", is_shown_alive)
            time.sleep(chance.uniform(0, 3))  # So that deaths fall anywhere between two of the server's checks.
            process.kill()
        began = time.perf_counter()
        server.wait_until("/api/scene", lambda scene: not is_shown_alive(scene))
        delays.append(time.perf_counter() - began)
    return delays


def median_run_time(command, home):
    """The seconds that a command takes when it is run as a hook."""
    payload = json.dumps({"session_id": "a", "hook_event_name": "Stop"}).encode()
    taken = []
    for _ in range(HOOK_RUNS):
        began = time.perf_counter()
        subprocess.run(command, input=payload, env={"HOME": home}, check=True)
        taken.append(time.perf_counter() - began)
    return statistics.median(taken)


def printed_hook(home):
    """The line of shell that `watchfloor hook --print` tells the user to paste into an agent's settings."""
    command = [WATCHFLOOR, "hook", "--print", "codex"]
    printed = subprocess.run(command, env={"HOME": home}, capture_output=True, check=True)
    settings = json.loads(printed.stdout)
    return settings["hooks"]["Stop"][0]["hooks"][0]["command"]


def hook_against_python():
    """The hook, as it is printed and as a plain `watchfloor hook`, against starting Python to do nothing."""
    with tempfile.TemporaryDirectory() as home:
        line = printed_hook(home)
        bare = median_run_time([sys.executable, "-c", ""], home)

        files_before = set(Path(home).rglob("*"))
        as_printed = median_run_time(["/bin/sh", "-c", line], home)
        # The line ends in `|| exit 0`, so a hook that crashed would look like a fast one.
        new_files = set(Path(home).rglob("*")) - files_before
        assert any(path.is_file() for path in new_files), "the printed hook wrote no heartbeat"

        plain = median_run_time([WATCHFLOOR, "hook"], home)
    return Result(
        f"The hook, against a bare Python start of {milliseconds(bare)}: as printed, without `--cache`",
        f"{as_printed / bare:.1f}, {plain / bare:.1f} times",
        aim="5 times",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    given = parser.parse_args()
    work = given.work.resolve()
    home = generate("gen_transcripts.py", work / f"home-{given.megabytes}", given.megabytes)

    with start_watchfloor(home, work / "cache") as server:
        wait_for_index(server, "search_ready")
        idle_without_cards = idle_share(server)

    with working_agents(home) as agents, start_watchfloor(home, work / "cache") as server:
        wait_for_index(server, "search_ready")
        idle_with_cards = idle_share(server)
        delays = append_delays(server, agents)
        caught_up = streams_that_catch_up(server, agents)
        slowest_kill = max(kill_delays(server, agents[0]))

    results = [
        Result(
            f"Append to open tab, {AGENTS} agents writing: median, 95th percentile",
            median_and_95th(delays),
            aim="150 ms",
        ),
        Result("Streams that end on the final state", f"{caught_up} of {STREAMS}", aim="all"),
        Result(f"A killed agent is shown as crashed, the slowest of {KILLS}", f"{slowest_kill:.2f} s", aim="3 s"),
        Result("Idle, with a tab open", f"{idle_without_cards:.2%} of a core", aim="1%"),
        Result(f"Idle, with {AGENTS} cards and a tab open", f"{idle_with_cards:.2%} of a core", aim="1%"),
        hook_against_python(),
    ]
    print(describe_machine())
    print_table(results)


if __name__ == "__main__":
    main()
