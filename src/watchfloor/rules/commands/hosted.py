"""Checks that a command line does not name, because a task, a script or a git hook runs them.

`npm run verify` says nothing of tests, but its output may hold jest's summary. The step that runs such checks is
their host. Functions here take the output as `outcomes` prepares it: tidied, and after a newline.
"""

import re

from msgspec.structs import replace

from watchfloor.rules.commands import shell
from watchfloor.rules.commands.findings import CHECKS, Found
from watchfloor.rules.commands.output import starts_with_git
from watchfloor.rules.commands.plans import Plan
from watchfloor.rules.commands.programs import Program, classify, task_kind
from watchfloor.rules.commands.runner_table import RUNNERS
from watchfloor.rules.commands.runners import FORMAT_CHECKS, read_result, runners_with_signs

# A task runner prints each command before it runs it.
_ECHOED_COMMAND = re.compile(
    r"""
    \n
    (?: [\w@/:.-]{1,60}:[ ]      # turbo:  @shop/web:test: $ bun test
      | \[[\w:-]{1,40}\][ ]      # mise:   [test] $ go test ./...
    )?
    [>$][ ]                      # npm:    > tsc && eslint .
    (?P<command>[a-z.][^\n]{1,300})$
    """,
    re.VERBOSE | re.MULTILINE,
)
_MAX_ECHOED_COMMANDS = 40
# Some put the name of the task before each line of its output.
_TASK_LABEL = re.compile(
    r"""
    \n
    (?: \[ ([\w:-]{1,40}+) \] [ ]                     # mise:   [lint:go] 0 issues.
      | [\w@/.-]{1,60}+ : ([a-z][\w:-]{0,40}) :[ ]    # turbo:  @shop/web:lint: Found 1 error.
    )
    """,
    re.VERBOSE,
)


def add_hosted_checks(line: Plan, found: list[Found], output: str) -> None:
    """Add to `found` the checks that the output shows, and judge the tasks in it that they belong to."""
    host = _last_host(line, output)
    if host is None:
        return
    program = line.steps[host].program
    echoed = _echoed_programs(output)

    for check in _checks_of_runners(found, output, echoed):
        _merge(found, check, host, program.scope)

    # With no runner to read, a check is still known to be there, and the exit status may yet judge it.
    kinds = {kind for each in echoed for kind in each.kinds}
    if program.role == "task":  # In the output of a script or hook, "[build] ..." may be any line of a log.
        kinds |= _labelled_kinds(output)
    for kind in sorted(kinds):
        if all(check.kind != kind for check in found):
            found.append(Found(kind, "unknown", scope=program.scope, step=host, announced=True))


def _last_host(line: Plan, output: str) -> int | None:
    """The index of the last step that may run checks of its own. The output does not say which of several did."""
    host = None
    for index, step in enumerate(line.steps):
        program = step.program
        if program.role in ("task", "unknown"):
            host = index
        elif program.runner and program.runner.kind not in CHECKS and not starts_with_git(output):
            host = index  # A commit or push, with something printed before git's own line: a hook has run.
    return host


def _echoed_programs(output: str) -> list[Program]:
    if ">" not in output and "$" not in output:  # Far quicker than the pattern.
        return []
    programs = []
    for command in _ECHOED_COMMAND.findall(output)[:_MAX_ECHOED_COMMANDS]:
        for part in shell.parse(command) or ():
            programs.append(classify(part.words))
    return programs


def _checks_of_runners(found: list[Found], output: str, echoed: list[Program]) -> list[Found]:
    """A check for each runner that shows in the output and is not in `found`, in the order of the runner table."""
    started = {program.runner.name for program in echoed if program.runner}
    already_judged = {check.runner for check in found}
    candidates = (started | runners_with_signs(output)) - already_judged
    if not candidates:
        return []
    checks = []
    for runner in RUNNERS:
        if runner.name not in candidates or runner.kind not in CHECKS:
            continue
        result = read_result(runner, output)
        # A sign alone is too little: pytest's " error" is in all kinds of output. An echoed `> tsc` is enough.
        if result.outcome != "unknown" or runner.name in started:
            checks.append(Found(runner.kind, result.outcome, runner.name, detail=result.detail, announced=True))
    return checks


def _merge(found: list[Found], hosted: Found, host: int, scope: tuple[str, ...]) -> None:
    """Let a runner's result stand for the task that started it, or else add it as a check of its own."""
    same_kind = [check for check in found if check.kind == hosted.kind]
    task = next((check for check in same_kind if not check.runner), None)
    # `npm test` that prints jest's summary is one check. But prettier's pass is not that of all `npm run lint`.
    if task and hosted.runner not in FORMAT_CHECKS:
        task.outcome = hosted.outcome
        task.runner = hosted.runner
        task.detail = hosted.detail
        return
    # If `make check` fails pytest and passes jest, the pass must not come last and be taken for the latest word.
    if hosted.outcome != "failed" and any(check.outcome == "failed" for check in same_kind):
        return
    found.append(replace(hosted, step=host, scope=scope))


def _labelled_kinds(output: str) -> set[str]:
    labels = {in_brackets or after_package for in_brackets, after_package in _TASK_LABEL.findall(output)}
    return {kind for kind in map(task_kind, labels) if kind}
