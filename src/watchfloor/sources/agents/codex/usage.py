"""Counts each response's tokens once, and follows the limits of the user's plan.

Every version writes running counters, in `token_count` events. Newer ones also write a `token_usage_record` for each
response. From the first such record on, only the records count.
"""

from zlib import crc32

from msgspec import Struct

from watchfloor.model.clock import MINUTE
from watchfloor.model.events import Event, Facts, RateLimit, Speed
from watchfloor.model.values import count, mapping, string
from watchfloor.sources.agents.codex import limits
from watchfloor.sources.agents.codex.records import Counters, Counts, Payload
from watchfloor.sources.io.lines import json_object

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
    limits_minute: int = 0
    """When the limits were last decoded, in minutes since the epoch."""
    rate_limits: tuple[RateLimit, ...] = ()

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

        # The limits come with every count. They are decoded when they differ, and once a minute to renew their age.
        context_limit = count(counters.model_context_window)
        checksum = crc32(token_count.rate_limits, context_limit & _CHECKSUM_MASK)
        minute = int((at or 0) // MINUTE)
        if checksum != self.limits_checksum or minute != self.limits_minute:
            self.limits_checksum = checksum
            self.limits_minute = minute
            self.rate_limits = limits.updated(self.rate_limits, json_object(bytes(token_count.rate_limits)), at)
            facts = Facts(context_limit=context_limit or None, rate_limits=self.rate_limits or None)
            events.append(Event("facts", facts=facts))
        return events
