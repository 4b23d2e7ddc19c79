"""Why a check failed, read from its output: the tests that failed, or else the first error."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import clip, one_line
from watchfloor.rules.commands.failure_table import (
    ERROR_COUNTS,
    ERROR_FORMATS,
    LAST_RESORTS,
    NOT_AN_OBSTACLE,
    OBSTACLE,
    REFUSALS,
    TEST_FORMATS,
    ErrorFormat,
    TestFormat,
)
from watchfloor.rules.text.secrets import mask

MAX_NAMED = 8
"""How many failing tests, and how many places, are kept."""
_NAME_CHARACTERS = 200
_WHY_CHARACTERS = 140
_NAMES_CHARACTERS = 100
"""The room for names in `why`, which leaves some for "and 3 more"."""
_PLACE_CHARACTERS = 50
_SHORT_OUTPUT_CHARACTERS = 2500

_LABEL = lazy_pattern(
    r"""
    \n
    (?: \[ (?!warn\]|ERROR\]|cause\]) [^\s\]]{1,40}+ \]                  # [test:ci], from mise or concurrently
      | [\w@/.-]{1,80}+ (?: :[a-z][\w-]{0,30}+ ){1,3}+ :                 # @shop/web:test:, from turbo
      | [\w@/.-]{1,80}+ [ ] (?:test|build|lint|type|check)[\w:-]{0,30} : # packages/web test:, from pnpm or bun
      | [\w.-]{1,60}[-_]\d [ ]{1,20}+ \|                                 # web-1  |, from docker compose
      | \#\d{1,3} [ ] \d{1,5}\.\d{1,3}                                   # #9 1.204, from docker build
      | (?:[^\t\n]{1,100}+\t){0,2} \ufeff? \d{4}-[\d-]{5}T[\d:.]{8,20}Z  # A job, a step and a time, from a CI log
    )
    (?:[ ]|(?=\n))
    """,
    re.VERBOSE,
)
_FIRST_FOLDERS = lazy_pattern(r"(?<![^\s'\"])/(?:[\w.@-]++/(?=[\w.@-]++/[\w.@-])){3,}+")
"""All but the last two parts of a long path, which would leave no room for what is said of it."""
_OUTER_NAMES = lazy_pattern(r".*(?:::| > | › |(?<=\w)#(?=[A-Za-z]))(?=\S)")
"""All but the end of "cart > total > adds up" or "CartTest#test_total"."""


class Failure(Struct, frozen=True, array_like=True, gc=False):
    """What a failed check's output says went wrong."""

    why: str = ""
    """One short line for a person, with secrets masked. Empty if nothing can be told."""
    tests: tuple[str, ...] = ()
    """The names of the first failing tests, with their suites or classes but without their files or parameters."""
    places: tuple[str, ...] = ()
    """The first files or packages that failed or were complained of, as they were printed."""
    complete: bool = False
    """The output shows that nothing else failed."""


def explain_failure(kind: str, output: str) -> Failure:
    """What went wrong in a failed check, commit or push. `output` is its own, tidied."""
    output = _LABEL.sub("\n", f"\n{output}\n")
    if kind in ("commit", "push"):
        # If git gives no reason of its own, a hook refused, and what its checks printed is the reason.
        if why := _first_message(REFUSALS, output):
            return Failure(why)
        failure = _failed_tests(_formats_with_signs(output), output) or _errors(kind, output)
        return Failure(failure.why or _obstacle(output))
    if kind == "tests":
        runners = _formats_with_signs(output)
        return _failed_tests(runners, output) or _unnamed_test_failure(runners, output)
    failure = _errors(kind, output)
    return replace(failure, why=failure.why or _obstacle(output))


# Tests


def _failed_tests(runners: list[TestFormat], output: str) -> Failure | None:
    """None if no failing test is named. A task may have run several runners, so every format is tried."""
    tests: list[str] = []
    places: list[str] = []
    complete = True
    for runner in runners:
        failed = _first_matches(runner.tests, output)
        names = _groups("test", failed)
        if set(names) <= set(tests):  # CTest lists the tests that GoogleTest has named already.
            continue
        tests += names
        places += _groups("place", [*failed, *_all_matches(runner.places, output)])
        complete = complete and _names_all(runner, failed, output)
    if not tests:
        return None
    tests = _distinct(tests)
    places = _distinct(places)
    return Failure(
        why=_list_names(tests),
        tests=tuple(tests[:MAX_NAMED]),
        places=tuple(places[:MAX_NAMED]),
        complete=complete and max(len(tests), len(places)) <= MAX_NAMED,
    )


def _unnamed_test_failure(runners: list[TestFormat], output: str) -> Failure:
    """The tests did not compile or load, or their names were cut off."""
    failure = _errors("tests", output)
    matches = [found for runner in runners for found in _all_matches(runner.places, output)]
    places = _distinct(_groups("place", matches)) or failure.places
    why = failure.why
    # Tests that ran may log such words on purpose.
    if not why and (not places or any(_first_matches(runner.unnamed, output) for runner in runners)):
        why = _obstacle(output)
    if places and not why:
        why = _line(f"in {_short_place(places[0])}")
    return replace(failure, why=why, places=tuple(places[:MAX_NAMED]), complete=False)


def _formats_with_signs(output: str) -> list[TestFormat]:
    return [runner for runner in TEST_FORMATS.values() if _has_any(runner.signs, output)]


def _names_all(runner: TestFormat, failed: list[re.Match[str]], output: str) -> bool:
    if _first_matches(runner.unnamed, output):
        return False
    if counted := _total(runner.counts, output):
        # Many runners name a test twice: when it fails, and again in their summary.
        return counted == len({found.groups() for found in failed})
    return bool(runner.ending) and _fills_each_package(runner.ending, failed, output)


def _fills_each_package(ending: str, failed: list[re.Match[str]], output: str) -> bool:
    """Whether each failed package names a test, and neither `head` nor `tail` seems to have cut into one."""
    starts_midway = output.lstrip("\n").startswith((" ", "\t"))
    if starts_midway or "\n…\n" in output or "truncated" in output:
        return False
    package_start = 0
    for package_end in _compiled(ending).finditer(output):
        if not any(package_start <= found.start() < package_end.start() for found in failed):
            return False
        package_start = package_end.end()
    return failed[-1].start() < package_start


def _list_names(tests: list[str]) -> str:
    """As many names as fit, as in "test_total, test_rate and 3 more"."""
    first, *others = (_OUTER_NAMES.sub("", test, count=1) for test in tests[:3])
    listed = clip(mask(first), _NAMES_CHARACTERS)
    left_out = len(tests) - 1
    for name in others:
        longer = f"{listed}, {mask(name)}"
        if len(longer) > _NAMES_CHARACTERS:
            break
        listed = longer
        left_out -= 1
    if left_out:
        return f"{listed} and {left_out} more"
    return listed


# Errors


def _errors(kind: str, output: str) -> Failure:
    """The complaints in the format that comes first in the output, of those that suit this kind of check."""
    formats = [program for program in ERROR_FORMATS.values() if _has_any(program.signs, output)]
    program = _earliest([program for program in formats if kind in program.kinds], output)
    program = program or _earliest(formats, output)
    if program is None:
        return Failure(_first_message(LAST_RESORTS, output))
    errors = _first_matches([program.error], output)
    places = _distinct(_groups("place", errors))
    return Failure(
        why=_describe(errors[0], program.message),
        places=tuple(places[:MAX_NAMED]),
        complete=len(places) <= MAX_NAMED and _total(ERROR_COUNTS, output) == len(errors),
    )


def _earliest(formats: list[ErrorFormat], output: str) -> ErrorFormat | None:
    earliest = None
    start = len(output)
    for program in formats:
        found = _compiled(program.error).search(output)
        if found and found.start() < start:
            earliest = program
            start = found.start()
    return earliest


def _first_message(patterns: list[str], output: str) -> str:
    for pattern in patterns:
        if found := _compiled(pattern).search(output):
            return _describe(found)
    return ""


def _obstacle(output: str) -> str:
    """The first line that sounds like a complaint. In long output that would be a guess."""
    if len(output) > _SHORT_OUTPUT_CHARACTERS:
        return ""
    for line in output.split("\n"):
        if _compiled(OBSTACLE).search(line) and not _compiled(NOT_AN_OBSTACLE).match(line):
            return _line(line.strip("= "))
    return ""


def _describe(error: re.Match[str], message: str = "") -> str:
    """As in "shop/cart.go:9: undefined: total". `message` is for a pattern that captures none."""
    parts = error.groupdict()
    message = parts.get("message") or message
    if not parts.get("place"):
        return _line(message)
    place = _short_place(parts["place"])
    if parts.get("line"):
        place = f"{place}:{parts['line']}"
    return _line(f"{place}: {message}")


def _short_place(place: str) -> str:
    """Without as many of its first folders as it takes to leave room for the message."""
    place = place.replace("\\", "/").removeprefix("./")
    if len(place) <= _PLACE_CHARACTERS and not place.startswith("/"):
        return place
    return "/".join(place.split("/")[-2:])


def _line(text: str) -> str:
    # Masked before it is cut, since the start of a secret no longer has the shape of one.
    text = mask(text[: 4 * _WHY_CHARACTERS])
    return one_line(_FIRST_FOLDERS.sub("…/", text), _WHY_CHARACTERS)


# Matching


def _has_any(signs: list[str], output: str) -> bool:
    return any(sign in output for sign in signs)


def _first_matches(patterns: list[str], output: str) -> list[re.Match[str]]:
    """All the matches of the first pattern that has any."""
    for pattern in patterns:
        if matches := list(_compiled(pattern).finditer(output)):
            return matches
    return []


def _all_matches(patterns: list[str], output: str) -> Iterator[re.Match[str]]:
    for pattern in patterns:
        yield from _compiled(pattern).finditer(output)


def _groups(name: str, matches: Iterable[re.Match[str]]) -> list[str]:
    """What the group captured in each match where it captured anything."""
    captured = (found.groupdict().get(name) for found in matches)
    return [one_line(text, _NAME_CHARACTERS) for text in captured if text]


def _total(counts: list[str], output: str) -> int:
    return sum(int(number) for found in _all_matches(counts, output) for number in found.groups() if number)


def _distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(texts))


@cache  # Compiled on first use, since a person's sessions need few of the formats.
def _compiled(pattern: str) -> re.Pattern[str]:
    # `re` tries `^` at every character, but leaps from one literal newline to the next.
    if pattern.startswith("^"):
        pattern = r"\n" + pattern.removeprefix("^")
    return re.compile(pattern, re.MULTILINE)
