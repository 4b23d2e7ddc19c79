"""Claude Code's sessions, as a console shows them."""

import pytest
from histories import block, copy_history
from support import FAILING, one_turn, row_of, ticking

from watchfloor.demo.transcripts import ClaudeWriter


@pytest.fixture
def agent(home):
    return ClaudeWriter(home, clock=ticking())


@pytest.mark.field_report(1, 2)
@pytest.mark.parametrize("reply_id", ["msg_0123456789abcdef", "1"])
def test_a_reply_counts_once_with_its_final_usage_even_if_that_comes_later(console, agent, reply_id):
    agent.prompt("Go")
    for output_tokens in (1, 1, 90, 90):
        block(agent, reply_id, output_tokens)
        row = row_of(console, agent.id)

    assert row.tokens_in == 5
    assert row.tokens_out == 90
    assert console.usage().total.tokens_out == 90


def test_short_reply_ids_that_recur_in_unrelated_sessions_are_not_copies(console, home):
    for _ in range(2):
        agent = ClaudeWriter(home)
        agent.prompt("Go")
        block(agent, "chat-1", out=7)

    assert [row.tokens_out for row in console.sessions().rows] == [7, 7]


@pytest.mark.field_report(3)
@pytest.mark.parametrize("style", ["marked", "same times", "new times", "no ids"])
def test_copied_history_belongs_to_the_original(console, agent, home, style):
    one_turn(agent)
    changes = {}
    if style == "marked":
        changes = {"requestSessionId": agent.id}
    elif style == "new times":
        changes = {"timestamp": "2024-01-01T00:00:00Z"}
    elif style == "no ids":
        agent.path.write_text(agent.path.read_text().replace('"id":"msg_', '"was":"msg_'))

    fork = ClaudeWriter(home, id="0-sorts-first", clock=agent.clock)
    copy_history(agent, fork, lambda record: record | changes)
    fork.prompt("Only the tax tests")
    fork.say("Done.")

    original = row_of(console, agent.id)
    assert original.tokens_out == 30
    assert original.tool_calls == 2
    assert original.goal == "Fix the cart"
    copy = row_of(console, fork.id)
    assert copy.tokens_out == 10
    assert copy.tool_calls == 0
    assert copy.goal == "Only the tax tests"
    assert [item.session for item in console.evidence().rows] == [agent.id]
    assert [hit.session for hit in console.search("fix the cart").hits] == [agent.id]
    assert console.timeline(fork.id).events[0].flags == ["inherited"]


@pytest.mark.field_report(23)
def test_a_prompt_typed_during_a_call_is_shown_and_starts_no_turn(console, agent):
    agent.prompt("Go")
    agent.start("sleep 5")
    agent.line("attachment", attachment={"type": "queued_command", "prompt": "Also the tax"})
    agent.finish("")

    queued = console.timeline(agent.id).events[2]
    assert queued.kind == "prompt"
    assert queued.detail == "Also the tax"
    assert len(console.claims(agent.id).turns) == 1


def test_the_goal_is_the_first_thing_that_a_person_asked(console, agent):
    agent.line("user", isMeta=True, message={"content": "Caveat"})
    agent.prompt("<command-name>/model</command-name>")
    agent.prompt("<local-command-stdout>ok</local-command-stdout>")
    agent.prompt("<bash-input>ls</bash-input>")
    agent.prompt("<ide_opened_file>a.py</ide_opened_file>\n<ide_selection>x</ide_selection>Explain this")

    assert row_of(console, agent.id).goal == "Explain this"


def test_a_title_that_the_user_gave_outlasts_generated_ones(console, agent):
    agent.prompt("Go")
    agent.line("custom-title", customTitle="Mine")
    agent.title("Generated")

    assert row_of(console, agent.id).title == "Mine"


def test_subagents_have_rows_of_their_own_and_a_family_total(console, agent, home):
    one_turn(agent)
    child = one_turn(ClaudeWriter(home, parent=agent))
    agent.line("user", isSidechain=True, parentUuid=None, message={"content": "Inside the parent's file"})

    listed = console.sessions()
    assert listed.total == 1
    assert listed.hidden == 2
    assert row_of(console, child.id).parent == agent.id
    assert row_of(console, agent.id).tokens_out == 30
    outline = console.outline(agent.id)
    assert {subagent.row.goal for subagent in outline.subagents} == {"Fix the cart", "Inside the parent's file"}
    assert outline.family_tokens_out == 60


def test_tasks_are_replayed_into_a_list(console, agent):
    agent.prompt("Plan it")
    for task_id, subject in (("1", "First"), ("2", "Second"), ("3", "Third")):
        agent.call("TaskCreate", subject=subject)
        agent.result("Created", task={"id": task_id, "subject": subject})
    for task_id, status in (("1", "completed"), ("3", "deleted")):
        agent.call("TaskUpdate", taskId=task_id, status=status)
        agent.result("Updated")
    agent.say("That is all.")

    assert [item.detail for item in console.debt().rows] == ["1 todo open: Second"]


def test_a_refused_call_did_not_run(console, agent):
    agent.prompt("Go")
    agent.start("pytest -q")
    agent.result("The user doesn't want to proceed with this tool use.\nThe tool use was rejected.", failed=True)

    assert console.timeline(agent.id).events[-1].status == "stopped"
    assert console.evidence().total == 0


def test_a_background_run_is_followed_to_its_end(console, agent):
    agent.prompt("Go")
    agent.start("pytest -q | tail -3")
    starting_call = agent.call_id
    agent.result("Running", backgroundTaskId="b1")
    agent.say("Started.")
    assert [item.outcome for item in console.evidence().rows] == ["unknown"]

    agent.prompt(
        f"<task-notification><task-id>b1</task-id><tool-use-id>{starting_call}</tool-use-id>"
        "<status>completed</status><summary>completed (exit code 0)</summary>"
    )
    agent.call("Read", file_path="/tmp/claude/tasks/b1.output")
    agent.result(FAILING)

    assert [item.outcome for item in console.evidence().rows] == ["failed"]


def test_the_agents_variable_moves_its_folder_unless_a_home_is_named(open_console, agent, home, tmp_path):
    agent.prompt("Go")
    moved = (home / ".claude").rename(tmp_path / "moved")

    assert open_console().sessions().total == 0
    assert open_console(variables={"CLAUDE_CONFIG_DIR": str(moved)}).sessions().total == 1


@pytest.mark.parametrize(
    ("kind", "fields", "is_judged"),
    [
        ("progress", {"data": {"type": "hook_progress", "hookEvent": "Stop"}}, True),
        ("system", {"subtype": "stop_hook_summary"}, True),
        ("progress", {"data": {"type": "hook_progress", "hookEvent": "PostToolUse"}}, False),
    ],
)
def test_the_stop_hook_ends_a_turn_that_has_lost_a_result_and_has_no_stop_reason(
    console, agent, kind, fields, is_judged
):
    agent.prompt("Go")
    agent.call("Read", file_path="cart.py")
    agent.reply({"type": "text", "text": "All tests pass."}, stop=None)
    agent.line(kind, **fields)

    (turn,) = console.claims(agent.id).turns
    assert bool(turn.claims) == is_judged


def test_a_command_runs_in_the_folder_to_which_the_shell_has_moved(console, agent):
    agent.prompt("Go")
    agent.cwd += "/api"
    agent.run("rm cart.py")
    agent.say("That is all.")

    assert [item.detail for item in console.debt().rows] == ["api/cart.py removed, and no check was run"]
