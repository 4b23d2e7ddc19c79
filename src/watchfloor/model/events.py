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
    "rewind",  # The user takes back the latest turns, as `anchor` or `prompts_back` says.
    "queue",  # The queue of messages that were typed in mid-turn changes, as `label` says.
    "signal",  # The agent's program notes a doing of its own, as `label` says.
]

Action = Literal[
    "shell",  # Runs `command`.
    "edit",  # Makes `edits`.
    "poll",  # Looks at how `job` is getting on.
    "delegate",  # Starts a subagent, or gives one more work.
    "question",  # Asks the user, and waits for the answer.
    "inert",  # Cannot run a check: reading a file, or searching the web.
    "other",  # A tool that the reader does not know, which may have run a check.
]
Status = Literal[
    "ok",
    "failed",
    "stopped",  # Refused or interrupted.
    "running",  # The call has returned, and its work goes on as `job`.
]

Speed = Literal[
    "fast",  # Dearer: Claude's fast mode, and OpenAI's priority tier.
    "flex",  # Slower and cheaper.
]

FOREIGN = "\x01"
"""A ledger may hold streams that are not sessions, and a reader puts this before their ids.

Their debt and evidence count, but they are not listed and have no timeline.
"""


class Flag(StrEnum):
    """What a transcript's reader can say about an event, beyond its kind, in `Event.flags`.

    Each member is meant for one kind of event. Members are strings, so flags can be stored as they are.
    """

    QUEUED = "queued"
    """On a prompt: it was typed while the agent worked, so it starts no turn."""
    ESCALATED = "escalated"
    """On a call: it asks for more rights, so the agent is probably waiting for approval."""
    JOB_ENDED = "job_ended"
    """On the result of a `poll`: the command that it looked at has ended, and `exit` is that command's."""
    NOT_RUN = "not_run"
    """On a failed result: the call was at fault, as by a wrong argument, so the tool never ran."""
    NO_RESULT = "no_result"
    """On a call: the agent never records results. It counts as an attempt, whose checks and edits are unconfirmed."""
    CALLS_UNSEEN = "calls_unseen"
    """On a reply: the record may lack calls that came before it, so a missing run proves nothing against it."""
    WAKES = "wakes"
    """On a notice: it is a message from another agent, which starts a turn as a prompt does."""
    PROPOSES = "proposes"
    """On a reply or a notice: it is a plan. A turn that ends on it waits for the user to accept it."""
    USER_COMMAND = "opaque"
    """On a notice: the user ran a command, which may have been a check."""
    WHOLE_TURN = "turn"
    """On usage: it sums up a turn or several requests, so it says nothing of the context's size."""
    ASIDE = "aside"
    """On usage: it was spent beside the conversation, as by an advisor, so it sets neither model nor context."""
    COPIED = "copied"
    """On facts: all that came before was copied from another session."""
    MAY_RETRY = "may_retry"
    """On an error: the agent may make the request again by itself. If the model then acts, the turn goes on."""
    FILES_STAY = "files_stay"
    """On a rewind: it never undoes edits, so the edits and the runs of the turns that it takes back still count."""
    EXACT = "exact"
    """On facts: no copied history is counted as this session's own."""


class RecordedEvidence(Struct, frozen=True):
    """Evidence that a ledger states itself, where a transcript's is derived from commands."""

    kind: str
    reference: str
    """What the evidence is, or where it can be found: a path, a command or an id."""
    todo: str | None = None
    """The id of the todo that it backs."""
    detail: str | None = None


class Tokens(Struct, frozen=True, gc=False):
    """The tokens of one model reply.

    The first four counts must not overlap, because they are added up and priced as they are given. Where an agent's
    input count includes the cached tokens, its reader subtracts them.
    """

    fresh: int = 0
    """Input that was neither read from the cache nor written to it."""
    out: int = 0
    """Output, with any reasoning."""
    cache_read: int = 0
    cache_write: int = 0
    cache_write_hour: int = 0
    """The part of `cache_write` that is kept for an hour, which has a price of its own."""
    searches: int = 0
    """The web searches that the model's maker ran for the reply, each of which has a fee."""
    speed: Speed | None = None
    """None for the standard one."""
    dollars: float | None = None
    """What the agent recorded as the reply's cost. It is used if the model has no price."""


class ModelCost(Struct, frozen=True, array_like=True):
    """What an agent recorded for one model. `tokens` is the sum of all four counts, or 0 if it is not known."""

    dollars: float
    tokens: int


class RunningCost(Struct, frozen=True, array_like=True):
    """An agent's own total for a session so far, with its subagents and with any session that it was forked from."""

    counted_since: float | None
    """When the count began, in seconds since the epoch. Totals that went on from each other have the same."""
    models: dict[str, ModelCost]


class Todo(Struct, array_like=True):
    """One item of the agent's own list of things to do.

    Items without ids replace the whole list. An item with an id is added, or changes the item that has that id, whose
    text or status stays as it was where the new one is empty.
    """

    text: str
    status: str
    """`in_progress` makes the item the card's task. `completed`, `done` and `cancelled` close it, and `deleted` removes
    an item that has an id. Any other word leaves it open."""
    id: str = ""


class Edit(Struct, frozen=True, gc=False):
    """A change to one file, given either as `old` and `new` or as a `patch`.

    The diff that is shown, and its counts of lines, come from these fields. The file itself is never opened.
    """

    path: str
    """Absolute, or relative to the session's `cwd`."""
    old: str = ""
    """The text that was replaced. Empty for a file that was written whole."""
    new: str = ""
    patch: str = ""
    """Lines in diff notation, without the `---` and `+++` header. With a patch, `old` and `new` are ignored."""
    added: bool = False
    """The record says that the file is new."""
    deleted: bool = False
    """The file is removed."""
    moved_to: str = ""
    """The file's new path, if it is renamed."""


class RateLimit(Struct, frozen=True):
    """How much of the account's allowance for one span of time is used."""

    used_percent: float
    window_minutes: int
    resets_at: str | None
    """In ISO 8601."""
    name: str | None = None
    """None for the plan's own limit. Else what has an allowance of its own, such as a model."""
    seen_at: str | None = None
    """When the agent was told this figure, in ISO 8601. Without it, the time of the session's last record counts."""


class Facts(Struct, frozen=True, omit_defaults=True):
    """What a record says about its session.

    A reader gives only the fields that the record has. Each replaces the earlier value, and None leaves that as it was.
    """

    agent: str | None = None
    """The agent's name, where one source records several. Otherwise the source's `kind` is shown."""
    title: str | None = None
    """Without one, the session is named by its goal."""
    goal: str | None = None
    """What the session was asked to do. Without one, it is the first prompt."""
    mode: str | None = None
    """The permission mode, in the agent's own word."""
    cwd: str | None = None
    """The project's folder, and not a subfolder that the agent's shell has moved to."""
    repository: str | None = None
    """The repository's short name, such as `shop`. It names the project of a session that runs in a worktree."""
    branch: str | None = None
    model: str | None = None
    version: str | None = None
    """The version of the agent's program."""
    parent: str | None = None
    """For a subagent, the id of the session in the same source that started it."""
    continues: str | None = None
    """For a fork, the id of the session in the same source that it was made from."""
    context_used: int | None = None
    """In tokens. A reader need not give it, as each `usage` event sets it too."""
    context_limit: int | None = None
    """In tokens."""
    rate_limits: tuple[RateLimit, ...] | None = None
    subagent: bool | None = None
    """An agent started it, and not the user. With a `parent`, this need not be given."""
    client: str | None = None
    """The program in which the user began it, in the agent's own word, such as `codex-tui` or `Codex Desktop`."""
    shows_waits: bool | None = None
    """The record states each wait for approval, or the agent never asks. So an open call is known to be at work."""
    lacks_tokens: bool | None = None
    """Some or all of what it spent is missing from the record, so its counts and its cost are lower bounds."""
    lacks_times: bool | None = None
    """Most steps have no time of their own, so how long the agent worked is not known."""


class Event(Struct, gc=False):
    """One thing that happened in a session.

    Only `kind` is required, and the table in docs/plugins.md says which other fields each kind uses. Events count in
    the order that the source gives them, whatever their times. New fields are only ever added at the end, so the
    existing ones may be given by position.
    """

    kind: Kind
    at: float | None = None
    """In seconds since the epoch, or None if the record does not say."""
    text: str = ""
    """What was said or printed. On a `call`, one line that says what it does."""
    key: str = ""
    """Joins a call to its result. On `usage` and `turn_end` it is the identity that copies of the record share.

    On a `question` it is the reason for waiting, on `paused` what was paused, and on `debt` the kind of debt. On a
    ledger's event with `tokens` it is the model, since `label` names the row there.
    """
    session: str = ""
    """Empty for the feed's own session."""
    label: str = ""
    """The tool's name, the model on `usage`, or the row's kind where a ledger names it."""
    action: Action = "other"
    """On a `call` or `run`: what the tool does."""
    input: Any = None
    """On a `call`: its arguments, as text or JSON values. They are shown when its row is opened."""
    status: Status | None = None
    """On a `result`, `run` or `ended`: how it went."""
    exit: int | None = None
    """A command's exit status, or None if the record does not say."""
    command: str = ""
    """With the action `shell`: the whole command line. Evidence is derived from it."""
    edits: tuple[Edit, ...] = ()
    """On a `call` or `run`: the changes that it asks for. They count as made once the status is `ok`.

    On a `result`: what was really changed, if that is more than the call tells, as when a file is overwritten.
    """
    todos: tuple[Todo, ...] | None = None
    """Changes to the agent's list. On a transcript's `call`, an empty tuple clears the list and None leaves it."""
    job: str = ""
    """The id of a command or subagent that goes on after its call has returned.

    On `question` and `answered` it joins a request for approval to its answer.
    """
    final: bool | None = None
    """On a reply: whether it ends the turn. None if the record does not say."""
    flags: tuple[str, ...] = ()
    """In a transcript, members of `Flag`. In a ledger that numbers its events, words to show on the row."""
    tokens: Tokens | None = None
    """On `usage`: what the reply spent."""
    facts: Facts | None = None
    """Any kind of event may carry them."""
    number: int | None = None
    """The event's place in a ledger that numbers its events."""
    locator: int = 0
    """The number by which the source finds the record again. `FileSource` sets it, and `part`, for its readers."""
    part: int = 0
    """Which of that record's events this is."""
    evidence: RecordedEvidence | None = None
    """On `evidence`: what was recorded. A tuple of the same values in `input` is accepted in its place."""
    closure: Closure | None = None
    """On `closure`: the ledger's own verdict. It is accepted in `input` too."""
    reason: str = ""
    """On a ledger's `ended`: why it ended. It is accepted in `command` too."""
    commit: str = ""
    """On a `result`: the hash of a commit that was made, whatever the output shows.

    It is accepted in `input` too, as `{"commit": HASH}`.
    """
    cwd: str = ""
    """With the action `shell`: the folder in which the command starts, if it may not be the session's."""
    anchor: str = ""
    """On a prompt: a name for the point of the conversation at which it was typed.

    A `rewind` or a later prompt with the same anchor takes it back, with all that followed.
    """
    prompts_back: int = 0
    """On a `rewind` without an anchor: how many of the latest prompts it takes back."""
    pull_request: str = ""
    """On a `result` or `silent`: the address of a pull request that the agent records as the session's own."""
    running_cost: RunningCost | None = None
    """On `facts`: the agent's own total."""


class Fault(Struct, frozen=True, array_like=True):
    """A record that could not be read, or could be read only after repair."""

    locator: int
    reason: str
    repaired: bool = False
    misshapen: bool = False
    """It is sound JSON in a shape that the reader does not know. Many such are a sign of a new format."""
