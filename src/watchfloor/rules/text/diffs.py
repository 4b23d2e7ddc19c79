"""An edit as the lines of a diff, and as their counts."""

from difflib import SequenceMatcher

from watchfloor.model.events import Edit

_MAX_COMPARED = 2000
"""Comparing takes quadratic time, so a longer change is shown as all old lines out and all new lines in."""


def _split(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _common(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """The runs of lines that stay, each as its start in both and its length. The last is empty."""
    shared = set(old).intersection(new)
    end = [(len(old), len(new), 0)]
    if not shared or len(old) + len(new) > _MAX_COMPARED:
        return end
    ours, theirs = ([index for index, line in enumerate(side) if line in shared] for side in (old, new))
    left, right = [old[index] for index in ours], [new[index] for index in theirs]
    blocks = [(0, 0, len(left))] if left == right else SequenceMatcher(None, left, right).get_matching_blocks()
    return [(ours[a + step], theirs[b + step], 1) for a, b, length in blocks for step in range(length)] + end


def lines(edit: Edit) -> list[str]:
    if edit.patch:
        return edit.patch.rstrip("\n").split("\n")
    old, new = _split(edit.old), _split(edit.new)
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
    if not edit.old:
        return edit.new.removesuffix("\n").count("\n") + bool(edit.new), 0
    old, new = _split(edit.old), _split(edit.new)
    kept = sum(length for _, _, length in _common(old, new))
    return len(new) - kept, len(old) - kept
