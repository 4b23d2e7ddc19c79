"""Copilot CLI: subagents in their parent's file, two ways of counting tokens, and waits that need no hook."""

import json

import pytest
from stand_ins import StandIn
from support import FAILING, PASSING, answers, append_bytes, fresh_answers, later, one_turn, only_card, row_of, ticking
from writers import CopilotWriter


@pytest.fixture
def agent(home):
    return CopilotWriter(home, clock=ticking())


def outcomes(console):
    return [item.outcome for item in sorted(console.evidence().rows, key=lambda item: item.position)]


def tokens(console, id):
    row = row_of(console, id)
    return row.tokens_in, row.tokens_out, row.lacks_tokens


def old_turn(agent, output=10):
    """An older version writes only the output with a reply."""
    agent.prompt("Go")
    agent.write("assistant.message", model="gpt-4.1", content="Done.", outputTokens=output)


def exit_with(agent, tokens_in, tokens_out):
    usage = {"inputTokens": tokens_in, "cacheReadTokens": tokens_in // 2, "outputTokens": tokens_out}
    agent.write("session.shutdown", modelMetrics={"gpt-4.1": {"usage": usage}})


def test_a_command_that_fails_is_failed_though_its_call_is_a_success(console, agent):
    agent.prompt("Check it")
    agent.run("tsc --noEmit", "<shellId: 7 completed with exit code 0>", exit=2)
    assert outcomes(console) == ["failed"]


@pytest.mark.parametrize(("code", "status"), [("denied", "stopped"), ("failure", "failed")])
def test_a_command_that_never_ran_is_no_evidence(console, agent, code, status):
    agent.prompt("Check it")
    agent.start("pytest -q")
    agent.write("tool.execution_complete", toolCallId=agent.call_id, success=False, error={"code": code})
    assert (console.timeline(agent.id).events[-1].status, outcomes(console)) == (status, [])


def test_a_check_that_a_kill_left_open_has_not_failed_when_the_session_is_resumed(console, agent):
    agent.prompt("Check it")
    agent.start("pytest -q")
    agent.write("session.resume")
    error = {"message": "Tool execution was interrupted before a result was recorded.", "code": "failure"}
    agent.write("tool.execution_complete", toolCallId=agent.call_id, success=False, error=error)
    assert (console.timeline(agent.id).events[1].status, outcomes(console)) == ("stopped", [])


def test_a_background_command_is_not_taken_for_one_that_had_its_id_before_a_resume(console, agent):
    for command in ("make lint", "pytest -q"):
        agent.write("session.resume")
        agent.prompt("Check it")
        agent.start(command)
        agent.result("<command started in background with shellId: 0>")
        agent.say("It runs.")
    agent.write(
        "system.notification", content="Ended.", kind={"type": "shell_completed", "shellId": "0", "exitCode": 1}
    )
    agent.call("read_bash", shellId="0")
    agent.finish(FAILING, exit=1)
    found = {item.kind: (item.outcome, item.detail) for item in console.evidence().rows}
    assert found == {"lint": ("unknown", None), "tests": ("failed", FAILING)}


def test_an_older_versions_input_is_unknown_until_its_exit(console, agent, home, root):
    old_turn(agent)
    assert tokens(console, agent.id) == (None, 10, True)
    assert row_of(console, agent.id).cost_lower_bound
    assert (console.usage().sessions_lacking_tokens, console.usage().total.cost_lower_bound) == (1, True)

    exit_with(agent, 1000, 10)
    assert tokens(console, agent.id) == (1000, 10, False)
    assert console.usage().sessions_lacking_tokens == 0
    assert answers(console) == fresh_answers(home, root)


def test_totals_at_exit_are_cumulative_and_are_not_added_to_a_newer_versions_records(console, agent):
    old_turn(agent)
    exit_with(agent, 1000, 10)
    agent.write("session.resume")
    old_turn(agent, 20)
    exit_with(agent, 3000, 30)
    agent.write("session.resume")
    agent.prompt("After the upgrade")
    agent.say("Done.")
    exit_with(agent, 4100, 40)
    assert tokens(console, agent.id) == (4100, 40, False)


def test_the_input_of_a_run_that_was_killed_stays_missing(console, agent):
    old_turn(agent)
    agent.write("session.resume")
    old_turn(agent)
    exit_with(agent, 1000, 10)
    assert tokens(console, agent.id) == (1000, 20, True)


def test_a_fork_counts_neither_the_tokens_nor_the_subagents_that_it_copied(console, agent, home):
    old_turn(agent)
    agent.subagent = "helper"
    old_turn(agent, 5)
    agent.subagent = None
    exit_with(agent, 1000, 15)
    fork = CopilotWriter(home, clock=agent.clock)
    _header, _, history = agent.path.read_bytes().partition(b"\n")
    append_bytes(fork.path, history)
    fork.write("session.info", infoType="fork", message=f'Forked from "Go" ({agent.id}) as "Again" ({fork.id}).')
    fork.write("session.resume")
    old_turn(fork, 7)
    exit_with(fork, 1400, 22)

    rows = {row.id: (row.parent or row.continues, row.tokens_out) for row in console.sessions(subagents=True).rows}
    assert rows == {agent.id: (None, 10), "helper": (agent.id, 5), fork.id: (agent.id, 7)}
    assert row_of(console, fork.id).tokens_in == 400


def test_a_subagent_has_a_row_of_its_own_and_its_run_backs_its_parent(console, agent):
    agent.prompt("Have it tested")
    agent.call("task", prompt="Run the tests")
    task = agent.call_id
    agent.subagent = "helper"
    agent.prompt("Run the tests")
    agent.run("pytest -q", PASSING)
    agent.say("Three pass.")
    agent.subagent, agent.call_id = None, task
    agent.result("Three pass.")
    agent.say("All tests pass.")

    helper = row_of(console, "helper")
    assert (helper.parent, helper.cwd, helper.tool_calls, helper.tokens_out) == (agent.id, "/work/shop", 1, 20)
    assert console.claims(agent.id).turns[-1].claims[0].verdict == "supported"


def test_a_reply_in_several_messages_is_one_turn(console, agent):
    agent.prompt("Go")
    agent.write("assistant.message", content="All tests pass.", chunkIndex=0, chunkCount=2)
    agent.run("pytest -q", PASSING)
    agent.say("Done.")
    assert [turn.claims for turn in console.claims(agent.id).turns] == [[]]


def test_todos_come_from_the_sessions_database_as_it_is_now(console, agent):
    agent.prompt("Go")
    agent.todos({"Cart": "done", "Tax": "blocked"})
    agent.say("That is all.")
    assert [item.detail for item in console.debt().rows] == ["1 todo open: Tax"]
    agent.prompt("Go on")
    agent.todos({"Cart": "done", "Tax": "done"})
    agent.say("That is all.")
    assert console.debt().rows == []


@pytest.mark.parametrize(
    ("yaml", "title"),
    [
        ("name: 1.10", "1.10"),
        ("name: 'It''s: done'", "It's: done"),
        ("name: |-\n  Two\n  lines", "Two lines"),
        ("[", "Go"),
    ],
)
def test_the_name_is_read_as_yaml_text(console, agent, yaml, title):
    agent.prompt("Go")
    agent.path.with_name("workspace.yaml").write_text(yaml)
    assert row_of(console, agent.id).title == title


@pytest.mark.parametrize(
    ("hunk", "expected"),
    [
        ("@@ -1,3 +1,3 @@\n a\n-b\n+B\n \n", "@@ -1,2 +1,2 @@\n a\n-b\n+B\n"),
        ("@@ -1,2 +1,2 @@\n-b\n+B\n c\n", "@@ -1,2 +1,2 @@\n-b\n+B\n c\n\\ No newline at end of file\n"),
    ],
    ids=["with a last line feed", "without one"],
)
def test_a_patch_ends_as_the_file_does(console, agent, hunk, expected):
    agent.prompt("Go")
    agent.call("edit", path="/work/shop/cart.py", old_str="b", new_str="B")
    agent.result("Updated.", detailedContent=f"\n--- a/work/shop/cart.py\n+++ b/work/shop/cart.py\n{hunk}")
    (file,) = console.changes(agent.id).files
    assert (file.path, file.exact) == ("cart.py", True)
    assert file.patch.endswith(expected)


@pytest.mark.posix("a stand-in process, which is named through /proc")
@pytest.mark.parametrize("holds_a_lock", [True, False], ids=["newer", "older"])
class TestCards:
    @pytest.fixture
    def process(self, stack, root):
        return stack.enter_context(StandIn("copilot", root))

    @pytest.fixture
    def agent(self, home, process, holds_a_lock):
        agent = CopilotWriter(home, version="1.0.102")
        agent.lock = agent.path.with_name(f"inuse.{process.pid}.lock")
        agent.lock.write_text(json.dumps(process.pid))
        if holds_a_lock:
            process.hold(agent.lock.with_suffix(".hold"))
        agent.prompt("Push it")
        agent.start("git push")
        return agent

    def test_a_request_for_permission_is_observed_until_it_is_answered(self, console, agent):
        agent.write("permission.requested", requestId="a", permissionRequest={"fullCommandText": "git push"})
        card = only_card(console)
        assert (card.attention, card.basis["activity"].kind) == ("permission", "observed")
        assert "git push" in card.doing
        agent.write("permission.completed", requestId="a", result={"kind": "approved"})
        card = only_card(console)
        assert (card.activity, card.basis["activity"].kind, console.audit().findings) == ("working", "observed", [])

    def test_a_lock_that_a_killed_process_leaves_behind_means_a_crash(self, console, agent, process):
        process.kill()
        assert only_card(console).attention == "crashed"

    def test_an_exit_in_mid_turn_is_no_crash(self, console, agent):
        agent.write("session.shutdown")
        agent.lock.unlink()
        assert (console.scene().cards, row_of(console, agent.id).state) == ([], "interrupted")

    def test_a_resume_ends_the_turn_that_was_open(self, console, agent):
        agent.write("session.resume")
        assert only_card(console).activity == "idle"

    def test_a_session_that_is_left_open_keeps_its_card_for_days(self, open_console, agent):
        one_turn(agent)
        assert only_card(later(open_console, 3 * 86400)).presence == "online"

    def test_a_session_that_has_had_no_prompt_is_idle(self, console, agent):
        agent.path.unlink()
        assert (only_card(console).activity, only_card(console).attention) == ("idle", None)


def test_input_that_was_not_recorded_is_unknown_in_every_table_of_cost(console, client, run, agent):
    old_turn(agent)
    cost = console.cost(agent.id)
    rows = [cost.total, *cost.models, cost.turns[0].spent, *console.usage(by="session").rows]
    assert {(row.input_counts(), row.cost_lower_bound) for row in rows} == {((None, None, None), True)}
    assert run("cost", agent.id).stdout.count("?") == 6
    assert 'title="Not recorded">?' in client.get("/session", params={"id": agent.id, "view": "cost"}).text


@pytest.mark.parametrize(("success", "state"), [(True, "done"), (False, "failed")])
def test_autopilot_ends_as_it_says_and_no_words_are_made_up(console, agent, success, state):
    agent.prompt("Go")
    agent.write("session.task_complete", success=success, summary="")
    assert row_of(console, agent.id).state == state
    assert "reply" not in [row.kind for row in console.timeline(agent.id).events]
