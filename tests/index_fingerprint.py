"""A fingerprint of what the index holds after reading sample sessions of every source.

Run this file to record it, after raising VERSION in src/watchfloor/index/version.py:

    .venv/bin/python tests/index_fingerprint.py

If it has changed for a reason that needs no new VERSION, add --same-version: the samples were changed, or the present
VERSION has never been released.
"""

import argparse
import json
import random
import re
import sqlite3
import sys
import tempfile
import uuid
from contextlib import closing
from hashlib import sha256
from itertools import count
from pathlib import Path
from unittest import mock

import msgspec
from histories import STEPS, block, copy_history, fork_of
from support import FAILING, one_turn, ticking
from writers import LINE_WRITERS, WRITERS, CursorWriter, OpenCode2Writer

from watchfloor import Console
from watchfloor.demo.ledgers import HarneryWriter, MilpaWriter
from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter
from watchfloor.index.store.ids import position_of, rid_of
from watchfloor.index.version import VERSION

RECORD = Path(__file__).with_name("samples") / "index-fingerprint.json"

# These differ from run to run: they are random, or come from the clock, a path or a file's status.
UNSTABLE_COLUMNS = {
    "feeds": {"id", "source", "key", "path", "stamp", "bytes_read", "revision"},
    "faults": {"feed", "reason"},  # A reason is often in msgspec's words.
    "limits": {"source"},
    "sessions": {"source", "feed", "version", "search_revision", "replies_revision"},
}
CHECKSUM_COLUMNS = {("edits", "added"), ("edits", "removed")}
RID_COLUMNS = {"rid", "other_rid"}
ROW_ID_COLUMNS = {("events", "id"), ("events", "call_id"), ("replies", "id"), ("turns", "id"), ("search", "doc")}


def write_samples(folder):
    """Write sessions of every source. The folder is both the home and the app root."""
    chance = random.Random(0)
    same_uuids = mock.patch("uuid.uuid4", lambda: uuid.UUID(int=chance.getrandbits(128), version=4))
    same_serials = mock.patch("writers._serial", count(1))
    with same_uuids, same_serials:
        clock = ticking()
        for kind in sorted(WRITERS):
            _write_transcripts(kind, folder, clock)
        one_turn(OpenCode2Writer(folder, clock=clock))
        one_turn(CursorWriter(folder, clock=clock))
        _write_families(folder, clock)
        _write_milpa(folder, clock)
        _write_harnery(folder, clock)


def _write_transcripts(kind, home, clock):
    agent = one_turn(WRITERS[kind](home, clock=clock))
    agent.title("The cart")
    agent.prompt("Commit it")
    agent.todos({"Cart": "completed", "Tax": "in_progress"})
    agent.run("ruff check . && mypy", "All checks passed!\nSuccess: no issues found in 3 source files")
    agent.run("git commit -am Cart", "[main 1a2b3c4] Cart")
    agent.run("pytest -q | tail", FAILING)
    agent.edit("shop/tax.py")
    agent.say("Committed. All tests pass. Naïve café.")
    agent.prompt("Go on")
    agent.fail("Overloaded")

    unfinished = WRITERS[kind](home, "/work/billing", clock=clock)
    unfinished.prompt("Look at the invoices")
    unfinished.interrupt()
    unfinished.prompt("Run the checks")
    if kind in LINE_WRITERS:
        STEPS["junk"](unfinished)
    unfinished.start("make check")


def _write_families(home, clock):
    parent = one_turn(ClaudeWriter(home, clock=clock))
    fork = ClaudeWriter(home, clock=clock)
    copy_history(parent, fork)
    parent.prompt("Have it checked")
    parent.call("Agent", description="Check")
    one_turn(ClaudeWriter(home, parent=parent, clock=clock), output=FAILING, exit=1)
    parent.result("Checked")
    parent.say("All tests pass.")
    fork.prompt("Try another way")
    block(fork, "msg_growing_count", 3)
    block(fork, "msg_growing_count", 7, cache_creation_input_tokens=50)
    fork_of(one_turn(CodexWriter(home, clock=clock)), copied=True)


def _write_milpa(root, clock):
    ledger = MilpaWriter(root, clock)
    ledger.write("run-1", "started", goal="Ship the cart")
    ledger.write("run-1", "turn", role="user", content="Ship it")
    ledger.write("run-1", "model_returned", usage={"prompt_tokens": 30, "completion_tokens": 4})
    ledger.write("run-1", "evidence_recorded", kind="test_passed", reference="tests/CartTest.php")
    ledger.write("run-1", "debt_signaled", signal="framework_gap")
    ledger.write("run-1", "ended", because="done")
    ledger.write("run-2", "started", goal="Ask first")
    ledger.write("run-2", "question_asked", question="Which one?")


def _write_harnery(root, clock):
    ledger = HarneryWriter(root, clock)
    ledger.start("reviewer", "Reviewer")
    ledger.write("reviewer", "turn.started")
    ledger.task("reviewer", "Review the cart")
    ledger.tool("reviewer", "Read", "cart.py")
    ledger.start("tester", "Tester", parent="reviewer")
    ledger.tool("tester", "Bash", "pytest", outcome="failed")


def index_samples(folder):
    """Write the samples into an empty folder, and index them there. Gives the kinds of source that had a session."""
    write_samples(folder)
    with Console(folder, folder, cache=folder / "cache") as console:
        console.index()
        return {source.kind for source in console.status().sources if source.sessions}


def fingerprint_of(folder):
    """A digest of the schema and of each table, for the samples that were indexed in this folder."""
    with closing(sqlite3.connect(folder / "cache" / "index.sqlite")) as connection:
        contents = _Contents(connection, folder)
        parts = {"schema": contents.schema(), **contents.tables()}
    return {name: sha256("\n".join(sorted(lines)).encode()).hexdigest()[:16] for name, lines in parts.items()}


class _Contents:
    """An index as lines of text, with nothing in them that depends on where, when or with what it was built."""

    def __init__(self, connection, folder):
        self.connection = connection
        self.folder = folder
        # Sources are read side by side, so the rids that their sessions get are a matter of chance.
        self.session_ids = dict(connection.execute("SELECT rid, id FROM sessions"))
        # FTS5 keeps its data in tables of its own, in a form that may differ between versions of SQLite.
        query = r"""
            SELECT type, name, sql FROM sqlite_master
            WHERE name NOT LIKE 'sqlite\_%' ESCAPE '\'
                AND name NOT IN ('search_data', 'search_idx', 'search_config', 'search_docsize')
        """
        self.objects = connection.execute(query).fetchall()

    def schema(self):
        without_comments = [re.sub(r"--.*", "", sql) for _, _, sql in self.objects]
        return [" ".join(sql.split()) for sql in without_comments]

    def tables(self):
        self.connection.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab (main, search, instance)")
        queries = {name: f"SELECT * FROM {name}" for kind, name, _ in self.objects if kind == "table"}
        queries["search"] = "SELECT term, doc FROM words"
        del queries["sources"]  # It has a row for each installed plug-in too.
        return {table: list(self._lines(table, query)) for table, query in sorted(queries.items())}

    def _lines(self, table, query):
        cursor = self.connection.execute(query)
        columns = [name for name, *_ in cursor.description]
        unstable = UNSTABLE_COLUMNS.get(table, set())
        for row in cursor:
            cells = zip(columns, row, strict=True)
            stable = {column: self._stable(table, column, value) for column, value in cells if column not in unstable}
            text = json.dumps(stable, sort_keys=True, default=repr)
            text = text.replace(json.dumps(str(self.folder)).strip('"'), "FOLDER")
            # Only as a whole value: a folder called `home` must not change the column `project_home`.
            yield text.replace(json.dumps(self.folder.name), "NAME")

    def _stable(self, table, column, value):
        if value is None or value == b"":
            return None
        if column in RID_COLUMNS:
            return self.session_ids[value]
        if (table, column) in ROW_ID_COLUMNS:
            return [self.session_ids[rid_of(value)], position_of(value)]
        if (table, column) == ("replies", "key"):
            # It is salted with the source's location. How many rows share it is what matters.
            return self.connection.execute("SELECT count(*) FROM replies WHERE key = ?", (value,)).fetchone()
        if (table, column) == ("feeds", "cursor"):
            return _shape(value)
        if (table, column) in CHECKSUM_COLUMNS:
            return value.hex()
        if isinstance(value, bytes):
            return msgspec.msgpack.decode(value)
        return value


def _shape(value):
    """The fields and types in a cursor, without their values, among which are inodes and the times of files."""
    if isinstance(value, dict):
        return {str(key): _shape(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shape(item) for item in value]
    if isinstance(value, bytes):
        try:
            return _shape(msgspec.msgpack.decode(value))
        except msgspec.DecodeError:
            return "bytes"
    return type(value).__name__


def recorded():
    return json.loads(RECORD.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--same-version", action="store_true")
    same_version = parser.parse_args().same_version

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        index_samples(folder)
        present = {"version": VERSION, "fingerprint": fingerprint_of(folder)}
    before = recorded()
    if present != before and before["version"] == VERSION and not same_version:
        sys.exit(f"The index has changed, but VERSION is still {VERSION}. Raise it first, or see --help.")
    RECORD.write_text(json.dumps(present, indent=2) + "\n")
    print(f"Recorded the fingerprint of version {VERSION} in {RECORD}")


if __name__ == "__main__":
    main()
