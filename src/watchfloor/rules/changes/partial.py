"""Following a file of which only the lines in and around its edits are known."""

from collections.abc import Iterator, Sequence

from watchfloor.model.revisions import Hunk, HunkLine, Replacement
from watchfloor.rules.changes import patches
from watchfloor.rules.changes.hunks import split_lines
from watchfloor.rules.changes.indents import Guessed, Shown, Style, agree
from watchfloor.rules.changes.matching import compare

_UNKNOWN_LINE = "\0\n"


class PartialFile:
    """The top of a file, down to the last line that an edit has shown."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lines: list[int | str] = []
        """The lines as they are now: the index of one that was there at first, or the text of one that was added."""
        self._first: list[str | None] = []
        """The lines as they were at first, with None for one that no edit has shown."""

    def known_lines(self) -> list[str | None]:
        """The lines as they are now, with None for one that is not known."""
        return [self._text(line) for line in self._lines]

    def apply(self, hunks: Sequence[Hunk]) -> bool:
        """Make an edit. If it contradicts a line that is known, nothing changes and False is returned."""
        if not all(self._fits(hunk.start, hunk.old()) for hunk in hunks):
            return False
        for hunk in reversed(hunks):
            self._apply(hunk)
        return True

    def replace(self, replacement: Replacement) -> bool:
        """Make an edit that has no line numbers, if its text is found once among the known lines."""
        text = "".join(line or _UNKNOWN_LINE for line in self.known_lines())
        if replacement.everywhere or not replacement.old or text.count(replacement.old) != 1:
            return False
        before, _, after = text.partition(replacement.old)
        _, _, line_start = before.rpartition("\n")
        # The hunk runs to the end of a line, and git needs a line of context after it.
        following = split_lines(after)[: 1 if replacement.old.endswith("\n") else 2]
        if _UNKNOWN_LINE in following or not following:
            return False
        old = split_lines("".join([line_start, replacement.old, *following]))
        new = split_lines("".join([line_start, replacement.new, *following]))
        start = before.count("\n")
        if any(isinstance(self._text(line), Shown) for line in self._lines[start : start + len(old)]):
            return False
        return self.apply([Hunk(start, compare(old, new))])

    def first_lines_given(self, now: str) -> list[str] | None:
        """All the lines as they were at first, given the whole file as it is now. None if the two do not agree."""
        lines = split_lines(now)
        top = lines[: len(self._lines)]
        if len(top) < len(self._lines) or not self._fits(0, top):
            return None
        self._learn(0, top)
        style = Style.of(self._path, [*lines, *filter(None, self._first)])
        return [style.settle(line or "") for line in self._first] + lines[len(top) :]

    def section(self) -> patches.Section:
        style = Style.of(self._path, filter(None, [*self._first, *self.known_lines()]))
        hunks: list[Hunk] = []
        for start, old, new in self._known_runs():
            lines = _compare_run([style.settle(line) for line in old], [style.settle(line) for line in new])
            hunks += map(_without_guessed_context, patches.group(lines, start))
        return patches.Section(hunks)

    def _known_runs(self) -> Iterator[tuple[int, list[str], list[str]]]:
        """Between two unknown lines, which no edit can have moved: the index at first, and the lines then and now."""
        start = 0
        now: list[str] = []
        for line in self._lines:
            text = self._text(line)
            if text is not None:
                now.append(text)
                continue
            assert isinstance(line, int)  # A line that was added is known.
            if now or start < line:
                yield start, list(filter(None, self._first[start:line])), now
            start = line + 1
            now = []
        yield start, list(filter(None, self._first[start:])), now

    def _text(self, line: int | str) -> str | None:
        return self._first[line] if isinstance(line, int) else line

    def _fits(self, start: int, texts: list[str]) -> bool:
        known = map(self._text, self._lines[start : start + len(texts)])
        return all(line is None or agree(line, text) for line, text in zip(known, texts, strict=False))

    def _apply(self, hunk: Hunk) -> None:
        old = hunk.old()
        end = hunk.start + len(old)
        missing = max(0, end - len(self._lines))
        self._lines += range(len(self._first), len(self._first) + missing)
        self._first += [None] * missing
        self._learn(hunk.start, old)

        old_lines = iter(self._lines[hunk.start : end])
        new_lines: list[int | str] = []
        for line in hunk.lines:
            if line.mark == "+":
                new_lines.append(line.text)
            elif line.mark == " ":
                new_lines.append(next(old_lines))
            else:
                next(old_lines)
        self._lines[hunk.start : end] = new_lines

    def _learn(self, start: int, texts: list[str]) -> None:
        """Take note of what these lines are now, unless more is known of them already."""
        for index, text in enumerate(texts, start):
            line = self._lines[index]
            known = self._text(line)
            if known is not None and not isinstance(known, Shown):
                continue
            if isinstance(line, int):
                self._first[line] = text
            else:
                self._lines[index] = text


def _without_guessed_context(hunk: Hunk) -> Hunk:
    """Context with the wrong indentation would keep the hunk from applying. Git needs only one line, after it."""
    changed = [index for index, line in enumerate(hunk.lines) if line.mark != " "]
    guessed = [index for index, line in enumerate(hunk.lines) if isinstance(line.text, Guessed)]
    first = max((index + 1 for index in guessed if index < changed[0]), default=0)
    end = min((index for index in guessed if index > changed[-1] + 1), default=len(hunk.lines))
    return Hunk(hunk.start + first, hunk.lines[first:end])


def _compare_run(old: list[str], new: list[str]) -> list[HunkLine]:
    """Git takes a hunk with no context after it to be at the file's end, so the last line stays context if it can."""
    if old and new and old[-1] == new[-1]:
        return [*compare(old[:-1], new[:-1]), HunkLine(" ", old[-1])]
    return compare(old, new)
