"""What a session is called."""

import pytest
from support import row_of, ticking
from writers import WRITERS

from watchfloor.rules.session.titles import topic


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Fix the\ncart", "Fix the cart"),
        ("fix ci", "fix ci"),
        ("修复购物车", "修复购物车"),
        ("/triage the timeouts", "/triage the timeouts"),
        ("<b>Bold</b> is broken", "<b>Bold</b> is broken"),
        ("Implement the following plan:\n\n# Plan: Round the totals\n\n## Context", "Round the totals"),
        ("Implement the following plan:\n\n# Plan\n\n## Context\nTotals drift.", "Totals drift."),
        ("PLEASE IMPLEMENT THIS PLAN:\n# Gift cards\n1. Add a table.", "Gift cards"),
        ("# Fix: the grammar\n\nIt fails.", "Fix: the grammar"),
        ("<system_instruction>In a tool.</system_instruction>\n<system-hint>x</system-hint>Open a PR", "Open a PR"),
        ("# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request for Codex:\nMatch it", "Match it"),
    ],
)
def test_a_topic_is_the_user_s_own_words_or_the_plan_s_heading(prompt, expected):
    assert topic(prompt) == expected


@pytest.mark.parametrize(
    "prompt", ["Y", "1", "=", "yes, fix them all!", "/clear", "/model opus", "@src/", "[Image #1]", "<a-b>x</a-b>"]
)
def test_some_prompts_say_nothing(prompt):
    assert topic(prompt) == ""


@pytest.mark.parametrize("kind", WRITERS)
def test_the_first_prompt_that_says_something_names_the_session_and_until_then_a_reply(console, home, kind):
    agent = WRITERS[kind](home, clock=ticking())
    agent.prompt("Y")
    assert row_of(console, agent.id).title == "Y"

    agent.say("I will round the totals.")
    assert row_of(console, agent.id).title == "I will round the totals."

    agent.prompt("Round to cents")
    agent.say("Done.")
    agent.prompt("And the tax")
    row = row_of(console, agent.id)
    assert (row.title, row.goal) == ("Round to cents", "Y")
