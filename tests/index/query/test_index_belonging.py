"""The projects and branches that a session is listed and found under."""

import shutil

import pytest
from support import answers, fresh_answers, one_turn, row_of, ticking

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


def work_on(agent, branch, turns=1):
    if isinstance(agent, CodexWriter):
        agent.line("session_meta", id=agent.id, cwd=agent.cwd, git={"branch": branch})
    else:
        agent.branch = branch
    for _ in range(turns):
        one_turn(agent)
    return agent


def found(console, **filters):
    return [row.id for row in console.sessions(**filters).rows]


@pytest.mark.parametrize("writer", [ClaudeWriter, CodexWriter])
def test_a_session_is_found_under_each_branch_and_listed_under_its_main_one(view, writer, home):
    agent = writer(home)
    for branch, turns in [("main", 1), ("gift-cards", 2), ("hotfix", 3), ("gift-cards", 2), ("main", 1)]:
        work_on(agent, branch, turns)
    work_on(ClaudeWriter(home), "gift")
    console = view()

    for branch in ("main", "gift-cards", "hotfix"):
        listed = console.sessions(branch=branch)
        assert [(row.id, row.branch) for row in listed.rows] == [(agent.id, "gift-cards")]
        assert listed.rows[0].branches == ["gift-cards", "hotfix", "main"]
        assert (listed.total, listed.hidden) == (1, 1)
        assert {item.session for item in console.evidence(branch=branch).rows} == {agent.id}
    assert found(console, branch="cards") == []
    assert console.sessions().total == 2
    assert console.choices().branches == ["gift", "gift-cards", "hotfix", "main"]


def test_tokens_count_for_the_branch_that_they_were_spent_on(view, home):
    work_on(work_on(ClaudeWriter(home), "gift-cards", turns=2), "main")
    console = view()
    assert {row.key: row.tokens_out for row in console.usage(by="branch").rows} == {"gift-cards": 60, "main": 30}
    assert console.usage(branch="main").total.tokens_out == 30


def test_the_main_branch_follows_a_growing_session_and_its_card_shows_the_current_one(console, home):
    agent = work_on(work_on(ClaudeWriter(home), "main", turns=2), "hotfix")
    assert row_of(console, agent.id).branch == "main"
    assert [card.branch for card in console.scene().cards] == ["hotfix"]
    work_on(agent, "hotfix", turns=2)
    assert row_of(console, agent.id).branch == "hotfix"
    assert answers(console)["sessions"] == fresh_answers(home)["sessions"]


def test_a_detached_head_is_never_the_main_one_of_several(console, home):
    agent = work_on(work_on(ClaudeWriter(home), "HEAD", turns=3), "hotfix")
    assert row_of(console, agent.id).branches == ["hotfix", "HEAD"]


def test_a_fork_is_not_listed_under_the_branches_of_its_copy(console, home):
    clock = ticking()
    original = work_on(work_on(ClaudeWriter(home, clock=clock), "old", turns=4), "main", turns=4)
    fork = ClaudeWriter(home, clock=clock)
    shutil.copy(original.path, fork.path)
    work_on(work_on(fork, "main"), "hotfix", turns=2)
    assert row_of(console, fork.id).branches == ["hotfix", "main"]
    assert found(console, branch="old") == [original.id]


@pytest.mark.parametrize("folders", [("/mnt/d/Code/Shop", "/mnt/d/code/shop"), (r"d:\code\shop", r"D:\Code\Shop")])
def test_a_folder_on_a_windows_drive_is_one_project_in_any_case(console, home, folders):
    agents = {}
    for writer, folder in zip((ClaudeWriter, CodexWriter), folders, strict=True):
        agents[folder[-4:]] = one_turn(writer(home, folder))
        console.sessions()
    assert [row.key for row in console.usage(by="project").rows] == ["Shop"]
    assert len(found(console, project="Shop")) == len(found(console, project="shop")) == 2

    agents["Shop"].path.unlink()
    assert console.choices().projects == ["shop"]


def test_case_tells_projects_apart_on_other_drives(console, home):
    one_turn(ClaudeWriter(home, "/src/Shop"))
    one_turn(CodexWriter(home, "/src/shop"))
    assert console.choices().projects == ["Shop", "shop"]


@pytest.mark.parametrize("source", [{"subagent": {"other": "guardian"}}, {"subagent": "review"}])
def test_a_subagent_without_a_parent_is_not_one_of_the_users_sessions(view, home, source):
    own = one_turn(CodexWriter(home))
    helper = one_turn(CodexWriter(home, meta={"source": source}))
    console = view()
    assert found(console) == [own.id]
    rows = {row.id: (row.subagent, row.parent) for row in console.sessions(subagents=True).rows}
    assert rows == {own.id: (False, None), helper.id: (True, None)}
    assert console.usage().total.tokens_out == 60
    assert [card.instance_id for card in console.scene().cards] == [own.id]
