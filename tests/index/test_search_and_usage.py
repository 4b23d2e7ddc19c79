import json
import subprocess
import sys

import pytest
from histories import block
from hypothesis import given
from hypothesis import strategies as st
from support import PROJECT, one_turn, ticking

from watchfloor import Config
from watchfloor.config import Price
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.model.clock import instant

TEXT = (
    "Le café naïve: see src/shop/cart_total.py, 日本語の入力 and 购物车结算. Привет, \x1b[31mredness\x1b[0m don't C++"
    " Łódź"
)


@pytest.mark.parametrize(
    ("words", "marked"),
    [
        ("CAFE naive", ["café", "naïve"]),
        ("cafe\u0301", ["café"]),
        ('"le café"', ["Le café"]),
        ("src/shop/cart_total.py", ["src/shop/cart_total.py"]),
        ("lodz", ["Łódź"]),
        ("cart_total", ["cart_total"]),
        ("日本語", ["日本語"]),
        ("购物车", ["购物车"]),
        ("привет redness", ["Привет", "redness"]),
        ("tot*", ["tot"]),
        ("don't", ["don't"]),
        ('"café le"', None),
        ("total_cart", None),
        ("語本", None),
        ("tot", None),
    ],
)
def test_words_are_found_as_typed(console, home, words, marked):
    ClaudeWriter(home).prompt(TEXT)
    assert [[hit.snippet[start:end] for start, end in hit.marks] for hit in console.search(words).hits] == [
        marked
    ] * bool(marked)


def test_every_kind_of_text_is_searched_and_opens_at_its_row(console, agent):
    agent.prompt("alpha")
    agent.run("echo bravo", "charlie")
    agent.edit("a.py", "old", "delta")
    agent.say("echoed")
    prompt, command, edit, reply = (row.seq for row in console.timeline(agent.id).events)
    found = [
        [hit.seq for hit in console.search(word).hits] for word in ("alpha", "bravo", "charlie", "delta", "echoed")
    ]
    assert found == [[prompt], [command], [command], [edit], [reply]]


def test_hits_come_newest_first_and_page_and_narrow_to_a_session(console, home):
    clock = ticking()
    old, new = ClaudeWriter(home, clock=clock), ClaudeWriter(home, clock=clock)
    for agent in (old, new):
        for _ in range(1100):
            agent.prompt("common")
    first = console.search("common", limit=500)
    third = console.search("common", limit=500, offset=console.search("common", limit=500, offset=first.next).next)
    assert [(hit.session, hit.seq) for hit in (first.hits[0], third.hits[99], third.hits[100])] == [
        (new.id, 1100),
        (new.id, 1),
        (old.id, 1100),
    ]
    assert {hit.session for hit in console.search("common", session=old.id).hits} == {old.id}


def test_words_that_are_no_longer_in_the_record_are_not_found(console, home):
    agent = one_turn(ClaudeWriter(home))
    assert console.search("fix").hits
    agent.path.write_text(agent.path.read_text().replace("Fix the", "Mend the"))
    assert (console.search("fix").hits, len(console.search("mend").hits)) == ([], 1)


@given(
    st.text(st.characters() | st.sampled_from('"*():^-\0\ud800 '), max_size=30)
    | st.sampled_from(["AND", "a NOT", "NEAR(a b)", "text:a", "x" * 9000])
)
def test_any_search_string_is_valid(console, home, words):
    if not list(home.iterdir()):
        ClaudeWriter(home).prompt(TEXT)
    assert len(console.search(words).hits) <= 1


def test_a_generated_home_has_exact_totals_and_every_planted_word(open_console, home, cache):
    subprocess.run(
        [sys.executable, PROJECT / "benchmarks" / "gen_transcripts.py", home, "--megabytes", "40"], check=True
    )
    truth, console = json.loads((home / "truth.json").read_text()), open_console(cache=cache)
    rows = {row.id: row for row in console.sessions(limit=5000, subagents=True).rows}
    for session in truth["sessions"]:
        row, true = rows.pop(session["id"].removeprefix("agent-")), session["tokens"]
        assert (row.tokens_out, row.tokens_cache_write, row.tool_calls) == (
            true["output"],
            true["cache_write"],
            session["tool_calls"],
        )
    sent = sum(t["tokens"][name] for t in truth["totals"].values() for name in ("input", "cache_read", "cache_write"))
    assert (rows, console.usage().total.tokens_in) == ({}, sent)
    for needle in truth["needles"].values():
        assert [hit.session for hit in console.search(needle["word"]).hits] == [needle["session"]]


@pytest.mark.field_report(8)
def test_days_are_cut_in_the_viewers_zone_across_daylight_saving(console, writer, home):
    for at in ("2026-03-08T04:58:00Z", "2026-03-08T05:00:00Z", "2026-03-09T03:58:00Z", "2026-03-09T04:00:00Z"):
        one_turn(writer(home, clock=lambda at=at: instant(at)))
    days = [(row.key, row.tokens_out) for row in console.usage(tz="America/New_York").rows]
    assert days == [("2026-03-07", 30), ("2026-03-08", 60), ("2026-03-09", 30)]
    day = {"since": "2026-03-08", "until": "2026-03-08", "tz": "America/New_York"}
    assert (console.sessions(**day).total, console.evidence(**day).total, console.usage(**day).total.tokens_out) == (
        2,
        2,
        60,
    )


@pytest.mark.field_report(6)
def test_cost_is_at_list_prices_with_hour_long_cache_writes_apart(console, home):
    agent = ClaudeWriter(home)
    agent.model = "claude-haiku-4-5"
    block(agent, "m", 1000, cache_creation_input_tokens=3000, cache_creation={"ephemeral_1h_input_tokens": 1000})
    assert console.usage().total.cost == pytest.approx((5 * 1 + 1000 * 5 + 2000 * 1.25 + 1000 * 2) / 1e6)


def test_a_model_without_a_price_is_unpriced_until_the_config_gives_one(open_console, home):
    agent = ClaudeWriter(home)
    agent.model = "house-model"
    one_turn(agent)
    usage = open_console().usage(by="model")
    assert (usage.rows[0].key, usage.total.cost, usage.total.unpriced_tokens, usage.unpriced_models) == (
        "house-model",
        None,
        3330,
        ["house-model"],
    )
    priced = open_console(config=Config(prices={"house-model": Price(10, 100, cache_read=1)})).usage()
    assert priced.total.cost == pytest.approx((300 * 10 + 30 * 100 + 3000) / 1e6)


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
        assert ([row.agent for row in found.rows], found.total, found.hidden) == (["codex"], 1, 2)
    assert console.usage().plans[0].limits[0].used_percent == 34
