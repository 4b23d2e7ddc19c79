"""What the console's reads return. The JSON routes send these values as they are."""

from typing import Literal

from msgspec import Struct

from watchfloor.model.audit import Tally
from watchfloor.model.completeness import Answer
from watchfloor.model.events import RateLimit
from watchfloor.model.evidence import Claim, Debt, Evidence, FlaggedClaim, Note, Origin, Turn
from watchfloor.model.sessions import SessionRow, State

NO_RESULT_FLAG = "result not recorded"
"""On the row of a call whose agent writes no results."""


class Availability(Answer):
    """Whether there is anything to read. If not, `why` says what is missing; `source` names the app's ledger."""

    available: bool
    why: str | None
    source: str | None


class SourceStatus(Struct, kw_only=True):
    """One place that is read: whether it is there, what went wrong, and how much it gave."""

    kind: str
    label: str
    location: str
    present: bool
    error: str | None
    last_read_at: str | None
    sessions: int = 0
    skipped: int = 0
    """Feeds and streams with no session to show."""
    unreadable: int = 0
    unknown: int = 0
    expiring: int = 0
    """Sessions that the agent will delete within a week, and that the archive does not hold."""
    repaired: int = 0
    """Those of the `unreadable` lines that were read after all, once mended."""
    cut_off: int = 0
    """Files whose last line is not whole."""
    notice: str | None = None
    """What its place lacks, such as the folder of sessions. It is then `present` only if it still has sessions."""

    @property
    def lost_lines(self) -> int:
        """The unreadable lines that could not be mended either."""
        return self.unreadable - self.repaired

    @property
    def installed(self) -> bool:
        """Something is there, even if it is amiss. Pages give no room to an agent that is not."""
        return self.present or bool(self.error or self.notice)

    @property
    def state(self) -> Literal["error", "not found", "incomplete", "found"]:
        """What pages and tables say of it."""
        if self.error:
            return "error"
        if not self.present:
            return "not found"
        return "incomplete" if self.notice else "found"


class IndexStatus(Struct):
    """How far the index is. Sessions come first, then search. `location` is None for an index in memory."""

    sessions_ready: bool
    search_ready: bool
    bytes_done: int
    bytes_total: int
    location: str | None = None


class Machine(Struct):
    """Another machine of the team: when it last reported, and the result of its own last audit."""

    name: str
    health: Literal["online", "silent", "gone"]
    seen_at: str | None
    audited_at: str | None
    audit: Tally | None
    is_this: bool = False
    """It is the viewing machine itself, whose cards are therefore the local ones."""


class Status(Availability):
    """What is being read, how far that is, and what the user should be warned of."""

    sources: list[SourceStatus]
    index: IndexStatus
    warnings: list[str]
    machines: list[Machine] = []
    notices: list[str] = []
    """Each ledger that was expected and is not there. Unlike a warning, it costs no record that exists."""


class Unreadable(Struct):
    """A record that could not be read, or only after repair."""

    source: str
    file: str
    position: int
    """A byte offset in a file; a row number in a database."""
    reason: str
    repaired: bool
    line: int | None = None
    """Counted from 1. None in a database, or if the file cannot be opened now."""


class FaultyFile(Struct):
    """A file that is damaged, cut off or empty. One that is both damaged and cut off is listed twice."""

    source: str
    file: str
    problem: Literal["damaged", "cut off", "empty"]
    reason: str
    """For a damaged file, that of its first bad line."""
    lines: list[int] = []
    """The numbers of the first lines that are concerned."""
    more_lines: bool = False


class UnreadableList(Answer):
    """The first unreadable records. `total` counts them all, and `files` is whole however many they are."""

    rows: list[Unreadable]
    total: int
    files: list[FaultyFile] = []
    errors: list[str] = []
    """Each file, folder or source that could not be read to its end, with the reason."""

    @property
    def all_read(self) -> bool:
        """Nothing at all is listed."""
        return not (self.rows or self.files or self.errors)


class Log(Answer):
    """The last lines of the app's log. `truncated` says that there are earlier ones."""

    declared: bool = False
    path: str | None = None
    root: str | None = None
    error: Literal["missing", "outside", "unreadable"] | None = None
    lines: list[str] = []
    truncated: bool = False


class SessionsBlock(Struct):
    """A snapshot's latest sessions, with counts of what it leaves out."""

    error: str | None = None
    rows: list[SessionRow] = []
    total: int = 0
    more: int = 0
    unstarted: int = 0
    """A ledger's streams that have no start event, and so no row."""
    unreadable: int = 0


class DebtKind(Struct):
    """How much debt there is of one kind, and the ids of the sessions that owe it.

    `superseded` is the part of `count` that later sessions made moot. `open_sessions` owe some of the rest.
    """

    kind: str
    count: int
    sessions: list[str]
    origin: Origin
    superseded: int = 0
    open_sessions: list[str] = []


class DebtBlock(Struct):
    """A snapshot's debt, by kind. `superseded` is the part of `total` that later sessions made moot."""

    error: str | None = None
    total: int = 0
    kinds: list[DebtKind] = []
    superseded: int = 0


class EvidenceBlock(Struct):
    """A snapshot's latest evidence."""

    error: str | None = None
    items: list[Evidence] = []


class Snapshot(Availability):
    """Sessions, debt, evidence and the log at once. Each block can fail alone, and then has an `error`."""

    sessions: SessionsBlock
    debt: DebtBlock
    evidence: EvidenceBlock
    log: Log
    notices: list[str] = []
    """As in `Status`."""
    warnings: list[str] = []
    """Each ledger that has lines which could not be read, and are left out."""


class SessionList(Answer):
    """One page of sessions. `error` says why other machines' rows are missing."""

    rows: list[SessionRow]
    total: int
    next: int | None
    """The `offset` of the next page."""
    hidden: int = 0
    """Sessions that the filters leave out, subagents among them."""
    error: str | None = None
    warnings: list[str] = []
    """Each ledger that has lines which could not be read, and are left out."""


class EvidenceList(Answer):
    """One page of evidence, with the same counts as a `SessionList`."""

    rows: list[Evidence]
    total: int
    next: int | None
    hidden: int = 0
    error: str | None = None
    warnings: list[str] = []


class FlagList(Answer):
    """One page of this machine's flagged claims. `next` is the `offset` of the next page."""

    rows: list[FlaggedClaim]
    total: int
    next: int | None
    warnings: list[str] = []


class DebtList(Answer):
    """One page of debt, with the same counts as a `SessionList`.

    `superseded` counts the superseded items that fit the other filters, whether or not they are listed.
    """

    rows: list[Debt]
    total: int
    next: int | None
    hidden: int = 0
    error: str | None = None
    superseded: int = 0
    warnings: list[str] = []


class Badge(Struct):
    """Evidence, as shown on the row of the call that gave it."""

    kind: str
    outcome: str | None
    detail: str | None


class Delegate(Struct):
    """The subagent that a row started. It is a session of the same source."""

    id: str
    task: str
    state: State


class Row(Struct, omit_defaults=True):
    """One row of a timeline. `detail` is its text, shortened if `clipped`; a `Body` has all of it.

    `owed` marks a row that an item of debt links to, unless that is superseded.
    """

    seq: int
    when: str | None
    kind: str
    detail: str
    flags: list[str]
    position: int
    """The row's address in its session. Unlike a ledger's `seq` it is unique, so paging and links use it."""
    tool: str | None = None
    status: str | None = None
    exit: int | None = None
    added: int | None = None
    removed: int | None = None
    clipped: bool = False
    evidence: list[Badge] = []
    claims: list[Claim] = []
    notes: list[Note] = []
    owed: bool = False
    subagent: Delegate | None = None
    polled: str | None = None
    """For a look at a command that runs in the background, the start of that command."""


class Timeline(Availability):
    """One session and a page of its rows. Another machine's session has its `row` and no `events`."""

    id: str
    found: bool
    error: str | None = None
    unreadable: int = 0
    row: SessionRow | None = None
    events: list[Row] = []
    earlier: int | None = None
    """Pass it as `before` for the previous page. None at the start."""
    later: int | None = None
    """Pass it as `after` for the next page. None at the end."""
    location: str | None = None
    resume: str | None = None
    warnings: list[str] = []
    """Says so if the session's ledger has lines which could not be read."""


class Body(Answer):
    """All of one row: what was said or given, what came back, and the records behind it.

    `shown_at` is the position of the timeline row. It differs from `position` for a result, which is in its call's.
    """

    session: str
    position: int
    text: str
    input: str
    output: str
    diff: str
    records: list[str]
    clipped: bool
    shown_at: int = 0


class Claims(Answer):
    """Every turn of a session in order, with or without claims."""

    session: str
    turns: list[Turn]
    warnings: list[str] = []
    """As in `Timeline`."""


class Stretch(Struct):
    """One or more turns, as a segment of the strip above a timeline."""

    position: int
    end: int
    turns: int
    started_at: str | None
    seconds: float
    failures: list[int] = []
    waits: list[int] = []
    """Positions. Of very many, an even sample."""


class Relative(Struct):
    """A subagent. One that the session started itself has a `depth` of 1. Its `notes` are in its own timeline."""

    depth: int
    row: SessionRow
    notes: list[Note] = []


class Outline(Answer):
    """What stands around a timeline: the strip of turns, the subagents, the debt and the notes."""

    stretches: list[Stretch]
    subagents: list[Relative]
    subagents_total: int
    family_tokens_in: int
    family_tokens_out: int
    debt: list[Debt]
    notes: list[Note] = []
    spent: "UsageRow | None" = None
    """The tokens and cost of the session with all its subagents. It is always given."""


class Hit(Struct):
    """A timeline row that holds the words which were searched for."""

    session: str
    seq: int
    snippet: str
    marks: list[tuple[int, int]]
    """Where the matches stand in `snippet`, as start and end."""
    position: int
    kind: str
    when: str | None
    title: str
    source: str
    project: str | None
    phrase: bool = False
    """All the words stand together in the snippet, in the order in which they were typed."""
    produced: Literal["file", "commit", "pr"] | None = None
    """Set if this row edited the file, or made the commit or pull request, that was searched for."""


class Hits(Answer):
    """One page of hits. `next` is the `offset` of the following one, and `previous` that of the one before."""

    hits: list[Hit]
    next: int | None = None
    complete: bool = True
    """False while the search index is still being built, or a source cannot be read."""
    previous: int | None = None
    total: int = 0
    """The hits on all pages or, unless `total_exact`, a number that they do not exceed."""
    total_exact: bool = True
    notice: str | None = None
    """Why the hits may not be what was asked for."""
    warnings: list[str] = []


class UsageRow(Struct):
    """The tokens of one day, project or the like. `tokens_in` includes both cache figures."""

    key: str
    tokens_in: int = 0
    tokens_out: int = 0
    tokens_cache_read: int = 0
    tokens_cache_write: int = 0
    cost: float | None = None
    """Estimated, in US dollars, of the tokens that have a price or a recorded cost. None if none has."""
    unpriced_tokens: int = 0
    cost_recorded: bool = False
    """Some of `cost` is the agent's own figure, for a model that has no price."""
    cost_lower_bound: bool = False
    """Some tokens were not recorded, or have neither a price nor a recorded cost. `cost` leaves them out."""
    cost_in_parent: bool = False
    """Some tokens are a subagent's, whose cost is part of the figure that its parent recorded, and not of `cost`."""
    parts: list["UsageRow"] = []
    """The same sums by model or by agent, if they were asked for."""
    agent: str | None = None
    """This and the next three are given for a row that is a session."""
    source: str | None = None
    title: str | None = None
    parent: str | None = None
    lacks_tokens: bool = False
    """A session in this row did not record all that it spent, so the counts are lower bounds."""

    def input_counts(self) -> tuple[int | None, int | None, int | None]:
        """All input, the cache's reads and its writes. They are None, and not 0, if no input was recorded."""
        if self.lacks_tokens and not self.tokens_in:
            return None, None, None
        return self.tokens_in, self.tokens_cache_read, self.tokens_cache_write


class PlanUse(Struct):
    """An agent's latest word on the rate limits of its plan."""

    agent: str
    seen_at: str | None
    limits: tuple[RateLimit, ...]


class Usage(Answer):
    """Tokens and estimated cost. `error` says why other machines' usage is missing."""

    by: str
    zone: str
    rows: list[UsageRow]
    total: UsageRow
    unpriced_models: list[str]
    plans: list[PlanUse]
    error: str | None = None
    warnings: list[str] = []
    sessions_lacking_tokens: int = 0
    """How many of this machine's sessions did not record all that they spent. The total is then a lower bound."""


class Choices(Answer):
    """The values that the filters can take."""

    agents: list[str]
    projects: list[str]
    branches: list[str]
    machines: list[str] = []


class Archived(Struct):
    """What one run of the archive did."""

    copied: int = 0
    unchanged: int = 0
    kept: list[str] = []
    """Originals that are shorter than their copy or differ from it; the copy stays."""
    errors: list[str] = []
    location: str = ""
