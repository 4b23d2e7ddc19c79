"""Finding another machine's session by what it produced, and keeping file paths at home."""

import subprocess

import pytest
from support import PASSING, WATCHFLOOR, eventually, one_turn
from team_database import sql

from watchfloor import BadInput
from watchfloor.config import load_config
from watchfloor.demo.transcripts import ClaudeWriter

SHA = "a1b2c3d4e5f60718293a4b5c6d7e8f9012345678"
PULL_REQUEST = "https://github.com/example/shop/pull/12"
TABLES = ("machines", "sessions", "evidence", "debt", "usage", "work")


def stored(url):
    return str([sql(url, f"SELECT t::text FROM {table} t") for table in TABLES])


@pytest.fixture
def author(home):
    """A session whose subagent edits, commits and opens a pull request, beside one that does none of that."""
    agent = ClaudeWriter(home)
    agent.prompt("Add the tax")
    helper = ClaudeWriter(home, parent=agent)
    helper.prompt("Write the module for the tax")
    helper.edit("shop/tax_100%.py")
    helper.run("git commit -a", f"[tax {SHA[:9]}] Add the tax\n 1 file changed, 1 insertion(+)")
    helper.run("gh pr create --fill", PULL_REQUEST)
    helper.say("Done.")
    agent.say("Done.")
    one_turn(ClaudeWriter(home))
    return agent


def test_the_filters_find_the_session_wherever_it_ran(view, author):
    console = view()

    def found(**given):
        listed = console.sessions(**given)
        assert (listed.total, listed.error) == (len(listed.rows), None)
        return [row.id for row in listed.rows]

    hits = [
        *({"file": path} for path in ("tax_100%.py", "shop/tax_100%.py", "/work/shop/shop/tax_100%.py")),
        *({"commit": sha} for sha in (SHA[:7], SHA[:9].upper(), SHA)),
        *({"pr": name} for name in ("12", "example/shop#12", PULL_REQUEST)),
        {"file": "tax_100%.py", "commit": SHA, "pr": "12"},
    ]
    misses = [
        *({"file": path} for path in ("100%.py", "hop/tax_100%.py", "%", "\0", "' OR true --")),
        {"commit": SHA[:7] + "ff"},
        *({"pr": name} for name in ("1", "other/shop#12")),
        {"file": "cart.py", "pr": "12"},
    ]
    assert [found(**given) for given in hits] == [[author.id]] * len(hits)
    assert [found(**given) for given in misses] == [[]] * len(misses)
    with pytest.raises(BadInput, match="not a hash"):
        console.sessions(commit="abc")


def test_a_row_says_what_it_produced_wherever_it_ran(view, author):
    (row,) = view().sessions(pr="12").rows
    assert (row.files_changed, row.commits, row.pull_requests) == (1, 1, [PULL_REQUEST])
    assert row.cost > 0


def test_usage_names_a_session_wherever_it_ran(view, author):
    rows = view().usage(by="session").rows
    named = {(row.title, row.source, row.parent) for row in rows}
    assert {("Add the tax", "claude-code", None), ("Write the module for the tax", "claude-code", author.id)} < named


def test_a_following_machine_sends_a_session_again_when_only_its_subagent_has_worked(
    open_console, url, home, cache, far, stack
):
    agent = one_turn(ClaudeWriter(home))
    helper = one_turn(ClaudeWriter(home, parent=agent))
    words = [WATCHFLOOR, "push", "--home", home, "--cache", cache, "--to", url, "--machine", "box", "--follow"]
    pusher = subprocess.Popen(list(map(str, words)), stderr=subprocess.DEVNULL)
    stack.callback(lambda: (pusher.kill(), pusher.wait()))
    viewer = open_console(home=far, team=url)
    eventually(lambda: viewer.sessions(file="cart.py").total, 60)
    helper.edit("shop/tax.py")
    assert [row.id for row in eventually(lambda: viewer.sessions(file="tax.py").rows)] == [agent.id]


def test_a_subject_and_a_path_are_masked_and_a_long_path_is_still_found(open_console, url, far):
    secret = "sk-" + "a1B2" * 8
    agent = ClaudeWriter(far)
    agent.prompt("Go")
    agent.edit(f"{secret}/{'deep/' * 100}cart.py")
    agent.run("git commit -a", f"[main {SHA[:7]}] Use {secret}\n 1 file changed")
    agent.say("Done.")
    open_console(home=far).push(url, "box")
    assert "a1B2" not in stored(url)
    assert open_console(team=url).sessions(file="deep/cart.py", commit=SHA).total == 1


def test_paths_can_be_kept_at_home_and_those_sent_before_are_withdrawn(open_console, url, far, tmp_path):
    gone = one_turn(ClaudeWriter(far))
    for _ in range(2):
        agent = ClaudeWriter(far)
        agent.prompt("Go")
        agent.edit("merger/plan.py")
        agent.run("pytest merger/plan.py", PASSING)
        agent.edit("merger/plan.py", "new", "newer")
        agent.say("All tests pass.")
    agent.prompt("Go on")
    agent.call("Edit", file_path="/work/shop/merger/plan.py", old_string="a", new_string="b")
    open_console(home=far).push(url, "box")
    assert all(name in stored(url) for name in ("plan.py", "shop/cart.py"))

    gone.path.unlink()
    (config := tmp_path / "watchfloor.toml").write_text("push_paths = false")
    open_console(home=far, config=load_config(config)).push(url, "box")
    assert not any(name in stored(url) for name in ("plan.py", "cart.py"))
    assert [row.files_changed for row in open_console(team=url).sessions().rows] == [1, 1, 1]
