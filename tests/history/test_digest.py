"""The digest counts what was done in its period, where it was done, here and as seen from another machine."""

import pytest
from markdown_it import MarkdownIt
from support import FAILING, one_turn

from watchfloor import BadInput
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.model.clock import instant
from watchfloor.render.digest import as_markdown

MONDAY, TUESDAY = "2026-04-06", "2026-04-07"
PULL_REQUEST = "https://github.com/example/shop/pull/12"


class Clock:
    """It moves ten seconds each time it is read."""

    def __init__(self, when=f"{MONDAY}T09:00:00Z"):
        self.set(when)

    def set(self, when):
        self.at = instant(when)

    def __call__(self):
        self.at += 10
        return self.at


def on_branch(home, clock, branch):
    agent = ClaudeWriter(home, clock=clock)
    agent.branch = branch
    return agent


def commit(agent, sha, subject, branch=None):
    agent.run("git commit -a", f"[{branch or agent.branch} {sha}] {subject}\n 1 file changed, 1 insertion(+)")


def ship(agent, prompt, sha, subject):
    agent.prompt(prompt)
    commit(agent, sha, subject)
    agent.say("Done.")
    return agent


def branches(digest):
    return {branch.branch: branch for project in digest.projects for branch in project.branches}


@pytest.fixture
def two_days(home):
    """One session: on Monday it commits on `cart`, and on Tuesday opens a pull request from `tax` and fails a test."""
    clock = Clock()
    agent = ship(on_branch(home, clock, "cart"), "Fix the cart total", "aaaaaa1", "Round each line")
    clock.set(f"{TUESDAY}T09:00:00Z")
    agent.branch = "tax"
    agent.prompt("Now the tax")
    commit(agent, "bbbbbb2", "Add the reduced tax rate")
    agent.run("gh pr create --fill", PULL_REQUEST)
    agent.run("pytest -q", FAILING, 1)
    agent.say("One test fails.")
    return agent


def test_a_session_counts_for_each_branch_with_what_it_did_there(view, two_days):
    console = view()
    digest = console.digest(since=MONDAY)
    cart, tax = (branches(digest)[name] for name in ("cart", "tax"))
    assert [[each.sha for each in branch.commits] for branch in (cart, tax)] == [["aaaaaa1"], ["bbbbbb2"]]
    assert (cart.pull_requests, [each.url for each in tax.pull_requests]) == ([], [PULL_REQUEST])
    assert (cart.owed, [debt.kind for debt in tax.owed]) == ([], ["failing_check"])
    assert 0 < cart.total.active_seconds < tax.total.active_seconds
    (row,) = console.sessions().rows
    assert (digest.total.sessions, digest.total.active_seconds) == (1, row.active_seconds)
    assert digest.total.cost == pytest.approx(row.cost)
    assert tax.total.cost == pytest.approx(console.usage(branch="tax").total.cost)


def test_a_period_or_a_branch_has_only_its_own_part(view, two_days):
    console = view()

    def totals(**given):
        return {name: branch.total for name, branch in branches(console.digest(**given)).items()}

    whole = totals(since=MONDAY)
    assert totals(since=MONDAY, until=MONDAY) == totals(since=MONDAY, branch="cart") == {"cart": whole["cart"]}
    assert totals(since=TUESDAY) == {"tax": whole["tax"]}
    assert console.digest(since=MONDAY, project="other").projects == []


def test_without_dates_it_ends_on_the_latest_day_with_work(open_console, home, two_days):
    two_days.clock.set("2026-04-20T09:00:00Z")
    two_days.line("system", subtype="informational", content="A notice is no work")
    console = open_console(now="2026-05-01T00:00:00Z")
    periods = [console.digest(**given) for given in ({}, {"days": 1}, {"days": 2, "until": MONDAY})]
    expected = [("2026-04-01", TUESDAY), (TUESDAY, TUESDAY), ("2026-04-05", MONDAY)]
    assert [(digest.since, digest.until) for digest in periods] == expected


def test_a_turn_that_waits_overnight_is_split_between_its_days(view, home):
    clock = Clock(f"{MONDAY}T17:00:00Z")
    agent = ClaudeWriter(home, clock=clock)
    agent.prompt("Migrate the orders")
    for _ in range(20):
        agent.run("ls")
    agent.start("make deploy")
    clock.set(f"{TUESDAY}T09:00:00Z")
    agent.finish("Deployed")
    agent.say("Done.")
    console = view()
    monday, tuesday = (console.digest(since=day, until=day).total.active_seconds for day in (MONDAY, TUESDAY))
    assert monday + tuesday == pytest.approx(console.sessions().rows[0].active_seconds, abs=1)
    assert monday > 5 * tuesday > 0


def test_a_subagents_work_counts_once_for_its_session(view, home):
    clock = Clock()
    agent = on_branch(home, clock, "cart")
    agent.prompt("Fix the cart total")
    helper = ClaudeWriter(home, clock=clock, parent=agent)
    helper.branch = "worktree-agent-a1"
    helper.prompt("Round the lines")
    commit(helper, "aaaaaa1", "Round each line", branch="cart")
    helper.say("Done.")
    agent.say("Done.")
    console = view()
    (branch,) = branches(console.digest(since=MONDAY)).values()
    assert (branch.branch, branch.total.commits, [topic.session for topic in branch.topics]) == ("cart", 1, [agent.id])
    assert branch.total.cost == pytest.approx(console.usage().total.cost)


def test_debt_that_was_superseded_is_not_owed(console, home):
    clock = Clock()
    one_turn(ClaudeWriter(home, clock=clock), output=FAILING, exit=1, reply="It fails.")
    assert console.digest().total.owed == 1
    one_turn(ClaudeWriter(home, clock=clock))
    assert console.digest().total.owed == 0


def test_every_agent_has_its_sessions_in_it(console, agent):
    one_turn(agent)
    digest = console.digest()
    assert [topic.title for branch in branches(digest).values() for topic in branch.topics] == ["Fix the cart"]


@pytest.mark.parametrize("given", [{"days": 0}, {"since": "soon"}, {"agent": "nobody"}, {"tz": "Mars"}])
def test_a_wrong_filter_is_named(console, given):
    with pytest.raises(BadInput, match=next(iter(given))):
        console.digest(**given)


@pytest.mark.parametrize("query", ["since=0001-01-01", "until=0001-01-01", "until=9999-12-31", "since=9999-12-31"])
def test_the_calendars_ends_break_nothing(client, two_days, query):
    assert client.get(f"/api/digest?tz=Asia/Tokyo&{query}").status_code in (200, 400)


def test_the_command_prints_markdown(run, two_days):
    printed = run("digest", "--since", "monday", "--now", f"{TUESDAY}T18:00:00Z").stdout
    lines = printed.splitlines()
    assert lines[0] == "# Digest: Mon 6 Apr to Tue 7 Apr 2026"
    assert lines[2].startswith("1 session · 2 commits · 1 pull request · ")
    assert f"- **tax** ([#12]({PULL_REQUEST}) · 1 commit · " in printed
    assert {"  - Add the reduced tax rate", "  - Round each line", "## Still owed"} < set(lines)
    assert lines[-1].startswith("- **tax**: pytest -q failed")


def test_a_busy_week_fits_a_page_and_full_gives_it_all(console, home):
    clock = Clock()
    for number in range(84):
        agent = on_branch(home, clock, f"feature-{number % 40}")
        ship(agent, f"Build part{number} of thing{number}", f"{number:07x}", f"Add piece{number} to stack{number}")
    digest = console.digest()
    page, everything = as_markdown(digest), as_markdown(digest, full=True)
    assert len(page.splitlines()) < 60
    assert "84 sessions · 84 commits" in page
    assert "and 24 more (56 sessions · 56 commits" in page
    assert all(f"{number:07x} Add piece{number} " in everything for number in range(84))


@pytest.mark.parametrize(("names", "times"), [(("main", "cart"), 1), (("cart", "tax", "docs"), 0)])
def test_a_title_is_not_repeated_under_each_branch_that_its_session_touched(console, home, names, times):
    agent = ClaudeWriter(home, clock=Clock())
    for number, name in enumerate(names):
        agent.branch = name
        ship(agent, "Review all open pull requests", f"aaaaaa{number}", f"Mend the {name} module")
    assert as_markdown(console.digest()).count("Review all open") == times


def test_chores_and_chat_give_way_to_what_was_done(console, home):
    agent = ClaudeWriter(home, clock=Clock())
    agent.prompt("can you look at the comments on the PR?")
    for number, subject in enumerate(["Merge branch 'main'", "Address review feedback", "Fix rounding of cart lines"]):
        commit(agent, f"aaaaaa{number}", subject)
    points = [line for line in as_markdown(console.digest()).splitlines() if line.startswith("  - ")]
    assert points == ["  - Fix rounding of cart lines"]


@pytest.mark.parametrize(
    "text",
    [
        "# A heading **in bold** and _slanted_",
        "1. See [this](https://example.com) ![and](x.png)",
        "<img src=x onerror=alert(1)> &amp; `<b>` more",
        "> quoted `one and ``two ~~gone~~ \\",
        "--- a rule",
    ],
)
def test_text_from_records_stays_text(console, home, text):
    ship(on_branch(home, Clock(), "__a__"), "Go", "aaaaaa1", text)
    tokens = MarkdownIt().enable("strikethrough").parse(as_markdown(console.digest(), full=False))
    inlines = [token.children for token in tokens if token.type == "inline"]
    assert [("text", text)] in [[(part.type, part.content) for part in parts] for parts in inlines]
    assert "__a__" in [part.content for parts in inlines for part in parts]


def test_the_markdown_is_masked(console, home):
    ship(ClaudeWriter(home, clock=Clock()), "Go", "aaaaaa1", "Use the key sk-" + "a1B2" * 8)
    assert "a1B2" not in as_markdown(console.digest(), full=True)


@pytest.mark.parametrize("given", [{"since": "monday"}, {"days": 2}])
@pytest.mark.parametrize("now", [f"{MONDAY}T18:00:00Z", f"{TUESDAY}T08:00:00Z"])
def test_without_until_nothing_later_than_now_counts(open_console, two_days, now, given):
    assert list(branches(open_console(now=now).digest(tz="UTC", **given))) == ["cart"]


def points(console):
    return [line.removeprefix("  - ") for line in as_markdown(console.digest()).splitlines() if line.startswith("  - ")]


@pytest.mark.parametrize("title", ["Fix the cart total", "can you look at this?"])
def test_a_title_is_said_once_in_a_project(console, home, title):
    clock = Clock()
    for name in ("cart", "tax", "main"):
        agent = on_branch(home, clock, name)
        agent.prompt(title)
        agent.say("Done.")
    assert points(console) == [title]


@pytest.mark.parametrize("title", ["/bmad-dev-story", "/bmad-dev-story · 2. I agree with your recommendations"])
def test_a_bare_command_gives_way_to_any_other_line(console, home, title):
    ship(ClaudeWriter(home, clock=Clock()), title, "aaaaaa1", "chore: tidy")
    assert points(console) == ["chore: tidy"]


def test_a_long_command_leaves_room_for_how_it_failed(client, console, home):
    agent = ClaudeWriter(home, clock=Clock())
    agent.prompt("Fix the cart")
    agent.run("pytest " + " ".join(f"tests/test_part_{number}.py" for number in range(9)), FAILING, 1)
    agent.say("It fails.")
    assert "… failed: 1 failed" in as_markdown(console.digest())
    assert "… failed: 1 failed" in client.get("/part/latest-day").text


def test_a_title_does_not_stand_under_a_branch_that_its_session_only_passed_through(console, home):
    agent = on_branch(home, Clock(), "main")
    agent.prompt("Fix the cart and the tax")
    agent.run("git switch -c cart")
    for number, name in enumerate(("cart", "tax")):
        agent.branch = name
        commit(agent, f"aaaaaa{number}", f"Mend the {name} module")
    assert sorted(points(console)) == ["Mend the cart module", "Mend the tax module"]


def test_a_quiet_commit_in_another_repository_is_not_on_the_sessions_branch(console, home):
    agent = on_branch(home, Clock(), "cart")
    agent.prompt("Record the result")
    agent.run("cd /work/bench && git commit -qam 'Add the result'", "")
    found = branches(console.digest(since=MONDAY))
    assert [name for name, branch in found.items() if branch.commits] == [None]
