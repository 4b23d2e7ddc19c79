"""Notes in a session's outline and on its rows."""

from histories import copy_history
from support import answers, fresh_answers, row_of, show_a_secret, ticking

from watchfloor.demo.transcripts import ClaudeWriter


def test_a_note_is_in_the_outline_and_on_its_row_and_is_no_debt(console, client, agent):
    show_a_secret(agent)

    (note,) = client.get("/api/outline", params={"session": agent.id}).json()["notes"]
    assert note["kind"] == "secret_shown"
    assert "PAYMENT_API_KEY" in note["text"]

    (noted,) = [row for row in console.timeline(agent.id).events if row.notes]
    assert (noted.position, noted.detail) == (note["position"], "cat .env")
    row = row_of(console, agent.id)
    assert (row.debt, row.closure) == (0, None)


def test_a_note_is_stored_once_however_often_the_session_grows(console, agent, home, root):
    show_a_secret(agent)
    for _ in range(2):
        assert len(console.outline(agent.id).notes) == 1
        agent.prompt("Go on")
    assert answers(console) == fresh_answers(home, root)


def test_a_subagents_note_is_listed_with_it_and_a_fork_inherits_none(console, home):
    clock = ticking()
    parent = show_a_secret(ClaudeWriter(home, clock=clock))
    show_a_secret(ClaudeWriter(home, clock=clock, parent=parent))
    fork = ClaudeWriter(home, clock=clock)
    copy_history(parent, fork)
    fork.prompt("Go on")

    outline = console.outline(parent.id)
    assert (len(outline.notes), [len(relative.notes) for relative in outline.subagents]) == (1, [1])
    assert console.outline(fork.id).notes == []
