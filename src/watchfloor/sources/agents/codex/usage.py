"""Counts each response's tokens once, and follows the limits of the user's plan.

Every version writes running counters, in `token_count` events. Newer ones also write a `token_usage_record` for each
response. From the first such record on, only the records count.
"""

import re
from zlib import crc32

from msgspec import Raw, Struct

from watchfloor.model.clock import from_millis, iso
from watchfloor.model.events import Event, Facts, RateLimit, Speed
from watchfloor.model.values import count, mapping, string
from watchfloor.sources.agents.codex.records import Counters, Counts, Payload
from watchfloor.sources.io.lines import json_object

# `"used_percent":34.0`
_USED_PERCENT = re.compile(rb'"used_percent": ?[\d.]+')
_CHECKSUM_MASK = 0xFFFFFFFF
_SPEED_OF_TIER: dict[str, Speed] = {"priority": "fast", "fast": "fast", "flex": "flex"}
_NO_COUNTS = Counts()
_NO_COUNTERS = Counters()


class Meter(Struct, gc=False):
    """What a rollout's reader remembers so that it reports no usage twice."""

    has_records: bool = False
    """A `token_usage_record` has come, so the running counters are ignored."""
    inherited: bool = False
    """The thread is a fork whose model has not yet answered, so the counters still tell of the original."""
    totals: str = ""
    """The fingerprint of the latest running totals."""
    limits_checksum: int = 0
    speed: Speed | None = None

    def read_settings(self, applied: Payload) -> None:
        """Take the service tier from a `thread_settings_applied`. It holds until the next, which gives all anew."""
        self.speed = _SPEED_OF_TIER.get(string(mapping(applied.thread_settings).get("service_tier")))

    def read_record(self, record: Payload, at: float | None, thread: str, model: str) -> list[Event]:
        """The usage in a `token_usage_record`, unless it is another thread's or has been counted."""
        if thread and record.thread_id != thread:
            return []
        if not self.has_records:
            self.has_records = True
            # If the counters already stand at this record's totals, they have reported its response.
            if self.totals == (record.thread_token_usage or _NO_COUNTS).fingerprint():
                return []
        key = f"{thread}:{record.response_id}" if record.response_id else ""
        counts = record.usage if isinstance(record.usage, Counts) else _NO_COUNTS
        return [Event("usage", at, key=key, label=string(record.model) or model, tokens=counts.tokens(self.speed))]

    def read_counters(self, token_count: Payload, at: float | None, family: str, model: str) -> list[Event]:
        """The usage in a `token_count` if it is new, and then the limits if they have changed."""
        events = []
        # Some have `info: null`, and only tell the limits.
        counters = token_count.info if isinstance(token_count.info, Counters) else _NO_COUNTERS
        if counters.total_token_usage or counters.last_token_usage:
            totals = (counters.total_token_usage or _NO_COUNTS).fingerprint()
            repeated = totals == self.totals
            self.totals = totals
            if not (repeated or self.has_records or self.inherited):
                # The totals only identify the response: a fork inherits them, and 0.63 restarts them on a resume.
                tokens = (counters.last_token_usage or _NO_COUNTS).tokens(self.speed)
                events.append(Event("usage", at, key=f"{family}:{totals}", label=model, tokens=tokens))

        # The limits come with every count. They are decoded only when a share or the context's limit has changed.
        context_limit = count(counters.model_context_window)
        shares = b"".join(_USED_PERCENT.findall(token_count.rate_limits))
        checksum = crc32(shares, context_limit & _CHECKSUM_MASK)
        if checksum != self.limits_checksum:
            self.limits_checksum = checksum
            rate_limits = _rate_limits(token_count.rate_limits)
            facts = Facts(context_limit=context_limit or None, rate_limits=rate_limits or None)
            events.append(Event("facts", facts=facts))
        return events


def _rate_limits(undecoded: Raw) -> tuple[RateLimit, ...]:
    windows = json_object(bytes(undecoded))
    limits = []
    for name in ("primary", "secondary"):
        window = mapping(windows.get(name))
        used_percent = window.get("used_percent")
        if not isinstance(used_percent, int | float):
            continue
        resets_at_seconds = count(window.get("resets_at"))
        limit = RateLimit(
            used_percent=float(max(0, min(used_percent, 100))),
            window_minutes=count(window.get("window_minutes")),
            resets_at=iso(from_millis(resets_at_seconds * 1000)),
        )
        limits.append(limit)
    return tuple(limits)
