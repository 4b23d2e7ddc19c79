"""What a reply costs beyond its tokens at the list price, here and as seen from another machine."""

import pytest
from histories import block
from support import row_of

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.model.clock import instant

ADVICE = {"type": "advisor_message", "model": "claude-opus-4-7", "input_tokens": 100_000, "output_tokens": 4000}


def clock():
    return instant("2026-08-12T09:00:00Z")


def reply(agent, id="first", model="claude-opus-4-6", **usage):
    """A line of a reply. At the list price of its usual model, its usual tokens cost $0.075."""
    usage = {"input_tokens": 10_000, "output_tokens": 1000} | usage
    agent.line("assistant", message={"id": f"msg_00000000{id}", "model": model, "content": "Done.", "usage": usage})


def costs(console):
    return {row.key: row.cost for row in console.usage(by="model").rows}


def test_only_fast_replies_cost_more(view, home):
    agent = ClaudeWriter(home, clock=clock)
    reply(agent, "first", speed="standard")
    reply(agent, "second", speed="fast")
    assert costs(view()) == {"claude-opus-4-6": pytest.approx(0.075 + 6 * 0.075)}


def test_a_speed_that_comes_in_a_later_read_holds_for_the_whole_reply(console, home):
    agent = ClaudeWriter(home, clock=clock)
    reply(agent, output_tokens=1)
    console.usage()
    reply(agent, speed="fast", server_tool_use={"web_search_requests": 2})
    assert console.usage().total.cost == pytest.approx(6 * 0.075 + 0.02)


def test_a_search_has_a_fee_that_no_speed_multiplies(view, home):
    for id in ("first", "second"):
        tools = {"web_search_requests": 5, "web_fetch_requests": 3}
        reply(ClaudeWriter(home, clock=clock), id, speed="fast", server_tool_use=tools)
    assert costs(view()) == {"claude-opus-4-6": pytest.approx(2 * (6 * 0.075 + 0.05))}


def test_an_advisor_counts_once_at_its_own_model(console, home):
    agent = ClaudeWriter(home, clock=clock)
    agent.prompt("Plan the migration")
    for iterations in (None, [{"type": "message", "input_tokens": 10_000}, ADVICE, ADVICE]):
        for _ in range(2):
            reply(agent, iterations=iterations)
            console.usage()
    assert costs(console) == {"claude-opus-4-7": pytest.approx(1.2), "claude-opus-4-6": pytest.approx(0.075)}
    row = row_of(console, agent.id)
    assert (row.model, row.tokens_in) == ("claude-opus-4-6", 210_000)


@pytest.mark.parametrize("iterations", ["advisor_message", ["advisor_message"], {"type": "compaction"}])
def test_odd_iterations_leave_the_replys_own_tokens(console, home, iterations):
    reply(ClaudeWriter(home, clock=clock), iterations=iterations, speed=[], server_tool_use=3)
    assert console.usage().total.cost == pytest.approx(0.075)


def test_codexs_service_tier_holds_until_it_is_changed(view, home):
    agent = CodexWriter(home, clock=clock)
    for tier, turns in [("default", 1), ("priority", 2), (None, 1), ("flex", 1)]:
        agent.line("event_msg", type="thread_settings_applied", thread_settings={"service_tier": tier})
        for _ in range(turns):
            agent.prompt("Go on")
            agent.say("Done.")
    one_reply = (100 * 2.5 + 1000 * 0.25 + 10 * 15) / 1_000_000
    assert costs(view()) == {"gpt-5.4": pytest.approx(one_reply * (1 + 2 * 2 + 1 + 0.5))}


@pytest.mark.parametrize("read_between", [True, False])
def test_a_reply_that_went_on_after_an_advisor_is_no_point_of_the_context(console, home, read_between):
    agent = ClaudeWriter(home, clock=clock)
    agent.prompt("Plan the migration")
    block(agent, "msg_before_the_advisor", out=1, input_tokens=900)
    block(agent, "msg_with_the_advisor", out=1, input_tokens=1000)
    if read_between:
        console.usage()
    block(agent, "msg_with_the_advisor", out=50, input_tokens=2000, iterations=[ADVICE])
    assert [point.tokens for point in console.cost(agent.id).context] == [900]
