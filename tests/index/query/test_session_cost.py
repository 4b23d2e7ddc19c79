"""One session's cost by turn, model and subagent, and the curve of its context."""

import pytest
from histories import block, copy_history
from support import one_turn, row_of, ticking

from watchfloor import Config, NotFound
from watchfloor.config import Price
from watchfloor.demo.transcripts import ClaudeWriter

# A dollar for each output token, and nothing for input.
CONFIG = Config(prices={"big": Price(0, 1e6), "small": Price(0, 1e6)})


@pytest.fixture
def console(open_console):
    return open_console(config=CONFIG)


@pytest.fixture
def claude(home):
    agent = ClaudeWriter(home, clock=ticking())
    agent.model = "big"
    return agent


def test_turns_models_and_subagents_each_add_up_to_the_total(console, claude, home):
    claude.prompt("First")
    claude.say("Done.")
    claude.prompt("Second")
    helper = ClaudeWriter(home, clock=claude.clock, parent=claude)
    helper.model = "small"
    helper.prompt("Look for the cart")
    block(helper, "msg_of_the_helper", out=7)
    claude.say("Done.")
    claude.prompt("Third")

    cost = console.cost(claude.id)
    assert (cost.total.cost, cost.own.cost) == (27, 20)
    assert cost.own.cost == row_of(console, claude.id).cost
    turns = [(turn.number, turn.prompt, turn.spent.cost) for turn in cost.turns]
    assert turns == [(1, "First", 10), (2, "Second", 17), (3, "Third", None)]
    assert [(part.key, part.cost) for part in cost.turns[1].spent.parts] == [("big", 10), ("small", 7)]
    assert [(row.key, row.cost) for row in cost.models] == [("big", 20), ("small", 7)]
    assert [(each.title, each.spent.cost) for each in cost.subagents] == [("Look for the cart", 7)]
    assert cost.cache_share == pytest.approx(2000 / 2205)


def test_every_agents_turns_hold_all_its_tokens(console, agent):
    one_turn(agent)
    one_turn(agent)
    cost = console.cost(agent.id)
    assert [turn.spent.tokens_out for turn in cost.turns] == [30, 30]
    assert cost.total.tokens_out == 60


def test_a_fork_has_only_its_own_turns_and_requests(console, claude, home):
    one_turn(claude)
    fork = ClaudeWriter(home, clock=claude.clock)
    fork.model = "big"
    copy_history(claude, fork)
    fork.prompt("Another way")
    fork.say("Done.")

    cost = console.cost(fork.id)
    assert [(turn.number, turn.prompt, turn.spent.cost) for turn in cost.turns] == [(2, "Another way", 10)]
    assert (cost.total.cost, cost.requests) == (10, 1)


def test_the_curve_has_a_point_for_each_request_and_marks_compactions(console, claude):
    claude.prompt("Go")
    block(claude, "msg_that_grows_later", out=1, cache_read_input_tokens=900)
    console.index()
    block(claude, "msg_that_grows_later", out=50, cache_read_input_tokens=900)
    claude.line("system", subtype="compact_boundary", content="Conversation compacted")
    block(claude, "msg_after_compaction", out=1, cache_creation_input_tokens=100)

    cost = console.cost(claude.id)
    assert [(point.request, point.tokens, point.cached) for point in cost.context] == [(1, 905, 900), (2, 105, 0)]
    (compaction,) = cost.compactions
    assert compaction.after_request == 1
    assert console.event(claude.id, compaction.position).text == "Conversation compacted"


def test_a_long_curve_is_thinned_out_and_keeps_its_peak(console, claude):
    claude.prompt("Go")
    for number in range(1, 1501):
        block(claude, f"msg_number_{number:05}", out=1, input_tokens=9999 if number == 777 else number)

    cost = console.cost(claude.id)
    assert cost.requests == 1500
    assert len(cost.context) < 610
    assert {(1, 1), (777, 9999), (1500, 1500)} <= {(point.request, point.tokens) for point in cost.context}


def test_a_session_without_usage_has_no_cost_and_an_unknown_one_is_not_found(console, claude):
    claude.prompt("Go")
    cost = console.cost(claude.id)
    assert (cost.total.cost, cost.cache_share, cost.models, cost.context) == (None, None, [], [])
    with pytest.raises(NotFound):
        console.cost("nobody")


def test_the_command_prints_each_part(run, home):
    claude = ClaudeWriter(home)
    one_turn(claude, prompt="Mend [red]the cart")
    claude.model = "house-model"
    one_turn(claude)

    printed = run("cost", claude.id[:8]).stdout
    assert printed.startswith("Cost: ≥ $0.00. 91% of the input was read from cache.")
    assert "Mend [red]the cart" in printed
    assert "Unpriced, and not in the cost: house-model" in printed
