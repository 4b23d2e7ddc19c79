"""Outcomes that a check's own words do not give, worked out from `&&`, the exit status, and silence.

Functions here change the checks in `found`. They take the output as `outcomes` prepares it: tidied, and after
a newline.
"""

import re
from typing import NamedTuple

from watchfloor.rules.commands.findings import DID_NOT_RUN, Found
from watchfloor.rules.commands.plans import Plan, Step
from watchfloor.rules.commands.progress import may_fail_line

_NOT_THE_CHECKS_STATUS = (
    124,  # `timeout` ended it.
    126,  # It is not executable.
    127,  # It was not found.
    130,  # SIGINT
    137,  # SIGKILL
    143,  # SIGTERM
)
_ENDING_CHARACTERS = 2000
"""A program that gives up says why at the end. Earlier on, the same words may be something that a test printed."""
_PASS_TEXT_ON = ("head", "tail", "cat")
"""These print something whenever they are given something. `grep` may drop it all."""

_NO_TESTS = re.compile(
    r"\[no test files\]"  # go test: "?  shop/cart  [no test files]"
    r"|\n(?:=+ )?\d+ (?:skipped|deselected) in "  # pytest: "=== 3 skipped in 0.01s ==="
    r"|running 0 tests"  # cargo test
    r"|[Nn]o tests? (?:ran|found)"  # pytest: "no tests ran in 0.01s"; jest: "No tests found"
)
_ALL_TASKS_PASSED = re.compile(
    r"Tasks: +(\d{1,6}) successful, \1 total"  # turbo: " Tasks:    7 successful, 7 total"
    r"|Successfully ran target"  # nx: "Successfully ran target lint for project web"
)
_TASK_FAILED = re.compile(
    r"^npm (?:ERR!|error)"  # "npm error Lifecycle script `test` failed with error:"
    r"|ELIFECYCLE"  # pnpm: " ELIFECYCLE  Test failed. See above for more details."
    r"|^make.{0,8}: \*\*\*"  # "make[1]: *** [Makefile:4: test] Error 1"
    r"|ERROR task failed"  # mise: "[test] ERROR task failed"
    r"|^error: script .{1,80} exited",  # bun: 'error: script "test" exited with code 1'
    re.MULTILINE,
)
# There was nothing to start.
_NO_PROGRAM = re.compile(
    r"command not found"  # "bash: pytest: command not found"
    r"|[Mm]issing script"  # 'npm error Missing script: "build"'
    r"|No rule to make target"  # "make: *** No rule to make target 'test'.  Stop."
    r"|connect to the Docker daemon"  # "Cannot connect to the Docker daemon at unix:///var/run/docker.sock."
)
# It started, but gave up before it came to the code.
_GAVE_UP_EARLY = re.compile(
    r"No module named"  # "python: No module named ruff"
    r"|\d deselected in "  # pytest, with a filter that fits nothing: "5 deselected in 0.01s"
    r"|no tests ran"  # pytest, with a path that is not there
    r"|No tests? (?:files )?found"  # vitest: "No test files found, exiting with code 1"
    r"|no library targets"  # `cargo test --lib`: "error: no library targets found in package `shop`"
    r"|unexpected argument"  # cargo, ruff: "error: unexpected argument '--fast' found"
    r"|unrecognized arguments"  # "pytest: error: unrecognized arguments: --timeout=60"
)
# Lines that are there even when the check itself has printed nothing.
_NOISE = re.compile(
    r"^(?:"
    r"[>$] .*"  # A task runner's echo: "> tsc --noEmit"
    r"|npm (?:warn|WARN|notice).*"  # "npm notice New major version of npm available!"
    r"|\(Bash completed with no output\)|\(no (?:content|output)\)"  # What agents record in place of nothing.
    r"|Shell cwd was reset.*"  # Claude Code, after a `cd` out of the project.
    r"|\s*"
    r")$",
    re.MULTILINE,
)


def infer_outcomes(line: Plan, found: list[Found], output: str, exit: int | None) -> None:
    """Decide what can still be decided about a line that has ended, and drop the checks that it never reached."""
    if exit in _NOT_THE_CHECKS_STATUS:
        return
    # Only a failing exit status can overturn what a check has said itself.
    if not exit and not _undecided(found):
        return
    if len(line.steps) > 1:
        _infer_from_chains(line, found, output)
    if exit == 0:
        _infer_from_success(line, found, output)
        _infer_from_silence(line, found, output)
    else:
        _infer_from_failure(line, found, output, exit)


def _undecided(found: list[Found]) -> list[Found]:
    return [check for check in found if check.outcome == "unknown"]


def _infer_from_chains(line: Plan, found: list[Found], output: str) -> None:
    """In `a && b`, any sign that `b` ran shows that `a` succeeded, and a failure of `a` that `b` never ran."""
    echoes = _read_echoes(line, output)
    ran = echoes.printed | {check.step for check in found if check.outcome != "unknown"}
    failed = {check.step for check in found if check.outcome == "failed"}
    for check in _undecided(found):
        if check.step in echoes.succeeded or any(_success_leads_to(line, check.step, later) for later in ran):
            check.outcome = "passed"
        elif any(_success_leads_to(line, earlier, check.step) for earlier in failed):
            found.remove(check)


def _success_leads_to(line: Plan, earlier: int, later: int) -> bool:
    """Whether step `later` runs only if step `earlier` has succeeded. In `tsc | tail && jest`, jest runs anyway."""
    first = line.steps[earlier].part
    second = line.steps[later].part
    return earlier < later and first.chain == second.chain and not first.piped


class _Echoes(NamedTuple):
    """What the `echo` commands of a line show."""

    printed: set[int]
    """The steps that are an `echo` whose text is in the output, as in `tsc && echo fine`."""
    succeeded: set[int]
    """The steps whose status was printed as 0, as in `tsc; echo "status $?"`."""


def _read_echoes(line: Plan, output: str) -> _Echoes:
    echoes = _Echoes(printed=set(), succeeded=set())
    output_lines = output.split("\n")
    for index, step in enumerate(line.steps):
        if step.part.name != "echo" or len(step.part.words) == 1:
            continue
        text = " ".join(step.part.words[1:])
        # After `tsc | tail`, `$?` is the status of tail.
        prints_status = "$?" in text and index > 0 and not line.steps[index - 1].part.fed
        if prints_status:
            if text.replace("$?", "0") in output_lines:
                echoes.succeeded.add(index - 1)
        elif text in output_lines:
            echoes.printed.add(index)
    return echoes


def _infer_from_success(line: Plan, found: list[Found], output: str) -> None:
    """The line exited 0, so each check has passed whose failure would have failed the line."""
    for check in _undecided(found):
        step = line.steps[check.step]
        if check.kind == "tests" and _NO_TESTS.search(output):
            check.detail = "no test was run"
        elif step.part.decisive:
            check.outcome = "passed"
        elif step.program.role == "task" and _ALL_TASKS_PASSED.search(output):
            check.outcome = "passed"  # `turbo lint | tail` has lost its status, but turbo sums up itself.


def _infer_from_silence(line: Plan, found: list[Found], output: str) -> None:
    """A check that prints only complaints has passed if nothing came through its pipe: `tsc | head -20`."""
    candidates = [check for check in _undecided(found) if _would_have_complained(check, line.steps[check.step])]
    if not candidates:
        return
    if any(step.part.fed and step.part.name not in _PASS_TEXT_ON for step in line.steps):
        return
    if _NOISE.sub("", output).strip():
        return
    for check in candidates:
        check.outcome = "passed"


def _would_have_complained(check: Found, step: Step) -> bool:
    """Whether the check sends its output down a pipe, and has any only when something is wrong."""
    if not step.part.piped or step.part.writes:
        return False
    if step.program.runner:
        return step.program.runner.quiet
    return check.kind in ("lint", "types")  # Behind `npm run lint` there is most likely a quiet runner.


def _infer_from_failure(line: Plan, found: list[Found], output: str, exit: int | None) -> None:
    """The line failed, or its status is not known. A check is blamed only where nothing else can be meant."""
    if any(check.outcome == "failed" for check in found):
        return  # That explains the status.
    ending = output[-_ENDING_CHARACTERS:]
    if _NO_PROGRAM.search(ending):
        return

    # A pass clears a step only if another step follows. In the last, it may be one package's summary among several:
    # `go test ./...` can print "ok  shop/tax" and still exit 1.
    last_step = len(line.steps) - 1
    cleared = {check.step for check in found if check.outcome == "passed" and check.step < last_step}
    suspects = [check for check in found if check.step not in cleared and not check.announced]

    culprit = _only_cause_of_status(line, suspects, cleared) if exit else None
    if culprit:
        culprit.outcome = "failed"
        culprit.detail = DID_NOT_RUN if _GAVE_UP_EARLY.search(ending) else f"exit {exit}"
    elif len(suspects) == 1:
        (suspect,) = suspects
        # Where the status cannot be pinned on it, as in `make test; ls missing`, a task runner may own up itself.
        if line.steps[suspect.step].program.role == "task" and _TASK_FAILED.search(output):
            suspect.outcome = "failed"


def _only_cause_of_status(line: Plan, suspects: list[Found], cleared: set[int]) -> Found | None:
    """The check that must have failed the line. There is none in `go build && go vet`, or in `make lint build`."""
    steps = [index for index, step in enumerate(line.steps) if index not in cleared and may_fail_line(step.part)]
    if len(steps) != 1:
        return None
    checks = [check for check in suspects if check.step in steps]
    return checks[0] if len(checks) == 1 else None
