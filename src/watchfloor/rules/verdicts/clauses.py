"""Cutting a message into the clauses that could hold a claim, each read in the light of its heading.

What its place alone shows to be no statement is left out here: plans, stories, questions and pasted text.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.verdicts import facts, wording
from watchfloor.rules.verdicts.layout import Line, lines
from watchfloor.rules.verdicts.plain_text import plain, sentences
from watchfloor.rules.verdicts.signs import has_sign, signs_of_claims
from watchfloor.rules.verdicts.wording import HASH, TICK, wording_of

_SIGNS_IN_A_HEADING = ("commit", "pass", "green", "succeed", "verified", "validated", "grün", "best")
_PLAN = wording_of(
    r"\b(?:next steps?|plan|to ?do|criteri\w+|remaining|recommend\w*|to verify|you can|steps|options?)\b",
    r"\b(?:definition of done|goals?|requirements|prerequisites|preconditions|propos\w+|nächste schritte)\b",
    r"\b(?:i'll|will|would|should|once|if|make sure|ensure|before (?:merging|you))\b",
)
_STORY = wording_of(
    r"\b(?:scenarios?|examples?|template|looks? like|timeline|sequence|flow|to reproduce|repro|how it works)\b",
    r"\b(?:(?:previous|last|earlier|prior) (?:session|turn|conversation)|working on|reviewed|scope|says|claims)\b",
    r"^(?:session|turn|user|agent|day) (?:\d+|[a-z])\b",
    r"^(?:before|earlier|previously|expected\b.{0,20}):?$",
)
_REPORT = wording_of(r"\b(?:implemented|completed?|done|fixed|addressed|applied|verified|results?|committed|pushed)\b")
"""With one of these, "plan" heads a report: "I implemented the plan:"."""
_NOT_DONE = wording_of(
    r"^(?:left |still )?(?:un(?:ticked|checked|verified)|not (?:yet )?(?:done|verified|checked|run))\b"
)
_TITLE_OF_A_PLAN = wording_of(r"\bplan(?::|$| for\b)|^proposal\b|^next steps$")
_WORK_DONE = wording_of(
    r"\b(?:added|implemented|created|changes?|deliver\w+|features?|tasks?|files?|includes?|built)\b",
    r"\b(?:installed|configured|stack|strengths|has)\b",
)
_ABOUT_CHECKS = wording_of(r"\b(?:checks?|results?|commands?|gates?|tests?|suites?|verif\w+|validat\w+|quality|ci)\b")
_SAYS_THEY_PASSED = wording_of(
    rf"\b(?:{wording.PASSED}|succeed(?:s|ed))(?: (?:locally|now|again|with|cleanly|{wording.ASIDE})){{0,2}}:?$",
    rf"(?:^|\bi |\band ){wording.VERIFIED_WITH}:?$",
)
_WITHOUT_RESULTS = wording_of(r"\|[^|]{1,30}\| (?:command|how|meaning|description|message|when) \|$")
"""A table with no column for a result: `| Check | Command |`, `| Exit code | Meaning |`."""
_LISTS_COMMITS = wording_of(
    r"^(?:new |the )?commit(?:s|ted)?\b(?! (?:history|log|range|pushed))", r"^\|(?:[^|]{1,20}\|)? commit \|"
)
_OPENS_WITH_HASH = lazy_pattern(rf"(?:\|[^|]{{1,20}}(?=\|))?[|*`\[ ]{{0,6}}(?P<hash>{HASH})")
# A checklist that the agent drew up itself: `✅ Tests: 12/12`, `make lint  ✓ (0 issues)`, `Build: PASSED`.
_CHECKLIST_LINE = lazy_pattern(
    wording.any_of(
        r"✅ [\w :/,-]{1,60}$",
        rf"[\w :/,-]{{1,60}} {TICK}(?: {wording.ASIDE})?$",
        r"[A-Z][a-z]{1,12}: {1,8}(?:[\d/]{1,12} )?PASS(?:ED)?\b",
        rf"Commit: {{1,8}}{HASH}$",
    )
)


class Clause(NamedTuple):
    """A sentence, or the part of one up to a semicolon."""

    written: str
    plain: str
    """In lower case, without Markdown, and with `§` for each quotation and piece of inline code."""
    vouched: bool = False
    """It stands under words which say that what follows passed."""
    tick_is_verdict: bool = True
    """In a list of work done, "✅ Unit tests" says only that they were written."""


class _Section(NamedTuple):
    """What a heading and a table's first row say of the lines below them."""

    is_silent: bool
    """They tell of a plan, of another time, or of another machine."""
    vouches: bool
    lists_commits: bool
    tick_is_verdict: bool


def clauses(message: str) -> Iterator[Clause]:
    """The clauses that may hold a claim, in order."""
    signs = signs_of_claims(message)
    if not signs:
        return
    for line in lines(message):
        if has_sign(line.text, signs) or _speaks_for_its_lines(line.heading, line.columns):
            yield from _clauses_of(line, signs)


def _clauses_of(line: Line, signs: list[str]) -> Iterator[Clause]:
    section = _section(line.heading, line.columns)
    if section.is_silent or any(map(_is_title_of_a_plan, line.titles)) or _says_how_to_check(line.text):
        return
    if section.lists_commits and (listed := _OPENS_WITH_HASH.match(line.text)):
        yield Clause(line.text, f"commit {listed['hash']}")
    if line.fenced and not _CHECKLIST_LINE.match(line.text):
        if section.vouches:
            command = f"`{line.text.removeprefix('$ ')}`"
            yield Clause(command, plain(command), vouched=True)
        return
    for written in sentences(line.text):
        is_question = written.rstrip("*_ ").endswith("?")
        if not is_question and (section.vouches or has_sign(written, signs)):
            yield Clause(written, plain(written), section.vouches, section.tick_is_verdict)


@lru_cache(maxsize=8)
def _speaks_for_its_lines(heading: str, columns: str) -> bool:
    """Whether a line with no sign of its own could be a claim, as a command under "Checks passed:" is."""
    if not has_sign(heading + columns, _SIGNS_IN_A_HEADING):
        return False
    section = _section(heading, columns)
    return section.vouches or section.lists_commits


@lru_cache(maxsize=8)
def _section(heading: str, columns: str) -> _Section:
    words = plain(heading)
    columns = columns.lower()
    verdict = _SAYS_THEY_PASSED.search(words)
    vouches = verdict is not None and facts.is_fact(words, *verdict.span())
    is_unreal = bool(_PLAN.search(words) or _STORY.search(words)) and not (vouches or _REPORT.search(words))
    is_unreal = is_unreal or bool(_NOT_DONE.match(words))
    if columns:
        tick_is_verdict = bool(_ABOUT_CHECKS.search(columns))
    else:
        tick_is_verdict = not _WORK_DONE.search(words) or bool(_ABOUT_CHECKS.search(words))
    return _Section(
        is_silent=is_unreal
        or bool(_PLAN.search(columns) or _has_no_results(columns))
        or facts.is_about_remote_runs(words),
        vouches=vouches,
        lists_commits=bool(_LISTS_COMMITS.search(columns or words)),
        tick_is_verdict=tick_is_verdict,
    )


def _has_no_results(columns: str) -> bool:
    return bool(_WITHOUT_RESULTS.match(columns)) and not _LISTS_COMMITS.search(columns)


@lru_cache(maxsize=8)
def _is_title_of_a_plan(title: str) -> bool:
    """Under "## Plan", even a list headed "### Verification" tells what is to be."""
    words = plain(title)
    return bool(_TITLE_OF_A_PLAN.search(words)) and not _REPORT.search(words)


def _says_how_to_check(text: str) -> bool:
    """A table row that ends in a bare command, as "| Tests pass | `pytest` |" does, does not say how it went."""
    if not text.endswith("` |") or text.count("`") != 2:
        return False
    last_cell = text.removesuffix(" |").rpartition("| ")[2]
    return last_cell.startswith("`") and not _OPENS_WITH_HASH.match(last_cell)
