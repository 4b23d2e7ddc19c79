"""A session's Changes view, and what its outcome says of the same changes."""

import pytest
from hostile import HOSTILE
from playwright.sync_api import expect
from support import FAILING, PASSING, eventually, ticking

from watchfloor.demo.transcripts import ClaudeWriter

CART = "def total(prices):\n    return sum(prices)\n"
PULL_REQUEST = "https://git.example.test/acme/shop/pull/7"
LONG_FILE = "".join(f"rate_{number} = {number}\n" for number in range(400))


@pytest.fixture
def author(home):
    """Its first turn edits the cart twice, tests and commits. Its second adds a file that nothing checks."""
    agent = ClaudeWriter(home, clock=ticking())
    agent.files = {"shop/cart.py": CART}
    agent.prompt("Round the total")
    agent.edit("shop/cart.py", "sum(prices)", "round(sum(prices))")
    agent.edit("shop/cart.py", "round(sum(prices))", "round(sum(prices), 2)")
    agent.run("pytest -q", PASSING)
    agent.run("git commit -am 'Round the total'", "[main 4f2a9c1] Round the total")
    agent.open_pull_request(PULL_REQUEST)
    agent.say("It is rounded.")
    agent.prompt("Add the tax")
    agent.create("shop/tax.py", "RATE = 0.2\n")
    agent.say("It is added.")
    return agent


@pytest.fixture
def open_view(serve, open_page):
    def open_view(agent, view="changes"):
        page = open_page(f"{serve().ready().url}session?id={agent.id}&view={view}")
        expect(page.locator("#stream")).not_to_have_text("connecting")
        return page

    return open_view


def file_of(page, path):
    return page.locator(f'.file[data-key="{path}"]')


def test_the_outcome_has_the_figures_and_leads_to_each_file_commit_and_pull_request(open_view, author):
    page = open_view(author, "outcome")
    expect(page.locator(".figures dt")).to_have_text(["Time at work", "Cost", "Files", "Commits", "Pull requests"])
    expect(page.locator('.figures [data-key="Files"] dd')).to_have_text("2 +2 -1")
    expect(page.locator('.figures [data-key="Cost"] a')).to_have_text("$0.01")
    expect(page.locator(f'#pull-requests a[href="{PULL_REQUEST}"]')).to_be_visible()

    page.click("#commits >> text=Round the total")
    expect(page.locator(".linked")).to_contain_text("git commit")
    page.go_back()
    page.click(".changed >> text=tax.py")
    expect(file_of(page, "shop/tax.py").locator(".added")).to_be_in_viewport()


def test_each_file_has_its_net_diff_its_check_and_the_way_to_its_edits(open_view, author):
    page = open_view(author)
    cart = file_of(page, "shop/cart.py")
    expect(cart.locator(".removed")).to_have_text(["return sum(prices)"])
    expect(cart.locator(".added")).to_have_text(["return round(sum(prices), 2)"])
    expect(cart.locator(".added .k")).to_have_text("return")
    expect(cart.locator("summary")).to_contain_text("tests passed")
    expect(file_of(page, "shop/tax.py").locator("summary")).to_contain_text("no check since")
    expect(page.locator(".assurance")).to_have_text("No check passed after the last edit of 1 source file.")

    expect(cart.locator(".edits a")).to_have_count(2)
    cart.locator(".edits a").last.click()
    expect(page.locator(".linked .diff .removed")).to_have_text("-round(sum(prices))")
    page.go_back()
    cart.locator(".covered a").click()
    expect(page.locator(".linked .output")).to_contain_text(PASSING)


def test_it_can_be_narrowed_to_one_turn(open_view, author):
    page = open_view(author)
    page.get_by_label("Which turn").select_option(label="Turn 2, 1 file: Add the tax")
    expect(page.locator(".file .path")).to_have_text(["shop/tax.py"])
    expect(page.locator("#commits")).to_have_count(0)

    page.get_by_label("Which turn").select_option(label="All turns")
    expect(page.locator(".file")).to_have_count(2)


def test_what_is_not_exact_says_why_and_weakened_tests_are_noted(open_view, home):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("Get it green")
    agent.run("pytest -q", FAILING, 1)
    agent.edit("tests/test_cart.py", "def test_total():", "@pytest.mark.skip\ndef test_total():")
    agent.run("sed -i s/a/b/ shop/cart.py")
    agent.run("pytest -q", "2 passed, 1 skipped in 0.05s")
    agent.say("It is green.")
    page = open_view(agent)

    expect(page.locator(".weakened")).to_contain_text("tests/test_cart.py")
    expect(file_of(page, "tests/test_cart.py").locator("summary")).to_contain_text("Tests weakened")
    cart = file_of(page, "shop/cart.py")
    expect(cart.locator("summary")).to_contain_text("not exact")
    cart.locator("summary").click()
    expect(cart.locator(".reason")).to_contain_text("command")
    expect(cart.locator(".edits")).to_contain_text("by a command")


def test_a_formatter_that_ran_after_the_edits_is_told_of(client, author):
    address = f"/part/file?id={author.id}&path=shop/tax.py"
    assert "formatter" not in client.get(address).text
    author.run("ruff format .", "1 file reformatted")
    assert eventually(lambda: "A formatter ran afterwards" in client.get(address).text)


def test_a_long_diff_loads_on_request_and_follows_the_session_and_back_returns_to_it(open_view, author):
    author.prompt("Add the rates")
    author.create("shop/rates.py", LONG_FILE)
    page = open_view(author)
    rates = file_of(page, "shop/rates.py")
    expect(rates.locator("summary")).to_contain_text("+400")
    expect(rates.locator(".patch")).to_have_count(0)
    file_of(page, "shop/cart.py").locator("summary").click()
    rates.locator("summary").click()
    expect(rates.locator(".added")).to_have_count(400)

    author.edit("shop/rates.py", "rate_399 = 399", "rate_399 = 0")
    expect(rates.locator(".added").last).to_have_text("rate_399 = 0")
    expect(file_of(page, "shop/cart.py").locator(".patch")).to_be_hidden()

    link = file_of(page, "shop/tax.py").locator(".edits a")
    link.click()
    expect(page.locator(".linked")).to_contain_text("tax.py")
    page.go_back()
    expect(rates.locator(".added")).to_have_count(400)
    expect(link).to_be_in_viewport()


def test_a_chat_has_no_changes_until_its_first_edit(open_view, home):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("What is a cart?")
    agent.say("A list of things to buy.")
    page = open_view(agent, "outcome")
    expect(page.locator(".views a")).to_have_text(["Outcome", "Transcript", "Cost"])
    expect(page.locator("#view h2")).to_have_count(0)

    agent.prompt("Write one")
    agent.create("shop/cart.py", CART)
    expect(page.locator(".views a")).to_have_text(["Outcome", "Transcript", "Changes", "Cost"])
    expect(page.locator(".changed .path")).to_have_text(["shop/cart.py"])


def test_hostile_paths_and_code_stay_text(open_view, home):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt(HOSTILE)
    for path in ('"><img src=x>&a=b#c.html', "plain"):
        agent.create(path, f"{HOSTILE}\n{LONG_FILE}")
    page = open_view(agent)
    for summary in page.locator(".file > summary").all():
        summary.click()
    expect(page.locator(".patch")).to_have_count(2)
    expect(page.locator("main :is(script, style, img)")).to_have_count(0)


def test_the_page_itself_waits_for_no_patch(client, author):
    for view in ("outcome", "changes"):
        assert "Reading the changes" in client.get(f"/session?id={author.id}&view={view}").text
        assert "Reading the changes" not in client.get(f"/part/view?id={author.id}&view={view}").text
    assert client.get(f"/part/file?id={author.id}&path=cart.py").status_code == 404


def test_many_files_are_a_list_that_opens_at_once_and_the_outcome_names_the_main_ones(open_view, home):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("Write it all")
    for number in range(20):
        agent.create(f"docs/page{number}.md", "A line\n" * 5)
    agent.create("shop/cart.py", CART)
    page = open_view(agent, "outcome")
    expect(page.locator(".changed .path")).to_have_count(16)
    expect(page.locator(".changed .path").last).to_have_text("shop/cart.py")

    page.click("text=Review all 21")
    expect(page.locator(".file")).to_have_count(21)
    expect(page.locator(".patch")).to_have_count(0)
    page.click("text=Open all")
    expect(page.locator(".file[open] .patch")).to_have_count(21)
    page.click("text=Close all")
    expect(page.locator(".file[open]")).to_have_count(0)


def test_changes_that_could_not_be_fetched_are_asked_for_again(open_view, author):
    page = open_view(author)
    page.route("**/part/view?*", lambda route: route.abort())
    page.reload()
    expect(page.locator("#view .failure")).to_contain_text("could not be loaded")

    page.unroute("**/part/view?*")
    expect(page.locator(".file")).to_have_count(2)
    expect(page.locator(".failure")).to_have_count(0)
    assert all("ERR_FAILED" in error for error in page.errors)
    page.errors.clear()
