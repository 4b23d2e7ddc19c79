"""What the console's reads return. The JSON routes send these values as they are."""

from typing import Literal

from msgspec import Struct

from watchfloor.model.cards import Tally
from watchfloor.model.events import RateLimit
from watchfloor.model.evidence import Claim, Debt, Evidence, Origin, Turn
from watchfloor.model.sessions import SessionRow


class Availability(Struct):
    available: bool
    why: str | None
    source: str | None


class SourceStatus(Struct, kw_only=True):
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


class IndexStatus(Struct):
    sessions_ready: bool
    search_ready: bool
    bytes_done: int
    bytes_total: int
    location: str | None = None


class Machine(Struct):
    name: str
    health: Literal["online", "silent", "gone"]
    seen_at: str | None
    audited_at: str | None
    audit: Tally | None


class Status(Availability):
    sources: list[SourceStatus]
    index: IndexStatus
    warnings: list[str]
    machines: list[Machine] = []


class Unreadable(Struct):
    source: str
    file: str
    position: int
    """A byte offset in a file; a row number in a database."""
    reason: str
    repaired: bool


class UnreadableList(Struct):
    rows: list[Unreadable]
    total: int


class Log(Struct):
    declared: bool = False
    path: str | None = None
    root: str | None = None
    error: Literal["missing", "outside", "unreadable"] | None = None
    lines: list[str] = []
    truncated: bool = False


class SessionsBlock(Struct):
    error: str | None = None
    rows: list[SessionRow] = []
    total: int = 0
    more: int = 0
    unstarted: int = 0
    unreadable: int = 0


class DebtKind(Struct):
    kind: str
    count: int
    sessions: list[str]
    origin: Origin


class DebtBlock(Struct):
    error: str | None = None
    total: int = 0
    kinds: list[DebtKind] = []


class EvidenceBlock(Struct):
    error: str | None = None
    items: list[Evidence] = []


class Snapshot(Availability):
    sessions: SessionsBlock
    debt: DebtBlock
    evidence: EvidenceBlock
    log: Log


class SessionList(Struct):
    rows: list[SessionRow]
    total: int
    next: int | None
    """The `offset` of the next page."""
    hidden: int = 0
    """Sessions that the filters leave out, subagents among them."""
    error: str | None = None


class EvidenceList(Struct):
    rows: list[Evidence]
    total: int
    next: int | None
    hidden: int = 0
    error: str | None = None


class DebtList(Struct):
    rows: list[Debt]
    total: int
    next: int | None
    hidden: int = 0
    error: str | None = None


class Badge(Struct):
    """Evidence, as shown on the row of the call that gave it."""

    kind: str
    outcome: str | None
    detail: str | None


class Row(Struct, omit_defaults=True):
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


class Timeline(Availability):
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


class Body(Struct):
    """All of one row: what was said or given, what came back, and the records behind it."""

    session: str
    position: int
    text: str
    input: str
    output: str
    diff: str
    records: list[str]
    clipped: bool


class Claims(Struct):
    session: str
    turns: list[Turn]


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
    depth: int
    row: SessionRow


class Outline(Struct):
    """What stands around a timeline: the strip of turns, the subagents, and the debt."""

    stretches: list[Stretch]
    subagents: list[Relative]
    subagents_total: int
    family_tokens_in: int
    family_tokens_out: int
    debt: list[Debt]


class Hit(Struct):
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


class Hits(Struct):
    hits: list[Hit]
    next: int | None = None
    complete: bool = True
    """False while the search index is still being built, or a source cannot be read."""


class UsageRow(Struct):
    key: str
    tokens_in: int = 0
    tokens_out: int = 0
    tokens_cache_read: int = 0
    tokens_cache_write: int = 0
    cost: float | None = None
    """Estimated, in US dollars, of the priced tokens. None if none has a price."""
    unpriced_tokens: int = 0


class PlanUse(Struct):
    agent: str
    seen_at: str | None
    limits: tuple[RateLimit, ...]


class Usage(Struct):
    by: str
    zone: str
    rows: list[UsageRow]
    total: UsageRow
    unpriced_models: list[str]
    plans: list[PlanUse]
    error: str | None = None


class Choices(Struct):
    """The values that the filters can take."""

    agents: list[str]
    projects: list[str]
    branches: list[str]
    machines: list[str] = []


class Archived(Struct):
    copied: int = 0
    unchanged: int = 0
    kept: list[str] = []
    """Originals that are shorter than their copy or differ from it; the copy stays."""
    errors: list[str] = []
    location: str = ""
