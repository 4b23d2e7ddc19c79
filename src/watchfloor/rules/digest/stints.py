"""When, and on which branch, a session's time at work was spent."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from watchfloor.rules.costs import SLOT

_LONGEST_GAP = 15 * 60
"""Seconds. A turn that waits overnight for approval has not worked all night, so a longer gap has no weight."""


class Step(NamedTuple):
    """One of the model's replies."""

    at: float
    branch: str | None


class Stint(Struct, gc=False):
    """Time at work on one branch, counted at one moment."""

    at: float
    branch: str | None
    seconds: float


def stints_of_turn(started_at: float | None, seconds: float, steps: Sequence[Step]) -> Iterator[Stint]:
    """A turn's time, shared out among its steps by how long each took to come."""
    weights = []
    before = started_at
    for step in steps:
        gap = 0 if before is None else step.at - before
        weights.append(gap if 1 < gap <= _LONGEST_GAP else 1)
        before = step.at
    whole = sum(weights)
    for step, weight in zip(steps, weights, strict=True):
        yield Stint(step.at, step.branch, seconds * weight / whole)


def by_slot(stints: Iterable[Stint]) -> list[Stint]:
    """One for each branch and quarter of an hour, at the time of its first step there, in order."""
    summed: dict[tuple[float, str | None], Stint] = {}
    for stint in stints:
        key = stint.at // SLOT, stint.branch
        summed.setdefault(key, Stint(stint.at, stint.branch, 0)).seconds += stint.seconds
    return sorted(summed.values(), key=lambda stint: stint.at)
