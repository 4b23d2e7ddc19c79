"""A session as the rules sum it up, and as a list shows it."""

from typing import Literal

from msgspec import Struct

from watchfloor.model.events import RateLimit
from watchfloor.model.evidence import Closure, Origin

State = Literal["running", "waiting", "idle", "done", "interrupted", "failed"]
"""What a list says of a session. It takes into account whether an agent still holds the session."""

Phase = Literal[
    "new",  # No turn has begun since the session was opened.
    "working",
    "waiting",  # For the user: `Summary.pending` says why.
    "finished",  # The last turn came to its end, and another may follow.
    "interrupted",
    "failed",
    "ended",  # The record says that the session itself is over.
]
"""Where a session's records leave off."""


class Pending(Struct, frozen=True):
    """What a session is waiting for the user to answer."""

    reason: str
    """`question`, `permission`, or a ledger's own word."""
    question: str


class BranchUse(Struct, frozen=True, array_like=True):
    """How much of a session took place on one branch."""

    events: int
    last_seq: int
    """The `seq` of the last of those events."""


class Summary(Struct, omit_defaults=True):
    """What a session's own records say, as far as they have been read.

    A source is given summaries so that it can find each session's process or build its resume command, and must not
    change them. They know nothing of processes: a session whose agent was killed in mid-turn stays `working`. A field
    that `Facts` has too holds the latest value given for it, or None. Times are seconds since the epoch.
    """

    id: str
    """The id that the source gave the session."""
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
    """The start of the first prompt, unless `Facts` gave a goal."""
    topic: str = ""
    """One line from the first prompt that says something by itself."""
    opening: str = ""
    """The first words of a session with no such prompt: a slash command, another agent's message, or a reply."""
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
    """None unless the record says that the session has ended."""
    pending: Pending | None = None
    closure: Closure | None = None
    """A ledger's own verdict. A derived one needs the subagents' records too, and is not kept here."""
    events: int = 0
    """How many events the timeline shows. In a ledger, how many there are."""
    unknown: int = 0
    """How many events were of a kind that the reader does not know."""
    tool_calls: int = 0
    started_at: float | None = None
    last_at: float | None = None
    active_at: float = 0
    """The time of a transcript's last step of conversation. Notices and other bookkeeping move only `last_at`."""
    last_seq: int = 0
    """The `seq` of the last event that `events` counts."""
    locator: int = 0
    """The locator of the last event read."""
    task: str | None = None
    """The todo that is in progress."""
    doing: str | None = None
    """One line in plain words about the open call, or the latest reply's start or closing question."""
    asked: str | None = None
    """The first open call that is not known to run, exactly, for when it turns out to wait for approval."""
    doing_since: float | None = None
    background: int = 0
    """How many commands and subagents were started and have not reported an end."""
    last_check: str | None = None
    """One line about the latest check, or a ledger's latest evidence."""
    last_outcome: str | None = None
    """How that check came out: `passed`, `failed` or `unknown`. None for a ledger's evidence."""
    left_branches: dict[str, BranchUse] = {}
    """The work on each branch, up to the last change of `branch`."""
    branch_since: int = 0
    """What `events` was at that change."""
    subagent: bool = False
    """An agent started it, and not the user. That is so with any `parent`, and some records name none."""
    client: str | None = None
    command_since: float | None = None
    """The time of the oldest call that asks for a shell command and has no result yet."""
    asked_since: float | None = None
    """The time of the call in `asked`."""
    turn_ended_at: float | None = None
    """The time of the last turn's closing message, or else of its end. What is written afterwards does not move it."""
    has_later_prompt: bool = False
    """The user has typed more than the first prompt."""
    awaited_jobs: int = 0
    """How many of those in `background` will probably wake the agent."""
    retrying: bool = False
    """Its latest request to the model has failed, and is being made again."""
    exited: bool = False
    """Its program has recorded its own exit, and no prompt or reply has followed."""
    shows_waits: bool = False
    lacks_tokens: bool = False
    lacks_times: bool = False
    lacks_results: bool = False
    """It has made a call of which the agent records no result."""

    @property
    def ends_on_question(self) -> bool:
        """Its last turn's closing message asks the user something."""
        return self.phase == "finished" and (self.doing or "").endswith("?")

    @property
    def in_mid_turn(self) -> bool:
        """The record leaves a turn open. Its agent may be at work, or may have died."""
        return self.phase in ("working", "waiting")


class SessionRow(Struct, kw_only=True):
    """One session in a list. Times are UTC in ISO 8601, and a token count that is not known is null.

    `debt` counts all that it owes, and `superseded_debt` those of the items that a later session has made moot.
    """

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
    """The one that it worked on most."""
    model: str | None
    parent: str | None
    """For a subagent, the session that started it."""
    continues: str | None = None
    """For a fork or a continued session, the session that it was made from."""
    machine: str | None = None
    """In team mode, the machine that it ran on."""
    superseded_debt: int = 0
    branches: list[str] = []
    """All that it worked on, the one with the most work first."""
    subagent: bool = False
    """An agent started it, and not the user. Its `parent` is null if the record does not say which."""
    cost: float | None = None
    """Estimated, in US dollars, without its subagents or inherited history. None if it is not known."""
    cost_recorded: bool = False
    """Some of `cost` is the agent's own figure, for a model that has no price."""
    cost_lower_bound: bool = False
    """`cost` leaves out some tokens, which have neither a price nor a recorded cost, or were not recorded."""
    cost_in_parent: bool = False
    """Some tokens are a subagent's, whose cost is part of the figure that its parent recorded, and not of `cost`."""
    active_seconds: int | None = None
    """How long its agent was at work, without the waits for the user. None if the record does not say."""
    files_changed: int = 0
    """This and the next four count its subagents' work too. A file that ends as it began is left out."""
    lines_added: int = 0
    """Net: a line that it added and removed again is neither. What commands wrote is not counted."""
    lines_removed: int = 0
    commits: int = 0
    pull_requests: list[str] = []
    """Their addresses, in order."""
    lacks_tokens: bool = False
    """Its agent did not record all that it spent, so the counts and the cost are lower bounds."""
    lacks_results: bool = False
    """Its agent records what it tried and not how that went. Its edits are attempts, and its commits are not known."""

    @property
    def open_debt(self) -> int:
        """How many items are still to be acted on."""
        return self.debt - self.superseded_debt

    @property
    def needs_review(self) -> bool:
        """It has open debt, or its ledger says itself that the work is not verified."""
        if self.closure and self.closure.origin == "recorded" and not self.closure.verified:
            return True
        return self.open_debt > 0
