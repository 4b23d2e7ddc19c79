"""When a later run takes an earlier one's place, and how much of a failure a narrower pass mends."""

import re

from msgspec.structs import replace

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.failures import MAX_NAMED, Failure
from watchfloor.rules.commands.scopes import Scope
from watchfloor.rules.session.checks import Check

_PASSED_COUNT = lazy_pattern(r"\b(\d{1,9}) pass")
_FAILED_COUNT = lazy_pattern(r"\b(\d{1,9}) fail")
_ERROR_COUNT = lazy_pattern(r"\b(\d{1,9}) (?:error|problem|issue)")
_TESTS_THAT_TELL_A_SUITE = 20
"""Two suites smaller than this may well have the same size."""
_ROOM_FOR_NEW_TESTS = 1.05


def what_is_left(old: Check, new: Check) -> Check | None:
    """What is still worth remembering of an earlier run, once another of the same kind is known."""
    if _replaces(new, old):
        return None
    is_later_pass = new.outcome == "passed" and old.started < new.started and not new.stashed
    if is_later_pass and old.failure and new.is_same_tool(old):
        return _left_to_mend(old, old.failure, new)
    return old


def _replaces(new: Check, old: Check) -> bool:
    if old.started > new.started:
        return False
    if old.started == new.started:
        # Later news of the same step: a background `make test` has no runner until its output shows pytest's.
        return old.runner in ("", new.runner)
    if new.stashed:
        return False
    if new.outcome == "unknown" or new.checked_nothing:
        # A run whose result is hidden, as by `pytest | grep -c x`, does not erase one that was seen.
        return (old.outcome, old.checked_nothing) == (new.outcome, new.checked_nothing)
    if new.outcome == "failed" and old.outcome == "passed":
        return False  # The pass counts again if the edit that broke it is taken back.
    return old.checked_nothing or new.covers(old)


def _left_to_mend(old: Check, failure: Failure, passed: Check) -> Check | None:
    """Agents seldom repeat a slow run whole. They repeat what failed in it, and each pass strikes what it ran."""
    mine = Scope(passed.scope)
    theirs = Scope(old.scope)
    if _has_as_many_tests(passed, old) or _picks_all_that_failed(mine, failure):
        return None
    if not mine.options_on(failure.places) <= theirs.options:
        return old
    if mine.tasks and not (mine.places or mine.names):
        return old  # Nothing says which tests `make test-unit` ran.
    if _names_every_place(old, failure) and not mine.names and any(map(mine.has_place, failure.places)):
        places = tuple(place for place in failure.places if not mine.has_place(place))
        return replace(old, failure=replace(failure, places=places)) if places else None
    if _names_every_test(old, failure) and any(map(mine.picks_by_name, failure.tests)):
        tests = tuple(name for name in failure.tests if not mine.picks_by_name(name))
        return replace(old, failure=replace(failure, tests=tests)) if tests else None
    if _probably_repeats_failed_suite(mine, theirs, failure):
        return None
    return old


def _picks_all_that_failed(mine: Scope, failure: Failure) -> bool:
    """By an option such as `pytest --lf`, or by the line of the only test that failed."""
    if mine.reruns_failures() and not (mine.places or mine.names):
        return True
    return len(failure.tests) == 1 and failure.complete and any(map(mine.has_line_in, failure.places))


def _probably_repeats_failed_suite(mine: Scope, theirs: Scope, failure: Failure) -> bool:
    """If the output does not say which of several suites failed, it was probably the one that is repeated."""
    if failure.tests or failure.places:
        return False
    return bool(mine.places) and not mine.names and any(map(mine.has_place, theirs.places))


def _has_as_many_tests(passed: Check, old: Check) -> bool:
    """`npm test` says "1 failed, 539 passed", and then `npm run test:python` says "540 passed"."""
    if not passed.runner or passed.runner != old.runner:
        return False
    before = _count(_PASSED_COUNT, old.detail) + _count(_FAILED_COUNT, old.detail)
    now = _count(_PASSED_COUNT, passed.detail)
    return _TESTS_THAT_TELL_A_SUITE <= before <= now <= before * _ROOM_FOR_NEW_TESTS


def _names_every_place(old: Check, failure: Failure) -> bool:
    """`go vet ./... | head` prints no count of its errors. A few of them are most likely all that there are."""
    if failure.complete:
        return True
    return old.kind != "tests" and len(failure.places) < MAX_NAMED and not _count(_ERROR_COUNT, old.detail)


def _names_every_test(old: Check, failure: Failure) -> bool:
    """After `go test | grep FAIL` no summary vouches for the list, and none speaks against it."""
    return failure.complete or not (_count(_FAILED_COUNT, old.detail) or len(failure.tests) >= MAX_NAMED)


def _count(pattern: re.Pattern[str], detail: str) -> int:
    found = pattern.search(detail)
    return int(found[1]) if found else 0
