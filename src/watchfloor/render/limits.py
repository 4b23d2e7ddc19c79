"""A plan's limits in words. The status line loads this at every run, so it imports nothing but `time`."""

import time

NEARLY_USED_UP = 90
"""The percentage from which a limit gets a colour."""
_MINUTES_IN_HOUR = 60
_MINUTES_IN_DAY = 1440
_SECONDS_IN_DAY = 86400
_FRESH_SECONDS = 15 * 60


def window_length(minutes: int) -> str:
    """`5h`, `7d` or `90min`. Empty if the agent did not say."""
    for size, unit in ((_MINUTES_IN_DAY, "d"), (_MINUTES_IN_HOUR, "h")):
        # Codex has written five hours as 299 minutes, and a week as 10,079.
        whole = round(minutes / size)
        if whole and abs(whole * size - minutes) <= 1:
            return f"{whole}{unit}"
    return f"{minutes}min" if minutes else ""


def percent(used: float) -> str:
    """Rounded down, so that `100%` means that nothing is left."""
    return f"{int(used)}%"


def window_text(minutes: int, used: float, resets_at: float | None, seen_at: float | None, now: float) -> str:
    """`5h 62% resets 14:30`, followed by `(as of 11:05)` once the figure is a quarter of an hour old."""
    words = [window_length(minutes), percent(used)]
    if resets_at is not None:
        words.append(f"resets {_clock_time(resets_at, now)}")
    if seen_at is not None and now - seen_at > _FRESH_SECONDS:
        words.append(f"(as of {_clock_time(seen_at, now)})")
    return " ".join(filter(None, words))


def _clock_time(at: float, now: float) -> str:
    """In this machine's zone. Unlike "in 2 h", it stays true on a line that is not drawn again."""
    try:
        moment = time.localtime(at)
        is_today = time.strftime("%F", moment) == time.strftime("%F", time.localtime(now))
    except (OverflowError, OSError, ValueError):
        return "?"  # Windows knows no time after the year 3000.
    if is_today:
        return time.strftime("%H:%M", moment)
    # A week from now has today's name.
    if abs(at - now) < 6 * _SECONDS_IN_DAY:
        return time.strftime("%a %H:%M", moment)
    return time.strftime("%d %b %H:%M", moment).lstrip("0")
