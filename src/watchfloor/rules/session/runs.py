"""Reading what a command has printed so far, and noting its checks in the session's work and as evidence."""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.config import UserChecks
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import clip
from watchfloor.rules.commands.arguments import unwrap
from watchfloor.rules.commands.failures import explain_failure
from watchfloor.rules.commands.findings import CHECKS, Found
from watchfloor.rules.commands.outcomes import outcomes
from watchfloor.rules.commands.output import hooks_were_cut, is_cut
from watchfloor.rules.commands.plans import Plan, Step, own_checks, plan
from watchfloor.rules.commands.runners import COMPILES, MAY_INCLUDE_CHECKS
from watchfloor.rules.commands.scopes import is_path, widened
from watchfloor.rules.session.calls import Call, Run
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import StepMoment
from watchfloor.rules.session.paths import is_temporary, path_from, project_path
from watchfloor.rules.session.rows import EvidenceRow, Rows
from watchfloor.rules.session.work import Work

_COMMAND_CHARACTERS = 200
_RUNNERS_WITH_MANY_SUMMARIES = ("go test", "cargo test")
_MEANS_THE_SAME = ("run", "run-script", "-s", "--silent")
"""With these words or without, it is one task: `npm test`, `npm run -s test`."""
_WITH_OTHER_RULES = lazy_pattern(r" --(?:no-config|no-eslintrc|isolated)\b| (?:-c|--config)[= ](?:/tmp/|/dev/null)")
_SKIPS_HOOKS = lazy_pattern(r"--no-verify|commit -a?n\b|(?:HUSKY|LEFTHOOK|HK)=0|\bSKIP=|core\.hooksPath")


class Context(Struct, gc=False):
    """Where the fold stands when it hands over an event."""

    position: int
    cwd: str
    user_checks: UserChecks
    rows: Rows
    """The rows that the fold is putting out."""
    branch: str = ""

    def plan(self, command: str) -> Plan:
        """What the command line will do, given the user's own check commands for this project."""
        if not self.user_checks:
            return plan(command)
        return plan(command, own_checks(self.user_checks, self.cwd))

    def add_evidence(self, check: Check) -> None:
        self.rows.evidence.append(evidence_row(check, self.position))


def evidence_row(check: Check, position: int) -> EvidenceRow:
    """The row for a check, put out at `position` and linked to the row that holds its result."""
    started = check.at
    return EvidenceRow(
        position=position,
        link=check.row,
        at=started.time or None,
        kind=check.kind,
        text=check.command,
        outcome=check.outcome,
        detail=check.account() or None,
        check=check,
    )


def folder_of_step(call: Call, line: Plan, step: int, cwd: str) -> str:
    """Where a step of the call's command line ran, as seen from the project's folder."""
    return path_from(project_path(call.cwd, cwd), line.steps[step].folder, cwd)


def note_checks(run: Run, line: Plan, work: Work, context: Context, commit_hash: str = "") -> list[Found]:
    """Note what the run's output shows so far, and return that. Call it again whenever there is more.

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
        if check.outcome == "unknown" or run.unread:
            run.undecided.append(check)
        else:
            run.decided.append(name)
            context.add_evidence(check)
    if not run.running:
        _note_passed_hosts(run, line, found_checks, work, context)
    return found_checks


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
    folder = folder_of_step(run.call, line, found.step, context.cwd)
    step = line.steps[found.step]
    check = Check(
        kind=found.kind,
        outcome=found.outcome,
        started=StepMoment(run.call.moment(), found.step),
        command=clip(found.command or run.call.command, _COMMAND_CHARACTERS),
        runner=found.runner,
        scope=_project_scope(found.scope, folder, context.cwd),
        folder=folder,
        detail=found.detail,
        branch=context.branch,
        shown=run.shown,
        subject=clip(found.subject, _COMMAND_CHARACTERS),
    )
    if found.announced or step.program.runner is None:
        check.host = _as_host(step)
    if found.kind == "commit" and commit_hash:
        # `git commit -q` prints no hash, but Claude Code may record one beside the output.
        check.outcome = "passed"
        check.detail = found.detail if found.outcome == "passed" and found.detail else commit_hash
    elif found.outcome == "passed" and _may_yet_fail(found, run):
        check.outcome = "unknown"
    elif found.outcome == "failed":
        check.failure = explain_failure(found.kind, found.output)
    return check


def _as_host(step: Step) -> str:
    """The step's command in a form that is the same each time that it runs the same checks."""
    if step.program.runner:
        return step.program.runner.name  # A commit's hooks do not depend on its message.
    words = [word for word in unwrap(step.part.words) if word not in _MEANS_THE_SAME]
    return clip(" ".join(words), _COMMAND_CHARACTERS)


def _note_passed_hosts(run: Run, line: Plan, found_checks: list[Found], work: Work, context: Context) -> None:
    """`npm run verify | tail` shows only its last check. If it has passed, so have those that failed in it before."""
    hosts = {check.host for check in work.checks if check.host}
    if not hosts:
        return
    for index, step in enumerate(line.steps):
        if step.program.role in ("harmless", "format") or _as_host(step) not in hosts:
            continue
        if not _has_passed(index, step, found_checks, run.exit) or _is_stashed_at(index, line, work):
            continue
        is_git = step.program.runner is not None
        if is_git and _SKIPS_HOOKS.search(run.call.command):
            continue
        # A hook may check only what is staged, so what it ran once it need not have run again.
        if is_git and (step.part.piped or step.part.writes):
            work.note_hidden_check(run.call.moment())
        folder = folder_of_step(run.call, line, index, context.cwd)
        started = StepMoment(run.call.moment(), index)
        work.repeat_hosted(_as_host(step), folder, started, run.shown, passes_too=not is_git)


def _has_passed(index: int, step: Step, found_checks: list[Found], exit: int | None) -> bool:
    outcomes_of_step = {found.outcome for found in found_checks if found.step == index}
    if outcomes_of_step:
        return outcomes_of_step == {"passed"} and not (exit and step.part.decisive)
    return exit == 0 and step.part.decisive


def _may_yet_fail(found: Found, run: Run) -> bool:
    # `go test ./...` prints `ok  shop/cart 0.01s` for one package while the next is still being tested.
    return run.running and run.exit is None and found.runner in _RUNNERS_WITH_MANY_SUMMARIES


def _add_to_work(check: Check, line: Plan, work: Work) -> None:
    check.stashed = check.kind in CHECKS and _is_stashed_at(check.started.step, line, work)
    if _says_nothing_of_the_work(check, line):
        work.note_unknown_command(check.at)
        return
    # `mvn install` is listed as a build, but runs the tests as well.
    if check.runner in MAY_INCLUDE_CHECKS:
        work.note_unknown_command(check.at)
    # `cargo test` cannot pass unless the code compiles, so it backs "it builds".
    if check.outcome == "passed" and check.runner in COMPILES:
        work.add_check(replace(check, kind="build", runner=COMPILES[check.runner], scope=widened(check.scope)))
    if check.kind == "commit" and check.outcome == "passed":
        work.note_commit(check)
    if not _is_repeated_commit(check, work):
        work.add_check(check)


def _says_nothing_of_the_work(check: Check, line: Plan) -> bool:
    if check.stashed:
        # Agents run `git stash; pytest; git stash pop` to see how the tests fare without their change.
        is_popped = any(each.effect == "unstash" and each.step > check.started.step for each in line.effects)
        return is_popped or check.outcome != "passed"
    if check.outcome != "failed":
        return False
    # A failure in `/tmp/repro`, or by other rules than the project's, is an experiment's.
    return is_temporary(check.folder) or _WITH_OTHER_RULES.search(check.command) is not None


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


@lru_cache(maxsize=512)  # Agents run the same few commands over and over.
def _project_scope(scope: tuple[str, ...], folder: str, cwd: str) -> tuple[str, ...]:
    """The arguments that narrow a check which ran in `folder`, with their paths as seen from the project's folder.

    So `cd tests && pytest ./test_tax.py` has the same scope as `pytest tests/test_tax.py`.
    """
    words = []
    for word in scope:
        if is_path(word):
            word = path_from(folder, word, cwd)
        if word:
            words.append(word)
    return tuple(words)
