"""The feeds of one source that cannot be read, and when to try each again."""

import time
from collections.abc import Container

from msgspec import Struct

from watchfloor.model.errors import explain
from watchfloor.sources.base import Feed
from watchfloor.sources.io.lines import zstd

_FIRST_DELAY_SECONDS = 5.0
_LONGEST_DELAY_SECONDS = 600.0


class _Failure(Struct):
    stamp: str
    reason: str
    delay_seconds: float
    retry_at: float


class FailedFeeds:
    """A feed that fails is tried again as soon as it changes, and otherwise after a delay that doubles each time."""

    def __init__(self) -> None:
        self._by_key: dict[str, _Failure] = {}

    def add(self, feed: Feed, error: Exception) -> None:
        delay = _FIRST_DELAY_SECONDS
        if earlier := self._by_key.get(feed.key):
            delay = min(2 * earlier.delay_seconds, _LONGEST_DELAY_SECONDS)
        reason = explain(error)
        if isinstance(error, zstd.ZstdError):
            reason = "the file is damaged, or is not compressed with Zstandard as its name says"
        if feed.path not in reason:
            reason = f"{feed.path}: {reason}"
        self._by_key[feed.key] = _Failure(feed.stamp, reason, delay, retry_at=time.monotonic() + delay)

    def discard(self, feed: Feed) -> None:
        self._by_key.pop(feed.key, None)

    def keep_only(self, keys: Container[str]) -> None:
        self._by_key = {key: failure for key, failure in self._by_key.items() if key in keys}

    def may_try(self, feed: Feed) -> bool:
        failure = self._by_key.get(feed.key)
        if failure is None or failure.stamp != feed.stamp:
            return True
        return time.monotonic() >= failure.retry_at

    def reasons(self) -> list[str]:
        """Why each feed failed, with its path. Any thread may ask."""
        return [failure.reason for failure in list(self._by_key.values())]
