"""Cutting a span of days into few enough days, weeks, months or years for a chart."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date
from itertools import islice
from math import ceil
from typing import NamedTuple

_DAYS_IN_WEEK = 7


class Period(NamedTuple):
    """Both days are included."""

    first: date
    last: date
    label: str
    tick: str


class Calendar(NamedTuple):
    unit: str
    periods: list[Period]


def period_of(key: str) -> Period:
    """The day `2026-12-25`, or the month `2026-12`."""
    if len(key) == len("2026-12"):
        return _month(date.fromisoformat(f"{key}-01"))
    day = date.fromisoformat(key)
    return Period(day, day, key, key)


def calendar(first: date, last: date, *, most: int, by_month: bool) -> Calendar:
    """All periods from `first` to `last`, so that a gap shows as a gap, in the finest unit that makes few enough."""
    units = {"month": _months(first, last)}
    if not by_month:
        units = {"day": _days(first, last), "week": _weeks(first, last), **units}
    for unit, periods in units.items():
        listed = list(islice(periods, most + 1))
        if len(listed) <= most:
            return Calendar(unit, listed)
    return _years(first, last, most)


def _days(first: date, last: date) -> Iterator[Period]:
    for ordinal in range(first.toordinal(), last.toordinal() + 1):
        yield period_of(date.fromordinal(ordinal).isoformat())


def _weeks(first: date, last: date) -> Iterator[Period]:
    """From Monday to Sunday, but for the first and the last, which end with the span."""
    for monday in range(first.toordinal() - first.weekday(), last.toordinal() + 1, _DAYS_IN_WEEK):
        start = date.fromordinal(max(monday, first.toordinal()))
        end = date.fromordinal(min(monday + _DAYS_IN_WEEK - 1, last.toordinal()))
        yield Period(start, end, f"{start} to {end}", str(start))


def _months(first: date, last: date) -> Iterator[Period]:
    for number in range(first.year * 12 + first.month - 1, last.year * 12 + last.month):
        year, month = divmod(number, 12)
        yield _month(date(year, month + 1, 1))


def _month(first: date) -> Period:
    _, days = monthrange(first.year, first.month)
    name = first.isoformat()[: len("2026-12")]
    return Period(first, first.replace(day=days), name, name)


def _years(first: date, last: date, most: int) -> Calendar:
    """One record with a garbled time can make the span thousands of years long."""
    size = ceil((last.year - first.year + 1) / most)
    periods = []
    for year in range(first.year, last.year + 1, size):
        last_year = min(year + size - 1, last.year)
        label = str(year) if last_year == year else f"{year} to {last_year}"
        periods.append(Period(date(year, 1, 1), date(last_year, 12, 31), label, str(year)))
    return Calendar("year" if size == 1 else f"{size} years", periods)
