"""Text in a record may be anything, so no pattern that reads it may take quadratic time.

The test runs this file as a program, so that the limit on CPU time falls on a process of its own.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from scripted import FoldedSession, play

from watchfloor import Edit
from watchfloor.render.figures import plain
from watchfloor.rules.commands.failures import explain_failure
from watchfloor.rules.commands.outcomes import outcomes
from watchfloor.rules.commands.plans import plan
from watchfloor.rules.session.cosmetic import is_cosmetic
from watchfloor.rules.text.secrets import mask
from watchfloor.rules.text.words import Query
from watchfloor.rules.verdicts.statements import statements
from watchfloor.sources.agents.codex.printed import read_printed
from watchfloor.sources.agents.codex.tools import call

if sys.platform != "win32":
    import resource

CPU_SECONDS = 100
CHARACTERS = 300_000
# Each is the start of something that a pattern looks for, and is repeated without ever being completed.
OPENINGS = [
    *(" ", "\n", "1", "a", "(", "[", "{", "`", '"', "$(", "a|", "\x1b["),
    *("tests ", "1 passed, ", "Tests  ", "cmd:'", "sk-", "token=", "://a:"),
    *("token=a(", 'password="', "eyJaaaaaaaaa-", "mysql ", "\\", "-----BEGIN PRIVATE KEY-----"),
    *("/a", "/*\n", "tee test", ".env", "a.py\n", "FAIL a "),
    *("✅ tests ", "tests pass, ", "no edited, ", "pushed a ", "~~", "<!--", "'"),
]


def take_notes(text):
    session = play(FoldedSession(), "fail")
    session.run("cat .env; echo $API_TOKEN", text)
    session.run("cat .env", f"API_KEY={text}")
    session.run(f"rm .env > {text}")
    session.call("edit", edits=(Edit("test_cart.py", old=f"assert 1\nassert 2\n{text}", new=f"assert 3\n{text}"),))


def read_in_every_way(text):
    outcomes(plan("make check"), text, exit=0, ended=True)
    explain_failure("tests", text)
    explain_failure("commit", text)
    take_notes(text)
    for language in ("python", "javascript", "shell"):
        is_cosmetic(text[:10_000], text[:10_000], language)
    read_printed(text)
    plan(text)
    plan(text[:15_000])  # Short enough to be parsed.
    statements(text[:12_000])
    mask(text)
    plain(text)
    Query('"a a b"').snippet(text)
    call("exec", "update_plan" + text, "", None)


@pytest.mark.posix("limits on resources")
def test_no_pattern_backtracks_without_bound():
    """A quadratic pattern would need hours for this input. The limit on CPU time only ends such a failure."""
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[1])}
    assert subprocess.run([sys.executable, __file__], env=environment).returncode == 0


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    for opening in OPENINGS:
        read_in_every_way(opening * (CHARACTERS // len(opening)))
