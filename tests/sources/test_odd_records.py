"""What every source must do with records that are damaged, unknown, or saved in an unusual way."""

import json

import pytest
from support import append_bytes, one_turn
from writers import LINE_WRITERS, WRITERS, OpenCode2Writer

from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter

BOM = b"\xef\xbb\xbf"


def keeps_a_database(agent):
    return agent.path.suffix == ".db"


def rows_shown(console, session):
    return [(row.kind, row.detail) for row in console.timeline(session).events]


@pytest.mark.field_report(16, 17)
@pytest.mark.parametrize("damage", [rb"\udcb2", b"\xff"], ids=["lone surrogate", "bad UTF-8"])
def test_text_that_is_not_unicode_is_replaced_and_counted(client, agent, damage):
    one_turn(agent, "beforeXXafter")
    if keeps_a_database(agent):
        table = "session_message" if isinstance(agent, OpenCode2Writer) else "part"
        agent.sql(f"UPDATE {table} SET data = CAST(replace(data, 'XX', ?) AS TEXT)", damage)
    else:
        agent.path.write_bytes(agent.path.read_bytes().replace(b"XX", damage))
    timeline = client.get("/api/timeline", params={"session": agent.id}).json()
    assert timeline["row"]["goal"] == "before\ufffdafter"
    assert timeline["row"]["tool_calls"] == 2
    assert timeline["unreadable"]
    assert "before\ufffdafter" in client.get("/session", params={"id": agent.id}).text


@pytest.mark.field_report(18)
@pytest.mark.parametrize("writer", LINE_WRITERS.values(), ids=list(LINE_WRITERS))
def test_damage_in_mid_file_is_listed_and_reading_goes_on(console, agent):
    one_turn(agent)
    offset = agent.path.stat().st_size
    nul_line = b"\0" * 5000 + b"\n"
    deep_line = b"[" * 100_000 + b"\n"
    append_bytes(agent.path, nul_line + deep_line + b"\0" * 100)
    one_turn(agent, "After the crash")

    prompts = [detail for kind, detail in rows_shown(console, agent.id) if kind == "prompt"]
    assert prompts == ["Fix the cart", "After the crash"]
    faults = console.unreadable().rows
    nuls, deep, nuls_before_a_record = faults[:3]
    assert nuls.file == deep.file == str(agent.path)
    assert nuls.position == offset
    assert deep.position == offset + len(nul_line)
    assert not nuls.repaired
    assert not deep.repaired
    assert nuls_before_a_record.repaired
    assert all(fault.reason for fault in faults)


@pytest.mark.parametrize("kind", ["claude-code", "codex"])
def test_two_records_glued_on_one_line_are_both_read(console, home, kind):
    agent = one_turn(WRITERS[kind](home))
    before = rows_shown(console, agent.id)
    agent.path.write_bytes(agent.path.read_bytes().replace(b"}\n{", b"}{"))
    assert rows_shown(console, agent.id) == before


@pytest.mark.field_report(22)
def test_an_unknown_record_is_counted_quietly_and_can_be_viewed(console, agent):
    one_turn(agent)
    if isinstance(agent, OpenCode2Writer):
        agent.write("hologram")
    elif keeps_a_database(agent):
        agent.write("assistant", {"type": "hologram"})
    else:
        record = {"type": "hologram", "id": "x", "message": 1, "payload": {}}
        append_bytes(agent.path, json.dumps(record).encode() + b"\n")
    (source,) = [source for source in console.status().sources if source.sessions]
    assert source.unknown == 1
    assert source.unreadable == 0
    assert source.error is None
    assert "unknown" not in [row.kind for row in console.timeline(agent.id).events]
    row = console.timeline(agent.id, show="all").events[-1]
    assert "hologram" in console.event(agent.id, row.position).records[0]


def write_session(kind, home, root):
    """Gives the session's id, and the file that holds it."""
    if kind == "milpa":
        ledger = MilpaWriter(root)
        ledger.write("a", "started", goal="Go")
        ledger.write("a", "ended")
        return "a", ledger.path
    if kind == "harnery":
        ledger = HarneryWriter(root)
        ledger.start("a", "Reviewer")
        return "a", ledger.path
    agent = one_turn(WRITERS[kind](home))
    return agent.id, agent.path


@pytest.mark.parametrize("kind", [*LINE_WRITERS, "milpa", "harnery"])
def test_a_file_as_windows_saves_it_reads_like_a_clean_one(console, home, root, kind):
    session, path = write_session(kind, home, root)
    clean = console.timeline(session)
    path.write_bytes(BOM + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    for beside in (*home.glob(".gemini/tmp/*/.project_root"), *root.glob(".harnery/.name-history")):
        beside.write_bytes(BOM + beside.read_bytes().rstrip() + b"\r\n")
    saved = console.timeline(session)
    assert saved.row == clean.row
    assert saved.events == clean.events
    assert saved.unreadable == 0
