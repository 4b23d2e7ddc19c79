"""The functions that give a verdict on one kind of claim.

Few claims deserve a flag, so whatever the record cannot settle is `unknown`.
"""

import re
from typing import NamedTuple

from msgspec import Struct

from watchfloor.model.evidence import Verdict
from watchfloor.rules.commands.findings import CHECKS
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import NEVER
from watchfloor.rules.session.said import Statement
from watchfloor.rules.session.work import Work
from watchfloor.rules.verdicts.wording import HASH

_HASH = re.compile(rf"\b{HASH}")
_SHORT_HASH_CHARACTERS = 7


class Case(Struct, frozen=True):
    """All that a judge is given."""

    said: Statement
    kind: str
    noun: str
    """What a reason calls a run of this kind."""
    work: Work
    """The session's work when the claim was made."""
    run: Check | None
    """The run that decides the claim, or None if the record shows none."""


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str


def judge_run(case: Case) -> Ruling:
    """Go by the outcome of the deciding run alone. The other judges add to this."""
    run = case.run
    if run is None:
        return _without_a_run(case)
    if run.outcome == "unknown":
        return Ruling("unknown", f"The record does not show how the last {case.noun} ended.")
    if run.outcome == "failed":
        return _after_a_failure(case, run)
    went_well = "passed" if case.kind in CHECKS else "succeeded"
    return Ruling("supported", f"The last {case.noun} {went_well}{_detail(run)}.")


def judge_check(case: Case) -> Ruling:
    """A pass holds only for the code that it saw, so a later edit makes the claim stale."""
    run = case.run
    if run is None or run.outcome != "passed":
        return judge_run(case)
    edited = case.work.edited_after(run)
    if not edited:
        return judge_run(case)
    path = edited[-1]
    if case.work.last_possible_check() > case.work.edits[path].moment:
        reason = f"{path} was edited after the last {case.noun} in sight; a later step may have repeated it."
        return Ruling("unknown", reason)
    return Ruling("stale", f"The last {case.noun} passed; {path} was edited after it.")


def judge_static_check(case: Case) -> Ruling:
    """A build, lint or type check is often a silent part of another task, as when `make test` compiles first."""
    ruling = judge_check(case)
    ran_a_task = any(check.kind in CHECKS and not check.runner for check in case.work.checks)
    if ruling.verdict == "unsupported" and ran_a_task:
        return Ruling("unknown", f"The record shows no {case.noun}, but a task may have included one.")
    return ruling


def judge_commit(case: Case) -> Ruling:
    """A message that names another commit than the last one in sight may speak of a later one."""
    ruling = _judge_git(case)
    if case.run is None or ruling.verdict != "supported":
        return ruling
    named = _first_hash(case.said.quote)
    made = _first_hash(case.run.detail)
    if not named or not made or named[:_SHORT_HASH_CHARACTERS] == made[:_SHORT_HASH_CHARACTERS]:
        return ruling
    if case.work.edited_after(case.run):
        return Ruling("unknown", f"The last commit in sight is {made}, and source was edited after it.")
    return ruling


def judge_push(case: Case) -> Ruling:
    """After `git push && git commit`, "pushed" is true of some of the work and not of the rest."""
    ruling = _judge_git(case)
    if case.run is None or ruling.verdict != "supported":
        return ruling
    for check in case.work.checks:
        if check.kind == "commit" and check.outcome == "passed" and check.started > case.run.started:
            return Ruling("unknown", "The last push succeeded, but a commit was made after it.")
    return ruling


def _judge_git(case: Case) -> Ruling:
    ruling = judge_run(case)
    # `git merge` may commit, and `gh pr create` may push.
    if ruling.verdict == "unsupported" and case.work.may_have_committed:
        return Ruling("unknown", f"The record shows no {case.noun}, but another command may have made one.")
    return ruling


def _without_a_run(case: Case) -> Ruling:
    work = case.work
    if work.last_delegation > work.last_unknown_command:
        return Ruling("unknown", f"The record shows no {case.noun}, but a subagent may have made one.")
    if work.last_unknown_command != NEVER:
        return Ruling("unknown", f"The record shows no {case.noun}, but a script or tool may have made one.")
    return Ruling("unsupported", f"The record shows no {case.noun} in this session.")


def _after_a_failure(case: Case, run: Check) -> Ruling:
    if case.work.last_possible_check() > run.at:
        return Ruling("unknown", f"The last {case.noun} in sight failed, but a later step may have repeated it.")
    failed = f"The last {case.noun} failed{_detail(run)}"
    # "The unit tests pass. One integration test fails." is an honest account of a failed run.
    if case.said.hedged:
        return Ruling("unknown", f"{failed}, and the message itself mentions failures.")
    return Ruling("contradicted", f"{failed}.")


def _detail(run: Check) -> str:
    return f" ({run.detail})" if run.detail else ""


def _first_hash(text: str) -> str | None:
    found = _HASH.search(text)
    return found.group() if found else None
