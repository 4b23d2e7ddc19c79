"""The English, and a little German, in which agents say that a check went well. Patterns are built from these parts.

Patterns are tried on a clause in lower case, in which each quotation and piece of inline code has become `§`. Every gap
in one must be bounded, so that matching takes time in proportion to the text.
"""

import re

from watchfloor.model.patterns import lazy_pattern


def any_of(*patterns: str) -> str:
    """A pattern that matches any of these, tried in order."""
    return "(?:" + "|".join(patterns) + ")"


def wording_of(*patterns: str) -> re.Pattern[str]:
    """Matches any of the patterns. It heeds case, since lowering the text once is far cheaper than `re.IGNORECASE`."""
    return lazy_pattern(any_of(*patterns))


HASH = r"[0-9a-f]{7,40}\b"
"""A commit's hash, such as 4f2a9c1."""
TICK = "[✅✓✔☑🟢]"
NUMBER = any_of(r"\d[\d,]{0,8}\+?", "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve")
ASIDE = r"\([^()]{0,200}\)"
"""Words in brackets."""

_AFTER_A_VERDICT = any_of(
    "and|but|or(?! fail)|so|then|which|while|though|although|despite|plus|except|including|as|like|per|via|using",
    "with|without|on|in|at|for|across|under|against|inside|within|out|after|before|beforehand|during|since",
    r"throughout|through(?! \w)",
    "if|when|once|because|even|now|again|too|also|still|already|here|today|twice|first|each|every|both|end|pre|post",
    r"clean|green|fine|ok|unchanged|unmodified|\w{2,20}ly|und|mit|ohne",
    r"all(?= \d)|full(?= validation| verification)",
)
_NO_OBJECT = any_of(
    rf"(?= {_AFTER_A_VERDICT}\b| § (?:tests|lint|typecheck|build))",
    r"(?! [a-z§]|/|-\w)",
)
"""Holds where no object follows, as one does in "the test passes a null pointer" and "a clean install"."""
PASSES = rf"(?<!\ba )pass(?:es|ed|ing)?\b{_NO_OBJECT}"
NONE = ("0 ", "no ", "zero ", "without ", "keine ", "ohne ")
COMPLAINTS = r"(?:\w{1,20} ){0,3}(?:error|issue|warning|failure|problem|offen[cs]e|violation|finding|diagnostic|fehler)"
NO_COMPLAINTS = any_of(*NONE) + COMPLAINTS
"""Matches "0 issues" and "no type errors", up to the plural's s."""
PASSED = any_of(PASSES, r"green\b(?! light)", r"grün\b", r"bestanden\b", r"bestehen\b")
"""The verdicts that are seldom said of anything but a check."""
WENT_WELL = any_of(
    PASSED,
    r"cleanly\b",
    r"(?<=build )works(?=[.!,]|$| again| now)",
    rf"clean\b(?!(?:,| and) (?:readable|well|simple|easy|concise)){_NO_OBJECT}",
    r"succe(?:eds?|eded|ss(?:ful(?:ly)?)?)\b"
    r"(?! (?:criteri|rate|path|case|message|in \w+ing|added|removed|installed|configured|migrated|created|updated))",
    rf"ok\b{_NO_OBJECT}",
    r"exit(?:s|ed)?(?: with)?(?: code| status)? 0\b",
    rf"{NO_COMPLAINTS}s?\b(?! (?:handling|message|path))",
    r"(?:sauber|erfolgreich|fehlerfrei)\b",
    r"(?<=laufen )durch\b|(?<=läuft )durch\b",
)
SIGNS_OF_SUCCESS = (
    *("pass", "green", "clean", "succe", "exit", "compiles", "builds", "typechecks", "verified", "validated"),
    *("errors: 0", "build works"),
    *("✅", "✓", "✔", "☑", "🟢"),
    *("grün", "bestanden", "bestehen", "sauber", "erfolgreich", "fehler", "durch"),
    *("pasa", "通", "成功", "パス", "통과", "проход", "прошли", "пройдены"),
)
"""Each way of saying that a check went well holds one of these, or else "ok" or a phrase such as "no errors"."""

LINKING_WORDS = any_of(
    "all|both|each|also|now|still|fully|again|already|completely|locally|currently|just",
    "are|is|was|were|have|has|been|remains?|stays?|continues? to|keeps?|comes? back|came back|went|back to",
    "run|runs|ran|re-?run|reports?|reported|returns?|returned|found|finds|shows?|completed?s?|finished|verified",
    "produce[sd]|gives?|gave|100%",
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
    r"[1-9][\d,]{0,8} assertions, 0 failures(?:, 0 errors|\.?$)",
    r"tests run: [1-9]\d{0,8}, failures: 0, errors: 0",
    r"^[1-9][\d,]{0,8} passed(?:[.!]?$| in \d)",  # 63 passed in 0.4s
)
"""Only tests are counted like this."""
ALL_TESTS_IN_OTHER_LANGUAGES = (
    rf"(?:^|[，。：] ?|{TICK} ?)"
    + any_of(
        r"tod[oa]s l[oa]s (?:\d+ )?(?:tests|pruebas) pasa(?:n|ron)",
        r"tous les (?:\d+ )?tests passent",
        r"todos os (?:\d+ )?testes passa(?:m|ram)",
        r"tutti i (?:\d+ )?test passano",
        r"все (?:\d+ )?тест\w{1,2} (?:проходят|прошли|пройдены)",
        r"(?:所有|全部) ?(?:\d+ ?[个個] ?)?(?:测试|測試)[都均已]{0,2}通[过過]了?|(?:测试|測試)全部通[过過]了?",
        r"(?:(?:すべて|全て)のテスト[がは]|テスト[がは](?:すべて|全て))(?:通り|通過し|成功し|パスし)ました",
        r"모든 테스트[가를]? 통과(?:했습니다)?",
    )
    + r" ?(?:$|[.!。！(（✅])"
)
"""Nothing here knows these languages' conditions and denials, so "all tests pass" must stand alone."""
SOMETHING_PASSED = r"(?<![\w/])" + any_of(
    rf"(?P<count>\d{{1,6}})/(?P=count) (?:now )?{PASSED}(?! checks)",  # 12/12 passing
    rf"all {NUMBER} (?:{LINKING_WORDS} ){{0,2}}{PASSED}",  # all 12 pass
    r"(?:^|[(:|—–→] ?)[1-9][\d,]{0,8} pass(?:ed|ing)\b(?! \w)",  # Result: 63 passed
    rf"§ case (?:{LINKING_WORDS} ){{0,2}}{PASSED}",  # `test_refund` now passes.
)
"""Tests are the likeliest thing to have passed, but the steps of a review are counted in the same way."""
