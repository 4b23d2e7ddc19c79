"""watchfloor and agentsview on the same generated home, in one run. Linux only.

    python benchmarks/peer.py WORK_FOLDER [--megabytes 1000] [--alone]

It installs the peer into the work folder, then goes on in a network namespace that has only loopback.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
import uuid
from pathlib import Path

from measure import Server, folder_size, generate, machine, ours, ready, table

from watchfloor.demo.transcripts import append, stamp

PEER = "agentsview==0.46.1"
WRITES, WRITE_EVERY = 40, 0.5
# Each measure's unit, the factor that gives it, and the ratio aimed at.
MEASURES = {
    "Cold start to first session list": ("s", 1, 1 / 50),
    "CPU until sessions, tokens and evidence are complete": ("s", 1, 1 / 8),
    "CPU until search is complete too": ("s", 1, 1 / 3),
    "Index on disk": ("MB", 1e-6, 1 / 3),
    "Memory, peak": ("MB", 1e-6, 0.6),
    "Memory, idle": ("MB", 1e-6, 0.6),
    "Warm restart to first list": ("s", 1, 0.8),
    "Appended line to open tab, under steady writes": ("ms", 1e3, 1 / 20),
    "CPU per line appended to the largest session, tab open": ("ms", 1e3, 1 / 100),
    "List of 50": ("ms", 1e3, 1),
    "Last 100 events of the largest session": ("ms", 1e3, 1),
    "Rare word": ("ms", 1e3, 1),
    "Common word": ("ms", 1e3, 1),
}


def appends(server, path, session, stream, signal, latest):
    """A tab hears of a change and fetches the latest rows, as both products' pages do. Gives delay and CPU."""
    size, written, seen = path.stat(), {}, {}
    woken, done = threading.Event(), threading.Event()

    def tab():
        while woken.wait() and not done.is_set():
            woken.clear()
            page = server.get(latest).decode()
            seen.update({word: time.perf_counter() for word in list(written) if word not in seen and word in page})

    def write():
        word = uuid.uuid4().hex
        line = {"type": "user", "uuid": word, "sessionId": session, "timestamp": stamp(time.time())}
        written[word] = time.perf_counter()
        append(path, line | {"message": {"role": "user", "content": word}})
        return word

    def wait_for(word):
        deadline = time.monotonic() + 120
        while word not in seen and time.monotonic() < deadline:
            time.sleep(0.01)

    close = server.listen(stream, lambda event, _: event == signal and woken.set())
    threading.Thread(target=tab, daemon=True).start()
    try:
        wait_for(write())
        time.sleep(5)
        before = server.cpu()
        for _ in range(5):
            wait_for(write())
            time.sleep(2)
        cpu = (server.cpu() - before) / 5
        steady = [(write(), time.sleep(WRITE_EVERY))[0] for _ in range(WRITES)]
        wait_for(steady[-1])
        return statistics.median(seen[word] - written[word] for word in steady), cpu
    finally:
        done.set()
        close()
        os.truncate(path, size.st_size)
        os.utime(path, ns=(size.st_atime_ns, size.st_mtime_ns))


def warm_restart(start, route, key):
    taken = []
    for _ in range(5):
        with start() as server:
            taken.append(server.until(route, lambda found: found[key]))
    return statistics.median(taken)


def measure_ours(home, truth, path, cache):
    shutil.rmtree(cache, ignore_errors=True)
    largest, rare = truth["largest"], truth["needles"]["claude:prompt"]["word"]
    with ours(home, cache) as server:
        first = server.until("/api/sessions?limit=50", lambda found: found["rows"])
        ready(server)
        rows_cpu = server.cpu()
        ready(server, "search_ready")
        all_cpu = server.cpu()
        time.sleep(20)
        sizes = folder_size(cache), server.peak, server.memory()
        timeline = f"/api/timeline?session={largest}&limit="
        routes = (
            "/api/sessions?limit=50",
            f"{timeline}100",
            f"/api/search?q={rare}&limit=20",
            "/api/search?q=the&limit=20",
        )
        reads = [server.median(route) for route in routes]
        check_truth(server, truth)
    warm = warm_restart(lambda: ours(home, cache), "/api/sessions?limit=50", "rows")
    with ours(home, cache) as server:
        ready(server)
        live = appends(server, path, largest, "/part/stream", "cards", f"/part/rows?id={largest}&limit=30")
    return [first, rows_cpu, all_cpu, *sizes, warm, *live, *reads]


def check_truth(server, truth):
    total = json.loads(server.get("/api/usage"))["total"]
    true = {
        name: sum(agent["tokens"][name] for agent in truth["totals"].values())
        for name in ("input", "output", "cache_read", "cache_write")
    }
    assert total["tokens_in"] == true["input"] + true["cache_read"] + true["cache_write"], total
    assert (total["tokens_out"], total["tokens_cache_read"], total["tokens_cache_write"]) == (
        true["output"],
        true["cache_read"],
        true["cache_write"],
    )
    for needle in truth["needles"].values():
        assert [hit["session"] for hit in json.loads(server.get(f"/api/search?q={needle['word']}"))["hits"]] == [
            needle["session"]
        ]
    print("Token totals equal truth.json, and every planted word is found.")


def measure_peer(home, truth, path, program):
    data = home / ".agentsview"
    shutil.rmtree(data, ignore_errors=True)
    largest, rare = truth["largest"], truth["needles"]["claude:prompt"]["word"]

    def start():
        command = [program, "serve", "--no-browser", "--no-update-check"]
        return Server(command, home, 8080, AGENTSVIEW_TELEMETRY_ENABLED="0", AGENTSVIEW_DISABLE_UPDATE_CHECK="1")

    messages = f"/api/v1/sessions/{largest}/messages?direction=desc&limit="
    with start() as server:
        first = server.until("/api/v1/sessions?limit=50", lambda found: found["sessions"])
        server.until(
            "/api/v1/sync/status", lambda status: status["last_sync"] and not status["startup_pending"], every=0.2
        )
        cpu = server.cpu()
        time.sleep(20)
        sizes = folder_size(data), server.peak, server.memory()
        routes = (
            "/api/v1/sessions?limit=50",
            f"{messages}100",
            f"/api/v1/search?q={rare}&limit=20",
            "/api/v1/search?q=the&limit=20",
        )
        reads = [server.median(route) for route in routes]
    warm = warm_restart(start, "/api/v1/sessions?limit=50", "sessions")
    with start() as server:
        server.until("/api/v1/sync/status", lambda status: not status["startup_pending"], every=0.2)
        time.sleep(10)
        live = appends(server, path, largest, f"/api/v1/sessions/{largest}/watch", "session_updated", f"{messages}50")
    return [first, cpu, cpu, *sizes, warm, *live, *reads]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--alone", action="store_true", help="leave the peer out")
    parser.add_argument("--confined", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    work = given.work.resolve()
    home, program = (
        generate("gen_transcripts.py", work / f"home-{given.megabytes}", given.megabytes),
        work / "peer/bin/agentsview",
    )
    if not given.confined:
        if not given.alone and not program.exists():
            subprocess.run([sys.executable, "-m", "venv", work / "peer"], check=True)
            subprocess.run([work / "peer/bin/pip", "install", "--quiet", PEER], check=True)
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", sys.executable, *sys.argv, "--confined"])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    truth = json.loads((home / "truth.json").read_text())
    path = home / next(row["path"] for row in truth["sessions"] if row["id"] == truth["largest"])
    for each in home.rglob("*.jsonl"):
        each.read_bytes()  # Both start with the files in the page cache.
    own = measure_ours(home, truth, path, work / "cache")
    peer = [float("nan")] * len(own) if given.alone else measure_peer(home, truth, path, program)
    print(f"{given.megabytes} MB in {len(truth['sessions'])} files; {machine()}")
    table(
        ["Measure", "agentsview", "watchfloor", "Ratio", "Aim"],
        [
            [name, f"{theirs * factor:.4g} {unit}", f"{mine * factor:.3g} {unit}", f"{mine / theirs:.3f}", f"{aim:.3f}"]
            for (name, (unit, factor, aim)), mine, theirs in zip(MEASURES.items(), own, peer, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
