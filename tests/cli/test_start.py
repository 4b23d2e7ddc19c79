"""A command that finds nothing new to read imports little."""

import subprocess
import sys

import pytest
from support import one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

WITH_IMPORTS_LISTED = """
import atexit, sys
from watchfloor.cli import main

atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""
SLOW_AND_NOT_NEEDED = {
    "genai_prices",
    "importlib.metadata",
    "jinja2",
    "rich.console",
    "starlette",
    "tree_sitter",
    "watchfloor.cli.commands.serve",
    "watchfloor.index.write.writer",
    "watchfloor.live.service",
    "watchfloor.rules.commands.plans",
    "watchfloor.rules.session.fold",
    "watchfloor.rules.verdicts.claims",
}


@pytest.mark.parametrize("command", ["cards --line", "sessions", "search cart", "usage"])
def test_a_warm_command_does_without_the_slow_imports(home, cache, command):
    for writer in (ClaudeWriter, CodexWriter):
        one_turn(writer(home, clock=ticking()))
    words = [sys.executable, "-c", WITH_IMPORTS_LISTED, *command.split(), "--home", home, "--cache", cache]
    subprocess.run(words, capture_output=True, check=True)

    imported = set(subprocess.run(words, capture_output=True, check=True, text=True).stderr.split())

    assert "watchfloor.console" in imported
    assert imported & SLOW_AND_NOT_NEEDED == set()
