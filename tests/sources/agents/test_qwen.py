"""Qwen Code: results in words, failures only in its telemetry, and a registry that holds a secret."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from stand_ins import StandIn
from support import FAILING, WATCHFLOOR, append_bytes, one_turn, only_card, row_of, ticking
from writers import QwenWriter

SECRET = "zq8v41ipcsecret77"


@pytest.fixture
def agent(home):
    return QwenWriter(home, clock=ticking())


def test_the_last_exit_line_decides_though_the_status_is_success(console, agent):
    agent.prompt("Check it")
    agent.run("tsc --noEmit", "Exit Code: 0", exit=2)
    call = console.timeline(agent.id).events[-1]
    assert (call.exit, call.evidence[0].outcome) == (2, "failed")
    assert console.event(agent.id, call.position).output == "Exit Code: 0"


@pytest.mark.parametrize(
    "text", ["Command timed out after 5ms before it could complete.", "params must have a command"]
)
def test_a_command_without_an_exit_status_is_no_failed_check(console, agent, text):
    agent.prompt("Check it")
    agent.start("pytest -q")
    agent.result(text, "error")
    assert console.evidence().rows == []


def test_a_background_command_is_judged_by_its_notification(console, agent):
    agent.prompt("Check it")
    agent.start("pytest -q | tail")
    agent.result("Background shell started.\nid: bg_1\npid: 5")
    agent.say("It runs.")
    report = (
        f'<task-id>bg_1</task-id><kind>shell</kind><status>completed</status><output-tail a="b">{FAILING}</output-tail>'
    )
    agent.write("user", {"text": f"<task-notification>{report}</task-notification>"}, subtype="notification")
    agent.say("All tests pass.")
    assert console.claims(agent.id).turns[-1].claims[0].verdict == "contradicted"


@pytest.mark.parametrize(("completed", "state"), [(False, "interrupted"), (True, "done")])
def test_a_reply_without_usage_was_cut_short_unless_its_request_completed(console, agent, completed, state):
    agent.prompt("Explain it")
    if completed:
        agent.system("ui_telemetry", uiEvent={"event.name": "qwen-code.api_response"})
    agent.write("assistant", {"text": "It adds"})
    assert row_of(console, agent.id).state == state


def test_cancelled_calls_interrupt_the_turn_once_and_are_no_evidence(console, agent):
    agent.prompt("Check it")
    calls = [{"functionCall": {"id": id, "name": "run_shell_command", "args": {"command": "pytest"}}} for id in "ab"]
    agent.reply(*calls)
    for agent.call_id in "ab":
        agent.result("[Operation Cancelled] Reason: User cancelled.", "cancelled")
    assert [row.kind for row in console.timeline(agent.id).events] == ["prompt", "tool", "tool", "interrupted"]
    assert (row_of(console, agent.id).state, console.evidence().rows) == ("interrupted", [])


def test_a_failed_request_of_a_subagent_or_between_turns_fails_no_turn(console, agent):
    agent.prompt("Go")
    agent.system("ui_telemetry", uiEvent={"event.name": "qwen-code.api_error", "subagent_name": "helper"})
    agent.say("Done.")
    agent.fail("No title could be made")
    assert row_of(console, agent.id).state == "done"
    assert [row.kind for row in console.timeline(agent.id).events] == ["prompt", "reply"]


def test_a_fork_counts_only_the_lines_that_are_not_marked_as_copies(console, agent, home):
    one_turn(agent)
    fork = QwenWriter(home, clock=agent.clock)
    for line in agent.path.read_text().splitlines():
        append_bytes(fork.path, json.dumps(json.loads(line) | {"forkedFrom": {"sessionId": agent.id}}).encode() + b"\n")
    fork.prompt("Is it done?")
    fork.say("All tests pass.")
    row = row_of(console, fork.id)
    assert (row.goal, row.continues, row.tool_calls, row.tokens_out) == ("Is it done?", agent.id, 0, 10)
    assert console.claims(fork.id).turns[-1].claims[0].verdict == "supported"


def test_a_subagent_takes_its_title_and_model_from_the_file_beside_it(console, agent, home):
    agent.prompt("Go")
    child = QwenWriter(home, clock=agent.clock, parent=agent)
    append_bytes(child.path.with_suffix(".meta.json"), b'{"description": "Survey", "model": "gpt-4.1"}')
    child.prompt("Look")
    child.write("assistant", {"text": "Seen."}, usageMetadata={"promptTokenCount": 5})
    row = row_of(console, child.id)
    assert (row.parent, row.title, row.model, row.state) == (agent.id, "Survey", "gpt-4.1", "done")


@pytest.mark.parametrize("cut", [False, True])
def test_a_patch_comes_from_the_whole_file_unless_that_was_cut(console, agent, cut):
    whole = {"originalContent": "a\nb\n", "newContent": "a\nB\n"}
    in_part = {"originalContent": "…", "newContent": "…", "newContentTruncated": True}
    agent.prompt("Go")
    agent.edit("cart.py", "b", "B", display=(in_part if cut else whole) | {"fileDiff": "@@ -1,2 +1,2 @@\n a\n-b\n+B\n"})
    (file,) = console.changes(agent.id).files
    assert file.exact
    assert file.patch.endswith("@@ -1,2 +1,2 @@\n a\n-b\n+B\n")


def register(agent, pid, **changes):
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]
    entry = {"pid": pid, "sessionId": agent.id, "cwd": agent.cwd, "startedAt": time.time() * 1000, "ipcToken": SECRET}
    entry |= {"procStart": f"{boot_id}:{ticks}", "pidNs": os.stat("/proc/self/ns/pid").st_ino}
    path = agent.home / ".qwen" / "sessions" / f"{pid}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(entry | changes))
    time.sleep(0.002)  # Records are dated to the millisecond, and the next must be later than the entry.
    return path


@pytest.mark.posix("a stand-in process, which is named through /proc")
class TestRegistry:
    @pytest.fixture
    def agent(self, home, sleeper):
        agent = QwenWriter(home, version="0.24.4")
        agent.entry = register(agent, sleeper.pid)
        agent.prompt("Push it")
        agent.start("git push")
        return agent

    def test_an_entry_that_outlives_its_process_means_a_crash(self, console, agent, sleeper):
        assert (only_card(console).basis["presence"].kind, console.audit().findings) == ("observed", [])
        sleeper.kill()
        sleeper.wait()
        assert only_card(console).attention == "crashed"

    def test_an_entry_that_goes_takes_the_card_along(self, console, agent):
        assert only_card(console).activity == "working"
        agent.entry.unlink()
        assert console.scene().cards == []

    def test_an_entry_from_before_a_restart_is_dead_and_one_from_a_container_unchecked(self, console, agent, sleeper):
        ticks = json.loads(agent.entry.read_text())["procStart"].rpartition(":")[2]
        register(agent, sleeper.pid, procStart=f"another-boot:{ticks}")
        assert only_card(console).attention == "crashed"
        register(agent, sleeper.pid, pidNs=1)
        assert (only_card(console).attention, only_card(console).basis["presence"].kind) == (None, "inferred")

    def test_a_turn_that_was_open_before_a_resume_is_over(self, console, agent, sleeper):
        register(agent, sleeper.pid)
        assert only_card(console).activity == "idle"

    def test_its_hook_tells_of_a_wait_and_a_started_command_of_the_approval(self, console, agent, cache, stack, root):
        process = stack.enter_context(StandIn("node", root))
        agent.entry.unlink()
        register(agent, process.pid)
        agent.prompt("Push it now")
        agent.start("git push")
        payload = {"session_id": agent.id, "hook_event_name": "PermissionRequest", "transcript_path": str(agent.path)}
        words = [WATCHFLOOR, "hook", "--cache", cache, "--dialect", "qwen"]
        subprocess.run(words, input=json.dumps(payload), text=True, check=True)
        assert only_card(console).attention == "permission"
        process.run_a_command()
        assert (only_card(console).activity, only_card(console).attention) == ("working", None)

    @pytest.mark.parametrize("damage", [{}, {"pid": SECRET}, {"sessionId": [SECRET]}])
    def test_its_secret_is_never_stored_or_shown(self, run, agent, sleeper, cache, tmp_path, damage):
        agent.entry.write_text(json.dumps(json.loads(agent.entry.read_text()) | damage))
        for words in ("cards", "status", "status --unreadable", "audit", "search zq8v41", "archive"):
            done = run(*words.split(), "--json", "--data", tmp_path / "data")
            assert (done.returncode, SECRET in done.stdout + done.stderr) == (0, False)
        written = [path for folder in (cache, tmp_path / "data") for path in folder.rglob("*") if path.is_file()]
        assert not any(
            SECRET.encode() in path.read_bytes() or path.name.startswith(f"{sleeper.pid}.") for path in written
        )


@pytest.mark.parametrize("meta", [{"model": "qwen-max"}, {"persistedCliFlags": {"model": "qwen-max"}}])
def test_a_subagents_model_comes_from_the_file_beside_it(console, agent, home, meta):
    subagent = QwenWriter(home, clock=agent.clock, parent=one_turn(agent))
    subagent.write("assistant", {"text": "Done."}, usageMetadata={"promptTokenCount": 5})
    subagent.path.with_suffix(".meta.json").write_text(json.dumps(meta))
    assert row_of(console, subagent.id).model == "qwen-max"
