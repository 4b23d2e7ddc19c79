"""The strip of turns above a timeline. Places are percentages, so that it fits any width."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from watchfloor.model.answers import Stretch
from watchfloor.model.values import plural
from watchfloor.render.figures import duration

# Added to each stretch, so that one which took no time still has a width.
_PADDING_SECONDS = 4
# A marker is drawn to the right of its place, and at 100% would be out of sight.
_LAST_MARKER_PERCENT = 99


class Segment(NamedTuple):
    """A stretch of a session, and where it lies on the strip."""

    stretch: Stretch
    left: float
    width: float

    @property
    def label(self) -> str:
        """For example `2 turns, 5 min`."""
        length = duration(self.stretch.seconds)
        if not self.stretch.turns:
            return length
        return f"{plural(self.stretch.turns, 'turn')}, {length}"

    def place_of(self, position: int) -> float:
        """Where the marker of one of the stretch's rows goes. Rows are spread evenly, whatever their times."""
        rows_before = position - self.stretch.position
        rows_in_all = self.stretch.end - self.stretch.position + 1
        place = self.left + self.width * rows_before / rows_in_all
        return round(min(_LAST_MARKER_PERCENT, place), 2)


def segments(stretches: Sequence[Stretch]) -> list[Segment]:
    """The stretches side by side, filling the strip."""
    # Widths follow the root of the duration, so a turn of ten seconds stays in sight beside one of an hour.
    weights = [sqrt(stretch.seconds + _PADDING_SECONDS) for stretch in stretches]
    percent_per_weight = 100 / (sum(weights) or 1)

    placed = []
    left = 0.0
    for stretch, weight in zip(stretches, weights, strict=True):
        width = weight * percent_per_weight
        placed.append(Segment(stretch, round(left, 3), round(width, 3)))
        left += width
    return placed
