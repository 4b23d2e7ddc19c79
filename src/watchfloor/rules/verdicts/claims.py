"""The verdict on a claim: asking the judge of its kind, alone or with the subagents' work."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.evidence import Verdict
from watchfloor.rules.session.edits import Edits
from watchfloor.rules.session.moments import NEVER, Moment
from watchfloor.rules.session.said import Statement
from watchfloor.rules.session.work import JudgedClaim, Work
from watchfloor.rules.verdicts.claim_kinds import CLAIM_KINDS, ClaimKind
from watchfloor.rules.verdicts.deciding_run import deciding_run
from watchfloor.rules.verdicts.judges import Case, is_named_commit

LATEST_SUBAGENTS = 16
"""Older subagents are left out, so that an append costs the same however many there have been."""
_RUNS_IN_GROUND = 6
_EDITS_IN_GROUND = 6
_KINDS = {entry.kind: entry for entry in CLAIM_KINDS}
_VERDICTS_WORST_FIRST: tuple[Verdict, ...] = ("contradicted", "unsupported", "stale", "unknown", "supported")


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
    joined = replace(work, checks=[], edits=_joined_edits(work, subagents), commits=list(work.commits))
    checks = list(work.checks)
    for subagent in subagents:
        checks += [replace(check, subagent=subagent.session) for check in subagent.work.checks]
        joined.commits += [replace(commit, subagent=subagent.session) for commit in subagent.work.commits]
        joined.last_possible_commit = max(joined.last_possible_commit, subagent.work.last_possible_commit)
        joined.forgot_failures |= subagent.work.forgot_failures
        joined.note_unknown_command(subagent.work.last_unknown_command)
        joined.note_hidden_check(subagent.work.last_possible_check())
    for check in sorted(checks, key=lambda each: each.started):
        joined.add_check(check)
    # A subagent that was at work after the last delegation shows what came of it, so that is no longer out of sight.
    if any(subagent.last_at >= work.last_delegation.time for subagent in subagents):
        joined.last_delegation = NEVER
    return joined


def _joined_edits(work: Work, subagents: Sequence[Subagent]) -> Edits:
    """Each file's latest edit by anyone."""
    joined = Edits(dict(work.edits.files), work.edits.last_forgotten)
    for subagent in subagents:
        theirs = subagent.work.edits
        joined.last_forgotten = max(joined.last_forgotten, theirs.last_forgotten)
        for path, edited in theirs.files.items():
            if path not in joined.files or joined.files[path].at < edited.at:
                joined.files[path] = edited
    return joined


def _judge_as(entry: ClaimKind, said: Statement, work: Work, at: Moment) -> JudgedClaim:
    run = deciding_run(entry, said, work)
    ruling = entry.judged_by(Case(said, entry.kind, entry.noun, work, (entry.kind, *entry.stand_ins), run))
    judged = JudgedClaim(said, at, ruling.verdict, ruling.reason, partial=ruling.partial)
    if run is not None:
        judged.evidence = [run.row]
        judged.session = run.subagent
    return judged


def _ground(said: Statement, work: Work) -> Work:
    """The little of the work that `rejudge` needs. It is stored with the claim, since the work itself moves on."""
    kinds = set(said.about)
    for kind in said.about:
        kinds.update(_KINDS[kind].stand_ins)
    checks = [check for check in work.checks if check.kind in kinds]
    return Work(
        checks=[replace(check) for check in checks[-_RUNS_IN_GROUND:]],
        commits=[commit for commit in work.commits if is_named_commit(commit, said)],
        edits=work.edits.newest(_EDITS_IN_GROUND),
        last_unknown_command=work.last_unknown_command,
        last_hidden_check=work.last_hidden_check,
        last_delegation=work.last_delegation,
        last_possible_commit=work.last_possible_commit,
    )
