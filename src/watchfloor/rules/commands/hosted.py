"""Checks that a command line does not name, because a task, a script or a git hook runs them.

`npm run verify` says nothing of tests, but its output may hold jest's summary. The step that runs such checks is
their host.
"""

from msgspec.structs import replace

from watchfloor.rules.commands.commits import COMMIT_LINE
from watchfloor.rules.commands.findings import CHECKS, DID_NOT_RUN, Found, readable
from watchfloor.rules.commands.output import is_only_git
from watchfloor.rules.commands.pieces import Piece, is_one_chain
from watchfloor.rules.commands.plans import Plan, Step
from watchfloor.rules.commands.quoting import quotes_a_log
from watchfloor.rules.commands.runner_table import RUNNERS
from watchfloor.rules.commands.runners import FORMAT_CHECKS, read_result, runners_with_signs
from watchfloor.rules.commands.summaries import read_summary
from watchfloor.rules.commands.tasks import Echoed, echoed_commands, labelled_kinds, names_task, without_labels

_PICKS_A_PACKAGE = ("--filter=", "-F=", "--workspace=", "-pl=")


def add_hosted_checks(line: Plan, found: list[Found], pieces: dict[int, Piece]) -> None:
    """Add to `found` the checks that the output shows, and judge the tasks in it that they belong to."""
    hosts_by_text: dict[str, list[int]] = {}
    for index, piece in pieces.items():
        if not piece.disputed and _is_host(line.steps[index], piece):
            hosts_by_text.setdefault(piece.text, []).append(index)
    for text, hosts in hosts_by_text.items():
        _add_checks_in(text, hosts, line, found, pieces[hosts[0]].company)


def _is_host(step: Step, piece: Piece) -> bool:
    runner = step.program.runner
    if runner is None:
        # `kubectl logs` or `gh run view` shows what ran elsewhere, but a task of that name may do anything.
        return step.program.role == "task" or not quotes_a_log(step.part)
    if runner.kind in CHECKS:
        return runner.may_include_checks
    return not is_only_git(piece.text)  # A hook has run.


def _add_checks_in(labelled: str, hosts: list[int], line: Plan, found: list[Found], company: list[Step]) -> None:
    """`hosts` are the steps that may have printed this text."""
    labelled = COMMIT_LINE.sub("", labelled)  # A commit's subject may quote a runner.
    text = without_labels(labelled)
    echoed = echoed_commands(text)
    # What a runner printed that the line names itself is not the hosts'.
    named = [step.program.runner for step in (*company, line.steps[hosts[0]])]
    families = {runner.family() for runner in named if runner}
    checks = _checks_of_runners(text, echoed, families)
    if summary := _home_made_check(text, checks, [line.steps[host] for host in hosts], company):
        checks.append(summary)

    # With no runner to read, a check is still known to be there, and the exit status may yet judge it.
    kinds = {kind for each in echoed for kind in each.program.kinds}
    is_task = any(line.steps[host].program.role == "task" for host in hosts)  # Elsewhere "[build] ..." may be any log.
    if is_task and text != labelled:
        kinds |= labelled_kinds(labelled)
    kinds -= {check.kind for check in checks} | {check.kind for check in found if check.step in hosts}
    checks += [Found(kind, "unknown") for kind in sorted(kinds) if kind in CHECKS]

    for check in checks:
        host = _host_of(check, hosts, line, found, labelled)
        step = line.steps[host]
        hosted = replace(check, step=host, announced=True, output=text, scope=_inherited_scope(check, step))
        hosted.command = readable(step.part.words)
        _take_from_echo(hosted, step, echoed)
        _merge(found, hosted, step)


def _checks_of_runners(text: str, echoed: list[Echoed], judged: set[str]) -> list[Found]:
    """A check for each runner that shows in the text, in the order of the table. Families in `judged` are left out."""
    started = {each.program.runner.name for each in echoed if each.program.runner}
    candidates = started | runners_with_signs(text)
    if not candidates:
        return []
    checks = []
    for runner in RUNNERS:
        if runner.name not in candidates or runner.kind not in CHECKS:
            continue
        if runner.family() in judged and runner.name not in started:
            continue
        result = read_result(runner, text, alone=len(started) == 1 and runner.name in started)
        # A sign alone is too little: pytest's " error" is in all kinds of output. An echoed `> tsc` is enough.
        if result.outcome != "unknown" or runner.name in started:
            checks.append(Found(runner.kind, result.outcome, runner.name, detail=result.detail))
    return checks


def _home_made_check(text: str, checks: list[Found], hosts: list[Step], company: list[Step]) -> Found | None:
    """The tests of a script that prints a summary of its own."""
    if any(step.program.runner and "tests" in step.program.kinds for step in company):
        return None
    if any(check.kind == "tests" and check.outcome == "failed" for check in checks):
        return None
    if not any(_runs_tests(step, text) for step in hosts):
        return None
    result = read_summary(text)
    passed_already = any(check.kind == "tests" and check.outcome == "passed" for check in checks)
    if result.outcome == "unknown" or (result.outcome == "passed" and passed_already):
        return None
    return Found("tests", result.outcome, detail=result.detail)


def _runs_tests(host: Step, text: str) -> bool:
    """A task or a hook that is not named for tests may count other things, as in "Links: 3 failed"."""
    if "tests" in host.program.kinds:
        return True
    return host.program.role != "unknown" and ("tests passed" in text or "tests failed" in text)


def _host_of(check: Found, hosts: list[int], line: Plan, found: list[Found], text: str) -> int:
    """The output does not say which of several hosts ran a check. One that is named for its kind is the likeliest."""
    named_for_it = [host for host in hosts if check.kind in line.steps[host].program.kinds]
    tasks = named_for_it or [host for host in hosts if line.steps[host].program.role == "task"]
    if tasks:
        return _likeliest_task(check, tasks, line, text)
    # Hooks of a commit that was refused have run, and those of the push after it have not.
    refused = [each.step for each in found if each.step in hosts and each.outcome == "failed"]
    return refused[0] if refused else hosts[-1]


def _likeliest_task(check: Found, tasks: list[int], line: Plan, text: str) -> int:
    is_format_check = check.runner in FORMAT_CHECKS
    tasks = [host for host in tasks if _checks_format(line.steps[host]) == is_format_check] or tasks
    if len(tasks) == 1 or not is_one_chain([line.steps[host] for host in tasks]):
        return tasks[-1]
    # In `npm test && npm run test:e2e` the second may never have started. To name it is to say that the first passed.
    started = [host for host in tasks if names_task(text, line.steps[host].program.task)]
    if started:
        return started[-1]
    return tasks[0] if check.outcome == "failed" else tasks[-1]


def _checks_format(host: Step) -> bool:
    return "format" in host.program.task or "fmt" in host.program.task


def _inherited_scope(check: Found, host: Step) -> tuple[str, ...]:
    """The linter that `npm test -- -t cart` runs first is not limited to "cart", but is to the package of the task."""
    program = host.program
    if not program.kinds or check.kind in program.kinds:
        return program.scope
    return tuple(word for word in program.scope if word.startswith(_PICKS_A_PACKAGE))


def _take_from_echo(check: Found, host: Step, echoed: list[Echoed]) -> None:
    """Name the check by the command that was echoed for it, and say what a task such as `test:unit` stands for."""
    own = [each for each in echoed if each.program.runner and each.program.runner.name == check.runner]
    if len(own) != 1:
        return
    ((words, program),) = own
    check.command = readable(words)
    task = host.program.task
    # The first runner of a chain does not cover all that the task does.
    others = [each for each in echoed if each not in own and check.kind in each.program.kinds]
    if task in check.scope and program.scope and not others:
        check.scope = tuple(sorted({*check.scope, *program.scope} - {task}))


def _merge(found: list[Found], hosted: Found, host: Step) -> None:
    """Let a runner's result stand for the task that started it, or else add it as a check of its own."""
    of_host = [check for check in found if check.step == hosted.step]
    same_kind = [check for check in of_host if check.kind == hosted.kind]
    task = next((check for check in same_kind if not check.runner and check.outcome == "unknown"), None)
    # `npm test` that prints jest's summary is one check. But prettier's pass is not that of all `npm run lint`.
    if task and (hosted.runner not in FORMAT_CHECKS or _checks_format(host)):
        found[found.index(task)] = replace(hosted, announced=task.announced)
        return
    # If `make check` fails pytest and passes jest, the pass must not come last and be taken for the latest word.
    if hosted.outcome != "failed" and any(check.outcome == "failed" for check in same_kind):
        return
    if hosted.outcome == "unknown" and not hosted.runner and same_kind:
        return
    if build := _build_stopped_by(hosted, of_host):
        build.outcome = "failed"
        build.detail = hosted.detail
        return
    found.append(hosted)


def _build_stopped_by(hosted: Found, of_host: list[Found]) -> Found | None:
    """A build that stops at the compiler's errors has failed."""
    if hosted.kind != "types" or hosted.outcome != "failed" or hosted.detail == DID_NOT_RUN:
        return None
    return next((check for check in of_host if check.kind == "build" and check.outcome == "unknown"), None)
