"""What a card and the line of limits show on the Floor."""

import time

from playwright.sync_api import expect
from support import FAILING, one_turn

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def test_a_finished_card_has_its_check_files_cost_context_and_flag_but_no_online(serve, open_page, home):
    agent = ClaudeWriter(home)
    agent.scale = 40
    one_turn(agent, output=FAILING, exit=1).register("idle")
    page = open_page(serve().ready().url)
    card = page.locator(".card")

    expect(card.locator(".facts")).to_contain_text("failed")
    expect(card.locator(".files")).to_contain_text("1 file")
    expect(card.locator(".cost")).to_contain_text("$0.")
    assert "context" in card.inner_text()
    assert "online" not in card.inner_text()
    card.get_by_role("link", name="contradicted").click()
    expect(page.locator(".row:target")).to_contain_text("All tests pass")


def test_the_words_for_a_retry_and_a_crash_pass_the_audit(serve, open_page, home, sleeper):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.line("system", subtype="api_error")
    agent.register("busy", sleeper.pid)
    page = open_page(serve().ready().url)
    for audits, words in enumerate(("retrying", "crashed"), start=1):
        expect(page.locator("[data-field=activity]")).to_have_text(words)
        page.click("#audit")
        expect(page.locator("#reports option")).to_have_count(audits)
        expect(page.locator("#result")).to_contain_text("1 checked, 0 mismatched")
        sleeper.kill()
        sleeper.wait()


def test_a_limit_appears_with_its_reset_time_once_an_agent_records_it(serve, open_page, home):
    agent = CodexWriter(home)
    agent.prompt("Go")
    page = open_page(serve().ready().url)
    expect(page.locator(".limits")).to_be_hidden()
    agent.say("Done.")
    expect(page.locator(".limits")).to_contain_text("codex 5h 34% resets in 1 h 59 min")


def test_a_long_title_is_not_repeated_as_the_task(serve, open_page, home):
    agent = ClaudeWriter(home)
    agent.prompt("Find out why the totals of some carts are a cent too high, and fix that for good")
    page = open_page(serve().ready().url)
    expect(page.locator(".card .task")).to_be_hidden()
    agent.todos({"Reproduce it": "in_progress"})
    expect(page.locator(".card .task:visible")).to_have_text("Reproduce it")


def test_an_open_usage_page_drops_a_window_when_it_resets(serve, open_page, home):
    one_turn(CodexWriter(home))
    page = open_page(serve().ready().url + "usage")
    expect(page.locator(".totals")).to_contain_text("34%")
    page.clock.set_system_time(time.time() + 3 * 3600)
    expect(page.locator(".totals")).not_to_contain_text("34%")
