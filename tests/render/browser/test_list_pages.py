"""The pages that list things: search, debt, sessions and usage."""

from playwright.sync_api import expect
from support import FAILING, LONG_AGO, PASSING, one_turn, ticking

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def test_search_from_any_page_opens_at_the_event(serve, open_page, claude):
    page = open_page(serve().ready("search_ready").url + "evidence")
    page.keyboard.press("Control+k")
    page.keyboard.type('"1 failed"\n')
    expect(page.locator(".hits mark")).to_have_text("1 failed")

    page.click(".hits a")
    expect(page.locator(".linked")).to_contain_text("pytest -q")


def test_a_pasted_error_comes_first_and_results_have_a_count_and_a_way_back(serve, open_page, home):
    clock = ticking()
    ClaudeWriter(home, clock=clock).prompt("It says fatal: not a git repository")
    newer = ClaudeWriter(home, clock=clock)
    for number in range(44):
        newer.prompt(f"A repository is not fatal to git, take {number}.")
    page = open_page(serve().ready("search_ready").url + "search?q=fatal: not a git repository")
    hits = page.locator(".hits li")
    expect(hits.first).to_contain_text("It says fatal: not a git repository")
    expect(hits.nth(1)).to_contain_text("With the words apart")
    expect(page.locator("#count")).to_have_text("45 hits")
    expect(page.locator("[rel=prev]")).to_have_count(0)

    page.click("[rel=next]")
    expect(hits.first).to_contain_text("take 24.")
    page.click("[rel=next]")
    expect(hits).to_have_count(5)
    page.click("[rel=prev]")
    expect(hits.first).to_contain_text("take 24.")
    page.click("[rel=prev]")
    expect(hits.first).to_contain_text("It says fatal")


def test_debt_opens_on_all_that_is_owed_newest_first_and_can_be_dismissed(serve, open_page, claude, home):
    one_turn(ClaudeWriter(home, clock=lambda: LONG_AGO), "Fix the old till", output=FAILING, reply="No.")
    undated = one_turn(ClaudeWriter(home), "Fix the undated till", output=FAILING, reply="No.")
    undated.path.write_text(undated.path.read_text().replace('"timestamp"', '"unknown"'))
    page = open_page(serve().ready().url + "overview")
    shown = page.locator("[data-debt]:visible")
    page.click("#debt >> text=All 4")
    expect(shown).to_contain_text(["Fix the cart", "Fix the cart", "Fix the old till", "Fix the undated till"])
    expect(page.locator("[name=since]")).to_have_value("")

    page.click(".dismiss")
    page.reload()
    expect(shown).to_have_count(3)

    page.click("text=Show dismissed")
    expect(shown).to_have_count(4)


def test_debt_can_be_paged_filtered_and_cleared(serve, open_page, home):
    clock = ticking()
    for _ in range(101):
        one_turn(ClaudeWriter(home, clock=clock), output=FAILING, reply="No.")
    page = open_page(serve().ready().url + "overview")
    shown = page.locator("[data-debt]")
    page.click("#debt >> text=All 101")
    page.click(".pager >> text=Next")
    expect(shown).to_have_count(1)

    page.select_option("[name=kind]", label="Open todos")
    page.click("text=Apply")
    expect(page.locator("main")).to_contain_text("No debt matches.")

    page.click("text=Clear")
    expect(page.locator(".pager")).to_contain_text("1–100 of 101 items")


def test_superseded_debt_is_folded_away_and_leads_to_the_later_pass(serve, open_page, home):
    clock = ticking()
    one_turn(ClaudeWriter(home, clock=clock), "Break the cart", output=FAILING, reply="No.")
    one_turn(ClaudeWriter(home, clock=clock), "Mend the cart")
    page = open_page(serve().ready().url + "debt")
    expect(page.locator("main")).to_contain_text("Nothing is left owing.")
    expect(page.locator(".pager")).not_to_contain_text("hidden")

    page.click("text=show 1 superseded item")
    page.click("[data-debt] .item")
    expect(page.locator("h1")).to_have_text("Break the cart")
    expect(page.locator(".owing")).to_have_count(0)

    page.click("text=1 item superseded by later sessions")
    page.click(".folded .sub a")
    expect(page.locator("h1")).to_have_text("Mend the cart")
    expect(page.locator(".linked .output")).to_contain_text(PASSING)


def test_filters_have_a_url_and_usage_uses_the_browsers_zone(serve, open_page, home):
    one_turn(CodexWriter(home, clock=lambda: LONG_AGO))
    one_turn(ClaudeWriter(home))
    page = open_page(serve().ready().url + "usage?agent=codex", timezone_id="Asia/Tokyo")
    expect(page.locator("td.key")).to_have_text("2023-11-15")  # In UTC it is still the 14th.

    page.click("nav >> text=Sessions")
    page.select_option("[name=agent]", "codex")
    page.click("text=Apply")
    expect(page.locator(".pager")).to_contain_text("1 session; 1 hidden")
    assert page.url.endswith("sessions?agent=codex")


LONG_BRANCH = "feature/PAY-1234-round-the-totals-before-the-tax-is-added"


def two_projects(home):
    for folder, branch in [("/work/shop", LONG_BRANCH), ("/work/shop", "main"), ("/work/api", "routes")]:
        agent = ClaudeWriter(home, folder)
        agent.branch = branch
        one_turn(agent)


def test_the_branch_menu_narrows_with_the_project_and_shows_whole_names(serve, open_page, home):
    two_projects(home)
    page = open_page(serve().ready().url + "sessions")
    menu = page.locator("[name=branch]")
    page.select_option("[name=branch]", "routes")

    page.select_option("[name=project]", "shop")
    expect(menu.locator("option")).to_have_text(["any", LONG_BRANCH, "main"])
    expect(menu).to_have_value("")

    menu.select_option(LONG_BRANCH)
    page.click("text=Apply")
    expect(page.locator(".pager")).to_contain_text("1 session;")
    expect(menu.locator("option")).to_have_text(["any", LONG_BRANCH, "main"])
    assert menu.bounding_box()["width"] > 300


def test_after_back_the_form_matches_the_list(serve, open_page, home):
    two_projects(home)
    page = open_page(serve().ready().url + "sessions?project=shop")
    page.select_option("[name=project]", "api")
    page.select_option("[name=branch]", "routes")
    page.fill("[name=since]", "2020-01-01")
    page.click("text=Apply")
    expect(page.locator(".pager")).to_contain_text("1 session;")

    def expect_the_first_form():
        expect(page.locator(".pager")).to_contain_text("2 sessions;")
        expect(page.locator("[name=project]")).to_have_value("shop")
        expect(page.locator("[name=branch] option")).to_have_text(["any", LONG_BRANCH, "main"])
        expect(page.locator("[name=since]")).to_have_value("")

    page.go_back()
    expect_the_first_form()

    # A browser may also keep the page alive and show it again, which Playwright turns off.
    page.select_option("[name=project]", "api")
    page.select_option("[name=branch]", "routes")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect_the_first_form()


def test_an_unknown_agent_is_an_error_on_a_page_a_route_and_a_command(serve, open_page, home, run):
    one_turn(ClaudeWriter(home))
    server = serve().ready()
    page = open_page(server.url + "sessions?agent=claude")
    expect(page.locator("main")).to_contain_text("agent: expected one of claude-code")
    page.errors.clear()  # The browser logs the status 400.

    for route in ("usage", "flags"):
        assert server.http.get(f"api/{route}?agent=claude").status_code == 400
    assert run("sessions", "--agent", "claude").returncode == 2


def test_a_session_found_under_a_lesser_branch_shows_that_it_has_others(serve, open_page, home):
    agent = one_turn(one_turn(ClaudeWriter(home, clock=ticking())))
    agent.branch = "hotfix"
    one_turn(agent)
    page = open_page(serve().ready().url + "sessions?branch=hotfix")
    expect(page.locator("tbody .grow .sub")).to_contain_text("shop · main and 1 more")
    expect(page.get_by_title("Also on hotfix")).to_be_visible()

    page.click("tbody a.title")
    expect(page.locator("#heading .sub")).to_contain_text("shop · main and 1 more · claude-sonnet-4-5")
