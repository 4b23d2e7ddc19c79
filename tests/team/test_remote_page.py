"""The page of another machine's session shows what was published, and follows nothing."""

from playwright.sync_api import expect
from support import FAILING, one_turn

from watchfloor.demo.transcripts import ClaudeWriter


def test_a_remote_session_has_its_header_and_debt_and_no_rows(serve, open_page, open_console, far, url):
    agent = one_turn(ClaudeWriter(far), output=FAILING, exit=1, reply="One fails.")
    open_console(home=far).push(url, "laptop")

    page = open_page(f"{serve('--team', url).ready().url}session?id={agent.id}")
    expect(page.locator("h1")).to_have_text("Fix the cart")
    expect(page.locator(".shown")).to_contain_text("The transcript never leaves its machine")
    expect(page.locator(".owes .owing")).to_have_text("Failing check")
    expect(page.locator(".row, #stream")).to_have_count(0)
