"""Warm commands and routes on a home of real sessions, which is only read.

python benchmarks/commands.py WORK_FOLDER HOME
"""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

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

ROUNDS = 7
REQUESTS = 31
EXPORT_ROUNDS = 3
AIMS_IN_BARE_STARTS = {"cards --line": 8, "sessions": 14, "search timeout": 14, "usage": 14}
STATUS_LINE_AIM = 8


def run(work, *words):
    environment = {"HOME": str(work), "PATH": os.defpath, "LANG": "C.UTF-8"}
    return subprocess.run(words, input=b"{}", env=environment, cwd=work, capture_output=True, check=True).stdout


def commands(work, cache, places):
    steps = {name: partial(run, work, WATCHFLOOR, *name.split(), *places) for name in AIMS_IN_BARE_STARTS}
    steps["statusline"] = partial(run, work, WATCHFLOOR, "statusline", "--cache", cache)
    bare, *taken = time_in_turn(ROUNDS, partial(run, work, sys.executable, "-c", ""), *steps.values())
    return [
        Result(
            f"Warm `{name}`, in bare starts of Python of {milliseconds(bare)}",
            f"{seconds / bare:.1f}",
            aim=str(AIMS_IN_BARE_STARTS.get(name, STATUS_LINE_AIM)),
        )
        for name, seconds in zip(steps, taken, strict=True)
    ]


def export(work, places):
    (row,) = json.loads(run(work, WATCHFLOOR, "sessions", "--json", "--sort", "calls", "--limit", "1", *places))["rows"]
    masked = partial(run, work, WATCHFLOOR, "export", row["id"], *places)
    with_masking, without = time_in_turn(EXPORT_ROUNDS, masked, partial(masked, "--secrets"))
    name = f"A masked export of the session with most calls, against an unmasked one of {without:.1f} s"
    return Result(name, f"{with_masking / without:.1f} times", aim="1.5")


def usage_route(home, cache):
    with start_watchfloor(home, cache) as server:
        wait_for_index(server, "search_ready")
        usage, sessions = time_in_turn(REQUESTS, server.getter("/api/usage"), server.getter("/api/sessions"))
    name = f"`/api/usage`, against `/api/sessions` of {milliseconds(sessions)}"
    return Result(name, f"{usage / sessions:.1f} times", aim="2")


def main(work, home):
    work.mkdir(parents=True, exist_ok=True)
    cache = work / "cache"
    places = ("--home", home, "--cache", cache)
    run(work, WATCHFLOOR, "index", *places)
    results = [*commands(work, cache, places), usage_route(home, cache), export(work, places)]
    print(describe_machine())
    print_table(results)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:3]))
