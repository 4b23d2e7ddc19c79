import json
import shlex
import subprocess
import time

import pytest
from support import WATCHFLOOR, fingerprint

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def hook(cache, payload, *options):
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    done = subprocess.run([WATCHFLOOR, "hook", "--cache", cache, *options], input=data, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def tell(cache, agent, event, **more):
    hook(cache, {"session_id": agent.id, "transcript_path": str(agent.path), "hook_event_name": event, **more})


def states(console):
    return [(card.activity, card.basis["activity"].kind) for card in console.scene().cards]


@pytest.fixture
def waiting(home, cache):
    agent = CodexWriter(home)
    agent.prompt("Push it")
    agent.start("git push")
    tell(cache, agent, "PermissionRequest", tool_input={"command": "git push"}, prompt="Push it")
    return agent


def test_a_wait_is_observed_and_no_text_is_kept(console, waiting, cache):
    assert states(console) == [("needs-input", "observed")] and console.audit().findings == []
    (path,) = (cache / "heartbeats").iterdir()
    assert b"ush" not in path.read_bytes() and path.stat().st_mode & 0o077 == 0


def test_newer_lines_overrule_it(console, waiting):
    waiting.finish("")
    assert states(console) == [("working", "observed")]


def test_it_is_bound_to_one_generation_of_the_transcript(console, waiting):
    waiting.path.with_suffix(".new").write_bytes(waiting.path.read_bytes())
    waiting.path.with_suffix(".new").replace(waiting.path)
    assert states(console) == [("working", "observed")]


def test_a_subagents_progress_does_not_clear_its_parents_wait(console, waiting, cache):
    tell(cache, waiting, "PostToolUse", agent_id="helper")
    assert states(console) == [("needs-input", "observed")]


def test_an_end_removes_the_card_until_the_session_goes_on(console, waiting, cache):
    tell(cache, waiting, "SessionEnd")
    assert states(console) == []
    time.sleep(0.002)
    waiting.prompt("Again")
    assert len(states(console)) == 1


def test_bookkeeping_after_an_end_does_not_bring_the_card_back(console, home, cache):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.say("Done.")
    tell(cache, agent, "SessionEnd")
    time.sleep(0.002)
    agent.line("system", subtype="turn_duration", durationMs=5)
    assert states(console) == []


def test_a_dead_process_overrules_it(console, home, cache, sleeper):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.register("", sleeper.pid)
    tell(cache, agent, "Notification", notification_type="permission_prompt")
    assert states(console) == [("needs-input", "observed")]
    sleeper.kill()
    sleeper.wait()
    assert states(console) == []


@pytest.mark.parametrize(
    "payload",
    [b"", b"\xff{", b"[]", b"[" * 100_000, {"session_id": 1}, {"session_id": "../../x", "hook_event_name": "Stop"}],
    ids=range(6),
)
def test_whatever_it_is_given_it_is_silent_and_exits_0(tmp_path, cache, payload):
    before = fingerprint(tmp_path)
    hook(cache, payload, "--wrong", "--cache")
    assert fingerprint(tmp_path) == before


def test_an_unwritable_cache_or_an_open_pipe_holds_nobody_up(cache):
    hook("/dev/null/cache", {"session_id": "a", "hook_event_name": "Stop"})
    with subprocess.Popen([WATCHFLOOR, "hook"], stdin=subprocess.PIPE) as process:
        assert process.wait(30) == 0


@pytest.mark.parametrize("agent", ["claude-code", "codex", "gemini-cli"])
def test_the_printed_settings_hold_a_command_that_works(home, cache, agent):
    printed = subprocess.run([WATCHFLOOR, "hook", "--print", agent, "--cache", cache], capture_output=True, check=True)
    command = json.loads(printed.stdout)["hooks"]["SessionEnd"][0]["hooks"][0]["command"]
    subprocess.run(command, shell=True, input=b'{"session_id": "a", "hook_event_name": "SessionEnd"}', check=True)
    assert (cache / "heartbeats" / "a.json").exists() and list(home.iterdir()) == []


@pytest.mark.parametrize("python", [None, "#!/bin/sh\necho broken; echo broken >&2; exit 2\n"], ids=["gone", "broken"])
def test_the_printed_command_succeeds_in_silence_without_a_working_watchfloor(tmp_path, cache, python):
    printed = subprocess.run([WATCHFLOOR, "hook", "--print", "gemini-cli", "--cache", cache], capture_output=True)
    command = json.loads(printed.stdout)["hooks"]["BeforeAgent"][0]["hooks"][0]["command"]
    stand_in = tmp_path / "python"
    if python:
        stand_in.write_text(python)
        stand_in.chmod(0o700)
    command = command.replace(shlex.split(command)[0], str(stand_in))
    done = subprocess.run(command, shell=True, input=b"{}", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
