import pytest
from histories import block, copy_history
from support import FAILING, one_turn, row_of, ticking

from watchfloor.demo.transcripts import ClaudeWriter


@pytest.fixture
def agent(home):
    return ClaudeWriter(home, clock=ticking())


@pytest.mark.field_report(1, 2)
@pytest.mark.parametrize("id", ["msg_0123456789abcdef", "1"])
def test_a_reply_counts_once_with_its_final_usage_even_if_that_comes_later(console, agent, id):
    agent.prompt("Go")
    for out in (1, 1, 90, 90):
        block(agent, id, out)
        row = row_of(console, agent.id)
    assert (row.tokens_in, row.tokens_out, console.usage().total.tokens_out) == (5, 90, 90)


def test_short_reply_ids_that_recur_in_unrelated_sessions_are_not_copies(console, home):
    for _ in range(2):
        agent = ClaudeWriter(home)
        agent.prompt("Go")
        block(agent, "chat-1", 7)
    assert [row.tokens_out for row in console.sessions().rows] == [7, 7]


@pytest.mark.field_report(3)
@pytest.mark.parametrize("style", ["marked", "same times", "new times", "no ids"])
def test_copied_history_belongs_to_the_original(console, agent, home, style):
    one_turn(agent)
    if style == "no ids":
        agent.path.write_text(agent.path.read_text().replace('"id":"msg_', '"was":"msg_'))
    fork = ClaudeWriter(home, id="0-sorts-first", clock=agent.clock)
    changes = {"marked": {"requestSessionId": agent.id}, "new times": {"timestamp": "2024-01-01T00:00:00Z"}}
    copy_history(agent, fork, lambda record: record | changes.get(style, {}))
    fork.prompt("Only the tax tests")
    fork.say("Done.")
    original, copy = row_of(console, agent.id), row_of(console, fork.id)
    assert (original.tokens_out, original.tool_calls, original.goal) == (30, 2, "Fix the cart")
    assert (copy.tokens_out, copy.tool_calls, copy.goal) == (10, 0, "Only the tax tests")
    assert [item.session for item in console.evidence().rows] == [agent.id]
    assert [hit.session for hit in console.search("fix the cart").hits] == [agent.id]
    assert console.timeline(fork.id).events[0].flags == ["inherited"]


@pytest.mark.field_report(23)
def test_a_prompt_typed_during_a_call_is_shown_and_starts_no_turn(console, agent):
    agent.prompt("Go")
    agent.start("sleep 5")
    agent.line("attachment", attachment={"type": "queued_command", "prompt": "Also the tax"})
    agent.finish("")
    assert [(row.kind, row.detail) for row in console.timeline(agent.id).events][2] == ("prompt", "Also the tax")
    assert len(console.claims(agent.id).turns) == 1


def test_the_goal_is_the_first_thing_that_a_person_asked(console, agent):
    agent.line("user", isMeta=True, message={"content": "Caveat"})
    for text in (
        "<command-name>/model</command-name>",
        "<local-command-stdout>ok</local-command-stdout>",
        "<bash-input>ls</bash-input>",
    ):
        agent.prompt(text)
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
    assert (console.sessions().total, console.sessions().hidden, row_of(console, child.id).parent) == (1, 2, agent.id)
    outline = console.outline(agent.id)
    assert {each.row.goal for each in outline.subagents} == {"Fix the cart", "Inside the parent's file"}
    assert (row_of(console, agent.id).tokens_out, outline.family_tokens_out) == (30, 60)


def test_tasks_are_replayed_into_a_list(console, agent):
    agent.prompt("Plan it")
    for id, subject in (("1", "First"), ("2", "Second"), ("3", "Third")):
        agent.call("TaskCreate", subject=subject)
        agent.result("Created", task={"id": id, "subject": subject})
    for id, status in (("1", "completed"), ("3", "deleted")):
        agent.call("TaskUpdate", taskId=id, status=status)
        agent.result("Updated")
    agent.say("That is all.")
    assert [item.detail for item in console.debt().rows] == ["1 todo open: Second"]


def test_a_refused_call_did_not_run(console, agent):
    agent.prompt("Go")
    agent.start("pytest -q")
    agent.result("The user doesn't want to proceed with this tool use.\nThe tool use was rejected.", True)
    assert (console.timeline(agent.id).events[-1].status, console.evidence().total) == ("stopped", 0)


def test_a_background_run_is_followed_to_its_end(console, agent):
    agent.prompt("Go")
    agent.start("pytest -q | tail -3")
    started = agent.call_id
    agent.result("Running", backgroundTaskId="b1")
    agent.say("Started.")
    assert [item.outcome for item in console.evidence().rows] == ["unknown"]
    summary = "<status>completed</status><summary>completed (exit code 0)</summary>"
    agent.prompt(f"<task-notification><task-id>b1</task-id><tool-use-id>{started}</tool-use-id>{summary}")
    agent.call("Read", file_path="/tmp/claude/tasks/b1.output")
    agent.result(FAILING)
    assert [item.outcome for item in console.evidence().rows] == ["failed"]


def test_the_agents_variable_moves_its_folder_unless_a_home_is_named(open_console, agent, home, tmp_path):
    agent.prompt("Go")
    (home / ".claude").rename(tmp_path / "moved")
    assert open_console().sessions().total == 0
    assert open_console(variables={"CLAUDE_CONFIG_DIR": str(tmp_path / "moved")}).sessions().total == 1
