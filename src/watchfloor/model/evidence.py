"""What was run, what was claimed, and what is left owing."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["passed", "failed", "unknown"]
Origin = Literal[
    "recorded",  # A ledger says so itself.
    "derived",  # The rules worked it out from a transcript.
]
Verdict = Literal["supported", "stale", "contradicted", "unsupported", "unknown"]
FLAGGED = ("stale", "contradicted", "unsupported")
"""The verdicts that call for a person's attention."""

RECORDED_DEBT = {
    "admitted_intent_skip": "No permission question was put, because the user had already confirmed that very call.",
    "high_tier_double_ceremony": "The user had confirmed that very call and was asked again, as its risk tier demands.",
    "scope_fragility": "A call was refused: the operation was granted, but for other arguments.",
    "framework_gap": "The run stalled, and the model blamed something that the framework lacks.",
}
"""The kinds of debt that Milpa records, with their explanations. Derived kinds are in rules/verdicts/debt.py."""

EVIDENCE_KINDS = {
    # Derived from the commands in a transcript.
    "tests": "A test run, judged by its own summary or its exit status.",
    "build": "A build or compilation.",
    "lint": "A linter or format check.",
    "types": "A type check.",
    "commit": "A commit, with its hash where it was printed.",
    "push": "A push to a remote.",
    # Recorded by Milpa.
    "artifact_created": "A file or output that the agent recorded as produced.",
    "operation_ok": "An operation that the agent recorded as successful.",
    "test_passed": "A passing test that the agent recorded, or the command for it.",
    # Recorded by Harnery.
    "write": "Progress that Harnery recorded: a file was written.",
    "test": "Progress that Harnery recorded: tests were run.",
    "deploy": "Progress that Harnery recorded: something was deployed.",
    "publication": "Progress that Harnery recorded: something was published.",
    "review": "Progress that Harnery recorded: a review was made.",
    "artifact": "Progress that Harnery recorded: an artifact was produced.",
}
"""The known kinds of evidence, with their explanations. A ledger may record others."""


class Evidence(Struct, kw_only=True):
    """Something that a session ran or produced: a test run, a commit, a file.

    `owed` marks a failure that is still its session's debt. One that was mended or superseded has it false.
    """

    seq: int
    """The number shown on its row of the timeline. In a ledger that is the ledger's own number."""
    session: str
    when: str | None
    kind: str
    reference: str
    """The command that was run, or what a ledger gave as the evidence."""
    todo: str | None
    """The id of the todo that a ledger says it backs."""
    detail: str | None
    origin: Origin
    outcome: Outcome | None
    """None for recorded evidence, which is not judged."""
    position: int
    """What a link to its row uses."""
    source: str
    title: str = ""
    project: str | None = None
    machine: str | None = None
    owed: bool = False


class RunPlace(Struct, frozen=True):
    """The timeline row that shows a run. `session` is a subagent's id if a subagent made it."""

    session: str
    source: str
    position: int


class Debt(Struct, kw_only=True):
    """Something that a session left owing. `seq` and `position` name its row of the timeline, as for evidence.

    `superseded_by` is the later session whose run made it moot, or null. `superseding_run` says where that run is.
    """

    seq: int
    session: str
    when: str | None
    kind: str
    detail: str
    origin: Origin
    position: int
    source: str
    title: str = ""
    project: str | None = None
    machine: str | None = None
    superseded_by: str | None = None
    superseding_run: RunPlace | None = None


class Note(Struct):
    """A quiet fact for a reviewer, on the timeline row at `position`. It is neither debt nor a flag."""

    kind: str
    position: int
    text: str


class Claim(Struct):
    """Something that a turn's closing message states as fact, and whether the record backs it.

    `scope` is `partial` if it speaks of all the tests and only some were run; `reason` then names them.
    """

    kind: str
    verdict: Verdict
    quote: str
    reason: str
    """One sentence that explains the verdict."""
    evidence: list[int] = []
    """The positions of the rows that decided it."""
    evidence_session: str | None = None
    """The subagent whose timeline `evidence` points into, if it is not this session's."""
    scope: Literal["partial"] | None = None


class FlaggedClaim(Struct, kw_only=True):
    """A claim that is stale, contradicted or unsupported, with its session. `position` is the closing message's row."""

    session: str
    position: int
    when: str | None
    kind: str
    verdict: Verdict
    quote: str
    reason: str
    evidence: list[int]
    """The positions of the rows that decided it."""
    evidence_session: str | None
    """The subagent whose timeline `evidence` points into, if it is not this session's."""
    source: str
    title: str
    project: str | None


class Turn(Struct, kw_only=True):
    """The work from one prompt to the agent's last word on it, with the claims made at its end."""

    seq: int
    """The `seq` of its first event."""
    closing: int | None
    """The closing message's `seq`."""
    started_at: str | None
    ended_at: str | None
    outcome: str
    """`finished`, `interrupted`, `failed` or `open`. Only a finished turn has claims."""
    claims: list[Claim]
    taken_back: bool = False
    """The user rewound the conversation to before it, so it claims nothing."""


class Closure(Struct, frozen=True):
    """The verdict on a session that has come to rest: whether its record shows that the work was done."""

    verified: bool
    reasons: int
    """How many reasons there are to doubt it."""
    why: tuple[str, ...] = ()
    """The first of those reasons, in words."""
    origin: Origin = "recorded"
