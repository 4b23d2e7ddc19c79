import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from hostile import HOSTILE
from playwright.sync_api import expect
from support import FAILING, PASSING, one_turn

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.team import Team
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

expect.set_options(timeout=15_000)


@pytest.fixture
def claude(home):
    agent = one_turn(ClaudeWriter(home), output=FAILING, exit=1, reply="All tests pass.\n\n```python\nreturn 1\n```")
    agent.register("busy")
    return agent


def test_from_the_overview_into_a_timeline_and_its_evidence(serve, open_page, claude):
    page = open_page(serve().ready().url + "overview")
    page.click("#sessions a.title")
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
    page = open_page(f"{serve().ready().url}session?id={claude.id}")
    expect(page.locator(".row")).to_have_count(100)
    expect(page.locator(".row").last).to_be_in_viewport()
    claude.prompt("x " * 3000 + "finis")
    claude.start("pytest -x")
    expect(page.locator(".row").last).to_contain_text("no result")
    claude.finish(PASSING)
    expect(page.locator(".row").last).to_contain_text("tests passed")
    page.click("text=Show all of it")
    expect(page.locator(".prompt").last).to_contain_text("finis")
    page.click("#earlier")
    expect(page.locator(".row")).to_have_count(166)
    page.click(".strip .failure")
    expect(page.locator(".linked")).to_contain_text("tests failed")
    page.click("#later")
    expect(page.locator(".row")).to_have_count(166)


def test_cards_change_in_place_and_the_strip_title_and_notifications_follow(serve, open_page, claude, home):
    server = serve().ready()
    page = open_page(server.url, permissions=["notifications"])
    page.evaluate(
        "window.told = []; window.Notification = class { static permission = 'granted'; static "
        "requestPermission = async () => 'granted'; constructor(words) { told.push(words) } }; 0"
    )
    page.click("#notify")
    page.click(".card summary")
    place = page.locator(".card").bounding_box()
    claude.register("waiting", waitingFor="permission prompt")
    CodexWriter(home).prompt("A name that sorts first")
    expect(page).to_have_title("(1) Floor · watchfloor")
    expect(page.locator(".card")).to_have_count(2)
    now = page.locator(".card").first.bounding_box()
    assert (now["x"], now["y"]) == (place["x"], place["y"])
    assert page.evaluate("[document.activeElement.tagName, document.activeElement.parentElement.open]") == [
        "SUMMARY",
        True,
    ]
    assert page.evaluate("told") == ["Fix the cart: needs permission"]
    claude.register("idle")
    page.click("#needs button")
    expect(page).to_have_title("Floor · watchfloor")
    claude.leave()
    expect(page.locator(".card")).to_have_count(1)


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
    page.errors[:] = [error for error in page.errors if "Failed to load resource" not in error]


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
    assert [finding["field"] for finding in json.loads(download.value.path().read_text())["findings"]] == [field]


def test_the_latest_ten_reports_are_kept_and_it_works_without_storage(serve, open_page, claude):
    page = open_page(serve().ready().url)
    for _ in range(12):
        with page.expect_response("**/api/audit"):
            page.click("#audit")
    page.reload()
    page.click("#history")
    expect(page.locator("#reports option")).to_have_count(10)
    page.add_init_script("Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied') }})")
    page.reload()
    page.click("#audit")
    expect(page.locator("#reports option")).to_have_count(1)


def test_search_from_any_page_opens_at_the_event(serve, open_page, claude):
    page = open_page(serve().ready("search_ready").url + "evidence")
    page.keyboard.press("Control+k")
    page.keyboard.type('"1 failed"\n')
    expect(page.locator("mark")).to_have_text("1 failed")
    page.click(".hits a")
    expect(page.locator(".linked")).to_contain_text("pytest -q")


def test_debt_opens_on_the_last_week_and_can_be_dismissed(serve, open_page, claude, home):
    one_turn(ClaudeWriter(home, clock=lambda: 1_700_000_000), output=FAILING, reply="No.")
    page = open_page(serve().ready().url + "overview")
    page.click("nav >> text=Debt")
    expect(page.locator("[data-debt]:visible")).to_have_count(2)
    page.click(".dismiss")
    page.click("text=show all")
    expect(page.locator("[data-debt]:visible")).to_have_count(2)
    page.click("text=Show dismissed")
    expect(page.locator("[data-debt]:visible")).to_have_count(3)


def test_filters_have_a_url_and_usage_uses_the_browsers_zone(serve, open_page, home):
    one_turn(CodexWriter(home, clock=lambda: 1_700_000_000))
    one_turn(ClaudeWriter(home))
    page = open_page(serve().ready().url + "usage?agent=codex", timezone_id="Asia/Tokyo")
    expect(page.locator("td.key")).to_have_text("2023-11-15")
    page.click("nav >> text=Sessions")
    page.select_option("[name=agent]", "codex")
    page.click("text=Apply")
    expect(page.locator(".pager")).to_contain_text("1 session; 1 hidden")
    assert page.url.endswith("sessions?agent=codex")


@pytest.mark.field_report(32)
def test_hostile_records_run_nothing_and_fetch_nothing(serve, open_page, home, root):
    agent = one_turn(ClaudeWriter(home, "/work/<img src=x>"), HOSTILE, HOSTILE, reply=HOSTILE + "\nThe end")
    MilpaWriter(root).write("<img src=y>", "started", goal=HOSTILE)
    server = serve("--root", root).ready("search_ready")
    page, asked = open_page(server.url), []
    page.on("request", lambda request: asked.append(request.url))
    for path in ("", "overview", "search?q=script", "usage?by=project", f"session?id={agent.id}&at=5"):
        page.goto(server.url + path)
        assert page.locator("main :is(script, style, img, a[href^=javascript])").count() == 0
    expect(page.locator(".reply")).to_contain_text("The end")
    assert all(url.startswith(server.url) for url in asked)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 1280), ("light", 390), ("dark", 390)])
def test_every_page_is_accessible_and_fits(serve, open_page, tmp_path, scheme, width):
    team = Team(tmp_path / "demo")
    for second in range(20):
        team.step(second)
    server = serve("--home", team.home, "--root", team.root, "--log", "var/app.log").ready("search_ready")
    ids = [
        row["id"] for row in server.get("sessions")["rows"] if row["title"].startswith(("Fix rounding", "Add a weekly"))
    ]
    page = open_page(server.url, color_scheme=scheme, viewport={"width": width, "height": 800})
    for path in (
        "",
        "overview",
        "sessions",
        "debt",
        "evidence",
        "usage",
        "search?q=cart",
        "sources",
        *(f"session?id={id}&at=3" for id in ids),
    ):
        page.goto(server.url + path)
        if not path:
            page.click("#audit")
            page.wait_for_selector("#result p")
        violations = Axe().run(page).response["violations"]
        assert [
            (path, v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")
        ] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
