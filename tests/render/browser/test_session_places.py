"""Finding one's way in a session: Back, the tabs, the start, days, a phone's screen, and the words of a hit."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect
from support import FAILING, LONG_AGO, one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter

PHONE = {"width": 390, "height": 800}
HOUR = 3600


@pytest.fixture
def long_session(serve, home):
    """The address of a session of 80 turns, "Turn 0." to "Turn 79.", of which the last fails its tests."""
    agent = ClaudeWriter(home, clock=ticking())
    for number in range(79):
        one_turn(agent, f"Turn {number}.")
    one_turn(agent, "Turn 79.", FAILING, 1, "One fails.")
    return f"{serve().ready().url}session?id={agent.id}&view=transcript"


def opened(page):
    """Wait until the page has gone to its place."""
    expect(page.locator("#stream")).to_have_text("up to date")
    return page


def read_at(row):
    """Scroll the row to just under the tools, and give its distance from the top of the window."""
    row.evaluate(
        """row => {
            row.scrollIntoView();
            const tools = document.querySelector(".tools");
            scrollBy(0, row.getBoundingClientRect().top - tools.getBoundingClientRect().bottom);
        }"""
    )
    return row.bounding_box()["y"]


def test_back_and_a_reload_return_to_the_row_that_was_being_read(open_page, long_session):
    page = opened(open_page(long_session))
    for rows in (200, 300):
        page.click("#earlier")
        expect(page.locator(".row")).to_have_count(rows)
    row = page.locator(".prompt", has_text="Turn 20.")
    run = page.locator(".prompt:has-text('Turn 20.') + .row + .row")
    run.locator("summary").click()
    expect(run.locator(".output")).to_be_visible()
    top = read_at(row)

    page.click("aside >> text=evidence")
    expect(page.locator("h1")).to_have_text("Evidence")
    for come_back in (page.go_back, page.reload):
        come_back()
        opened(page)
        assert row.bounding_box()["y"] == pytest.approx(top, abs=2)
        expect(run.locator(".output")).to_be_visible()


@pytest.mark.parametrize("viewport", [{"width": 1280, "height": 720}, PHONE], ids=["desktop", "phone"])
def test_changing_tab_keeps_the_place_even_through_a_tab_that_lacks_the_row(open_page, long_session, viewport):
    page = opened(open_page(long_session, viewport=viewport))
    page.click("#earlier")
    row = page.locator(".prompt", has_text="Turn 40.")
    top = read_at(row)

    def change_to(tab):
        page.click(f".tabs >> text={tab}")
        expect(page.locator(".tabs [aria-current]")).to_have_text(tab)
        opened(page)

    change_to("Conversation")
    assert row.bounding_box()["y"] == pytest.approx(top, abs=2)
    change_to("Failures")
    expect(page.locator(".row")).to_have_count(1)
    change_to("Default")
    assert row.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_there_is_a_way_to_the_start_and_scrolling_brings_further_rows(open_page, long_session):
    page = opened(open_page(long_session))
    page.get_by_role("link", name="Start", exact=True).click()
    expect(page.locator(".prompt", has_text="Turn 0.")).to_be_in_viewport()
    opened(page)

    page.locator(".row").last.scroll_into_view_if_needed()
    page.mouse.wheel(0, 10)
    expect(page.locator(".row")).to_have_count(200)

    page.get_by_role("link", name="End", exact=True).click()
    expect(page.locator(".reply", has_text="One fails.")).to_be_in_viewport()


def test_each_of_the_readers_days_has_a_divider(serve, open_page, home):
    # LONG_AGO is 22:13 on 14 November in UTC, and 17:13 in New York.
    agent = one_turn(ClaudeWriter(home, clock=ticking()), "In the afternoon")
    agent.clock = ticking(LONG_AGO + 3 * HOUR)
    one_turn(agent, "In the evening")
    url = f"{serve().ready().url}session?id={agent.id}&view=transcript"
    page = open_page(url, timezone_id="America/New_York", locale="en-US")
    expect(page.locator(".day")).to_have_text(["Tuesday, November 14, 2023"])

    agent.clock = ticking(LONG_AGO + 40 * HOUR)
    one_turn(agent, "Two days on")
    expect(page.locator(".day")).to_have_text(["Tuesday, November 14, 2023", "Thursday, November 16, 2023"])
    expect(page.locator(".day + .row .prose")).to_have_text(["In the afternoon", "Two days on"])


def test_on_a_phone_the_facts_follow_the_rows_and_the_title_and_debt_stay_in_sight(open_page, long_session):
    page = opened(open_page(long_session, viewport=PHONE))
    last_row = page.locator(".row").last
    assert last_row.bounding_box()["y"] < page.locator("aside").bounding_box()["y"]
    expect(last_row).to_be_in_viewport()
    expect(page.locator("h1")).to_be_in_viewport()

    page.get_by_role("link", name="Debt (1)").click()
    expect(page.locator("aside .owing")).to_be_in_viewport()


PHRASE = "fatal: not a git repository"
FILLER = "It is not a short line, and git is in it.\n\n" * 300


def in_a_long_reply(agent):
    agent.say(f"{FILLER}It said {PHRASE} here.\n\n{FILLER}")


def in_a_long_output(agent):
    agent.run("git log", f"{FILLER}\x1b[31m{PHRASE}\x1b[0m\n{FILLER}")


def in_the_output_of_a_check(agent):
    agent.run("pytest", f"{FILLER}{PHRASE}\n{FILLER}{FAILING}", 1)


def in_a_diff(agent):
    agent.edit("notes.txt", new=f"{FILLER}{PHRASE}\n{FILLER}")


def in_long_thinking(agent):
    agent.think(f"{FILLER}{PHRASE}\n\n{FILLER}")


def in_an_argument_that_only_the_record_shows(agent):
    agent.call("Bash", command="true", description=PHRASE)
    agent.result("")


def test_a_hit_opens_with_its_words_marked_and_on_screen(serve, open_page, home):
    places = [
        in_a_long_reply,
        in_a_long_output,
        in_the_output_of_a_check,
        in_a_diff,
        in_long_thinking,
        in_an_argument_that_only_the_record_shows,
    ]
    for place in places:
        agent = ClaudeWriter(home, clock=ticking())
        agent.prompt(place.__name__)
        place(agent)
        one_turn(agent)
    url = serve().ready("search_ready").url
    page = open_page(url)

    for place in places:
        page.goto(f"{url}search?q={quote(PHRASE)}")
        page.click(f".hits a:text-is('{place.__name__}')")
        mark = opened(page).locator(".linked mark", has_text=PHRASE).first
        expect(mark, place.__name__).to_be_in_viewport()
        is_uncovered = """mark => {
            const { x, y } = mark.getClientRects()[0];
            return document.elementFromPoint(x + 2, y + 2) === mark;
        }"""
        assert mark.evaluate(is_uncovered), place.__name__
