"""A writer of OpenCode 2's rows."""

import json
import sqlite3
import uuid
from contextlib import closing

from watchfloor.demo.transcripts import Transcript

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session_v2 (
    id PRIMARY KEY, parent_id, fork_session_id, directory, title, version, revert,
    time_created, time_updated, time_suspended
);
CREATE TABLE IF NOT EXISTS session_message (id PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS session_part (message_id, session_id, ordinal, data);
CREATE TABLE IF NOT EXISTS event_sequence (aggregate_id PRIMARY KEY, seq);
CREATE TABLE IF NOT EXISTS migration (id PRIMARY KEY, time_completed);
CREATE TABLE IF NOT EXISTS credential (secret);
CREATE UNIQUE INDEX IF NOT EXISTS by_seq ON session_message (session_id, seq);
"""


class OpenCode2Writer(Transcript):
    """Writes a session into the home's database. `message` is the id of the latest row, and `data` what it holds."""

    def __init__(self, *arguments, parent=None, original=None, **options):
        super().__init__(*arguments, **options)
        self.path = self.home / ".local" / "share" / "opencode" / "opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(SCHEMA)
        self.seq = 0
        now = self.now()
        self.sql("INSERT OR IGNORE INTO migration VALUES ('20260804233008_upgrade', ?)", now)
        insert = "INSERT INTO session_v2 VALUES (?, ?, ?, ?, NULL, '2.2.5', NULL, ?, ?, NULL)"
        self.sql(insert, self.id, parent, original, self.cwd, now, now)

    def now(self):
        """The time in milliseconds."""
        return int(self.clock() * 1000)

    def sql(self, statement, *values):
        """Run a statement and move the session's event number, as OpenCode does with each change."""
        self.seq += 1
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(statement, values)
            database.execute("INSERT OR REPLACE INTO event_sequence VALUES (?, ?)", (self.id, self.seq))

    def write(self, kind, created=None, **data):
        self.message = f"msg_{uuid.uuid4().hex}"
        now = created or self.now()
        self.data = {"time": {"created": now}, **data}
        values = self.message, self.id, kind, self.seq, now, now, json.dumps(self.data, ensure_ascii=False)
        self.sql("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", *values)

    def complete(self, **fields):
        """End the assistant's latest step. It has spent tokens unless it has an error."""
        self.data["time"]["completed"] = self.now()
        self.data |= {"model": {"id": "claude-sonnet-4-5"}, **fields}
        if "error" not in fields:
            self.data["tokens"] = {"input": 100, "output": 10, "cache": {"read": 1000}}
        data = json.dumps(self.data, ensure_ascii=False)
        self.sql("UPDATE session_message SET data = ? WHERE id = ?", data, self.message)

    def idle(self, outcome, **fields):
        self.write("idle", outcome=outcome, **fields)
        self.sql("UPDATE session_v2 SET time_suspended = NULL WHERE id = ?", self.id)

    def prompt(self, text):
        self.write("user", text=text)
        self.sql("UPDATE session_v2 SET time_suspended = 1 WHERE id = ?", self.id)

    def say(self, text, final=True):
        self.write("assistant", content=[{"type": "text", "text": text}])
        self.complete(finish="stop" if final else "tool-calls")
        if final:
            self.idle("succeeded")

    def call(self, name, **given):
        state = {"status": "running", "input": given}
        self.write("assistant", content=[{"type": "tool", "id": str(uuid.uuid4()), "name": name, "state": state}])

    def result(self, text, **metadata):
        (tool,) = self.data["content"]
        tool["state"].update(status="completed", content=[{"type": "text", "text": text}], metadata=metadata)
        self.complete(finish="tool-calls")

    def start(self, command):
        self.call("shell", command=command)

    def finish(self, output, exit=0):
        self.result(output, exit=exit)

    def edit(self, path, old="old", new="new", **metadata):
        self.call("edit", path=f"{self.cwd}/{path}", oldString=old, newString=new)
        self.result("Edited.", **metadata)

    def todos(self, items):
        """Only a session that was copied from the first version has this tool."""
        self.call("todowrite", todos=[{"content": text, "status": status} for text, status in items.items()])
        self.result("Saved.")

    def title(self, text):
        self.sql("UPDATE session_v2 SET title = ? WHERE id = ?", text, self.id)

    def fail(self, text):
        error = {"type": "provider.invalid-request", "message": text}
        self.write("assistant", content=[])
        self.complete(finish="error", error=error)
        self.idle("failed", error=error)

    def interrupt(self):
        self.write("assistant", content=[])
        self.complete(finish="error", error={"type": "aborted", "message": "Step interrupted"})
        self.idle("interrupted")
