"""What Claude Code passes to its status-line command. That loads this at every run, so it imports little."""

import json
from contextlib import suppress

from watchfloor.sources.io.kept_limits import Window

KIND = "claude-code"
RUN_NAME = "statusline"
"""Under which its runs are noted, for `watchfloor status`."""
SETTINGS_FILE = "~/.claude/settings.json"
_MINUTES_OF_WINDOW = {"five_hour": 300, "seven_day": 10080}
_SECONDS_OF_TTL = {"5m": 300, "1h": 3600}
_REFRESH_SECONDS = 15
_MAX_AMOUNT = 1e12


class Payload:
    """The values that the line needs. One that is missing or malformed is empty or None, and spoils no other."""

    def __init__(self, data: bytes, now: float) -> None:
        try:
            fields = json.loads(data.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            fields = None
        self.session = _text(fields, "session_id")
        self.model = _text(fields, "model", "display_name") or _text(fields, "model", "id")
        self.context_percent = _amount(fields, "context_window", "used_percentage")
        self.cost = _amount(fields, "cost", "total_cost_usd")
        self.windows = _windows(fields, now)
        """There are none before the session's first reply, or without a subscription."""


def settings(command: str) -> dict[str, object]:
    """What to merge into `SETTINGS_FILE` so that Claude Code runs `command`."""
    # Without the interval, an idle session's line would not tell that another agent has begun to wait.
    return {"statusLine": {"type": "command", "command": command, "refreshInterval": _REFRESH_SECONDS}}


def _windows(fields: object, now: float) -> list[Window]:
    seen_at = _last_request_at(fields, now)
    windows = []
    for name, minutes in _MINUTES_OF_WINDOW.items():
        window = _dig(fields, "rate_limits", name)
        with suppress(ValueError):
            windows.append(Window(minutes, _dig(window, "used_percentage"), _dig(window, "resets_at"), seen_at))
    return windows


def _last_request_at(fields: object, now: float) -> float | None:
    """The limits carry no time. They came with the last reply, which also renewed the prompt cache."""
    expires_at = _amount(fields, "prompt_cache", "expires_at")
    lifetime = _SECONDS_OF_TTL.get(_text(fields, "prompt_cache", "ttl"))
    if expires_at is None or lifetime is None:
        return None
    renewed_at = expires_at - lifetime
    return min(renewed_at, now) if renewed_at > 0 else None


def _dig(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(fields: object, *keys: str) -> str:
    value = _dig(fields, *keys)
    return value if isinstance(value, str) else ""


def _amount(fields: object, *keys: str) -> float | None:
    value = _dig(fields, *keys)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < _MAX_AMOUNT else None
