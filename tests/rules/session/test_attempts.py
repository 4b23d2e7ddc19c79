"""Calls of an agent that records no results."""

import pytest
from scripted import FoldedSession

from watchfloor import Edit, Flag


def attempt(session, action, text="", **fields):
    session.call(action, text, flags=(Flag.NO_RESULT,), **fields)


@pytest.fixture
def session():
    session = FoldedSession()
    session.prompt("Fix the cart")
    attempt(session, "edit", edits=(Edit("shop/cart.py", "a", "b"),))
    return session


@pytest.mark.parametrize(
    ("command", "claim"),
    [
        ("pytest -q", "All tests pass."),
        ("tsc --noEmit", "The type check passes."),
        ("go vet ./...", "Lint is clean."),
        ("git commit -qam Fix", "I committed the fix."),
    ],
)
def test_an_attempted_check_neither_backs_nor_flags_a_claim(session, command, claim):
    attempt(session, "shell", command=command)
    session.say(claim)
    assert session.outcomes() == ["unknown"]
    assert session.claim().verdict == "unknown"
    assert not session.closure().verified


def test_an_attempted_check_leaves_no_debt(session):
    attempt(session, "shell", command="pytest -q")
    session.say("All tests pass.")
    assert session.debt() == []


def test_a_claim_without_any_attempt_is_still_unsupported(session):
    attempt(session, "shell", command="cat README.md")
    session.say("All tests pass.")
    assert session.claim().verdict == "unsupported"
    assert [item.kind for item in session.debt()] == ["unchecked_edits", "unbacked_claim"]


def test_an_attempted_question_waits_until_the_model_goes_on(session):
    attempt(session, "question", "Which currency?", label="Ask")
    assert session.summary().pending.question == "Which currency?"
    attempt(session, "inert", "cart.py", label="Read")
    assert session.summary().pending is None
