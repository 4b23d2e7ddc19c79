"""The limits of the user's plan, which come with each `token_count`."""

from collections.abc import Mapping

from watchfloor.model.clock import LATEST, from_millis, instant, iso
from watchfloor.model.events import RateLimit
from watchfloor.model.values import count, mapping, one_line, string

_WINDOWS = ("primary", "secondary")
_PLANS_OWN_LIMIT = "codex"
_NAME_CHARACTERS = 40
_MAX_WINDOWS = 16


def updated(known: tuple[RateLimit, ...], reading: Mapping[str, object], at: float | None) -> tuple[RateLimit, ...]:
    """The windows that a session knows of after this `rate_limits`, which tells of one limit and leaves the others."""
    name = _name_of(reading)
    windows = [window for slot in _WINDOWS if (window := _window(_fields_of(reading, slot), name, at))]
    # One that tells only of credits has no windows, and says nothing against those that are known.
    if not windows:
        return known
    others = [window for window in known if window.name != name]
    return (*others, *windows)[-_MAX_WINDOWS:]


def _name_of(reading: Mapping[str, object]) -> str | None:
    """A model with an allowance of its own has an id such as `codex_bengalfox`. Older versions write no id."""
    limit_id = string(reading.get("limit_id"))
    if limit_id in ("", _PLANS_OWN_LIMIT):
        return None
    return one_line(string(reading.get("limit_name")) or limit_id, _NAME_CHARACTERS)


def _fields_of(reading: Mapping[str, object], slot: str) -> Mapping[str, object]:
    if slot in reading:
        return mapping(reading[slot])
    # The first versions wrote one flat object, with `primary_used_percent` and `primary_window_minutes`.
    return {key.removeprefix(f"{slot}_"): value for key, value in reading.items() if key.startswith(slot)}


def _window(fields: Mapping[str, object], name: str | None, at: float | None) -> RateLimit | None:
    used_percent = fields.get("used_percent")
    if isinstance(used_percent, bool) or not isinstance(used_percent, int | float):
        return None
    return RateLimit(
        used_percent=float(max(0, min(used_percent, 100))),
        window_minutes=count(fields.get("window_minutes")),
        resets_at=iso(_resets_at(fields, at)),
        name=name,
        seen_at=iso(at),
    )


def _resets_at(fields: Mapping[str, object], at: float | None) -> float | None:
    """Today it is in seconds since the epoch. Older versions wrote ISO 8601, or how many seconds were left."""
    resets_at = fields.get("resets_at")
    if isinstance(resets_at, int | float):
        return from_millis(resets_at * 1000)
    seconds_left = fields.get("resets_in_seconds")
    if at is not None and seconds_left is not None:
        return min(at + count(seconds_left), LATEST)
    return instant(resets_at)
