"""The page of flagged claims."""

from playwright.sync_api import expect
from scripted import play

from watchfloor.demo.transcripts import ClaudeWriter


def test_a_flag_leads_to_the_run_that_decided_it(serve, open_page, home):
    play(ClaudeWriter(home), "edit fail claim")
    play(ClaudeWriter(home), "edit pass claim")
    page = open_page(serve().ready().url + "debt")
    page.click("nav >> text=Flags")
    expect(page.locator("tbody tr")).to_contain_text(["tests: contradicted"])

    page.click("text=See the evidence")
    expect(page.locator(".linked")).to_contain_text("pytest -q | tail")
