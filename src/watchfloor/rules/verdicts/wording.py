"""The English, and a little German, in which agents say that a check went well. Patterns are built from these parts.

Patterns are tried on a clause in lower case, in which each quotation and piece of inline code has become `§`. Every gap
in one must be bounded, so that matching takes time in proportion to the text.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property


def any_of(*patterns: str) -> str:
    """A pattern that matches any of these, tried in order."""
    return "(?:" + "|".join(patterns) + ")"


class Wording:
    """Matches any of several patterns, as a compiled pattern does.

    It is compiled when it is first used, since a console that has nothing new to index reads no message. It heeds
    case, since lowering the text once is far cheaper than `re.IGNORECASE`.
    """

    def __init__(self, *patterns: str) -> None:
        self.pattern = any_of(*patterns)

    @cached_property
    def search(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self.pattern).search

    @cached_property
    def match(self) -> Callable[..., re.Match[str] | None]:
        return re.compile(self.pattern).match

    @cached_property
    def finditer(self) -> Callable[[str], Iterator[re.Match[str]]]:
        return re.compile(self.pattern).finditer

    @cached_property
    def sub(self) -> Callable[..., str]:
        return re.compile(self.pattern).sub


HASH = r"[0-9a-f]{7,40}\b"
"""A commit's hash, such as 4f2a9c1."""
TICK = "[✅✓✔☑🟢]"
NUMBER = any_of(r"\d[\d,]{0,8}\+?", "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve")
ASIDE = r"\([^()]{0,200}\)"
"""Words in brackets."""

_NOT_THE_VERDICT = any_of(
    r" §(?! (?:tests|lint|typecheck|build))",  # The test passes `None`.
    r" (?:an?|the|that|it|its|this|them|through|to|by|into|over|along|rate|criteria)\b",  # It passes a null pointer.
    r"/|-\w| or fail",  # pass/fail, pass-through
)
PASSES = rf"(?<!\ba )pass(?:es|ed|ing)?\b(?!{_NOT_THE_VERDICT})"
NONE = ("0 ", "no ", "zero ", "without ", "keine ", "ohne ")
COMPLAINTS = r"(?:\w{1,20} ){0,2}(?:error|issue|warning|failure|problem|offen[cs]e|violation|finding|diagnostic|fehler)"
NO_COMPLAINTS = any_of(*NONE) + COMPLAINTS
"""Matches "0 issues" and "no type errors", up to the plural's s."""
PASSED = any_of(PASSES, r"green\b(?! light)", r"grün\b", r"bestanden\b", r"bestehen\b")
"""The verdicts that are seldom said of anything but a check."""
WENT_WELL = any_of(
    PASSED,
    r"clean(?:ly)?\b(?![ -]?up)",
    r"succe(?:eds?|eded|ss(?:ful(?:ly)?)?)\b(?! (?:criteri|rate|path|case|message))",
    r"ok\b",
    r"exit(?:s|ed)?(?: with)?(?: code| status)? 0\b",
    rf"{NO_COMPLAINTS}s?\b(?! (?:handling|message|path))",
    r"(?:sauber|erfolgreich|fehlerfrei)\b",
    r"(?<=laufen )durch\b|(?<=läuft )durch\b",
)
SIGNS_OF_SUCCESS = (
    *("pass", "green", "clean", "succe", "exit", "compiles", "builds", "typechecks", "verified", "validated"),
    *("✅", "✓", "✔", "☑", "🟢"),
    *("grün", "bestanden", "bestehen", "sauber", "erfolgreich", "fehler", "durch"),
)
"""Each way of saying that a check went well holds one of these, or else "ok" or a phrase such as "no errors"."""

LINKING_WORDS = any_of(
    "all|both|each|also|now|still|fully|again|already|completely|locally|currently|just",
    "are|is|was|were|have|has|been|remains?|stays?|continues? to|keeps?|comes? back|came back|went",
    "run|runs|ran|re-?run|reports?|reported|returns?|returned|found|finds|shows?|completed?s?|finished|verified",
    "sind|ist|alle|laufen|läuft|wieder|jetzt|weiterhin|waren?",
)
"""What may join a subject to its verdict: "are all still green"."""
VERIFIED_WITH = (
    r"(?:verified|validated)(?: (?:it|this|locally|the (?:fix|changes?))){0,2}(?: (?:with|via|using|by running))?"
)
"""To say that work was verified with a command is to say that the command passed. "Ran" and "tested" do not."""

# Claims that name no kind of check

_ALL_GREEN = (
    rf"(?:^|[,:(—–|→-] ?|{TICK} |\b(?:and|now|they|they're) )(?:all|everything(?:'s)?|alles)"
    rf"(?: {LINKING_WORDS}){{0,3}} {PASSED}"
)
"""Not "the reviews are all green", which has a subject of its own."""
_ARE_GREEN = rf"(?: {ASIDE})?[:|→—– (-]{{1,4}}(?:(?:{LINKING_WORDS}|{TICK}) ){{0,4}}(?:{PASSED}|succeed(?:s|ed))"
_GENERAL_TASK_PASSED = rf"§ checks(?: {ASIDE})?[:|→—– (-]{{1,4}}(?:{LINKING_WORDS} ){{0,3}}(?:{WENT_WELL}|{TICK})"
"""`make check` is clean."""
ALL_WENT_WELL = any_of(
    _ALL_GREEN,
    _GENERAL_TASK_PASSED,
    rf"(?<![\w-])(?:checks|hooks?|gates?|pre-commit|pre-push|validators|tasks|prüfungen){_ARE_GREEN}",
    rf"\b(?:verification|validation)(?! pass\b){_ARE_GREEN}",  # But "a verification pass" is a thing.
)
"""A verdict on everything that was run. It covers the checks that the clause lists: "Hooks passed (lint, tests)"."""
ALL_TESTS_IMPLIED = any_of(
    _ALL_GREEN,
    _GENERAL_TASK_PASSED,
    rf"(?:^|\b(?:all|alle|local|quality) (?:the |verification |{NUMBER} )?)"
    rf"(?:checks|gates?|packages|prüfungen){_ARE_GREEN}(?!:$)",
)
"""Those of such verdicts that would be untrue if the tests had failed. "The link checks pass" would not."""
RUNNERS_SUMMARY = r"(?<![\w/])" + any_of(
    r"[1-9][\d,]{0,8} (?:pass(?:ed|ing)?|examples),? (?:/ )?0 fail",  # 63 passed, 0 failed
    r"^[1-9][\d,]{0,8} passed(?:[.!]?$| in \d)",  # 63 passed in 0.4s
)
"""Only tests are counted like this."""
SOMETHING_PASSED = r"(?<![\w/])" + any_of(
    rf"(?P<count>\d{{1,6}})/(?P=count) (?:now )?{PASSED}(?! checks)",  # 12/12 passing
    rf"all {NUMBER} (?:{LINKING_WORDS} ){{0,2}}{PASSED}",  # all 12 pass
    r"(?:^|[(:|—–→] ?)[1-9][\d,]{0,8} pass(?:ed|ing)\b(?! \w)",  # Result: 63 passed
    rf"§ case (?:{LINKING_WORDS} ){{0,2}}{PASSED}",  # `test_refund` now passes.
)
"""Tests are the likeliest thing to have passed, but the steps of a review are counted in the same way."""
