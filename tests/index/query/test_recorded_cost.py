"""The cost that agents record themselves, for models that have no price."""

import json

import pytest
from histories import copy_history
from support import append_bytes, row_of, ticking
from writers import OpenCodeWriter

from watchfloor import Config
from watchfloor.config import Price
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.query.sharing import session_versions
from watchfloor.model.clock import DAY

MODEL = "claude-unlisted-9"
TOKENS_IN_REPLY = 1110
BEFORE_ALL = 1000


@pytest.fixture
def clock():
    return ticking()


@pytest.fixture
def start(home, clock):
    def start(model=MODEL, **given):
        agent = ClaudeWriter(home, **{"clock": clock, **given})
        agent.model = model
        return agent

    return start


def turn(agent):
    agent.prompt("Go on")
    agent.say("Done.")


def leave(agent, dollars, *, replies, since=BEFORE_ALL, model=MODEL, others=None, guessed=False):
    """Write the total as Claude Code does: `dollars` for so many replies."""
    used = {model: {"inputTokens": replies * TOKENS_IN_REPLY, "costUSD": dollars}, **(others or {})}
    state = {"type": "cost-state", "startTime": since * 1000, "modelUsage": used, "hasUnknownModelCost": guessed}
    append_bytes(agent.path, json.dumps(state).encode() + b"\n")


def fork_of(original, start):
    """Claude Code marks the replies that it copies, and copies no total."""
    fork = start()

    def change(record):
        if record["type"] == "cost-state":
            return {"type": "mode"}
        return record | {"requestSessionId": record.get("requestSessionId", original.id)}

    copy_history(original, fork, change)
    return fork


def costs(console, *agents):
    """Each one's cost, once it is clear that all rows add up to the usage total."""
    rows = console.sessions(subagents=True).rows
    for by in ("day", "model", "session"):
        usage = console.usage(by=by)
        assert sum(row.cost or 0 for row in usage.rows) == pytest.approx(sum(row.cost or 0 for row in rows))
    return [row_of(console, agent.id).cost for agent in agents]


def test_a_recorded_cost_is_marked_and_a_price_goes_before_it(open_console, start):
    agent = start()
    turn(agent)
    leave(agent, 2.5, replies=1, model=f"{MODEL}[1m]")

    console = open_console()
    row = row_of(console, agent.id)
    assert (row.cost, row.cost_recorded, row.cost_lower_bound) == (2.5, True, False)
    usage = console.usage(by="model")
    assert [(row.key, row.cost, row.unpriced_tokens) for row in usage.rows] == [(MODEL, 2.5, 0)]
    assert usage.unpriced_models == []

    priced = row_of(open_console(config=Config(prices={MODEL: Price(0, 1e6)})), agent.id)
    assert (priced.cost, priced.cost_recorded) == (10, False)


def test_a_model_with_a_list_price_gets_nothing_from_the_total(console, start):
    agent = start()
    turn(agent)
    leave(agent, 2.5, replies=1, others={"claude-haiku-4-5": {"inputTokens": 50, "costUSD": 9}})
    assert costs(console, agent) == [2.5]
    assert [row.key for row in console.usage(by="model").rows] == [MODEL]


def test_each_run_counts_what_it_added_on_its_own_days(console, start, clock):
    later = [0]
    agent = start(clock=lambda: clock() + later[0] * DAY)
    turn(agent)
    leave(agent, 1, replies=1)
    for later[0] in (1, 2):
        turn(agent)
    leave(agent, 7, replies=3)

    assert costs(console, agent) == [7]
    days = console.usage(tz="UTC").rows
    assert [row.cost for row in days] == [1, 3, 3]
    assert console.usage(since=days[-1].key, tz="UTC").total.cost == 3


def test_replies_after_the_last_total_make_it_a_lower_bound_until_the_next(console, start):
    agent = start()
    turn(agent)
    assert costs(console, agent) == [None]
    leave(agent, 1, replies=5)
    turn(agent)
    row = row_of(console, agent.id)
    assert (row.cost, row.cost_lower_bound) == (1, True)
    assert console.usage().total.unpriced_tokens == TOKENS_IN_REPLY

    leave(agent, 3, replies=6)
    row = row_of(console, agent.id)
    assert (row.cost, row.cost_lower_bound) == (3, False)


def test_a_run_that_was_killed_between_two_totals_makes_it_a_lower_bound(console, start):
    agent = start()
    turn(agent)
    leave(agent, 1, replies=1)
    turn(agent)
    turn(agent)
    leave(agent, 2, replies=2)
    row = row_of(console, agent.id)
    assert (row.cost, row.cost_lower_bound) == (2, True)


def test_a_count_that_began_in_mid_session_is_a_lower_bound_and_adds_to_an_earlier_count(console, start, clock):
    agent = start()
    turn(agent)
    leave(agent, 1, replies=1)
    turn(agent)
    since = clock()
    turn(agent)
    leave(agent, 4, replies=9, since=since)
    row = row_of(console, agent.id)
    assert (row.cost, row.cost_lower_bound) == (5, True)


def test_the_total_covers_the_subagents_that_came_before_it(console, start):
    agent = start()
    agent.prompt("Go")
    covered, listed = start(parent=agent), start("claude-haiku-4-5", parent=agent)
    turn(covered)
    turn(listed)
    agent.say("Done.")
    assert costs(console, agent, covered) == [None, None]
    leave(agent, 5, replies=2)

    assert costs(console, agent, covered, listed) == [5, None, 0.00025]
    assert row_of(console, covered.id).cost_in_parent
    cost = console.cost(agent.id)
    assert (cost.total.cost, cost.total.cost_lower_bound, cost.turn_costs_known) == (5.00025, False, False)
    assert [(each.spent.cost, each.spent.tokens_out) for each in cost.turns] == [(None, 30)]
    assert console.outline(agent.id).spent == cost.total
    assert console.cost(covered.id).total.cost_in_parent

    agent.prompt("Again")
    late = start(parent=agent)
    turn(late)
    assert not row_of(console, late.id).cost_in_parent
    assert console.cost(agent.id).total.cost_lower_bound


def test_a_team_sees_a_total_cover_the_subagent_that_was_sent_before_it(view, start):
    agent = start()
    agent.prompt("Go")
    turn(start(parent=agent))
    agent.say("Done.")
    assert view().usage().total.cost is None
    leave(agent, 5, replies=2)

    total = view().usage(by="session").total
    assert (total.cost, total.cost_recorded, total.unpriced_tokens) == (5, True, 0)
    assert [row.cost for row in view().sessions(subagents=True, sort="cost").rows] == [5, None]


def test_a_total_marks_the_subagents_as_changed_for_a_publisher_that_follows(console, start):
    agent = start()
    agent.prompt("Go")
    turn(start(parent=agent))
    console.index()
    before = session_versions(console._catalog, {})
    leave(agent, 5, replies=1)
    console.index()
    after = session_versions(console._catalog, {})
    assert [after[rid] != before[rid] for rid in before] == [True, True]


def test_a_model_that_only_a_subagent_used_is_paid_for_by_the_parent(console, start):
    agent = start("claude-haiku-4-5")
    agent.prompt("Go")
    helper = start(parent=agent)
    turn(helper)
    agent.say("Done.")
    leave(agent, 5, replies=1)
    assert costs(console, agent, helper) == [5.00025, None]
    assert not console.usage().total.cost_lower_bound


def test_forks_count_only_what_they_added_even_if_the_original_goes_on(console, start):
    original = start()
    turn(original)
    leave(original, 1, replies=1)
    fork = fork_of(original, start)
    sibling = fork_of(original, start)
    turn(original)
    leave(original, 1.5, replies=2)
    turn(fork)
    leave(fork, 3, replies=2)
    turn(sibling)
    leave(sibling, 9, replies=2)
    grandchild = fork_of(fork, start)
    turn(grandchild)
    leave(grandchild, 7, replies=3)

    assert costs(console, original, fork, sibling, grandchild) == [1.5, 2, 8, 4]
    assert not console.usage().total.cost_lower_bound

    original.path.unlink()
    assert costs(console, fork, sibling, grandchild) == [None, None, 4]


def test_a_fork_that_copied_the_total_or_counts_afresh_needs_no_original(console, start, clock):
    original = start()
    turn(original)
    leave(original, 1, replies=1)
    with_copy = start()
    copy_history(original, with_copy, lambda record: record | {"requestSessionId": original.id})
    afresh = fork_of(original, start)
    since = clock()
    turn(with_copy)
    leave(with_copy, 3, replies=2)
    turn(afresh)
    leave(afresh, 5, replies=1, since=since)

    assert costs(console, original, with_copy, afresh) == [1, 2, 5]
    original.path.unlink()
    assert costs(console, with_copy, afresh) == [2, 5]


def test_a_price_that_claude_code_guessed_is_not_used(console, start):
    agent = start("glm-unlisted")
    turn(agent)
    leave(agent, 2, replies=1, model="glm-unlisted", guessed=True)
    assert costs(console, agent) == [None]


@pytest.mark.parametrize("used", [None, [], {MODEL: 3}, {MODEL: {"costUSD": "3"}}, {MODEL: {"costUSD": -1e300}}])
def test_a_garbled_total_gives_no_cost_and_harms_nothing(console, start, used):
    agent = start()
    turn(agent)
    agent.line("cost-state", modelUsage=used, startTime="soon")
    assert costs(console, agent) == [None]
    assert console.unreadable().all_read


@pytest.mark.parametrize(("recorded", "expected"), [(0.25, 0.5), (0, None), (None, None)])
def test_opencodes_figure_for_each_reply_gives_the_cost_of_each_turn(console, home, recorded, expected):
    agent = OpenCodeWriter(home)
    for _ in range(2):
        agent.prompt("Go")
        agent.write("assistant", {"type": "text", "text": "Done."})
        agent.complete(finish="stop", modelID="house-model", cost=recorded)

    assert costs(console, agent) == [expected]
    cost = console.cost(agent.id)
    assert cost.total.cost_recorded == bool(recorded)
    assert [each.spent.cost for each in cost.turns] == [recorded or None] * 2


def test_the_pages_and_the_commands_mark_a_recorded_cost(client, run, start):
    agent = start()
    turn(agent)
    turn(agent)
    leave(agent, 2.5, replies=2)
    turn(agent)

    page = client.get("/session", params={"id": agent.id, "view": "cost"}).text
    printed = run("cost", agent.id).stdout
    for text in (page, printed, client.get("/usage").text, run("usage").stdout):
        assert "≥ $2.50*" in text
    assert "The cost of each turn is unknown" in page
    assert "The cost of each turn is unknown" in printed
