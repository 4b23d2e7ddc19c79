"""Reading Milpa's ledger file."""

import json

import pytest
from support import append_bytes

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.sources.agents.milpa.rows import AUDIT_EVENTS, PROJECTOR


@pytest.fixture
def ledger(root):
    writer = MilpaWriter(root)
    writer.write("a", "started", goal="Ship it", mode="auto")
    return writer


def append_event(ledger, kind, *, seq, stream="agent-session:a", recorded_at=None, **payload):
    """Write a line with a number, a stream or a time that the writer would not choose."""
    line = {"stream_id": stream, "type": f"session.{kind}", "seq": seq, "payload": payload}
    if recorded_at is not None:
        line["recorded_at"] = recorded_at
    append_bytes(ledger.path, json.dumps(line).encode() + b"\n")


def test_one_pass_feeds_sessions_debt_and_evidence(console, ledger):
    ledger.write("a", "model_returned", usage={"prompt_tokens": 7, "completion_tokens": 2})
    ledger.write("a", "debt_signaled", signal="framework_gap", context={"why": "no queue"})
    ledger.write("a", "evidence_recorded", kind="test_passed", reference="CartTest", todo="t1")
    ledger.write("ghost", "debt_signaled")

    snapshot = console.snapshot()

    assert snapshot.source == str(ledger.path)
    assert snapshot.sessions.unstarted == 1

    (row,) = snapshot.sessions.rows
    assert row.goal == "Ship it"
    assert row.mode == "auto"
    assert row.state == "running"
    assert (row.tokens_in, row.tokens_out) == (7, 2)
    assert row.debt == 1

    # Milpa's four kinds are always listed first, and `framework_gap` is the last of them.
    last_kinds = [(debt.kind, debt.sessions) for debt in snapshot.debt.kinds[3:]]
    assert last_kinds == [("framework_gap", ["a"]), ("(unnamed)", ["ghost"])]

    (evidence,) = snapshot.evidence.items
    assert evidence.seq == 4
    assert evidence.reference == "CartTest"
    assert evidence.todo == "t1"
    assert evidence.origin == "recorded"


def test_only_nine_events_are_painted_beyond_the_projector(console, ledger):
    assert len(AUDIT_EVENTS) == 9
    assert AUDIT_EVENTS.keys().isdisjoint(PROJECTOR)

    for kind in ("model_called", "permission_granted", "invented_later", "trial_discarded", "turn"):
        ledger.write("a", kind)
    assert [row.kind for row in console.timeline("a").events] == ["opened", "trial-discarded", "thinking"]


@pytest.mark.parametrize(
    ("events", "state"),
    [
        (
            [("answer_window_closed", {}), ("ended_with_open_work", {}), ("ended", {"because": "no answer"})],
            "interrupted",
        ),
        ([("ended", {"because": "uninterrupted"})], "done"),
        ([("ended", {"because": "Interrupted by the user"})], "interrupted"),
        ([("run_terminated", {"reason": "failed"})], "failed"),
        ([("run_terminated", {"reason": "failed"}), ("turn", {})], "running"),
        ([("sequence_paused", {"sequenceId": "s"})], "waiting"),
        ([("ended", {}), ("question_asked", {})], "done"),
    ],
)
def test_the_ledger_decides_the_state(console, ledger, events, state):
    for kind, payload in events:
        ledger.write("a", kind, **payload)
    assert console.timeline("a").row.state == state


def test_the_recorded_verdict_is_never_recomputed(console, ledger):
    ledger.write("a", "tool_called", tool="test_run", ok=False)
    ledger.write("a", "todo_changed", id="t1", text="Open", status="pending")
    ledger.write("a", "closure_derived", verified=True, reasons=[])

    assert console.timeline("a").row.closure.verified is True
    assert console.debt().total == 0


def test_events_are_ordered_by_seq_even_when_one_comes_late(console, ledger):
    append_event(ledger, "goal_changed", seq=9, goal="last")
    assert console.timeline("a").row.goal == "last"

    append_event(ledger, "goal_changed", seq=5, goal="earlier")
    timeline = console.timeline("a")
    assert timeline.row.goal == "last"
    assert [row.seq for row in timeline.events] == [1, 5, 9]


def test_a_row_opens_to_its_payload(console, ledger):
    ledger.write("a", "tool_called", tool="edit", arguments={"path": "Cart.php"})
    call = console.timeline("a").events[-1]
    assert '"path": "Cart.php"' in console.event("a", call.position).records[0]


# Milpa's own console gets each of the following wrong.


def test_a_byte_order_mark_costs_no_line(console, ledger):
    ledger.path.write_bytes(b"\xef\xbb\xbf" + ledger.path.read_bytes())
    sessions = console.snapshot().sessions
    assert [row.id for row in sessions.rows] == ["a"]
    assert sessions.unreadable == 0


def test_a_stream_named_by_a_number_is_foreign(console, ledger):
    append_event(ledger, "debt_signaled", seq=2, stream="42")
    snapshot = console.snapshot()
    assert [row.id for row in snapshot.sessions.rows] == ["a"]
    assert snapshot.debt.kinds[-1].sessions == ["42"]
    assert not console.timeline("42").found


def test_sessions_that_tie_are_ordered_by_their_ids_as_text(console, ledger):
    append_event(ledger, "started", seq=3, stream="agent-session:9")
    append_event(ledger, "started", seq=3, stream="agent-session:10")
    assert [row.id for row in console.snapshot().sessions.rows] == ["10", "9", "a"]


def test_a_tool_named_0_is_shown(console, ledger):
    ledger.write("a", "prerequisite_set", tools=["0"])
    assert console.timeline("a").events[-1].detail == "0"


def test_a_line_whose_time_is_no_time_is_unreadable(console, ledger):
    for recorded_at in ("", "now", "2026-02-30T00:00:00Z"):
        append_event(ledger, "turn", seq=4, recorded_at=recorded_at)
    assert console.snapshot().sessions.unreadable == 3
    assert [row.kind for row in console.timeline("a").events] == ["opened"]
