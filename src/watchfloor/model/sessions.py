"""A session as the rules sum it up, and as a list shows it."""

from typing import Literal

from msgspec import Struct

from watchfloor.model.events import RateLimit
from watchfloor.model.evidence import Closure, Origin

State = Literal["running", "waiting", "idle", "done", "interrupted", "failed"]
Phase = Literal["new", "working", "waiting", "finished", "interrupted", "failed", "ended"]


class Pending(Struct, frozen=True):
    reason: str
    question: str


class Summary(Struct, omit_defaults=True):
    """What a session's own records say. Whether a process still holds it is not known here."""

    id: str
    listed: bool = False
    """False until there is something to show: a conversation, or a ledger's start event."""
    phase: Phase = "new"
    guessed: bool = False
    """The phase rests on a rule of thumb and not on a marker in the record."""
    marks_turns: bool = False
    """The record says when each turn starts and ends."""
    instant_call: bool = False
    """The open call is of a kind that ends at once unless it is waiting for approval."""
    recorded_state: State | None = None
    """Set where the ledger decides the state itself."""
    agent: str | None = None
    title: str | None = None
    goal: str = ""
    opening: str = ""
    """The first words of a session with no prompt: a slash command, or a reply."""
    mode: str | None = None
    cwd: str | None = None
    repository: str | None = None
    branch: str | None = None
    model: str | None = None
    version: str | None = None
    parent: str | None = None
    continues: str | None = None
    context_used: int | None = None
    context_limit: int | None = None
    rate_limits: tuple[RateLimit, ...] | None = None
    ended_because: str | None = None
    pending: Pending | None = None
    closure: Closure | None = None
    events: int = 0
    unknown: int = 0
    tool_calls: int = 0
    started_at: float | None = None
    last_at: float | None = None
    active_at: float = 0
    """Of the last step of the conversation itself. Bookkeeping lines come later still."""
    last_seq: int = 0
    locator: int = 0
    """Of the last event read."""
    task: str | None = None
    doing: str | None = None
    doing_since: float | None = None
    background: int = 0
    """Commands and subagents that were started and have not reported an end."""
    last_check: str | None = None
    last_outcome: str | None = None


class SessionRow(Struct, kw_only=True):
    id: str
    source: str
    agent: str
    title: str
    goal: str
    mode: str | None
    state: State
    origin: Origin
    """Whether a ledger recorded the state, or it was derived from a transcript."""
    ended_because: str | None
    pending: Pending | None
    tokens_in: int | None
    tokens_out: int | None
    tokens_cache_read: int | None
    tokens_cache_write: int | None
    tokens_uncertain: bool = False
    """It continues a session whose records are gone, so copied usage may be counted as its own."""
    tool_calls: int
    events: int
    debt: int
    closure: Closure | None
    started_at: str | None
    last_at: str | None
    last_seq: int
    cwd: str | None
    project: str | None
    branch: str | None
    model: str | None
    parent: str | None
    continues: str | None = None
    machine: str | None = None
