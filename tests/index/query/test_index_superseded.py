"""Debt that a later session's pass has made moot."""

import pytest
from histories import chances, copy_history
from hypothesis import given
from scripted import play
from support import answers, fresh_answers, row_of, ticking

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter


@pytest.fixture
def clock():
    return ticking()


@pytest.fixture
def session(home, clock):
    """Writes a session that follows a script. Each one is later than the one before."""

    def session(script, branch="main", **given):
        agent = ClaudeWriter(home, clock=clock, **given)
        agent.branch = branch
        return play(agent, script)

    return session


def superseded_by(console, agent):
    return [item.superseded_by for item in console.debt(session=agent.id).rows]


@pytest.mark.parametrize(
    ("owing", "later", "is_moot"),
    [
        ("fail end", "pass end", True),
        ("narrow-fail end", "narrow end", True),
        ("narrow-fail end", "pass end", True),
        ("edit end", "pass end", True),
        ("claim", "pass end", True),
        ("fail end", "narrow end", False),
        ("fail end", "lint end", False),
        ("fail end", "fail end", False),
        ("fail end", "hidden end", False),
        ("edit end", "narrow end", False),
        ("edit end", "edit stash pass pop end", False),
        ("todo end", "pass end", False),
    ],
)
def test_only_a_pass_at_least_as_wide_supersedes(console, session, owing, later, is_moot):
    first = session(owing)
    second = session(later)
    assert superseded_by(console, first) == [second.id if is_moot else None]


@pytest.mark.parametrize("elsewhere", [{"branch": "release"}, {"cwd": "/work/billing"}, {"cwd": "/clients/shop"}])
def test_a_pass_on_another_branch_or_in_another_project_does_not(console, session, elsewhere):
    first = session("fail end")
    session("pass end", **elsewhere)
    assert superseded_by(console, first) == [None]


def test_an_earlier_pass_does_not_even_if_a_later_fork_repeats_it(console, session, home, clock):
    earlier = session("pass end")
    owing = session("fail end")
    fork = ClaudeWriter(home, clock=clock)
    copy_history(earlier, fork)
    play(fork, "end")
    assert superseded_by(console, owing) == [None]


def test_the_first_later_pass_is_named_whichever_agent_ran_it(console, session, home, clock):
    owing = session("fail end")
    codex = play(CodexWriter(home, clock=clock), "pass end")
    session("pass end")

    (item,) = console.debt(session=owing.id).rows
    run = item.superseding_run
    assert (item.superseded_by, run.session, run.source) == (codex.id, codex.id, "codex")
    assert "3 passed" in console.event(run.session, run.position).output


def test_a_subagents_pass_counts_for_the_session_that_started_it(console, session):
    owing = session("fail end")
    parent = session("end")
    subagent = session("pass end", parent=parent)

    (item,) = console.debt(session=owing.id).rows
    assert (item.superseded_by, item.superseding_run.session) == (parent.id, subagent.id)


def test_superseded_debt_is_still_listed_and_counted(console, client, session):
    moot = session("fail end")
    later = session("pass end")
    owing = session("fail end")

    everything = console.debt()
    assert (everything.total, everything.superseded) == (2, 1)
    assert [item.session for item in console.debt(superseded=True).rows] == [moot.id]
    assert [item.session for item in console.debt(superseded=False).rows] == [owing.id]
    assert later.id in client.get("/api/debt?format=csv").text

    (kind,) = console.snapshot().debt.kinds[-1:]
    assert (kind.count, kind.superseded, kind.open_sessions) == (2, 1, [owing.id])
    row = row_of(console, moot.id)
    assert (row.debt, row.superseded_debt, row.closure.verified) == (1, 1, False)
    assert [item.owed for item in console.evidence(outcome="failed").rows] == [True, False]


def test_debt_is_owed_again_when_the_later_session_is_deleted(console, session):
    owing = session("fail end")
    later = session("pass end")
    assert superseded_by(console, owing) == [later.id]

    later.path.unlink()
    assert superseded_by(console, owing) == [None]


@given(chance=chances)
def test_the_order_in_which_sessions_are_read_does_not_matter(tmp_path_factory, chance):
    home = tmp_path_factory.mktemp("home")
    clock = ticking()
    scripts = chance.choices(["fail end", "edit end", "edit", "claim", "narrow end", "pass end"], k=5)
    paths = [play(ClaudeWriter(home, clock=clock), script).path for script in scripts]
    expected = fresh_answers(home)

    chance.shuffle(paths)
    contents = {path: path.read_bytes() for path in paths}
    for path in paths:
        path.unlink()
    with Console(home) as console:
        for path, data in contents.items():
            path.write_bytes(data)
            console.debt()
        assert answers(console) == expected
