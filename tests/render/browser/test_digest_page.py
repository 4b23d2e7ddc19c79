"""The Digest page, the Floor's digest, and the top bar on a phone."""

from playwright.sync_api import expect
from support import FAILING, one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter

PULL_REQUEST = "https://github.com/example/shop/pull/12"


def ship(agent, subject="Round <b>each</b> line"):
    agent.prompt("Fix the cart total")
    agent.run("git commit -a", f"[{agent.branch} a1b2c3d] {subject}\n 1 file changed, 1 insertion(+)")
    agent.run("gh pr create --fill", PULL_REQUEST)
    agent.say("Done.")
    return agent


def test_it_leads_to_the_work_and_copies_what_the_command_prints(serve, open_page, home, run):
    clock = ticking()
    agent = ship(ClaudeWriter(home, clock=clock))
    one_turn(ClaudeWriter(home, clock=clock), output=FAILING, exit=1, reply="It fails.")
    page = open_page(serve().ready().url + "digest", permissions=["clipboard-read", "clipboard-write"])
    expect(page.get_by_role("link", name="#12")).to_have_attribute("href", PULL_REQUEST)
    expect(page.locator(".digest .owing")).to_have_text("Failing check")

    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == run("digest").stdout

    page.get_by_role("link", name="Round <b>each</b> line").click()
    assert f"id={agent.id}&at=" in page.url


def test_its_links_step_through_periods_and_keep_the_filters(serve, open_page, home):
    ship(ClaudeWriter(home, clock=ticking()))
    server = serve("--now", "2023-11-15T12:00:00Z").ready()
    page = open_page(server.url + "digest?project=shop", timezone_id="UTC")
    page.get_by_role("link", name="Today").click()
    expect(page.locator("main")).to_contain_text("No work was recorded")
    page.get_by_role("link", name="Earlier").click()
    expect(page.locator("h2")).to_have_text("Tuesday 14 November 2023")
    expect(page.locator(".digest h3")).to_have_text("shop")
    assert "project=shop" in page.url


def test_the_floor_shows_the_latest_day_with_what_the_last_agent_did(serve, open_page, home, sleeper):
    agent = ClaudeWriter(home)
    agent.prompt("Go")
    agent.register("busy", pid=sleeper.pid)
    page = open_page(serve().ready().url)
    expect(page.locator("#latest")).to_be_hidden()

    ship(agent, "Round each line")
    sleeper.kill()
    sleeper.wait()
    agent.leave()
    expect(page.locator("#latest-day")).to_contain_text("Round each line", timeout=20_000)
    assert "Round each line" in page.request.get(page.url).text()


def test_the_top_bar_fits_a_small_phone_in_two_rows(serve, open_page, home):
    ship(ClaudeWriter(home, clock=ticking()))
    page = open_page(serve().ready().url + "digest", viewport={"width": 320, "height": 640})
    boxes = [link.bounding_box() for link in page.locator(".top nav a").all()]
    assert (len(boxes), len({box["y"] for box in boxes}), len({box["height"] for box in boxes})) == (8, 2, 1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_the_markdowns_lines_come_first_and_a_title_stands_once(serve, open_page, home):
    clock = ticking()
    for _ in range(3):
        agent = ClaudeWriter(home, clock=clock)
        agent.prompt("can you look at this?")
        agent.say("Done.")
    ship(ClaudeWriter(home, clock=clock), "Round each line")
    page = open_page(serve().ready().url + "digest")
    expect(page.locator(".digest li a:visible")).to_have_text(["Fix the cart total", "Round each line"])
    page.click(".digest summary")
    expect(page.locator(".digest details a")).to_have_text(["can you look at this?", "session 2", "session 3"])


def test_an_idle_floor_offers_no_audit_until_a_card_comes(serve, open_page, home):
    ship(ClaudeWriter(home, clock=ticking()))
    page = open_page(serve().ready().url)
    expect(page.locator("#latest-day")).to_be_visible()
    expect(page.locator("#audit")).to_be_hidden()
    ClaudeWriter(home).prompt("Go")
    expect(page.locator("#audit")).to_be_visible(timeout=20_000)


def test_a_phone_keeps_a_sessions_lines_apart_from_its_commits(serve, open_page, home):
    agent = ClaudeWriter(home, clock=ticking())
    one_turn(agent)
    ship(agent)
    page = open_page(serve().ready().url + "sessions", viewport={"width": 390, "height": 800})
    files, commits = (page.locator(f".produced .{name}").bounding_box() for name in ("files", "sub"))
    assert commits["x"] - (files["x"] + files["width"]) >= 8


def test_many_pull_requests_leave_room_for_titles_on_half_a_screen(serve, open_page, home):
    agent = ClaudeWriter(home, clock=ticking())
    one_turn(agent)
    ship(agent)
    for number in range(4):
        agent.run("gh pr create --fill", f"{PULL_REQUEST}34{number}")
    page = open_page(serve().ready().url + "sessions", viewport={"width": 900, "height": 800})
    title, produced = (page.locator(f"td.{name}").bounding_box() for name in ("grow", "produced"))
    assert title["width"] > 1.5 * produced["width"]
