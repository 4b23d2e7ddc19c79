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
