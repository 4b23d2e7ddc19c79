"""A writer of Copilot CLI's records."""

import json
import sqlite3
import uuid
from contextlib import closing

from watchfloor.demo.transcripts import Transcript, append, stamp


class CopilotWriter(Transcript):
    """While `subagent` is set, the lines are that subagent's. The default version is not known to leave a lock."""

    def __init__(self, *arguments, version="1.0.64", **options):
        super().__init__(*arguments, **options)
        self.path = self.home / ".copilot" / "session-state" / self.id / "events.jsonl"
        self.subagent = None
        self.write("session.start", sessionId=self.id, copilotVersion=version, context={"cwd": self.cwd})

    def write(self, kind, /, **data):
        line = {"type": kind, "id": str(uuid.uuid4()), "timestamp": stamp(self.clock()), "data": data}
        append(self.path, line | ({"agentId": self.subagent} if self.subagent else {}))

    def reply(self, text, requests):
        usage = {"model": "gpt-4.1", "inputTokens": 1100, "cacheReadTokens": 1000, "outputTokens": 10}
        self.write("session.usage_record", usage=usage)
        self.write("assistant.message", model="gpt-4.1", content=text, toolRequests=requests)

    def prompt(self, text):
        self.write("user.message", content=text)

    def say(self, text, final=True):
        self.reply(text, [] if final else [{"toolCallId": str(uuid.uuid4()), "name": "report_intent"}])
        self.write("assistant.turn_end")

    def call(self, name, given=None, /, **named):
        self.call_id = str(uuid.uuid4())
        self.reply("", [{"toolCallId": self.call_id, "name": name, "arguments": given or named}])

    def result(self, text, **more):
        self.write("tool.execution_complete", toolCallId=self.call_id, success=True, result={"content": text, **more})
        self.write("assistant.turn_end")

    def start(self, command):
        self.call("bash", command=command)

    def finish(self, output, exit=0):
        self.result(f"{output}\n<shellId: 0 completed with exit code {exit}>")

    def edit(self, path, old="old", new="new"):
        self.call("edit", path=f"{self.cwd}/{path}", old_str=old, new_str=new)
        self.result("Updated.")

    def todos(self, items):
        self.call("sql", query="INSERT INTO todos …")
        with closing(sqlite3.connect(self.path.with_name("session.db"))) as database, database:
            database.executescript("DROP TABLE IF EXISTS todos; CREATE TABLE todos (title, status)")
            database.executemany("INSERT INTO todos VALUES (?, ?)", items.items())
        self.result("Inserted.")

    def title(self, text):
        self.path.with_name("workspace.yaml").write_text(f"id: {self.id}\nname: {json.dumps(text)}\n")

    def fail(self, text):
        self.write("session.error", message=text)

    def interrupt(self):
        self.write("abort", reason="user_abort")
