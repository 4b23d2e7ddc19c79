"""The view that a session's page opens on."""

import pytest
from histories import copy_history
from playwright.sync_api import expect
from support import FAILING, LONG_AGO, PASSING, append_bytes, one_turn, ticking

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def open_outcome(serve, open_page, id, *options):
    return open_page(f"{serve(*options).ready().url}session?id={id}")


def test_it_has_what_was_asked_the_closing_message_with_its_claims_and_what_is_owed(serve, open_page, home):
    agent = ClaudeWriter(home, clock=ticking())
    wrapped = "<system_instruction>Be brief.</system_instruction>\nFix the cart"
    for prompt in (wrapped, "And the tax", "And the rounding"):
        one_turn(agent, prompt)
    one_turn(agent, "Now the coupons", FAILING, 1, "Coupons work. " * 400 + "\n\nAll tests pass.")
    page = open_outcome(serve, open_page, agent.id)

    expect(page.locator(".views [aria-current]")).to_have_text("Outcome")
    expect(page.locator(".asked .prose")).to_have_text(["Fix the cart", "Now the coupons"])
    page.click("text=2 more prompts")
    expect(page.locator(".prompts .detail")).to_have_text(["And the tax", "And the rounding"])
    expect(page.locator(".closing .prose p").last).to_have_text("All tests pass.")
    expect(page.locator(".closing .claims")).to_contain_text("tests: contradicted")
    expect(page.locator(".owes")).to_contain_text("Failing check")
    expect(page.locator("aside .owing, .latest")).to_have_count(0)

    page.click("text=See the evidence")
    expect(page.locator(".views [aria-current]")).to_have_text("Transcript")
    expect(page.locator(".linked .output")).to_contain_text(FAILING)


@pytest.mark.parametrize("query", ["at=3", "near=3", "show=tools", "after=0", "before=4", "limit=2", "q=cart"])
def test_an_address_that_names_or_chooses_rows_opens_the_transcript(client, home, query):
    agent = one_turn(ClaudeWriter(home))
    assert 'class="rows"' in client.get(f"/session?id={agent.id}&{query}").text
    assert 'class="rows"' not in client.get(f"/session?id={agent.id}").text


def test_a_session_at_work_shows_its_last_rows_until_its_turn_ends(serve, open_page, home):
    agent = one_turn(ClaudeWriter(home), reply="The cart is right.")
    agent.register("idle")
    page = open_outcome(serve, open_page, agent.id)
    expect(page.locator("#stream")).to_have_text("live")

    agent.prompt("Now the tax")
    agent.register("busy")
    agent.start("pytest -x")
    expect(page.locator(".latest li").last).to_contain_text("no result yet")
    expect(page.locator(".asked").last).to_contain_text("Now the tax")
    expect(page.get_by_role("link", name="Follow it in the transcript")).to_be_visible()

    agent.finish(PASSING)
    agent.say("The tax is right.")
    agent.register("idle")
    expect(page.locator(".closing .prose")).to_have_text("The tax is right.")
    expect(page.locator(".latest")).to_have_count(0)


def test_a_turn_that_was_taken_back_is_no_part_of_the_outcome(serve, open_page, home):
    agent = one_turn(CodexWriter(home, clock=ticking()), reply="The cart is right.")
    one_turn(agent, "Paint it red", reply="It is red.")
    agent.line("event_msg", type="thread_rolled_back", num_turns=1)
    page = open_outcome(serve, open_page, agent.id)
    expect(page.locator(".message .prose")).to_have_text(["Fix the cart", "The cart is right."])


def test_a_fork_shows_nothing_of_the_history_that_it_copied(serve, open_page, home):
    original = one_turn(ClaudeWriter(home, clock=ticking()), reply="The cart is right.")
    fork = ClaudeWriter(home, clock=ticking(LONG_AGO + 100))
    copy_history(original, fork)
    fork.prompt("Try it another way")
    one_turn(original, "And the tax")
    page = open_outcome(serve, open_page, fork.id)
    expect(page.locator(".message .prose")).to_have_text(["Try it another way"])
    expect(page.locator(".changed")).to_have_count(0)


def test_a_session_of_very_many_prompts_still_starts_with_its_first(client, home):
    agent = ClaudeWriter(home, clock=ticking())
    for number in range(120):
        agent.prompt(f"Prompt {number}.")
        agent.say("Done.")
    outcome = client.get(f"/part/view?id={agent.id}").text
    assert "Prompt 0." in outcome and "Prompt 119." in outcome
    assert "Prompt 5." not in outcome and "The latest 99 of its further prompts" in outcome


def test_a_ledgers_session_shows_its_goal_its_evidence_and_its_lost_lines_once(serve, open_page, root):
    ledger = MilpaWriter(root, clock=ticking())
    ledger.write("nightly", "started", goal="Build the report")
    ledger.write("nightly", "evidence_recorded", kind="artifact_created", reference="report.pdf")
    append_bytes(ledger.path, b"not JSON\n")
    ledger.write("nightly", "ended", because="all done")
    server = serve("--root", root).ready()
    page = open_page(f"{server.url}session?id=nightly")

    expect(page.locator(".asked")).to_contain_text("Build the report")
    expect(page.locator(".evidence")).to_contain_text("report.pdf")
    expect(page.locator(".latest li").last).to_contain_text("all done")
    expect(page.locator(".views a")).to_have_text(["Outcome", "Transcript"])
    (warning,) = server.get("timeline", session="nightly")["warnings"]
    expect(page.locator(".notice", has_text=warning)).to_have_count(1)


def test_a_line_that_cannot_be_read_is_told_of_beside_the_verdict(serve, open_page, home):
    agent = one_turn(ClaudeWriter(home, clock=ticking()))
    page = open_outcome(serve, open_page, agent.id)
    expect(page.locator("#stream")).to_have_text("up to date")
    expect(page.locator(".notice")).to_have_count(0)

    append_bytes(agent.path, b"not JSON\n")
    one_turn(agent, "And the tax")
    expect(page.locator("#heading")).to_contain_text("incomplete record")
    expect(page.locator(".owes .notice")).to_contain_text("1 line")
