"""The Floor: cards that change in place, the list of those that need the reader, and the stream."""

from playwright.sync_api import expect
from support import eventually, one_turn

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

RECORD_NOTIFICATIONS = """() => {
  window.notified = [];
  window.Notification = class {
    static permission = "granted";
    static requestPermission = async () => "granted";
    constructor(title) {
      notified.push(title);
    }
  };
}"""


def corner_of(element):
    """Within the grid of cards, which Needs you moves down as it grows."""
    box = element.bounding_box()
    grid = element.page.locator("#cards").bounding_box()
    return box["x"] - grid["x"], box["y"] - grid["y"]


def test_cards_change_in_place_and_the_needs_title_and_notifications_follow(serve, open_page, claude, home):
    page = open_page(serve().ready().url, permissions=["notifications"])
    page.evaluate(RECORD_NOTIFICATIONS)
    page.click("#notify")
    page.click(".card summary")
    cards = page.locator(".card")
    corner = corner_of(cards)

    claude.register("waiting", waitingFor="permission prompt")
    CodexWriter(home).prompt("A name that sorts first")
    expect(page).to_have_title("(1) Floor · watchfloor")
    expect(cards).to_have_count(2)
    assert corner_of(cards.first) == corner
    assert page.evaluate("document.activeElement.tagName") == "SUMMARY"
    assert page.evaluate("document.activeElement.parentElement.open") is True
    assert eventually(lambda: page.evaluate("notified")) == ["Fix the cart: needs permission"]

    claude.register("idle")
    page.click("#needs button")
    expect(page).to_have_title("Floor · watchfloor")

    claude.leave()
    expect(cards).to_have_count(1)


def test_a_question_comes_before_an_older_finished_turn_and_cannot_be_marked_as_seen(serve, open_page, home, sleeper):
    one_turn(ClaudeWriter(home), "An older turn").register("idle", pid=sleeper.pid)
    one_turn(ClaudeWriter(home), "A newer turn").register("waiting", waitingFor="permission prompt")
    page = open_page(serve().ready().url)

    entries = page.locator("#needs li")
    expect(entries.locator(".mark")).to_have_text(["needs permission", "finished"])
    expect(entries.first.locator("button")).to_have_count(0)
    expect(entries.last.locator("button")).to_have_text("Seen")


def test_a_tab_that_loses_the_stream_says_so_and_comes_back(serve, open_page, claude):
    server = serve().ready()
    page = open_page(server.url)
    expect(page.locator("#stream")).to_have_text("live")

    server.process.terminate()
    expect(page.locator("#stream")).to_contain_text("connection lost")

    server.process.wait()
    claude.leave()
    serve(port=server.port)
    expect(page.locator("#stream")).to_have_text("live")
    expect(page.locator(".card")).to_have_count(0)

    # The browser logs each try that found no server, and `open_page` fails a test that leaves any error.
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]
