import pytest

from watchfloor.model.cards import Declaration, Heartbeat, Observation
from watchfloor.model.sessions import Pending, Summary
from watchfloor.rules.cards.agents import agent_statuses

NOW = 1_700_000_000.0


def parent(process="alive", started_at=NOW - 900, phase="working", background=0):
    return Observation(
        source="claude-code",
        session="parent",
        summary=Summary("parent", phase=phase, last_at=NOW - 10, background=background),
        heartbeat=Heartbeat(session="parent", why="the registry", process=process, started_at=started_at),
    )


def child(phase="working", silence=10, pending=None):
    summary = Summary("child", parent="parent", phase=phase, last_at=NOW - silence, pending=pending)
    return Observation(source="claude-code", session="child", summary=summary)


def statuses(*observations):
    return {status.card.instance_id: status for status in agent_statuses(observations, NOW)}


def shown(*observations):
    return {session for session, status in statuses(*observations).items() if status.shown}


def test_a_subagent_has_a_card_only_while_it_works():
    assert shown(parent(), child()) == {"parent", "child"}
    assert shown(parent(), child("finished")) == {"parent"}


def test_a_subagent_ends_with_its_parent():
    asking = child("waiting", pending=Pending("question", "Which one?"))
    status = statuses(parent("gone"), asking)["child"]
    assert status.ended
    assert not status.shown
    assert (status.state, status.pending) == ("interrupted", None)


@pytest.mark.parametrize(("started_after", "cards"), [(1, {"parent", "child"}), (3, {"parent"})])
def test_a_subagent_of_an_earlier_process_does_not_return_with_its_parent(started_after, cards):
    assert shown(parent(started_at=NOW - 10 + started_after), child(silence=10)) == cards


def test_a_subagent_that_its_idle_parent_does_not_await_is_over():
    assert shown(parent(phase="interrupted"), child()) == {"parent"}


def test_a_subagent_with_a_process_of_its_own_goes_on_beside_an_idle_parent():
    locked = child()
    locked.heartbeat = Heartbeat(session="child", why="its lock is held", process="alive")
    status = statuses(parent(phase="finished"), locked)["child"]
    assert status.shown
    assert status.card.basis["presence"].why == "its lock is held"


def test_a_subagent_whose_parent_is_not_known_goes_by_its_own_records():
    assert shown(child()) == {"child"}


def test_a_ledger_decides_the_end_of_its_own_subagents():
    declared = Heartbeat(session="child", why="the ledger", at=NOW, parent="parent", declared=Declaration("Scout"))
    assert "child" in shown(parent("gone"), Observation(source="harnery", session="child", heartbeat=declared))


def test_a_silent_subagent_is_at_work_while_its_parents_process_runs():
    status = statuses(parent(), child(silence=600))["child"]
    assert (status.card.presence, status.card.activity) == ("online", "working")
    assert status.state == "running"

    unchecked = statuses(parent("unchecked"), child(silence=600))["child"]
    assert (unchecked.card.presence, unchecked.card.activity) == ("unknown", "unknown")


@pytest.mark.parametrize(("phase", "need"), [("finished", None), ("failed", "failed")])
def test_a_parent_that_waits_for_its_subagent_needs_the_user_only_if_it_failed(phase, need):
    waiting = parent(phase=phase, background=1)
    # An agent that marks its turns is not otherwise taken to wake by itself.
    waiting.summary.marks_turns = True
    assert statuses(waiting)["parent"].card.need == phase
    assert statuses(waiting, child())["parent"].card.need == need


def test_a_parent_does_not_wait_for_a_subagent_that_has_been_silent_too_long_to_have_a_card():
    waiting = parent(started_at=NOW - 9000, phase="finished", background=1)
    waiting.summary.marks_turns = True
    found = statuses(waiting, child(silence=4000))
    assert found["parent"].card.need == "finished"
    assert found["child"].state == "interrupted"
