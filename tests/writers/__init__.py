"""Writers of the formats that the demo does not use, with the same methods as the demo's own."""

import json
import sqlite3
import uuid
from contextlib import closing
from itertools import count

from watchfloor.demo.transcripts import ClaudeWriter, CodexWriter, Transcript, append, stamp
from writers.copilot import CopilotWriter
from writers.cursor import CursorWriter
from writers.opencode2 import OpenCode2Writer
from writers.pi import PiWriter
from writers.qwen import QwenWriter

OPENCODE_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session (id PRIMARY KEY, parent_id, directory, title, version, time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS event_sequence (aggregate_id PRIMARY KEY, seq);
CREATE TABLE IF NOT EXISTS credential (secret);
CREATE INDEX IF NOT EXISTS by_session ON message (session_id, time_created, id);
CREATE INDEX IF NOT EXISTS by_message ON part (message_id, id);
"""
_serial = count(1)
"""Gives OpenCode's ids, which sort in the order of their making, and its event numbers."""


class GeminiWriter(Transcript):
    """Writes a chat file. `message` is the latest message, which a call or a result writes again."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        project = self.home / ".gemini" / "tmp" / uuid.uuid5(uuid.NAMESPACE_URL, self.cwd).hex
        self.path = project / "chats" / f"session-{self.id[:8]}.jsonl"
        append(self.path, {"sessionId": self.id, "startTime": stamp(self.clock())})
        (project / ".project_root").write_text(self.cwd, "utf-8")

    def write(self, kind, **fields):
        self.message = {"id": str(uuid.uuid4()), "timestamp": stamp(self.clock()), "type": kind, **fields}
        append(self.path, self.message)

    def prompt(self, text):
        self.write("user", content=[{"text": text}])

    def say(self, text, final=True):
        tokens = {"input": 1100, "cached": 1000, "output": 10}
        self.write("gemini", content=text, model="gemini-2.5-pro", tokens=tokens)

    def call(self, name, **given):
        self.say("")
        self.message["toolCalls"] = [{"id": str(uuid.uuid4()), "name": name, "args": given, "status": "scheduled"}]
        append(self.path, self.message)

    def result(self, text):
        answer = [{"functionResponse": {"response": {"output": text}}}]
        [tool_call] = self.message["toolCalls"]
        tool_call.update(status="success", result=answer)
        append(self.path, self.message)
        # Gemini CLI repeats each result in the user's name.
        self.write("user", content=answer)

    def start(self, command):
        self.call("run_shell_command", command=command)

    def finish(self, output, exit=0):
        footer = f"\nExit Code: {exit}" if exit else ""
        self.result(f"Output: {output}{footer}")

    def edit(self, path, old="old", new="new"):
        self.call("replace", file_path=f"{self.cwd}/{path}", old_string=old, new_string=new)
        self.result("Replaced.")

    def todos(self, items):
        self.call("write_todos", todos=[{"description": text, "status": status} for text, status in items.items()])
        self.result("Saved.")

    def title(self, text):
        append(self.path, {"$set": {"summary": text}})

    def fail(self, text):
        self.write("error", content=text)

    def interrupt(self):
        self.write("info", content="Request cancelled.")


class OpenCodeWriter(Transcript):
    """Writes a session into the home's database. `message` and `part` are the ids of the latest rows."""

    def __init__(self, *arguments, parent=None, **options):
        super().__init__(*arguments, **options)
        self.path = self.home / ".local" / "share" / "opencode" / "opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(OPENCODE_SCHEMA)
        now = self.now()
        insert = "INSERT INTO session VALUES (?, ?, ?, 'New session - now', '1.19', ?, ?)"
        self.sql(insert, self.id, parent, self.cwd, now, now)

    def now(self):
        """The time in milliseconds."""
        return int(self.clock() * 1000)

    def sql(self, statement, *values):
        """Run a statement and move the session's event number, as OpenCode does with each change."""
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(statement, values)
            database.execute("INSERT OR REPLACE INTO event_sequence VALUES (?, ?)", (self.id, next(_serial)))

    def write(self, role, part, created=None):
        """Begin a message, with `part` unless that is None."""
        self.message = f"msg_{next(_serial):09}"
        self.part = f"prt_{next(_serial):09}"
        self.part_data = part
        now = created or self.now()
        message = json.dumps({"role": role, "time": {"created": now}})
        self.sql("INSERT INTO message VALUES (?, ?, ?, ?, ?)", self.message, self.id, now, now, message)
        if part:
            insert = "INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)"
            self.sql(insert, self.part, self.message, self.id, now, now, json.dumps(part, ensure_ascii=False))

    def complete(self, **fields):
        """End the assistant's latest message. It has spent tokens only if it gets a `finish`."""
        message = {"role": "assistant", "modelID": "claude-sonnet-4-5", "time": {"completed": self.now()}}
        if "finish" in fields:
            message["tokens"] = {"input": 100, "output": 10, "cache": {"read": 1000}}
        self.sql("UPDATE message SET data = ? WHERE id = ?", json.dumps(message | fields), self.message)

    def prompt(self, text):
        self.write("user", {"type": "text", "text": text})

    def say(self, text, final=True):
        self.write("assistant", {"type": "text", "text": text})
        self.complete(finish="stop" if final else "tool-calls")

    def call(self, name, **given):
        state = {"status": "running", "input": given}
        self.write("assistant", {"type": "tool", "tool": name, "callID": str(uuid.uuid4()), "state": state})

    def result(self, text, **metadata):
        self.part_data["state"].update(status="completed", output=text, metadata=metadata)
        self.sql("UPDATE part SET data = ? WHERE id = ?", json.dumps(self.part_data, ensure_ascii=False), self.part)
        self.complete(finish="tool-calls")

    def start(self, command):
        self.call("bash", command=command)

    def finish(self, output, exit=0):
        self.result(output, exit=exit)

    def edit(self, path, old="old", new="new"):
        self.call("edit", filePath=f"{self.cwd}/{path}", oldString=old, newString=new)
        self.result("Edited.")

    def todos(self, items):
        self.call("todowrite", todos=[{"content": text, "status": status} for text, status in items.items()])
        self.result("Saved.")

    def title(self, text):
        self.sql("UPDATE session SET title = ? WHERE id = ?", text, self.id)

    def fail(self, text):
        self.write("assistant", None)
        self.complete(error={"name": "APIError", "data": {"message": text}})

    def interrupt(self):
        self.write("assistant", None)
        self.complete(error={"name": "MessageAbortedError"})


LINE_WRITERS = {
    "claude-code": ClaudeWriter,
    "codex": CodexWriter,
    "gemini-cli": GeminiWriter,
    "copilot-cli": CopilotWriter,
    "pi": PiWriter,
    "qwen-code": QwenWriter,
}
WRITERS = LINE_WRITERS | {"opencode": OpenCodeWriter}
"""By kind of source, the writers on which the shared tests run."""
EVERY_WRITER = WRITERS | {"opencode-2": OpenCode2Writer, "cursor": CursorWriter}
