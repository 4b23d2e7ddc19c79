"""How each check of a command line came out."""

from watchfloor.rules.commands.findings import CHECKS, Found
from watchfloor.rules.commands.hosted import add_hosted_checks
from watchfloor.rules.commands.inference import infer_outcomes
from watchfloor.rules.commands.output import tidy
from watchfloor.rules.commands.plans import Plan
from watchfloor.rules.commands.runners import read_result


def outcomes(line: Plan, output: str, exit: int | None, ended: bool) -> list[Found]:
    """Every check, commit and push of the line, each with its outcome.

    A check is judged by its own words first, so `pytest | tail` fails when the tests do. Other signs count only once
    the line has `ended`. `exit` is None if the record does not give it. A check that never ran is left out.
    """
    output = "\n" + tidy(output)  # Patterns find the start of a line by the newline before it.
    found = _named_checks(line, output)
    _doubt_shared_failures(found)
    add_hosted_checks(line, found, output)
    if ended:
        infer_outcomes(line, found, output, exit)
    for check in found:
        check.output = output
        check.command = " ".join(line.steps[check.step].part.words)
    # A task prints `> tsc && eslint .` before either has run, so the second may never have been reached.
    return [check for check in found if check.outcome != "unknown" or not check.announced]


def _named_checks(line: Plan, output: str) -> list[Found]:
    """The checks that the line itself names. Only those with a known runner can be read from the output."""
    found = []
    for index, step in enumerate(line.steps):
        program = step.program
        if runner := program.runner:
            result = read_result(runner, output)
            found.append(Found(runner.kind, result.outcome, runner.name, program.scope, result.detail, step=index))
        else:
            for kind in program.kinds:
                found.append(Found(kind, "unknown", scope=program.scope, step=index))
    return found


def _doubt_shared_failures(found: list[Found]) -> None:
    """In `pytest api; pytest web` the output does not say whose "1 failed" it is. Only the last run is given it."""
    for index, check in enumerate(found):
        if check.outcome != "failed" or check.kind not in CHECKS:
            continue
        if any(later.runner == check.runner for later in found[index + 1 :]):
            check.outcome = "unknown"
            check.detail = ""
