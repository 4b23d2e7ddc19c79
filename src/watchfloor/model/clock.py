"""Times are seconds since the epoch inside, and UTC in ISO 8601 outside."""

from datetime import UTC, datetime, timedelta

from msgspec import to_builtins

MINUTE = 60
HOUR = 3600
DAY = 86400
_parse = datetime.fromisoformat
_EPOCH, _SECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(seconds=1)
# Two days short of the calendar's ends, so that every time can be shown in every zone.
_EARLIEST, _LATEST = -62135424000.0, 253402128000.0


def instant(text: object) -> float | None:
    """The time that an ISO 8601 string names (UTC if it has no zone), or None for anything else."""
    try:
        moment = _parse(text)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        return None
    at = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return at if _EARLIEST < at < _LATEST else None


def from_millis(value: object) -> float | None:
    return value / 1000 if isinstance(value, int | float) and 0 < value < _LATEST * 1000 else None


def iso(at: float | None) -> str | None:
    return None if at is None else to_builtins(_EPOCH + _SECOND * int(at // 1))
