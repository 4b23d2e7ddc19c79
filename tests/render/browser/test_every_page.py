"""What holds on all pages: records stay text, and each page is accessible and fits its window."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from hostile import HOSTILE
from playwright.sync_api import expect
from support import one_turn

from watchfloor.demo.ledgers import MilpaWriter
from watchfloor.demo.team import Team
from watchfloor.demo.transcripts import ClaudeWriter

FLOOR = ""
LISTS = ("digest", "overview", "sessions", "debt", "flags", "evidence", "usage", "search?q=cart", "sources")
A_TRANSCRIPT_AND_A_LEDGER = ("Fix rounding", "Add a weekly")


def serious_violations(page):
    """Each rule of accessibility that the page badly breaks, with the first element that breaks it."""
    return {
        violation["id"]: violation["nodes"][0]["html"]
        for violation in Axe().run(page).response["violations"]
        if violation["impact"] in ("serious", "critical")
    }


@pytest.mark.field_report(32)
def test_hostile_records_run_nothing_and_fetch_nothing(serve, open_page, home, root):
    agent = ClaudeWriter(home, "/work/<img src=x>")
    one_turn(agent, prompt=HOSTILE, output=HOSTILE, reply=HOSTILE + "\nThe end")
    MilpaWriter(root).write("<img src=y>", "started", goal=HOSTILE)
    server = serve("--root", root).ready("search_ready")
    page = open_page(server.url)
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    session = f"session?id={agent.id}"
    for path in (FLOOR, "digest", "overview", "search?q=script", "usage?by=project", session, f"{session}&at=5"):
        page.goto(server.url + path)
        assert page.locator("main :is(script, style, img, a[href^=javascript])").count() == 0, path

    expect(page.locator(".reply")).to_contain_text("The end")
    assert all(url.startswith(server.url) for url in requested)


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_page_is_accessible_and_fits(serve, open_page, tmp_path, scheme, width):
    team = Team(tmp_path / "demo")
    for second in range(20):
        team.step(second)
    server = serve("--home", team.home, "--root", team.root, "--log", "var/app.log").ready("search_ready")
    sessions = [
        f"session?id={row['id']}&{view}"
        for row in server.get("sessions")["rows"]
        if row["title"].startswith(A_TRANSCRIPT_AND_A_LEDGER)
        for view in ("view=outcome", "at=3", "view=changes", "view=cost")
    ]
    page = open_page(server.url, color_scheme=scheme, viewport={"width": width, "height": 800})

    for path in (FLOOR, *LISTS, *sessions):
        page.goto(server.url + path)
        if path == FLOOR:
            page.click("#audit")
            page.wait_for_selector("#result p")
        expect(page.locator("[data-to-come]")).to_have_count(0)
        assert serious_violations(page) == {}, path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
