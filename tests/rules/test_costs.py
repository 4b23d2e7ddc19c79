"""Prices and sums. List prices are those of past days, so a later price list still gives them."""

from datetime import UTC

import pytest
from histories import block

from watchfloor.config import Price
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model.clock import instant
from watchfloor.rules.costs import SLOT, Spend, add_up
from watchfloor.rules.prices import Prices

MILLION = 1_000_000
SOME_DAY = "2026-03-10T12:00:00Z"


def cost(spend, own):
    return Prices(own).cost(spend)


def spend(model, *, at=SOME_DAY, tier=0, name=None, speed=None, **tokens):
    slot = None if at is None else int(instant(at)) // SLOT
    none = {"fresh": 0, "out": 0, "cache_read": 0, "cache_write": 0, "cache_write_hour": 0}
    return Spend(name=name, slot=slot, model=model, tier=tier, speed=speed, **none | tokens)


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

    sums = add_up(spends, "day", UTC, Prices({"house": Price(input=2, output=0)}).cost)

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
    assert [row.key for row in add_up(spends, by, UTC, Prices({}).cost).rows] == keys


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5"),
        ("global.anthropic.claude-opus-4-6-v1[1m]", "claude-opus-4-6"),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-opus-4-1-20250805-v1:0", "claude-opus-4-1"),
        ("anthropic.claude-3-5-haiku-20241022-v1:0", "claude-3-5-haiku"),
        ("vertex_ai/claude-haiku-4-5@20251001", "claude-haiku-4-5"),
        ("publishers/anthropic/models/claude-3-5-sonnet-v2@20241022", "claude-3-5-sonnet"),
        ("anthropic/claude-4.6-sonnet-20260217", "claude-sonnet-4-6"),
        ("anthropic--claude-4.5-opus", "claude-opus-4-5"),
        ("databricks-claude-opus-4-5", "claude-opus-4-5"),
        ("Claude-4.5-Haiku-thinking", "claude-haiku-4-5"),
        ("claude-haiku-3.5", "claude-3-5-haiku"),
        ("openai.gpt-5.4", "gpt-5.4"),
        ("azure/gpt-5.4-high", "gpt-5.4"),
        ("gpt-5.4(xhigh)", "gpt-5.4"),
        ("models/gemini-2.5-pro", "gemini-2.5-pro"),
    ],
)
def test_a_clouds_or_gateways_name_for_a_model_has_the_models_price(name, listed):
    dollars = cost(spend(listed, fresh=MILLION, out=MILLION), own={})
    assert dollars and cost(spend(name, fresh=MILLION, out=MILLION), own={}) == dollars


@pytest.mark.parametrize("name", ["claude-9.9-opus", "gpt-5.3-codex-spark", "application-inference-profile/a1b2c3"])
def test_a_name_that_only_resembles_a_listed_one_has_no_price(name):
    assert cost(spend(name, fresh=MILLION), own={}) is None


@pytest.mark.parametrize(
    ("model", "speed", "factor"),
    [
        ("claude-opus-4-6", "fast", 6),
        ("us.anthropic.claude-opus-4-7", "fast", 6),
        ("claude-opus-4-8", "fast", 2),
        ("gpt-5.4", "fast", 2),
        ("gpt-5.5", "fast", 2.5),
        ("gpt-5.4", "flex", 0.5),
    ],
)
def test_a_speed_multiplies_every_token_price(model, speed, factor):
    tokens = {"fresh": 1000, "out": 2000, "cache_read": 3000, "cache_write": 4000}
    standard = cost(spend(model, **tokens), own={})
    assert cost(spend(model, speed=speed, **tokens), own={}) == pytest.approx(standard * factor)


def test_a_gateway_may_name_the_fast_mode_in_the_model():
    name = "anthropic/claude-opus-4.6-fast"
    assert cost(spend(name, fresh=MILLION), own={}) == 30
    assert cost(spend(name, fresh=MILLION), own={name: Price(input=7, output=0)}) == 7
    assert cost(spend("grok-4-fast", fresh=100_000), own={}) == pytest.approx(0.02)
