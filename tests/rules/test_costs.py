"""Prices and sums. List prices are those of past days, so a later price list still gives them."""

from datetime import UTC

import pytest
from histories import block

from watchfloor.config import Price
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model.clock import instant
from watchfloor.rules.costs import SLOT, Spend, add_up, cost

MILLION = 1_000_000
SOME_DAY = "2026-03-10T12:00:00Z"


def spend(model, *, at=SOME_DAY, tier=0, name=None, **tokens):
    slot = None if at is None else int(instant(at)) // SLOT
    none = {"fresh": 0, "out": 0, "cache_read": 0, "cache_write": 0, "cache_write_hour": 0}
    return Spend(name=name, slot=slot, model=model, tier=tier, **none | tokens)


@pytest.mark.parametrize(
    ("model", "dollars_by_tier"),
    [
        ("claude-haiku-4-5", [1, 1, 1, 1]),
        ("gemini-1.5-pro", [1.25, 2.5, 2.5, 2.5]),  # Dearer past 128,000 tokens.
        ("claude-sonnet-4-5", [3, 3, 6, 6]),  # Past 200,000.
        ("gpt-5.4", [2.5, 2.5, 2.5, 5]),  # Past 272,000.
    ],
)
def test_a_long_prompt_costs_more_from_the_models_own_limit_on(model, dollars_by_tier):
    dollars = [cost(spend(model, tier=tier, fresh=MILLION), own={}) for tier in range(4)]
    assert dollars == pytest.approx(dollars_by_tier)


def reply_with_prompt_of(agent, size):
    """Write a reply of 1,000 tokens. Its prompt has that size only if the cached parts are counted."""
    block(
        agent,
        id=f"msg_{size}",
        out=1000,
        input_tokens=size - 150_000,
        cache_read_input_tokens=100_000,
        cache_creation_input_tokens=50_000,
    )


@pytest.fixture
def sonnet(home):
    agent = ClaudeWriter(home, clock=lambda: instant(SOME_DAY))
    agent.model = "claude-sonnet-4-5"
    return agent


# Each is fresh input, cache reads, cache writes and output, times their prices.
DOLLARS_AT_THE_LIMIT = (50_000 * 3 + 100_000 * 0.3 + 50_000 * 3.75 + 1000 * 15) / MILLION
DOLLARS_PAST_THE_LIMIT = (50_001 * 6 + 100_000 * 0.6 + 50_000 * 7.5 + 1000 * 22.5) / MILLION


@pytest.mark.parametrize(("size", "dollars"), [(200_000, DOLLARS_AT_THE_LIMIT), (200_001, DOLLARS_PAST_THE_LIMIT)])
def test_usage_prices_a_whole_reply_higher_once_its_prompt_is_past_the_limit(console, sonnet, size, dollars):
    reply_with_prompt_of(sonnet, size)
    assert console.usage().total.cost == pytest.approx(dollars)


def test_usage_prices_each_reply_by_its_own_prompt_and_not_by_their_sum(console, sonnet):
    reply_with_prompt_of(sonnet, 200_000)
    reply_with_prompt_of(sonnet, 200_001)
    assert console.usage().total.cost == pytest.approx(DOLLARS_AT_THE_LIMIT + DOLLARS_PAST_THE_LIMIT)


def test_tokens_cost_what_they_did_on_their_day():
    assert cost(spend("o3", at="2025-06-09T12:00:00Z", fresh=MILLION), own={}) == 10
    assert cost(spend("o3", at="2025-06-10T12:00:00Z", fresh=MILLION), own={}) == 2


def test_a_routers_name_for_a_model_has_the_models_price():
    assert cost(spend("anthropic/claude-haiku-4-5", fresh=MILLION), own={}) == 1


def test_the_users_own_price_comes_before_the_list():
    own = {"claude-haiku-4-5": Price(input=7, output=0)}
    assert cost(spend("claude-haiku-4-5", fresh=MILLION), own) == 7


def test_a_missing_cache_price_is_the_next_more_general_one():
    own = {"house": Price(input=2, output=0, cache_write=3)}
    assert cost(spend("house", cache_read=MILLION), own) == 2
    assert cost(spend("house", cache_write=MILLION, cache_write_hour=MILLION), own) == 3


def test_tokens_without_a_price_are_counted_apart():
    spends = [spend("house", fresh=MILLION), spend("", out=5), spend("stranger", cache_read=7), spend("unused")]

    sums = add_up(spends, "day", UTC, own={"house": Price(input=2, output=0)})

    assert sums.total.cost == 2
    assert sums.total.unpriced_tokens == 12
    assert sums.unpriced_models == ["(none)", "stranger"]


@pytest.mark.parametrize(
    ("by", "keys"),
    [
        ("day", ["(no date)", "2026-02-01", "2026-03-10"]),
        ("month", ["(no date)", "2026-02", "2026-03"]),
        ("project", ["shop", "(none)", "api"]),
        ("model", ["zebra", "(none)", "ant"]),
    ],
)
def test_dates_come_in_order_and_names_with_the_most_tokens_first(by, keys):
    spends = [
        spend("ant", name="api", at="2026-02-01T12:00:00Z", out=1),
        spend("zebra", name="shop", out=9),
        spend("", at=None, fresh=1),
    ]
    assert [row.key for row in add_up(spends, by, UTC, own={}).rows] == keys
