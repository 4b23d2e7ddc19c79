"""What tokens cost, at the user's own prices or else at their maker's list prices."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from watchfloor.config import Price
from watchfloor.model.clock import DAY
from watchfloor.model.events import Speed
from watchfloor.rules.costs import LONG_PROMPTS, SLOT, Spend
from watchfloor.rules.model_names import makers_name, without_route

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice

PriceList = Callable[[str, int | None, int], Price | None]
"""`list_price`, or something that remembers its answers."""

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


class Prices:
    """Prices spends. Nothing that it gives is stored, so a new price in the config holds at once for all history."""

    def __init__(self, own: Mapping[str, Price], price_list: PriceList | None = None) -> None:
        self._own = own
        self._price_list = price_list or list_price
        self._listed: dict[tuple[str, int | None, int], Price | None] = {}

    def cost(self, spend: Spend) -> float | None:
        """US dollars, at the user's price for the model or else at that day's list price. None if it has neither."""
        price = self._price(spend)
        if price is None:
            return None
        speed = spend.speed
        # A gateway's fast mode is a model of its own, claude-opus-4.6-fast. The user's price for that is the fast one.
        if _is_named_fast(spend.model):
            speed = None if spend.model in self._own else "fast"
        return _for_tokens(spend, price) * _speed_factor(spend.model, speed) + spend.searches * _SEARCH_FEE

    def is_listed(self, model: str, at: float | None) -> bool:
        """Whether the model has a list price, under this name and under any other that a cloud or gateway gives it."""
        day = None if at is None else int(at // DAY)
        return self._price_list(makers_name(model), day, 0) is not None

    def _price(self, spend: Spend) -> Price | None:
        if spend.model in self._own:
            return self._own[spend.model]
        if not spend.model:
            return None
        day = None if spend.slot is None else spend.slot * SLOT // DAY
        key = (spend.model, day, spend.tier)
        if key not in self._listed:
            # The name as given comes first: the list has some that only look like another with a setting: o3-mini-high.
            as_given = self._price_list(without_route(spend.model), day, spend.tier)
            self._listed[key] = as_given or self._price_list(makers_name(spend.model), day, spend.tier)
        return self._listed[key]


def _for_tokens(spend: Spend, price: Price) -> float:
    read_price = price.input if price.cache_read is None else price.cache_read
    write_price = price.input if price.cache_write is None else price.cache_write
    hour_price = write_price if price.cache_write_hour is None else price.cache_write_hour

    short_writes = spend.cache_write - spend.cache_write_hour
    for_writes = short_writes * write_price + spend.cache_write_hour * hour_price
    for_the_rest = spend.fresh * price.input + spend.out * price.output + spend.cache_read * read_price
    return (for_the_rest + for_writes) / _TOKENS_PER_PRICE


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


@lru_cache(maxsize=4096)  # Finding a model in the list is slow.
def list_price(name: str, day: int | None, tier: int) -> Price | None:
    """The price at noon UTC of a day since 1970, or today's. Prices change: o3's fell by four fifths in June 2025."""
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
