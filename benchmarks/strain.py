"""Inputs whose cost could grow too fast, each at its usual size and at ten times that.

python benchmarks/strain.py WORK_FOLDER
"""

import shutil
import sys
from functools import partial
from itertools import count
from pathlib import Path

from measure import Result, describe_machine, milliseconds, print_table, time_in_turn

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.render.markdown import to_html
from watchfloor.sources.io.lines import zstd

LONG_AGO = 1_700_000_000
ROUNDS = 3


def write_turn(agent, output="3 passed in 0.05s"):
    agent.prompt("Fix the cart")
    agent.run("pytest -q", output)
    agent.say("Done.")


def index_anew(home):
    with Console(home) as console:
        console.sessions()


def forks(home, number):
    original = ClaudeWriter(home, clock=count(LONG_AGO).__next__)
    write_turn(original)
    for _ in range(number):
        fork = ClaudeWriter(home, clock=original.clock)
        fork.path.write_bytes(original.path.read_bytes().replace(original.id.encode(), fork.id.encode()))
        write_turn(fork)
    return partial(index_anew, home)


def indexed_console(home):
    """It answers from its index, without looking at the files again. The benchmark's end closes it."""
    console = Console(home, cache=home / "cache")
    console._read_once(None, with_search=True)
    return console


def search_behind(home, newer_sessions):
    clock = count(LONG_AGO).__next__
    old = ClaudeWriter(home, clock=clock)
    for _ in range(2500):
        old.prompt("A zebra is coming")
    for number in range(newer_sessions):
        ClaudeWriter(home, clock=clock).prompt(f"Count coin{number}")
    return partial(indexed_console(home).search, "zebra co*")


def spaces_as_c(home, spaces):
    # Each text is new, since short ones are remembered.
    numbers = count()
    return lambda: to_html(f"```c\nint{' ' * spaces}x{next(numbers)};\n```")


def compress(path, more=b""):
    path.with_name(f"{path.name}.zst").write_bytes(zstd.compress(path.read_bytes() + more))
    path.unlink()


def compressed_export(home, megabytes):
    agent = ClaudeWriter(home, clock=count(LONG_AGO).__next__)
    while not agent.path.exists() or agent.path.stat().st_size < megabytes * 1e6:
        write_turn(agent, "a line of output\n" * 500)
    compress(agent.path)
    console = indexed_console(home)
    return lambda: sum(map(len, console.export(agent.id, "json", secrets=True)))


def blank_lines(home, millions):
    agent = ClaudeWriter(home)
    write_turn(agent)
    compress(agent.path, b"\n" * (millions * 1_000_000))
    return partial(index_anew, home)


def empty_objects(home, megabytes):
    agent = ClaudeWriter(home)
    write_turn(agent)
    with agent.path.open("ab") as file:
        file.write(b'{"type":"user","x":[' + b"{}," * (megabytes * 1_000_000 // 3) + b"0]}\n")
    return partial(index_anew, home)


CASES = (
    ("Indexing {} forks of one session", forks, 20),
    ("`zebra co*` behind {} newer sessions", search_behind, 200),
    ("A block of C with {} spaces", spaces_as_c, 990),
    ("Exporting a compressed session of {} MB", compressed_export, 8),
    ("A `.zst` file of {} million blank lines", blank_lines, 5),
    ("A line with {} MB of empty objects", empty_objects, 3),
)


def main(work):
    results = []
    for name, prepare, usual in CASES:
        steps = []
        for size in (usual, 10 * usual):
            home = work / f"{prepare.__name__}-{size}"
            shutil.rmtree(home, ignore_errors=True)
            steps.append(prepare(home, size))
        small, large = time_in_turn(ROUNDS, *steps)
        measure = f"{name.format(f'{10 * usual:,}')}, against {milliseconds(small)} for {usual:,}"
        results.append(Result(measure, f"{large / small:.1f} times", aim="10"))
    print(describe_machine())
    print_table(results)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
