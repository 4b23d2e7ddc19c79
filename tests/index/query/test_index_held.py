"""A session in mid-turn owes that turn's debt, and has a closure verdict, exactly while no agent holds it."""

import pytest
from scripted import play
from support import row_of, ticking

from watchfloor.demo.transcripts import ClaudeWriter


@pytest.fixture
def in_mid_turn(home):
    return play(ClaudeWriter(home), "edit")


def debt_in_each_view(console, agent):
    """How many items each read says that the console's only session owes."""
    return {
        "row": row_of(console, agent.id).debt,
        "list": console.debt().total,
        "outline": len(console.outline(agent.id).debt),
        "snapshot": console.snapshot().debt.total,
        "sessions with debt": console.sessions(debt=True).total,
        "owed rows": sum(row.owed for row in console.timeline(agent.id).events),
    }


def assert_owes(console, agent, count):
    views = debt_in_each_view(console, agent)
    assert views == dict.fromkeys(views, count)


def test_debt_and_closure_come_when_the_process_dies_and_go_when_it_is_resumed(console, in_mid_turn, sleeper):
    in_mid_turn.register("busy", pid=sleeper.pid)
    assert_owes(console, in_mid_turn, 0)
    assert row_of(console, in_mid_turn.id).closure is None

    sleeper.kill()
    sleeper.wait()
    assert_owes(console, in_mid_turn, 1)
    assert not row_of(console, in_mid_turn.id).closure.verified

    in_mid_turn.register("busy")
    assert_owes(console, in_mid_turn, 0)
    assert row_of(console, in_mid_turn.id).closure is None
    assert [card.debt for card in console.scene().cards] == [0]


def test_a_session_of_any_agent_that_stopped_long_ago_owes_its_edits(console, writer, home):
    agent = play(writer(home, clock=ticking()), "edit")
    assert_owes(console, agent, 1)
    assert [item.kind for item in console.debt().rows] == ["unchecked_edits"]


def test_what_an_earlier_turn_left_is_owed_once_either_way(console, home, sleeper):
    agent = play(ClaudeWriter(home), "fail end prompt")
    agent.register("busy", pid=sleeper.pid)
    assert_owes(console, agent, 1)

    sleeper.kill()
    sleeper.wait()
    assert_owes(console, agent, 1)
