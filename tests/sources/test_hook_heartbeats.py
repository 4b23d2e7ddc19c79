"""What the hook's heartbeats do to a card, and how long they are kept."""

import json
import os
import subprocess
import time

import pytest
from support import WATCHFLOOR, is_private

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.model.clock import DAY
from watchfloor.sources.hooks import Hooks

OBSERVED_WAITING = [("needs-input", "observed")]
OBSERVED_WORKING = [("working", "observed")]


def tell(cache, agent, event, **more):
    """Call the hook as the agent would."""
    payload = {"session_id": agent.id, "transcript_path": str(agent.path), "hook_event_name": event, **more}
    done = subprocess.run(
        [WATCHFLOOR, "hook", "--cache", cache], input=json.dumps(payload), capture_output=True, text=True, check=True
    )
    assert done.stdout + done.stderr == ""


def activities(console):
    """Each card's activity, and how it is known."""
    return [(card.activity, card.basis["activity"].kind) for card in console.scene().cards]


@pytest.fixture
def waiting(home, cache):
    """An agent that waits for permission, which only its hook can tell."""
    agent = CodexWriter(home)
    agent.prompt("Push it")
    agent.start("git push")
    tell(cache, agent, "PermissionRequest", tool_input={"command": "git push"}, prompt="Push it")
    return agent


def test_a_wait_is_observed(console, waiting):
    assert activities(console) == OBSERVED_WAITING
    assert console.audit().findings == []


def test_the_file_is_private_and_keeps_no_text(waiting, cache):
    (path,) = (cache / "heartbeats").iterdir()
    assert b"push" not in path.read_bytes().lower()
    assert is_private(path)


def test_newer_lines_overrule_it(console, waiting):
    waiting.finish("")
    assert activities(console) == OBSERVED_WORKING


def test_it_is_bound_to_one_generation_of_the_transcript(console, waiting):
    replacement = waiting.path.with_suffix(".new")
    replacement.write_bytes(waiting.path.read_bytes())
    replacement.replace(waiting.path)
    assert activities(console) == OBSERVED_WORKING


def test_a_subagents_progress_does_not_clear_its_parents_wait(console, waiting, cache):
    tell(cache, waiting, "PostToolUse", agent_id="child")
    assert activities(console) == OBSERVED_WAITING


def test_a_subagents_progress_clears_its_own_wait(console, waiting, cache):
    tell(cache, waiting, "PermissionRequest", agent_id="child")
    tell(cache, waiting, "PostToolUse", agent_id="child")
    assert activities(console) == OBSERVED_WORKING


def test_an_end_removes_the_card_until_the_session_goes_on(console, waiting, cache):
    tell(cache, waiting, "SessionEnd")
    assert activities(console) == []
    time.sleep(0.002)  # A transcript's times are whole milliseconds.
    waiting.prompt("Again")
    assert len(activities(console)) == 1


def test_bookkeeping_after_an_end_does_not_bring_the_card_back(console, home, cache):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.say("Done.")
    tell(cache, agent, "SessionEnd")
    time.sleep(0.002)  # A transcript's times are whole milliseconds.
    agent.line("system", subtype="turn_duration", durationMs=5)
    assert activities(console) == []


def test_a_dead_process_overrules_it(console, home, cache, sleeper):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.register("", sleeper.pid)
    tell(cache, agent, "Notification", notification_type="permission_prompt")
    assert activities(console) == OBSERVED_WAITING
    sleeper.kill()
    sleeper.wait()
    assert [(card.attention, card.need) for card in console.scene().cards] == [("crashed", None)]


@pytest.mark.parametrize("note", ["", '{"at": "now"}', '{"at": 1798200000000.0, "state": "permission"}'])
def test_a_damaged_file_is_no_heartbeat(waiting, cache, note):
    (cache / "heartbeats" / f"{waiting.id}.json").write_text(note)
    assert Hooks(cache).heartbeat(waiting.id, str(waiting.path)) is None


def test_pruning_removes_the_hooks_files_after_a_week_and_nothing_else(cache):
    hooks = Hooks(cache)
    now = time.time()
    hooks.folder.mkdir(parents=True)
    (hooks.folder / "folder.json").mkdir()
    days_old = {"folder.json": 8, "old.json": 8, "half-written.json.412": 8, "recent.json": 6, "other.txt": 8}
    for name, days in days_old.items():
        (hooks.folder / name).touch()
        os.utime(hooks.folder / name, (now, now - days * DAY))
    hooks.prune(now)
    assert sorted(os.listdir(hooks.folder)) == ["folder.json", "other.txt", "recent.json"]


def test_pruning_before_the_hook_has_ever_run_makes_no_folder(cache):
    Hooks(cache).prune(time.time())
    assert not cache.exists()


def test_a_parallel_calls_result_does_not_clear_a_wait(console, home, cache):
    push = {"tool_name": "Bash", "tool_input": {"command": "git push"}}
    read = {"tool_name": "Read", "tool_input": {"file_path": "/work/shop/README.md"}}
    agent = ClaudeWriter(home)
    agent.prompt("Push it")
    agent.call_together(("Bash", push["tool_input"]), ("Read", read["tool_input"]))
    tell(cache, agent, "PermissionRequest", **push)
    since = console.scene().cards[0].attention_since

    tell(cache, agent, "Notification", notification_type="permission_prompt")
    tell(cache, agent, "PostToolUse", **read)
    time.sleep(0.002)  # A transcript's times are whole milliseconds.
    agent.result("# shop")
    assert activities(console) == OBSERVED_WAITING
    assert console.scene().cards[0].attention_since == since
    tell(cache, agent, "PostToolUse", **push)
    assert activities(console) == OBSERVED_WORKING


def test_a_wait_that_was_refused_is_not_taken_for_the_next_calls(console, waiting):
    time.sleep(0.002)
    waiting.result("rejected by user")
    waiting.start("git status")
    assert activities(console) == OBSERVED_WORKING


def test_the_notification_that_follows_a_question_leaves_it_a_question(console, home, cache):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.call("AskUserQuestion", questions=[{"question": "Which?"}])
    tell(cache, agent, "PermissionRequest", tool_name="AskUserQuestion", tool_input={})
    tell(cache, agent, "Notification", notification_type="permission_prompt")
    assert [card.need for card in console.scene().cards] == ["question"]
