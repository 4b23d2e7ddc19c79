"""What sessions produced: the fields of their rows, and finding a session by a file, a commit or a pull request."""

import json

import pytest
from histories import copy_history
from support import row_of, ticking
from writers import WRITERS

from watchfloor import BadInput
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

PULL = "https://github.com/example/shop/pull/12"


def started(home, writer=ClaudeWriter, **options):
    agent = writer(home, **{"clock": ticking(), **options})
    agent.prompt("Fix the cart")
    return agent


def counts(console, agent):
    row = row_of(console, agent.id)
    return row.files_changed, row.lines_added, row.lines_removed


def found(console, **given):
    return [row.id for row in console.sessions(**given).rows]


@pytest.mark.parametrize("kind", sorted(WRITERS))
def test_a_row_says_what_was_produced_and_each_thing_finds_it(console, home, kind):
    agent = started(home, WRITERS[kind])
    agent.edit("shop/cart.py", "a = 1", "a = 2")
    agent.run("git commit -am Cart", "[cart 1a2b3c4d] Cart\n 1 file changed")
    agent.run("gh pr create --fill", f"Creating pull request\n{PULL}\n")
    bystander = started(home, WRITERS[kind])
    bystander.run("cat shop/cart.py notes.txt", f"[cart 1a2b3c4d] Cart\n{PULL}")

    row = row_of(console, agent.id)
    assert (*counts(console, agent), row.commits, row.pull_requests) == (1, 1, 1, 1, [PULL])
    assert (row_of(console, bystander.id).commits, row_of(console, bystander.id).pull_requests) == (0, [])
    for given in ({"file": "cart.py"}, {"file": "/work/shop/shop/cart.py"}, {"commit": "1a2b3c4"}, {"pr": "12"}):
        assert found(console, **given) == [agent.id], given


@pytest.mark.parametrize(
    ("name", "finding", "missing"),
    [
        (
            "file",
            ["src/cart.py", "./src/cart.py", "src\\cart.py", "cart.py:12:5", " cart.py "],
            ["art.py", "x/cart.py"],
        ),
        ("commit", ["1A2B3C4", "1a2b3c4d" + "0" * 32, "https://example.com/a/commit/1a2b3c4d"], ["1a2b3c4e"]),
        ("pr", [PULL, f"{PULL}/files#r1", "#12", "Example/Shop#12"], ["1", "120", PULL.replace("shop", "hop")]),
    ],
)
def test_a_filter_takes_what_people_paste(console, home, name, finding, missing):
    agent = started(home)
    agent.edit("src/cart.py")
    agent.run("git commit -am Cart && gh pr create --fill", f"[cart 1a2b3c4d] Cart\n{PULL}")
    assert [text for text in finding if found(console, **{name: text}) != [agent.id]] == []
    assert [text for text in missing if found(console, **{name: text})] == []


@pytest.mark.parametrize("given", [{"commit": "1a2b3c"}, {"commit": "main"}, {"pr": "soon"}, {"file": "src/"}])
def test_a_filter_that_names_nothing_is_refused(console, given):
    with pytest.raises(BadInput, match=f"^{next(iter(given))}: "):
        console.sessions(**given)


def test_counts_are_net(console, home):
    agent = started(home)
    agent.edit("cart.py", "a = 1", "a = 2\nb = 3")
    assert counts(console, agent) == (1, 2, 1)
    agent.edit("cart.py", "a = 2", "a = 4")
    assert counts(console, agent) == (1, 2, 1)
    agent.edit("cart.py", "a = 4\nb = 3", "a = 1")
    assert counts(console, agent) == (0, 0, 0)
    assert found(console, file="cart.py") == [agent.id]


def test_an_overwrite_counts_its_patch_and_a_failed_edit_nothing(console, home):
    agent = started(home)
    agent.call("Write", file_path="/work/shop/cart.py", content="a\nb\nc\n")
    patch = [{"lines": [" a", "-x", "-y", "+b", " c"]}]
    agent.result("Updated", type="update", filePath="/work/shop/cart.py", structuredPatch=patch)
    agent.call("Edit", file_path="/work/shop/tax.py", old_string="a", new_string="b")
    agent.result("<tool_use_error>String not found</tool_use_error>", failed=True)
    assert counts(console, agent) == (1, 1, 2)


def test_files_that_commands_touch_count_but_logs_and_probes_do_not(console, home):
    agent = started(home)
    agent.run("cd src && sed -i s/a/b/ cart.py && rm ../old.py && pytest > /tmp/test.log 2>/dev/null")
    agent.call("Write", file_path="/work/shop/probes/try.py", content="print(1)\n")
    agent.result("Created")
    assert counts(console, agent) == (3, 1, 0)
    agent.run("rm -r probes build")
    assert counts(console, agent) == (2, 0, 0)
    assert found(console, file="/work/shop/src/cart.py") == found(console, file="/work/shop/old.py") == [agent.id]


def test_a_renamed_file_counts_once_and_is_found_by_both_names(console, home):
    agent = started(home)
    agent.edit("cart.py", "a", "b")
    agent.run("git mv cart.py basket.py && mv docs manual")
    agent.edit("basket.py", "b", "c")
    assert counts(console, agent) == (1, 1, 1)
    assert found(console, file="cart.py") == found(console, file="basket.py") == [agent.id]


def test_a_subagents_work_counts_above_it_and_copied_history_does_not(console, home):
    clock = ticking()
    parent = started(home, clock=clock)
    parent.edit("cart.py", "a", "b")
    parent.run("git commit -am Cart && gh pr create --fill", f"[cart 1a2b3c4] Cart\n{PULL}")
    parent.say("Done.")
    fork = ClaudeWriter(home, clock=clock)
    copy_history(parent, fork)
    child = started(home, parent=parent, clock=clock)
    child.edit("cart.py", "b", "c")
    child.run("git commit -a --amend --no-edit", "[cart 5e6f7a8] Cart")
    fork.prompt("Now the tax")
    fork.line("pr-link", prUrl=PULL)
    fork.edit("tax.py")

    assert (counts(console, parent), row_of(console, parent.id).commits) == ((1, 1, 1), 2)
    row = row_of(console, fork.id)
    assert (row.files_changed, row.commits, row.pull_requests, row.active_seconds) == (1, 0, [], 3)
    assert found(console, commit="5e6f7a8") == found(console, file="cart.py") == found(console, pr=PULL) == [parent.id]
    assert len(found(console, commit="5e6f7a8", subagents=True)) == 2


def test_the_agents_own_notes_of_pull_requests_count_once_and_comments_not_at_all(console, home):
    claude = started(home)
    for action, number in (("commented", 7), ("created", 12)):
        claude.start("./ship")
        claude.result("", gitOperation={"pr": {"action": action, "url": PULL.replace("12", str(number))}})
    claude.line("pr-link", prUrl=PULL)
    claude.line("pr-link", prUrl="javascript:alert(1)")
    claude.call("mcp__github__create_pull_request", title="Tax")
    claude.result(json.dumps({"body": f"After {PULL}", "html_url": f"{PULL}3"}))
    codex = started(home, CodexWriter)
    codex.say(f'See {PULL}4.\n\n::git-create-pr{{cwd="/work/shop" url="{PULL}5" isDraft=true}}')
    assert row_of(console, claude.id).pull_requests == [PULL, f"{PULL}3"]
    assert row_of(console, codex.id).pull_requests == [f"{PULL}5"]


def test_active_time_leaves_out_waiting(console, home):
    now = [1_700_000_000.0]
    agent = started(home, clock=lambda: now[0])

    def after(seconds):
        now[0] += seconds
        return agent

    after(10).start("pytest")
    after(300).finish("1 passed")
    after(5).call("AskUserQuestion", question="Which?")
    after(200).result("That")
    after(5).start("rm -r build")
    after(8 * 3600).finish("")
    after(10).say("Done.")
    after(60).prompt("More")
    after(20).say("Done.")
    assert row_of(console, agent.id).active_seconds == 10 + 300 + 5 + 5 + 10 + 20


def test_a_search_finds_who_produced_it_before_who_mentions_it(console, home):
    clock = ticking()
    writer = started(home, clock=clock)
    writer.edit("src/cart.py")
    writer.run("git commit -am Cart && gh pr create --fill", f"[cart 1a2b3c4d] Cart\n{PULL}")
    reader = started(home, clock=clock)
    reader.say(f"See src/cart.py in 1a2b3c4d5e6f, from {PULL}.")

    for words, kind in (("src/cart.py", "file"), ("1a2b3c4", "commit"), ("1a2b3c4d5e", "commit"), (PULL, "pr")):
        hits = console.search(words).hits
        assert [(hit.session, hit.produced) for hit in hits] == [(writer.id, kind), (reader.id, None)], words
    assert [hit.session for hit in console.search("cart.py", session=reader.id).hits] == [reader.id]
    assert [hit.session for hit in console.search("cart.py", limit=1, offset=1).hits] == [reader.id]


def test_who_works_out_what_it_is_given(home, run):
    agent = started(home)
    agent.edit("1234567")
    agent.run("git commit -am Cart && gh pr create --fill", f"[cart 1a2b3c4d] Cart\n{PULL}")
    for thing in ("1234567", "1a2b3c4", "12"):
        assert [row["id"] for row in json.loads(run("who", thing, "--json").stdout)["rows"]] == [agent.id]
    assert "1 file, 1 commit, #12" in run("who", PULL).stdout
    assert "No record shows that a session edited tax.py" in run("who", "tax.py").stdout


def test_the_sessions_page_shows_what_was_produced_and_keeps_its_filter(client, home):
    agent = started(home)
    agent.edit("cart.py")
    agent.run("gh pr create --fill", PULL)
    started(home).prompt("Look around")
    page = client.get("/sessions", params={"file": "cart.py"}).text
    assert f'href="{PULL}"' in page and "1 file" in page and 'value="cart.py"' in page
    assert page.count('class="title"') == 1


def test_both_cards_name_a_file_that_two_live_agents_edited(console, home):
    claude = ClaudeWriter(home)
    codex = CodexWriter(home)
    elsewhere = ClaudeWriter(home, "/work/shop-worktree")
    for name, agent in (("One", claude), ("Two", codex), ("Three", elsewhere)):
        agent.prompt(f"Task {name}")
    helper = ClaudeWriter(home, elsewhere.cwd, parent=elsewhere)
    helper.prompt("Help")
    for agent in (claude, codex, elsewhere, helper):
        agent.edit("src/cart.py")

    cards = console.scene().cards
    shared = {card.display_name: [(file.path, file.others) for file in card.shared_files] for card in cards}
    assert {name: files for name, files in shared.items() if files} == {
        "Task One": [("src/cart.py", ["Task Two"])],
        "Task Two": [("src/cart.py", ["Task One"])],
    }
    assert len(cards) == 4


def test_a_quiet_commit_that_its_own_line_pushes_counts_once(console, home):
    agent = started(home)
    agent.run("git commit -q -m Cart && git push", "To example.org:shop.git\n   1a2b3c4d..5e6f7a8b  main -> main")
    assert [commit.sha for commit in console.changes(agent.id).commits] == ["5e6f7a8b"]
    assert row_of(console, agent.id).commits == 1
