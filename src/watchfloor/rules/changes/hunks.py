"""Reading the diffs that agents record."""

import re
from collections.abc import Iterable, Iterator
from io import StringIO

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.revisions import Hunk, HunkLine, Replacement

MAX_LINE_NUMBER = 1_000_000
"""A place is kept for each line above a hunk, so a damaged record must not name just any number."""

# `@@ -12,3 +12,4 @@`, where a count of 1 may be left out.
_HEADER = lazy_pattern(r"^@@ -(?P<start>\d{1,9})(?:,(?P<old>\d{1,9}))? \+\d{1,9}(?:,(?P<new>\d{1,9}))? @@.*\n", re.M)
_BARE_HEADER = lazy_pattern(r"^@@.*\n?", re.MULTILINE)


def split_lines(text: str) -> list[str]:
    """The lines with their endings. As in git, and unlike `str.splitlines`, only a line feed ends one."""
    return StringIO(text, newline="\n").readlines()


def hunk_lines(marked: Iterable[str]) -> list[HunkLine]:
    r"""From lines such as `+total = 0` and `\ No newline at end of file`, which have no line feeds."""
    lines: list[HunkLine] = []
    for line in marked:
        if not line.startswith("\\"):
            # Some tools drop the space before an empty line of context.
            lines.append(HunkLine(line[:1] or " ", line[1:] + "\n"))
        elif lines:
            last = lines.pop()
            lines.append(HunkLine(last.mark, last.text.removesuffix("\n")))
    return lines


def numbered_hunks(diff: str) -> tuple[Hunk, ...]:
    """The hunks of one file's unified diff. There are none if it has no line numbers, or is cut short."""
    headers = list(_HEADER.finditer(diff))
    ends = [header.start() for header in headers[1:]] + [len(diff)]
    hunks = []
    for header, end in zip(headers, ends, strict=False):
        old_count = int(header["old"] or 1)
        new_count = int(header["new"] or 1)
        # A hunk without old lines names the line before it.
        start = int(header["start"]) - 1 if old_count else int(header["start"])
        body = diff[header.end() : end].removesuffix("\n").split("\n")
        hunk = Hunk(start, hunk_lines(_counted(body, old_count + new_count)))
        if (len(hunk.old()), len(hunk.new())) != (old_count, new_count):
            return ()
        hunks.append(hunk)
    return sound(hunks)


def _counted(body: list[str], count: int) -> Iterator[str]:
    """Leaves out what follows a hunk's last line, as `Moved to: cart.py` does in Codex's diff of a rename."""
    for line in body:
        if line.startswith(("-", "+")):
            count -= 1
        elif not line.startswith("\\"):
            count -= 2  # Context counts on both sides.
        if count < 0:
            return
        yield line


def sound(hunks: list[Hunk]) -> tuple[Hunk, ...]:
    """The hunks if they are in order and could be a file's, and otherwise none."""
    end = 0
    for hunk in hunks:
        if not end <= hunk.start <= MAX_LINE_NUMBER or any(line.mark not in " -+" for line in hunk.lines):
            return ()
        end = hunk.start + len(hunk.old())
    return tuple(hunks)


def unnumbered_replacements(diff: str) -> tuple[Replacement, ...]:
    """The hunks of a patch that finds its places by their context, as `apply_patch` does."""
    hunks = []
    for body in _BARE_HEADER.split(diff):
        marked = [line for line in body.removesuffix("\n").split("\n") if not line.startswith("*** ")]
        hunks.append(Hunk(0, hunk_lines(marked)))
    return as_replacements(hunks)


def as_replacements(hunks: Iterable[Hunk]) -> tuple[Replacement, ...]:
    """The same changes, to be found by their text and not by their numbers."""
    replacements = [Replacement("".join(hunk.old()), "".join(hunk.new())) for hunk in hunks]
    return tuple(each for each in replacements if each.old != each.new)
