"""The liveness and hook examples in docs/plugins.md work."""

import json
import os
import re
import subprocess

import pytest
from distributions import install
from support import PROJECT, WATCHFLOOR, append_bytes

GUIDE = (PROJECT / "docs" / "plugins.md").read_text("utf-8")
FILES = dict(re.findall(r"^```\w+ (\S+)\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL))


@pytest.fixture
def cards(tmp_path, home, monkeypatch, run, sleeper):
    """Installs the examples, starts a session of theirs in `sleeper`, and gives a way to ask for the cards."""
    site = tmp_path / "site"
    groups = {"watchfloor.sources": {"tiny": "tiny_live:LiveTiny"}, "watchfloor.hooks": {"tiny": "tiny_hook:DIALECT"}}
    install(site, groups)
    for name in ("tiny_source.py", "tiny_live.py", "tiny_hook.py"):
        (site / name).write_text(FILES[name])
    monkeypatch.setenv("PYTHONPATH", os.fspath(site))
    append_bytes(home / ".tiny" / "first.jsonl", b'{"at": 1700000000, "said": "Run the tests"}\n')
    (home / ".tiny" / f"first.{sleeper.pid}.pid").touch()
    return lambda: json.loads(run("cards", "--json").stdout)["cards"]


def test_the_pid_file_example_holds_a_card_while_its_process_lives(cards, sleeper):
    (card,) = cards()
    assert card["basis"]["presence"]["kind"] == "observed"
    sleeper.kill()
    sleeper.wait()
    assert cards() == []


def test_the_hook_example_shows_a_wait(cards, cache):
    settings = json.loads(subprocess.check_output([WATCHFLOOR, "hook", "--print", "tiny", "--cache", cache]))
    command = settings["hooks"]["Approve"][0]["hooks"][0]["command"]
    subprocess.run(command, shell=True, input=b'{"session_id": "first", "hook_event_name": "Approve"}', check=True)
    (card,) = cards()
    assert card["need"] == "permission"
