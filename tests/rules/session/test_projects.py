import pytest

from watchfloor.model.sessions import Summary
from watchfloor.rules.session.projects import project, project_home


@pytest.mark.parametrize(
    "cwd",
    [
        "/src/shop/",
        "/src/shop/.claude/worktrees/fix1/api",
        "/src/shop/.claude/worktrees/4f2a/api",
        "/src/shop/.worktrees/ada/gift-cards",
        "/src/shop/.gemini/worktrees/fix",
        "/src/shop/.conductor/lisbon",
        "/src/shop.worktrees/feat/gift-cards",
        "/src/shop-worktrees/fix",
        "/src/shop__worktrees/fix",
        "/home/ada/.codex/worktrees/4494/shop",
        "/srv/agents/.codex/worktrees/a1b2/shop/api",
        "/home/ada/.t3/worktrees/shop/t3code-5c1e77aa",
        "/data/ada/.t3/worktrees/shop/fix",
        "/home/ada/.agent/worktrees/shop/fix",
        "/home/ada/.agent/worktrees/91c07e/shop",
        "/home/ada/.cursor/worktrees/shop/abc",
        "/Users/ada/.claude-worktrees/shop/quiet-otter",
        "/Users/ada/.claude/worktrees/shop/quiet-otter",
        "/Users/ada/conductor/workspaces/shop/lisbon",
        "/home/ada/worktrees/shop/fix",
        "/home/ada/.worktrees/shop/fix",
        "/home/ada/git-worktrees/shop/fix",
        "/var/tmp/vibe-kanban/worktrees/4f2a-fix/shop",
        r"C:\Users\ada\.t3\worktrees\shop\fix",
        r"\\?\D:\src\shop.worktrees\fix",
    ],
)
def test_a_worktree_belongs_to_the_project_that_its_path_names(cwd):
    assert project(Summary("session", cwd=cwd)) == "shop"


@pytest.mark.parametrize(
    ("cwd", "repository", "name"),
    [
        ("/src/shop/.claude/worktrees/fix1/api", "other", "shop"),
        ("/home/ada/.codex/worktrees/a1b2/shop-fork", "shop", "shop-fork"),  # As its main checkout is called.
        ("/src/worktrees/fix-1", "shop", "shop"),
        ("/src/worktrees/fix-1", None, "fix-1"),
        ("/src/shop-fork", "shop", "shop-fork"),
        ("/workspaces/shop/api", None, "api"),
        ("/src/list-worktrees", None, "list-worktrees"),
    ],
)
def test_the_repository_names_only_a_worktree_whose_path_does_not(cwd, repository, name):
    assert project(Summary("session", cwd=cwd, repository=repository)) == name


@pytest.mark.parametrize(
    ("cwd", "home"),
    [
        ("/src/shop.worktrees/fix", "/src/shop"),
        ("/home/ada/.t3/worktrees/shop/fix", None),
        (r"D:\Src\Shop", "d:/src/shop"),
        ("/mnt/d/src/shop", "d:/src/shop"),
        ("/mnt/data/Shop", "/mnt/data/Shop"),
    ],
)
def test_a_projects_home_is_its_main_checkout_in_one_spelling(cwd, home):
    assert project_home(Summary("session", cwd=cwd, branch="fix")) == home
