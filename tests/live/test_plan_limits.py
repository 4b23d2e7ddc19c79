"""The plans' limits in the scene, in `cards --line` and in Usage."""

import time

import pytest
from support import eventually, one_turn

from watchfloor.demo.transcripts import CodexWriter
from watchfloor.model.clock import DAY, HOUR, instant, iso
from watchfloor.render.limits import window_length

NOON = instant("2026-03-04T12:00:00Z")
WEEK_MINUTES = 10080


def window(used, minutes=300, resets_at=NOON + HOUR):
    return {"used_percent": used, "window_minutes": minutes, "resets_at": resets_at}


def session(home, at):
    agent = CodexWriter(home, clock=lambda: at)
    agent.prompt("Fix the cart")
    return agent


def report(agent, at, **rate_limits):
    agent.clock = lambda: at
    agent.line("event_msg", type="token_count", info=None, rate_limits=rate_limits)
    return agent


def shown(console):
    return [(limit.name, limit.window_minutes, limit.used_percent) for limit in console.scene().limits]


@pytest.fixture
def at_noon(open_console, cache):
    return open_console(now=iso(NOON), cache=cache)


def test_the_route_gives_each_window_with_its_reset_and_age(client, home):
    now = time.time()
    report(session(home, now), now, primary=window(34.0, resets_at=int(now + HOUR)))
    (limit,) = eventually(lambda: client.get("/api/scene").json()["limits"])
    wanted = {"agent": "codex", "window_minutes": 300, "used_percent": 34, "resets_at": iso(now + HOUR)}
    assert limit == {**wanted, "name": None, "seen_at": iso(now)}


def test_a_session_that_ended_days_ago_still_tells_of_the_week(at_noon, home):
    then = NOON - 3 * DAY
    report(session(home, then), then, primary=window(100, resets_at=then + HOUR), secondary=window(41, WEEK_MINUTES))
    assert at_noon.scene().cards == []
    assert shown(at_noon) == [(None, WEEK_MINUTES, 41)]
    assert [limit.used_percent for plan in at_noon.usage().plans for limit in plan.limits] == [41]


def test_usage_shows_no_plan_whose_windows_have_all_reset(client, run, home):
    one_turn(CodexWriter(home, clock=lambda: time.time() - 150 * DAY))
    assert "codex plan" not in run("usage").stdout
    assert client.get("/api/usage").json()["plans"] == []
    assert "codex plan" not in client.get("/usage").text


def test_the_newest_reading_wins_and_not_the_newest_session(at_noon, home):
    early = report(session(home, NOON - 900), NOON - 900, primary=window(20))
    report(session(home, NOON - 600), NOON - 600, primary=window(55))
    early.clock = lambda: NOON - 60
    early.prompt("And the totals")
    assert shown(at_noon) == [(None, 300, 55)]
    report(early, NOON - 30, primary=window(20))  # The plan was upgraded.
    assert shown(at_noon) == [(None, 300, 20)]


def test_a_models_own_limit_and_a_word_on_credits_leave_the_plans_limit(at_noon, home):
    agent = report(session(home, NOON - 900), NOON - 900, limit_id="codex", primary=window(70))
    report(agent, NOON - 800, limit_id="codex_fox", limit_name="Spark", primary=window(2))
    report(agent, NOON - 700, limit_id="premium", primary=None, secondary=None, credits={"balance": "0"})
    report(session(home, NOON - 60), NOON - 60, limit_id="codex_fox", limit_name="Spark", primary=window(3))
    assert shown(at_noon) == [(None, 300, 70), ("Spark", 300, 3)]


def test_a_window_that_the_plan_has_lost_is_gone(at_noon, home):
    report(session(home, NOON - 900), NOON - 900, primary=window(70), secondary=window(10, WEEK_MINUTES))
    report(session(home, NOON - 60), NOON - 60, primary=window(11, WEEK_MINUTES), secondary=None)
    assert shown(at_noon) == [(None, WEEK_MINUTES, 11)]


def test_a_new_window_with_the_same_share_gets_its_own_reset(at_noon, home):
    agent = report(session(home, NOON - 20), NOON - 20, primary=window(0, resets_at=NOON - 15))
    report(agent, NOON - 10, primary=window(0))
    assert [limit.resets_at for limit in at_noon.scene().limits] == [iso(NOON + HOUR)]


@pytest.mark.parametrize(
    ("rate_limits", "resets_at"),
    [
        ({"primary": {"used_percent": 9, "window_minutes": 300, "resets_in_seconds": 660}}, iso(NOON + 600)),
        ({"primary": window(9, resets_at="2026-03-04T14:00:00+01:00")}, iso(NOON + HOUR)),
        ({"primary_used_percent": 9, "primary_window_minutes": 300}, None),
    ],
)
def test_older_formats_count_until_they_reset(open_console, at_noon, home, rate_limits, resets_at):
    report(session(home, NOON - 60), NOON - 60, **rate_limits)
    assert [(limit.used_percent, limit.resets_at) for limit in at_noon.scene().limits] == [(9, resets_at)]
    assert open_console(now=iso(NOON + 5 * HOUR)).scene().limits == []


@pytest.mark.parametrize("junk", ["x", [], True, None, {"used_percent": "9"}, window(9, "x", 1e300), window(True)])
def test_a_malformed_window_spoils_no_other(at_noon, home, junk):
    report(session(home, NOON - 60), NOON - 60, primary=junk, secondary=window(41, WEEK_MINUTES))
    assert shown(at_noon) == [(None, WEEK_MINUTES, 41)]


def test_a_deleted_session_takes_its_reading_along(at_noon, home):
    report(session(home, NOON - 900), NOON - 900, primary=window(20))
    late = report(session(home, NOON - 600), NOON - 600, primary=window(55))
    assert shown(at_noon) == [(None, 300, 55)]
    late.path.unlink()
    assert shown(at_noon) == [(None, 300, 20)]


def test_listeners_hear_when_a_window_resets(console, home):
    agent = session(home, time.time() - 2 * DAY)
    heard = []
    console.subscribe(lambda scene: heard.append(len(scene.limits)))
    console.start()
    eventually(console.ready)
    report(agent, time.time() - 2 * DAY, primary=window(99, WEEK_MINUTES, resets_at=int(time.time()) + 5))
    eventually(lambda: heard[-2:] == [1, 0])


def test_the_line_gives_resets_and_says_when_a_figure_is_old(run, home):
    week = window(99.6, WEEK_MINUTES, resets_at=NOON + 2 * DAY)
    report(session(home, NOON - 2 * HOUR), NOON - 2 * HOUR, primary=window(34), secondary=week)
    limits = "codex 5h 34% resets 13:00 (as of 10:00), 7d 99% resets Fri 12:00 (as of 10:00)"
    assert run("cards", "--line", "--now", iso(NOON)).stdout == f"no agents | {limits}\n"
    assert run("cards", "--line", "--now", iso(NOON + 2 * DAY)).stdout == "no agents\n"


@pytest.mark.parametrize(("minutes", "words"), [(300, "5h"), (299, "5h"), (10079, "7d"), (90, "90min"), (0, "")])
def test_a_windows_length_is_in_its_largest_whole_unit(minutes, words):
    assert window_length(minutes) == words
