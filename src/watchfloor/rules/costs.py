"""Token sums by day, month or name, and what they would cost at list prices."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, tzinfo
from functools import lru_cache

from msgspec import Struct

from watchfloor.config import Price
from watchfloor.model.answers import UsageRow
from watchfloor.model.clock import DAY

SLOT = 900
"""Seconds. Every zone's midnight falls on a quarter of an hour, so a slot lies within one day anywhere."""
LONG_PROMPTS = (128_000, 200_000, 272_000)
"""The prompt sizes past which some models charge more."""


class Spend(Struct, gc=False):
    name: str | None
    slot: int | None
    model: str
    tier: int
    """How many of `LONG_PROMPTS` each of these prompts exceeds."""
    fresh: int
    out: int
    cache_read: int
    cache_write: int
    cache_write_hour: int


@lru_cache(maxsize=4096)
def _listed(model: str, day: int | None, tier: int) -> Price | None:
    import genai_prices

    try:
        when = None if day is None else datetime.fromtimestamp(day * DAY + DAY // 2, UTC)
        usage = genai_prices.Usage(input_tokens=1)
        listed = genai_prices.calc_price(usage, model.rpartition("/")[2], genai_request_timestamp=when).model_price
    except (LookupError, ValueError):
        return None

    def rate(name: str) -> float | None:
        price = getattr(listed, f"{name}_mtok", None)
        if price is not None and hasattr(price, "tiers"):
            reached = [step.price for step in price.tiers if tier and step.start <= LONG_PROMPTS[tier - 1]]
            price = reached[-1] if reached else price.base
        return None if price is None else float(price)

    sent, received = rate("input"), rate("output")
    if sent is None or received is None:
        return None
    return Price(sent, received, rate("cache_read"), rate("cache_write"), rate("cache_write_1h"))


def cost(spend: Spend, own: Mapping[str, Price]) -> float | None:
    day = None if spend.slot is None else spend.slot * SLOT // DAY
    if (price := own.get(spend.model) or (_listed(spend.model, day, spend.tier) if spend.model else None)) is None:
        return None
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    hour = write if price.cache_write_hour is None else price.cache_write_hour
    written = (spend.cache_write - spend.cache_write_hour) * write + spend.cache_write_hour * hour
    return (spend.fresh * price.input + spend.out * price.output + spend.cache_read * read + written) / 1e6


def _key(spend: Spend, by: str, zone: tzinfo) -> str:
    if by not in ("day", "month"):
        return (spend.model if by == "model" else spend.name) or "(none)"
    if spend.slot is None:
        return "(no date)"
    day = datetime.fromtimestamp(spend.slot * SLOT, zone).date().isoformat()
    return day if by == "day" else day[:7]


def add_up(
    spends: Iterable[Spend], by: str, zone: tzinfo, own: Mapping[str, Price]
) -> tuple[list[UsageRow], UsageRow, list[str]]:
    """The rows, their total, and the models that have no price."""
    rows: dict[str, UsageRow] = {}
    total, unpriced = UsageRow("total"), set()
    for spend in spends:
        key, dollars = _key(spend, by, zone), cost(spend, own)
        sent = spend.fresh + spend.cache_read + spend.cache_write
        for row in (total, rows.get(key) or rows.setdefault(key, UsageRow(key))):
            row.tokens_in += sent
            row.tokens_out += spend.out
            row.tokens_cache_read += spend.cache_read
            row.tokens_cache_write += spend.cache_write
            if dollars is not None:
                row.cost = (row.cost or 0) + dollars
            elif sent or spend.out:
                row.unpriced_tokens += sent + spend.out
                unpriced.add(spend.model or "(none)")
    for row in (total, *rows.values()):
        row.cost = row.cost and round(row.cost, 6)
    dated = by in ("day", "month")
    ordered = sorted(rows.values(), key=lambda row: (0 if dated else -row.tokens_in - row.tokens_out, row.key))
    return ordered, total, sorted(unpriced)
