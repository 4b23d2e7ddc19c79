"""The cards of Harnery's agents, which come from the current epoch and the small files beside it."""

import json
import time

import pytest
from support import append_bytes, harnery_at_work, one_turn, row_of

from watchfloor.demo.transcripts import ClaudeWriter, append, stamp


@pytest.fixture
def ledger(root):
    return harnery_at_work(root)


def cards(console):
    return {card.instance_id: card for card in console.scene().cards}


def test_a_card_leaves_at_the_end_and_returns_without_its_old_task(console, ledger):
    card = cards(console)["a"]
    assert card.task == "Review the cart"
    assert card.activity == "working"

    ledger.write("a", "session.ended", outcome="succeeded")
    ledger.heartbeat("a", last_heartbeat=stamp(time.time() + 1), task="Review the cart")
    assert cards(console) == {}

    ledger.start("a", "Reviewer")
    card = cards(console)["a"]
    assert card.task is None
    assert card.activity == "idle"


def test_a_heartbeat_of_a_generation_not_yet_in_the_ledger_makes_an_unverified_card(console, ledger):
    ledger.write("a", "session.ended", outcome="succeeded")
    ledger.heartbeat("a", v3_generation_id="gen_next", last_heartbeat=stamp(time.time() + 1))

    assert list(cards(console)) == ["a"]
    assert [(finding.field, finding.severity) for finding in console.audit().findings] == [("agent", "unverified")]


def test_a_heartbeat_of_an_earlier_epoch_makes_no_card(console, ledger):
    ledger.clock = lambda: time.time() + 1
    ledger.rotate()
    assert cards(console) == {}


def test_an_agent_known_to_both_is_one_session_and_one_card(console, ledger, home):
    agent = one_turn(ClaudeWriter(home, id="a"))
    agent.register("idle")
    ledger.write("a", "coord.lifecycle_changed", subject_instance_id="inst_a", new_state="blocked")

    (card,) = console.scene().cards
    assert card.display_name == "Reviewer"
    assert card.task == "Review the cart"
    assert card.lifecycle == "blocked"
    assert card.activity == "idle"

    (row,) = console.sessions().rows
    assert row.source == "claude-code"
    assert row_of(console, "a").tokens_out == 30
    assert console.audit().findings == []


def test_a_subagent_has_its_parent_and_leaves_it_working(console, ledger):
    ledger.start("b", "Helper", parent="a")
    ledger.write("a", "agent.started", delegation_id="d", child_generation_id=ledger.generations["b"])

    shown = cards(console)
    assert shown["b"].parent == "a"
    assert shown["a"].activity == "working"


@pytest.mark.parametrize(("kind", "need"), [("approval", "permission"), ("decision", "question"), ("rate_limit", None)])
def test_only_a_wait_for_a_person_needs_one(console, ledger, kind, need):
    ledger.write("a", "wait.started", wait_id="w", kind=kind)
    assert cards(console)["a"].need == need


@pytest.mark.parametrize(("seconds_left", "doing"), [(600, "Look for the rounding"), (-1, "Read: cart.py")])
def test_a_caption_stands_for_its_tool_call_until_it_expires(console, ledger, seconds_left, doing):
    request = ledger.write("a", "tool.requested", tool={"name": "Read"}, targets=[{"display": "cart.py"}])
    caption = {
        "event_id": request["event_id"],
        "intent_display": "Look for the rounding",
        "expires_at": stamp(time.time() + seconds_left),
    }
    append(ledger.folder / "live" / "v3" / f"{ledger.generations['a']}.ndjson", caption)

    assert cards(console)["a"].doing == doing


def test_a_call_left_open_outside_a_turn_requires_recovery_unless_an_end_is_pending(console, ledger):
    epoch = ledger.path.parent
    generation = ledger.generations["a"]

    append(epoch / "private-producers/cursor/hid_1.json", {"generation_id": generation, "spans": [{}]})
    assert cards(console)["a"].ledger_state == "recovery-required"

    append(epoch / "finalization/requests/sfr_1.json", {"generation_id": generation, "status": "pending"})
    assert cards(console)["a"].ledger_state == "ending"


@pytest.mark.parametrize(
    ("age_seconds", "remote_cards", "remote_machines"),
    [
        (10, {"far": "online"}, ["box"]),
        (130, {"far": "unknown"}, ["box"]),
        (610, {}, []),
    ],
)
def test_remote_presence_files_make_cards_that_age(console, ledger, age_seconds, remote_cards, remote_machines):
    at = stamp(time.time() - age_seconds)
    # `a` is also here, and its local card wins.
    agents = [{"instance_id": id, "name": "Far", "activity": "working", "last_heartbeat": at} for id in ("a", "far")]
    published = {"v": 1, "machine": "box", "published_at": at, "agents": agents}
    append_bytes(ledger.folder / "presence" / "remote" / "box.json", json.dumps(published).encode())

    assert {card.instance_id: card.presence for card in console.scene().cards if card.machine} == remote_cards
    report = console.audit()
    assert report.summary.checked == 1
    assert [remote.machine for remote in report.remote] == remote_machines
