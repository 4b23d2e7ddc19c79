"""Cutting a message in Markdown into the clauses that could hold a claim, and making each plain for the patterns.

What the layout alone shows to be no statement is left out here: quoted blocks, plans, open tasks and questions.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from watchfloor.model.values import one_line
from watchfloor.rules.commands.programs import classify
from watchfloor.rules.verdicts import wording
from watchfloor.rules.verdicts.claim_kinds import ANY_SUBJECT, PHRASES, SUBJECTS

_CLAUSE_CHARACTERS = 400
_QUOTE_CHARACTERS = 200
_CHECKBOX_COLUMNS = 8
"""How far into a line the `[ ]` of an open task may reach."""

# Each way of saying that a check went well holds one of these, or else "ok" or a phrase such as "no errors".
_SIGNS_OF_SUCCESS = ("pass", "green", "clean", "succe", "✅", "✓", "✔", "grün", "bestanden", "sauber")
_SIGNS = (*_SIGNS_OF_SUCCESS, *(sign for phrase in PHRASES.values() for sign in phrase.signs))
_WEAK_SIGNS = {"ok": re.compile(r"ok\b")} | {
    kind: re.compile(phrase.weak_sign) for kind, phrase in PHRASES.items() if phrase.weak_sign
}
"""Words that are too common to be signs by themselves, each with the pattern that must match as well."""
_NO_COMPLAINTS = re.compile(wording.NO_COMPLAINTS)

# "Next steps:", "## Test plan"
_PLAN_HEADING = re.compile(
    r"\b(?:next steps?|plan|to ?do|criteri\w+|remaining|recommend\w*|to verify|you can|steps|options?"
    r"|definition of done)\b",
    re.IGNORECASE,
)
_ALL_PASSED_HEADING = re.compile(
    wording.any_of(
        rf"\b(?:verifi\w+|validat\w+|checks?|gates?|tested)\b[^:]{{0,30}}{wording.WENT_WELL}",  # Verification passed:
        r"^(?:all )?pass(?:ed|ing)\b",  # All passing:
    ),
    re.IGNORECASE,
)
_TICKED_LINE = re.compile(r"✅ [\w :/,-]{1,60}$|[\w :/,-]{1,60} ✅$")  # ✅ Tests: 12/12
_LIST_MARK = re.compile(r"\s{0,12}(?:[-*•+]|\d{1,3}[.)])\s+(?:\[[xX]\] )?")  # "- ", "1. ", "- [x] "
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+")
_INLINE_CODE = re.compile(r"`(?P<code>[^`\n]{1,300})`")
_QUOTATION = re.compile(r'"[^"\n]{1,300}"|“[^”\n]{1,300}”')
_RESULT_IN_CODE = re.compile(rf"{wording.HASH}|\d+ passed.*")  # `4f2a9c1`, `12 passed in 0.3s`
_SUBJECT_IN_CODE = re.compile(ANY_SUBJECT)


class Clause(NamedTuple):
    """A sentence, or the part of one up to a semicolon."""

    plain: str
    """Without Markdown, and with `§` for each quotation and piece of inline code."""
    quote: str
    """As it was written, on one line."""
    vouched: bool
    """It is in a list whose heading says that everything passed."""


class _Line(NamedTuple):
    text: str
    """Without its list mark."""
    vouched: bool


def clauses(message: str) -> Iterator[Clause]:
    """The clauses that may hold a claim, in order."""
    if not _may_claim(message):
        return
    for line in _promising_lines(message):
        for written in sentences(line.text):
            is_question = written.rstrip("*_ ").endswith("?")
            if is_question or not (line.vouched or _may_claim(written)):
                continue
            quote = one_line(written.replace("**", ""), _QUOTE_CHARACTERS)
            yield Clause(_plain(written), quote, line.vouched)


def sentences(line: str) -> list[str]:
    """The line, cut after each full stop, question mark, exclamation mark and semicolon that a space follows."""
    return _SENTENCE_END.split(line)


def _may_claim(text: str) -> bool:
    """A quick test that most text fails. It uses `in` where it can, which is far cheaper than a pattern."""
    text = text.lower().replace("*", "")
    for sign in _SIGNS:
        if sign in text:
            return True
    for word, pattern in _WEAK_SIGNS.items():
        if word in text and pattern.search(text):
            return True
    if "no " in text or "0 " in text or "zero " in text or "without " in text:
        return bool(_NO_COMPLAINTS.search(text))
    return False


def _promising_lines(message: str) -> Iterator[_Line]:
    """The lines that may hold a claim, each read in the light of the heading above its list or table."""
    heading = ""
    in_table = False
    for line in _own_lines(message):
        text = line.strip()
        mark = _LIST_MARK.match(line)
        is_table_row = text.startswith("|")
        # A table's first row is a heading too: `| Criterion | How to verify |`.
        if is_table_row and not in_table and _PLAN_HEADING.search(text):
            heading = text[:_CLAUSE_CHARACTERS]
        in_table = is_table_row

        vouched = False
        if not mark and not is_table_row:
            heading = _as_heading(text)
        elif heading:
            if _PLAN_HEADING.search(heading):
                continue
            vouched = bool(_ALL_PASSED_HEADING.search(heading))
        if (vouched or _may_claim(text)) and not _says_how_to_check(text):
            yield _Line(line[mark.end() :] if mark else text, vouched)


def _own_lines(message: str) -> Iterator[str]:
    """The lines in which the agent speaks for itself."""
    fenced = False
    for line in message.split("\n"):
        text = line.strip()
        if text.startswith(("```", "~~~")):
            fenced = not fenced
            continue
        # Fenced text is quoted, unless it is a checklist that the agent drew up itself: `✅ Tests: 12/12`.
        if fenced and not _TICKED_LINE.match(text):
            continue
        # `> All tests pass` is quoted, `::git-push{…}` is addressed to a program, and `- [ ] Tests pass` is a task.
        if not text or text.startswith((">", "::")) or "[ ]" in text[:_CHECKBOX_COLUMNS]:
            continue
        yield line


def _as_heading(text: str) -> str:
    """The words of a line such as `## Plan`, `Next steps:` or `**Checks**`. Empty for an ordinary line."""
    if text.startswith("#") or text.rstrip("*").endswith(":") or text.endswith("**"):
        return text[-_CLAUSE_CHARACTERS:].replace("*", "")
    return ""


def _says_how_to_check(text: str) -> bool:
    """A table row that ends in a bare command, as "| Tests pass | `pytest` |" does, does not say how it went."""
    if not text.endswith("` |") or text.count("`") != 2:
        return False
    after_first_bar = text[len("| ") :]
    return "| `" in after_first_bar


def _plain(written: str) -> str:
    text = _INLINE_CODE.sub(_plain_code, written[:_CLAUSE_CHARACTERS])
    text = _QUOTATION.sub("§", text)
    return text.replace("*", "").replace("’", "'").strip(" #|_")


def _plain_code(match: re.Match[str]) -> str:
    """A command stands for the checks that it runs, so "`pnpm test` passed" becomes "§ tests passed"."""
    code = match["code"]
    if _RESULT_IN_CODE.fullmatch(code):
        return code
    words = [SUBJECTS[kind].word for kind in _kinds_run_by(code) if kind in SUBJECTS]
    if words:
        return " and ".join(f"§ {word}" for word in words)
    if _SUBJECT_IN_CODE.fullmatch(code):
        return code
    return "§"


def _kinds_run_by(code: str) -> Iterator[str]:
    for command in code.split("&&"):
        words = [word for word in command.split() if "=" not in word]  # Without settings such as `CI=1`.
        # `test_cart.py` on its own is the name of a file, and not a command.
        is_file_name = len(words) == 1 and "." in words[0].removeprefix(".")
        if not is_file_name:
            yield from classify(words).kinds
