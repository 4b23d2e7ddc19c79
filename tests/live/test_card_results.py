"""A card's cost, changes and flag, which must be those of its session's row and of the list of flags."""

import pytest
from support import FAILING, one_turn, row_of, ticking
from writers import WRITERS

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.query import results

SHARED_WITH_ROW = ("cost", "cost_recorded", "cost_lower_bound", "files_changed", "lines_added", "lines_removed")


def card_of(console, agent):
    (card,) = [card for card in console.scene().cards if card.instance_id == agent.id]
    return card


@pytest.mark.parametrize("kind", WRITERS)
def test_a_card_agrees_with_its_row_as_the_session_grows(console, home, kind):
    agent = WRITERS[kind](home)
    for number in (1, 2):
        agent.prompt("Fix the cart")
        agent.edit(f"shop/part_{number}.py")
        agent.say("Edited.")
        card, row = card_of(console, agent), row_of(console, agent.id)
        assert card.files_changed == number
        assert card.cost > 0
        for field in SHARED_WITH_ROW:
            assert getattr(card, field) == getattr(row, field)


def test_a_card_has_the_flag_of_its_last_turn_until_the_next_begins(console, home):
    agent = one_turn(ClaudeWriter(home), output=FAILING, exit=1)
    flag = card_of(console, agent).flag
    (listed,) = console.flags().rows
    assert (flag.verdict, flag.quote, flag.position) == ("contradicted", listed.quote, listed.position)

    agent.prompt("They do not")
    assert card_of(console, agent).flag is None
    agent.run("pytest -q", "3 passed in 0.05s")
    agent.say("All tests pass.")
    assert card_of(console, agent).flag is None


def test_only_a_session_that_may_have_a_card_is_read_and_only_when_it_changes(console, home, monkeypatch):
    one_turn(ClaudeWriter(home, clock=ticking()))
    live = one_turn(ClaudeWriter(home))
    read = []
    original = results._read_without_cost
    monkeypatch.setattr(results, "_read_without_cost", lambda *given: read.append(given) or original(*given))

    assert card_of(console, live).files_changed == 1
    assert card_of(console, live).files_changed == 1
    assert len(read) == 1
