"""What every coding agent's source must do. Each test runs once for each of them."""

import json
import re
import sqlite3

import pytest
from support import FAILING, PASSING, append_bytes, fingerprint, one_turn, row_of, ticking
from writers import LINE_WRITERS, WRITERS

from watchfloor import check_source
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.sources.registry import BUILT_IN

each_line_format = pytest.mark.parametrize("writer", LINE_WRITERS.values(), ids=list(LINE_WRITERS))


@pytest.mark.parametrize("kind", list(BUILT_IN))
def test_every_source_keeps_the_contract(home, kind):
    if kind in WRITERS:
        one_turn(one_turn(WRITERS[kind](home, clock=ticking())), "And again")
    MilpaWriter(home).write("a", "started", goal="Ship it")
    HarneryWriter(home).start("a", "Reviewer")
    check_source(BUILT_IN[kind], home)


def test_a_turn_becomes_a_row_and_a_timeline(console, writer, home):
    agent = one_turn(writer(home, clock=ticking()), output=FAILING, exit=1, reply="One test fails.")
    timeline = console.timeline(agent.id)
    row = timeline.row
    assert (row.goal, row.title, row.cwd, row.project, row.state) == (
        "Fix the cart",
        "Fix the cart",
        "/work/shop",
        "shop",
        "done",
    )
    assert (row.tool_calls, row.tokens_in, row.tokens_cache_read, row.tokens_out) == (2, 3300, 3000, 30)
    prompt, edit, command, reply = timeline.events
    assert (prompt.kind, edit.added, edit.removed, reply.detail) == ("prompt", 1, 1, "One test fails.")
    assert (command.detail, command.exit, command.flags) == ("pytest -q", 1, ["failed"])
    assert FAILING in console.event(agent.id, command.position).output
    assert "-old\n+new" in console.event(agent.id, edit.position).diff
    assert timeline.resume.startswith("cd -- /work/shop && ") and timeline.resume.endswith(agent.id)


def test_a_later_title_replaces_the_prompt(console, agent):
    assert row_of(console, one_turn(agent).id).title == "Fix the cart"
    agent.title("Cart rounding")
    assert row_of(console, agent.id).title == "Cart rounding"


@pytest.mark.parametrize("written", [rb'"\2"', rb"\2.0"])
@each_line_format
def test_a_count_written_as_text_or_with_a_point_is_the_same_count(console, agent, written):
    data = one_turn(agent).path.read_bytes()
    agent.path.write_bytes(changed := re.sub(rb'("output(?:_tokens)?": ?)(\d+)', rb"\1" + written, data))
    assert changed != data and row_of(console, agent.id).tokens_out == 30


def test_no_usage_is_null_and_not_zero(console, agent):
    agent.prompt("Hello")
    assert row_of(console, agent.id).tokens_in is None


@pytest.mark.field_report(9)
@pytest.mark.parametrize(("ending", "state"), [("interrupt", "interrupted"), ("fail", "failed"), (None, "interrupted")])
def test_how_the_last_turn_ended_decides_the_state(console, writer, home, ending, state):
    agent = writer(home, clock=ticking())
    agent.prompt("Go")
    agent.start("sleep 900")
    if ending:
        agent.fail("Overloaded") if ending == "fail" else agent.interrupt()
    assert row_of(console, agent.id).state == state


@pytest.mark.field_report(21)
def test_a_result_that_comes_after_its_call_was_indexed_is_kept(console, agent):
    agent.prompt("Go")
    agent.start("pytest -q")
    assert console.timeline(agent.id).events[-1].status is None
    agent.finish(PASSING)
    call = console.timeline(agent.id).events[-1]
    assert (call.exit, call.evidence[0].outcome, row_of(console, agent.id).tool_calls) == (0, "passed", 1)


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
    assert (row_of(console, agent.id).cwd, row_of(console, agent.id).project) == (cwd, project)


@pytest.mark.field_report(16, 17)
@pytest.mark.parametrize("damage", [rb"\udcb2", b"\xff"])
def test_text_that_is_not_unicode_is_replaced_and_counted(client, agent, damage):
    one_turn(agent, "beforeXXafter")
    if agent.path.suffix == ".db":
        agent.sql("UPDATE part SET data = CAST(replace(data, 'XX', ?) AS TEXT)", damage)
    else:
        agent.path.write_bytes(agent.path.read_bytes().replace(b"XX", damage))
    timeline = client.get("/api/timeline", params={"session": agent.id}).json()
    assert (timeline["row"]["goal"], timeline["row"]["tool_calls"]) == ("before\ufffdafter", 2)
    assert timeline["unreadable"] and "before\ufffdafter" in client.get("/session", params={"id": agent.id}).text


@pytest.mark.field_report(18)
@each_line_format
def test_damage_in_mid_file_is_listed_and_reading_goes_on(console, agent):
    one_turn(agent)
    offset = agent.path.stat().st_size
    append_bytes(agent.path, b"\0" * 5000 + b"\n" + b"[" * 100_000 + b"\n" + b"\0" * 100)
    one_turn(agent, "After the crash")
    assert [row.detail for row in console.timeline(agent.id).events if row.kind == "prompt"][1] == "After the crash"
    faults = console.unreadable().rows
    assert [(f.file, f.position, f.repaired) for f in faults[:2]] == [
        (str(agent.path), at, False) for at in (offset, offset + 5001)
    ]
    assert faults[2].repaired and all(fault.reason for fault in faults)


@pytest.mark.parametrize("kind", ["claude-code", "codex"])
def test_two_records_glued_on_one_line_are_both_read(console, home, kind):
    agent = one_turn(WRITERS[kind](home))
    before = [(row.kind, row.detail) for row in console.timeline(agent.id).events]
    agent.path.write_bytes(agent.path.read_bytes().replace(b"}\n{", b"}{"))
    assert [(row.kind, row.detail) for row in console.timeline(agent.id).events] == before


@pytest.mark.field_report(22)
def test_an_unknown_record_is_counted_quietly_and_can_be_viewed(console, agent):
    one_turn(agent)
    if agent.path.suffix == ".db":
        agent.write("assistant", {"type": "hologram"})
    else:
        append_bytes(
            agent.path, json.dumps({"type": "hologram", "id": "x", "message": 1, "payload": {}}).encode() + b"\n"
        )
    source = next(source for source in console.status().sources if source.sessions)
    assert (source.unknown, source.unreadable, source.error) == (1, 0, None)
    assert "unknown" not in [row.kind for row in console.timeline(agent.id).events]
    row = console.timeline(agent.id, show="all").events[-1]
    assert "hologram" in console.event(agent.id, row.position).records[0]


@pytest.mark.parametrize("kind", [*LINE_WRITERS, "milpa", "harnery"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(console, home, root, kind):
    if kind == "milpa":
        agent, id = MilpaWriter(root), "a"
        agent.write("a", "started", goal="Go")
        agent.write("a", "ended")
    elif kind == "harnery":
        agent, id = HarneryWriter(root), "a"
        agent.start("a", "Reviewer")
    else:
        agent = one_turn(WRITERS[kind](home))
        id = agent.id
    clean = console.timeline(id)
    agent.path.write_bytes(b"\xef\xbb\xbf" + agent.path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    for beside in (*home.glob(".gemini/tmp/*/.project_root"), *root.glob(".harnery/.name-history")):
        beside.write_bytes(b"\xef\xbb\xbf" + beside.read_bytes().rstrip() + b"\r\n")
    saved = console.timeline(id)
    assert (saved.row, saved.events, saved.unreadable) == (clean.row, clean.events, 0)


@each_line_format
def test_reading_leaves_the_agents_folder_as_it_was(console, agent, home):
    one_turn(agent)
    before = fingerprint(home)
    assert console.search("cart").hits and console.audit().summary.checked
    assert fingerprint(home) == before


def test_paging_back_and_forth_gives_every_row_once(console, agent):
    for turn in range(5):
        one_turn(agent, f"Turn {turn}")
    whole, rows, before = console.timeline(agent.id).events, [], None
    while (page := console.timeline(agent.id, 3, before=before)).events:
        rows = page.events + rows
        before = page.earlier or 1
    assert rows == whole and len(whole) == 20
    assert console.timeline(agent.id, 2, after=whole[4].position).events == whole[5:7]


def test_sqlite_is_given_only_the_database_by_position(console, agent, monkeypatch):
    """From Python 3.15 on, every other argument of `sqlite3.connect` must be named."""
    agent.prompt("Go")
    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda database, **named: connect(database, **named))
    console.index(rebuild=True)
    assert [row.id for row in console.sessions().rows] == [agent.id]
