"""Reading a Milpa ledger from a store that the host gives, in place of the file."""

from datetime import UTC, datetime
from pathlib import PurePosixPath
from types import MappingProxyType, SimpleNamespace

from watchfloor import Console
from watchfloor.demo.ledgers import MilpaWriter


class Events:
    """An event store whose events are objects."""

    def __init__(self):
        self.replays = 0

    def replay_all(self):
        self.replays += 1
        at = datetime(2026, 1, 2, tzinfo=UTC)
        started = SimpleNamespace(type="session.started", seq=1, payload={"goal": "From events"}, recorded_at=at)
        return {"agent-session:e": [started]}


class Sessions:
    """A session store whose events are mappings."""

    def __init__(self, payload=None):
        self.payload = payload or {"goal": "From sessions"}

    def ids(self):
        return ["s"]

    def stream(self, id):
        return [{"type": "session.started", "seq": 1, "payload": self.payload}]


def snapshot_of(**given):
    with Console(**given) as console:
        return console.snapshot()


def goals(snapshot):
    return [row.goal for row in snapshot.sessions.rows]


def test_the_event_store_wins_then_the_session_store_then_the_file(root):
    ledger = MilpaWriter(root)
    ledger.write("a", "started", goal="From the file")
    events = Events()

    snapshot = snapshot_of(root=root, event_store=events, session_store=Sessions())
    assert goals(snapshot) == ["From events"]
    assert snapshot.source == "Events"
    assert events.replays == 1

    snapshot = snapshot_of(root=root, session_store=Sessions())
    assert goals(snapshot) == ["From sessions"]
    assert snapshot.source == "Sessions"

    snapshot = snapshot_of(root=root)
    assert goals(snapshot) == ["From the file"]
    assert snapshot.source == str(ledger.path)


def test_a_payload_may_be_any_mapping_and_hold_values_that_json_cannot():
    payload = MappingProxyType({"goal": PurePosixPath("docs/plan.md")})
    assert goals(snapshot_of(session_store=Sessions(payload))) == ["docs/plan.md"]


def test_an_event_of_another_shape_is_the_stores_error():
    snapshot = snapshot_of(session_store=Sessions(payload="not a mapping"))
    assert "not a ledger event" in snapshot.sessions.error


def test_a_store_whose_package_is_absent_is_named_and_the_log_is_still_read(open_console, root):
    (root / "app.log").write_bytes(b"still here\n")

    snapshot = open_console(root=root, log="app.log", event_store="absent_package.stores:events").snapshot()

    assert not snapshot.available
    assert "absent_package" in snapshot.why
    assert snapshot.sessions.rows == []
    assert len(snapshot.debt.kinds) == 4
    assert snapshot.log.lines == ["still here"]


def test_a_failing_store_is_an_error_on_the_three_ledger_blocks(open_console):
    snapshot = open_console(event_store=SimpleNamespace(replay_all=lambda: 1 / 0)).snapshot()

    for block in (snapshot.sessions, snapshot.debt, snapshot.evidence):
        assert "division by zero" in block.error
    assert snapshot.available
    assert snapshot.log.error is None


def test_a_console_that_is_given_nothing_reads_nothing(home, agent):
    agent.prompt("Not for this console")
    with Console() as console:
        availability = console.availability()
        assert not availability.available
        assert availability.source is None
        assert console.sessions().total == 0
