"""How a subagent's runs and edits count towards the session that started it."""

import pytest
from scripted import FoldedSession, play
from support import FAILING, PASSING, one_turn, row_of, ticking

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.rules.verdicts.claims import rejudge


def delegate(parent, script):
    """Have a subagent play the script during a call of its parent's."""
    parent.call("delegate")
    child = play(FoldedSession(parent.clock), f"{script} end")
    parent.result()
    return child


@pytest.mark.parametrize(("output", "verdict", "debt"), [(PASSING, "supported", 0), (FAILING, "contradicted", 2)])
def test_a_subagents_run_decides_a_claim_when_its_record_is_at_hand(console, home, output, verdict, debt):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("Go")
    agent.call("Agent", description="Fix it")
    child = one_turn(ClaudeWriter(home, parent=agent, clock=agent.clock), output=output, reply="Over to you.")
    agent.result("Over to you.")
    agent.say("All tests pass.")

    (claim,) = console.claims(agent.id).turns[0].claims
    assert claim.verdict == verdict
    assert claim.evidence_session == child.id
    assert row_of(console, agent.id).debt == debt

    child.path.unlink()
    (claim,) = console.claims(agent.id).turns[0].claims
    assert claim.verdict == "unknown"
    assert row_of(console, agent.id).debt == 0


@pytest.mark.parametrize(
    ("own", "delegated", "verdict"),
    [
        ("pass", "edit", "stale"),
        ("edit", "pass", "supported"),
        ("pass edit", "doc", "stale"),
        ("fail", "doc", "contradicted"),
        ("fail", "script", "unknown"),
        ("", "doc", "unknown"),
    ],
)
def test_a_claim_is_judged_by_the_work_of_both(own, delegated, verdict):
    parent = play(FoldedSession(), own)
    child = delegate(parent, delegated)
    parent.say("All tests pass.")
    assert rejudge(parent.claim(), [child.as_subagent()]).verdict == verdict


def test_a_subagent_that_went_on_after_a_claim_does_not_decide_it():
    parent = FoldedSession()
    child = delegate(parent, "fail")
    parent.say("All tests pass.")
    play(child, "end")
    assert rejudge(parent.claim(), [child.as_subagent()]).verdict == "unknown"


def test_a_subagent_that_started_after_a_claim_leaves_it_as_it_was_decided():
    parent = FoldedSession()
    earlier = delegate(parent, "pass")
    parent.say("All tests pass.")
    later = play(FoldedSession(parent.clock), "fail end")
    assert rejudge(parent.claim(), [earlier.as_subagent(), later.as_subagent()]).verdict == "supported"


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("fail", f"pytest -q failed in a subagent: {FAILING}"),
        ("edit", "shop/cart.py edited, and no check was run"),
    ],
)
def test_a_subagents_debt_is_owed_at_the_delegation_once_the_turn_has_ended(script, text):
    parent = play(FoldedSession(), "doc doc")
    delegation = parent.fold.position + 1
    subagents = [delegate(parent, script).as_subagent()]
    assert parent.debt(subagents) == []

    parent.say("That is all.")
    (item,) = parent.debt(subagents)
    assert item.text == text
    assert item.link == delegation
