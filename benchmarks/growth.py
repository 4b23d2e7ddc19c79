"""How cost grows with the input, a Milpa ledger against plain parsing, and a change to a large OpenCode database.

python benchmarks/growth.py WORK_FOLDER
"""

import json
import shutil
import sqlite3
import statistics
import sys
import time
from contextlib import closing
from itertools import count
from pathlib import Path

from measure import HERE, generate, in_turn, machine, ours, ready, table

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter

sys.path.append(str(HERE.parent / "tests"))
from writers import OpenCodeWriter


def milpa(work):
    root, cache = generate("gen_milpa.py", work / "milpa-100", 100), work / "cache-growth"

    def parse():
        with (root / "var" / "agent-sessions.jsonl").open("rb") as ledger:
            for line in ledger:
                json.loads(line)

    def snapshot(cold):
        if cold:
            shutil.rmtree(cache, ignore_errors=True)
        with Console(root=root, cache=cache) as console:
            assert console.snapshot().sessions.total

    plain, cold, warm = in_turn(11, parse, lambda: snapshot(True), lambda: snapshot(False))
    return [
        [
            f"100 MB Milpa ledger, cold snapshot, against a `json.loads` pass of {plain:.2f} s",
            f"{cold / plain:.2f} times",
            "2",
        ],
        ["The same, warm, from a new console", f"{warm / plain:.3f} times", "0.05"],
    ]


def many_sessions(home, sessions):
    clock = count(1_700_000_000).__next__
    for number in range(0 if home.exists() else sessions):
        agent = ClaudeWriter(home, f"/work/project-{number % 40}", clock=clock)
        agent.prompt(f"Task {number}")
        for _ in range(3):
            agent.edit("cart.py")
            agent.run("pytest -q", "3 passed in 0.05s")
        agent.say("All tests pass.")
    return home


def tenfold(name, small, large, cache):
    def costs(home):
        shutil.rmtree(cache, ignore_errors=True)
        with ours(home, cache) as server:
            return ready(server, "search_ready"), server.cpu(), server.peak

    rounds = [[big / little for little, big in zip(costs(small), costs(large), strict=True)] for _ in range(3)]
    wall, cpu, memory = map(statistics.median, zip(*rounds, strict=True))
    return [name, f"time {wall:.1f}, CPU {cpu:.1f}, peak memory {memory:.1f} times", "10; far less"]


def opencode_change(home, sessions):
    """The CPU time of one more message in a session, in a database with half a megabyte in each of the others."""
    shutil.rmtree(home, ignore_errors=True)
    template = OpenCodeWriter(home, clock=count(1_700_000_000).__next__)
    for _ in range(25):
        template.run("cat big.txt", "word " * 4000)
    with closing(sqlite3.connect(template.path)) as database, database:
        for n in range(sessions):
            copy = {"n": f"-{n}", "id": template.id}
            database.execute(
                "INSERT INTO session SELECT id || :n, parent_id, directory, title, version, 1, 1 FROM session "
                "WHERE id = :id",
                copy,
            )
            database.execute("INSERT INTO event_sequence VALUES (:id || :n, 1)", copy)
            database.execute(
                "INSERT INTO message SELECT id || :n, session_id || :n, 2, 2, data FROM message WHERE session_id = :id",
                copy,
            )
            database.execute(
                "INSERT INTO part SELECT part.id || :n, message_id || :n, part.session_id || :n, 2, 2, part.data "
                "FROM message JOIN part ON message_id = message.id WHERE message.session_id = :id",
                copy,
            )
    agent = OpenCodeWriter(home)
    with ours(home, home / "cache") as server:
        ready(server, "search_ready")
        time.sleep(3)
        before = server.cpu()
        for number in range(60):
            agent.prompt(f"Prompt {number}")
            time.sleep(0.25)
        cost = (server.cpu() - before) / 60
        assert json.loads(server.get(f"/api/timeline?session={agent.id}"))["row"]["events"] == 60
    return cost, agent.path.stat().st_size


def main(work):
    homes = [generate("gen_transcripts.py", work / f"home-{size}", size) for size in (100, 1000)]
    crowds = [many_sessions(work / f"sessions-{number}", number) for number in (1000, 10_000)]
    rows = milpa(work)
    rows.append(tenfold("From 100 MB to 1 GB", *homes, work / "cache-growth"))
    rows.append(tenfold("From 1,000 to 10,000 sessions", *crowds, work / "cache-growth"))
    (small, _), (large, size) = (opencode_change(work / f"opencode-{n}", n) for n in (2, 2000))
    rows.append(
        [
            f"CPU for a change to a {size / 1e9:.1f} GB OpenCode database of 2,000 sessions, against "
            f"{small * 1e3:.0f} ms in a small one",
            f"{large / small:.1f} times",
            "about 1",
        ]
    )
    print(machine())
    table(["Measure", "Result", "Aim"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
