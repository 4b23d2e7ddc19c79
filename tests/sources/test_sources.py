"""What every coding agent's source must do. Each test runs once for each of them."""

import re
import sqlite3

import pytest
from support import FAILING, PASSING, fingerprint, one_turn, row_of, ticking
from writers import EVERY_WRITER, LINE_WRITERS

from watchfloor import check_source
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.sources.registry import BUILT_IN

each_line_format = pytest.mark.parametrize("writer", LINE_WRITERS.values(), ids=list(LINE_WRITERS))


@pytest.mark.parametrize("kind", list(BUILT_IN))
def test_every_source_keeps_the_contract(home, kind):
    for writer in EVERY_WRITER.values():
        one_turn(one_turn(writer(home, clock=ticking())), "And again")
    MilpaWriter(home).write("a", "started", goal="Ship it")
    HarneryWriter(home).start("a", "Reviewer")
    check_source(BUILT_IN[kind], home)


def test_a_turn_becomes_a_row_and_a_timeline(console, writer, home):
    agent = one_turn(writer(home, clock=ticking()), output=FAILING, exit=1, reply="One test fails.")
    timeline = console.timeline(agent.id)
    row = timeline.row
    assert row.goal == row.title == "Fix the cart"
    assert row.cwd == "/work/shop"
    assert row.project == "shop"
    assert row.state == "done"
    assert row.tool_calls == 2
    assert row.tokens_in == 3300
    assert row.tokens_cache_read == 3000
    assert row.tokens_out == 30

    prompt, edit, command, reply = timeline.events
    assert prompt.kind == "prompt"
    assert edit.added == edit.removed == 1
    assert command.detail == "pytest -q"
    assert command.exit == 1
    assert command.flags == ["failed"]
    assert reply.detail == "One test fails."
    assert FAILING in console.event(agent.id, command.position).output
    assert "-old\n+new" in console.event(agent.id, edit.position).diff
    assert timeline.resume.startswith("cd -- /work/shop && ")
    assert timeline.resume.endswith(agent.id)


def test_a_later_title_replaces_the_prompt(console, agent):
    assert row_of(console, one_turn(agent).id).title == "Fix the cart"
    agent.title("Cart rounding")
    assert row_of(console, agent.id).title == "Cart rounding"


@pytest.mark.parametrize("written", [rb'"\2"', rb"\2.0"], ids=["as text", "with a point"])
@each_line_format
def test_a_count_written_as_text_or_with_a_point_is_the_same_count(console, agent, written):
    data = one_turn(agent).path.read_bytes()
    changed = re.sub(rb'("(?:output|output_tokens|outputTokens|candidatesTokenCount)": ?)(\d+)', rb"\1" + written, data)
    assert changed != data
    agent.path.write_bytes(changed)
    assert row_of(console, agent.id).tokens_out == 30


def test_no_usage_is_null_and_not_zero(console, agent):
    agent.prompt("Hello")
    assert row_of(console, agent.id).tokens_in is None


@pytest.mark.field_report(9)
@pytest.mark.parametrize(("ending", "state"), [("interrupt", "interrupted"), ("fail", "failed"), (None, "interrupted")])
def test_how_the_last_turn_ended_decides_the_state(console, writer, home, ending, state):
    agent = writer(home, clock=ticking())
    agent.prompt("Go")
    agent.start("sleep 900")
    if ending == "fail":
        agent.fail("Overloaded")
    elif ending == "interrupt":
        agent.interrupt()
    assert row_of(console, agent.id).state == state


@pytest.mark.field_report(21)
def test_a_result_that_comes_after_its_call_was_indexed_is_kept(console, agent):
    agent.prompt("Go")
    agent.start("pytest -q")
    assert console.timeline(agent.id).events[-1].status is None
    agent.finish(PASSING)
    call = console.timeline(agent.id).events[-1]
    assert call.exit == 0
    assert call.evidence[0].outcome == "passed"
    assert row_of(console, agent.id).tool_calls == 1


@pytest.mark.field_report(15)
def test_a_line_separator_inside_a_string_ends_no_line(console, agent):
    agent.prompt("one\u2028two\x85three")
    assert row_of(console, agent.id).goal == "one\u2028two\x85three"


@pytest.mark.field_report(25)
@pytest.mark.parametrize(
    ("cwd", "project"),
    [
        ("/src/my-app", "my-app"),
        ("/src/проект", "проект"),
        ("/src/shop/.claude/worktrees/fix-1", "shop"),
        ("C:\\src\\shop", "shop"),
    ],
)
def test_the_project_comes_from_the_records(console, writer, home, cwd, project):
    agent = one_turn(writer(home, cwd))
    row = row_of(console, agent.id)
    assert row.cwd == cwd
    assert row.project == project


@each_line_format
def test_reading_leaves_the_agents_folder_as_it_was(console, agent, home):
    one_turn(agent)
    before = fingerprint(home)
    assert console.search("cart").hits
    assert console.audit().summary.checked
    assert fingerprint(home) == before


def test_paging_back_and_forth_gives_every_row_once(console, agent):
    for turn in range(5):
        one_turn(agent, f"Turn {turn}")
    whole = console.timeline(agent.id).events
    assert len(whole) == 20

    rows = []
    page = console.timeline(agent.id, 3)
    while page.events:
        rows = page.events + rows
        page = console.timeline(agent.id, 3, before=page.earlier or 1)
    assert rows == whole
    assert console.timeline(agent.id, 2, after=whole[4].position).events == whole[5:7]


def test_sqlite_is_given_only_the_database_by_position(console, agent, monkeypatch):
    """From Python 3.15 on, every other argument of `sqlite3.connect` must be named."""
    agent.prompt("Go")
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda database, **named: connect(database, **named))
    console.index(rebuild=True)
    assert [row.id for row in console.sessions().rows] == [agent.id]
