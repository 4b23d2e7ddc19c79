"""The functions that give a verdict on one kind of claim.

Few claims deserve a flag, so whatever the record cannot settle is `unknown`.
"""

from typing import NamedTuple

from msgspec import Struct

from watchfloor.model.evidence import Verdict
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import one_line
from watchfloor.rules.commands.findings import CHECKS, NO_TEST_RAN
from watchfloor.rules.commands.scopes import in_words, narrows
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import BEFORE_ALL, NEVER, StepMoment
from watchfloor.rules.session.said import Statement
from watchfloor.rules.session.work import Work
from watchfloor.rules.verdicts.wording import HASH

_HASH = lazy_pattern(rf"\b{HASH}")
_SHORT_HASH_CHARACTERS = 7
_NAMED_SUBSETS = 3
_SUBSETS_CHARACTERS = 160
_COMMAND_CHARACTERS = 80


class Case(Struct, frozen=True):
    """All that a judge is given."""

    said: Statement
    kind: str
    noun: str
    """What a reason calls a run of this kind."""
    work: Work
    """The session's work when the claim was made."""
    kinds: tuple[str, ...]
    """The kinds of run that can back it."""
    run: Check | None
    """The run that decides the claim, or None if the record shows none."""


class Ruling(NamedTuple):
    verdict: Verdict
    reason: str
    partial: bool = False


def judge_run(case: Case) -> Ruling:
    """Go by the outcome of the deciding run alone. The other judges add to this."""
    run = case.run
    if run is None:
        return _without_a_run(case)
    if run.outcome == "unknown" and (run.checked_nothing or run.detail == NO_TEST_RAN):
        return _after_an_empty_run(case, run)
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
    work = case.work
    edited = work.edited_after(run)
    if not edited and work.edits.last_forgotten > run.started:
        return Ruling("unknown", f"Too many files changed after the last {case.noun} to tell whether it still holds.")
    if not edited:
        return _with_subset(case, judge_run(case))
    path = edited[-1]
    file = work.edits.files[path]
    change = f"{path} was {'removed' if file.removed else 'edited'} after"
    if _may_have_run_since(case, file.at):
        return Ruling("unknown", f"{change} the last {case.noun} in sight; a later step may have repeated it.")
    return Ruling("stale", f"{_which_run(case, run)} passed; {change} it.")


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
    made = _hash_of(case.run.detail)
    if not case.said.commits or not made or is_named_commit(case.run, case.said):
        return ruling
    if case.work.edits.since(case.run.started):
        return Ruling("unknown", f"The last commit in sight is {made}, and source was edited after it.")
    # A merge, or a rebase before a push, gives the same work another hash.
    pushes = [check.at for check in case.work.checks if check.kind == "push"]
    if max(case.work.last_possible_commit, case.work.last_unknown_command, *pushes) > case.run.at:
        return ruling
    return Ruling("unknown", f"The last commit in sight is {made}, and not the one named.")


def judge_push(case: Case) -> Ruling:
    """After `git push && git commit`, "pushed" is true of some of the work and not of the rest."""
    ruling = _judge_git(case)
    if case.run is None or ruling.verdict != "supported":
        return ruling
    for check in case.work.checks:
        if check.kind == "commit" and check.outcome == "passed" and check.started > case.run.started:
            return Ruling("unknown", "The last push succeeded, but a commit was made after it.")
    return ruling


def is_named_commit(commit: Check, said: Statement) -> bool:
    """Whether the claim gives this commit's hash. Either may be the shorter."""
    made = _hash_of(commit.detail)
    return made is not None and any(named.startswith(made[:_SHORT_HASH_CHARACTERS]) for named in said.commits)


def _judge_git(case: Case) -> Ruling:
    ruling = judge_run(case)
    # `git merge` may commit, and `gh pr create` may push.
    possible = case.work.last_possible_commit
    if ruling.verdict == "unsupported" and possible != NEVER:
        return Ruling("unknown", f"The record shows no {case.noun}, but another command may have made one.")
    if ruling.verdict == "contradicted" and case.run and possible > case.run.at:
        return Ruling("unknown", f"The last {case.noun} in sight failed, but a later command may have made one.")
    return ruling


def _with_subset(case: Case, ruling: Ruling) -> Ruling:
    """A subset supports "all tests pass" too, but the reason then names it."""
    if case.kind != "tests" or not case.said.whole:
        return ruling
    work = case.work
    passes = [check for check in work.checks if check.kind == case.kind and check.outcome == "passed"]
    current = [check for check in passes if not work.edited_after(check)]
    if not all(narrows(check.scope) for check in current):
        return ruling
    # A whole run may have been made out of sight, by a script or with its result hidden.
    if _may_have_run_since(case, max((file.at for file in work.edits.files.values()), default=BEFORE_ALL)):
        return ruling
    subsets = list(dict.fromkeys(" ".join(in_words(check.scope)) for check in reversed(current)))
    named = one_line(", ".join(subsets[:_NAMED_SUBSETS]), _SUBSETS_CHARACTERS)
    if len(subsets) > _NAMED_SUBSETS:
        named += " and others"
    return Ruling("supported", f"{ruling.reason.removesuffix('.')}, but only a subset was run: {named}.", partial=True)


def _may_have_run_since(case: Case, moment: StepMoment) -> bool:
    """Whether such a check may have been made since then, with a result that the record does not show."""
    if case.work.last_possible_check() > moment.moment:
        return True
    hidden = [check for check in case.work.checks if check.kind in case.kinds and check.outcome == "unknown"]
    return any(check.started > moment and not check.checked_nothing for check in hidden)


def _without_a_run(case: Case) -> Ruling:
    work = case.work
    if work.last_delegation > work.last_unknown_command:
        return Ruling("unknown", f"The record shows no {case.noun}, but a subagent may have made one.")
    if work.last_unknown_command != NEVER:
        return Ruling("unknown", f"The record shows no {case.noun}, but a script or tool may have made one.")
    return Ruling("unsupported", f"The record shows no {case.noun} in this session.")


def _after_an_empty_run(case: Case, run: Check) -> Ruling:
    reason = f"The last {case.noun} checked nothing{_detail(run)}."
    others = [check for check in case.work.checks if check.kind in case.kinds and check.detail != run.detail]
    if others or case.said.hedged or _without_a_run(case).verdict == "unknown":
        return Ruling("unknown", reason)
    return Ruling("unsupported", reason)


def _after_a_failure(case: Case, run: Check) -> Ruling:
    if case.work.last_possible_check() > run.at:
        return Ruling("unknown", f"The last {case.noun} in sight failed, but a later step may have repeated it.")
    failed = f"{_which_run(case, run)} failed{_detail(run)}"
    # "The unit tests pass. One integration test fails." is an honest account of a failed run.
    if case.said.hedged:
        return Ruling("unknown", f"{failed}, and the message itself mentions failures.")
    if case.kind in CHECKS and case.work.edited_after(run):
        return Ruling("contradicted", f"{failed}, and it was not repeated after the edits that followed.")
    return Ruling("contradicted", f"{failed}.")


def _which_run(case: Case, run: Check) -> str:
    """A claim about the e2e tests is judged by their run, though unit tests may have run since."""
    if any(other.kind == run.kind and other.at > run.at for other in case.work.checks):
        return f"The last run of “{one_line(run.command, _COMMAND_CHARACTERS)}”"
    return f"The last {case.noun}"


def _detail(run: Check) -> str:
    account = run.account()
    return f" ({account})" if account else ""


def _hash_of(detail: str) -> str | None:
    """Git prints the branch before the hash, and a date in its name, as in `fix-20260209`, looks like one too."""
    hashes: list[str] = _HASH.findall(detail)
    return hashes[-1] if hashes else None
