"""The verdict on a claim: choosing the run that decides it, and asking the judge of its kind."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.evidence import Outcome, Verdict
from watchfloor.rules.commands.findings import CHECKS, DID_NOT_RUN
from watchfloor.rules.commands.runners import FORMAT_CHECKS
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import NEVER, Moment, StepMoment
from watchfloor.rules.session.said import Statement
from watchfloor.rules.session.work import JudgedClaim, Work
from watchfloor.rules.verdicts.claim_kinds import CLAIM_KINDS, ClaimKind
from watchfloor.rules.verdicts.judges import Case

LATEST_SUBAGENTS = 16
"""Older subagents are left out, so that an append costs the same however many there have been."""
_EDITS_IN_GROUND = 3
_KINDS = {entry.kind: entry for entry in CLAIM_KINDS}
_VERDICTS_WORST_FIRST: tuple[Verdict, ...] = ("contradicted", "unsupported", "stale", "unknown", "supported")
_OUTCOMES_WEIGHTIEST_FIRST: tuple[Outcome, ...] = ("failed", "passed", "unknown")


class Subagent(Struct):
    """A subagent's work, to be read together with its parent's."""

    session: str
    started_at: float
    last_at: float
    work: Work


def judge_all(statements: Sequence[Statement], work: Work, at: Moment) -> list[JudgedClaim]:
    """The claims of a closing message that was written at `at`, each with its verdict."""
    return [judge(said, work, at) for said in statements if _is_a_claim(said, work)]


def _is_a_claim(said: Statement, work: Work) -> bool:
    """In a turn that ran no tests, "All green" speaks of something else, such as the checks of a pull request."""
    if not said.implied:
        return True
    return any(check.kind in said.about and check.at.position > work.last_turn_end for check in work.checks)


def judge(said: Statement, work: Work, at: Moment) -> JudgedClaim:
    """The verdict on a claim made at `at`. One that speaks of several kinds of run gets the worst of their verdicts."""
    candidates = [_judge_as(_KINDS[kind], said, work, at) for kind in said.about]
    judged = min(candidates, key=lambda each: _VERDICTS_WORST_FIRST.index(each.verdict))
    if work.last_delegation != NEVER:
        judged.ground = _ground(said, work)
    return judged


def rejudge(claim: JudgedClaim, subagents: Sequence[Subagent]) -> JudgedClaim:
    """Judge a claim again, in the light of the subagents that had started before it. They are given oldest first."""
    if claim.ground is None:
        return claim
    started = [subagent for subagent in subagents if subagent.started_at <= claim.at.time]
    latest = started[-LATEST_SUBAGENTS:]
    # Only a subagent's final work is stored. If it went on after the claim, what it had done by then is not known.
    if not latest or any(subagent.last_at > claim.at.time for subagent in latest):
        return claim
    judged = judge(claim.said, with_subagents(claim.ground, latest), claim.at)
    # Not every subagent's records need be at hand, so the absence of a run proves nothing.
    if judged.verdict == "unsupported":
        return claim
    return judged


def with_subagents(work: Work, subagents: Sequence[Subagent]) -> Work:
    """The work of a session and its subagents as one."""
    joined = replace(work, checks=[], edits=_joined_edits(work, subagents))
    checks = list(work.checks)
    for subagent in subagents:
        checks += [replace(check, subagent=subagent.session) for check in subagent.work.checks]
        joined.note_unknown_command(subagent.work.last_unknown_command)
        joined.note_hidden_check(subagent.work.last_possible_check())
    for check in sorted(checks, key=lambda each: each.started):
        joined.add_check(check)
    # A subagent that was at work after the last delegation shows what came of it, so that is no longer out of sight.
    if any(subagent.last_at >= work.last_delegation.time for subagent in subagents):
        joined.last_delegation = NEVER
    return joined


def _joined_edits(work: Work, subagents: Sequence[Subagent]) -> dict[str, StepMoment]:
    """Each file's latest edit by anyone, oldest first."""
    edits = list(work.edits.items())
    for subagent in subagents:
        edits += subagent.work.edits.items()
    latest = dict(sorted(edits, key=_time_of_edit))
    # A dictionary keeps a file in the place of its first edit, so it has to be sorted again.
    return dict(sorted(latest.items(), key=_time_of_edit))


def _time_of_edit(edit: tuple[str, StepMoment]) -> StepMoment:
    _, at = edit
    return at


def _judge_as(entry: ClaimKind, said: Statement, work: Work, at: Moment) -> JudgedClaim:
    run = _deciding_run(entry, said, work)
    ruling = entry.judged_by(Case(said, entry.kind, entry.noun, work, run))
    if run is None:
        return JudgedClaim(said, at, ruling.verdict, ruling.reason)
    return JudgedClaim(said, at, ruling.verdict, ruling.reason, evidence=[run.at.position], session=run.subagent)


def _deciding_run(entry: ClaimKind, said: Statement, work: Work) -> Check | None:
    """The run that the claim most likely speaks of: the latest that fits."""
    runs = _fitting_runs(entry, said, work)
    if not runs:
        return None
    # After a pass, a run with a hidden result and then an edit, the claim is stale whatever that result was.
    known = [run for run in runs if run.outcome != "unknown"]
    last_known_passed = bool(known) and known[-1].outcome == "passed"
    if last_known_passed and entry.kind in CHECKS and work.edited_after(runs[-1]):
        runs = known
    # One command line may run several of the kind, as `pytest; npx vitest run` does. Then any failure counts.
    last_line = runs[-1].at
    together = [run for run in reversed(runs) if run.at == last_line]
    return min(together, key=lambda run: _OUTCOMES_WEIGHTIEST_FIRST.index(run.outcome))


def _fitting_runs(entry: ClaimKind, said: Statement, work: Work) -> list[Check]:
    runs = []
    for check in work.checks:
        stands_in = check.kind in entry.stand_ins and check.outcome == "passed"
        if check.kind == entry.kind or stands_in:
            runs.append(check)
    # "Lint is clean" speaks of `eslint`, and not of a later `prettier --check`.
    runs = _prefer(runs, lambda run: run.runner not in FORMAT_CHECKS)
    # A mistyped command, such as `pytest tests/tset.py`, does not overrule a result.
    really_ran = [run for run in runs if run.detail != DID_NOT_RUN]
    if any(run.outcome != "unknown" for run in really_ran):
        runs = really_ran
    # "pytest passes" says nothing of a later run of vitest.
    quote = said.quote.lower()
    return _prefer(runs, lambda run: bool(run.runner) and run.runner in quote)


def _prefer(runs: list[Check], is_better: Callable[[Check], bool]) -> list[Check]:
    """The better runs if there are any, and otherwise all of them."""
    return [run for run in runs if is_better(run)] or runs


def _ground(said: Statement, work: Work) -> Work:
    """The little of the work that `rejudge` needs. It is stored with the claim, since the work itself moves on."""
    kinds = set(said.about)
    for kind in said.about:
        kinds.update(_KINDS[kind].stand_ins)
    latest_of_kind = {check.kind: check for check in work.checks if check.kind in kinds}
    return Work(
        checks=list(latest_of_kind.values()),
        edits=work.newest_edits(_EDITS_IN_GROUND),
        last_unknown_command=work.last_unknown_command,
        last_hidden_check=work.last_hidden_check,
        last_delegation=work.last_delegation,
    )
