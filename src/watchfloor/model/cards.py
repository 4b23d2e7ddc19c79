"""Signs of life, and the cards that are made from them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from watchfloor.model.completeness import Answer
from watchfloor.model.limits import PlanLimit
from watchfloor.model.sessions import Pending, State, Summary

Activity = Literal["working", "needs-input", "idle", "unknown"]
Need = Literal["permission", "question", "failed", "finished"]
"""Why an agent needs the user: it asks for one of the first two, or its turn came to one of the last two."""
Attention = Literal["permission", "question", "failed", "crashed", "suspended", "finished"]
"""Why a card is in Needs you: its `Need`, or that its process died in mid-turn or was stopped, as by Ctrl+Z."""
Tone = Literal["failed", "waiting", "running", "unknown", "idle"]

MAX_NAME_LENGTH = 160
"""Characters in a card's id, name or machine."""
MAX_TASK_LENGTH = 512


class Basis(Struct, frozen=True):
    """How one of a card's values is known, with the reason in words for the user."""

    kind: Literal["observed", "inferred", "unknown"]
    why: str


class Declaration(Struct, frozen=True):
    """What a coordination ledger holds about an agent. It overrules the transcript on these values."""

    name: str
    task: str | None = None
    lifecycle: str | None = None
    """`active`, `blocked` or `done`, if the agent has declared one."""
    ledger_state: str | None = "live"
    """`live`, `ending`, `recovery-required` or `terminal`. None if only a heartbeat file speaks for the agent."""
    reason: str | None = None
    """Why it is blocked."""


class Heartbeat(Struct, kw_only=True):
    """A sign of an agent's life from outside its transcript: a registry entry, a lock, a process, a hook.

    A source gives these from `Source.heartbeats`, at most one for each session. Most need three fields:

        Heartbeat(session="a1b2", process="alive", why="process 4711 holds its lock")

    Give none for a session of which nothing is known: its card then goes by the age of its records. A heartbeat
    makes a card even for a session that has no records yet. Times are in seconds since the epoch.
    The fields from `parent` on are for a coordination ledger such as Harnery's, and count only beside `declared`.
    """

    session: str
    """The id that the session has in the source's records."""
    why: str
    """What was looked at, in words for the card, such as "process 4711 holds its lock"."""
    process: Literal["alive", "gone", "unchecked"] = "unchecked"
    """`alive` keeps the card online however long the agent is silent, and `gone` takes the card away unless it crashed.
    Say `unchecked` where finding no process proves nothing, as for an agent in a container."""
    inferred: bool = False
    """The process may belong to another session, as when it was matched by its folder. The card says so."""
    crashed: bool | None = None
    """With `gone`: True if it died in mid-turn, and False if it was closed on purpose or had nothing to lose.
    None leaves it to its records: a turn that is still open was then probably cut short by a crash."""
    suspended: bool | None = None
    """It is held up because its process is stopped, as by Ctrl+Z. With None, the process with `pid` is looked at."""
    at: float | None = None
    """When the agent last gave this sign. An unchecked agent is online for 5 minutes after that."""
    started_at: float | None = None
    """When its process started. What a hook said before that, and subagents that are silent since, are left out."""
    activity: Activity | None = None
    """What the agent itself says that it is doing, which overrules its records. None leaves it to them."""
    activity_basis: Basis | None = None
    """How `activity` is known, if it is not the agent's own word. It gives way to a hook that spoke after `at`."""
    need: Need | None = None
    """With the activity `needs-input`: `permission` or `question`. With `idle`, for a ledger: how its turn ended."""
    need_since: float | None = None
    """When that need arose, if the records do not tell. It must not move while the need lasts."""
    retrying: bool = False
    """With the activity `working`: its request to the model has failed, and it is trying again."""
    background: bool = False
    """With the activity `idle`: a task of its own still runs. It needs no user while that may yet wake it."""
    name: str | None = None
    """The card's name, in place of the session's title."""
    cwd: str | None = None
    """Its working folder, for when its records name none."""
    tmux: str | None = None
    """Its tmux pane, such as `shop:@1.%2`."""
    pid: int | None = None
    """Its living process on this machine, by which `watchfloor jump` finds its terminal. Of an agent that has a
    daemon, give the process that the user types into."""
    last_alive_at: float | None = None
    """With `gone`: when watchfloor last saw its process. A source leaves this out."""

    parent: str | None = None
    """The session that started it, for when its records name none."""
    agent: str | None = None
    """The program that runs, such as `codex`."""
    doing: str | None = None
    """What it is doing, in a line, for when its records do not say."""
    aliases: tuple[str, ...] = ()
    """Other ids by which a captured card may name it in an audit."""
    declared: Declaration | None = None
    """What the ledger holds about it. Such a heartbeat shares one card with the same session in another source."""
    machine: str | None = None
    """Set for an agent of another machine."""
    published_at: float | None = None
    """When that machine last told of it. Its presence is unknown after 2 minutes, and its card leaves after 10."""
    unconfirmed: bool = False
    """It names a generation that the ledger does not have yet, so the audit calls its card unverified."""
    warning: str | None = None
    """A sentence to show on the card, such as that the ledger fails its checks."""
    cursor: int | None = None
    """How far the ledger had been read for this agent. An audit hands it back in `Look.cursors`."""
    earlier: "Heartbeat | None" = None
    """In an audit: the heartbeat as it stood at that cursor."""


class CardFlag(Struct, frozen=True, kw_only=True):
    """A claim in a turn's closing message that the record does not back."""

    kind: str
    verdict: str
    """`contradicted`, `unsupported` or `stale`."""
    quote: str
    position: int
    """Of the closing message, in the session's timeline."""


class Results(Struct, frozen=True, kw_only=True):
    """What a session has come to so far. A `Card` has each of these fields, and explains them."""

    cost: float | None = None
    cost_recorded: bool = False
    cost_lower_bound: bool = False
    cost_in_parent: bool = False
    files_changed: int = 0
    lines_added: int = 0
    lines_removed: int = 0
    flag: CardFlag | None = None


class Observation(Struct, kw_only=True):
    """All that one source knows about one agent."""

    source: str
    """The source's kind, such as `claude-code`."""
    session: str
    rid: int | None = None
    """The session's row in the index, if it has one."""
    summary: Summary | None = None
    heartbeat: Heartbeat | None = None
    hook: Heartbeat | None = None
    """What `watchfloor hook` last noted for it."""
    debt: int = 0
    """How many items it owes while an agent holds it."""
    debt_if_dead: int = 0
    """How many once none does. It differs only in mid-turn."""
    catching_up: bool = False
    """The index is far behind its records, so the summary may be of their end alone."""
    files: Sequence[str] = ()
    """The files that it or its subagents have edited, the latest first."""
    results: Results | None = None
    project: str | None = None
    """Set if its folder is a worktree whose `.git` file names the project."""


class LiveState(NamedTuple):
    """The state of a session that has a card. Its records alone cannot tell whether an agent still holds it."""

    state: State
    pending: Pending | None
    """What it waits for, if its state is `waiting`."""

    @property
    def is_held(self) -> bool:
        """For a session in mid-turn, whether that turn may still go on. A card can outlast its agent."""
        return self.state != "interrupted"


class SharedFile(Struct, frozen=True):
    """A file that other live agents of the same machine have edited too."""

    path: str
    """Relative to the agent's folder, if it lies inside."""
    others: list[str]
    """The names on their cards."""


class Card(Struct, kw_only=True):
    """One live agent, as the Floor shows it. Times are UTC in ISO 8601."""

    instance_id: str
    """The session's id. Together with `machine`, it tells the card from all others."""
    display_name: str
    machine: str | None = None
    """None for an agent of this machine."""
    task: str | None
    presence: Literal["online", "unknown"]
    activity: Activity
    lifecycle: str
    """`active`, `blocked` or `done` where that was declared to a coordination ledger, else `unknown`."""
    ledger_state: str | None
    """`live`, `ending` or `recovery-required`. None if only a heartbeat file speaks for the agent."""
    updated_at: str
    """When it last gave a sign."""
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
    """For a subagent, the session that started it."""
    need: Need | None = None
    background: bool = False
    """The turn is over, but a task of its own will wake it."""
    retrying: bool = False
    """Its request to the model has failed, as on a rate limit, and it is trying again."""
    suspended: bool = False
    """It is held up because its process is stopped, as by Ctrl+Z."""
    doing: str | None = None
    """What it asks, else its open call or the start of its last reply."""
    doing_since: str | None = None
    blocked_reason: str | None = None
    context_used: int | None = None
    """In tokens, like `context_limit`."""
    context_limit: int | None = None
    last_check: str | None = None
    last_outcome: str | None = None
    debt: int = 0
    """How many things the session owes."""
    catching_up: bool = False
    """Only the end of its records has been read so far."""
    warning: str | None = None
    basis: dict[str, Basis] = {}
    """How each of `presence`, `activity`, `task`, `lifecycle` and `ledger_state` is known."""
    tone: Tone = "unknown"
    """The card's state in one word, which chooses its colour."""
    urgency: int | None = None
    """None if it does not need the user. Else 0 if it cannot go on without them, 1 for a failed turn or a crash,
    and 2 for a finished turn."""
    attention: Attention | None = None
    """Why it is in Needs you, or None if it is not."""
    attention_since: str | None = None
    """When that began. It holds still for as long as the wait lasts, and so tells one wait from the next."""
    seen: bool = False
    """The user has marked that wait as seen, which is why `attention` and `urgency` are None."""
    clock_shift: int = 0
    """Seconds that were added to its times, because its machine's clock differs from ours."""
    shared_files: list[SharedFile] = []
    """The one that it edited last comes first."""
    cost: float | None = None
    """Estimated, in US dollars, without its subagents. This and the next six are as in the session's row."""
    cost_recorded: bool = False
    cost_lower_bound: bool = False
    cost_in_parent: bool = False
    files_changed: int = 0
    """This and the next two count its subagents' work too."""
    lines_added: int = 0
    lines_removed: int = 0
    flag: CardFlag | None = None
    """The gravest flagged claim of the turn that has just finished. None once another turn has begun."""


class SeenWait(Struct, kw_only=True, frozen=True):
    """A wait that was marked as seen, with its card's values from before that."""

    instance_id: str
    machine: str | None
    display_name: str
    attention: Attention
    attention_since: str | None
    name: str
    """Tells it from the agent's other waits, even if our correction for its machine's clock changes."""
    seen_at: str
    """The same for all that one request marked."""


class Scene(Answer):
    """All the cards at one moment, and warnings about whatever may make them wrong or incomplete."""

    generated_at: str
    cards: list[Card]
    warnings: list[str] = []
    seen: list[SeenWait] = []
    """The waits that still last but were marked as seen, the latest mark first. A crash among them has no card."""
    limits: list[PlanLimit] = []
    """How much of this machine's plans is used, without the windows that have reset."""
