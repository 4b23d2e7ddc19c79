"""Which of an agent's signs wins when they disagree."""

import pytest

from watchfloor.model.cards import Declaration, Heartbeat, Observation
from watchfloor.model.sessions import Pending, Summary
from watchfloor.rules.cards.agents import agent_status, agent_statuses

NOW = 1_700_000_000.0


def sign(**fields):
    return Heartbeat(session="a", why="it was looked at", **fields)


def transcript(phase="working", silence=10, heartbeat=None, hook=None, **fields):
    summary = Summary("a", phase=phase, last_at=NOW - silence, active_at=NOW - silence, **fields)
    return Observation(source="claude-code", session="a", summary=summary, heartbeat=heartbeat, hook=hook)


def ledger(**fields):
    return Observation(source="harnery", session="a", heartbeat=sign(declared=Declaration("Reviewer"), **fields))


def status_of(*observations):
    return agent_status(list(observations), NOW)


def activity_of(*observations):
    return status_of(*observations).card.activity


def test_the_agents_own_status_comes_before_its_hook_and_the_hook_before_its_records():
    hook = sign(at=NOW, activity="needs-input", need="permission")
    assert activity_of(transcript()) == "working"
    assert activity_of(transcript(hook=hook)) == "needs-input"
    assert activity_of(transcript(hook=hook, heartbeat=sign(process="alive", activity="idle"))) == "idle"


def test_a_hook_that_tells_no_activity_leaves_it_to_the_records():
    assert activity_of(transcript(hook=sign(at=NOW))) == "working"


def test_a_hook_is_overruled_by_a_newer_record():
    assert activity_of(transcript("interrupted", silence=10, hook=sign(at=NOW - 11, activity="working"))) == "idle"


@pytest.mark.parametrize(("started_at", "ended"), [(NOW - 60, True), (NOW - 1, False)])
def test_a_hook_speaks_only_for_its_own_process(started_at, ended):
    hook = sign(at=NOW - 5, process="gone")
    assert status_of(transcript(hook=hook, heartbeat=sign(process="alive", started_at=started_at))).ended == ended


@pytest.mark.parametrize("speaker", ["heartbeat", "hook"])
@pytest.mark.parametrize(("said", "shown"), [("working", "unknown"), ("needs-input", "needs-input"), ("idle", "idle")])
def test_of_an_agent_that_may_be_dead_all_is_believed_but_that_it_works(speaker, said, shown):
    assert activity_of(transcript(silence=600, **{speaker: sign(at=NOW - 500, activity=said)})) == shown


def test_a_ledger_comes_before_a_status_whose_process_cannot_be_checked():
    idle = ledger(at=NOW, activity="idle")
    assert activity_of(idle, transcript(heartbeat=sign(activity="working"))) == "idle"
    assert activity_of(idle, transcript(heartbeat=sign(activity="working", process="alive"))) == "working"


@pytest.mark.parametrize(("said", "shown"), [("idle", "working"), ("needs-input", "needs-input")])
def test_a_running_agents_records_come_before_the_ledger_unless_that_has_seen_a_wait(said, shown):
    assert activity_of(ledger(at=NOW, activity=said), transcript(heartbeat=sign(process="alive"))) == shown


def test_an_agent_that_goes_on_after_the_ledgers_end_has_been_resumed():
    ended = ledger(at=NOW - 60, process="gone")
    assert not status_of(ended, transcript(silence=57)).shown
    assert status_of(ended, transcript(silence=50)).shown
    assert not status_of(ended, transcript(silence=70, heartbeat=sign(process="alive", started_at=NOW - 90))).shown
    assert status_of(ended, transcript(silence=70, heartbeat=sign(process="alive", started_at=NOW - 30))).shown


@pytest.mark.parametrize(("silence", "activity"), [(4, "working"), (6, "needs-input")])
def test_an_edit_that_does_not_return_is_taken_for_a_permission_prompt(silence, activity):
    assert activity_of(transcript(silence=silence, instant_call=True)) == activity


@pytest.mark.parametrize(
    ("explanation", "activity"),
    [({}, "unknown"), ({"doing": "Bash: make test"}, "working"), ({"marks_turns": True}, "working")],
)
def test_a_long_silence_in_a_turn_is_work_only_if_something_explains_it(explanation, activity):
    status = status_of(transcript(silence=600, heartbeat=sign(process="alive"), **explanation))
    assert status.card.activity == activity
    assert status.state == "running"


@pytest.mark.parametrize(
    ("phase", "signs", "state"),
    [
        ("finished", {}, "done"),
        ("finished", {"heartbeat": sign(process="alive")}, "idle"),
        ("finished", {"hook": sign(at=NOW, activity="idle")}, "idle"),
        ("finished", {"hook": sign(at=NOW - 500, activity="idle"), "silence": 600}, "done"),
        ("failed", {"heartbeat": sign(process="alive")}, "failed"),
        ("working", {"silence": 600}, "interrupted"),
    ],
)
def test_a_session_is_idle_in_lists_only_while_an_agent_is_known_to_hold_it(phase, signs, state):
    assert status_of(transcript(phase, **signs)).state == state


def test_a_wait_that_the_records_do_not_show_is_described_by_the_open_call():
    prompt = sign(process="alive", activity="needs-input", need="permission")
    assert status_of(transcript(heartbeat=prompt, doing="Bash: git push")).pending == Pending(
        "permission", "Bash: git push"
    )


@pytest.mark.parametrize(
    ("silence", "presence", "shown"), [(119, "online", True), (121, "unknown", True), (601, "unknown", False)]
)
def test_another_machines_agent_fades_and_leaves_with_that_machines_silence(silence, presence, shown):
    status = status_of(ledger(machine="box", at=NOW - silence, published_at=NOW - silence))
    assert status.card.presence == presence
    assert status.shown == shown


@pytest.mark.parametrize(("process", "machine"), [("alive", None), ("gone", "box")])
def test_a_local_card_wins_over_another_machines_with_the_same_id(process, machine):
    remote = ledger(machine="box", at=NOW, published_at=NOW)
    statuses = agent_statuses([remote, transcript(heartbeat=sign(process=process))], NOW)
    assert [status.card.machine for status in statuses if status.shown] == [machine]
