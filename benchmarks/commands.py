"""Commands and routes on a home of real sessions, which is only read, and on 20,000 short ones. Linux only.

    python benchmarks/commands.py WORK_FOLDER HOME

It installs ccusage into the work folder with npm, and runs it in a network namespace of its own.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from growth import LONG_AGO, write_small_sessions
from measure import (
    WATCHFLOOR,
    Result,
    describe_machine,
    milliseconds,
    print_table,
    start_watchfloor,
    time_in_turn,
    wait_for_index,
)

USAGE_PEER = "ccusage@20.0.24"
ROUNDS = 11
SLOW_ROUNDS = 3
REQUESTS = 51
MANY_SESSIONS = 20_000
AIMS_IN_BARE_STARTS = {"statusline": 8, "cards --line": 8, "sessions": 14, "search timeout": 14, "usage": 14}
LIBRARIES = "import click, hashlib, msgspec, platformdirs, sqlite3"


class Places(NamedTuple):
    work: Path
    home: Path
    cache: Path

    def run(self, *words, **variables):
        environment = {"HOME": str(self.work), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", **variables}
        done = subprocess.run(words, input=b"{}", env=environment, cwd=self.work, capture_output=True, check=True)
        return done.stdout

    def watchfloor(self, *words):
        return self.run(WATCHFLOOR, *words, "--home", self.home, "--cache", self.cache)


def warm_commands(places, where, aims):
    places.watchfloor("index")
    bare = partial(places.run, sys.executable, "-c", "")
    steps = [partial(places.watchfloor, *name.split()) for name in AIMS_IN_BARE_STARTS]
    bare_seconds, *taken = time_in_turn(ROUNDS, bare, *steps)
    return [
        Result(f"`{name}`, {where}", f"{seconds / bare_seconds:.1f} bare starts", aim=str(aims.get(name, "")))
        for name, seconds in zip(AIMS_IN_BARE_STARTS, taken, strict=True)
    ]


def libraries_alone(places):
    steps = [partial(places.run, sys.executable, "-c", code) for code in ("", f"{LIBRARIES}, os; os._exit(0)")]
    bare, importing = time_in_turn(ROUNDS, *steps)
    name = f"Only importing the libraries that every command needs; a bare start is {milliseconds(bare)}"
    return Result(name, f"{importing / bare:.1f} bare starts", aim="")


def usage_against_peer(places):
    program = places.work / "node_modules" / ".bin" / "ccusage"
    if not program.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", places.work, USAGE_PEER], check=True)
    folders = {"CLAUDE_CONFIG_DIR": str(places.home / ".claude"), "CODEX_HOME": str(places.home / ".codex")}
    theirs = partial(places.run, "unshare", "--net", "--map-root-user", program, "daily", "--offline", **folders)
    without_index = places._replace(cache=places.work / "empty-cache")

    def cold():
        shutil.rmtree(without_index.cache, ignore_errors=True)
        without_index.watchfloor("usage")

    peer, *ours = time_in_turn(SLOW_ROUNDS, theirs, cold, partial(places.watchfloor, "usage"))
    return [
        Result(f"{name} `usage`, against `ccusage daily` of {peer:.2f} s", f"{seconds / peer:.2f} times", aim="")
        for name, seconds in zip(("Cold", "Warm"), ours, strict=True)
    ]


def usage_route(places):
    with (
        start_watchfloor(places.home, places.cache) as server,
        closing(sqlite3.connect(places.cache / "index.sqlite", isolation_level=None)) as index,
    ):
        wait_for_index(server, "search_ready")
        get_usage, get_sessions = server.getter("/api/usage"), server.getter("/api/sessions")
        # The home is not ours to append to, and any write to the index has the same effect.
        write = partial(index.execute, "UPDATE sources SET used_at = used_at + 0.001")
        _, after_change, unchanged, sessions = time_in_turn(REQUESTS, write, get_usage, get_usage, get_sessions)
    against = f"against `/api/sessions` of {sessions * 1e3:.1f} ms"
    return [
        Result(f"`/api/usage`, {against}", f"{unchanged / sessions:.1f} times", aim="2"),
        Result("The same, first after a change to the index", f"{after_change / sessions:.1f} times", aim="2"),
    ]


def export(places):
    by_calls = json.loads(places.watchfloor("sessions", "--json", "--sort", "calls", "--limit", "1000"))["rows"]
    results = []
    for which, row in (("the median", by_calls[len(by_calls) // 2]), ("the most", by_calls[0])):
        masked = partial(places.watchfloor, "export", row["id"])
        with_masking, without = time_in_turn(ROUNDS, masked, partial(masked, "--secrets"))
        name = f"A masked export with {which} calls ({row['tool_calls']}), against an unmasked one of {without:.2f} s"
        results.append(Result(name, f"{with_masking / without:.1f} times", aim="1.5"))
    return results


def long_history(work):
    home = write_small_sessions(work / "many", MANY_SESSIONS)
    for path in home.rglob("*"):
        os.utime(path, (LONG_AGO, LONG_AGO))
    return Places(work, home, work / "many-cache")


def main(work, home):
    work.mkdir(parents=True, exist_ok=True)
    real = Places(work, home, work / "cache")
    results = [
        libraries_alone(real),
        *warm_commands(real, "real sessions", AIMS_IN_BARE_STARTS),
        *warm_commands(long_history(work), f"{MANY_SESSIONS:,} sessions", {"statusline": 8, "cards --line": 8}),
        *usage_against_peer(real),
        *usage_route(real),
        *export(real),
    ]
    print(describe_machine())
    print_table(results)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:3]))
