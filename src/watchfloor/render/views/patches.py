"""A file's patch as numbered lines of coloured code."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, repeat
from pathlib import PurePosixPath
from typing import NamedTuple

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename

from watchfloor.render.colouring import is_quick_to_colour
from watchfloor.render.figures import plain
from watchfloor.rules.changes.patches import UNPLACED

# Colouring is slow. Past this limit the lines are shown plain.
_MAX_COLOURED_CHARACTERS = 100_000

# A patch that is not exact may have several of git's headers. No line of a hunk starts like one, or like a hunk.
_PART_START = re.compile(r"^(?=@@ |diff --git )", re.MULTILINE)
_FIRST_NUMBERS = re.compile(r"@@ -(?P<old>\d{1,9})(?:,\d+)? \+(?P<new>\d{1,9})")
_FORMATTER = HtmlFormatter(nowrap=True)


class PatchLine(NamedTuple):
    """One line of a patch. A number is None on the side that lacks the line, or if the records do not tell it."""

    style: str
    """`added`, `removed`, `same`, or `hunk` for a line that is not the file's own."""
    old: int | None
    new: int | None
    code: Markup


def patch_lines(patch: str, path: str) -> Iterator[PatchLine]:
    """The lines of all its hunks, coloured in the language that `path` tells. Git's headers are left out."""
    hunks = [part for part in _PART_START.split(plain(patch)) if part.startswith("@@ ")]
    lexer = _lexer(PurePosixPath(path).name)
    characters = 0
    for hunk in hunks:
        characters += len(hunk)
        yield from _hunk_lines(hunk, lexer if characters <= _MAX_COLOURED_CHARACTERS else None)


def _hunk_lines(hunk: str, lexer: Lexer | None) -> Iterator[PatchLine]:
    heading, *lines = hunk.removesuffix("\n").split("\n")
    if heading.endswith(UNPLACED):
        heading = f"@@ {UNPLACED} @@"
    yield PatchLine("hunk", None, None, escape(heading))

    # Each side is coloured as the code that it is. Mixed, a changed line that opens a string would open it twice.
    old_code = _coloured([line[1:] for line in lines if not line.startswith(("+", "\\"))], lexer)
    new_code = _coloured([line[1:] for line in lines if not line.startswith(("-", "\\"))], lexer)
    first = _FIRST_NUMBERS.match(heading)
    old_numbers = count(int(first["old"])) if first else repeat(None)
    new_numbers = count(int(first["new"])) if first else repeat(None)

    for line in lines:
        if line.startswith("\\"):  # "\ No newline at end of file"
            yield PatchLine("hunk", None, None, escape(line))
        elif line.startswith("+"):
            yield PatchLine("added", None, next(new_numbers), next(new_code))
        elif line.startswith("-"):
            yield PatchLine("removed", next(old_numbers), None, next(old_code))
        else:
            next(old_code)
            yield PatchLine("same", next(old_numbers), next(new_numbers), next(new_code))


def _coloured(lines: list[str], lexer: Lexer | None) -> Iterator[Markup]:
    code = "".join(f"{line}\n" for line in lines)
    if lexer is None or not is_quick_to_colour(code):
        return map(escape, lines)
    # The formatter escapes the code, and closes its tags at the end of each line.
    coloured = highlight(code, lexer, _FORMATTER).split("\n")[:-1]
    if len(coloured) != len(lines):  # A few lexers, such as that of a console's session, drop or add lines.
        return map(escape, lines)
    return map(Markup, coloured)


@lru_cache(maxsize=512)
def _lexer(name: str) -> Lexer | None:
    lexer_class = find_lexer_class_for_filename(name)
    return lexer_class(stripnl=False) if lexer_class else None
