"""What starts a turn and what it waits for, besides a typed prompt and an open call."""

from datetime import UTC, datetime

import pytest
from histories import copy_history
from support import one_turn, row_of, ticking

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

FROM_TEAMMATE = '<teammate-message teammate_id="tax" summary="Rates done">\nAll right.\n</teammate-message>'


def built_in(name, arguments=""):
    return f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"


def skill(name, arguments=""):
    return f"<command-message>{name}</command-message>\n{built_in(name, arguments)}"


def kinds_and_details(console, agent):
    return [(row.kind, row.detail) for row in console.timeline(agent.id).events]


@pytest.mark.parametrize(("command", "name"), [(skill, "triage"), (built_in, "goal")])
def test_a_slash_command_that_starts_work_is_a_prompt_and_names_the_session(console, home, command, name):
    agent = ClaudeWriter(home)
    agent.prompt(built_in("clear"))
    agent.prompt(command(name, "the checkout timeouts"))

    typed = f"/{name} the checkout timeouts"
    assert kinds_and_details(console, agent) == [("command", "/clear"), ("prompt", typed)]
    row = row_of(console, agent.id)
    assert (row.title, row.goal, row.state) == (typed, typed, "running")


def test_a_built_in_command_starts_no_turn(console, home):
    agent = one_turn(ClaudeWriter(home))
    agent.prompt(built_in("model", "opus"))

    assert row_of(console, agent.id).state == "done"


@pytest.mark.parametrize("lead", ["", "Another Claude session sent a message:\n"])
def test_a_teammate_s_message_starts_a_turn_and_is_no_prompt(console, home, lead):
    agent = ClaudeWriter(home)
    agent.prompt(lead + FROM_TEAMMATE)

    assert kinds_and_details(console, agent) == [("teammate", "tax: Rates done\nAll right.")]
    row = row_of(console, agent.id)
    assert (row.title, row.goal, row.state) == ("tax: Rates done All right.", "", "running")


def test_a_prompt_that_quotes_a_tag_is_still_the_user_s(console, home):
    agent = ClaudeWriter(home)
    typed = [f"Why is this shown? {FROM_TEAMMATE}", "<system-reminder> is in my output"]
    for text in typed:
        agent.prompt(text)

    assert kinds_and_details(console, agent) == [("prompt", text) for text in typed]


def test_the_editor_s_context_is_not_part_of_a_codex_prompt(console, home):
    agent = CodexWriter(home)
    agent.prompt("# Context from my IDE setup:\n\n## Active file: a.ts\n\n## My request for Codex:\nRound it\n")

    assert kinds_and_details(console, agent) == [("prompt", "Round it")]


def test_a_turn_that_ends_on_a_proposed_plan_waits_until_the_next_prompt(console, home):
    agent = CodexWriter(home)
    agent.prompt("Plan the gift cards")
    agent.say("<proposed_plan>\n# Gift cards\n</proposed_plan>")
    row = row_of(console, agent.id)
    assert (row.state, row.pending.question) == ("waiting", "Approve the plan?")

    agent.prompt("Implement the plan.")
    assert row_of(console, agent.id).state == "running"


def test_a_plan_that_was_proposed_long_ago_waits_no_more(console, home):
    agent = CodexWriter(home, clock=ticking())
    agent.prompt("Plan the gift cards")
    agent.say("<proposed_plan>\n# Gift cards\n</proposed_plan>")

    assert row_of(console, agent.id).state == "done"


@pytest.mark.parametrize("writer", [ClaudeWriter, CodexWriter])
def test_an_edit_without_a_result_is_no_wait_once_the_model_has_gone_on(open_console, home, writer):
    agent = writer(home, clock=ticking())
    agent.prompt("Rework the totals")
    agent.edit("cart.py")
    *kept, _result = agent.path.read_bytes().splitlines(keepends=True)
    agent.path.write_bytes(b"".join(kept))
    console = open_console(now=datetime.fromtimestamp(agent.clock() + 40, UTC))
    assert row_of(console, agent.id).state == "waiting"

    agent.run("ls")
    assert row_of(console, agent.id).state == "running"


def test_a_session_that_starts_with_a_copy_says_which_it_continues(console, client, home):
    original = one_turn(ClaudeWriter(home, clock=ticking()))
    continued = ClaudeWriter(home, clock=original.clock)
    copy_history(original, continued)
    continued.prompt("yes")
    continued.say("Done.")

    rows = console.sessions().rows
    assert [(row.id, row.continues) for row in rows] == [(continued.id, original.id), (original.id, None)]
    assert [row.title for row in rows] == ["Fix the cart", "Fix the cart"]

    saved = original.path.read_bytes()
    original.path.unlink()
    assert row_of(console, continued.id).continues is None

    original.path.write_bytes(saved)
    assert row_of(console, continued.id).continues == original.id
    assert client.get("/sessions").text.count(">continued<") == 1


def test_a_branch_and_an_accepted_plan_name_their_originals(console, home):
    original = ClaudeWriter(home)
    branch = ClaudeWriter(home)
    branch.line("user", message={"content": "Fix the cart"}, forkedFrom={"sessionId": original.id})
    planned = ClaudeWriter(home)
    planned.prompt(f"Implement the following plan:\n\n# Cart\n\nread the full transcript at: {original.path}")

    assert [row.continues for row in console.sessions().rows] == [original.id, original.id]
    assert not row_of(console, planned.id).tokens_uncertain
