"""A ledger's own account of its state, evidence and closure."""

import msgspec
import pytest
from support import LONG_AGO, append_bytes, row_of

from watchfloor import Event, FileSource, Reader
from watchfloor.model.events import RecordedEvidence
from watchfloor.model.evidence import Closure
from watchfloor.model.sessions import Summary
from watchfloor.rules.session.ledger_fold import LedgerFold, OutOfOrder
from watchfloor.rules.session.rows import Rows
from watchfloor.sources.registry import BUILT_IN

EVIDENCE = RecordedEvidence("test_passed", "tests/test_tax.py", todo="7", detail="3 passed")
CLOSURE = Closure(verified=False, reasons=1, why=("A todo is open.",))
IN_FIELDS_OF_THEIR_OWN = {
    "evidence": {"evidence": EVIDENCE},
    "closure": {"closure": CLOSURE},
    "ended": {"reason": "out of time"},
}
IN_INPUT_AND_COMMAND = {
    "evidence": {"input": msgspec.structs.astuple(EVIDENCE)},
    "closure": {"input": CLOSURE},
    "ended": {"command": "out of time"},
}


def ledger_source(fields):
    """A plug-in whose lines are `NUMBER KIND`, and whose events get the `fields` of their kind."""

    class TallyReader(Reader):
        def parse(self, line):
            number, kind = line.decode().split()
            return [Event(kind, LONG_AGO, label=kind, number=int(number), **fields.get(kind, {}))]

    class Tally(FileSource):
        kind = "tally"
        label = "Tally"
        folder = ".tally"
        reader = TallyReader
        ledger = True
        portable = False

    return Tally


@pytest.mark.parametrize("fields", [IN_FIELDS_OF_THEIR_OWN, IN_INPUT_AND_COMMAND], ids=["typed", "untyped"])
def test_a_plug_in_may_give_evidence_a_closure_and_a_reason_in_either_form(open_console, home, monkeypatch, fields):
    monkeypatch.setitem(BUILT_IN, "tally", ledger_source(fields))
    append_bytes(home / ".tally" / "first.jsonl", b"1 opened\n2 evidence\n3 closure\n4 ended\n")
    console = open_console()

    (evidence,) = console.evidence().rows
    assert RecordedEvidence(evidence.kind, evidence.reference, evidence.todo, evidence.detail) == EVIDENCE
    row = row_of(console, "first")
    assert row.closure == CLOSURE
    assert row.ended_because == "out of time"
    assert console.event("first", 4).input == "out of time"


def summary_after(script):
    """The script's words are kinds of event. A status may follow a colon."""
    fold = LedgerFold(Summary("session"))
    for number, word in enumerate(script.split()):
        kind, _, status = word.partition(":")
        fold.apply(Event(kind, number=number, status=status or None, closure=CLOSURE), Rows())
    fold.finish(Rows())
    return fold.summary


@pytest.mark.parametrize(
    ("script", "phase", "state"),
    [
        ("opened", "working", "running"),
        ("question", "waiting", "waiting"),
        ("question answered", "working", "running"),
        ("paused", "waiting", "waiting"),
        ("paused resumed", "working", "running"),
        ("turn_end:ok", "finished", "running"),
        ("turn_end:ok closure", "finished", "running"),
        ("turn_end:ok silent", "working", "running"),
        ("turn_end:failed", "failed", "failed"),
        ("turn_end:failed closure", "working", "running"),
        ("ended:ok", "ended", "done"),
        ("ended:stopped", "ended", "interrupted"),
        ("question expired ended:ok", "ended", "interrupted"),
        ("question expired open_work ended:ok", "ended", "interrupted"),
        ("question expired call ended:ok", "ended", "done"),
    ],
)
def test_the_latest_events_decide_a_ledgers_state(script, phase, state):
    summary = summary_after(script)
    assert summary.phase == phase
    assert summary.recorded_state == state


def test_an_event_with_a_lower_number_is_refused():
    fold = LedgerFold(Summary("session"))
    fold.apply(Event("opened", number=2), Rows())
    with pytest.raises(OutOfOrder):
        fold.apply(Event("notice", number=1), Rows())
