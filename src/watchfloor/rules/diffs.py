"""An edit as the lines of a diff, and as their counts."""

from difflib import SequenceMatcher

from watchfloor.model.events import Edit

_MAX_COMPARED = 2000
"""Comparing takes quadratic time, so a longer change is shown as all old lines out and all new lines in."""


def _sides(edit: Edit) -> tuple[list[str], list[str]]:
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (edit.old, edit.new))
    return old, new


def _common(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """The runs of lines that stay, each as its start in both and its length. The last is empty."""
    shared = set(old).intersection(new)
    end = [(len(old), len(new), 0)]
    if not shared or len(old) + len(new) > _MAX_COMPARED:
        return end
    ours, theirs = ([index for index, line in enumerate(side) if line in shared] for side in (old, new))
    if [old[index] for index in ours] == [new[index] for index in theirs]:
        return [(left, right, 1) for left, right in zip(ours, theirs, strict=True)] + end  # The usual case.
    return list(SequenceMatcher(None, old, new).get_matching_blocks())


def lines(edit: Edit) -> list[str]:
    if edit.patch:
        return edit.patch.rstrip("\n").split("\n")
    old, new = _sides(edit)
    found, left, right = [], 0, 0
    for in_old, in_new, length in _common(old, new):
        found += [f"-{line}" for line in old[left:in_old]] + [f"+{line}" for line in new[right:in_new]]
        left, right = in_old + length, in_new + length
        found += [f" {line}" for line in old[in_old:left]]
    return found


def counts(edit: Edit) -> tuple[int, int]:
    """The lines added and removed."""
    if edit.patch:
        return f"\n{edit.patch}".count("\n+"), f"\n{edit.patch}".count("\n-")
    old, new = _sides(edit)
    kept = sum(length for _, _, length in _common(old, new))
    return len(new) - kept, len(old) - kept
