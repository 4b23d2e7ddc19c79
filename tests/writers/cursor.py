"""A writer of Cursor's records. They hold so little that the tests which all agents share do not fit it."""

import json
import os
import re
from datetime import UTC, datetime

from watchfloor.demo.transcripts import Transcript


class CursorWriter(Transcript):
    """It writes the whole file each time, dated by its clock. A new prompt removes the last turn's marker."""

    def __init__(self, *arguments, parent=None, **options):
        super().__init__(*arguments, **options)
        self.project = self.home / ".cursor" / "projects" / re.sub(r"\W+", "-", self.cwd).strip("-")
        folder = self.project / "agent-transcripts" / (f"{parent.id}/subagents" if parent else self.id)
        self.path = folder / f"{self.id}.jsonl"
        self.lines = []

    def write(self, line):
        self.lines = [each for each in self.lines if "role" in each] + [line]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text("".join(json.dumps(each) + "\n" for each in self.lines))
        now = self.clock()
        os.utime(self.path, (now, now))

    def message(self, role, *blocks):
        self.write({"role": role, "message": {"content": blocks}})

    def prompt(self, text):
        when = datetime.fromtimestamp(self.clock(), UTC).strftime("%A, %b %d, %Y, %I:%M %p (UTC)")
        self.message(
            "user", {"type": "text", "text": f"<timestamp>{when}</timestamp>\n<user_query>{text}</user_query>"}
        )

    def say(self, text, final=True):
        self.message("assistant", {"type": "text", "text": f"{text}\n\n[REDACTED]"})
        if final:
            self.write({"type": "turn_ended", "status": "success"})

    def call(self, name, given=None, /, **named):
        self.message("assistant", {"type": "tool_use", "name": name, "input": given or named})

    def start(self, command):
        self.call("Shell", command=command)

    def finish(self, output, exit=0):
        """Nothing is written."""

    def edit(self, path, old="old", new="new"):
        self.call("StrReplace", path=f"{self.cwd}/{path}", old_string=old, new_string=new)

    def todos(self, items):
        todos = [{"id": text, "content": text, "status": status} for text, status in items.items()]
        self.call("TodoWrite", merge=False, todos=todos)

    def fail(self, text):
        self.write({"type": "turn_ended", "status": "error", "error": text})

    def interrupt(self):
        self.fail("User aborted request")
