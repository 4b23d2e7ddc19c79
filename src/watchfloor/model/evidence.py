"""What was run, what was claimed, and what is left owing."""

from typing import Literal

from msgspec import Struct

Outcome = Literal["passed", "failed", "unknown"]
Origin = Literal["recorded", "derived"]
Verdict = Literal["supported", "stale", "contradicted", "unsupported", "unknown"]
FLAGGED = ("stale", "contradicted", "unsupported")

RECORDED_DEBT = {
    "admitted_intent_skip": "No permission question was put, because the user had already confirmed that very call.",
    "high_tier_double_ceremony": "The user had confirmed that very call and was asked again, as its risk tier demands.",
    "scope_fragility": "A call was refused: the operation was granted, but for other arguments.",
    "framework_gap": "The run stalled, and the model blamed something that the framework lacks.",
}
EVIDENCE_KINDS = {
    "tests": "A test run, judged by its own summary or its exit status.",
    "build": "A build or compilation.",
    "lint": "A linter or format check.",
    "types": "A type check.",
    "commit": "A commit, with its hash where it was printed.",
    "push": "A push to a remote.",
    "artifact_created": "A file or output that the agent recorded as produced.",
    "operation_ok": "An operation that the agent recorded as successful.",
    "test_passed": "A passing test that the agent recorded, or the command for it.",
} | {
    kind: f"Progress that Harnery recorded: {what}."
    for kind, what in (
        ("write", "a file was written"),
        ("test", "tests were run"),
        ("deploy", "something was deployed"),
        ("publication", "something was published"),
        ("review", "a review was made"),
        ("artifact", "an artifact was produced"),
    )
}


class Evidence(Struct, kw_only=True):
    """`seq` is the row's number in its session's timeline; `position` is what links to it."""

    seq: int
    session: str
    when: str | None
    kind: str
    reference: str
    todo: str | None
    detail: str | None
    origin: Origin
    outcome: Outcome | None
    position: int
    source: str
    title: str = ""
    project: str | None = None
    machine: str | None = None


class Debt(Struct, kw_only=True):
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


class Claim(Struct):
    kind: str
    verdict: Verdict
    quote: str
    reason: str
    evidence: list[int] = []
    evidence_session: str | None = None
    """The subagent whose timeline `evidence` points into, if it is not this session's."""


class Turn(Struct, kw_only=True):
    seq: int
    closing: int | None
    """The closing message's `seq`."""
    started_at: str | None
    ended_at: str | None
    outcome: str
    claims: list[Claim]


class Closure(Struct, frozen=True):
    verified: bool
    reasons: int
    why: tuple[str, ...] = ()
    origin: Origin = "recorded"
