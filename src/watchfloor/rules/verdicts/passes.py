"""Which checks a clause says went well."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from watchfloor.rules.verdicts import facts, wording
from watchfloor.rules.verdicts.admissions import failing_checks
from watchfloor.rules.verdicts.claim_kinds import ANY_SUBJECT, NAMED_CHECK
from watchfloor.rules.verdicts.clauses import Clause
from watchfloor.rules.verdicts.signs import signs_of_success
from watchfloor.rules.verdicts.wording import ASIDE, LINKING_WORDS, NUMBER, PASSED, TICK, WENT_WELL, any_of, wording_of

_LOOK_BACK_CHARACTERS = 60
_NAMES_IN_A_CLAUSE = 20
"""Each name is read with the whole clause, so the work is bounded by reading no more than these."""
_WORDS_IN_AN_ITEM = 8
"""A longer line under "Checks passed:" is a remark, and not the name of a check."""

# What follows the name of a check

_PLAIN_WORD = r"(?!(?:is|are|was|were|that|which|to|it|i|we|so|but|and)\b)[\w§#./:+-]{1,40}"
_FILLER = any_of(
    LINKING_WORDS,
    ANY_SUBJECT,
    "and|und|the|which|with|in|across|total|suite|checks?|cases?|files?|packages?",
    "results?|status|step|tasks|gates?|verification|prettier|fmt|format(?:ting)?|unit|integration",
    r"§(?: case)?",
    r"\d[\d,./]{0,12}",
    r"\([\d,/]{1,12}(?= pass)",  # (31 passed)
    ASIDE,
    TICK,
    r"that (?:were failing|failed)|which (?:were failing|failed)|(?:that )?(?:i added|i wrote|you asked for)",
    r"including(?: [\w§-]{1,30}){1,6}(?=, )",  # All tests, including the new ones, pass.
    r"(?:updated|added|written|fixed) and",  # Tests updated and passing.
    rf"(?:in|for|across|under|on|für)(?: {_PLAIN_WORD}){{1,3}}(?= (?:{LINKING_WORDS} )?{PASSED})",  # tests for the cart
)
# Each filler is taken whole and not given back, so that a long list costs no more than its length.
_GAP = rf"(?>[\s:,|+&/=→—–)-]{{1,8}}(?!{WENT_WELL}){_FILLER}(?!\w)){{0,12}}[\s:,|=→—–()-]{{0,8}}"
_VERDICT_AFTER = wording_of(_GAP + WENT_WELL)  # Tests (42 in all) and lint are now green.
_ITEM = rf"{_PLAIN_WORD}(?: {_PLAIN_WORD}){{0,3}}?(?: {ASIDE})?"
_VERDICT_AFTER_LIST = wording_of(  # Tests, docs and the schema check all pass.
    rf"(?: \w{{1,12}})?(?: {ASIDE})?(?:(?:,| \+) {_ITEM}){{0,6}}(?:,? and| \+) {_ITEM}"
    rf"(?: (?:all|also|both|now|still|are)){{0,2}} (?!passes)(?:{PASSED}|(?<=all )clean\b)",
    rf"(?:, {_ITEM}){{1,6}}(?::| —)? all (?:{PASSED}|clean\b)",  # Lint, format, docs: all clean
)
_NOTHING_MORE = rf"(?=[ .!]{{0,2}}$| ?[|,(·]| {TICK}|[ :—–-]{{1,4}}(?:\d[\d,/]{{0,12}}(?! new)\b|§ (?:{ANY_SUBJECT})))"
"""A tick is the verdict only if no description follows, as it does in "✅ Test hardening: explicit waits"."""
_TICK_AFTER = wording_of(
    rf"(?: {ASIDE})?[ :|→—–-]{{1,4}}(?:(?:§ {ANY_SUBJECT}|\d{{1,6}}/\d{{1,6}})[ |]{{1,3}})?"
    rf"{TICK}{_NOTHING_MORE}(?! \| {TICK})"
)
_BARE_TICKED_ITEM = wording_of(rf"{TICK} ?[a-z ]{{1,30}}$")
"""With no count and no command, "✅ ESLint" may say only that the project has it."""
_ENDS_TICKED_ITEM = wording_of(rf"(?: checks?| run)?{_NOTHING_MORE}")
_ENDS_LISTED_ITEM = wording_of(
    r"(?: (?:checks?|suite|run|gate))?(?:[.!]?$|[,):+]| ?[(+—–/]| (?:and|und|with|on|across)\b)"
)
_COMPLAINTS = wording_of(
    r" (?:or \w+ )?(?:errors?|issues?|warnings?|failures?|violations?|offen[cs]es)\b(?! (?:handling|were|was))"
)
_ENDS_PHRASE = wording_of(r"[.!]?$|[,;]| (?:and|now|again|fine|ok)\b")

# What comes before it

_MODIFIERS = r"(?:[\w§/.+-]{1,30} ){0,3}"
_TICK_BEFORE = wording_of(rf"{TICK} ?(?:\w{{1,12}} )?(?:§ )?$")  # ✅ Unit tests
_VERDICT_BEFORE = wording_of(
    r"\d passing (?:\w{1,12} )?$",  # 12 passing tests
    # It passes lint.
    r"(?:^|, |\b(?:it|code|changes?|fix|patch|and|also|now|both|everything) )pass(?:es|ed)? "
    r"(?:all |the )?(?:\d+ |full |existing )?(?:unit |§ )?$",
    r"\bpass(?:es|ed) (?:all (?:the )?(?:\d+ )?|the full (?:§ )?)$",  # Both commits passed all tests.
    r"\bsuccessfully (?:ran (?:the |all )?)?(?:§ )?$",  # Successfully compiled.
    r"^pass(?:ed)?: § $",  # Passed: `pytest`
)
_CLEAN_BEFORE = wording_of(r"(?:^|[,:—–] |\band )(?:clean|successful|green) $")  # Clean build.
_NONE_BEFORE = wording_of(r"(?<![\w.,])(?:no|0|zero|keine) (?:new |more |remaining )?(?:§ )?$")  # No lint errors.
_CODE_BEFORE = wording_of(
    r"\b(?:it|everything|code|project|app|crate|package|workspace|backend|frontend|solution) (?:\w+ )?$",
    r"^$",  # Builds fine.
)
_VERIFIED_BEFORE = wording_of(rf"(?:^|\bi |\band ){wording.VERIFIED_WITH}:? (?=§)")
_NO_RUN_BEFORE = wording_of(
    r"\bmanual(?:ly\b.{0,40}| \w{0,12} ?| )$",  # The manual test passed.
    r"\b(?:migrat|switch|upgrad|conver|mov|install|setup|handling)\w{0,6} (?:to|of|for) (?:no )?$",  # The move to Jest
)
_TYPES_OF_THE_CODE = wording_of(r"(?:^|\W |\b(?:and|the|all|typescript|ts|no|now|but|with) |§ )$")
"""What may stand before "types". In "all MIME types pass", no type checker is meant."""
_ONE_OF_A_KIND = wording_of(rf"\b(?:an?|another) {_MODIFIERS}$")  # I added a new lint pass.
_WORKED_ON = wording_of(  # Added tests, and the build passed.
    r"\b(?:add(?:ed|s)?|updated?|wrote|written|fixed|removed?|deleted|created|moved|renamed|skipped|extended"
    r"|by(?! running))"
    rf" {_MODIFIERS}$"
)

_ALL_WENT_WELL = wording_of(wording.ALL_WENT_WELL)
_RAN_AND_PASSED = wording_of(
    rf"\b(?:ran|re-?ran|by running)\b.{{1,200}}(?:\band|\bwhich|[.;]) "
    rf"(?:it |they |both |all ){{0,2}}(?:{LINKING_WORDS} )?{PASSED}",
    r"^pass(?:es|ed) (?=[\w§ -]{1,40}(?:,| and) )",  # Passes lint, the unit tests and the build.
)
_ALL_TESTS_IMPLIED = wording_of(wording.ALL_TESTS_IMPLIED)
_ALL_TESTS_IN_OTHER_LANGUAGES = wording_of(wording.ALL_TESTS_IN_OTHER_LANGUAGES)
_RUNNERS_SUMMARY = wording_of(wording.RUNNERS_SUMMARY)
_SOMETHING_PASSED = wording_of(wording.SOMETHING_PASSED)
_ABOUT_A_REVIEW = wording_of(r"\b(?:prs?|review\w*|mergeable|merged?|criteria|acs?|audit\w*|schema|links?|docs?)\b|#\d")
_NOT_ALL = wording_of(
    r"\b(?:except (?!block|clause)|apart from|other than|aside from|all but|bis auf|außer)",  # All pass except one.
    r"\b(?:most|other|remaining) (?:\w+ ){0,2}tests|\beverything else",  # The other tests pass.
    r"(?:^some|\bhalf|\b(?:almost|nearly) all) (?:\w+ ){0,2}tests (?:\w+ )?pass",
    r"\d passed, [1-9]\d{0,5} errors?\b",
    r"(?<![\w#/.+-])(?P<count>\d{1,6})(?:/| of | out of )(?!(?P=count)\b)\d{1,6}\)?:? (?:\w+ )?(?:pass|green|tests)",
    r"(?:tests|pass\w*|green)[ :|(✅]{1,4}(?P<passed>\d{1,6})(?:/| of | out of )(?!(?P=passed)\b)\d",  # Tests: 40/42
)

# Claims of everything

_ALL = rf"\b(?:all|every|alle)(?: of)?(?: the)?(?: {NUMBER})?(?: existing| project)?"
_WHOLE_BEFORE = wording_of(
    rf"{_ALL} $",  # all 412 tests
    r"\b(?:full|whole|entire|complete|gesamte|komplette) (?:regression |project |§ )?(?:tests? )?$",  # the full suite
)
_BARE_BEFORE = wording_of(rf"(?:^|[,:|—–(] ?|{TICK} |\b(?:and|the) )(?:test )?$")
_ALL_AFTER = wording_of(rf"[ :|—–-]{{1,4}}(?:{TICK} )?(?:are )?all (?:{NUMBER} )?{PASSED}")  # Tests: all pass
_PLACE_BEFORE = wording_of(r"§(?: tests| case)?[ :|→—–(-]{2,4}(?:all \S{0,8} ?)$")  # `go test ./cart`: all tests pass
_PART_AFTER = wording_of(
    r" (?:in|for|of|under|covering|related|that|i)\b(?! (?:all|total|the (?:repo|project|suite)))",  # tests for fees
    r" pass\w{0,3} (?:in|for) (?:§|the \S{1,40} (?:package|module|crate))",  # All tests pass in `./cart`.
)
_EVERYTHING = wording_of(r"\b(?:everything|alles|all (?:green|checks))\b")


class Pass(NamedTuple):
    """What one clause says of one kind of check."""

    kind: str
    whole: bool = False
    implied: bool = False
    listed: bool = False
    """It has no verdict of its own, as in "All green (build, lint)"."""


def passes(clause: Clause) -> list[Pass]:
    """The checks that the clause states to have gone well. A kind may come more than once."""
    text = clause.plain
    if not clause.vouched and not signs_of_success(text):
        return []
    found = list(_named_passes(clause)) or list(_unnamed_passes(clause))
    if not found or _NOT_ALL.search(text):
        return []
    failing = failing_checks(text)
    return [each for each in found if each.kind not in failing]


def _named_passes(clause: Clause) -> Iterator[Pass]:
    text = clause.plain
    for name in islice(NAMED_CHECK.finditer(text), _NAMES_IN_A_CLAUSE):
        before = text[max(0, name.start() - _LOOK_BACK_CHARACTERS) : name.start()]
        if _names_something_else(name, before):
            continue
        end = _end_of_verdict(name, before)
        only_ticked = False
        if end is None and clause.tick_is_verdict:
            end = _end_of_tick(name, before)
            only_ticked = end is not None and bool(_BARE_TICKED_ITEM.match(text))
        listed = end is None and _is_listed(name, before) and _all_went_well(clause)
        if listed:
            end = name.end()
        if end is not None and name.lastgroup and _holds(text, name.start(), end):
            is_command = before.endswith("§ ")
            yield Pass(name.lastgroup, _is_whole(name, before), implied=only_ticked, listed=listed and not is_command)


def _names_something_else(name: re.Match[str], before: str) -> bool:
    if name[0] == "types" and not _TYPES_OF_THE_CODE.search(before):
        return True
    return bool(_NO_RUN_BEFORE.search(before))


def _unnamed_passes(clause: Clause) -> Iterator[Pass]:
    text = clause.plain
    summary = _RUNNERS_SUMMARY.search(text)
    if summary and _holds(text, *summary.span()):
        yield Pass("tests")
    elif _ALL_TESTS_IN_OTHER_LANGUAGES.search(text):
        yield Pass("tests", whole=True)
    elif clause.vouched and text.startswith("§ checks"):
        yield Pass("tests", implied=True)
    elif said := _ALL_TESTS_IMPLIED.search(text) or _SOMETHING_PASSED.search(text):
        # "PR 12: all green" and "| Glossary | all pass |" have a subject of their own.
        has_other_subject = " | " in text or _ABOUT_A_REVIEW.search(text, 0, said.end())
        if _holds(text, *said.span()) and ("§ c" in said[0] or not has_other_subject):
            yield Pass("tests", whole=bool(_EVERYTHING.search(said[0])), implied=True)


def _all_went_well(clause: Clause) -> bool:
    """Whether one verdict, in the clause or in its heading, covers each check that the clause lists."""
    text = clause.plain
    if clause.vouched and (text.startswith("§") or text.count(" ") < _WORDS_IN_AN_ITEM):
        return True
    verdict = _ALL_WENT_WELL.search(text) or _RAN_AND_PASSED.search(text) or _VERIFIED_BEFORE.search(text)
    return verdict is not None and _holds(text, *verdict.span())


def _holds(text: str, start: int, end: int) -> bool:
    return facts.is_fact(text, start, end) and not facts.ran_elsewhere(text, end)


def _end_of_verdict(name: re.Match[str], before: str) -> int | None:
    """Where the words end which say that this check went well, if there are any."""
    text = name.string
    if _NONE_BEFORE.search(before):
        # "No lint errors" is a claim, and "no tests pass" is not.
        return _end(_COMPLAINTS.match(text, name.end()))
    if verdict := _VERDICT_AFTER.match(text, name.end()) or _VERDICT_AFTER_LIST.match(text, name.end()):
        # In "I added tests and lint passes", the verdict belongs to the second name alone.
        if _WORKED_ON.search(before) and re.match(r",? and (?!all|they|pass)|, (?!all|both|they|pass)", verdict[0]):
            return None
        if verdict[0] == " pass" and not name[0].endswith("s") and _ONE_OF_A_KIND.search(before):
            return None
        return verdict.end()
    if _VERDICT_BEFORE.search(before) and not text.startswith((" a ", " an "), name.end()):
        return name.end()
    # These need to stand alone: "a clean build directory" and "it builds a tree" are no verdicts.
    is_verb = name[0] in ("builds", "compiles", "typechecks", "type-checks") and _CODE_BEFORE.search(before)
    if (is_verb or _CLEAN_BEFORE.search(before)) and _ENDS_PHRASE.match(text, name.end()):
        return name.end()
    return None


def _end_of_tick(name: re.Match[str], before: str) -> int | None:
    if _WORKED_ON.search(before) or before.endswith("new "):
        return None
    if _TICK_BEFORE.search(before):
        return _end(_ENDS_TICKED_ITEM.match(name.string, name.end()))
    return _end(_TICK_AFTER.match(name.string, name.end()))


def _is_listed(name: re.Match[str], before: str) -> bool:
    """Whether the name is an item of a list, as both are in "All green (lint, unit tests)"."""
    if (
        _WORKED_ON.search(before)
        or _NONE_BEFORE.search(before)
        or re.search(r"\bi (?!(?:re-?)?ran|verif|valid|confirm)", before)
    ):
        return False
    return before.endswith("§ ") or bool(_ENDS_LISTED_ITEM.match(name.string, name.end()))


def _is_whole(name: re.Match[str], before: str) -> bool:
    text = name.string
    if _PART_AFTER.match(text, name.end()) or _PLACE_BEFORE.search(before):
        return False
    if _WHOLE_BEFORE.search(before):
        return True
    # "The suite is green" leaves nothing out, and "the cart suite is green" does.
    return bool(_BARE_BEFORE.search(before) and ("suite" in name[0] or _ALL_AFTER.match(text, name.end())))


def _end(match: re.Match[str] | None) -> int | None:
    return match.end() if match else None
