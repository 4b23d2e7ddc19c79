"""What a fold puts out. Every row has a position in its session, and is only ever added or cut off the end."""

from msgspec import Struct

from watchfloor.model.events import Event, RecordedEvidence, RunningCost, Tokens
from watchfloor.rules.produced.edits import How
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.needs import Need
from watchfloor.rules.session.work import JudgedClaim

EventRow = tuple[int, str, float, int, int, int, str | int, int, str | int]
"""A timeline row, with the values that `Rows.show` lists.

Nearly every event makes one, and they go straight to SQLite's bulk insert, so this is a bare tuple.
"""
ABSENT = -(2**41)
"""Stands for None in an event row. Binding None costs sqlite3 several times as much as binding a number."""
ASKS = "asks"
"""Stands in the status column of a call that puts a question."""


class Reply(Struct, gc=False):
    """A model reply's usage. Without tokens it only marks a place that a copy of this history would share."""

    position: int
    key: str
    """The identity that copies of the reply share. Empty if it has none."""
    at: float | None
    model: str
    tokens: Tokens | None
    branch: str | None = None
    is_context: bool = True
    """Its input is the size of the conversation at one request."""


class RunningCostRow(Struct, gc=False):
    """An agent's own total. It has the position and the time of the last event before it."""

    position: int
    at: float | None
    total: RunningCost


class DebtRow(Struct, gc=False):
    """Something left owing."""

    position: int
    link: int
    """The position of the timeline row that shows it."""
    at: float | None
    kind: str
    text: str
    number: int | None = None
    """The ledger's own number for the event."""
    recorded: bool = False
    need: Need | None = None
    """The pass that would make it moot, in whichever session. None if no run can, as for open todos."""


class EvidenceRow(Struct, gc=False):
    """Something that was run or produced."""

    position: int
    """Where it became known. For a background run, that is well after `link`."""
    link: int
    """The position of the timeline row that shows it."""
    at: float | None
    kind: str
    text: str
    outcome: str | None = None
    detail: str | None = None
    todo: str | None = None
    number: int | None = None
    """The ledger's own number for the event."""
    recorded: bool = False
    check: Check | None = None
    """The run itself, if our rules derived it."""


class NoteRow(Struct, gc=False):
    """A quiet fact for a reviewer, which is neither debt nor a flag."""

    position: int
    """Where it became known."""
    link: int
    """The position of the timeline row that shows it."""
    kind: str
    text: str


class EditRow(Struct, gc=False):
    """What one call, or one step of its command line, did to one path."""

    position: int
    """Where it became known."""
    link: int
    """The position of the call."""
    at: float | None
    step: int | None
    """None if a tool made the edit."""
    path: str
    how: How
    added: bytes
    removed: bytes
    """These two are as in `FileEdit`."""


class CommitRow(Struct, gc=False):
    """A commit that was made. `position` and `link` are as in an `EvidenceRow`."""

    position: int
    link: int
    at: float | None
    sha: str | None
    subject: str
    branch: str | None
    folder: str | None = None
    """Where it was made, if that is outside the session's folder."""
    lookup_only: bool = False
    """Its hash finds the session, but it is not counted, as when a rebase has given a commit a new hash."""


class PullRequestRow(Struct, gc=False):
    """A pull request of the session's. `position` and `link` are as in an `EvidenceRow`."""

    position: int
    link: int
    at: float | None
    url: str
    number: int


class TurnRow(Struct):
    """A turn, with the claims of its closing message."""

    position: int
    """Where it ended."""
    start: int
    closing: int | None
    """The position of its closing message."""
    started_at: float | None
    ended_at: float | None
    outcome: str
    claims: list[JudgedClaim]
    taken_back: bool = False
    """It is set when the turn is read from the index, since a rewind comes after the turn was put out."""
    active_seconds: float = 0
    """How long the agent was at work in it."""


class Rewind(Struct, gc=False):
    """The user took back what lies from `start` up to its own position."""

    position: int
    start: int


class LateCall(Struct, gc=False):
    """Joins a result, whose row is out already, to a call that came after it."""

    position: int
    result_position: int


class Rows(Struct):
    """The rows that one session has put out since they were last stored."""

    events: list[EventRow] = []
    replies: list[Reply] = []
    running_costs: list[RunningCostRow] = []
    evidence: list[EvidenceRow] = []
    debt: list[DebtRow] = []
    turns: list[TurnRow] = []
    notes: list[NoteRow] = []
    late_calls: list[LateCall] = []
    rewinds: list[Rewind] = []
    edits: list[EditRow] = []
    commits: list[CommitRow] = []
    pull_requests: list[PullRequestRow] = []

    def show(self, position: int, event: Event, link: int | None = None, text: str | None = None) -> None:
        """Give the event a timeline row. `link` joins a result to its call's position. Only a prompt has `text`."""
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

    def record_evidence(self, position: int, event: Event) -> None:
        """Add the evidence that a ledger's event states itself."""
        # A plug-in may give the same values as a tuple in `input`.
        stated = event.evidence or RecordedEvidence(*event.input)
        row = EvidenceRow(
            position=position,
            link=position,
            at=event.at,
            kind=stated.kind,
            text=stated.reference,
            detail=stated.detail,
            todo=stated.todo,
            number=event.number,
            recorded=True,
        )
        self.evidence.append(row)

    def record_debt(self, position: int, event: Event) -> None:
        """Add the debt that a ledger's event states itself."""
        row = DebtRow(
            position=position,
            link=position,
            at=event.at,
            kind=event.key,
            text=event.text,
            number=event.number,
            recorded=True,
        )
        self.debt.append(row)
