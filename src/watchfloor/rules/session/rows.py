"""What a fold puts out. Every row has a position in its session, and is only ever added or cut off the end."""

from msgspec import Struct

from watchfloor.model.events import Event, RecordedEvidence, Tokens
from watchfloor.rules.session.work import JudgedClaim

EventRow = tuple[int, str, float, int, int, int, str | int, int, str | int]
"""Position, kind, time, locator, part, the position of a result's call, status, exit status, a prompt's text."""
ABSENT = -(2**41)
"""Stands for None in an event row. Binding None costs sqlite3 several times as much as binding a number."""
ASKS = "asks"
"""Stands in the status column of a call that puts a question."""


class Reply(Struct, gc=False):
    """A model reply's usage. Without tokens it only marks a place that a copy of this history would share."""

    position: int
    key: str
    at: float | None
    model: str
    tokens: Tokens | None


class DebtRow(Struct, gc=False):
    """Something left owing. `link` is the position of the timeline row that shows it."""

    position: int
    link: int
    at: float | None
    kind: str
    text: str
    number: int | None = None
    recorded: bool = False


class EvidenceRow(Struct, gc=False):
    """Something that was run or produced. `link` is the position of the timeline row that shows it."""

    position: int
    link: int
    at: float | None
    kind: str
    text: str
    outcome: str | None = None
    detail: str | None = None
    todo: str | None = None
    number: int | None = None
    recorded: bool = False


class TurnRow(Struct):
    position: int
    """Where it ended."""
    start: int
    closing: int | None
    started_at: float | None
    ended_at: float | None
    outcome: str
    claims: list[JudgedClaim]


class Rows(Struct):
    events: list[EventRow] = []
    replies: list[Reply] = []
    evidence: list[EvidenceRow] = []
    debt: list[DebtRow] = []
    turns: list[TurnRow] = []

    def show(self, position: int, event: Event, link: int | None = None, text: str | None = None) -> None:
        status = ASKS if event.action == "question" else event.status
        self.events.append(
            (
                position,
                event.kind,
                event.at or ABSENT,
                event.locator,
                event.part,
                link or ABSENT,
                status or ABSENT,
                ABSENT if event.exit is None else event.exit,
                text or ABSENT,
            )
        )

    def record(self, position: int, event: Event) -> None:
        """Evidence that a ledger states itself."""
        # Some plug-ins give the same four values as a tuple in `input`.
        stated = event.evidence or RecordedEvidence(*event.input)
        self.evidence.append(
            EvidenceRow(
                position,
                position,
                event.at,
                stated.kind,
                stated.reference,
                None,
                stated.detail,
                stated.todo,
                event.number,
                True,
            )
        )
