"""The checks that Harnery's current epoch must pass before an audit may rely on it."""

import json
import time
from hashlib import sha256

import pytest
from support import append_bytes, harnery_at_work

from watchfloor.demo.transcripts import stamp


@pytest.fixture
def ledger(root):
    """Its last event is a `coord.task_changed`."""
    return harnery_at_work(root)


def only_card(console):
    (card,) = console.scene().cards
    assert card.instance_id == "a"
    return card


def rewrite_last_event(ledger, change):
    *earlier, last = ledger.path.read_text().splitlines()
    event = json.loads(last)
    change(event)
    last = json.dumps(event, separators=(",", ":"), sort_keys=True)
    ledger.path.write_text("\n".join([*earlier, last]) + "\n")


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("unsupported_major", lambda event: event["contract"].update(major=4)),
        ("invalid_contract", lambda event: event.pop("producer")),
        ("noncanonical_frame", lambda event: event["payload"].update(extra=1.0)),
        ("multiple_genesis", lambda event: event.update(event_type="ledger.genesis")),
        ("causal_parent_missing", lambda event: event["links"].update(caused_by=["evt_none"])),
        ("producer_sequence_gap", lambda event: event["producer"].update(sequence=99)),
        ("wall_clock_regression_unmarked", lambda event: event["time"].update(observed_at=stamp(time.time() - 60))),
        ("unresolved_attestation", lambda event: event.update(attestation_id="att_none")),
        ("authority_unsafe", lambda event: event["provenance"]["attribution"].update(state="conflict")),
        ("authority_unsafe", lambda event: event["payload"].update(prior_state="cleared")),
        ("authority_unsafe", lambda event: event.update(event_type="wait.ended")),
    ],
)
def test_a_corrupt_ledger_keeps_its_cards_with_a_warning_and_loses_its_authority(console, ledger, code, change):
    assert console.audit().authority_read_state.ok

    rewrite_last_event(ledger, change)

    report = console.audit()
    assert code in report.authority_read_state.reason
    assert [(finding.field, finding.severity) for finding in report.findings] == [("authority", "unverified")]
    assert code in only_card(console).warning


def test_a_last_line_still_being_written_and_unknown_fields_are_not_corruption(console, ledger):
    rewrite_last_event(ledger, lambda event: event.update(invented={"share": 0.25}))
    ledger.write("a", "invented.later")
    append_bytes(ledger.path, b'{"contract":{"maj')

    assert only_card(console).warning is None
    assert console.audit().authority_read_state.ok


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("genesis.json", "", "control_event_without_manifest"),
        ("genesis.json", '{"event": {}}', "genesis_event_mismatch"),
        ("activation.json", '{"event": {}}', "activation_event_mismatch"),
    ],
)
def test_the_control_files_must_repeat_the_first_events(console, ledger, name, content, code):
    ledger.path.with_name(name).write_text(content)
    assert code in console.audit().authority_read_state.reason


def test_sealed_segments_are_read_first_and_checked(console, ledger):
    segment = ledger.path.parent / "segments" / "000000000001.ndjson"
    segment.parent.mkdir()
    ledger.path.rename(segment)

    def write_catalog(digest):
        entry = {"segment_file": segment.name, "segment_digest": f"sha256:{digest}"}
        ledger.path.with_name("catalog.json").write_text(json.dumps({"segments": [entry]}))

    write_catalog(sha256(segment.read_bytes()).hexdigest())
    ledger.write("a", "wait.started", wait_id="w", kind="permission")
    assert only_card(console).need == "permission"
    assert console.audit().authority_read_state.ok

    write_catalog("0")
    assert "segment_digest_mismatch" in console.audit().authority_read_state.reason
