"""One suite for every way in which history can be spread over machines. The answers must not depend on it."""

from datetime import datetime

import pytest
from support import FAILING, PASSING, one_turn, ticking
from team_database import new_database

from watchfloor import Ambiguous, BadInput, Console, NotFound
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter

IDS = {
    "ant": "ant-0000-aaaa-bbbb-cccc-0001",
    "bee": "bee-0000-aaaa-bbbb-cccc-0002",
    "beetle": "beetle-0-aaaa-bbbb-cccc-0003",
    "cat": "cat-0000-aaaa-bbbb-cccc-0004",
    "kitten": "kitten",
}
NAMES = {id: name for name, id in IDS.items()}
# Which sessions are read here, and which another machine has pushed.
SPREADS = {
    "no team": (set(IDS), None),
    "all pushed": (set(), set(IDS)),
    "half and half": ({"ant", "beetle"}, {"bee", "cat", "kitten"}),
    "the other half": ({"bee", "cat", "kitten"}, {"ant", "beetle"}),
    "here and pushed": (set(IDS), set(IDS)),
}


def from_noon(day):
    return ticking(datetime.fromisoformat(f"2024-03-{day:02}T12:00:00Z").timestamp())


def write_sessions(home, names):
    """Each sort gives these sessions another order.

    name    day  agent   project  branch  replies of 1,110 tokens  calls  debt  state
    ant     1    claude  shop     main    3 x 3                    2      0     done
    bee     2    codex   api              3 x 9                    2      1     done
    beetle  3    claude  shop     fix     5                        4      2     done
    cat     4    claude  api      main    1 x 7                    1      0     interrupted, with the subagent kitten
    """
    if "ant" in names:
        ant = ClaudeWriter(home, id=IDS["ant"], clock=from_noon(1))
        ant.scale = 3
        ant.prompt("Fix the cart")
        ant.edit("cart.py")
        ant.run("pytest", PASSING)
        ant.say("Done.")
    if "bee" in names:
        bee = CodexWriter(home, "/work/api", id=IDS["bee"], clock=from_noon(2))
        bee.scale = 9
        bee.prompt("Fix the route")
        bee.run("pytest", FAILING, 1)
        bee.run("ruff check", "All checks passed!")
        bee.say("One test still fails.")
    if "beetle" in names:
        beetle = ClaudeWriter(home, id=IDS["beetle"], clock=from_noon(3))
        beetle.branch = "fix"
        beetle.prompt("Fix the till")
        for path in ("a.py", "b.py", "c.py"):
            beetle.edit(path)
        beetle.run("pytest", FAILING, 1)
        beetle.say("All tests pass.")
    if "cat" in names:
        cat = ClaudeWriter(home, "/work/api", id=IDS["cat"], clock=from_noon(4))
        cat.scale = 7
        cat.prompt("Look around")
        cat.run("ls")
        cat.interrupt()
        kitten = ClaudeWriter(home, "/work/api", id=IDS["kitten"], clock=from_noon(5), parent=cat)
        kitten.prompt("Look closer")
        kitten.say("Nothing.")


@pytest.fixture(scope="module", params=list(SPREADS))
def history(request, tmp_path_factory):
    here, pushed = SPREADS[request.param]
    home, far = tmp_path_factory.mktemp("here"), tmp_path_factory.mktemp("far")
    write_sessions(home, here)
    url = None
    if pushed:
        url = new_database(request.getfixturevalue("postgres"))
        write_sessions(far, pushed)
        with Console(far) as box:
            box.push(url, "box")
    with Console(home, team=url) as console:
        yield console


def names(found):
    return [NAMES[row.id] for row in found.rows]


def owners(found):
    return [(NAMES[row.session], row.kind) for row in found.rows]


ORDERS = {
    "recent": ["cat", "beetle", "bee", "ant"],
    "oldest": ["ant", "bee", "beetle", "cat"],
    "tokens": ["bee", "ant", "cat", "beetle"],
    "debt": ["beetle", "bee", "cat", "ant"],
}


@pytest.mark.parametrize("sort", list(ORDERS))
def test_each_sort_gives_its_order(history, sort):
    assert names(history.sessions(sort=sort)) == ORDERS[sort]


def test_the_most_calls_come_first(history):
    assert [row.tool_calls for row in history.sessions(sort="calls").rows] == [4, 2, 2, 1]


@pytest.mark.parametrize("sort", [*ORDERS, "calls"])
def test_pages_neither_overlap_nor_leave_gaps(history, sort):
    pages = [history.sessions(sort=sort, limit=1, offset=offset) for offset in range(5)]
    assert [name for page in pages for name in names(page)] == names(history.sessions(sort=sort))
    assert [page.next for page in pages] == [1, 2, 3, None, None]
    assert {page.total for page in pages} == {4}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ["cat", "beetle", "bee", "ant"]),
        ({"subagents": True}, ["kitten", "cat", "beetle", "bee", "ant"]),
        ({"source": "codex"}, ["bee"]),
        ({"source": "milpa"}, []),
        ({"agent": "claude-code"}, ["cat", "beetle", "ant"]),
        ({"project": "api"}, ["cat", "bee"]),
        ({"project": "a\0pi"}, []),
        ({"branch": "fix"}, ["beetle"]),
        ({"machine": "nowhere"}, []),
        ({"state": "interrupted"}, ["cat"]),
        ({"state": "running"}, []),
        ({"debt": True}, ["beetle", "bee"]),
        ({"debt": False}, ["cat", "ant"]),
        ({"since": "2024-03-03"}, ["cat", "beetle"]),
        ({"until": "2024-03-02"}, ["bee", "ant"]),
        ({"since": "2024-03-02", "until": "2024-03-02"}, ["bee"]),
        ({"since": "2024-03-02T12:00:03Z", "until": "2024-03-03T12:00:03Z"}, ["beetle", "bee"]),
        ({"since": "2024-03-02", "until": "2024-03-02", "tz": "Pacific/Auckland"}, ["ant"]),
        ({"project": "shop", "debt": False}, ["ant"]),
    ],
    ids=str,
)
def test_each_filter_of_sessions_says_what_it_shows_and_hides(history, given, expected):
    found = history.sessions(**given)
    assert names(found) == expected
    assert found.total == len(expected)
    assert found.hidden == len(IDS) - len(expected)


ALL_EVIDENCE = [("beetle", "tests"), ("bee", "lint"), ("bee", "tests"), ("ant", "tests")]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ALL_EVIDENCE),
        ({"session": IDS["bee"]}, [("bee", "lint"), ("bee", "tests")]),
        ({"kind": "lint"}, [("bee", "lint")]),
        ({"kind": "push"}, []),
        ({"outcome": "failed"}, [("beetle", "tests"), ("bee", "tests")]),
        ({"source": "claude-code"}, [("beetle", "tests"), ("ant", "tests")]),
        ({"agent": "codex", "outcome": "passed"}, [("bee", "lint")]),
        ({"project": "shop", "branch": "main"}, [("ant", "tests")]),
        ({"since": "2024-03-03"}, [("beetle", "tests")]),
        ({"until": "2024-03-01"}, [("ant", "tests")]),
    ],
    ids=str,
)
def test_each_filter_of_evidence_says_what_it_shows_and_hides(history, given, expected):
    found = history.evidence(**given)
    assert owners(found) == expected
    assert found.total == len(expected)
    assert found.hidden == len(ALL_EVIDENCE) - len(expected)


def test_evidence_is_paged(history):
    page = history.evidence(limit=2, offset=1)
    assert (owners(page), page.next) == (ALL_EVIDENCE[1:3], 3)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, [("beetle", "unbacked_claim"), ("beetle", "failing_check"), ("bee", "failing_check")]),
        ({"session": IDS["bee"]}, [("bee", "failing_check")]),
        ({"kind": "unbacked_claim"}, [("beetle", "unbacked_claim")]),
        ({"kind": "open_todos"}, []),
        ({"project": "api"}, [("bee", "failing_check")]),
        ({"until": "2024-03-02"}, [("bee", "failing_check")]),
        ({"limit": 1, "offset": 1}, [("beetle", "failing_check")]),
    ],
    ids=str,
)
def test_each_filter_of_debt(history, given, expected):
    assert owners(history.debt(**given)) == expected


@pytest.mark.parametrize(
    ("given", "tokens_out"),
    [
        ({"by": "day"}, {"2024-03-01": 90, "2024-03-02": 270, "2024-03-03": 50, "2024-03-04": 70, "2024-03-05": 10}),
        ({"by": "day", "until": "2024-03-02", "tz": "Pacific/Auckland"}, {"2024-03-02": 90}),
        ({"by": "month"}, {"2024-03": 490}),
        ({"by": "project"}, {"shop": 140, "api": 350}),
        ({"by": "agent"}, {"claude-code": 220, "codex": 270}),
        ({"by": "branch", "source": "claude-code"}, {"main": 170, "fix": 50}),
        ({"by": "model", "project": "shop"}, {"claude-sonnet-4-5": 140}),
    ],
    ids=str,
)
def test_usage_is_grouped_filtered_and_priced(history, given, tokens_out):
    found = history.usage(**given)
    assert {row.key: row.tokens_out for row in found.rows} == tokens_out
    assert found.total.tokens_out == sum(tokens_out.values())
    assert found.total.cost > 0


def test_every_machine_is_a_choice_and_together_they_hold_everything(history):
    machines = history.choices().machines or ["local"]
    by_machine = {machine: history.sessions(machine=machine) for machine in machines}
    # A machine that pushes and views has its sessions under "local", and under its own name too.
    assert {name for found in by_machine.values() for name in names(found)} == set(ORDERS["recent"])
    for machine, found in by_machine.items():
        assert all((row.machine or "local") == machine for row in found.rows)
    assert sum(row.tokens_out for row in history.usage(by="machine").rows) == 490


def test_the_choices_are_the_values_in_use(history):
    choices = history.choices()
    assert choices.agents == ["claude-code", "codex"]
    assert choices.projects == ["api", "shop"]
    assert choices.branches == ["fix", "main"]


def test_the_branches_on_offer_narrow_with_the_project(history):
    choices = history.choices(project="api")
    assert (choices.projects, choices.branches) == (["api", "shop"], ["main"])


def test_a_search_refuses_an_agent_that_nobody_has_but_a_known_one_only_finds_nothing(history):
    with pytest.raises(BadInput, match=r"^agent: .*claude-code.*given 'claude'"):
        history.search("cart", agent="claude")
    assert history.sessions(agent="gemini-cli").total == 0


@pytest.mark.parametrize(
    ("read", "given"),
    [
        ("debt", {"kind": "typo"}),
        ("debt", {"kind": "tests"}),
        ("debt", {"kind": "ty\0po"}),
        ("evidence", {"kind": "typo"}),
        ("sessions", {"source": "typo"}),
        ("evidence", {"source": "typo"}),
        ("debt", {"source": "typo"}),
        ("usage", {"source": "typo"}),
        ("sessions", {"agent": "claude"}),
        ("evidence", {"agent": "ty\0po"}),
        ("debt", {"agent": "typo"}),
        ("usage", {"agent": "typo"}),
        ("sessions", {"since": "soon"}),
    ],
    ids=str,
)
def test_a_value_that_nobody_has_is_refused(history, read, given):
    (name,) = given
    with pytest.raises(BadInput, match=f"^{name}: "):
        getattr(history, read)(**given)


@pytest.mark.parametrize(
    ("prefix", "source", "name"),
    [("an", None, "ant"), ("bee-", None, "bee"), ("bee", "claude-code", "beetle"), (IDS["cat"], None, "cat")],
)
def test_the_start_of_an_id_is_enough(history, prefix, source, name):
    assert history.resolve(prefix, source) == IDS[name]


def test_a_start_that_two_ids_share_names_both(history):
    with pytest.raises(Ambiguous, match=f"{IDS['bee']}.*{IDS['beetle']}.*give more of the id"):
        history.resolve("bee")


@pytest.mark.parametrize(
    ("prefix", "source"), [("dog", None), ("", None), ("a\0", None), ("\udcff", None), ("an", "codex")]
)
def test_an_unknown_id_is_not_found(history, prefix, source):
    with pytest.raises(NotFound):
        history.resolve(prefix, source)
    assert not history.timeline(prefix, source=source).found


def test_every_listed_session_has_a_timeline_with_the_same_row(history):
    for row in history.sessions(subagents=True).rows:
        assert history.timeline(row.id, source=row.source).row == row
    assert not history.timeline(IDS["ant"], source="codex").found


def test_a_search_for_a_file_starts_with_its_latest_edit(console, home):
    clock = ticking()
    earlier, later = (one_turn(ClaudeWriter(home, clock=clock)) for _ in range(2))
    earlier.prompt("And now?")
    assert [hit.session for hit in console.search("shop/cart.py").hits[:2]] == [later.id, earlier.id]
