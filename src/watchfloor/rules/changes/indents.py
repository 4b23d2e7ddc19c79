"""Getting back the true indentation of lines that an agent recorded only as it showed them."""

from collections.abc import Iterable, Sequence
from typing import Self

from msgspec import Struct

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.revisions import Hunk, HunkLine, Revision
from watchfloor.rules.changes.hunks import split_lines

_TAB_AS_SHOWN = "  "
_MAX_COMPARED_LINES = 20
_NEEDS_TABS = lazy_pattern(r"(?:\.go|\.mk|(?:^|/)Makefile|(?:^|/)go\.mod)$")
_NEEDS_SPACES = lazy_pattern(r"\.ya?ml$")


class Shown(str):
    """A line whose leading spaces may stand for tabs."""

    __slots__ = ()


class Guessed(str):
    """A line that was `Shown`, in a file that gives no clear sign of how it is indented."""

    __slots__ = ()


def as_shown(line: str) -> str:
    """The line as Claude Code shows it."""
    rest = line.lstrip("\t")
    return _TAB_AS_SHOWN * (len(line) - len(rest)) + rest


def agree(one: str, other: str) -> bool:
    """Whether the two may be the same line."""
    if isinstance(one, Shown) or isinstance(other, Shown):
        return as_shown(one) == as_shown(other)
    return one == other


class Style(Struct):
    """How many of a file's lines are known to be indented each way."""

    tabs: int
    spaces: int

    @classmethod
    def of(cls, path: str, lines: Iterable[str]) -> Self:
        """What the lines show or, if none of them is indented, what the file's language demands."""
        starts = [line[:2] for line in lines if not isinstance(line, Shown)]
        tabs = sum(start.startswith("\t") for start in starts)
        spaces = starts.count(_TAB_AS_SHOWN)
        if tabs or spaces:
            return cls(tabs, spaces)
        return cls(tabs=bool(_NEEDS_TABS.search(path)), spaces=bool(_NEEDS_SPACES.search(path)))

    def settle(self, line: str) -> str:
        """The line as it most likely is in the file."""
        if not isinstance(line, Shown):
            return line
        text = str(line)
        if self.tabs > self.spaces:
            depth = (len(text) - len(text.lstrip(" "))) // len(_TAB_AS_SHOWN)
            text = "\t" * depth + text[depth * len(_TAB_AS_SHOWN) :]
        is_clear = bool(self.tabs) != bool(self.spaces)
        return text if is_clear else Guessed(text)


class _Spellings:
    """The lines of an edit's own text, which has its tabs, by how they are shown."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._whole: dict[str, set[str]] = {}
        self._unfinished: list[str] = []
        for text in texts:
            for line in split_lines(text):
                if line.endswith("\n"):
                    self._whole.setdefault(as_shown(line), set()).add(line)
                elif line.strip():
                    self._unfinished.append(line)

    def true_line(self, shown: str) -> str:
        if not shown.startswith(_TAB_AS_SHOWN):
            return shown
        found = set(self._whole.get(shown, ()))
        for start in self._unfinished:
            if shown.startswith(as_shown(start)):
                found.add(start + shown.removeprefix(as_shown(start)))
        return found.pop() if len(found) == 1 else Shown(shown)

    def respells(self, other: Self) -> bool:
        """Whether a line has tabs here and spaces there, or the reverse."""
        return any(other._whole.get(shown, lines) != lines for shown, lines in self._whole.items())


def _spellings(revision: Revision) -> tuple[_Spellings, _Spellings]:
    old = [each.old for each in revision.replacements]
    new = [each.new for each in revision.replacements]
    return _Spellings(old), _Spellings([*new, revision.after or ""])


def with_tabs(revision: Revision) -> list[Hunk]:
    """The hunks of a revision that shows tabs as spaces. A line that its text does not hold stays `Shown`."""
    old, new = _spellings(revision)
    hunks = []
    for hunk in revision.hunks:
        lines = [HunkLine(mark, (new if mark == "+" else old).true_line(text)) for mark, text in hunk.lines]
        hunks.append(Hunk(hunk.start, lines))
    return hunks


def needs_a_guess(hunks: Iterable[Hunk], style: Style) -> bool:
    """Whether the hunks add a line whose indentation neither they nor the file's style tell."""
    added = (line.text for hunk in hunks for line in hunk.lines if line.mark == "+")
    return any(isinstance(style.settle(text), Guessed) for text in added)


def hides_a_change(revision: Revision) -> bool:
    """To turn a line's tabs into spaces is no change in hunks that show tabs as spaces."""
    old, new = _spellings(revision)
    return revision.indentation == "tabs_as_spaces" and old.respells(new)


def lost_margin(revision: Revision, known: Sequence[str | None]) -> str | None:
    """What was taken off each line of dedented hunks, or None if nothing tells. `known` are the file's lines."""
    margin = _margin_by_known_lines(revision, known)
    if margin is None:
        return _margin_by_written_text(revision)
    return margin


def _margin_by_known_lines(revision: Revision, known: Sequence[str | None]) -> str | None:
    for hunk in revision.hunks:
        for index, shown in enumerate(hunk.old(), hunk.start):
            true = known[index] if index < len(known) else None
            if index == 0 and true is None:
                true = shown  # A file's first line is not indented.
            if true is not None and (margin := _margin(true, shown)) is not None:
                return margin
    return None


def _margin_by_written_text(revision: Revision) -> str | None:
    """The call has the new text with its true indentation."""
    new_lines = [line for hunk in revision.hunks for line in hunk.new()]
    texts = [each.new for each in revision.replacements]
    # The first line of a text may start in the middle of the file's line, and so is asked last.
    later_lines = [line for text in texts for line in split_lines(text)[1:]]
    first_lines = [line for text in texts for line in split_lines(text)[:1] if line.startswith((" ", "\t"))]
    for written in (later_lines, first_lines):
        margins = [{_margin(true, shown) for shown in new_lines} - {None} for true in written[:_MAX_COMPARED_LINES]]
        possible = set.intersection(*[each for each in margins if each] or [set()])
        if len(possible) == 1:
            return possible.pop()
    return None


def _margin(true: str, shown: str) -> str | None:
    true = true.rstrip()
    shown = shown.rstrip()
    if not shown or not true.endswith(shown):
        return None
    margin = true.removesuffix(shown)
    return None if margin.strip() else margin


def with_margin(hunks: Iterable[Hunk], margin: str) -> list[Hunk]:
    """Dedented hunks as they were. A blank line is taken to have been empty."""
    restored = []
    for hunk in hunks:
        lines = [HunkLine(mark, margin + text if text.strip() else text) for mark, text in hunk.lines]
        restored.append(Hunk(hunk.start, lines))
    return restored
