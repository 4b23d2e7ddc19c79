"""The plan limits that `watchfloor statusline` keeps in the cache folder, for an agent that does not record them.

The status line runs many times a minute, so like the hook this imports little besides `json`.
"""

import json
import os
import sys
from collections.abc import Iterable

from watchfloor.sources.io.memos import read_memo, write_memo
from watchfloor.system.waiting import with_folder_locked

FOLDER = "limits"
"""In the cache folder. It holds `AGENT.json`."""
_FORMAT = 1
_LATEST_TIME = 1e11  # In the year 5138. A later time is damage, such as a count of milliseconds.
_MAX_WINDOW_MINUTES = 366 * 24 * 60
_SAME_RESET_SECONDS = 120
"""Two readings of one window can differ by some seconds in when it resets."""


class Window:
    """How much of one span of a plan is used. Times are seconds since the epoch.

    Raises ValueError for a value that is not a number in range.
    """

    def __init__(self, window_minutes: object, used_percent: object, resets_at: object, seen_at: object = None) -> None:
        self.window_minutes = int(_number(window_minutes, _MAX_WINDOW_MINUTES))
        # With extra usage turned on, a plan can go past 100%.
        self.used_percent = min(_number(used_percent, sys.maxsize), 100.0)
        self.resets_at = _number(resets_at, _LATEST_TIME)
        self.seen_at = None if seen_at is None else _number(seen_at, _LATEST_TIME)
        """When the agent was told this figure, if that is known."""

    def is_same_span(self, other: "Window") -> bool:
        """Whether the two are readings of one window, and not of the next or of another account's."""
        return abs(self.resets_at - other.resets_at) < _SAME_RESET_SECONDS

    def is_newer_than(self, other: "Window") -> bool:
        """An idle session goes on passing the figures of its last reply, so the latest to come need not be newer."""
        if self.seen_at and other.seen_at and self.seen_at != other.seen_at:
            return self.seen_at > other.seen_at
        if self.is_same_span(other):
            return self.used_percent > other.used_percent  # Within a window, use only grows.
        return self.resets_at > other.resets_at


def _number(value: object, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= most:
        raise ValueError("not a number in range")
    return float(value)


def agents(cache: str) -> list[str]:
    """Those for which limits have been kept."""
    try:
        names = os.listdir(os.path.join(cache, FOLDER))
    except OSError:
        return []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def read(cache: str, agent: str) -> list[Window]:
    """The windows that are kept, also those that have reset. A file that is damaged or of a later format has none."""
    memo = read_memo(_path(cache, agent))
    windows = memo.get("windows")
    if memo.get("format") != _FORMAT or not isinstance(windows, list):
        return []
    try:
        return [
            Window(each["window_minutes"], each["used_percent"], each["resets_at"], each["seen_at"]) for each in windows
        ]
    except (KeyError, TypeError, ValueError):
        return []


def keep(cache: str, agent: str, windows: list[Window], now: float) -> None:
    """Store those of `windows` that are newer than the kept ones. Any number of processes may do so at once."""
    # Most runs bring no news, and then take no lock and write nothing.
    if not _news(windows, read(cache, agent), now):
        return
    folder = os.path.join(cache, FOLDER)
    # Only the last folder of a call gets the mode.
    os.makedirs(cache, mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    # If a rival's figure is lost on Windows, which has no such lock, that session's next run brings it again.
    with_folder_locked(folder, lambda: _merge(cache, agent, windows, now))


def _merge(cache: str, agent: str, windows: list[Window], now: float) -> None:
    path = _path(cache, agent)
    file_format = read_memo(path).get("format")
    if isinstance(file_format, int) and file_format > _FORMAT:
        return  # A later release shares this cache.
    kept = read(cache, agent)
    merged = {window.window_minutes: vars(window) for window in kept}
    for window in _news(windows, kept, now):
        merged[window.window_minutes] = vars(window) | {"seen_at": window.seen_at or now}
    write_memo(path, json.dumps({"format": _FORMAT, "windows": list(merged.values())}))


def _news(windows: Iterable[Window], kept: Iterable[Window], now: float) -> list[Window]:
    rivals = {window.window_minutes: window for window in kept if window.resets_at > now}
    news = []
    for window in windows:
        rival = rivals.get(window.window_minutes)
        if window.resets_at > now and (rival is None or window.is_newer_than(rival)):
            news.append(window)
    return news


def _path(cache: str, agent: str) -> str:
    return os.path.join(cache, FOLDER, f"{agent}.json")
