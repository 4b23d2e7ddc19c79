"""Times are seconds since the epoch inside, and UTC in ISO 8601 outside."""

from datetime import UTC, datetime, timedelta

MINUTE = 60
HOUR = 3600
DAY = 86400
_parse = datetime.fromisoformat
_EPOCH, _UTC_EPOCH = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
# Two days short of the calendar's ends, so that every time can be shown in every zone.
_EARLIEST, _LATEST = -62135424000, 253402128000


def instant(text: object) -> float | None:
    """The time that an ISO 8601 string names (UTC if it has no zone), or None for anything else."""
    try:
        moment = _parse(text)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        return None
    at = ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _UTC_EPOCH).total_seconds()
    return at if _EARLIEST < at < _LATEST else None


def from_millis(value: object) -> float | None:
    return value / 1000 if isinstance(value, int | float) and 0 < value < _LATEST * 1000 else None


def iso(at: float | None) -> str | None:
    return None if at is None else f"{(_EPOCH + timedelta(0, int(at // 1))).isoformat()}Z"
