"""The summaries that projects' own test scripts print, and those of runners that are not in the table.

These forms are so plain that any program may print them. Read them only where tests are known to have run.
"""

import re

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import one_line
from watchfloor.rules.commands.runners import MAX_DETAIL_CHARACTERS, NO_RESULT, Result

_ENDING_CHARACTERS = 1500
_MAX_SUMMARY_CHARACTERS = 100
_SOME = r"[1-9]\d{0,8}"
_LEAD = r"\n[^\w\n]{0,12}+(?:(?:\w{1,12}[ ]){0,2}\w{1,12}:\W{1,8}+)?"  # "✅ ", "Results: ", "Unit tests: "
_COUNTS = r"(?:(?:\d{1,9}(?:/\d{1,9})?[ ](?:\w{1,12}[ ])?\w{1,12}|\w{1,12}[:=][ ]{0,8}\d{1,9})\W{1,6}+){0,4}"
_NOUN = r"(?:(?:tests?|checks?|specs?|cases?|assertions?|suites?|test\(s\))[ ])?"
_ENDS = r"(?![ ]?(?!in\b|out\b|of\b|fail|skip|total|error|pass)[a-z])"  # Not "3 failed attempts are allowed".

_FAILED = lazy_pattern(
    rf"""
    {_LEAD}{_COUNTS}
    (?: {_SOME}(?:(?:/|[ ]of[ ])\d{{1,9}})?[ ]{_NOUN}(?:failed|failing|failures?)\b{_ENDS}  # 45 passed, 3 failed
      | {_NOUN}(?:fail|failed|failures)[ ]?[:=][ ]{{0,12}}{_SOME}\b{_ENDS}                  # Failed: 3
      | some[ ](?:[\w-]{{1,30}}[ ]){{0,4}}tests[ ]failed                                    # Some tests failed
    ).*+
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PASSED = lazy_pattern(
    rf"""
    {_LEAD}{_COUNTS}
    (?: {_SOME}[ ]{_NOUN}(?:passed|passing)\b{_ENDS}                                 # 48 passed, 0 failed
      | (?P<count>{_SOME})(?:/|[ ]of[ ])(?P=count)[ ]{_NOUN}pass(?:ed|ing)?\b        # 48/48 tests passed
      | all[ ](?:[\w-]{{1,30}}[ ]){{0,4}}(?:tests|checks|specs)[ ]pass(?:ed)?\W*+$   # All 48 tests passed!
      | (?:[\w-]{{1,30}}[ ]){{0,3}}tests[ ]passed[!.]?$                              # Installer tests passed!
      | (?:fail|failed|failures)[ ]?[:=][ ]{{0,12}}0\b                               # Failed: 0
      | {_SOME}[ ]tests?,[ ]0[ ]failures
    ).*+
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_SHORT_OF_ALL = lazy_pattern(rf"{_LEAD}(\d{{1,9}})(?:/| of )(?!\1\b)\d{{1,9}} {_NOUN}pass", re.IGNORECASE)
_ONE_TEST = lazy_pattern(r"\n\s*+[✓✔√]")  # The name of a test may be anything: "✓ 2 failed logins lock the account".
_FAILED_TEST = lazy_pattern(r"\n {0,12}+(?:[✗✘]|FAIL:|\[FAIL\]) \S.*")  # "❌" also heads lists of bad inputs.


def first_failed_test(text: str) -> str:
    """The line of a test that failed, or "". It is all there is to go by when `grep` or `head` drops the summary."""
    match = _FAILED_TEST.search(text)
    return one_line(match[0], MAX_DETAIL_CHARACTERS) if match else ""


def read_summary(text: str) -> Result:
    """What the last lines say of the tests."""
    ending = text[-_ENDING_CHARACTERS:]
    for match in _FAILED.finditer(ending):
        if len(match[0]) <= _MAX_SUMMARY_CHARACTERS and not _ONE_TEST.match(match[0]):
            return Result("failed", one_line(match[0], MAX_DETAIL_CHARACTERS))
    passes = [match[0] for match in _PASSED.finditer(ending)]
    if not passes or _SHORT_OF_ALL.search(ending):  # In "45/48 passed" the others may have been skipped.
        return NO_RESULT
    return Result("passed", one_line(passes[-1], MAX_DETAIL_CHARACTERS))
