"""The settings that `watchfloor hook --print` gives, run as an agent would run them."""

import json
import shlex
import subprocess

import pytest
from distributions import install
from support import WATCHFLOOR

from watchfloor.sources import dialects
from watchfloor.sources.registry import BUILT_IN

PLUG_IN = """
from watchfloor import HookDialect

DIALECT = HookDialect(settings_file="~/.toy/hooks.json", events=["Asks"], states={"Asks": "question"})
"""


def print_settings(agent, cache):
    return subprocess.run([WATCHFLOOR, "hook", "--print", agent, "--cache", cache], capture_output=True, text=True)


def command_for(event, printed):
    assert printed.returncode == 0
    (group,) = json.loads(printed.stdout)["hooks"][event]
    (handler,) = group["hooks"]
    return handler["command"]


def fire(event, command):
    payload = json.dumps({"session_id": "a", "hook_event_name": event})
    return subprocess.run(command, shell=True, input=payload, capture_output=True, text=True, check=True)


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    """The path of an installed plug-in's dialect."""
    site = tmp_path / "site"
    install(site, {"watchfloor.hooks": {"toy": "toy_hook:DIALECT"}})
    monkeypatch.setenv("PYTHONPATH", str(site))
    (site / "toy_hook.py").write_text(PLUG_IN)
    return site / "toy_hook.py"


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli"])
def test_the_printed_settings_hold_a_command_that_works(home, cache, agent):
    fire("SessionEnd", command_for("SessionEnd", print_settings(agent, cache)))
    assert (cache / "heartbeats" / "a.json").exists()
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(("kind", "reference"), dialects.references().items())
def test_a_built_in_dialect_belongs_to_a_source_and_asks_only_for_events_that_it_knows(kind, reference):
    dialect = dialects.load(reference)
    assert kind in BUILT_IN
    assert set(dialect.events) <= {*dialect.states, "Notification"}


@pytest.mark.posix("a POSIX shell")
@pytest.mark.parametrize("python", [None, "#!/bin/sh\necho broken; echo broken >&2; exit 2\n"], ids=["gone", "broken"])
def test_the_printed_command_succeeds_in_silence_without_a_working_watchfloor(tmp_path, cache, python):
    command = command_for("BeforeAgent", print_settings("gemini-cli", cache))
    stand_in = tmp_path / "python"
    if python:
        stand_in.write_text(python)
        stand_in.chmod(0o700)
    real_python, *_ = shlex.split(command)
    done = fire("BeforeAgent", command.replace(real_python, str(stand_in)))
    assert done.stdout + done.stderr == ""


def test_a_plug_in_supplies_a_dialect_of_its_own(plug_in, cache):
    printed = print_settings("toy", cache)
    assert printed.stderr == "Merge this into ~/.toy/hooks.json:\n"
    fire("Asks", command_for("Asks", printed))
    assert json.loads((cache / "heartbeats" / "a.json").read_text())["state"] == "question"


@pytest.mark.parametrize("flaw", ["import absent_module", "raise SystemExit(3)", "DIALECT = {}"])
def test_a_broken_dialect_is_named_and_costs_no_other_agent_its_settings(plug_in, cache, flaw):
    plug_in.write_text(flaw)
    printed = print_settings("toy", cache)
    assert printed.returncode == 2
    assert "toy_hook:DIALECT cannot be loaded" in printed.stderr
    assert print_settings("codex", cache).returncode == 0


def test_an_unknown_agent_is_told_the_known_ones(cache):
    printed = print_settings("codec", cache)
    assert printed.returncode == 2
    assert "'codec' is not one of 'claude-code', 'codex'" in printed.stderr
