"""Counting tokens, which Copilot CLI writes in two ways.

Newer versions write a `session.usage_record` for each request. Older ones write the output with each reply, and the
rest only at their exit, as totals since the session began. A session that is resumed after an upgrade has both.
"""

from typing import Any

from msgspec import Struct

from watchfloor.model.events import Event, Facts, Flag, Tokens
from watchfloor.model.values import count, mapping, string


class Meter(Struct, omit_defaults=True):
    """A run is the time from a start or a resume to the exit."""

    totals: dict[str, Tokens] = {}
    """By model, as of the last exit."""
    run_has_records: bool = False
    run_lacks_input: bool = False
    run_output: int = 0
    """What the replies of this run have told, the subagents' too."""
    has_lost_input: bool = False
    """An earlier run of an older version was killed, and so never wrote its input."""

    def begin_run(self) -> None:
        self.has_lost_input = self.has_lost_input or self.run_lacks_input
        self.run_has_records = False
        self.run_lacks_input = False
        self.run_output = 0

    def record(self, data: dict[str, Any], at: float | None) -> list[Event]:
        self.run_has_records = True
        usage = mapping(data.get("usage"))
        facts = Facts(context_limit=count(usage.get("maxPromptTokens")) or None)
        return [Event("usage", at, label=string(usage.get("model")), tokens=_tokens(usage), facts=facts)]

    def reply(self, data: dict[str, Any], at: float | None) -> list[Event]:
        output = count(data.get("outputTokens"))
        if self.run_has_records or not output:
            return []
        self.run_lacks_input = True
        self.run_output += output
        model = string(data.get("model"))
        facts = Facts(lacks_tokens=True)
        return [Event("usage", at, label=model, tokens=Tokens(out=output), flags=(Flag.WHOLE_TURN,), facts=facts)]

    def exit(self, data: dict[str, Any], at: float | None) -> list[Event]:
        """What the run has spent and not told of yet. A subagent's input cannot be told apart, and is its parent's."""
        before = self.totals
        metrics = mapping(data.get("modelMetrics"))
        self.totals = before | {model: _tokens(mapping(mapping(each).get("usage"))) for model, each in metrics.items()}
        if self.run_has_records:
            return []

        events = []
        told_output = self.run_output
        for model, total in self.totals.items():
            earlier = before.get(model, Tokens())
            output = max(0, total.out - earlier.out)
            untold = Tokens(
                fresh=max(0, total.fresh - earlier.fresh),
                out=max(0, output - told_output),
                cache_read=max(0, total.cache_read - earlier.cache_read),
                cache_write=max(0, total.cache_write - earlier.cache_write),
            )
            told_output = max(0, told_output - output)
            if untold != Tokens():
                events.append(Event("usage", at, label=model, tokens=untold, flags=(Flag.WHOLE_TURN, Flag.ASIDE)))
        self.run_output = 0
        if events:
            self.run_lacks_input = False
            events.append(Event("facts", facts=Facts(lacks_tokens=self.has_lost_input)))
        return events


def _tokens(usage: dict[str, Any]) -> Tokens:
    """The input includes both cache figures, and the output includes the reasoning."""
    read = count(usage.get("cacheReadTokens"))
    written = count(usage.get("cacheWriteTokens"))
    fresh = max(0, count(usage.get("inputTokens")) - read - written)
    return Tokens(fresh=fresh, out=count(usage.get("outputTokens")), cache_read=read, cache_write=written)
