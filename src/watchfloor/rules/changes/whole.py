"""Following text of which every line is known."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from watchfloor.model.revisions import Hunk, Replacement
from watchfloor.rules.changes import patches
from watchfloor.rules.changes.hunks import split_lines
from watchfloor.rules.changes.indents import Shown, Style, agree
from watchfloor.rules.changes.matching import compare

_MAX_CHARACTERS = 1 << 26
"""Each replacement of all occurrences can multiply a text's length."""


class WholeFile(Struct):
    """A file as it was first seen, and as it is now. One that is not there is empty."""

    first: str
    now: str

    def section(self) -> patches.Section:
        return patches.Section(patches.group(compare(split_lines(self.first), split_lines(self.now)), start=0))


class Excerpt(Struct):
    """Some lines from a place that is not known, as they were first seen and as they are now."""

    first: str
    now: str

    def section(self) -> patches.Section:
        lines = compare(_as_whole_lines(self.first), _as_whole_lines(self.now))
        hunks = [Hunk(patches.UNPLACED_START, lines)] if self.first != self.now else []
        return patches.Section(hunks, placed=False)


def _as_whole_lines(text: str) -> list[str]:
    return [line.removesuffix("\n") + "\n" for line in split_lines(text)]


def replaced(text: str, replacements: Iterable[Replacement]) -> str | None:
    """The text after the replacements, or None if one of them has no sure place in it."""
    for each in replacements:
        count = text.count(each.old) if each.old else 0
        if count == 0 or (count > 1 and not each.everywhere) or count * len(each.new) > _MAX_CHARACTERS:
            return None
        text = text.replace(each.old, each.new)
    return text


def patched(text: str, hunks: Sequence[Hunk], path: str) -> str | None:
    """The text after the hunks, or None if their old lines are not where they say."""
    lines = split_lines(text)
    if not all(_stand_at(lines, hunk.start, hunk.old()) for hunk in hunks):
        return None
    style = None
    for hunk in reversed(hunks):
        old = iter(lines[hunk.start : hunk.start + len(hunk.old())])
        new = []
        for line in hunk.lines:
            if line.mark == " ":
                new.append(next(old))
            elif line.mark == "-":
                next(old)
            elif isinstance(line.text, Shown):
                style = style or Style.of(path, lines)
                new.append(style.settle(line.text))
            else:
                new.append(line.text)
        lines[hunk.start : hunk.start + len(hunk.old())] = new
    return "".join(lines)


def is_result_of(text: str, hunks: Sequence[Hunk], earlier: str) -> bool:
    """Whether the hunks could have made this text of the earlier one."""
    lines = split_lines(text)
    growth = 0
    for hunk in hunks:
        if not _stand_at(lines, hunk.start + growth, hunk.new()):
            return False
        growth += len(hunk.new()) - len(hunk.old())
    return len(lines) == _count_lines(earlier) + growth


def _stand_at(lines: list[str], start: int, wanted: list[str]) -> bool:
    end = start + len(wanted)
    return end <= len(lines) and all(map(agree, lines[start:end], wanted))


def _count_lines(text: str) -> int:
    has_unfinished_line = bool(text) and not text.endswith("\n")
    return text.count("\n") + has_unfinished_line
