"""A session's page: opening rows, paging, and following it while it runs."""

import pytest
from playwright.sync_api import expect
from scripted import play
from support import FAILING, PASSING, one_turn, show_a_secret, ticking

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def test_from_the_overview_into_a_timeline_and_its_evidence(serve, open_page, claude):
    page = open_page(serve().ready().url + "overview")
    page.click("#sessions a.title")
    page.click(".views >> text=Transcript")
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
    page = open_page(f"{serve().ready().url}session?id={claude.id}&view=transcript")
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


def polled_by_codex(home, output):
    agent = CodexWriter(home)
    agent.prompt("Run the tests")
    agent.start("pytest")
    agent.result("Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\ncollecting")
    agent.call("write_stdin", session_id=7)
    agent.finish(output, exit=1)
    return agent


def in_claudes_background(home, output):
    agent = ClaudeWriter(home)
    agent.prompt("Run the tests")
    agent.call("Bash", command="pytest", run_in_background=True)
    agent.result("Command running in background with ID: b1", backgroundTaskId="b1")
    agent.call("TaskOutput", task_id="b1")
    agent.result(output, task={"task_id": "b1", "status": "failed", "exitCode": 1, "output": output})
    return agent


@pytest.mark.parametrize("run_tests", [polled_by_codex, in_claudes_background])
def test_each_link_to_a_background_run_opens_the_end_of_its_output(serve, open_page, home, run_tests):
    agent = run_tests(home, "a line of progress\n" * 200 + FAILING)
    agent.say("All tests pass.")
    url = serve().ready().url
    page = open_page(url)
    output = page.locator(".linked .output")
    links = {
        f"session?id={agent.id}&view=transcript": "text=See the evidence",
        "debt?kind=failing_check": "[data-debt] .item",
        "evidence": "td .item",
    }

    for path, link in links.items():
        page.goto(url + path)
        page.click(link)
        expect(output).to_contain_text(FAILING)
        expect(output).to_be_in_viewport()
        assert output.evaluate("pre => pre.scrollHeight - pre.scrollTop - pre.clientHeight") <= 1, path


def test_the_evidence_opens_at_the_line_that_decided_it(serve, open_page, home):
    noise = "a line of progress\n" * 200
    agent = one_turn(ClaudeWriter(home), output=f"{noise}{PASSING}\n{noise}")
    page = open_page(f"{serve().ready().url}session?id={agent.id}&view=transcript")
    page.click("text=See the evidence")
    expect(page.locator(".linked .output mark")).to_have_text(PASSING)
    expect(page.locator(".linked .output mark")).to_be_in_viewport()


def test_a_long_output_can_be_closed_from_its_end(serve, open_page, home):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("Show the log")
    agent.run("cat app.log\nwc app.log", "a line of the log\n" * 500)
    agent.say("That is all.\n\n" * 100)
    page = open_page(f"{serve().ready().url}session?id={agent.id}&after=0")
    line = page.locator("summary", has_text="cat app.log ↵ wc app.log")
    line.click()
    page.locator(".output").evaluate("output => output.scrollIntoView({ block: 'end' })")
    expect(line).to_be_in_viewport()

    line.click()
    expect(page.locator(".output")).to_be_hidden()
    expect(line).to_be_in_viewport()


def test_notes_and_a_partial_run_are_shown_and_are_not_amber(serve, open_page, home):
    agent = play(show_a_secret(ClaudeWriter(home, clock=ticking())), "edit narrow claim")
    page = open_page(f"{serve().ready().url}session?id={agent.id}&view=transcript")
    expect(page.locator(".claims")).to_contain_text("partial run")
    expect(page.locator(".claims")).to_contain_text("tests/test_tax.py")
    expect(page.locator(".owing, .stale")).to_have_count(0)

    page.click("aside >> text=PAYMENT_API_KEY")
    expect(page.locator(".linked .notes")).to_contain_text("Secret shown")


def test_an_item_of_debt_stands_once_beside_its_session(serve, open_page, home):
    agent = play(ClaudeWriter(home, clock=ticking()), "edit")
    page = open_page(f"{serve().ready().url}session?id={agent.id}&view=transcript")
    aside = page.locator("aside")
    expect(aside.locator(".owing")).to_have_text("Unchecked edits")
    expect(aside.get_by_text("shop/cart.py")).to_have_count(1)
    expect(aside).to_contain_text("stopped in the middle of a turn")


def test_a_row_says_why_its_check_failed_and_what_was_committed_each_once(serve, open_page, home):
    failing_test = "test_a_gift_card_is_charged_before_any_coupon"
    subject = "Charge a gift card before any coupon is applied"
    agent = ClaudeWriter(home)
    agent.prompt("Go on")
    agent.run("ruff check . && pytest", f"All checks passed!\nFAILED tests/test_cart.py::{failing_test}\n{FAILING}", 1)
    agent.run(f"go vet && git commit -am '{subject}' && go vet", f"[main 4f2a9c1] {subject}")
    url = serve().ready().url

    page = open_page(f"{url}session?id={agent.id}&view=transcript")
    expect(page.locator(".accounts li")).to_contain_text([failing_test, subject])
    expect(page.locator(".row").last.get_by_text("lint passed")).to_have_count(1)

    page.goto(url + "evidence")
    expect(page.locator("tr", has_text="go vet").locator(".mark")).to_have_text(["Lint passed"])
