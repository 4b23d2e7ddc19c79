import pytest

from watchfloor.model.cards import Card
from watchfloor.rules.cards.arrangement import arrange


def card(name, presence="online", activity="idle", **fields):
    return Card(
        instance_id=name,
        display_name=name,
        task=None,
        presence=presence,
        activity=activity,
        lifecycle="unknown",
        ledger_state="live",
        updated_at="2026-01-31T09:00:00Z",
        source="codex",
        agent="codex",
        **fields,
    )


@pytest.mark.parametrize(
    ("values", "tone", "urgency"),
    [
        ({"activity": "needs-input", "need": "permission"}, "waiting", 0),
        ({"activity": "needs-input", "need": "question"}, "waiting", 0),
        ({"activity": "needs-input"}, "waiting", None),
        ({"need": "failed", "background": True}, "failed", 1),
        ({"need": "finished"}, "idle", 2),
        ({"activity": "working"}, "running", None),
        ({"background": True}, "running", None),
        ({"activity": "unknown"}, "unknown", None),
        ({}, "idle", None),
    ],
)
def test_every_card_gets_its_tone_and_urgency(values, tone, urgency):
    own, remote = arrange([card("own", **values)], [card("remote", machine="box", **values)])
    assert (own.tone, own.urgency) == (tone, urgency)
    assert (remote.tone, remote.urgency) == (tone, urgency)


def test_what_another_machine_sent_is_judged_again_and_left_unchanged():
    sent = card("a", machine="box", presence="unknown", activity="unknown", tone="waiting", urgency=0)
    (shown,) = arrange([], [sent])
    assert (shown.tone, shown.urgency) == ("unknown", None)
    assert (sent.tone, sent.urgency) == ("waiting", 0)


def test_cards_go_by_presence_then_machine_then_name_and_never_by_activity():
    ordered = [
        card("worker-2"),
        card("Worker-10", activity="needs-input", need="question"),
        card("b", machine="box"),
        card("a", presence="unknown"),
    ]
    assert [each.display_name for each in arrange(ordered[::-1], [])] == ["worker-2", "Worker-10", "b", "a"]


def test_an_agent_that_the_team_also_has_is_shown_once():
    own = [card("here"), card("there", machine="box")]
    team = [card("here", machine="laptop"), card("there", machine="box"), card("there", machine="other")]
    shown = [(each.machine, each.instance_id) for each in arrange(own, team)]
    assert shown == [(None, "here"), ("box", "there"), ("other", "there")]
