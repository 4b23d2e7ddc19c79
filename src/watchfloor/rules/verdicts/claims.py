"""The verdict on a claim. Few claims deserve a flag, so whatever the record cannot settle is `unknown`."""

import re
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.evidence import Verdict
from watchfloor.rules.commands.outcomes import CHECKS, DID_NOT_RUN
from watchfloor.rules.commands.runners import FORMAT_CHECKS
from watchfloor.rules.session.work import NEVER, Check, JudgedClaim, Moment, Statement, Work

_NAMES = {
    "tests": "test run",
    "build": "build",
    "lint": "lint run",
    "types": "type check",
    "commit": "commit",
    "push": "push",
}
_HASH = re.compile(r"\b[0-9a-f]{7,40}\b")
_STAND_INS = {"build": ("types",), "types": ("build",)}
"""A compiler checks types, and a type checker is often the only build."""
LATEST_SUBAGENTS = 16
"""Older subagents are left out, so that an append costs the same however many there have been."""
_WORST_FIRST: tuple[Verdict, ...] = ("contradicted", "unsupported", "stale", "unknown", "supported")


class Subagent(Struct):
    """A subagent's work, to be read together with its parent's."""

    session: str
    started_at: float
    last_at: float
    work: Work


def judge(said: Statement, work: Work, at: Moment) -> JudgedClaim:
    judged = min((_one(said, kind, work, at) for kind in said.about), key=lambda j: _WORST_FIRST.index(j.verdict))
    if work.delegated != NEVER:
        kinds = {*said.about, *(other for kind in said.about for other in _STAND_INS.get(kind, ()))}
        latest = list({check.kind: check for check in work.checks if check.kind in kinds}.values())
        judged.ground = Work(
            latest,
            dict(list(work.edits.items())[-3:]),
            work.last_unknown_command,
            work.last_hidden_check,
            work.delegated,
        )
    return judged


def _one(said: Statement, kind: str, work: Work, at: Moment) -> JudgedClaim:
    name, hidden = _NAMES[kind], max(work.last_hidden_check, work.delegated)
    check = _deciding(kind, said.quote.lower(), work)
    if check is None:
        if max(work.last_unknown_command, work.delegated) != NEVER:
            by = "a subagent" if work.delegated > work.last_unknown_command else "a script or tool"
            return JudgedClaim(said, at, "unknown", f"The record shows no {name}, but {by} may have made one.")
        if kind in ("build", "types", "lint") and any(c.kind in CHECKS and not c.runner for c in work.checks):
            return JudgedClaim(said, at, "unknown", f"The record shows no {name}, but a task may have included one.")
        if kind not in CHECKS and work.rewrote_history:
            return JudgedClaim(
                said, at, "unknown", f"The record shows no {name}, but another command may have made one."
            )
        return JudgedClaim(said, at, "unsupported", f"The record shows no {name} in this session.")

    def verdict(verdict: Verdict, reason: str) -> JudgedClaim:
        return JudgedClaim(said, at, verdict, reason, [check.at[1]], check.session)

    detail = f" ({check.detail})" if check.detail else ""
    if check.outcome == "unknown":
        return verdict("unknown", f"The record does not show how the last {name} ended.")
    if check.outcome == "failed":
        if hidden > check.at:
            return verdict("unknown", f"The last {name} in sight failed, but a later step may have repeated it.")
        if said.hedged:
            return verdict("unknown", f"The last {name} failed{detail}, and the message itself mentions failures.")
        return verdict("contradicted", f"The last {name} failed{detail}.")
    if kind in CHECKS and (edited := work.edited_after(check)):
        if hidden > work.edits[edited[-1]][0]:
            return verdict(
                "unknown", f"{edited[-1]} was edited after the last {name} in sight; a later step may have repeated it."
            )
        return verdict("stale", f"The last {name} passed; {edited[-1]} was edited after it.")
    if kind == "push" and any(
        c.kind == "commit" and c.outcome == "passed" and c.order() > check.order() for c in work.checks
    ):
        return verdict("unknown", "The last push succeeded, but a commit was made after it.")
    named, made = _HASH.search(said.quote), _HASH.search(check.detail)
    if kind == "commit" and named and made and named[0][:7] != made[0][:7] and work.edited_after(check):
        return verdict("unknown", f"The last commit in sight is {made[0]}, and source was edited after it.")
    return verdict("supported", f"The last {name} {'passed' if kind in CHECKS else 'succeeded'}{detail}.")


def _deciding(kind: str, quote: str, work: Work) -> Check | None:
    kinds = (kind, *_STAND_INS.get(kind, ()))
    fitting = [c for c in work.checks if c.kind == kind or (c.kind in kinds and c.outcome == "passed")]
    fitting = [check for check in fitting if check.runner not in FORMAT_CHECKS] or fitting
    # A mistyped command does not overrule a result.
    if any(check.outcome != "unknown" and check.detail != DID_NOT_RUN for check in fitting):
        fitting = [check for check in fitting if check.detail != DID_NOT_RUN]
    fitting = [check for check in fitting if check.runner and check.runner in quote] or fitting
    if not fitting:
        return None
    # A run with no known end that began before the last edit cannot have covered that edit either.
    known = [check for check in fitting if check.outcome != "unknown"]
    if known and known[-1].outcome == "passed" and kind in CHECKS and work.edited_after(fitting[-1]):
        fitting = known
    # One command line may have run several of the kind, and then any failure counts.
    together = [check for check in fitting if check.at == fitting[-1].at]
    return min(reversed(together), key=lambda check: ("failed", "passed", "unknown").index(check.outcome))


def with_subagents(work: Work, subagents: Sequence[Subagent]) -> Work:
    """The work of a session and its subagents as one."""
    joined = replace(work, checks=[], edits={})
    checks = work.checks + [replace(check, session=h.session) for h in subagents for check in h.work.checks]
    for check in sorted(checks, key=Check.order):
        joined.add(check)
    edits = [item for each in (work, *(helper.work for helper in subagents)) for item in each.edits.items()]
    joined.edits = dict(sorted(dict(sorted(edits, key=lambda item: item[1])).items(), key=lambda item: item[1]))
    for helper in subagents:
        joined.lost_sight(helper.work.last_unknown_command, likely=False)
        joined.lost_sight(max(helper.work.last_hidden_check, helper.work.delegated), likely=True)
    if any(helper.last_at >= work.delegated[0] for helper in subagents):
        joined.delegated = NEVER
    return joined


def rejudge(claim: JudgedClaim, subagents: Sequence[Subagent]) -> JudgedClaim:
    """Judge again with the subagents that had finished when the claim was made."""
    before = [helper for helper in subagents if helper.started_at <= claim.at[0]][-LATEST_SUBAGENTS:]
    if claim.ground is None or not before or any(helper.last_at > claim.at[0] for helper in before):
        return claim
    judged = judge(claim.said, with_subagents(claim.ground, before), claim.at)
    # Not every subagent's records need be at hand, so the absence of a run proves nothing.
    return claim if judged.verdict == "unsupported" else judged
