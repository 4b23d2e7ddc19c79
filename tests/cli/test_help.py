"""`--help`, and the part of `status` that says what to set up."""

import json
import shlex
import subprocess

import pytest
from support import WATCHFLOOR, append_bytes, one_turn

from watchfloor.cli.help import JOBS
from watchfloor.cli.places import config_folder
from watchfloor.cli.program import program
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

EXAMPLES = {name: example for commands in JOBS.values() for name, example in commands.items()}


def test_the_help_lists_every_command_under_a_job_with_its_example():
    printed = subprocess.check_output([WATCHFLOOR, "--help"], text=True)
    assert EXAMPLES.keys() == program.all_commands().keys()
    assert all(f"\n{job}:\n" in printed for job in JOBS)
    assert all(f"$ watchfloor {example}\n" in printed for example in EXAMPLES.values())
    assert "..." not in printed.partition("\n")[2]


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_a_call_that_its_command_takes(name):
    first, *arguments = shlex.split(EXAMPLES[name])
    context = program.all_commands()[name].make_context(name, arguments)
    assert first == name
    assert f"Example: watchfloor {EXAMPLES[name]}" in context.get_help()


def set_up(run):
    return run("status").stdout.partition("Set-up")[2]


def test_status_says_what_to_set_up_for_the_agents_that_are_there(run, home):
    one_turn(ClaudeWriter(home))
    one_turn(CodexWriter(home))
    said = set_up(run)
    for command in ("hook --print codex", "statusline --print", "notify --test"):
        assert f"`watchfloor {command}`" in said
    assert "Gemini" not in said


def test_status_knows_what_has_been_set_up(run, home, cache):
    one_turn(ClaudeWriter(home))
    codex = one_turn(CodexWriter(home))
    for command in ("hook", "statusline"):
        payload = json.dumps({"session_id": codex.id, "hook_event_name": "Stop"})
        subprocess.run([WATCHFLOOR, command, "--cache", cache], input=payload, capture_output=True, text=True)
    append_bytes(config_folder() / "watchfloor.toml", b'[notify]\ncommand = "true"')
    said = set_up(run)
    assert (said.count("working"), said.count("configured")) == (2, 1)
    assert "--print" not in said
