"""When an agent that only Harnery knows of is in Needs you."""

import time

import pytest
from support import ticking

from watchfloor.demo.ledgers import HarneryWriter


@pytest.fixture
def ledger(root):
    ledger = HarneryWriter(root, ticking(time.time() - 100))
    ledger.start("reviewer", "Reviewer")
    return ledger


def attentions(console):
    return {card.display_name: card.attention for card in console.scene().cards}


@pytest.mark.parametrize(
    ("outcome", "attention"),
    [("succeeded", "finished"), ("failed", "failed"), ("timed_out", "failed"), ("interrupted", None)],
)
def test_a_turn_that_has_ended_needs_the_user_until_the_next_begins(console, ledger, outcome, attention):
    assert attentions(console) == {"Reviewer": None}
    ledger.write("reviewer", "turn.started")
    ledger.write("reviewer", "turn.completed", outcome=outcome)
    assert attentions(console) == {"Reviewer": attention}
    ledger.write("reviewer", "turn.started")
    assert attentions(console) == {"Reviewer": None}


def test_a_declaration_after_the_turn_does_not_make_it_a_new_wait(console, ledger):
    ledger.write("reviewer", "turn.completed", outcome="succeeded")
    console.seen()
    ledger.task("reviewer", "Wait for the next review")
    assert attentions(console) == {"Reviewer": None}


def test_a_subagent_that_has_finished_reports_to_its_parent(console, ledger):
    ledger.start("tester", "Tester", parent="reviewer")
    ledger.write("tester", "turn.completed", outcome="succeeded")
    assert attentions(console) == {"Reviewer": None, "Tester": None}
