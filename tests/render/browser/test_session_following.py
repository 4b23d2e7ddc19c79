"""A session's page stays current while the session grows, and says truly whether it is live."""

import re

from playwright.sync_api import expect
from support import FAILING, PASSING, one_turn, ticking

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def open_session(serve, open_page, id, *options):
    return open_page(f"{serve(*options).ready().url}session?id={id}&view=transcript")


def test_the_header_the_facts_and_the_verdict_follow_the_work(serve, open_page, home):
    agent = one_turn(ClaudeWriter(home))
    agent.register("idle")
    page = open_session(serve, open_page, agent.id)
    verdict = page.locator("#heading :is(.verified, .unverified)")
    expect(verdict).to_have_text("verified")
    expect(page.locator("#stream")).to_have_text("live")

    agent.prompt("Now the tax")
    agent.call("AskUserQuestion", questions=[{"question": "Which rate?"}])
    agent.register("waiting")
    expect(page.locator("aside")).to_contain_text("Waiting")

    agent.result("The lower one")
    agent.run("pytest -q", FAILING, 1)
    agent.say("One test fails.")
    agent.title("Cart and tax")
    agent.register("idle")
    expect(verdict).to_have_text("not verified")
    expect(page.locator("aside")).not_to_contain_text("Waiting")
    expect(page.locator("aside .owing")).to_have_text("Failing check")
    expect(page.locator("aside")).to_contain_text("4 tool calls")
    expect(page.locator(".strip .failure")).to_have_count(1)
    expect(page.locator("h1")).to_have_text("Cart and tax")
    expect(page).to_have_title("Cart and tax · watchfloor")

    agent.leave()
    expect(page.locator("#state")).to_have_text("done")
    expect(page.locator("#stream")).to_have_text("up to date")


def test_a_row_far_above_the_end_gets_its_news_and_the_reader_stays_on_it(serve, open_page, home):
    agent = one_turn(ClaudeWriter(home, clock=ticking()), output=FAILING, exit=1, reply="One fails.")
    agent.prompt("Look around")
    for number in range(60):
        agent.run(f"ls folder{number}")
    agent.say("Nothing there.")
    page = open_session(serve, open_page, agent.id)
    failure = page.locator(".row", has_text="tests failed")
    expect(failure).to_have_class(re.compile("owed"))
    failure.locator("summary").first.click()
    expect(failure.locator(".output")).to_contain_text(FAILING)
    top = failure.bounding_box()["y"]

    one_turn(agent, "Mend it")
    expect(failure).not_to_have_class(re.compile("owed"))
    expect(page.locator(".row").last).to_contain_text("All tests pass")
    expect(failure.locator(".output")).to_be_visible()
    assert abs(failure.bounding_box()["y"] - top) <= 1


def test_an_old_session_is_not_live_until_its_records_grow(serve, open_page, writer, home):
    agent = one_turn(writer(home, clock=ticking()))
    server = serve().ready()
    page = open_page(f"{server.url}session?id={agent.id}&view=transcript")
    expect(page.locator("#stream")).to_have_text("up to date")

    one_turn(agent, "And the tax", reply="The tax is right now.")
    expect(page.locator(".row").last).to_contain_text("The tax is right now.")
    expect(page.locator("#stream")).to_have_text("live")
    assert server.get("scene")["cards"] == []


def test_a_ledgers_session_is_followed(serve, open_page, root):
    ledger = MilpaWriter(root, clock=ticking())
    ledger.write("nightly", "started", goal="Build the report")
    page = open_session(serve, open_page, "nightly", "--root", root)
    expect(page.locator(".row")).to_have_count(1)

    ledger.write("nightly", "ended", because="all done")
    expect(page.locator(".row")).to_have_count(2)
    expect(page.locator("#state")).to_have_text("done")


def test_a_failed_fetch_is_shown_and_tried_again_with_no_further_change(serve, open_page, claude):
    page = open_session(serve, open_page, claude.id)
    expect(page.locator("#stream")).to_have_text("live")

    page.route("**/part/rows?*", lambda route: route.abort())
    claude.run("pytest -x", PASSING)
    expect(page.locator("#stream")).to_contain_text("this may be out of date")

    page.unroute("**/part/rows?*")
    expect(page.locator(".row").last).to_contain_text("tests passed")
    expect(page.locator("#stream")).to_have_text("live")
    assert all("ERR_FAILED" in error for error in page.errors)
    page.errors.clear()


def test_a_file_that_is_rewritten_shorter_loses_its_rows_on_the_page(serve, open_page, home):
    agent = one_turn(ClaudeWriter(home, clock=ticking()))
    first_turn = agent.path.read_bytes()
    for number in range(40):
        one_turn(agent, f"Turn {number}")
    page = open_session(serve, open_page, agent.id)
    expect(page.locator(".row")).to_have_count(100)

    agent.path.write_bytes(first_turn)
    expect(page.locator(".row")).to_have_count(4)
    expect(page.locator("#earlier")).to_be_hidden()


def test_a_call_links_to_its_subagent_as_soon_as_that_starts(serve, open_page, home):
    agent = ClaudeWriter(home)
    agent.prompt("Look into it")
    agent.call("Agent", description="Survey the tests", prompt="Run the suite and list what fails")
    page = open_session(serve, open_page, agent.id)
    expect(page.locator("#stream")).not_to_have_text("connecting")

    subagent = ClaudeWriter(home, parent=agent)
    subagent.prompt("Run the suite and list what fails")
    expect(page.locator("aside")).to_contain_text("Subagents (1)")
    page.locator(".row").get_by_role("link", name="Survey the tests").click()
    expect(page.locator(".asked")).to_contain_text("Run the suite and list what fails")
    expect(page.locator("#heading")).to_contain_text("subagent of")


def test_a_turn_that_is_taken_back_is_dimmed_while_the_page_is_open(serve, open_page, home):
    agent = one_turn(one_turn(CodexWriter(home, clock=ticking())), "Paint it red")
    page = open_session(serve, open_page, agent.id)
    expect(page.locator("#stream")).to_have_text("up to date")

    agent.line("event_msg", type="thread_rolled_back", num_turns=1)
    agent.prompt("Paint it teal")
    expect(page.locator(".prompt.taken-back .prose")).to_have_text(["Paint it red"])


def test_a_reader_far_above_the_end_is_told_of_new_rows(serve, open_page, home):
    agent = ClaudeWriter(home, clock=ticking())
    for number in range(12):
        one_turn(agent, f"Turn {number}")
    page = open_session(serve, open_page, agent.id)
    expect(page.locator("#stream")).to_have_text("up to date")
    page.locator(".row").first.scroll_into_view_if_needed()
    news = page.get_by_role("link", name="New rows")
    expect(news).to_be_hidden()

    agent.prompt("One more thing")
    expect(news).to_be_in_viewport()
    news.click()
    expect(page.locator(".prompt", has_text="One more thing")).to_be_in_viewport()
    expect(news).to_be_hidden()
