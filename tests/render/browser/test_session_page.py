"""A session's page: opening rows, paging, and following it while it runs."""

from playwright.sync_api import expect
from support import FAILING, PASSING, one_turn


def test_from_the_overview_into_a_timeline_and_its_evidence(serve, open_page, claude):
    page = open_page(serve().ready().url + "overview")
    page.click("#sessions a.title")
    expect(page.locator("h1")).to_have_text("Fix the cart")
    expect(page.locator("pre .k")).to_have_text("return")
    expect(page.locator(".results .stat")).to_have_text("+1 -1")

    page.click("summary:has-text('cart.py')")
    expect(page.locator(".diff .added")).to_have_text("+new")

    expect(page.locator(".claims")).to_contain_text("tests: contradicted")
    page.click("text=See the evidence")
    expect(page.locator(".linked .body")).to_contain_text(FAILING)

    page.click(".reply .raw summary")
    expect(page.locator(".reply .raw")).to_contain_text('"stop_reason": "end_turn"')

    page.click(".tabs >> text=Failures")
    expect(page.locator(".row")).to_have_count(1)

    with page.expect_download() as download:
        page.click("aside >> text=Markdown")
    assert download.value.suggested_filename == f"{claude.id}.md"


def test_a_long_session_opens_at_its_end_loads_the_rest_and_is_followed(serve, open_page, claude):
    for number in range(40):
        one_turn(claude, f"Turn {number}")
    page = open_page(f"{serve().ready().url}session?id={claude.id}")
    rows = page.locator(".row")
    expect(rows).to_have_count(100)
    expect(rows.last).to_be_in_viewport()

    claude.prompt("x " * 3000 + "finis")
    claude.start("pytest -x")
    expect(rows.last).to_contain_text("no result")
    claude.finish(PASSING)
    expect(rows.last).to_contain_text("tests passed")

    page.click("text=Show all of it")
    expect(page.locator(".prompt").last).to_contain_text("finis")

    all_rows = 41 * 4 + 2  # The whole turns, and then a prompt and a call.
    page.click("#earlier")
    expect(rows).to_have_count(all_rows)

    page.click(".strip .failure")
    expect(page.locator(".linked")).to_contain_text("tests failed")
    page.click("#later")
    expect(rows).to_have_count(all_rows)
