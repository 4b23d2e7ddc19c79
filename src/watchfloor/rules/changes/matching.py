"""Comparing two versions of a file, in time that stays bearable for a long one."""

from bisect import bisect_left
from collections import Counter

from watchfloor.model.revisions import HunkLine
from watchfloor.rules.text.diffs import kept_lines

_MAX_DEPTH = 20


def compare(old: list[str], new: list[str], depth: int = 0) -> list[HunkLine]:
    """Every line of both, marked as removed, added or kept."""
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    middle = _compare_middle(old[head : len(old) - tail], new[head : len(new) - tail], depth)
    return [*_marked(" ", old[:head]), *middle, *_marked(" ", old[len(old) - tail :])]


def _common_length(old: list[str], new: list[str]) -> int:
    for index, (was, now) in enumerate(zip(old, new, strict=False)):
        if was != now:
            return index
    return min(len(old), len(new))


def _compare_middle(old: list[str], new: list[str], depth: int) -> list[HunkLine]:
    """Lines that each side has once are matched first, as in a patience diff. That splits up a long file."""
    anchors = _unique_matches(old, new) if depth < _MAX_DEPTH else []

    def between(was: list[str], now: list[str]) -> list[HunkLine]:
        if anchors:
            return compare(was, now, depth + 1)
        return _marked("-", was) + _marked("+", now)

    lines = []
    next_old = next_new = 0
    for in_old, in_new in anchors or kept_lines(old, new):
        if (in_old, in_new) != (next_old, next_new):
            lines += between(old[next_old:in_old], new[next_new:in_new])
        lines.append(HunkLine(" ", old[in_old]))
        next_old = in_old + 1
        next_new = in_new + 1
    return lines + between(old[next_old:], new[next_new:])


def _unique_matches(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The indexes in both of the most lines that occur once on each side and stand in the same order."""
    old_counts = Counter(old)
    new_counts = Counter(new)
    in_old = {line: index for index, line in enumerate(old) if old_counts[line] == 1 and new_counts[line] == 1}
    in_new = {in_old[line]: index for index, line in enumerate(new) if line in in_old}
    return [(index, in_new[index]) for index in _longest_rising(list(in_new))]


def _longest_rising(numbers: list[int]) -> list[int]:
    ends: list[int] = []  # For each length, the lowest number in which a sequence of that length ends.
    previous: dict[int, int | None] = {}
    for number in numbers:
        length = bisect_left(ends, number)
        previous[number] = ends[length - 1] if length else None
        ends[length : length + 1] = [number]
    sequence = []
    last = ends[-1] if ends else None
    while last is not None:
        sequence.append(last)
        last = previous[last]
    return sequence[::-1]


def _marked(mark: str, texts: list[str]) -> list[HunkLine]:
    return [HunkLine(mark, text) for text in texts]
