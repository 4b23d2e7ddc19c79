"""The Usage page's charts and bars. Sizes are percentages, so that they fit any width without scaling their text."""

from collections.abc import Sequence
from datetime import date, timedelta
from math import floor, log10
from typing import Literal, NamedTuple

from watchfloor.model.answers import Usage, UsageRow
from watchfloor.render.figures import dollars, tokens

Measure = Literal["tokens", "cost"]

_MAX_COLUMNS = 120
# With fewer days than this, the columns keep their width and stand at the right.
_MIN_SLOTS = 12
_MARGIN_OF_SLOT = 0.1
_COLUMN_OF_SLOT = 0.8
_ROUND_NUMBERS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)
_MAX_TABLE_ROWS = 1000
_MIN_BAR_PERCENT = 0.3


class Column(NamedTuple):
    """One day or month of a chart. `left`, `width` and `height` are percentages of the chart's."""

    label: str
    value: float
    left: float
    width: float
    height: float


class Chart(NamedTuple):
    """Columns from the oldest to the newest, and the value that a column of full height stands for."""

    columns: list[Column]
    top: float


class Share(NamedTuple):
    """A row of the table, and the length of its bar as a percentage of the longest."""

    row: UsageRow
    percent: float


def is_over_time(usage: Usage) -> bool:
    """Whether the rows are days or months, and not projects, models or the like."""
    return usage.by in ("day", "month")


def amount(value: float, measure: Measure) -> str:
    """A value of a chart, in the words for its measure."""
    if measure == "cost":
        return dollars(value)
    return tokens(int(value))


def shares(usage: Usage) -> list[Share]:
    """The rows of the table, with bars that compare their tokens in. Days and months come newest first."""
    rows = usage.rows[::-1] if is_over_time(usage) else usage.rows
    rows = rows[:_MAX_TABLE_ROWS]
    most = max([1, *(row.tokens_in for row in rows)])
    return [Share(row, max(_MIN_BAR_PERCENT, 100 * row.tokens_in / most)) for row in rows]


def chart_over_time(rows: Sequence[UsageRow], measure: Measure) -> Chart | None:
    """A chart of the latest days or months among the rows. None if it would be empty."""
    # Usage whose records have no time is in a row whose key is a word, and has no place on a calendar.
    values = {row.key: _measured(row, measure) for row in rows if row.key[0].isdigit()}
    if not values:
        return None
    periods = _calendar(first=min(values), last=max(values))
    highest = max(values.get(period, 0) for period in periods)
    if highest <= 0:
        return None

    top = _round_up(highest)
    slot = 100 / max(len(periods), _MIN_SLOTS)
    first_slot = 100 - slot * len(periods)
    columns = []
    for index, period in enumerate(periods):
        value = values.get(period, 0)
        left = first_slot + slot * (index + _MARGIN_OF_SLOT)
        height = 100 * max(0, value) / top
        columns.append(Column(period, value, left=left, width=slot * _COLUMN_OF_SLOT, height=height))
    return Chart(columns, top)


def _measured(row: UsageRow, measure: Measure) -> float:
    if measure == "cost":
        return row.cost or 0
    return row.tokens_in + row.tokens_out


def _round_up(value: float) -> float:
    """The round number at which a chart's scale ends: 1,500 for 1,234."""
    magnitude: float = 10 ** floor(log10(value))
    return next(number * magnitude for number in _ROUND_NUMBERS if number * magnitude >= value)


def _calendar(first: str, last: str) -> list[str]:
    """Every day or month from `first` to `last`, so that a gap shows as a gap. Of too many, the latest."""
    periods = [last]
    while periods[-1] > first and len(periods) < _MAX_COLUMNS:
        periods.append(_period_before(periods[-1]))
    return periods[::-1]


def _period_before(period: str) -> str:
    """The day before `2026-12-25`, or the month before `2026-12`."""
    is_month = len(period) == len("2026-12")
    first_day = date.fromisoformat(f"{period}-01" if is_month else period)
    day_before = first_day - timedelta(days=1)
    return day_before.isoformat()[: len(period)]
