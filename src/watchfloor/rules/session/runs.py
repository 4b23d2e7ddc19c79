"""Reading what a command has printed so far, and noting its checks in the session's work and as evidence."""

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.evidence import Outcome
from watchfloor.model.values import clip
from watchfloor.rules.commands.findings import CHECKS, Found
from watchfloor.rules.commands.outcomes import outcomes
from watchfloor.rules.commands.output import hooks_were_cut, is_cut
from watchfloor.rules.commands.plans import Plan, own_checks, plan
from watchfloor.rules.commands.runners import COMPILES, MAY_INCLUDE_CHECKS, UserChecks
from watchfloor.rules.session.calls import Run
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import StepMoment
from watchfloor.rules.session.paths import project_folder, project_scope
from watchfloor.rules.session.rows import EvidenceRow
from watchfloor.rules.session.work import Work

_COMMAND_CHARACTERS = 200
_RUNNERS_WITH_MANY_SUMMARIES = ("go test", "cargo test")


class Context(Struct, gc=False):
    """Where the fold stands when it hands over an event."""

    position: int
    cwd: str
    user_checks: UserChecks
    evidence: list[EvidenceRow]
    """The rows that the fold is putting out."""
    branch: str = ""

    def plan(self, command: str) -> Plan:
        """What the command line will do, given the user's own check commands for this project."""
        if not self.user_checks:
            return plan(command)
        return plan(command, own_checks(self.user_checks, self.cwd))

    def add_evidence(self, check: Check) -> None:
        self.evidence.append(evidence_row(check, self.position))


def evidence_row(check: Check, position: int) -> EvidenceRow:
    """The row for a check, put out at `position` and linked to the call that started it."""
    started = check.at
    return EvidenceRow(
        position=position,
        link=started.position,
        at=started.time or None,
        kind=check.kind,
        text=check.command,
        outcome=check.outcome,
        detail=check.detail or None,
        check=check,
    )


def note_checks(run: Run, line: Plan, work: Work, context: Context, commit_hash: str = "") -> None:
    """Note what the run's output shows so far. Call it again whenever there is more.

    A check becomes evidence once its outcome is known, and is in `run.undecided` until then. `commit_hash` is the
    agent's own word that the line made a commit.
    """
    found_checks = outcomes(line, run.output, run.exit, ended=not run.running)
    _note_what_is_out_of_sight(run, line, found_checks, work)
    run.undecided = []
    for found in found_checks:
        name = f"{found.step} {found.kind} {found.runner}"
        if name in run.decided:
            continue
        check = _as_check(found, run, line, context, commit_hash)
        _add_to_work(check, line, work)
        if check.outcome == "unknown":
            run.undecided.append(check)
        else:
            run.decided.append(name)
            context.add_evidence(check)


def _note_what_is_out_of_sight(run: Run, line: Plan, found_checks: list[Found], work: Work) -> None:
    if line.runs_unknown:
        # `./scripts/ci.sh` hides nothing if all its output is here, with a runner's summary in it.
        if line.may_check and not _shows_its_checks(run, found_checks):
            work.note_hidden_check(run.call.moment())
        else:
            work.note_unknown_command(run.call.moment())
    elif _names_only_git(found_checks) and hooks_were_cut(run.output):
        # A pre-commit hook may have run the tests in the part of `git commit`'s output that is missing.
        work.note_hidden_check(run.call.moment())


def _shows_its_checks(run: Run, found_checks: list[Found]) -> bool:
    return any(found.kind in CHECKS for found in found_checks) and not is_cut(run.output)


def _names_only_git(found_checks: list[Found]) -> bool:
    """Whether something was found, and the command line itself names nothing but commits and pushes."""
    for found in found_checks:
        if found.kind in CHECKS and not found.announced:
            return False
    return bool(found_checks)


def _as_check(found: Found, run: Run, line: Plan, context: Context, commit_hash: str) -> Check:
    cwd = context.cwd
    outcome: Outcome = found.outcome
    detail = found.detail
    if found.kind == "commit" and commit_hash:
        # `git commit -q` prints no hash, but Claude Code may record one beside the output.
        outcome = "passed"
        detail = detail or commit_hash
    elif outcome == "passed" and _may_yet_fail(found, run):
        outcome = "unknown"
    folder = project_folder(line.folder, cwd)
    return Check(
        kind=found.kind,
        outcome=outcome,
        started=StepMoment(run.call.moment(), found.step),
        command=clip(run.call.command, _COMMAND_CHARACTERS),
        runner=found.runner,
        scope=project_scope(found.scope, folder, cwd),
        folder=folder,
        detail=detail,
        branch=context.branch,
    )


def _may_yet_fail(found: Found, run: Run) -> bool:
    # `go test ./...` prints `ok  shop/cart 0.01s` for one package while the next is still being tested.
    return run.running and run.exit is None and found.runner in _RUNNERS_WITH_MANY_SUMMARIES


def _add_to_work(check: Check, line: Plan, work: Work) -> None:
    # Agents run `git stash; pytest; git stash pop` to show that a new test fails without their fix.
    # That failure is expected, so it is neither debt nor evidence against a claim.
    if check.outcome == "failed" and _is_stashed_at(check.started.step, line, work):
        work.note_unknown_command(check.at)
        return
    # `mvn install` is listed as a build, but runs the tests as well.
    if check.runner in MAY_INCLUDE_CHECKS:
        work.note_unknown_command(check.at)
    # `cargo test` cannot pass unless the code compiles, so it backs "it builds".
    if check.outcome == "passed" and check.runner in COMPILES:
        work.add_check(replace(check, kind="build", runner=COMPILES[check.runner], scope=()))
    if not _is_repeated_commit(check, work):
        work.add_check(check)


def _is_stashed_at(step: int, line: Plan, work: Work) -> bool:
    """Whether the work was stashed when this step ran. The line's own effects have not reached `work` yet."""
    stashed = work.stashed
    for each in line.effects:
        if each.step < step and each.effect in ("stash", "unstash"):
            stashed = each.effect == "stash"
    return stashed


def _is_repeated_commit(check: Check, work: Work) -> bool:
    """A second `git commit` that fails with "nothing to commit" does not undo the one made earlier in the turn."""
    if check.kind != "commit" or not check.detail.startswith(("nothing", "no changes")):
        return False
    for earlier in reversed(work.checks):
        if earlier.kind == "commit" and earlier.outcome == "passed":
            return earlier.at.position > work.last_turn_end
    return False
