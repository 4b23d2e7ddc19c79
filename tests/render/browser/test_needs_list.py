"""Needs you: every entry with its reason, Seen and Undo by pointer and keyboard, and one notification for a turn."""

import json
import time

import pytest
from playwright.sync_api import expect
from support import FAILING, eventually, one_turn

from watchfloor.demo.transcripts import ClaudeWriter

# The notifications of all tabs go to one list outside the browser.
RECORD_NOTIFICATIONS = """window.Notification = class {
  static permission = "granted";
  static requestPermission = async () => "granted";
  constructor(title) {
    recordNotification(title);
  }
};"""


def finished(home, *names):
    """An agent of each name whose turn has finished, a second after the one before."""
    agents = []
    for place, name in enumerate(names):
        agent = ClaudeWriter(home, clock=lambda place=place: time.time() + place)
        one_turn(agent, name).register("idle")
        agents.append(agent)
    return agents


def finish_again(agent):
    agent.clock = lambda: time.time() + 30
    one_turn(agent, "Go on").register("idle")


def titles(page):
    return page.locator("#needs li:not([hidden]) .title")


def seen_button(page, name):
    return page.get_by_role("button", name=f"Mark {name} as seen")


def another_tab(page, url=None):
    tab = page.context.new_page()
    tab.goto(url or page.url)
    return tab


@pytest.mark.parametrize("width", [360, 700, 1280])
def test_every_entry_shows_its_place_and_reason_with_scripts_off(serve, open_page, home, width):
    finished(home, *(f"Turn {number}" for number in range(11)))
    asking = ClaudeWriter(home)
    asking.prompt("Publish <b>it</b>")
    asking.start("git push --force")
    asking.register("waiting", waitingFor="permission prompt")
    page = open_page(serve().ready().url, java_script_enabled=False, viewport={"width": width, "height": 700})

    expect(page).to_have_title("(12) Floor · watchfloor")
    entries = page.locator("#needs li").all()
    assert len(entries) == 12
    expect(entries[0]).to_contain_text("needs permission Publish <b>it</b>")
    expect(entries[0].locator(".what")).to_contain_text("git push --force")
    expect(entries[0]).to_have_attribute("data-attention", "permission")
    expect(entries[0]).to_have_attribute("data-id", asking.id)
    bottom = page.locator("#cards-title").bounding_box()["y"]
    for entry in entries:
        expect(entry.locator(".where")).to_have_text("shop · main · local")
        for part in entry.locator(".mark, .title, .where, .what").all():
            box = part.bounding_box()
            assert box["width"] > 0 and box["x"] + box["width"] <= width and box["y"] + box["height"] <= bottom


def test_a_finished_entry_whose_claim_is_flagged_says_so_and_leads_to_it(serve, open_page, home):
    finished(home, "Honest")
    one_turn(ClaudeWriter(home), "Boasts", output=FAILING, exit=1).register("idle")
    page = open_page(serve().ready().url)

    expect(page.locator("#needs li:has(.flag) .title")).to_have_text(["Boasts"])
    page.locator("#needs").get_by_text("contradicted claim: tests").click()
    expect(page.locator(".row:target")).to_contain_text("All tests pass")


def test_seen_and_undo_work_with_scripts_off_and_the_empty_list_is_one_line(serve, open_page, home):
    finished(home, "One")
    page = open_page(serve().ready().url, java_script_enabled=False, viewport={"width": 360, "height": 700})

    seen_button(page, "One").click()
    expect(page.get_by_text("Nobody is waiting for you.")).to_be_visible()
    assert page.locator("#needs-section").bounding_box()["height"] <= 40
    page.get_by_role("button", name="Undo").click()
    expect(titles(page)).to_have_text(["One"])


def test_a_double_click_takes_one_entry_from_every_tab(serve, open_page, home):
    finished(home, "One", "Two", "Three")
    server = serve().ready()
    page = open_page(server.url)
    elsewhere = open_page(server.url)

    # The second click comes after the list has closed up, as a person's does.
    seen_button(page, "One").hover()
    page.mouse.down()
    page.mouse.up()
    expect(titles(page)).to_have_text(["Two", "Three"])
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    seen_button(page, "Three").click()
    expect(titles(page)).to_have_text(["Two"])
    expect(titles(elsewhere)).to_have_text(["Two"])
    expect(elsewhere).to_have_title("(1) Floor · watchfloor")
    assert [wait["display_name"] for wait in server.get("scene")["seen"]] == ["Three", "One"]


def test_the_focus_stays_in_the_list_through_seen_redraws_and_undo(serve, open_page, home):
    one, _, _ = finished(home, "One", "Two", "Three")
    page = open_page(serve().ready().url)

    seen_button(page, "Two").focus()
    page.keyboard.down("Enter")
    expect(seen_button(page, "Three")).to_be_focused()
    page.keyboard.down("Enter")  # It is held down, and repeats.
    page.keyboard.up("Enter")

    finish_again(one)
    expect(titles(page)).to_have_text(["Three", "One"])
    expect(seen_button(page, "Three")).to_be_focused()

    page.keyboard.press("Enter")
    expect(seen_button(page, "One")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#needs-title")).to_be_focused()

    page.keyboard.press("Tab")
    for count in (1, 2, 3):
        page.keyboard.press("Enter")
        expect(titles(page)).to_have_count(count)
    expect(seen_button(page, "Two")).to_be_focused()


def test_all_are_marked_and_brought_back_at_once_but_a_question_stays(serve, open_page, home):
    _, _, asking = finished(home, "One", "Two", "Asks")
    asking.register("waiting", waitingFor="permission prompt")
    page = open_page(serve().ready().url)

    page.get_by_role("button", name="Mark all as seen").click()
    expect(titles(page)).to_have_text(["Asks"])
    expect(page.locator(".undo span")).to_have_text("Seen: 2 agents")
    page.get_by_role("button", name="Undo").click()
    expect(titles(page)).to_have_text(["Asks", "One", "Two"])


def test_a_crash_that_was_seen_leaves_the_floor_and_can_be_brought_back(serve, open_page, home, sleeper):
    agent = ClaudeWriter(home)
    agent.prompt("Dies")
    agent.start("pytest")
    agent.register("busy", pid=sleeper.pid)
    page = open_page(serve().ready().url)
    sleeper.kill()

    expect(page.locator("#needs .mark")).to_contain_text("crashed")
    seen_button(page, "Dies").click()
    expect(page.locator(".card")).to_have_count(0)
    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".card")).to_have_count(1)
    expect(page.locator("#needs li")).to_have_attribute("data-attention", "crashed")


def test_a_click_that_the_server_does_not_get_says_so_and_keeps_the_entry(serve, open_page, home):
    finished(home, "One")
    server = serve().ready()
    page = open_page(server.url)
    server.process.terminate()
    server.process.wait()

    seen_button(page, "One").click()
    expect(page.get_by_role("alert")).to_have_text("Nothing has changed: the server does not answer.")
    expect(titles(page)).to_have_text(["One"])
    page.close()
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


def test_a_turn_notifies_once_for_all_tabs_and_not_again_on_reload_or_undo(serve, open_page, home):
    (old,) = finished(home, "Old")
    server = serve().ready()
    server.http.post("api/seen", json={"session": old.id})
    page = open_page(server.url)
    notified = []
    page.context.expose_function("recordNotification", lambda title: notified.append(title))
    page.context.add_init_script(RECORD_NOTIFICATIONS)
    page.reload()
    page.click("#notify")
    tabs = [page, another_tab(page), another_tab(page)]

    def wait_for(names):
        for tab in tabs:
            expect(titles(tab)).to_have_text(names)

    (new,) = finished(home, "New")
    wait_for(["New"])
    tabs[1].reload()
    server.http.post("api/seen", json={})
    wait_for([])
    for agent in (old, new):
        server.http.post("api/seen", json={"session": agent.id, "undo": True})
    for tab in tabs:
        expect(titles(tab)).to_have_count(2)

    finish_again(old)
    wait_for(["New", "Old"])
    # Playwright hears of a notification only while it is asked something.
    eventually(lambda: page.title() and len(notified) >= 2)
    assert notified == ["New: finished", "Old: finished"]


def test_the_menu_of_machines_narrows_the_list_and_what_is_marked(serve, open_page, open_console, home, far, url):
    finished(home, "Here")
    finished(far, "There", "There too")
    open_console(home=far).push(url, "box")
    server = serve("--team", url).ready()

    plain = open_page(f"{server.url}?machine=local", java_script_enabled=False)
    expect(titles(plain)).to_have_text(["Here"])
    expect(plain).to_have_title("(1) Floor · watchfloor")

    page = open_page(server.url)
    page.select_option("#machine", "box")
    expect(page.locator("#needs li:not([hidden]) .where")).to_have_text(["shop · main · box"] * 2)
    expect(page).to_have_title("(2) Floor · watchfloor")
    page.get_by_role("button", name="Mark all as seen").click()
    expect(titles(page)).to_have_count(0)
    expect(page.get_by_text("1 on other machines")).to_be_visible()
    page.select_option("#machine", "")
    expect(titles(page)).to_have_text(["Here"])


@pytest.mark.parametrize("scripts", [True, False])
def test_this_machines_own_name_narrows_the_floor_to_it(serve, open_page, open_console, home, far, url, scripts):
    finished(home, "Here")
    finished(far, "There")
    open_console(home=home).push(url, "desk")
    open_console(home=far).push(url, "box")

    page = open_page(f"{serve('--team', url).ready().url}?machine=desk", java_script_enabled=scripts)

    expect(titles(page)).to_have_text(["Here"])


def test_reading_a_session_marks_it_but_a_page_that_was_left_open_does_not(serve, open_page, home):
    (agent,) = finished(home, "One")
    server = serve().ready()
    floor = open_page(server.url)
    session = open_page(f"{server.url}session?id={agent.id}")
    expect(titles(floor)).to_have_count(0)

    finish_again(agent)
    expect(session.locator("main")).to_contain_text("Go on")
    expect(titles(floor)).to_have_count(1)

    def is_seen_after_a_key():
        session.keyboard.press("Shift")
        return server.get("scene")["cards"][0]["seen"]

    eventually(is_seen_after_a_key)


def test_the_marks_that_a_browser_kept_are_handed_to_the_server(serve, open_page, home):
    seen, seen_long_ago = finished(home, "Seen", "Has gone on")
    server = serve().ready()
    page = open_page(server.url)
    since = page.locator("#needs li").first.get_attribute("data-since")
    marks = json.dumps({seen.id: since, seen_long_ago.id: "2020-01-01T00:00:00Z"})
    page.evaluate("marks => localStorage.setItem('watchfloor.seen', marks)", marks)

    page.reload()
    expect(titles(page)).to_have_text(["Has gone on"])
    eventually(lambda: page.evaluate("localStorage.getItem('watchfloor.seen')") == "{}")
