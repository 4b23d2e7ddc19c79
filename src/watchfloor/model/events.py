"""The canonical event: what every source turns its records into, and all that the rules see."""

from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct

from watchfloor.model.evidence import Closure

Kind = Literal[
    # The conversation.
    "prompt",
    "reply",
    "thinking",
    "call",
    "result",
    "run",  # A command or edit that one record reports whole, with its result.
    "notice",
    "compaction",
    "unknown",
    # The course of a turn.
    "turn_start",
    "turn_end",
    "interrupted",
    "error",
    "question",
    "answered",
    "opened",
    "ended",
    # What a ledger records about the work.
    "evidence",
    "debt",
    "closure",
    "paused",
    "resumed",
    "expired",
    "open_work",
    # These have no timeline row.
    "facts",
    "usage",
    "todos",
    "silent",
]
FOREIGN = "\x01"
"""Before the id of a stream that is no session. Its debt and evidence count, but it has no row and no timeline."""
Action = Literal["shell", "edit", "poll", "delegate", "question", "inert", "other"]
Status = Literal["ok", "failed", "stopped", "running"]


class Flag(StrEnum):
    """What a transcript's reader can say about an event in `Event.flags`, beyond its kind."""

    QUEUED = "queued"
    """On a prompt: it was typed while the agent worked, so it starts no turn."""
    ESCALATED = "escalated"
    """On a call: it asks for more rights, so the agent is probably waiting for approval."""
    JOB_ENDED = "job_ended"
    """On the result of a `poll`: the command that it looked at has ended."""
    USER_COMMAND = "opaque"
    """On a notice: the user ran a command, which may have been a check."""
    WHOLE_TURN = "turn"
    """On usage: it sums up a turn, so it says nothing of the context's size."""
    COPIED = "copied"
    """On facts: all that came before was copied from another session."""
    EXACT = "exact"
    """On facts: no copied history is counted as this session's own."""


class RecordedEvidence(Struct, frozen=True):
    """Evidence that a ledger states itself, where a transcript's is derived from commands."""

    kind: str
    reference: str
    todo: str | None = None
    detail: str | None = None


class Tokens(Struct, frozen=True, gc=False):
    """One model reply's usage. The first four do not overlap; the last is a part of `cache_write`."""

    fresh: int = 0
    out: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cache_write_hour: int = 0


class Todo(Struct, array_like=True):
    """With an id, one item is added or changed, and its empty fields stay as they were."""

    text: str
    status: str
    id: str = ""


class Edit(Struct, frozen=True, gc=False):
    """A change to one file: either `old` and `new`, or a ready `patch` in diff notation."""

    path: str
    old: str = ""
    new: str = ""
    patch: str = ""


class RateLimit(Struct, frozen=True):
    used_percent: float
    window_minutes: int
    resets_at: str | None


class Facts(Struct, frozen=True, omit_defaults=True):
    """What a record says about its session. None leaves a value as it was."""

    agent: str | None = None
    title: str | None = None
    goal: str | None = None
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


class Event(Struct, gc=False):
    """One thing that happened in a session. Only `kind` is required; docs/sources.md says what each kind uses."""

    kind: Kind
    at: float | None = None
    text: str = ""
    key: str = ""
    """Joins a call to its result. On `usage` and `turn_end` it is the identity that copies of the record share."""
    session: str = ""
    """Empty for the feed's own session."""
    label: str = ""
    """The tool's name, the model on `usage`, or the row's kind where a ledger names it."""
    action: Action = "other"
    input: Any = None
    status: Status | None = None
    exit: int | None = None
    command: str = ""
    edits: tuple[Edit, ...] = ()
    todos: tuple[Todo, ...] | None = None
    job: str = ""
    """A command or subagent that goes on after its call has returned."""
    final: bool | None = None
    """On a reply: whether it ends the turn. None if the record does not say."""
    flags: tuple[str, ...] = ()
    """In a transcript, members of `Flag`. In a ledger that numbers its events, words to show on the row."""
    tokens: Tokens | None = None
    facts: Facts | None = None
    number: int | None = None
    """The event's place in a ledger that numbers its events."""
    locator: int = 0
    part: int = 0
    """With `locator`, how the source finds this event again."""
    evidence: RecordedEvidence | None = None
    """On `evidence`: what was recorded."""
    closure: Closure | None = None
    """On `closure`: the ledger's own verdict."""
    reason: str = ""
    """On a ledger's `ended`: why it ended."""


class Fault(Struct, frozen=True, array_like=True):
    """A record that could not be read, or could be read only after repair."""

    locator: int
    reason: str
    repaired: bool = False
