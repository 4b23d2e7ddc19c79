"""Text in a record may be anything, so no pattern that reads it may take quadratic time.

The test runs this file as a program, so that the limit on CPU time falls on a process of its own.
"""

import resource
import subprocess
import sys

from watchfloor.render.figures import plain
from watchfloor.rules.commands.outcomes import outcomes
from watchfloor.rules.commands.plans import plan
from watchfloor.rules.text.secrets import mask
from watchfloor.rules.text.words import Query
from watchfloor.rules.verdicts.statements import statements
from watchfloor.sources.agents.codex.tools import call

CPU_SECONDS = 100
CHARACTERS = 300_000
# Each is the start of something that a pattern looks for, and is repeated without ever being completed.
OPENINGS = [
    *(" ", "\n", "1", "a", "(", "[", "{", "`", '"', "$(", "a|", "\x1b["),
    *("tests ", "1 passed, ", "Tests  ", "cmd:'", "sk-", "token=", "://a:"),
]


def read_in_every_way(text):
    outcomes(plan("make check"), text, exit=0, ended=True)
    plan(text)
    plan(text[:15_000])  # Short enough to be parsed.
    statements(text[:12_000])
    mask(text)
    plain(text)
    Query('"a a b"').snippet(text)
    call("exec", "update_plan" + text, "", None)


def test_no_pattern_backtracks_without_bound():
    """A quadratic pattern would need hours for this input. The limit on CPU time only ends such a failure."""
    assert subprocess.run([sys.executable, __file__]).returncode == 0


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    for opening in OPENINGS:
        read_in_every_way(opening * (CHARACTERS // len(opening)))
