"""watchfloor and agentsview on the same generated home, in one run. Linux only.

    python benchmarks/peer.py WORK_FOLDER [--megabytes 1000] [--rounds 3] [--alone]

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
from contextlib import ExitStack
from pathlib import Path

from measure import Server, folder_size, generate, in_turn, machine, ours, ready, table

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


class Product:
    """What differs between the two: how each is started, and its routes."""

    def __init__(self, home, truth, data):
        self.home, self.data, self.largest = home, data, truth["largest"]
        self.path = home / next(row["path"] for row in truth["sessions"] if row["id"] == self.largest)
        self.rare = truth["needles"]["claude:prompt"]["word"]

    def first_list(self, server):
        return server.until(f"{self.api}/sessions?limit=50", lambda found: found[self.rows])

    def cold(self):
        shutil.rmtree(self.data, ignore_errors=True)
        with self.start() as server:
            first, cpu = self.first_list(server), self.index(server)
            time.sleep(20)
            return first, *cpu, folder_size(self.data), server.peak, server.memory()

    def restart(self):
        with self.start() as server:
            return self.first_list(server)

    def reads(self):
        searches = (f"{self.api}/search?q={word}&limit=20" for word in (self.rare, "the"))
        return f"{self.api}/sessions?limit=50", self.last(100), *searches

    def live(self):
        with self.start() as server:
            self.index(server)
            time.sleep(10)
            return appends(server, self.path, self.largest, *self.tab())


class Watchfloor(Product):
    api, rows = "/api", "rows"

    def start(self):
        return ours(self.home, self.data)

    def index(self, server):
        return [(ready(server, stage), server.cpu())[1] for stage in ("sessions_ready", "search_ready")]

    def last(self, events):
        return f"/api/timeline?session={self.largest}&limit={events}"

    def tab(self):
        return "/part/stream", "cards", f"/part/rows?id={self.largest}&limit=30"


class Agentsview(Product):
    api, rows = "/api/v1", "sessions"

    def __init__(self, home, truth, program):
        super().__init__(home, truth, home / ".agentsview")
        self.program = program

    def start(self):
        command = [self.program, "serve", "--no-browser", "--no-update-check"]
        return Server(command, self.home, 8080, AGENTSVIEW_TELEMETRY_ENABLED="0", AGENTSVIEW_DISABLE_UPDATE_CHECK="1")

    def index(self, server):
        server.until("/api/v1/sync/status", lambda status: status["last_sync"] and not status["startup_pending"], 0.5)
        return [server.cpu()] * 2

    def last(self, events):
        return f"/api/v1/sessions/{self.largest}/messages?direction=desc&limit={events}"

    def tab(self):
        return f"/api/v1/sessions/{self.largest}/watch", "session_updated", self.last(50)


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


def medians(rounds):
    """From rounds of each product's figures, to each product's medians."""
    return [list(map(statistics.median, zip(*figures, strict=True))) for figures in zip(*rounds, strict=True)]


def compare(products, truth, rounds):
    """Each product's figures, in the order of `MEASURES`. They take turns, since a machine's speed drifts."""
    cold = medians([[product.cold() for product in products] for _ in range(rounds)])
    warm = medians([[[product.restart()] for product in products] for _ in range(7)])
    with ExitStack() as stack:
        servers = [stack.enter_context(product.start()) for product in products]
        for product, server in zip(products, servers, strict=True):
            product.first_list(server)
            product.index(server)
        check_truth(servers[0], truth)
        time.sleep(10)
        routes = zip(*(product.reads() for product in products), strict=True)
        reads = [in_turn(101, *map(Server.asker, servers, pair)) for pair in routes]
    return [
        [*cold[index], *warm[index], *product.live(), *(pair[index] for pair in reads)]
        for index, product in enumerate(products)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="cold starts of each")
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
    for each in home.rglob("*.jsonl"):
        each.read_bytes()  # Both start with the files in the page cache.
    products = [Watchfloor(home, truth, work / "cache"), Agentsview(home, truth, program)]
    own, *others = compare(products[: 1 if given.alone else 2], truth, given.rounds)
    peer = others[0] if others else [float("nan")] * len(own)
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
