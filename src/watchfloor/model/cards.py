"""Signs of life, the cards made from them, and the audit that checks the cards."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

from watchfloor.model.sessions import Pending, State, Summary

Activity = Literal["working", "needs-input", "idle", "unknown"]
Need = Literal["permission", "question", "failed", "finished"]
Tone = Literal["failed", "waiting", "running", "unknown", "idle"]
Cause = Literal["behind", "wrong", "unknown"]
MAX_CAPTURE_CARDS = 2000
MAX_CAPTURE_BYTES = 4 << 20
MAX_REPORT_BYTES = 32 << 20


class Declaration(Struct, frozen=True):
    """What a coordination ledger holds about an agent. It overrules the transcript on these values."""

    name: str
    task: str | None = None
    lifecycle: str | None = None
    ledger_state: str | None = "live"
    reason: str | None = None


class Heartbeat(Struct, kw_only=True):
    """A sign of an agent's life from outside its transcript: a registry entry, a lock, a process, a hook."""

    session: str
    why: str
    """What was looked at, in words for the card."""
    process: Literal["alive", "gone", "unchecked"] = "unchecked"
    inferred: bool = False
    """The process was matched by its folder, so it may belong to another session."""
    at: float | None = None
    started_at: float | None = None
    activity: Activity | None = None
    need: Need | None = None
    background: bool = False
    name: str | None = None
    agent: str | None = None
    cwd: str | None = None
    tmux: str | None = None
    parent: str | None = None
    doing: str | None = None
    aliases: tuple[str, ...] = ()
    declared: Declaration | None = None
    machine: str | None = None
    published_at: float | None = None
    unconfirmed: bool = False
    """It names a generation that the ledger does not have yet."""
    warning: str | None = None
    cursor: int | None = None
    earlier: "Heartbeat | None" = None
    """On an authoritative read: the heartbeat as it stood at the captured card's cursor."""


class Observation(Struct, kw_only=True):
    """All that one source knows about one agent."""

    source: str
    session: str
    rid: int | None = None
    """The session's row in the index, if it has one."""
    summary: Summary | None = None
    heartbeat: Heartbeat | None = None
    hook: Heartbeat | None = None
    debt: int = 0
    catching_up: bool = False


class LiveState(NamedTuple):
    """The state of a session that has a card. Its records alone cannot tell whether an agent still holds it."""

    state: State
    pending: Pending | None
    """What it waits for, if its state is `waiting`."""


class Basis(Struct, frozen=True):
    kind: Literal["observed", "inferred", "unknown"]
    why: str


class Card(Struct, kw_only=True):
    instance_id: str
    display_name: str
    machine: str | None = None
    task: str | None
    presence: Literal["online", "unknown"]
    activity: Activity
    lifecycle: str
    ledger_state: str | None
    updated_at: str
    source: str
    cursor: str = ""
    """How far each source had been read when the card was drawn."""
    agent: str
    project: str | None = None
    branch: str | None = None
    cwd: str | None = None
    tmux: str | None = None
    model: str | None = None
    parent: str | None = None
    need: Need | None = None
    background: bool = False
    """The turn is over, but a task of its own will wake it."""
    doing: str | None = None
    doing_since: str | None = None
    blocked_reason: str | None = None
    context_used: int | None = None
    context_limit: int | None = None
    last_check: str | None = None
    last_outcome: str | None = None
    debt: int = 0
    catching_up: bool = False
    warning: str | None = None
    basis: dict[str, Basis] = {}
    tone: Tone = "unknown"
    """The card's state in one word, which chooses its colour."""
    urgency: int | None = None
    """None if it does not need the user. Else 0 for a permission or a question, 1 for a failed turn, 2 for a
    finished one."""


class Scene(Struct):
    generated_at: str
    cards: list[Card]
    warnings: list[str] = []


class CapturedCard(Struct, kw_only=True, omit_defaults=True):
    instance_id: Annotated[str, Meta(max_length=160)]
    display_name: Annotated[str, Meta(max_length=160)]
    machine: Annotated[str, Meta(max_length=160)] | None = None
    task: Annotated[str, Meta(max_length=512)] | None
    presence: str
    activity: str
    lifecycle: str
    ledger_state: str | None
    updated_at: str
    source: str | None = None
    cursor: str | None = None


class Capture(Struct):
    captured_at: str
    scene_generated_at: str
    cards: list[CapturedCard]


class AuthorityRow(Struct, kw_only=True):
    instance_id: str
    aliases: tuple[str, ...] = ()
    name: str
    fresh: bool = False
    activity: str = "unknown"
    task: str | None = None
    lifecycle: str | None = None
    """None unless it was declared."""
    ledger_state: str | None = None


class ReadState(Struct, omit_defaults=True):
    ok: bool
    reason: str | None = None


class Finding(Struct, omit_defaults=True):
    instance_id: str
    display_name: str
    field: str
    card: str | None
    known: str | None
    explanation: str
    severity: Literal["mismatch", "unverified"]
    cause: Cause | None = None


class Tally(Struct, frozen=True):
    checked: int
    mismatches: int
    unverified: int


class RemoteResult(Struct):
    """Cards of another machine, which only that machine can check, and its own last result if it sent one."""

    machine: str
    cards: int
    checked_at: str | None = None
    summary: Tally | None = None


class Report(Struct, kw_only=True):
    format: int = 1
    capture: Capture
    checked_at: str
    authority_read_state: ReadState
    findings: list[Finding]
    summary: Tally
    sources: dict[str, ReadState] = {}
    remote: list[RemoteResult] = []
    not_compared: tuple[str, ...] = (
        "name",
        "project and branch",
        "what it is doing or asking",
        "context",
        "last check",
        "debt",
    )
    method: str = (
        "Records were read afresh from their first byte, without the index. That read shares watchfloor's parsers,"
        " so the audit checks the index, delivery and rendering, and not the parsers."
    )
