import json
import time
from hashlib import sha256

import pytest
from support import answers, append_bytes, errors, fresh_answers, harnery_at_work, one_turn, row_of, ticking

from watchfloor.demo.ledgers import HarneryWriter
from watchfloor.demo.transcripts import ClaudeWriter, stamp


@pytest.fixture
def ledger(root):
    return harnery_at_work(root)


def cards(console):
    return {card.instance_id: card for card in console.scene().cards}


def test_sessions_tokens_and_progress_span_archived_epochs(console, ledger):
    for _ in range(2):
        ledger.tool("a", "Edit", "cart.py")
        ledger.write("a", "progress.observed", kind="write", evidence_event_ids=["e"])
        usage = {"state": "observed", "value": {"input_tokens": 5, "output_tokens": 2, "cache_read_tokens": 10}}
        ledger.write("a", "turn.completed", outcome="succeeded", usage=usage)
        console.sessions()
        ledger.rotate()
        ledger.start("a", "Reviewer")
    (row,) = console.sessions().rows
    assert (row.title, row.agent, row.tool_calls, row.tokens_in, row.tokens_out) == ("Reviewer", "cursor", 2, 30, 4)
    assert [(item.kind, item.origin) for item in console.evidence().rows] == [("write", "recorded")] * 2
    assert [row.detail for row in console.timeline("a", show="tools").events] == ["cart.py"] * 2


def test_a_card_leaves_at_the_end_and_returns_without_its_old_task(console, ledger):
    assert (cards(console)["a"].task, cards(console)["a"].activity) == ("Review the cart", "working")
    ledger.write("a", "session.ended", outcome="succeeded")
    ledger.heartbeat("a", last_heartbeat=stamp(time.time() + 1), task="Review the cart")
    assert cards(console) == {}
    ledger.start("a", "Reviewer")
    assert (cards(console)["a"].task, cards(console)["a"].activity) == (None, "idle")


def test_a_heartbeat_of_a_generation_not_yet_in_the_ledger_makes_an_unverified_card(console, ledger):
    ledger.write("a", "session.ended", outcome="succeeded")
    ledger.heartbeat("a", v3_generation_id="gen_next", last_heartbeat=stamp(time.time() + 1))
    assert list(cards(console)) == ["a"]
    assert [(finding.field, finding.severity) for finding in console.audit().findings] == [("agent", "unverified")]


def test_a_heartbeat_of_an_earlier_epoch_makes_no_card(console, ledger):
    time.sleep(0.002)
    ledger.rotate()
    assert cards(console) == {}


def test_an_agent_known_to_both_is_one_session_and_one_card(console, ledger, home):
    agent = one_turn(ClaudeWriter(home, id="a"))
    agent.register("idle")
    ledger.write("a", "coord.lifecycle_changed", subject_instance_id="inst_a", new_state="blocked")
    (card,), (row,) = console.scene().cards, console.sessions().rows
    assert (card.display_name, card.task, card.lifecycle, card.activity) == (
        "Reviewer",
        "Review the cart",
        "blocked",
        "idle",
    )
    assert (row.source, row_of(console, "a").tokens_out, console.audit().findings) == ("claude-code", 30, [])


def test_a_subagent_has_its_parent_and_leaves_it_working(console, ledger):
    ledger.start("b", "Helper", parent="a")
    ledger.write("a", "agent.started", delegation_id="d", child_generation_id=ledger.generations["b"])
    assert (cards(console)["b"].parent, cards(console)["a"].activity) == ("a", "working")


def rewrite_last(ledger, change, **options):
    *earlier, last = ledger.path.read_text().splitlines()
    record = json.loads(last)
    change(record)
    options = {"separators": (",", ":"), "sort_keys": True} | options
    ledger.path.write_text("\n".join([*earlier, json.dumps(record, **options), ""]))


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("unsupported_major", lambda r: r["contract"].update(major=4)),
        ("invalid_contract", lambda r: r.pop("producer")),
        ("noncanonical_frame", lambda r: r["payload"].update(extra=1.0)),
        ("multiple_genesis", lambda r: r.update(event_type="ledger.genesis")),
        ("causal_parent_missing", lambda r: r["links"].update(caused_by=["evt_none"])),
        ("producer_sequence_gap", lambda r: r["producer"].update(sequence=99)),
        ("wall_clock_regression_unmarked", lambda r: r["time"].update(observed_at=stamp(time.time() - 60))),
        ("unresolved_attestation", lambda r: r.update(attestation_id="att_none")),
        ("authority_unsafe", lambda r: r["provenance"]["attribution"].update(state="conflict")),
        ("authority_unsafe", lambda r: r["payload"].update(prior_state="cleared")),
        ("authority_unsafe", lambda r: r.update(event_type="wait.ended")),
    ],
)
def test_a_corrupt_ledger_keeps_its_cards_with_a_warning_and_loses_its_authority(console, ledger, code, change):
    assert console.audit().authority_read_state.ok
    rewrite_last(ledger, change)
    report = console.audit()
    assert code in cards(console)["a"].warning and code in report.authority_read_state.reason
    assert [(finding.field, finding.severity) for finding in report.findings] == [("authority", "unverified")]


def test_a_last_line_still_being_written_and_unknown_fields_are_not_corruption(console, ledger):
    rewrite_last(ledger, lambda record: record.update(invented={"share": 0.25}))
    ledger.write("a", "invented.later")
    append_bytes(ledger.path, b'{"contract":{"maj')
    assert (cards(console)["a"].warning, console.audit().authority_read_state.ok) == (None, True)


def test_sealed_segments_are_read_first_and_checked(console, ledger):
    sealed = ledger.path.parent / "segments" / "000000000001.ndjson"
    sealed.parent.mkdir()
    ledger.path.rename(sealed)
    entry = {"segment_file": sealed.name, "segment_digest": "sha256:" + sha256(sealed.read_bytes()).hexdigest()}
    ledger.path.with_name("catalog.json").write_text(json.dumps({"segments": [entry]}))
    ledger.write("a", "wait.started", wait_id="w", kind="permission")
    assert (cards(console)["a"].need, console.audit().authority_read_state.ok) == ("permission", True)
    ledger.path.with_name("catalog.json").write_text(json.dumps({"segments": [entry | {"segment_digest": "sha256:0"}]}))
    assert "segment_digest_mismatch" in console.audit().authority_read_state.reason


@pytest.mark.parametrize(("age", "presence"), [(10, "online"), (130, "unknown"), (610, None)])
def test_remote_presence_files_make_cards_that_age(console, ledger, age, presence):
    at = stamp(time.time() - age)
    agents = [{"instance_id": id, "name": "Far", "activity": "working", "last_heartbeat": at} for id in ("a", "far")]
    published = {"v": 1, "machine": "box", "published_at": at, "agents": agents}
    append_bytes(ledger.folder / "presence" / "remote" / "box.json", json.dumps(published).encode())
    assert {card.instance_id: card.presence for card in console.scene().cards if card.machine} == (
        {"far": presence} if presence else {}
    )
    report = console.audit()
    assert (report.summary.checked, [each.machine for each in report.remote]) == (1, ["box"] * bool(presence))


@pytest.mark.parametrize(
    ("fault", "sessions", "unreadable", "complaint"),
    [
        ("no newline", {"a", "b", "c"}, 0, None),
        ("zeroed", {"b", "c"}, 1, None),
        ("loop", {"b", "c"}, 0, "symbolic links"),
        ("catalog", {"a", "b", "c"}, 0, "does not list the segments"),
        ("lost segment", {"a", "c"}, 0, "No such file"),
    ],
)
def test_damage_to_an_archived_epoch_is_told_and_costs_no_other(
    console, home, root, fault, sessions, unreadable, complaint
):
    ledger = HarneryWriter(root, ticking())
    for agent in "abc":
        ledger.start(agent, "Reviewer")
        ledger.rotate()
    first, second, _ = sorted(root.glob(".harnery/ledgers/v3-archives/*/active.ndjson"))
    (second.parent / "segments").mkdir()
    sealed, catalog = second.rename(second.parent / "segments/1.ndjson"), second.with_name("catalog.json")
    catalog.write_text('{"segments": [{"segment_file": "1.ndjson"}]}')
    assert console.sessions().total == 3
    {
        "no newline": lambda: first.write_bytes(first.read_bytes().rstrip()),
        "zeroed": lambda: first.write_bytes(bytes(first.stat().st_size)),
        "loop": lambda: (first.unlink(), first.symlink_to(first.name)),
        "catalog": lambda: catalog.write_text('{"segm'),
        "lost segment": sealed.unlink,
    }[fault]()
    assert ({row.id for row in console.sessions().rows}, console.unreadable().total) == (sessions, unreadable)
    assert complaint in errors(console)["harnery"] if complaint else not errors(console)
    assert answers(console) == fresh_answers(home, root)
