import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from support import append_bytes

from watchfloor import Console
from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.sources.agents.milpa.rows import AUDIT_EVENTS, PROJECTOR


@pytest.fixture
def ledger(root):
    writer = MilpaWriter(root)
    writer.write("a", "started", goal="Ship it", mode="auto")
    return writer


def event(stream, kind, seq, **payload):
    return {"stream_id": stream, "type": f"session.{kind}", "seq": seq, "payload": payload}


def add(ledger, *events):
    append_bytes(ledger.path, "".join(json.dumps(each) + "\n" for each in events).encode())


def test_one_pass_feeds_sessions_debt_and_evidence(console, ledger):
    ledger.write("a", "model_returned", usage={"prompt_tokens": 7, "completion_tokens": 2})
    ledger.write("a", "debt_signaled", signal="framework_gap", context={"why": "no queue"})
    ledger.write("a", "evidence_recorded", kind="test_passed", reference="CartTest", todo="t1")
    ledger.write("ghost", "debt_signaled")
    snapshot = console.snapshot()
    (row,) = snapshot.sessions.rows
    assert (row.goal, row.mode, row.state, row.tokens_in, row.tokens_out, row.debt) == (
        "Ship it",
        "auto",
        "running",
        7,
        2,
        1,
    )
    assert [(kind.kind, kind.sessions) for kind in snapshot.debt.kinds[3:]] == [
        ("framework_gap", ["a"]),
        ("(unnamed)", ["ghost"]),
    ]
    assert [(item.seq, item.reference, item.todo, item.origin) for item in snapshot.evidence.items] == [
        (4, "CartTest", "t1", "recorded")
    ]
    assert (snapshot.source, snapshot.sessions.unstarted) == (str(ledger.path), 1)


def test_only_nine_events_are_painted_beyond_the_projector(console, ledger):
    assert len(AUDIT_EVENTS) == 9 and not AUDIT_EVENTS.keys() & PROJECTOR.keys()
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
    assert (console.timeline("a").row.closure.verified, console.debt().total) == (True, 0)


def test_events_are_ordered_by_seq_even_when_one_comes_late(console, ledger):
    add(ledger, event("agent-session:a", "goal_changed", 9, goal="last"))
    assert console.timeline("a").row.goal == "last"
    add(ledger, event("agent-session:a", "goal_changed", 5, goal="earlier"))
    timeline = console.timeline("a")
    assert (timeline.row.goal, [row.seq for row in timeline.events]) == ("last", [1, 5, 9])


def test_the_originals_defects_are_absent(console, ledger):
    ledger.path.write_bytes(b"\xef\xbb\xbf" + ledger.path.read_bytes())
    add(ledger, event("42", "debt_signaled", 2), *(event(f"agent-session:{id}", "started", 3) for id in ("9", "10")))
    add(ledger, event("agent-session:a", "prerequisite_set", 2, tools=["0"]))
    add(
        ledger,
        *(event("agent-session:a", "turn", 4) | {"recorded_at": at} for at in ("", "now", "2026-02-30T00:00:00Z")),
    )
    snapshot = console.snapshot()
    assert ([row.id for row in snapshot.sessions.rows], snapshot.sessions.unreadable) == (["10", "9", "a"], 3)
    assert (snapshot.debt.kinds[-1].sessions, console.timeline("42").found) == (["42"], False)
    assert console.timeline("a").events[-1].detail == "0"


def test_a_row_opens_to_its_payload(console, ledger):
    ledger.write("a", "tool_called", tool="edit", arguments={"path": "Cart.php"})
    assert '"path": "Cart.php"' in console.event("a", console.timeline("a").events[-1].position).records[0]


class Events:
    def __init__(self):
        self.replays = 0

    def replay_all(self):
        self.replays += 1
        at = datetime(2026, 1, 2, tzinfo=UTC)
        return {
            "agent-session:e": [
                SimpleNamespace(**event("agent-session:e", "started", 1, goal="Events"), recorded_at=at)
            ]
        }


class Sessions:
    def ids(self):
        return ["s"]

    def stream(self, id):
        return [event(f"agent-session:{id}", "started", 1, goal="Sessions")]


def test_the_event_store_wins_then_the_session_store_then_the_file(root, ledger):
    events = Events()
    for given, goal, source in (
        ({"event_store": events, "session_store": Sessions()}, "Events", "Events"),
        ({"session_store": Sessions()}, "Sessions", "Sessions"),
        ({}, "Ship it", str(ledger.path)),
    ):
        with Console(root=root, **given) as console:
            snapshot = console.snapshot()
        assert ([row.goal for row in snapshot.sessions.rows], snapshot.source) == ([goal], source)
    assert events.replays == 1


def test_a_store_whose_package_is_absent_is_named_and_the_log_is_still_read(open_console, root):
    (root / "app.log").write_text("still here\n")
    snapshot = open_console(root=root, log="app.log", event_store="absent_package.stores:events").snapshot()
    assert not snapshot.available and "absent_package" in snapshot.why
    assert (snapshot.sessions.rows, len(snapshot.debt.kinds), snapshot.log.lines) == ([], 4, ["still here"])


def test_a_failing_store_is_an_error_on_the_three_ledger_blocks(open_console):
    snapshot = open_console(event_store=SimpleNamespace(replay_all=lambda: 1 / 0)).snapshot()
    assert all("division by zero" in block.error for block in (snapshot.sessions, snapshot.debt, snapshot.evidence))
    assert snapshot.available and snapshot.log.error is None


def test_a_console_that_is_given_nothing_reads_nothing(home, agent):
    agent.prompt("Not for this console")
    with Console() as console:
        availability = console.availability()
        assert (availability.available, availability.source, console.sessions().total) == (False, None, 0)
