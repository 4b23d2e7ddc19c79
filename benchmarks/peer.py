"""watchfloor and agentsview on the same home, in one run. Linux only.

    python benchmarks/peer.py WORK_FOLDER [--home HOME | --megabytes 1000] [--rounds 3] [--alone]

The home is generated, or is a copy of the Claude Code and Codex transcripts in a real one.
It installs the peer into the work folder, then goes on in a network namespace that has only loopback.
Wherever they can, the two products take turns, since a machine's speed drifts.
"""

import argparse
import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
import uuid
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from measure import describe_machine, folder_size, generate, print_table, time_in_turn
from products import Agentsview, Watchfloor

from watchfloor.demo.transcripts import append, stamp

PEER = "agentsview==0.46.1"
RESTARTS = 7
REQUESTS = 101
IDLE_AFTER_SECONDS = 20
SETTLE_SECONDS = 10
SINGLE_WRITES = 5
STEADY_WRITES = 40
SECONDS_BETWEEN_STEADY_WRITES = 0.5
COMMON_WORD = "the"
RARE_WORD = "idempotence"
TRANSCRIPT_FOLDERS = (".claude/projects", ".codex/sessions", ".codex/archived_sessions")
UNIT_FACTORS = {"s": 1, "ms": 1e3, "MB": 1e-6}
"""From a figure in seconds or bytes to the unit in which it is shown."""


class Measure(NamedTuple):
    name: str
    unit: str
    aim: float
    """The highest ratio of watchfloor's figure to the peer's that will do."""


MEASURES = {
    "cold_start": Measure("Cold start to first session list", "s", aim=1 / 70),
    "index_cpu": Measure("CPU for the whole index, with search", "s", aim=1 / 5),
    "disk": Measure("Index on disk", "MB", aim=1 / 3),
    "peak_memory": Measure("Memory, peak", "MB", aim=0.6),
    "idle_memory": Measure("Memory, idle", "MB", aim=0.6),
    "warm_start": Measure("Warm restart to first list", "s", aim=0.8),
    "append_delay": Measure("Appended line to open tab, under steady writes", "ms", aim=1 / 20),
    "append_cpu": Measure("CPU per line appended to the largest session, tab open", "ms", aim=1 / 100),
    "list": Measure("List of 50", "ms", aim=1),
    "last_events": Measure("Last 100 events of the largest session", "ms", aim=1),
    "rare_word": Measure("Rare word", "ms", aim=1),
    "common_word": Measure("Common word", "ms", aim=1),
}


class Figures:
    """Each product's samples of each of the `MEASURES`."""

    def __init__(self):
        self._samples = defaultdict(list)

    def add(self, product, measure, value):
        self._samples[product.name, measure].append(value)

    def median(self, product, measure):
        """NaN for a product that was left out."""
        return statistics.median(self._samples[product.name, measure] or [math.nan])


class Sample(NamedTuple):
    """What the measures need to know of a home."""

    files: int
    largest_id: str
    largest_path: Path
    """Of a session of Claude Code, since that is the format of the lines that are appended."""
    rare_word: str
    truth: dict | None
    """What the generator wrote. A real home has none."""


def generated_sample(home):
    truth = json.loads((home / "truth.json").read_text())
    largest = next(row for row in truth["sessions"] if row["id"] == truth["largest"])
    rare_word = truth["needles"]["claude:prompt"]["word"]
    return Sample(len(truth["sessions"]), largest["id"], home / largest["path"], rare_word, truth)


def real_sample(home):
    largest = max(home.glob(".claude/projects/*/*.jsonl"), key=lambda path: path.stat().st_size)
    return Sample(len(list(home.rglob("*.jsonl"))), largest.stem, largest, RARE_WORD, truth=None)


def copy_transcripts(real_home, copy):
    """The peer keeps its index in the home, and lines are appended to a session, so neither gets the real one."""
    if not copy.exists():
        for folder in TRANSCRIPT_FOLDERS:
            if (real_home / folder).is_dir():
                shutil.copytree(real_home / folder, copy / folder)
    return copy


def measure_cold_start(product, figures):
    shutil.rmtree(product.index_folder, ignore_errors=True)
    with product.start() as server:
        figures.add(product, "cold_start", product.wait_for_first_list(server))
        product.wait_for_index(server)
        figures.add(product, "index_cpu", server.cpu())
        time.sleep(IDLE_AFTER_SECONDS)
        figures.add(product, "disk", folder_size(product.index_folder))
        figures.add(product, "peak_memory", server.peak_memory)
        figures.add(product, "idle_memory", server.memory())


def measure_warm_start(product, figures):
    with product.start() as server:
        figures.add(product, "warm_start", product.wait_for_first_list(server))


def measure_reads(products, sample, figures):
    """With every product's server running. The first product is watchfloor."""
    routes = {
        "list": lambda product: product.list_route(),
        "last_events": lambda product: product.events_route(sample.largest_id, limit=100),
        "rare_word": lambda product: product.search_route(sample.rare_word),
        "common_word": lambda product: product.search_route(COMMON_WORD),
    }
    with ExitStack() as stack:
        servers = {product: stack.enter_context(product.start()) for product in products}
        for product, server in servers.items():
            product.wait_for_first_list(server)
            product.wait_for_index(server)
        if sample.truth:
            check_truth(servers[products[0]], sample.truth)
        time.sleep(SETTLE_SECONDS)
        for measure, route_of in routes.items():
            getters = [server.getter(route_of(product)) for product, server in servers.items()]
            for product, seconds in zip(products, time_in_turn(REQUESTS, *getters), strict=True):
                figures.add(product, measure, seconds)


def check_truth(server, truth):
    """Speed counts only if the answers are right, so compare watchfloor's with what the generator wrote."""
    written = Counter()
    for agent in truth["totals"].values():
        written.update(agent["tokens"])
    total = server.get_json("/api/usage")["total"]
    assert total["tokens_in"] == written["input"] + written["cache_read"] + written["cache_write"], total
    assert total["tokens_out"] == written["output"], total
    assert total["tokens_cache_read"] == written["cache_read"], total
    assert total["tokens_cache_write"] == written["cache_write"], total

    for needle in truth["needles"].values():
        hits = server.get_json(f"/api/search?q={needle['word']}")["hits"]
        assert [hit["session"] for hit in hits] == [needle["session"]], needle
    print("Token totals equal truth.json, and every planted word is found.")


class WatchedSession:
    """A session that is written to while a tab shows it. Each new line holds a word by which it is known again."""

    def __init__(self, session, path):
        self._session = session
        self._path = path
        self._written_at = {}
        self._seen_at = {}

    @contextmanager
    def open_tab(self, server, tab):
        """Act as both products' pages do: hear of a change on a stream, and then fetch the latest rows."""
        changed = threading.Event()
        closed = threading.Event()

        def heard(event, data):
            if event == tab.change_event:
                changed.set()

        def fetch_on_change():
            while changed.wait() and not closed.is_set():
                changed.clear()
                for route in tab.other_routes:
                    server.get(route)
                self._note_words_in(server.get(tab.rows_route).decode())

        with server.listening(tab.stream_route, heard):
            threading.Thread(target=fetch_on_change, daemon=True).start()
            try:
                yield
            finally:
                closed.set()

    def _note_words_in(self, page):
        for word in list(self._written_at):  # A copy, since the other thread may add one.
            if word not in self._seen_at and word in page:
                self._seen_at[word] = time.perf_counter()

    def write(self):
        """Append a prompt in Claude Code's format, and return its word."""
        word = uuid.uuid4().hex
        line = {
            "type": "user",
            "uuid": word,
            "sessionId": self._session,
            "timestamp": stamp(time.time()),
            "message": {"role": "user", "content": word},
        }
        self._written_at[word] = time.perf_counter()
        append(self._path, line)
        return word

    def wait_until_seen(self, word):
        deadline = time.monotonic() + 120
        while word not in self._seen_at and time.monotonic() < deadline:
            time.sleep(0.01)

    def delay(self, word):
        return self._seen_at[word] - self._written_at[word]


@contextmanager
def appends_undone(path):
    """Put a file back as it was, since the other product and later runs read it too."""
    before = path.stat()
    try:
        yield
    finally:
        os.truncate(path, before.st_size)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def measure_appends(product, sample, figures):
    path = sample.largest_path
    session = WatchedSession(sample.largest_id, path)
    with product.start() as server:
        product.wait_for_index(server)
        time.sleep(SETTLE_SECONDS)
        with appends_undone(path), session.open_tab(server, product.tab(sample.largest_id)):
            session.wait_until_seen(session.write())  # To warm up.
            time.sleep(5)

            # One line at a time, so that neither product can spread its work over several.
            before = server.cpu()
            for _ in range(SINGLE_WRITES):
                session.wait_until_seen(session.write())
                time.sleep(2)
            figures.add(product, "append_cpu", (server.cpu() - before) / SINGLE_WRITES)

            words = []
            for _ in range(STEADY_WRITES):
                words.append(session.write())
                time.sleep(SECONDS_BETWEEN_STEADY_WRITES)
            session.wait_until_seen(words[-1])
            for word in words:
                figures.add(product, "append_delay", session.delay(word))


def compare(products, sample, cold_rounds):
    figures = Figures()
    for _ in range(cold_rounds):
        for product in products:
            measure_cold_start(product, figures)
    for _ in range(RESTARTS):
        for product in products:
            measure_warm_start(product, figures)
    measure_reads(products, sample, figures)
    for product in products:
        measure_appends(product, sample, figures)
    return figures


def print_comparison(figures):
    rows = []
    for key, measure in MEASURES.items():
        factor = UNIT_FACTORS[measure.unit]
        theirs = figures.median(Agentsview, key)
        ours = figures.median(Watchfloor, key)
        rows.append(
            [
                measure.name,
                f"{theirs * factor:.4g} {measure.unit}",
                f"{ours * factor:.3g} {measure.unit}",
                f"{ours / theirs:.3f}",
                f"{measure.aim:.3f}",
            ]
        )
    print_table(rows, headers=["Measure", Agentsview.name, Watchfloor.name, "Ratio", "Aim"])


def install_peer(environment):
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([environment / "bin" / "pip", "install", "--quiet", PEER], check=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--home", type=Path, help="a real home, which is copied and left as it is")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3, help="cold starts of each")
    parser.add_argument("--alone", action="store_true", help="leave the peer out")
    parser.add_argument("--confined", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    work = given.work.resolve()
    if given.home:
        home = copy_transcripts(given.home, work / f"copy-of-{given.home.resolve().name}")
    else:
        home = generate("gen_transcripts.py", work / f"home-{given.megabytes}", given.megabytes)
    peer_program = work / "peer" / "bin" / "agentsview"

    if not given.confined:
        if not given.alone and not peer_program.exists():
            install_peer(work / "peer")
        # This process is replaced by the same command, in a namespace from which nothing can reach the network.
        os.execvp("unshare", ["unshare", "--net", "--map-root-user", sys.executable, *sys.argv, "--confined"])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)

    sample = real_sample(home) if given.home else generated_sample(home)
    # Reading them also lets both start with the files in the page cache.
    size = sum(len(path.read_bytes()) for path in home.rglob("*.jsonl"))
    products = [Watchfloor(home, index_folder=work / "cache")]
    if not given.alone:
        products.append(Agentsview(home, peer_program))
    figures = compare(products, sample, given.rounds)

    print(f"{size / 1e6:.0f} MB in {sample.files} files; {describe_machine()}")
    print_comparison(figures)


if __name__ == "__main__":
    main()
