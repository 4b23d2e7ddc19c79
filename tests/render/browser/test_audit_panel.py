"""The audit as a reader runs it: from the cards on screen to a report that the browser keeps."""

import json

import pytest
from playwright.sync_api import expect

from watchfloor.demo.transcripts import ClaudeWriter

DENY_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})"


@pytest.mark.parametrize(
    ("field", "text"), [("activity", "needs permission"), ("task", "Something else"), ("presence", "unknown")]
)
def test_the_audit_finds_a_card_that_was_altered_on_screen(serve, open_page, home, field, text):
    ClaudeWriter(home).prompt('Fix <the> "cart" \x1b[1m&')
    page = open_page(serve().ready().url)
    expect(page.locator("#stream")).to_have_text("live")
    page.click("#audit")
    expect(page.locator("#result")).to_contain_text("1 checked, 0 mismatched")

    page.eval_on_selector(f"[data-field={field}]", "(element, text) => element.textContent = text", text)
    page.click("#audit")
    expect(page.locator("#result")).to_contain_text("mismatch: wrong")

    with page.expect_download() as download:
        page.click("#download")
    report = json.loads(download.value.path().read_text())
    assert [finding["field"] for finding in report["findings"]] == [field]


def test_the_latest_ten_reports_are_kept_and_it_works_without_storage(serve, open_page, claude):
    page = open_page(serve().ready().url)
    for _ in range(12):
        with page.expect_response("**/api/audit"):
            page.click("#audit")
    page.reload()
    page.click("#history")
    expect(page.locator("#reports option")).to_have_count(10)

    page.add_init_script(DENY_STORAGE)
    page.reload()
    page.click("#audit")
    expect(page.locator("#reports option")).to_have_count(1)


def run_audit(page):
    """Audit from the page, and give the server's report once it is on screen."""
    with page.expect_response("**/api/audit") as response:
        page.click("#audit")
    expect(page.locator("#audit")).to_be_enabled()
    return response.value.json()


def downloaded(page):
    with page.expect_download() as download:
        page.click("#download")
    return json.loads(download.value.path().read_text())


def test_download_gives_the_report_on_screen_whatever_another_tab_did(serve, open_page, claude):
    page = open_page(serve().ready().url)
    older = run_audit(page)
    newer = run_audit(page)
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    run_audit(other_tab)
    assert downloaded(page) == newer

    other_tab.evaluate("localStorage.clear()")
    page.select_option("#reports", index=1)
    assert downloaded(page) == older


def test_an_audit_that_could_not_be_run_offers_no_older_report_as_its_own(serve, open_page, claude):
    page = open_page(serve().ready().url)
    run_audit(page)
    page.route("**/api/audit", lambda route: route.abort())
    page.click("#audit")
    expect(page.locator("#result")).to_contain_text("could not be run")
    expect(page.locator("#download")).to_be_hidden()
    page.errors.clear()  # The browser logs the request that failed.


@pytest.mark.parametrize(
    ("selector", "change", "fields"),
    [
        (".card [data-field=activity]", "element.textContent = 'finished'", ["need"]),
        ("#needs .mark", "element.textContent = 'finished'", ["attention"]),
        ("#needs", "element.replaceChildren()", ["attention"]),
        ("#needs li", "element.hidden = true", ["attention"]),
        (".card", "element.remove()", ["card", "entry"]),
    ],
)
def test_the_audit_finds_a_failure_that_the_screen_hides(serve, open_page, home, selector, change, fields):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.fail("Overloaded")
    page = open_page(serve().ready().url)
    expect(page.locator("#stream")).to_have_text("live")
    assert run_audit(page)["findings"] == []
    page.eval_on_selector(selector, f"(element) => {{ {change} }}")
    assert [finding["field"] for finding in run_audit(page)["findings"]] == fields
