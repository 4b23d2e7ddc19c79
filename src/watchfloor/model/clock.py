"""Times are seconds since the epoch inside, and UTC in ISO 8601 outside."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache

from msgspec import Struct, to_builtins

MINUTE = 60
HOUR = 3600
DAY = 86400
ROUNDING_SECONDS = 1
"""`iso` cuts a time to the second, so a card's times may be that much earlier than the true ones."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)
# Two days short of the calendar's ends, the years 1 and 9999, so that every time can be shown in every zone.
EARLIEST = -62135424000.0
LATEST = 253402128000.0
# Looked up once, since nearly every line of every record has a time.
_parse = datetime.fromisoformat


def instant(text: object) -> float | None:
    """The time that an ISO 8601 string names (UTC if it has no zone), or None for anything else."""
    try:
        moment = _parse(text)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        return None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=UTC)
    at = moment.timestamp()
    return at if EARLIEST < at < LATEST else None


def from_millis(value: object) -> float | None:
    """The time that a count of milliseconds since the epoch names, or None for anything else."""
    if isinstance(value, int | float) and 0 < value < LATEST * 1000:
        return value / 1000
    return None


class Clock(Struct, frozen=True):
    """A reading of a console's clock."""

    now: float
    fixed: bool
    """It was set with `--now`, and stands still."""


@lru_cache(maxsize=2048)  # An open tab asks for nearly the same rows again at every change.
def iso(at: float | None) -> str | None:
    """A time to the second, as in 2026-01-31T09:00:00Z."""
    if at is None:
        return None
    # `datetime.fromtimestamp` refuses times before 1970 on Windows, and msgspec writes the text fastest.
    text: str = to_builtins(_EPOCH + _SECOND * int(at // 1))
    return text
