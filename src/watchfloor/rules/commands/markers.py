"""Lines that show how far a command line had come: those of its `echo` commands, and a task runner's headings."""

import re
from collections import Counter
from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.plans import Plan, Step

_STATUS = lazy_pattern(r"\$\?|\$\{\?\}|\$LASTEXITCODE|(?P<of_pipe>\$\{PIPESTATUS\[0\]\}|\$\{?pipestatus\[1\]\}?)")
_COMPUTED = lazy_pattern(r"[$`%]")
_MIN_PREFIX_CHARACTERS = 4
"""Of `echo "total: $count"` only the start is known, and a shorter one would fit other lines."""
_MAX_MARKERS = 60


class Marker(NamedTuple):
    step: int
    start: int
    """The position of the newline before it."""
    end: int
    divides: bool
    """It stands nowhere else, so what comes after it was printed by later steps."""


class _Expected(NamedTuple):
    step: int
    text: str
    whole_line: bool


def find_markers(line: Plan, output: str) -> list[Marker]:
    """The markers that are in the output, in the order of their steps."""
    expected = [each for index in range(len(line.steps)) if (each := _expected(line, index))][:_MAX_MARKERS]
    if not expected:
        return []
    needles = [f"\n{each.text}\n" if each.whole_line else f"\n{each.text}" for each in expected]
    printers = Counter(needles)
    output += "\n"
    markers = []
    position = 0
    for each, needle in zip(expected, needles, strict=True):
        start = output.find(needle, position)
        if start < 0:
            continue
        position = output.index("\n", start + 1)
        # A file that `cat` shows may have a "---" of its own, and a loop prints its marker many times.
        divides = output.count(needle) <= printers[needle] and not line.steps[each.step].part.repeated
        markers.append(Marker(each.step, start, position, divides))
    return markers


def _expected(line: Plan, index: int) -> _Expected | None:
    part = line.steps[index].part
    if part.name not in ("echo", "printf") or part.hidden or line.feeds_next(index):
        return None
    text = _first_line(part.words)
    computed = _COMPUTED.search(text)
    if computed is None:
        return _Expected(index, text, whole_line=True) if text else None
    prefix = text[: computed.start()]
    return _Expected(index, prefix, whole_line=False) if len(prefix) >= _MIN_PREFIX_CHARACTERS else None


def _first_line(words: list[str]) -> str:
    name, *arguments = words
    arguments = [word for word in arguments if word not in ("-e", "--")]
    if name == "printf" and len(arguments) == 2:  # `printf '\n== %s ==\n' lint`
        arguments = [arguments[0].replace("%s", arguments[1])]
    text = " ".join(arguments).replace("\\n", "\n")
    return next((each for each in text.split("\n") if each.strip()), "")


def heading_of(step: Step, text: str, position: int) -> int:
    """Where npm or pnpm announces the step's task, as in "> shop@1.0.0 lint", or -1."""
    task = step.program.task
    if not task or step.part.name not in ("npm", "pnpm"):
        return -1
    heading = re.compile(rf"\n> \S{{1,100}}@\S{{0,40}} (?:pre)?{re.escape(task)}(?!\S)").search(text, position)
    return heading.start() if heading else -1


def printed_statuses(line: Plan, output: str, markers: list[Marker]) -> dict[int, int]:
    """The exit status of each step that has it printed, as in `tsc; echo "status $?"`."""
    starts = {marker.step: marker.start for marker in markers}
    statuses = {}
    for index, step in enumerate(line.steps):
        if index == 0 or step.part.name not in ("echo", "printf") or step.part.repeated:
            continue
        text = _first_line(step.part.words)
        variable = _STATUS.search(text)
        if variable is None:
            continue
        # A bare `echo $?` can be told from other numbers only at the very end.
        start = starts.get(index)
        if start is None and index == len(line.steps) - 1:
            start = output.rstrip().rfind("\n")
        if start is None:
            continue
        status = re.compile(rf"\n{re.escape(text[: variable.start()])}(\d{{1,3}})\b").match(output, max(start, 0))
        if status and (variable.start() or status.end() == len(output.rstrip())):
            statuses[_step_of_status(line, index, of_pipe=bool(variable["of_pipe"]))] = int(status[1])
    return statuses


def _step_of_status(line: Plan, echo: int, of_pipe: bool) -> int:
    """After `tsc | tail`, `$?` is the status of tail, and `${PIPESTATUS[0]}` that of tsc."""
    index = echo - 1
    while of_pipe and index > 0 and line.steps[index].part.fed:
        index -= 1
    return index
