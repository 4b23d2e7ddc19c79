"""The charts of Usage and of a session's cost."""

import html
import re
from datetime import date
from itertools import pairwise

import pytest
from support import one_turn

from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model.answers import UsageRow
from watchfloor.model.clock import instant
from watchfloor.render.views.charts import Stacking, scale
from watchfloor.render.views.periods import calendar


def spend_on(home, at, model="claude-opus-4-5", scale=1000):
    agent = ClaudeWriter(home, clock=lambda: instant(at))
    agent.model = model
    agent.scale = scale
    one_turn(agent)
    return agent


def links_named(page, name):
    return [html.unescape(link) for link in re.findall(f'href="([^"]*)">{name}</a>', page)]


@pytest.mark.parametrize(
    ("highest", "measure", "labels"),
    [
        (1234, "cost", ["$0", "$500", "$1,000", "$1,500"]),
        (9, "cost", ["$0", "$2.50", "$5", "$7.50", "$10"]),
        (0.011, "cost", ["$0", "$0.005", "$0.01", "$0.015"]),
        (31_000, "cost", ["$0", "$10k", "$20k", "$30k", "$40k"]),
        (3, "tokens", ["0", "10"]),
        (2_000_000, "tokens", ["0", "500k", "1M", "1.5M", "2M"]),
    ],
)
def test_an_axis_has_round_labels_and_reaches_the_highest_value(highest, measure, labels):
    axis = scale(highest, measure)
    assert [tick.label for tick in axis.ticks] == labels
    assert axis.top >= highest


@pytest.mark.parametrize(
    ("first", "last", "unit"),
    [
        ("2026-03-01", "2026-03-01", "day"),
        ("2026-03-01", "2026-05-01", "day"),
        ("2026-03-01", "2026-05-02", "week"),
        ("2023-02-01", "2026-05-31", "month"),
        ("1970-01-01", "2026-12-31", "year"),
        ("0001-01-01", "9999-12-31", "162 years"),
    ],
)
def test_the_columns_cover_any_span_without_a_gap(first, last, unit):
    found = calendar(date.fromisoformat(first), date.fromisoformat(last), most=62, by_month=False)
    assert found.unit == unit
    assert len(found.periods) <= 62
    assert (str(found.periods[0].first), str(found.periods[-1].last)) == (first, last)
    assert all((later.first - earlier.last).days == 1 for earlier, later in pairwise(found.periods))


def test_the_smallest_series_are_drawn_as_one_and_nothing_is_lost():
    row = UsageRow("day", cost=45, parts=[UsageRow(f"model {number}", cost=number) for number in range(10)])
    segments = Stacking([row], "cost").segments([row], top=45)
    assert [segment.series.name for segment in segments] == [*(f"model {n}" for n in range(9, 3, -1)), "others"]
    assert segments[-1].start + segments[-1].size == pytest.approx(100)


def test_the_chart_has_all_of_the_total_and_the_dearest_row_has_the_longest_bar(client, console, home):
    spend_on(home, "2025-06-02T12:00:00Z")
    spend_on(home, "2026-03-10T12:00:00Z", model="claude-haiku-4-5", scale=2000)

    page = client.get("/usage").text
    assert "Cost by week" in page
    columns = re.findall(r"<title>\d{4}-\d\d-\d\d to \S+: \$([\d.]+)", page)
    assert sum(map(float, columns)) == pytest.approx(console.usage().total.cost, abs=0.01)

    by_model = client.get("/usage?by=model").text
    opus, haiku = map(float, re.findall(r'width="([\d.]+)%" height="100%"', by_model))
    assert opus / haiku == pytest.approx(5 / 2, abs=0.01)
    assert "Tokens by week" in client.get("/usage?show=tokens&stack=agent").text
    assert client.get("/usage?show=gold").status_code == 400


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("", "2026-03-10"),
        ("by=month&since=2026-03-05", "2026-03"),
        ("by=model&since=2026-03-05", "claude-opus-4-5"),
        ("by=project&since=2026-03-05&until=2026-03-31", "shop"),
    ],
)
def test_a_row_leads_to_just_the_sessions_that_it_sums_up(client, home, query, name):
    spend_on(home, "2026-03-02T12:00:00Z")
    wanted = spend_on(home, "2026-03-10T12:00:00Z")
    spend_on(home, "2026-04-01T12:00:00Z", model="claude-haiku-4-5")

    (link,) = links_named(client.get(f"/usage?{query}").text, name)
    (to_session,) = links_named(client.get(f"/{link}").text, "Fix the cart")
    assert wanted.id in to_session
    assert "Tokens in the context, by request" in client.get(f"/{to_session}").text


def test_without_any_price_tokens_are_drawn_and_a_models_name_stays_text(client, home):
    agent = spend_on(home, "2026-03-10T12:00:00Z", model="<script>house")
    one_turn(agent, prompt="<script>again")
    usage = client.get("/usage").text
    cost = client.get("/session", params={"id": agent.id, "view": "cost"}).text
    assert "Tokens by day" in usage
    assert "Tokens by turn" in cost
    assert "<script>" not in usage + cost
