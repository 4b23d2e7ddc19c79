"""Using the runner table: finding a runner by its command or by its output, and reading what it says of its run."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec import Struct

from watchfloor.model.evidence import Outcome
from watchfloor.model.values import one_line
from watchfloor.rules.commands.findings import DID_NOT_RUN
from watchfloor.rules.commands.runner_table import RUNNERS, Runner

COMPILES = {runner.name: runner.proves_build for runner in RUNNERS if runner.proves_build}
"""For each runner whose passing shows that a build would pass, the name of that build's runner."""
MAY_INCLUDE_CHECKS = tuple(runner.name for runner in RUNNERS if runner.may_include_checks)
"""The names of the runners that may run other checks without showing it."""
FORMAT_CHECKS = tuple(runner.name for runner in RUNNERS if runner.format_only)
"""The names of the runners that check nothing but layout."""
QUIET_RUNNERS = frozenset(runner.name for runner in RUNNERS if runner.quiet)
"""The names of the runners that have complaints rather than a summary."""

_BY_NAME = {runner.name: runner for runner in RUNNERS}
MAX_DETAIL_CHARACTERS = 120
_LINE_START = r"\n"


def runner_named(name: str) -> Runner:
    return _BY_NAME[name]


# Finding a runner by its command


class Invocation(NamedTuple):
    """One way to start a runner."""

    required: list[str]
    """The words that must be among the program's arguments, such as `fmt` and `--check` for cargo."""
    runner: Runner


def _invocations_by_program() -> dict[str, list[Invocation]]:
    programs: dict[str, list[Invocation]] = {}
    for runner in RUNNERS:
        for command in runner.commands:
            program, *required = command.split()
            programs.setdefault(program, []).append(Invocation(required, runner))
    for invocations in programs.values():
        invocations.sort(key=lambda invocation: len(invocation.required), reverse=True)
    return programs


RUNNER_PROGRAMS = _invocations_by_program()
"""The runners that each program can be. The most specific comes first: `ruff format --check` before `ruff`."""


# Finding a runner by its output


class _Sign(NamedTuple):
    text: str
    runner: str


_SHARED_WORDS = (
    *("FAIL", "PASS", "ERROR", "OK", "Test", "Passed", "Failed", "All ", "Build ", "No "),
    *(" pass", " fail", " test", " issues", "code style", "ok "),
)
"""Words that several signs have, and that most output lacks."""


def _clue(sign: str) -> str:
    """A piece of the sign by which to rule it out, together with others or quickly. "" if it has none."""
    for word in _SHARED_WORDS:
        if word in sign:
            return word
    for character in sign:  # One character is the quickest to look for.
        if character.isupper() or character in "\t*%" or not character.isascii():
            return character
    return ""


def _signs_by_clue() -> dict[str, list[_Sign]]:
    signs: dict[str, list[_Sign]] = {}
    for runner in RUNNERS:
        for sign in runner.signs:
            signs.setdefault(_clue(sign), []).append(_Sign(sign, runner.name))
    return signs


_SIGNS_BY_CLUE = _signs_by_clue()


@lru_cache(maxsize=8)  # A job that is polled often has printed nothing new.
def runners_with_signs(output: str) -> frozenset[str]:
    """The names of the runners that have one of their signs in the output."""
    names = set()
    # The output of every task and script comes through here. One search for a clue rules out all its signs.
    for clue, signs in _SIGNS_BY_CLUE.items():
        if clue not in output:
            continue
        for sign in signs:
            if sign.text in output:
                names.add(sign.runner)
    return frozenset(names)


# Reading a runner's result


class Result(Struct, frozen=True, gc=False):
    outcome: Outcome
    detail: str = ""
    """The runner's words that give the outcome."""


NO_RESULT = Result("unknown")


class _Patterns(Struct, frozen=True):
    """A runner's patterns, compiled."""

    passed: list[re.Pattern[str]]
    failed: list[re.Pattern[str]]
    complaints: list[re.Pattern[str]]
    refusals: list[re.Pattern[str]]
    earliest: re.Pattern[str]
    """Matches at or before the first match of any of the others."""


def read_result(runner: Runner, output: str, alone: bool = True) -> Result:
    """What the runner itself says of its run. `output` must be tidied, and start with a newline.

    One failure among several summaries is a failure: `go test ./...` prints one for each package. The runner's
    `complaints` count only if it is `alone`, with no other program in the output that could have made them.
    """
    patterns = _compiled(runner.name)
    earliest = patterns.earliest.search(output)
    if earliest is None:
        return NO_RESULT
    start = earliest.start()
    if any(pattern.search(output, start) for pattern in patterns.refusals):
        return Result("failed", DID_NOT_RUN)
    for pattern in patterns.failed:
        if matches := pattern.findall(output, start):
            return Result("failed", _detail(matches[-1]))
    for pattern in patterns.passed:
        if matches := pattern.findall(output, start):
            return Result("passed", _detail(matches[-1]))
    for pattern in patterns.complaints if alone else ():
        if matches := pattern.findall(output, start):
            return Result("failed", _detail(matches[-1]))
    return NO_RESULT


def closing_lines(runner: Runner, output: str) -> list[int]:
    """Where each line ends with which the runner closes a run."""
    if not runner.closing:
        return []
    return [match.end() for match in _compile(f"^(?:{runner.closing}).*").finditer(output)]


def _detail(matched: str) -> str:
    """The words without their frame, as in "=== 3 passed in 0.05s ===" and "[main 4f2a9c1]"."""
    return one_line(matched.strip("=[] \n"), MAX_DETAIL_CHARACTERS)


@cache  # Compiled on first use, since a person's sessions need few of the runners.
def _compiled(name: str) -> _Patterns:
    runner = _BY_NAME[name]
    return _Patterns(
        passed=[_compile(pattern) for pattern in runner.passed],
        failed=[_compile(pattern) for pattern in runner.failed],
        complaints=[_compile(pattern) for pattern in runner.complaints],
        refusals=[_compile(pattern) for pattern in runner.refusals],
        earliest=_earliest(runner.passed + runner.failed + runner.complaints + runner.refusals),
    )


def _compile(pattern: str) -> re.Pattern[str]:
    # `re` tries `^` at every character, but leaps from one literal newline to the next.
    if pattern.startswith("^"):
        pattern = _LINE_START + pattern.removeprefix("^")
    return re.compile(pattern, re.MULTILINE)


def _earliest(patterns: list[str]) -> re.Pattern[str]:
    """Summaries stand at the end of long output. One scan to the first of them saves a scan for each pattern."""
    if not all(pattern.startswith("^") for pattern in patterns):
        return re.compile("")  # With no first character in common, one scan for all is slower than one for each.
    alternatives = "|".join(pattern.removeprefix("^") for pattern in patterns)
    return _compile(f"^(?:{alternatives})")
