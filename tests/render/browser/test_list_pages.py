"""The pages that list things: search, debt, sessions and usage."""

from playwright.sync_api import expect
from support import FAILING, LONG_AGO, one_turn

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def test_search_from_any_page_opens_at_the_event(serve, open_page, claude):
    page = open_page(serve().ready("search_ready").url + "evidence")
    page.keyboard.press("Control+k")
    page.keyboard.type('"1 failed"\n')
    expect(page.locator("mark")).to_have_text("1 failed")

    page.click(".hits a")
    expect(page.locator(".linked")).to_contain_text("pytest -q")


def test_debt_opens_on_the_last_week_and_can_be_dismissed(serve, open_page, claude, home):
    one_turn(ClaudeWriter(home, clock=lambda: LONG_AGO), output=FAILING, reply="No.")
    page = open_page(serve().ready().url + "overview")
    shown = page.locator("[data-debt]:visible")
    page.click("nav >> text=Debt")
    expect(shown).to_have_count(2)

    # One recent item goes, and the old one comes.
    page.click(".dismiss")
    page.click("text=show all")
    expect(shown).to_have_count(2)

    page.click("text=Show dismissed")
    expect(shown).to_have_count(3)


def test_filters_have_a_url_and_usage_uses_the_browsers_zone(serve, open_page, home):
    one_turn(CodexWriter(home, clock=lambda: LONG_AGO))
    one_turn(ClaudeWriter(home))
    page = open_page(serve().ready().url + "usage?agent=codex", timezone_id="Asia/Tokyo")
    expect(page.locator("td.key")).to_have_text("2023-11-15")  # In UTC it is still the 14th.

    page.click("nav >> text=Sessions")
    page.select_option("[name=agent]", "codex")
    page.click("text=Apply")
    expect(page.locator(".pager")).to_contain_text("1 session; 1 hidden")
    assert page.url.endswith("sessions?agent=codex")
