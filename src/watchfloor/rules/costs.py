"""Sums of tokens and of their cost, by day, month or name."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, tzinfo
from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.answers import UsageRow
from watchfloor.model.events import Speed

SLOT = 900
"""Seconds. Every zone's midnight falls on a quarter of an hour, so a slot lies within one day anywhere."""
LONG_PROMPTS = (128_000, 200_000, 272_000)
"""The prompt sizes, in tokens, past which some models charge more: Gemini 1.5, Claude Sonnet 4.5 and GPT-5.4."""

NO_NAME = "(none)"
NO_DATE = "(no date)"
BY_DATE = ("day", "month")
_COST_DECIMALS = 6
_EXACT_DECIMALS = 9


class Spend(Struct, gc=False):
    """The summed tokens of replies that have the same price and belong in the same row. See `Tokens` for the sums."""

    name: str | None
    """The project, branch, agent, machine or session, if the rows are grouped by one of those."""
    slot: int | None
    """When the replies came, in `SLOT`s since 1970. None if the records do not say."""
    model: str
    tier: int
    """How many of `LONG_PROMPTS` each of these prompts exceeds."""
    speed: Speed | None
    fresh: int
    out: int
    cache_read: int
    cache_write: int
    cache_write_hour: int
    searches: int = 0
    recorded: float | None = None
    """US dollars, as the agent recorded them. It is 0 for a subagent's tokens that its parent's figure covers."""
    agent: str = ""
    lacks_tokens: bool = False
    """Their session did not record all that it spent."""

    @classmethod
    def of_sums(
        cls, name: str | None, slot: int | None, model: str, tier: int, speed: Speed | None, sums: Iterable[float]
    ) -> Self:
        """From a database's sums of the fields from `fresh` to `searches`, which need not be of the type int."""
        fresh, out, cache_read, cache_write, cache_write_hour, searches = map(int, sums)
        return cls(name, slot, model, tier, speed, fresh, out, cache_read, cache_write, cache_write_hour, searches)

    @property
    def tokens_in(self) -> int:
        """All input, cached or not."""
        return self.fresh + self.cache_read + self.cache_write


Pricing = Callable[[Spend], float | None]
"""Gives a spend's cost in US dollars, or None if its model has no price."""


class Sums(NamedTuple):
    rows: list[UsageRow]
    """Days and months in order; other rows with the dearest first."""
    total: UsageRow
    unpriced_models: list[str]


class _Group(NamedTuple):
    key: str
    agent: str | None


def add_up(spends: Iterable[Spend], by: str, zone: tzinfo, pricing: Pricing, stack: str | None = None) -> Sums:
    """Sum and price the spends, grouped as `UsageFilter.by` and `stack` say. Days are cut in `zone`."""
    rows: dict[_Group, UsageRow] = {}
    parts: dict[tuple[_Group, str], UsageRow] = {}
    total = UsageRow("total")
    unpriced_models = set()
    for spend, dollars in _priced(spends, pricing):
        # Two agents may each have a session of one id.
        group = _Group(_row_key(spend, by, zone), spend.agent if by == "session" else None)
        if group not in rows:
            rows[group] = UsageRow(group.key, agent=group.agent)
        _add(rows[group], spend, dollars)
        _add(total, spend, dollars)
        if stack:
            name = (spend.agent if stack == "agent" else spend.model) or NO_NAME
            if (group, name) not in parts:
                parts[group, name] = UsageRow(name)
                rows[group].parts.append(parts[group, name])
            _add(parts[group, name], spend, dollars)
        if dollars is None and spend.recorded is None and (spend.tokens_in or spend.out):
            unpriced_models.add(spend.model or NO_NAME)

    ordered = sorted(map(_finished, rows.values()), key=lambda row: row.key)
    if by not in BY_DATE:
        ordered = _dearest_first(ordered)
    return Sums(ordered, _finished(total), sorted(unpriced_models))


def total_of(key: str, spends: Iterable[Spend], pricing: Pricing, start: UsageRow | None = None) -> UsageRow:
    """All the spends in one row, on top of any `subtotal` that is given as `start`."""
    return _finished(subtotal(start or UsageRow(key), spends, pricing))


def subtotal(start: UsageRow, spends: Iterable[Spend], pricing: Pricing) -> UsageRow:
    """A copy of `start` with the spends added. It is not rounded, so that more can be added to it."""
    row = replace(start)
    for spend, dollars in _priced(spends, pricing):
        _add(row, spend, dollars)
    return row


def joined(rows: Iterable[UsageRow]) -> UsageRow:
    """The total of rows that have been priced already."""
    total = UsageRow("total")
    for row in rows:
        total.tokens_in += row.tokens_in
        total.tokens_out += row.tokens_out
        total.tokens_cache_read += row.tokens_cache_read
        total.tokens_cache_write += row.tokens_cache_write
        total.unpriced_tokens += row.unpriced_tokens
        total.lacks_tokens |= row.lacks_tokens
        total.cost_recorded |= row.cost_recorded
        total.cost_in_parent |= row.cost_in_parent
        if row.cost is not None:
            total.cost = (total.cost or 0) + row.cost
    return _finished(total)


def _priced(spends: Iterable[Spend], pricing: Pricing) -> Iterator[tuple[Spend, float | None]]:
    for spend in spends:
        dollars = pricing(spend)
        # A recorded figure may name a model that no reply does, as one that wrote the title. It needs no row if priced.
        is_only_a_figure = spend.recorded is not None and not (spend.tokens_in or spend.out)
        if dollars is None or not is_only_a_figure:
            yield spend, dollars


def _dearest_first(rows: Iterable[UsageRow]) -> list[UsageRow]:
    return sorted(rows, key=lambda row: (-(row.cost or 0), -(row.tokens_in + row.tokens_out), row.key))


def _row_key(spend: Spend, by: str, zone: tzinfo) -> str:
    if by == "model":
        return spend.model or NO_NAME
    if by not in BY_DATE:
        return spend.name or NO_NAME
    if spend.slot is None:
        return NO_DATE
    day = datetime.fromtimestamp(spend.slot * SLOT, zone).date().isoformat()
    if by == "day":
        return day
    month, _, _ = day.rpartition("-")
    return month


def _add(row: UsageRow, spend: Spend, dollars: float | None) -> None:
    """A price goes before the agent's own figure. Tokens with neither are counted apart, and never as free."""
    tokens_in = spend.tokens_in
    row.tokens_in += tokens_in
    row.tokens_out += spend.out
    row.tokens_cache_read += spend.cache_read
    row.tokens_cache_write += spend.cache_write
    row.lacks_tokens |= spend.lacks_tokens
    if dollars is not None:
        row.cost = (row.cost or 0) + dollars
    elif spend.recorded is None:
        row.unpriced_tokens += tokens_in + spend.out
    elif spend.recorded:
        row.cost = (row.cost or 0) + spend.recorded
        row.cost_recorded = True
    else:
        row.cost_in_parent = True


def _finished(row: UsageRow) -> UsageRow:
    if row.cost is not None:
        # Sums in another order differ in their last bits, which must not decide which way a half is rounded.
        row.cost = round(round(row.cost, _EXACT_DECIMALS), _COST_DECIMALS)
        row.cost_lower_bound = row.unpriced_tokens > 0 or row.lacks_tokens
    if row.cost_recorded:
        row.cost_in_parent = False  # The parent's figure is in this very row.
    if row.parts:
        row.parts = _dearest_first(map(_finished, row.parts))
    return row
