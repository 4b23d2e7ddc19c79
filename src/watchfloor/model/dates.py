"""Dates as a person says them, such as `today`, `monday` and `7d`. They mean nothing without a clock and a zone."""

from datetime import UTC, date, datetime, timedelta, tzinfo
from typing import NamedTuple

from watchfloor.model.clock import DAY, EARLIEST, HOUR, LATEST
from watchfloor.model.patterns import lazy_pattern

WAYS_TO_WRITE = "write it as YYYY-MM-DD, today, yesterday, a weekday, or a span such as 12h, 7d or 2w"
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY_NUMBERS = {spelt: number for number, name in enumerate(_WEEKDAYS) for spelt in (name, name[:3])}
_DAYS_AGO = {"today": 0, "yesterday": 1}
# There is no `m`, which some would take for minutes and others for months.
_SPAN = lazy_pattern(r"(?P<count>[0-9]{1,9}) ?(?P<unit>[hdw])")
_SECONDS_IN_UNIT = {"h": HOUR, "d": DAY, "w": 7 * DAY}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Dates(NamedTuple):
    since: str | None
    until: str | None


def spelt_out(dates: Dates, now: float, zone: tzinfo) -> Dates:
    """The dates with each word replaced by the day or the instant that it means now. Other text stays as it is."""
    moment = _EPOCH + timedelta(seconds=now)
    today = day_at(now, zone)
    since = _spelt_out(dates.since, moment, today)
    until = _spelt_out(dates.until, moment, today)
    # Said on a Wednesday, "from monday until friday" does not mean the Friday before.
    ends_on_a_weekday = _word(dates.until) in _WEEKDAY_NUMBERS
    if ends_on_a_weekday and since and until and until < since[: len(until)]:
        until = str(date.fromisoformat(until) + timedelta(weeks=1))
    return Dates(since, until)


def day_at(at: float, zone: tzinfo) -> date:
    """The day on which an instant falls in a zone. Near an end of the calendar, it is one that every zone has."""
    at = min(max(at, EARLIEST), LATEST)
    return (_EPOCH + timedelta(seconds=at)).astimezone(zone).date()


def is_day(text: str) -> bool:
    """Whether it is a day in the one form that a browser's date field can hold."""
    try:
        return str(date.fromisoformat(text)) == text
    except ValueError:
        return False


def _word(text: str | None) -> str:
    return (text or "").strip().lower()


def _spelt_out(text: str | None, moment: datetime, today: date) -> str | None:
    word = _word(text)
    if word in _DAYS_AGO:
        return str(today - timedelta(days=_DAYS_AGO[word]))
    if word in _WEEKDAY_NUMBERS:
        days_ago = (today.weekday() - _WEEKDAY_NUMBERS[word]) % len(_WEEKDAYS)
        return str(today - timedelta(days=days_ago))
    if span := _SPAN.fullmatch(word):
        seconds = int(span["count"]) * _SECONDS_IN_UNIT[span["unit"]]
        # No record is older than the epoch, and `99999999w` would leave the calendar.
        seconds = min(seconds, int((moment - _EPOCH).total_seconds()))
        return (moment - timedelta(seconds=seconds)).isoformat()
    return text and text.strip()
