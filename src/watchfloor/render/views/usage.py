"""The Usage page: its chart over time, the bars of its table, and where each leads."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import NamedTuple

from watchfloor.model.answers import Usage, UsageRow
from watchfloor.model.filters import Measure
from watchfloor.render.views.charts import (
    MAX_COLUMNS,
    Bucket,
    Chart,
    Scale,
    Segment,
    Series,
    Stacking,
    column_chart,
    scale,
)
from watchfloor.render.views.links import session_url
from watchfloor.render.views.periods import Period, calendar, period_of
from watchfloor.rules.costs import BY_DATE, NO_DATE, NO_NAME

_MAX_TABLE_ROWS = 1000
_MAX_SESSION_ROWS = 200


class Line(NamedTuple):
    """A row of the table, with its bar and the address of its sessions."""

    row: UsageRow
    bar: list[Segment]
    link: str | None


class UsageView(NamedTuple):
    measure: Measure
    """What is drawn. It is tokens, whatever was asked for, if no cost is known."""
    chart: Chart | None
    unit: str
    """What one column of the chart stands for: a day, a week or more."""
    undated: UsageRow | None
    """What the total has and the chart cannot, since its records have no time."""
    series: list[Series]
    scale: Scale | None
    """Of the table's bars."""
    lines: list[Line]


class _Links(NamedTuple):
    """Addresses that list the sessions behind a figure. They keep the page's filters, so the sessions add up to it."""

    link: Callable[..., str]
    query: Mapping[str, str]
    first_day: str = ""
    last_day: str = ""

    def of_period(self, period: Period) -> str:
        # The page's own dates may cut the first and the last period short.
        dates = {"since": period.first.isoformat(), "until": period.last.isoformat()}
        if "since" in self.query and dates["since"] <= self.first_day:
            del dates["since"]
        if "until" in self.query and dates["until"] >= self.last_day:
            del dates["until"]
        return self.link("usage", by="session", **dates)

    def of_row(self, by: str, row: UsageRow) -> str | None:
        if by == "session":
            return session_url(row.key, row.source, view="cost" if row.source else None)
        if by in BY_DATE:
            return None if row.key == NO_DATE else self.of_period(period_of(row.key))
        if row.key == NO_NAME and by != "model":
            return None  # No filter names the lack of a project or a branch.
        return self.link("usage", by="session", **{by: row.key})


def usage_view(usage: Usage, measure: Measure, link: Callable[..., str], query: Mapping[str, str]) -> UsageView:
    """All that the page draws of a usage whose rows have `parts`. `link` and `query` are the page's own."""
    if not usage.total.cost:
        measure = "tokens"
    stacking = Stacking(usage.rows, measure)
    links = _Links(link, query)
    chart = None
    unit = usage.by
    undated = None
    rows = usage.rows
    if usage.by in BY_DATE:
        undated = next((row for row in rows if row.key == NO_DATE), None)
        if dated := [row for row in rows if row.key != NO_DATE]:
            first, last = period_of(dated[0].key).first, period_of(dated[-1].key).last
            links = _Links(link, query, first.isoformat(), last.isoformat())
            unit, periods = calendar(first, last, most=MAX_COLUMNS, by_month=usage.by == "month")
            chart = column_chart(_buckets(dated, periods, links), stacking)
        rows = rows[::-1]
    else:
        rows = sorted(rows, key=stacking.value, reverse=True)

    rows = rows[: _MAX_SESSION_ROWS if usage.by == "session" else _MAX_TABLE_ROWS]
    longest = max(map(stacking.value, rows), default=0)
    axis = scale(longest, measure) if longest > 0 else None
    lines = [Line(row, stacking.segments([row], axis.top) if axis else [], links.of_row(usage.by, row)) for row in rows]
    return UsageView(measure, chart, unit, undated, stacking.series, axis, lines)


def _buckets(rows: list[UsageRow], periods: list[Period], links: _Links) -> list[Bucket]:
    members: list[list[UsageRow]] = [[] for _ in periods]
    for row in rows:
        index = bisect_right(periods, period_of(row.key).first, key=attrgetter("first")) - 1
        members[index].append(row)
    return [
        Bucket(period.label, period.tick, inside, links.of_period(period))
        for period, inside in zip(periods, members, strict=True)
    ]
