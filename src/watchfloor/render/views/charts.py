"""The geometry of charts. Sizes are percentages, so that a chart fits any width without scaling its text."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil, floor, log10
from operator import itemgetter
from typing import NamedTuple

from watchfloor.model.answers import UsageRow
from watchfloor.model.filters import Measure
from watchfloor.render.figures import dollars, tokens

MAX_COLUMNS = 62
"""Two months of days. On a phone, each column is then still four pixels wide."""

_MAX_SERIES = 6
"""`styles/usage.css` and `components/chart.html` have a colour and a pattern for each, and one more for the rest."""
_OTHERS = "others"
_MAX_STEPS = 4
_ROUND_STEPS = (1, 2, 2.5, 5, 10)
_COLUMN_OF_SLOT = 0.8
_WIDEST_COLUMN = 8
_MAX_COLUMN_LABELS = 4
_NEAR_THE_RIGHT_EDGE = 88


class Series(NamedTuple):
    """One model or agent in a stack. `number` chooses its colour and its pattern."""

    name: str
    number: int
    amount: str
    """Its sum over the whole chart, in words."""


class Segment(NamedTuple):
    """One series in a column or a bar. It starts at `start`, and reaches `size` further."""

    series: Series
    amount: str
    start: float
    size: float


class Tick(NamedTuple):
    """A label on an axis. `anchor` is the part of its text that stands at `place`: start, middle or end."""

    label: str
    place: float
    anchor: str = "middle"


class Bucket(NamedTuple):
    """What one column stands for: a day, a week or some turns."""

    label: str
    tick: str
    """Its short name on the axis."""
    rows: Sequence[UsageRow]
    link: str | None = None


class Column(NamedTuple):
    bucket: Bucket
    amount: str
    left: float
    width: float
    segments: list[Segment]


class Chart(NamedTuple):
    """Stacked columns, with the labels of both axes and the legend."""

    columns: list[Column]
    across: list[Tick]
    up: list[Tick]
    series: list[Series]


class Scale(NamedTuple):
    """An axis from 0 to the round number `top`."""

    top: float
    ticks: list[Tick]


class Stacking:
    """Cuts rows into segments by their `parts`, so that a series looks the same wherever it is drawn."""

    def __init__(self, rows: Sequence[UsageRow], measure: Measure) -> None:
        self.measure = measure
        ranked = sorted(self._by_part(rows).items(), key=itemgetter(1), reverse=True)
        self._named = {
            name: Series(name, number, self.in_words(value))
            for number, (name, value) in enumerate(ranked[:_MAX_SERIES])
        }
        rest = ranked[_MAX_SERIES:]
        self._others = Series(_OTHERS, _MAX_SERIES, self.in_words(sum(value for _, value in rest)))
        self.series = [*self._named.values(), self._others] if rest else list(self._named.values())

    def value(self, row: UsageRow) -> float:
        if self.measure == "cost":
            return row.cost or 0
        return row.tokens_in + row.tokens_out

    def in_words(self, value: float) -> str:
        if self.measure == "cost":
            return dollars(value)
        return tokens(int(value))

    def segments(self, rows: Sequence[UsageRow], top: float) -> list[Segment]:
        """The rows' sum, from the largest series of the chart to the smallest."""
        values: dict[Series, float] = dict.fromkeys(self.series, 0)
        for name, value in self._by_part(rows).items():
            values[self._named.get(name, self._others)] += value
        segments = []
        start = 0.0
        for series, value in values.items():
            if value > 0:
                size = 100 * value / top
                segments.append(Segment(series, self.in_words(value), start, size))
                start += size
        return segments

    def _by_part(self, rows: Sequence[UsageRow]) -> dict[str, float]:
        sums: dict[str, float] = defaultdict(float)
        for row in rows:
            for part in row.parts:
                if self.value(part) > 0:
                    sums[part.key] += self.value(part)
        return sums


def scale(highest: float, measure: Measure) -> Scale:
    """The shortest axis with round steps that reaches a positive value: 0, 500, 1,000 and 1,500 for 1,234."""
    least_step = highest / _MAX_STEPS
    if measure == "tokens":
        least_step = max(least_step, 10)  # So no step is a fraction of a token.
    magnitude: float = 10 ** floor(log10(least_step))
    step = next(number * magnitude for number in _ROUND_STEPS if number * magnitude >= least_step)
    steps = ceil(highest / step)
    ticks = [Tick(_round_amount(index * step, measure), 100 * index / steps) for index in range(steps + 1)]
    return Scale(steps * step, ticks)


def _round_amount(value: float, measure: Measure) -> str:
    """Short enough for the margin of a chart: `$0.025`, `$2.50`, `$250`, `$25k`."""
    if measure == "tokens":
        return tokens(round(value))
    if value >= 10_000:
        return f"${tokens(round(value))}"
    whole, _, fraction = f"{value:,.7f}".rstrip("0").partition(".")
    return f"${whole}.{fraction:0<2}" if fraction else f"${whole}"


def column_chart(buckets: Sequence[Bucket], stacking: Stacking) -> Chart | None:
    """A column for each bucket. None if all would be empty."""
    totals = [sum(map(stacking.value, bucket.rows)) for bucket in buckets]
    if max(totals, default=0) <= 0:
        return None
    up = scale(max(totals), stacking.measure)
    slot = 100 / len(buckets)
    width = min(slot * _COLUMN_OF_SLOT, _WIDEST_COLUMN)
    labelled_every = ceil(len(buckets) / _MAX_COLUMN_LABELS)

    columns = []
    across = []
    for index, (bucket, total) in enumerate(zip(buckets, totals, strict=True)):
        middle = slot * (index + 0.5)
        segments = stacking.segments(bucket.rows, up.top)
        columns.append(Column(bucket, stacking.in_words(total), middle - width / 2, width, segments))
        if index % labelled_every:
            continue
        if middle > _NEAR_THE_RIGHT_EDGE:
            across.append(Tick(bucket.tick, middle + slot / 2, "end"))
        else:
            across.append(Tick(bucket.tick, middle))
    return Chart(columns, across, up.ticks, stacking.series)
