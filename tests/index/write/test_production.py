"""Which commits and pull requests are taken from commands, and that the totals do not depend on how files are read."""

import random

import pytest
from histories import copy_history
from support import answers, fresh_answers, row_of, ticking

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

PULL = "https://github.com/example/shop/pull/12"
QUIET = ("git commit -qam 'Fix the cart'", "")
MADE = "[cart 1a2b3c4] Fix the cart"
FIRST = ("git commit -am 'Fix the cart'", "[main 5e5e5e5] Fix the cart")
REDO = ("git reset --soft HEAD~1 && git commit -q -C 5e5e5e5", "")
PUSHED = "   9f9f9f9..1a2b3c4  main -> main"


def row_after(console, home, runs, writer=ClaudeWriter):
    agent = writer(home, clock=ticking())
    agent.prompt("Ship it")
    for run in runs:
        agent.run(*run)
    return row_of(console, agent.id)


@pytest.mark.parametrize(
    ("runs", "count", "findable"),
    [
        ([("git commit -am Cart", "husky - pre-commit script failed (code 1)", 1)], 0, False),
        ([("git log -1 && cat notes.txt", MADE)], 0, False),
        ([("git commit -am 'Fix the cart' && git push", f"{MADE}\nerror: failed to push some refs", 1)], 1, True),
        ([("git commit -m Tax; git commit --amend -m 'Fix the cart'", f"[cart 9f9f9f9] Tax\n{MADE}")], 2, True),
        ([("for f in a b; do git commit -m $f $f; done", f"[cart 9f9f9f9] a\n{MADE}")], 2, True),
        ([("git cherry-pick a..b", f"[cart 9f9f9f9] Tax\n{MADE}")], 2, True),
        ([("git rebase --exec 'git commit --amend' HEAD~1", "[detached HEAD 1a2b3c4] Fix the cart")], 1, True),
        ([("tail /tmp/claude/tasks/b1.output && git commit -am 'Fix the cart'", MADE)], 1, True),
        ([QUIET], 1, False),
        ([QUIET, ("git log --oneline -2", "1a2b3c4 Fix the cart\n9f9f9f9 Tax")], 1, True),
        ([QUIET, ("git log --oneline -1", "1a2b3c4 Fix the tax")], 1, False),
        ([QUIET, ("git push", "To example.com:shop.git\n   9f9f9f9..1a2b3c4  main -> main")], 1, True),
        ([QUIET, ("git push origin tax", "   9f9f9f9..1a2b3c4  tax -> tax")], 1, False),
        ([QUIET, ("git merge tax",), ("git push", "   9f9f9f9..1a2b3c4  main -> main")], 1, True),
        ([FIRST, ("git pull --rebase && git push", PUSHED)], 1, True),
        ([("git pull --rebase && git push", PUSHED)], 0, False),
        ([FIRST, ("git push", "   9f9f9f9..5e5e5e5  main -> main"), ("git merge tax && git push", PUSHED)], 1, False),
        ([("cd /tmp/probe && git init && git commit -am 'Fix the cart'", MADE)], 0, True),
        ([('cd "$(mktemp -d)" && git init && git commit -qm x', "")], 0, False),
        ([("cd /tmp/clone && git commit -am 'Fix the cart' && git push", MADE)], 1, True),
        ([FIRST, REDO, REDO], 1, False),
        ([FIRST, REDO, ("git log --oneline -1", "1a2b3c4 Fix the cart")], 1, True),
        ([REDO, REDO], 1, False),
        ([FIRST, ("git log --oneline", "7d7d7d7 Fix the cart"), ("git commit -q -C 7d7d7d7", "")], 1, False),
        ([QUIET, QUIET], 2, False),
    ],
)
def test_commits_are_those_that_the_commands_made(console, home, runs, count, findable):
    assert row_after(console, home, runs).commits == count
    assert bool(console.sessions(commit="1a2b3c4").rows) == findable


@pytest.mark.parametrize(
    ("cwd", "folder", "elsewhere"),
    [
        ("/work/shop", "api", None),
        ("/work/shop/api", "..", None),
        ("/work/shop", "../bench", "/work/bench"),
        ("/home/kim/shop", "~/shop", None),
        ("/home/kim/shop", "~/bench", "/home/kim/bench"),
        ("/tmp/shop", "/tmp/shop/api", None),
    ],
)
def test_a_commit_elsewhere_names_its_folder_and_not_the_sessions_branch(console, home, cwd, folder, elsewhere):
    agent = ClaudeWriter(home, cwd=cwd, clock=ticking())
    agent.prompt("Ship it")
    agent.run(f"cd {folder} && git commit -qam Cart", "")
    [commit] = console.changes(agent.id).commits
    assert (commit.folder, commit.branch) == (elsewhere, None if elsewhere else "main")


def test_a_commit_in_the_background_counts_once(console, home):
    agent = ClaudeWriter(home, clock=ticking())
    agent.prompt("Ship it")
    agent.start("git commit -am 'Fix the cart'")
    agent.result("Command running in background with ID: b1", backgroundTaskId="b1")
    agent.prompt(
        "<task-notification><task-id>b1</task-id><status>completed</status>"
        "<summary>Background command completed (exit code 0)</summary></task-notification>"
    )
    assert row_of(console, agent.id).commits == 1
    agent.run("cat /tmp/claude/tasks/b1.output", MADE)
    assert [row.commits for row in console.sessions(commit="1a2b3c4").rows] == [1]


@pytest.mark.parametrize("writer", [ClaudeWriter, CodexWriter])
@pytest.mark.parametrize(
    ("run", "urls"),
    [
        (("gh pr create --fill", f'a pull request for branch "cart" already exists:\n{PULL}', 1), []),
        (("gh pr comment 12 -b Done", f"{PULL}#issuecomment-1"), []),
        (("gh pr view 12 --json url -q .url", PULL), []),
        (("grep -A1 'gh pr create' notes.md", PULL), []),
        (("git push && gh pr create --fill", f"remote: https://github.com/example/shop/pull/new/cart\n{PULL}"), [PULL]),
        (("gh pr create --fill && gh pr view 7", f"{PULL}\n{PULL}7"), [PULL]),
        (("gh -R example/shop pr create --fill", PULL), [PULL]),
        (('url=$(gh pr create --fill); echo "Opened $url"', f"Opened {PULL}"), [PULL]),
        (
            ("glab mr create --fill", " https://git.example/a/-/merge_requests/3"),
            ["https://git.example/a/-/merge_requests/3"],
        ),
    ],
)
def test_pull_requests_are_those_that_the_commands_opened(console, home, writer, run, urls):
    assert row_after(console, home, [run], writer).pull_requests == urls


def produce(agent, chance):
    name = chance.choice(["cart.py", "lib/tax.py"])
    sha = f"{chance.getrandbits(28):07x}"
    chance.choice(
        [
            lambda: agent.edit(name, chance.choice("abc"), chance.choice("abc") + "\nd"),
            lambda: agent.run(chance.choice([f"echo x > {name}", f"rm {name}", "rm -r lib", f"mv {name} lib/tax.py"])),
            lambda: agent.run("git commit -am Cart", f"[main {sha}] Cart"),
            lambda: agent.run(*QUIET),
            lambda: agent.run("git log --oneline -1", f"{sha} Fix the cart"),
            lambda: agent.line("pr-link", prUrl=f"{PULL}{chance.randrange(3)}"),
            lambda: agent.say("Done."),
        ]
    )()


@pytest.mark.parametrize("seed", range(6))
def test_files_that_arrive_in_any_order_and_in_pieces_give_the_same_totals(home, tmp_path, seed):
    chance = random.Random(seed)
    clock = ticking()
    parent = ClaudeWriter(home, clock=clock)
    family = [parent, ClaudeWriter(home, parent=parent, clock=clock), ClaudeWriter(home, parent=parent, clock=clock)]
    for agent in family:
        agent.prompt("Fix the cart")
    for _ in range(30):
        produce(chance.choice(family), chance)
    parent.say("Done.")
    fork = ClaudeWriter(home, clock=clock)
    copy_history(parent, fork)
    fork.prompt("Try another way")
    for _ in range(5):
        produce(fork, chance)

    whole = {agent.path: agent.path.read_bytes() for agent in (*family, fork)}
    for path in whole:
        path.unlink()
    # A line that lacks only its newline is read as a tail, and then taken back.
    cuts = [(path, data.index(b"\n", chance.randrange(len(data)))) for path, data in whole.items() for _ in range(3)]
    chance.shuffle(cuts)
    with Console(home, cache=tmp_path / "growing") as console:
        for path, cut in [*cuts, *((path, None) for path in whole)]:
            path.write_bytes(whole[path][:cut])
            console.sessions()
        assert answers(console)["sessions"] == fresh_answers(home)["sessions"]
        family[-1].path.unlink()
        assert answers(console)["sessions"] == fresh_answers(home)["sessions"]
        assert row_of(console, parent.id).commits
