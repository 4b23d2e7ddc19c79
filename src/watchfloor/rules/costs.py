"""Token sums by day, month or name, and what they would cost at list prices."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from watchfloor.config import Price
from watchfloor.model.answers import UsageRow
from watchfloor.model.clock import DAY
from watchfloor.model.events import Speed
from watchfloor.rules.model_names import makers_name, without_route

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

SLOT = 900
"""Seconds. Every zone's midnight falls on a quarter of an hour, so a slot lies within one day anywhere."""
LONG_PROMPTS = (128_000, 200_000, 272_000)
"""The prompt sizes, in tokens, past which some models charge more: Gemini 1.5, Claude Sonnet 4.5 and GPT-5.4."""

_SEARCH_FEE = 0.01
"""US dollars for one web search."""
# The price list has only the standard speed. These multiply all of a reply's token prices.
_FLEX_FACTOR = 0.5
_FAST_FACTORS = {"claude-opus-4-6": 6.0, "claude-opus-4-7": 6.0, "gpt-5.5": 2.5}
"""By the start of the maker's name for a model."""
_USUAL_FAST_FACTOR = 2.0
"""As for Claude Opus 4.8 and 5, and GPT-5.4 and 5.6."""
_FAMILIES_WITH_FAST_MODE = ("claude-", "gpt-")

_TOKENS_PER_PRICE = 1_000_000
_COST_DECIMALS = 6
_BY_DATE = ("day", "month")
_NO_NAME = "(none)"
_NO_DATE = "(no date)"


class Spend(Struct, gc=False):
    """The summed tokens of replies that have the same price and belong in the same row. See `Tokens` for the sums."""

    name: str | None
    """The project, branch, agent or machine, if the rows are grouped by one of those."""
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


class Sums(NamedTuple):
    rows: list[UsageRow]
    """Days and months in order; other rows with the most tokens first."""
    total: UsageRow
    unpriced_models: list[str]


def add_up(spends: Iterable[Spend], by: str, zone: tzinfo, own: Mapping[str, Price]) -> Sums:
    """Sum and price the spends, grouped as `UsageFilter.by` says. Days are cut in `zone`.

    `own` holds the user's prices. Tokens of a model without a price are counted apart, and never as free.
    """
    rows: dict[str, UsageRow] = {}
    total = UsageRow("total")
    unpriced_models = set()
    for spend in spends:
        key = _row_key(spend, by, zone)
        if key not in rows:
            rows[key] = UsageRow(key)
        dollars = cost(spend, own)
        _add(rows[key], spend, dollars)
        _add(total, spend, dollars)
        if dollars is None and (_tokens_in(spend) or spend.out):
            unpriced_models.add(spend.model or _NO_NAME)

    for row in (total, *rows.values()):
        if row.cost is not None:
            row.cost = round(row.cost, _COST_DECIMALS)
    ordered = sorted(rows.values(), key=lambda row: row.key)
    if by not in _BY_DATE:
        ordered.sort(key=lambda row: row.tokens_in + row.tokens_out, reverse=True)
    return Sums(ordered, total, sorted(unpriced_models))


def _row_key(spend: Spend, by: str, zone: tzinfo) -> str:
    if by == "model":
        return spend.model or _NO_NAME
    if by not in _BY_DATE:
        return spend.name or _NO_NAME
    if spend.slot is None:
        return _NO_DATE
    day = datetime.fromtimestamp(spend.slot * SLOT, zone).date().isoformat()
    if by == "day":
        return day
    month, _, _ = day.rpartition("-")
    return month


def _tokens_in(spend: Spend) -> int:
    return spend.fresh + spend.cache_read + spend.cache_write


def _add(row: UsageRow, spend: Spend, dollars: float | None) -> None:
    tokens_in = _tokens_in(spend)
    row.tokens_in += tokens_in
    row.tokens_out += spend.out
    row.tokens_cache_read += spend.cache_read
    row.tokens_cache_write += spend.cache_write
    if dollars is None:
        row.unpriced_tokens += tokens_in + spend.out
    else:
        row.cost = (row.cost or 0) + dollars


def cost(spend: Spend, own: Mapping[str, Price]) -> float | None:
    """US dollars, at the user's `own` price for the model or else at that day's list price. None if it has neither."""
    price = _price(spend, own)
    if price is None:
        return None
    read_price = price.input if price.cache_read is None else price.cache_read
    write_price = price.input if price.cache_write is None else price.cache_write
    hour_price = write_price if price.cache_write_hour is None else price.cache_write_hour

    short_writes = spend.cache_write - spend.cache_write_hour
    for_writes = short_writes * write_price + spend.cache_write_hour * hour_price
    for_the_rest = spend.fresh * price.input + spend.out * price.output + spend.cache_read * read_price
    for_tokens = (for_the_rest + for_writes) / _TOKENS_PER_PRICE

    speed = spend.speed
    # A gateway's fast mode is a model of its own, claude-opus-4.6-fast. The user's price for that is the fast one.
    if _is_named_fast(spend.model):
        speed = None if spend.model in own else "fast"
    return for_tokens * _speed_factor(spend.model, speed) + spend.searches * _SEARCH_FEE


@lru_cache(maxsize=256)
def _is_named_fast(model: str) -> bool:
    """Grok's `grok-4-fast` is no mode of `grok-4`, and has a price of its own."""
    return without_route(model).endswith("-fast") and makers_name(model).startswith(_FAMILIES_WITH_FAST_MODE)


@lru_cache(maxsize=256)
def _speed_factor(model: str, speed: Speed | None) -> float:
    if speed is None:
        return 1
    if speed == "flex":
        return _FLEX_FACTOR
    name = makers_name(model)
    return next((factor for start, factor in _FAST_FACTORS.items() if name.startswith(start)), _USUAL_FAST_FACTOR)


def _price(spend: Spend, own: Mapping[str, Price]) -> Price | None:
    if spend.model in own:
        return own[spend.model]
    if not spend.model:
        return None
    day = None if spend.slot is None else spend.slot * SLOT // DAY
    return _list_price(spend.model, day, spend.tier)


@lru_cache(maxsize=4096)  # Finding a model in the list is slow, and a day has many slots.
def _list_price(model: str, day: int | None, tier: int) -> Price | None:
    """The price at noon UTC of a day since 1970, or today's. Prices change: o3's fell by four fifths in June 2025."""
    # The name as given comes first, since the list has some that only look like another with a setting: o3-mini-high.
    return _listed_as(without_route(model), day, tier) or _listed_as(makers_name(model), day, tier)


def _listed_as(name: str, day: int | None, tier: int) -> Price | None:
    import genai_prices  # It is slow to load, and only costs need it.

    try:
        noon = None if day is None else datetime.fromtimestamp(day * DAY + DAY // 2, UTC)
        # The library gives a model's prices only beside the cost of some usage.
        usage = genai_prices.Usage(input_tokens=1)
        listed = genai_prices.calc_price(usage, name, genai_request_timestamp=noon).model_price
    except (LookupError, ValueError):
        return None

    input_price = _price_in_tier(listed, "input_mtok", tier)
    output_price = _price_in_tier(listed, "output_mtok", tier)
    if input_price is None or output_price is None:
        return None
    return Price(
        input=input_price,
        output=output_price,
        cache_read=_price_in_tier(listed, "cache_read_mtok", tier),
        cache_write=_price_in_tier(listed, "cache_write_mtok", tier),
        cache_write_hour=_price_in_tier(listed, "cache_write_1h_mtok", tier),
    )


def _price_in_tier(listed: "ModelPrice", field: str, tier: int) -> float | None:
    """One of a model's prices, for a prompt that exceeds the first `tier` of `LONG_PROMPTS`.

    A higher price holds for all of a reply's tokens, and not only for those past the limit.
    """
    from genai_prices.types import TieredPrices

    price = getattr(listed, field, None)
    if price is None:
        return None
    if not isinstance(price, TieredPrices):
        return float(price)
    reached = price.base
    if tier > 0:
        exceeded_size = LONG_PROMPTS[tier - 1]
        for higher in price.tiers:
            if higher.start <= exceeded_size:
                reached = higher.price
    return float(reached)
