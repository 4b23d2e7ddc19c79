"""How tokens are summed, cut into days and priced."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from histories import block
from support import one_turn, ticking

from watchfloor import Config
from watchfloor.config import Price
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.model.clock import instant

MILLION = 1e6


@pytest.mark.field_report(8)
def test_days_are_cut_in_the_viewers_zone_across_daylight_saving(console, writer, home):
    # In New York, 8 March 2026 has 23 hours. These are just before and at its start, and the same at its end.
    for at in ("2026-03-08T04:58:00Z", "2026-03-08T05:00:00Z", "2026-03-09T03:58:00Z", "2026-03-09T04:00:00Z"):
        one_turn(writer(home, clock=lambda at=at: instant(at)))

    days = [(row.key, row.tokens_out) for row in console.usage(tz="America/New_York").rows]
    assert days == [("2026-03-07", 30), ("2026-03-08", 60), ("2026-03-09", 30)]

    that_day = {"since": "2026-03-08", "until": "2026-03-08", "tz": "America/New_York"}
    assert console.sessions(**that_day).total == 2
    assert console.evidence(**that_day).total == 2
    assert console.usage(**that_day).total.tokens_out == 60


@pytest.mark.field_report(6)
def test_cost_is_at_list_prices_with_hour_long_cache_writes_apart(console, home):
    agent = ClaudeWriter(home)
    agent.model = "claude-haiku-4-5"
    block(agent, "m", out=1000, cache_creation_input_tokens=3000, cache_creation={"ephemeral_1h_input_tokens": 1000})

    fresh = 5 * 1
    output = 1000 * 5
    short_writes = 2000 * 1.25
    hour_writes = 1000 * 2
    assert console.usage().total.cost == pytest.approx((fresh + output + short_writes + hour_writes) / MILLION)


def test_a_model_without_a_price_is_unpriced_until_the_config_gives_one(open_console, home):
    agent = ClaudeWriter(home)
    agent.model = "house-model"
    one_turn(agent)

    usage = open_console().usage(by="model")
    assert usage.rows[0].key == "house-model"
    assert usage.total.cost is None
    assert usage.total.unpriced_tokens == 3330
    assert usage.unpriced_models == ["house-model"]

    config = Config(prices={"house-model": Price(10, 100, cache_read=1)})
    priced = open_console(config=config).usage()
    assert priced.total.cost == pytest.approx((300 * 10 + 30 * 100 + 3000) / MILLION)


@pytest.mark.field_report(7)
def test_every_grouping_has_the_same_total_and_lists_say_what_they_hide(console, home):
    parent = one_turn(ClaudeWriter(home))
    one_turn(ClaudeWriter(home, parent=parent))
    one_turn(CodexWriter(home, "/work/billing"), reply="No.", output="", exit=1)

    for by in ("day", "month", "project", "branch", "model", "agent"):
        assert sum(row.tokens_out for row in console.usage(by=by).rows) == 90
    assert sum(source.sessions for source in console.status().sources) == 3
    for narrowed in ({"agent": "codex"}, {"project": "billing"}, {"debt": True}, {"source": "codex"}):
        found = console.sessions(**narrowed)
        assert [row.agent for row in found.rows] == ["codex"]
        assert found.total == 1
        assert found.hidden == 2


def test_a_plan_shows_the_latest_rate_limits_that_its_agent_reported(console, home):
    one_turn(CodexWriter(home))
    assert console.usage().plans[0].limits[0].used_percent == 34


def session_of(home, model, turns=1):
    agent = ClaudeWriter(home)
    agent.model = model
    for _ in range(turns):
        one_turn(agent)
    return agent


def test_rows_cost_what_usage_says_and_sort_with_the_unknown_last(console, home):
    cheap = session_of(home, "claude-haiku-4-5", turns=2)
    unknown = session_of(home, "house-model", turns=5)
    dear = session_of(home, "claude-opus-4-5")

    rows = console.sessions(sort="cost").rows
    assert [row.id for row in rows] == [dear.id, cheap.id, unknown.id]
    assert rows[0].cost + rows[1].cost == pytest.approx(console.usage().total.cost)
    assert rows[2].cost is None
    assert [row.id for row in console.sessions(sort="cost", limit=1, offset=1).rows] == [cheap.id]


def test_a_rows_cost_follows_its_records_and_says_when_it_is_a_lower_bound(console, home):
    agent = session_of(home, "claude-haiku-4-5")
    (before,) = console.sessions().rows
    one_turn(agent)
    (after,) = console.sessions().rows
    assert after.cost == pytest.approx(2 * before.cost)
    assert not after.cost_lower_bound

    agent.model = "house-model"
    one_turn(agent)
    (mixed,) = console.sessions().rows
    assert (mixed.cost, mixed.cost_lower_bound) == (after.cost, True)


def test_a_new_price_reaches_the_rows_of_an_index_that_is_already_built(open_console, home, tmp_path):
    session_of(home, "claude-haiku-4-5")
    listed = open_console(cache=tmp_path / "cache").sessions().rows[0].cost
    config = Config(prices={"claude-haiku-4-5": Price(0, 1000)})
    assert open_console(cache=tmp_path / "cache", config=config).sessions().rows[0].cost == pytest.approx(0.03)

    (remembered,) = (tmp_path / "cache").glob("list-prices-*")
    remembered.write_bytes(remembered.read_bytes()[:20] + b"\xff\n\n")
    assert open_console(cache=tmp_path / "cache").sessions().rows[0].cost == listed


def test_usage_by_session_names_each_and_agrees_with_its_row(console, home):
    parent = session_of(home, "claude-opus-4-5")
    helper = ClaudeWriter(home, parent=parent)
    one_turn(helper, prompt="Look for the cart")

    rows = console.usage(by="session").rows
    assert [(row.key, row.title, row.parent, row.source) for row in rows] == [
        (parent.id, "Fix the cart", None, "claude-code"),
        (helper.id, "Look for the cart", parent.id, "claude-code"),
    ]
    assert {row.key: row.cost for row in rows} == {row.id: row.cost for row in console.sessions(subagents=True).rows}
    assert [row.key for row in console.usage(by="session", model=helper.model).rows] == [helper.id]


def test_a_stacked_row_is_the_sum_of_its_parts(console, home):
    session_of(home, "claude-haiku-4-5")
    session_of(home, "claude-opus-4-5")
    one_turn(CodexWriter(home))

    (by_model,) = console.usage(by="machine", stack="model").rows
    assert len(by_model.parts) == 3
    assert by_model.parts[0].key == "claude-opus-4-5"
    assert sum(part.cost for part in by_model.parts) == pytest.approx(by_model.cost, abs=1e-5)
    (by_agent,) = console.usage(by="machine", stack="agent").rows
    assert [(part.key, part.tokens_out) for part in by_agent.parts] == [("claude-code", 60), ("codex", 30)]


def test_a_remembered_cost_is_dropped_when_earlier_replies_change(open_console, home):
    console = open_console()
    agent = session_of(home, "claude-opus-4-6")

    def assert_as_if_read_once():
        assert console.sessions().rows[0].cost == open_console().sessions().rows[0].cost

    block(agent, "msg_whose_speed_comes_last", out=1, input_tokens=50_000)
    assert_as_if_read_once()
    block(agent, "msg_whose_speed_comes_last", out=9, input_tokens=50_000, speed="fast")
    assert_as_if_read_once()
    agent.path.write_text(agent.path.read_text().replace("claude-opus-4-6", "claude-haiku-4-5"))
    assert_as_if_read_once()


def test_usage_follows_what_another_console_has_written(open_console, home, cache):
    agent = one_turn(ClaudeWriter(home))
    ours, theirs = open_console(cache=cache), open_console(cache=cache)
    assert ours.usage().total.tokens_out == 30

    one_turn(agent)
    theirs.index()

    assert ours.usage().total.tokens_out == 60


def test_a_caller_that_changes_an_answer_does_not_change_the_next(console, home):
    one_turn(ClaudeWriter(home))
    console.usage().rows[0].tokens_out = 0

    assert console.usage().rows[0].tokens_out == 30


def test_a_period_that_starts_within_a_quarter_of_an_hour_has_only_its_own_replies(console, home):
    times = iter(["2026-03-08T09:01:00Z", "2026-03-08T09:05:00Z", "2026-03-08T09:12:00Z"])
    agent = ClaudeWriter(home, clock=lambda: instant(next(times)))
    for name in ("first", "second", "third"):
        block(agent, f"msg_the_{name}_reply", out=7)

    assert console.usage(since="2026-03-08T09:10:00Z").total.tokens_out == 7
    assert console.usage(since="2026-03-08T09:00:00Z").total.tokens_out == 21


def test_a_long_session_that_grows_keeps_its_sums(console, home):
    agent = ClaudeWriter(home, clock=ticking())
    for stage in range(3):
        for number in range(700):
            block(agent, f"msg_of_stage_{stage}_{number}", out=2)
        assert console.usage().total.tokens_out == 1400 * (stage + 1)


def test_usage_does_not_wait_for_a_writer(console, home):
    one_turn(ClaudeWriter(home))
    console._read_once(None, with_search=False)
    with ThreadPoolExecutor() as threads, console._catalog.database.write():
        assert threads.submit(console.usage).result(timeout=20).total.tokens_out == 30
