"""An edit as the lines of a diff, and as their counts."""

from difflib import SequenceMatcher
from typing import NamedTuple

from watchfloor.model.events import Edit

_MAX_COMPARED_LINES = 2000
"""Comparing takes quadratic time, so a longer change is shown as all old lines out and all new lines in."""


class LineCounts(NamedTuple):
    added: int
    removed: int


def lines(edit: Edit) -> list[str]:
    """The edit's own patch, or else all its lines, each after `-`, `+` or a space. None ends in a newline."""
    if edit.patch:
        return edit.patch.rstrip("\n").split("\n")
    old = _split(edit.old)
    new = _split(edit.new)
    diff = []
    next_old = next_new = 0
    for in_old, in_new in kept_lines(old, new):
        diff += _replacement(old[next_old:in_old], new[next_new:in_new])
        diff.append(f" {old[in_old]}")
        next_old = in_old + 1
        next_new = in_new + 1
    return diff + _replacement(old[next_old:], new[next_new:])


def counts(edit: Edit) -> LineCounts:
    """How many of the edit's `lines` are added and removed. Each edit on a timeline page asks, so none are built."""
    if edit.patch:
        patch = f"\n{edit.patch}"
        return LineCounts(added=patch.count("\n+"), removed=patch.count("\n-"))
    if edit.new and not edit.old:  # A whole file is written, and it may be long.
        return LineCounts(added=edit.new.removesuffix("\n").count("\n") + 1, removed=0)
    old = _split(edit.old)
    new = _split(edit.new)
    kept = len(kept_lines(old, new))
    return LineCounts(added=len(new) - kept, removed=len(old) - kept)


def _split(text: str) -> list[str]:
    if not text:
        return []
    return text.removesuffix("\n").split("\n")


def _replacement(removed: list[str], added: list[str]) -> list[str]:
    return [f"-{line}" for line in removed] + [f"+{line}" for line in added]


def kept_lines(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """For each line that stays, in order, its index in `old` and its index in `new`."""
    if len(old) + len(new) > _MAX_COMPARED_LINES:
        return []
    # A line that only one side has cannot stay, so the slow comparison is given only the others.
    shared = set(old).intersection(new)
    if not shared:
        return []
    old_indexes = [index for index, line in enumerate(old) if line in shared]
    new_indexes = [index for index, line in enumerate(new) if line in shared]
    old_shared = [old[index] for index in old_indexes]
    new_shared = [new[index] for index in new_indexes]
    if old_shared == new_shared:  # Nothing has moved, so there is nothing to compare.
        return list(zip(old_indexes, new_indexes, strict=True))

    kept: list[tuple[int, int]] = []
    for old_start, new_start, length in SequenceMatcher(None, old_shared, new_shared).get_matching_blocks():
        in_old = old_indexes[old_start : old_start + length]
        in_new = new_indexes[new_start : new_start + length]
        kept += zip(in_old, in_new, strict=True)
    return kept
