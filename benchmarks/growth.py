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
from typing import NamedTuple

from measure import (
    HERE,
    Result,
    describe_machine,
    generate,
    milliseconds,
    print_table,
    start_watchfloor,
    time_in_turn,
    wait_for_index,
)

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter

sys.path.append(str(HERE.parent / "tests"))
from writers import OpenCodeWriter

LONG_AGO = 1_700_000_000
LEDGER_MEGABYTES = 100
LEDGER_ROUNDS = 11
HOME_MEGABYTES = (100, 1000)
SESSION_COUNTS = (1000, 10_000)
TENFOLD_ROUNDS = 3
OPENCODE_FEW_SESSIONS = 2
OPENCODE_MANY_SESSIONS = 2000
OPENCODE_PROMPTS = 60

# These copy the session :id, with :suffix added to every id. That is far quicker than writing each session anew.
COPY_OPENCODE_SESSION = (
    """
    INSERT INTO session
    SELECT id || :suffix, parent_id, directory, title, version, 1, 1
    FROM session WHERE id = :id
    """,
    "INSERT INTO event_sequence VALUES (:id || :suffix, 1)",
    """
    INSERT INTO message
    SELECT id || :suffix, session_id || :suffix, 2, 2, data
    FROM message WHERE session_id = :id
    """,
    """
    INSERT INTO part
    SELECT part.id || :suffix, message_id || :suffix, part.session_id || :suffix, 2, 2, part.data
    FROM message JOIN part ON message_id = message.id WHERE message.session_id = :id
    """,
)


def milpa_against_parsing(root, cache):
    """A snapshot of a ledger, with no index and with one, against merely parsing its lines."""

    def parse():
        with (root / "var" / "agent-sessions.jsonl").open("rb") as ledger:
            for line in ledger:
                json.loads(line)

    def warm_snapshot():
        with Console(root=root, cache=cache) as console:
            assert console.snapshot().sessions.total

    def cold_snapshot():
        shutil.rmtree(cache, ignore_errors=True)
        warm_snapshot()

    plain, cold, warm = time_in_turn(LEDGER_ROUNDS, parse, cold_snapshot, warm_snapshot)
    return [
        Result(
            f"{LEDGER_MEGABYTES} MB Milpa ledger, cold snapshot, against a `json.loads` pass of {plain:.2f} s",
            f"{cold / plain:.2f} times",
            aim="2",
        ),
        Result("The same, warm, from a new console", f"{warm / plain:.3f} times", aim="0.05"),
    ]


def write_small_sessions(home, sessions):
    """Fill the home with short Claude Code sessions, unless an earlier run has. Return the home."""
    if home.exists():
        return home
    clock = count(LONG_AGO).__next__
    for number in range(sessions):
        agent = ClaudeWriter(home, f"/work/project-{number % 40}", clock=clock)
        agent.prompt(f"Task {number}")
        for _ in range(3):
            agent.edit("cart.py")
            agent.run("pytest -q", "3 passed in 0.05s")
        agent.say("All tests pass.")
    return home


class IndexCost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_memory: int


def index_cost(home, cache):
    """What a server spends from its start, with no index, until search is complete."""
    shutil.rmtree(cache, ignore_errors=True)
    with start_watchfloor(home, cache) as server:
        seconds = wait_for_index(server, "search_ready")
        return IndexCost(seconds, server.cpu(), server.peak_memory)


def tenfold(name, small_home, large_home, cache):
    """How many times more it costs to index the large home than the small one."""
    rounds = [(index_cost(small_home, cache), index_cost(large_home, cache)) for _ in range(TENFOLD_ROUNDS)]
    wall = statistics.median(large.seconds / small.seconds for small, large in rounds)
    cpu = statistics.median(large.cpu_seconds / small.cpu_seconds for small, large in rounds)
    memory = statistics.median(large.peak_memory / small.peak_memory for small, large in rounds)
    return Result(name, f"time {wall:.1f}, CPU {cpu:.1f}, peak memory {memory:.1f} times", aim="10; far less")


def write_opencode_database(home, sessions):
    """Make a new database that has half a megabyte in each session. Return its path."""
    shutil.rmtree(home, ignore_errors=True)
    template = OpenCodeWriter(home, clock=count(LONG_AGO).__next__)
    for _ in range(25):
        template.run("cat big.txt", "word " * 4000)
    with closing(sqlite3.connect(template.path)) as database, database:
        for number in range(sessions):
            for statement in COPY_OPENCODE_SESSION:
                database.execute(statement, {"id": template.id, "suffix": f"-{number}"})
    return template.path


def opencode_message_cost(home):
    """The server's CPU seconds for one more message in a new session of the home's database."""
    agent = OpenCodeWriter(home)
    with start_watchfloor(home, home / "cache") as server:
        wait_for_index(server, "search_ready")
        time.sleep(3)
        before = server.cpu()
        for number in range(OPENCODE_PROMPTS):
            agent.prompt(f"Prompt {number}")
            time.sleep(0.25)
        cost = (server.cpu() - before) / OPENCODE_PROMPTS
        assert server.get_json(f"/api/timeline?session={agent.id}")["row"]["events"] == OPENCODE_PROMPTS
    return cost


def opencode_change(work):
    """What a change costs in a large database, against the same change in a small one."""
    small_home = work / f"opencode-{OPENCODE_FEW_SESSIONS}"
    write_opencode_database(small_home, OPENCODE_FEW_SESSIONS)
    small = opencode_message_cost(small_home)

    large_home = work / f"opencode-{OPENCODE_MANY_SESSIONS}"
    database = write_opencode_database(large_home, OPENCODE_MANY_SESSIONS)
    large = opencode_message_cost(large_home)

    gigabytes = database.stat().st_size / 1e9
    return Result(
        f"CPU for a change to a {gigabytes:.1f} GB OpenCode database of {OPENCODE_MANY_SESSIONS:,} sessions, "
        f"against {milliseconds(small)} in a small one",
        f"{large / small:.1f} times",
        aim="about 1",
    )


def main(work):
    cache = work / "cache-growth"
    homes_by_size = [generate("gen_transcripts.py", work / f"home-{size}", size) for size in HOME_MEGABYTES]
    homes_by_sessions = [write_small_sessions(work / f"sessions-{number}", number) for number in SESSION_COUNTS]
    root = generate("gen_milpa.py", work / f"milpa-{LEDGER_MEGABYTES}", LEDGER_MEGABYTES)
    results = [
        *milpa_against_parsing(root, cache),
        tenfold("From 100 MB to 1 GB", *homes_by_size, cache),
        tenfold("From 1,000 to 10,000 sessions", *homes_by_sessions, cache),
        opencode_change(work),
    ]
    print(describe_machine())
    print_table(results)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
