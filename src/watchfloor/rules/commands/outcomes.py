"""How each check of a command line came out."""

from watchfloor.rules.commands.commits import judge_commit, judge_push
from watchfloor.rules.commands.findings import CHECKS, Found, readable
from watchfloor.rules.commands.hosted import add_hosted_checks
from watchfloor.rules.commands.inference import Ended, infer_outcomes
from watchfloor.rules.commands.jvm_results import split_jvm_checks
from watchfloor.rules.commands.markers import find_markers
from watchfloor.rules.commands.output import tidy
from watchfloor.rules.commands.pieces import Piece, is_one_chain, split_output
from watchfloor.rules.commands.plans import Plan, Step
from watchfloor.rules.commands.quoting import quotes_a_log
from watchfloor.rules.commands.runner_table import Runner
from watchfloor.rules.commands.runners import NO_RESULT, Result, closing_lines, read_result, runner_named
from watchfloor.rules.commands.silence import shows_its_end
from watchfloor.rules.commands.summaries import read_summary


def outcomes(line: Plan, output: str, exit: int | None, ended: bool) -> list[Found]:
    """Every check, commit and push of the line, each with its outcome.

    A check is judged by its own words first, so `pytest | tail` fails when the tests do. Other signs count only once
    the line has `ended`. `exit` is None if the record does not give it. A check that never ran is left out.
    """
    if not line.steps:
        return []
    output = "\n" + tidy(output)  # Patterns find the start of a line by the newline before it.
    markers = find_markers(line, output)
    pieces = split_output(line, output, markers)
    found = [check for index in sorted(pieces) for check in _named_checks(line, index, pieces[index], output)]
    _place_shared_failures(line, found, pieces)
    add_hosted_checks(line, found, pieces)
    if ended and found:
        infer_outcomes(Ended(line, output, exit, markers, pieces), found)
        split_jvm_checks(line, found)
    # A task prints `> tsc && eslint .` before either has run, so the second may never have been reached.
    return [check for check in found if check.outcome != "unknown" or not check.announced]


def _named_checks(line: Plan, index: int, piece: Piece, output: str) -> list[Found]:
    """The checks that a step itself names. Only those with a known runner can be read from the output."""
    step = line.steps[index]
    program = step.program
    checks = [
        Found(kind, "unknown", scope=program.scope, step=index, output=piece.text, command=readable(step.part.words))
        for kind in program.kinds
    ]
    runner = program.runner
    if runner is None:
        return checks

    (check,) = checks
    check.runner = runner.name
    if runner.kind == "commit":
        judge_commit(check, line, piece, output)
    elif runner.kind == "push":
        judge_push(check, line, piece)
    else:
        result = _result_of(runner, line, index, piece)
        check.outcome = result.outcome
        check.detail = result.detail
    return checks


def _result_of(runner: Runner, line: Plan, index: int, piece: Piece) -> Result:
    alone = not any(_is_check(other) for other in piece.company)
    result = read_result(runner, piece.text, alone=alone)
    if piece.disputed:
        return _own_share(runner, line, index, piece) if result.outcome == "failed" else NO_RESULT
    # A wrapper or a reporter may have put the summary in other words.
    if result.outcome == "unknown" and runner.kind == "tests" and not piece.company and shows_its_end(line, index):
        return read_summary(piece.text)
    return result


def _is_check(step: Step) -> bool:
    runner = step.program.runner
    return step.program.role not in ("harmless", "format") and (runner is None or runner.kind in CHECKS)


def _own_share(runner: Runner, line: Plan, index: int, piece: Piece) -> Result:
    """One of several runs has failed. Lines that name a path which only this run was given are its own."""
    rivals = [other for other in piece.company if other.program.runner]
    theirs = {path for other in rivals for path in other.program.scope}
    paths = [path for path in line.steps[index].program.scope if path not in theirs and not path.startswith("-")]
    if not rivals or not paths:
        return NO_RESULT
    own_lines = [each for each in piece.text.split("\n") if any(path in each for path in paths)]
    return read_result(runner, "\n" + "\n".join(own_lines))


def _place_shared_failures(line: Plan, found: list[Found], pieces: dict[int, Piece]) -> None:
    """Of runs that could not be told apart, one has failed. It must not be lost, so it goes to the likeliest."""
    groups: dict[tuple[str, str], list[Found]] = {}
    for check in found:
        piece = pieces[check.step]
        quoted = any(quotes_a_log(other.part) for other in piece.company)
        if piece.disputed and check.runner and check.kind in CHECKS and not quoted:
            groups.setdefault((check.runner, piece.text), []).append(check)
    for (name, text), checks in groups.items():
        undecided = [check for check in checks if check.outcome == "unknown"]
        if len(checks) == 1 or not undecided or any(check.outcome == "failed" for check in checks):
            continue
        runner = runner_named(name)
        result = read_result(runner, text)
        if is_one_chain([line.steps[check.step] for check in checks]):
            culprit = undecided[0]
        else:
            # The failure may have been mended and the run repeated, so only the last summary counts.
            culprit = undecided[-1]
            starts = [0, *closing_lines(runner, text)[:-1]]
            last = read_result(runner, text[starts[-1] :])
            result = result if last.outcome == "failed" else NO_RESULT
        if result.outcome == "failed":
            culprit.outcome = "failed"
            culprit.detail = result.detail
