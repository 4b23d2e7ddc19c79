"""Outcomes that a check's own words do not give, worked out from `&&`, the exit status, and silence.

Functions here change the checks in `found`.
"""

from msgspec import Struct

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.findings import CHECKS, DID_NOT_RUN, NO_TEST_RAN, NOT_FOUND, Found
from watchfloor.rules.commands.markers import Marker, printed_statuses
from watchfloor.rules.commands.output import is_cut
from watchfloor.rules.commands.pieces import Piece
from watchfloor.rules.commands.plans import Plan, Step
from watchfloor.rules.commands.progress import complaining_steps, may_fail_line, steps_stopped_by
from watchfloor.rules.commands.refusals import lacks_program, ran_no_tests, was_refused
from watchfloor.rules.commands.runners import QUIET_RUNNERS
from watchfloor.rules.commands.silence import passed_in_silence, shows_its_end
from watchfloor.rules.commands.summaries import first_failed_test
from watchfloor.rules.commands.tasks import echoed_commands, ends_well, says_all_passed, says_task_failed

_NOT_THE_CHECKS_STATUS = (
    124,  # `timeout` ended it.
    126,  # It is not executable.
    127,  # It was not found.
    130,  # SIGINT
    137,  # SIGKILL
    141,  # SIGPIPE, as from `| head` after `set -o pipefail`.
    143,  # SIGTERM
)
_SHORT_OUTPUT_CHARACTERS = 400
_TOO_LITTLE_COVERAGE = lazy_pattern(
    r"Required test coverage of \S{1,10} not reached|Coverage failure: total of"  # pytest-cov
    r"|coverage threshold for \w{1,20} \S{1,10} not met"  # jest
    r"|does not meet (?:\S{1,100} )?threshold"  # vitest, c8, nyc
    r"|is below the expected minimum coverage"  # SimpleCov
)


class Ended(Struct):
    """A line that has ended, and what is known of it."""

    line: Plan
    output: str
    exit: int | None
    markers: list[Marker]
    pieces: dict[int, Piece]


def infer_outcomes(run: Ended, found: list[Found]) -> None:
    """Decide what can still be decided, and drop the checks that the line never reached."""
    if run.exit == 0 and all(check.outcome == "passed" for check in found):
        return
    statuses = printed_statuses(run.line, run.output, run.markers)
    _note_successes(run, found, _succeeded_steps(run, found, statuses))
    _note_refusals(run, found)
    _drop_unreached(run, found)
    if run.exit in _NOT_THE_CHECKS_STATUS:
        return

    for step, status in statuses.items():
        if status and status not in _NOT_THE_CHECKS_STATUS:
            _blame(run, found, _chain_up_to(run.line, step), f"exit {status}")
    for marker in run.markers:
        if (chain := run.line.steps[marker.step].part.fallback_for) is not None:  # `tsc || echo broken`
            _blame(run, found, _steps_of_chain(run.line, chain), "")
    if run.exit:
        decisive = [index for index, step in enumerate(run.line.steps) if step.part.decisive]
        _blame(run, found, decisive, f"exit {run.exit}")
        _doubt_passes_in_cut_output(run, found, decisive)
    _read_task_endings(run, found)
    _drop_unreached(run, found)
    _note_silence(run, found)


def _undecided(found: list[Found]) -> list[Found]:
    return [check for check in found if check.outcome == "unknown" and check.detail not in (NO_TEST_RAN, NOT_FOUND)]


# Success


def _succeeded_steps(run: Ended, found: list[Found], statuses: dict[int, int]) -> set[int]:
    """The steps that exited 0. In `a && b`, any sign that `b` ran shows it of `a`."""
    line = run.line
    ran = {marker.step for marker in run.markers if not line.steps[marker.step].part.repeated}
    ran |= {check.step for check in found if _surely_ran(check, found)}
    succeeded = {index for step in ran for index in _chain_up_to(line, step) if index < step}
    for step, status in statuses.items():
        if status == 0:
            succeeded.update(_chain_up_to(line, step))
    if run.exit == 0:
        succeeded.update(index for index, step in enumerate(line.steps) if step.part.decisive)
    return succeeded


def _surely_ran(check: Found, found: list[Found]) -> bool:
    """In `cargo build && cargo clippy` the words that were read for clippy may be those of the build."""
    if check.outcome == "unknown" or check.announced:
        return False
    earlier = [other for other in found if other.step < check.step]
    if any(other.outcome == "failed" and other.runner not in QUIET_RUNNERS for other in earlier):
        return False
    return check.runner not in QUIET_RUNNERS or all(other.outcome != "failed" for other in earlier)


def _chain_up_to(line: Plan, last: int) -> list[int]:
    earlier = [index for index in _steps_of_chain(line, line.steps[last].part.chain) if index < last]
    return [*earlier, last]


def _steps_of_chain(line: Plan, chain: int) -> list[int]:
    """The steps whose failure ends the chain. In `tsc | tail && jest`, jest runs anyway."""
    return [index for index, step in enumerate(line.steps) if step.part.chain == chain and not step.part.piped]


def _note_successes(run: Ended, found: list[Found], succeeded: set[int]) -> None:
    # A commit that was made has got past its hooks.
    let_through = {check.step for check in found if check.kind not in CHECKS and check.outcome == "passed"}
    for check in found:
        if check.step not in succeeded and not (check.announced and check.step in let_through):
            continue
        if check.outcome == "failed":
            _weigh_against_success(check, run, found)
        elif check.outcome == "unknown" and check.kind == "tests" and ran_no_tests(check.output):
            check.detail = NO_TEST_RAN
        elif check.outcome == "unknown":
            check.outcome = "passed"


def _weigh_against_success(check: Found, run: Ended, found: list[Found]) -> None:
    """The step exited 0, and yet words of failure were read for it."""
    program = run.line.steps[check.step].program
    if check.detail == DID_NOT_RUN:
        return
    if program.runner and not check.announced and (check.kind == "push" or check.runner in QUIET_RUNNERS):
        # They were another step's, or those of a hook that pushes something else. But `gofmt -l` always exits 0.
        if check.kind == "push" or run.pieces[check.step].company:
            check.outcome = "passed"
            check.detail = ""
    elif check.announced and program.role == "check":
        check.outcome = "unknown"  # A hook may complain, mend it, and go on.
    elif check.announced and check.kind == "lint" and sum(other.step == check.step for other in found) == 1:
        check.outcome = "unknown"  # A task that does nothing else, and lets it pass, makes a report: `make duplicates`.


# Failure


def _note_refusals(run: Ended, found: list[Found]) -> None:
    for check in _undecided(found):
        if check.announced or check.kind not in CHECKS or _explained(check.step, found):
            continue
        piece = run.pieces[check.step]
        # Beside other programs the refusal may be theirs. But tests that ran would have given a verdict.
        others = {step.program.role for step in piece.company}
        is_own = not others or (check.kind == "tests" and others <= {"harmless", "format"} and not piece.disputed)
        if lacks_program(piece.text):
            # A test that starts a program may print the same words, but only a short output is the shell's alone.
            if not others and not piece.disputed and len(piece.text) < _SHORT_OUTPUT_CHARACTERS:
                check.detail = NOT_FOUND
        elif is_own and _was_refused(run, check):
            check.outcome = "failed"
            check.detail = DID_NOT_RUN


def _was_refused(run: Ended, check: Found) -> bool:
    return was_refused(run.line.steps[check.step].part, check.output)


def _explained(step: int, found: list[Found]) -> bool:
    return any(check.step == step and check.outcome == "failed" for check in found)


def _drop_unreached(run: Ended, found: list[Found]) -> None:
    if len(run.line.steps) == 1:
        return
    failed = {check.step for check in found if check.outcome == "failed" and not check.announced}
    if run.exit != 0:
        failed |= {check.step for check in found if check.outcome == "failed"}
    stopped = steps_stopped_by(run.line, failed | complaining_steps(run.line, run.output))
    for check in list(found):
        has_own_words = check.outcome != "unknown" and check.runner not in QUIET_RUNNERS
        if check.step in stopped and not has_own_words and not (run.exit == 0 and check.outcome == "passed"):
            found.remove(check)


def _blame(run: Ended, found: list[Found], steps: list[int], detail: str) -> None:
    """One of these steps has failed. A check is blamed only where nothing else can be meant."""
    if any(_explained(step, found) for step in steps) or not complaining_steps(run.line, run.output).isdisjoint(steps):
        return
    culprit = _only_culprit(run, found, steps)
    if culprit is None:
        return
    if culprit.kind not in CHECKS and culprit.outcome == "passed":
        return  # Git's own line is proof.
    if culprit.kind == "tests" and culprit.outcome == "passed" and _TOO_LITTLE_COVERAGE.search(culprit.output):
        return
    refused = culprit.outcome == "unknown" and culprit.kind in CHECKS and _was_refused(run, culprit)
    culprit.outcome = "failed"
    culprit.detail = DID_NOT_RUN if refused else detail


def _only_culprit(run: Ended, found: list[Found], steps: list[int]) -> Found | None:
    suspects = _suspects(run, found, steps)
    checks = [check for check in found if check.step in suspects and not check.announced]
    if not checks or lacks_program(checks[0].output):
        return None
    first = checks[0]
    if first.kind == "commit" and first.step == suspects[0] and _would_have_shown_commit(run, first):
        return first
    # There is no culprit in `go build && go vet`, or in `make lint build`.
    if len(suspects) != 1 or len(checks) != 1:
        return None
    return first


def _doubt_passes_in_cut_output(run: Ended, found: list[Found], steps: list[int]) -> None:
    """`make verify` has failed, and the part of its output that says why is missing. A pass may be one package's."""
    if any(_explained(step, found) for step in steps) or not is_cut(run.output):
        return
    for check in found:
        if check.announced and check.step in steps[-1:]:
            check.outcome = "unknown"


def _suspects(run: Ended, found: list[Found], steps: list[int]) -> list[int]:
    line = run.line
    # What comes before a step that ran has succeeded.
    ran = [marker.step for marker in run.markers if marker.step in steps]
    ran += [check.step for check in found if check.step in steps and check.outcome == "passed"]
    suspects = [index for index in steps if index >= max(ran, default=0) and may_fail_line(line.steps[index].part)]
    # A pass clears a step only if another step follows. In the last, it may be one package's summary among several:
    # `go test ./...` can print "ok  shop/tax" and still exit 1.
    cleared = {check.step for check in found if check.outcome == "passed" and check.step < steps[-1]}
    return [index for index in suspects if index not in cleared]


def _would_have_shown_commit(run: Ended, check: Found) -> bool:
    """`git commit && git push` stopped at the commit, if git's line for it is missing."""
    words = run.line.steps[check.step].part.words
    is_quiet = any(word == "--quiet" or word.startswith("-q") for word in words)
    return not is_quiet and shows_its_end(run.line, check.step) and not is_cut(run.output)


# Tasks and silence


def _read_task_endings(run: Ended, found: list[Found]) -> None:
    """`make test | tail` has lost its status, but the task runner may tell, or the last command of the task."""
    for check in list(found):
        step = run.line.steps[check.step]
        if step.program.role != "task" or check.outcome == "failed" or _explained(check.step, found):
            continue
        piece = run.pieces[check.step]
        # In `make build && make test | tail`, an exit status of 0 shows that the ending is the second task's.
        others = [other for other in piece.company if run.exit != 0 or not _succeeded_before(other, step, run.line)]
        if piece.disputed or any(other.program.role in ("task", "unknown") for other in others):
            continue
        _read_task_ending(run, check, piece.text, alone=not others)


def _read_task_ending(run: Ended, check: Found, text: str, alone: bool) -> None:
    """`text` ends with the task's own output. `alone` says that no other step has printed into it."""
    step = run.line.steps[check.step]
    if says_task_failed(text):
        if not check.announced and len(step.program.kinds) == 1 and not lacks_program(text):
            check.outcome = "failed"
            check.detail = ""
    elif check.outcome == "unknown" and not (run.exit and step.part.decisive):
        _note_good_ending(run, check, text, alone)
        if check.outcome == "unknown" and check.kind == "tests" and not check.announced and alone:
            _note_failed_test(check, text)


def _succeeded_before(other: Step, step: Step, line: Plan) -> bool:
    return other.part.decisive and line.steps.index(other) < line.steps.index(step)


def _note_good_ending(run: Ended, check: Found, text: str, alone: bool) -> None:
    part = run.line.steps[check.step].part
    # What is read of a log later is added to the output. Only `tail` or `cat` keeps a task runner's echo in it.
    is_from_log = bool(part.writes) and bool(echoed_commands(text))
    is_own_end = alone and run.exit is not None and (is_from_log or shows_its_end(run.line, check.step))
    if not says_all_passed(text) and not (is_own_end and ends_well(text)):
        return
    if check.kind != "tests" or not ran_no_tests(text, whole=not part.piped):
        check.outcome = "passed"


def _note_failed_test(check: Found, text: str) -> None:
    if name := first_failed_test(text):
        check.outcome = "failed"
        check.detail = name


def _note_silence(run: Ended, found: list[Found]) -> None:
    # `grep` exits 1 when it lets nothing through.
    last = run.line.steps[-1].part
    if run.exit != 0 and not (run.exit == 1 and last.fed and last.name in ("grep", "egrep", "rg")):
        return
    for check in _undecided(found):
        if passed_in_silence(check, run.line, run.pieces[check.step], run.output):
            check.outcome = "passed"
