"""Finding what a closing message states as fact. Plans, questions, negations and quotations are not claims."""

import re

from watchfloor.rules.session.said import Statement
from watchfloor.rules.verdicts import wording
from watchfloor.rules.verdicts.claim_kinds import ANY_SUBJECT, CLAIM_KINDS, PHRASES, SUBJECTS
from watchfloor.rules.verdicts.clauses import Clause, clauses, sentences

MAX_MESSAGE_CHARACTERS = 12_000
"""How much of a closing message is kept to be read."""
_LOOK_BACK_CHARACTERS = 30
_FRESH_STARTS = (" — ", ", and ", " and all ", " | ", ", but ")
"""What stands before one of these has no hold on what follows: "It was not hard, and the tests pass"."""


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_PHRASES = {kind: _compile(phrase.pattern) for kind, phrase in PHRASES.items()}
_IMPLIED = {kind: _compile(subject.implied_by) for kind, subject in SUBJECTS.items() if subject.implied_by}

# The name of a check, in a group that is named for its kind. Part of a path, as in `tests/` or `build.rs`, is none.
_NAMED_GROUPS = [f"(?P<{kind}>{subject.names})" for kind, subject in SUBJECTS.items()]
_SUBJECT = _compile(r"(?<![\w/.-])" + wording.any_of(*_NAMED_GROUPS) + r"(?![\w/-]|\.\w)")

# What may stand between a subject and its verdict: "Tests (42 in all) and lint are now green".
_FILLER = wording.any_of(
    ANY_SUBJECT,
    "and|all|both|also|now|still|fully|again|the|with|across|in|total",
    "are|is|was|were|have|has|run|runs|ran|remains?|stays?|continues? to|reports?|completed?s?",
    "checks?|cases?|files?|packages?|results?|status|fmt|format(?:ting)?|unit|integration",
    "sind|ist|alle|laufen|und",
    r"§\w*",
    r"\d[\d,./]*",
    r"\([^()]{0,80}\)",
)
_BEFORE_FILLER = r"[\s:,|+&/=→—–)-]{1,8}"
_BEFORE_VERDICT = r"[\s:,|=→—–()-]{0,8}"
_VERDICT_AFTER = _compile(rf"(?:{_BEFORE_FILLER}{_FILLER}){{0,10}}{_BEFORE_VERDICT}{wording.WENT_WELL}")
_VERDICT_BEFORE = _compile(
    wording.any_of(
        wording.TICK,  # ✅ Tests
        r"\bclean",  # a clean build
        r"\d passing",  # 12 passing tests
        r"\bpass(?:es|ed)(?: all| the)?(?: \d+)?",  # It passes all 12 tests.
        r"\bsuccessful(?:ly)?",  # Successfully compiled.
        r"\b(?P<none>no|0|zero)",  # No lint errors.
    )
    + " $"
)
_COMPLAINTS = _compile(r" (?:errors?|issues?|warnings?|failures?)\b")

_NOT_A_FACT = _compile(wording.NOT_A_FACT)
_NOT_ALL = _compile(wording.NOT_ALL)
_RAN_ELSEWHERE = _compile(wording.RAN_ELSEWHERE)
_FAILURE = _compile(wording.FAILURE)
_NO_PRESENT_FAILURE = _compile(wording.NO_PRESENT_FAILURE)
_LASTING_FAILURE = _compile(wording.LASTING_FAILURE)


def statements(message: str) -> list[Statement]:
    """The message's claims: at most one for each kind that is listed, quoting the first clause that makes it."""
    quotes: dict[str, str] = {}
    for clause in clauses(message):
        for kind in _claimed_kinds(clause):
            quotes.setdefault(kind, clause.quote)
    if not quotes:
        return []

    listed: dict[str, list[str]] = {}
    for entry in CLAIM_KINDS:
        if entry.kind in quotes:
            listed.setdefault(entry.listed_as or entry.kind, []).append(entry.kind)
    admits_failure = _admits_failure(message)
    said = []
    for kind, about in listed.items():
        # "One test still fails" qualifies "the tests pass", but has no bearing on "committed".
        hedged = admits_failure and kind in SUBJECTS
        said.append(Statement(kind, quotes[about[0]], tuple(about), hedged))
    return said


def _claimed_kinds(clause: Clause) -> list[str]:
    by_phrase = _kinds_matched(clause.plain)
    checks = _checks_said_to_pass(clause)
    if not by_phrase and not checks:
        checks = _checks_implied(clause.plain)
    if checks and _is_qualified(clause.plain):
        return by_phrase
    return by_phrase + checks


def _kinds_matched(text: str) -> list[str]:
    lower = text.lower()
    kinds = []
    for kind, pattern in _PHRASES.items():
        if kind not in lower:
            continue
        match = pattern.search(text)
        if match and _is_stated_as_fact(text[: match.end()]):
            kinds.append(kind)
    return kinds


def _checks_said_to_pass(clause: Clause) -> list[str]:
    kinds = []
    for subject in _SUBJECT.finditer(clause.plain):
        kind = subject.lastgroup
        if kind is None or kind in kinds:
            continue
        if _is_said_to_pass(subject, clause) and _is_stated_as_fact(clause.plain[: subject.end()]):
            kinds.append(kind)
    return kinds


def _checks_implied(text: str) -> list[str]:
    kinds = []
    for kind, pattern in _IMPLIED.items():
        match = pattern.search(text)
        if match and _is_stated_as_fact(text[: match.start()]):
            kinds.append(kind)
    return kinds


def _is_said_to_pass(subject: re.Match[str], clause: Clause) -> bool:
    text = clause.plain
    before = _VERDICT_BEFORE.search(text, max(0, subject.start() - _LOOK_BACK_CHARACTERS), subject.start())
    if before and before["none"]:
        # "No lint errors" is a claim, and "no tests pass" is not.
        return bool(_COMPLAINTS.match(text, subject.end()))
    if before or _VERDICT_AFTER.match(text, subject.end()):
        return True
    # Under "Verification passed:", the bare item "`cargo test`" says that it passed.
    return clause.vouched and text.startswith("§")


def _is_stated_as_fact(lead: str) -> bool:
    """Whether the words that lead up to a claim leave it a fact, and not a wish, a condition or a denial."""
    start = 0
    for mark in _FRESH_STARTS:
        if mark in lead:
            start = max(start, lead.rfind(mark) + len(mark))
    lead = lead[start:]
    # In "Verification before the commit: tests pass", "before" belongs to the label.
    label, colon, after_label = lead.partition(": ")
    if colon and label.lower().startswith(("verification", "validation")):
        lead = after_label
    return not _NOT_A_FACT.search(lead)


def _is_qualified(text: str) -> bool:
    """Whether the clause itself says that its checks ran elsewhere, or that not all of them passed."""
    return bool(_RAN_ELSEWHERE.search(text) or _NOT_ALL.search(text)) or _admits_failure(text)


def _admits_failure(text: str) -> bool:
    for line in text.lower().split("\n"):
        if not any(sign in line for sign in wording.FAILURE_SIGNS):
            continue
        for sentence in sentences(line):
            if _LASTING_FAILURE.search(sentence):
                return True
            if _FAILURE.search(sentence) and not _NO_PRESENT_FAILURE.search(sentence):
                return True
    return False
