"""After each fault of the index the answers equal those of a fresh read, and the console has said what was wrong."""

import sqlite3
from contextlib import closing

import pytest
from support import answers, errors, eventually, fresh_answers, one_turn, ticking

from watchfloor import Console
from watchfloor.demo.transcripts import ClaudeWriter
from watchfloor.index.store import database
from watchfloor.index.write import catalog, indexer

DAMAGING_STATEMENTS = {
    "version": "PRAGMA user_version = 999",
    "blob": "UPDATE summaries SET summary = x'c1'",
    "text": "UPDATE sessions SET project = CAST(x'73ff' AS TEXT)",
    "path": "UPDATE feeds SET path = CAST(x'73ff' AS TEXT)",
    "table": "DROP TABLE events",
}
DAMAGED_BYTES = {
    "junk": lambda data: b"junk" * 999,
    "pages": lambda data: data[:20_480].ljust(len(data), b"\x55"),
    "cut": lambda data: data[:9000],
    "one byte of each title": lambda data: data.replace(b"Fix the cart", b"Fix the \xffart"),
}


def build_index(home, cache):
    """Gives the file, which no console has open."""
    with Console(home, cache=cache) as console:
        console.index()
    return cache / "index.sqlite"


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(statement)


def zero_the_end_of(path, table):
    """Damage of a kind that queries pass over without complaint."""
    with closing(sqlite3.connect(path)) as connection:
        query = "SELECT rootpage * page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
        (end,) = connection.execute(query, (table,)).fetchone()
    with path.open("r+b") as file:
        file.seek(end - 512)
        file.write(bytes(512))


@pytest.mark.field_report(29)
@pytest.mark.parametrize("damage", [*DAMAGED_BYTES, *DAMAGING_STATEMENTS])
def test_a_damaged_index_is_rebuilt_unasked(home, cache, open_console, agent, damage):
    one_turn(agent)
    path = build_index(home, cache)
    if damage in DAMAGING_STATEMENTS:
        execute(path, DAMAGING_STATEMENTS[damage])
    else:
        path.write_bytes(DAMAGED_BYTES[damage](path.read_bytes()))

    console = open_console(cache=cache)
    assert answers(console) == fresh_answers(home)
    assert "rebuilt" in console.status().warnings[0]


@pytest.mark.field_report(29)
@pytest.mark.parametrize(
    ("table", "found_by"),
    [
        ("replies", "opening"),
        ("events", "opening"),
        ("replies", "index"),
        ("replies", "a day"),
        ("sessions", "a crash"),
    ],
)
def test_damage_that_sqlite_reads_past_is_found_too(home, cache, open_console, monkeypatch, table, found_by):
    one_turn(one_turn(ClaudeWriter(home, clock=ticking())))
    path = build_index(home, cache)
    if found_by == "a day":
        execute(path, "UPDATE sources SET used_at = used_at - 25 * 3600")
    zero_the_end_of(path, table)
    if found_by != "opening":
        # A small index is checked whenever it is opened, so make this one count as large.
        monkeypatch.setattr(catalog, "_QUICKLY_CHECKED_BYTES", 0)

    console = open_console(cache=cache)
    if found_by == "index":
        console.index()
    assert answers(console) == fresh_answers(home)
    assert "rebuilt" in console.status().warnings[0]


def test_an_unwritable_cache_folder_leaves_the_index_in_memory(open_console, agent, home, tmp_path):
    one_turn(agent)
    (tmp_path / "file").touch()

    console = open_console(cache=tmp_path / "file" / "cache")
    assert answers(console) == fresh_answers(home)
    assert "held in memory" in console.status().warnings[0]


def test_an_index_that_another_process_never_lets_go_is_named_and_left(home, cache, open_console, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_SECONDS", 3)
    monkeypatch.setattr(indexer, "STALLED_AFTER", 0.3)
    agent = one_turn(ClaudeWriter(home, clock=ticking()))
    console = open_console(cache=cache)
    console.index()

    with closing(sqlite3.connect(cache / "index.sqlite")) as rival:
        rival.execute("BEGIN IMMEDIATE")
        one_turn(agent)
        assert "waiting for the index" in errors(console)["claude-code"]
        assert "held in memory" in eventually(lambda: console.status().warnings)[0]
        monkeypatch.setattr(indexer, "STALLED_AFTER", 10)
        assert answers(console) == fresh_answers(home)
