"""A writer of pi's records."""

import uuid

from watchfloor.demo.transcripts import Transcript, append, stamp

USAGE = {"input": 100, "output": 10, "cacheRead": 1000, "cacheWrite": 0}


class PiWriter(Transcript):
    """`leaf` is the id of the entry that the next one follows."""

    def __init__(self, *arguments, original=None, **options):
        super().__init__(*arguments, **options)
        self.path = self.home / ".pi" / "agent" / "sessions" / "--shop--" / f"2026-01-31T09-00-00-000Z_{self.id}.jsonl"
        self.leaf = None
        self.tool = ""
        header = {"type": "session", "version": 3, "id": self.id, "timestamp": stamp(self.clock()), "cwd": self.cwd}
        append(self.path, header | ({"parentSession": str(original.path)} if original else {}))

    def write(self, kind, **fields):
        id = uuid.uuid4().hex[:8]
        append(self.path, {"type": kind, "id": id, "parentId": self.leaf, "timestamp": stamp(self.clock()), **fields})
        self.leaf = id

    def reply(self, content, stop_reason, **fields):
        message = {"role": "assistant", "content": content, "model": "claude-sonnet-4-5", "stopReason": stop_reason}
        self.write("message", message=message | fields)

    def prompt(self, text):
        self.write("message", message={"role": "user", "content": [{"type": "text", "text": text}]})

    def say(self, text, final=True):
        self.reply([{"type": "text", "text": text}], "stop" if final else "toolUse", usage=USAGE)

    def call(self, name, **given):
        self.call_id = str(uuid.uuid4())
        self.tool = name
        self.reply([{"type": "toolCall", "id": self.call_id, "name": name, "arguments": given}], "toolUse", usage=USAGE)

    def result(self, text, **fields):
        message = {"role": "toolResult", "toolCallId": self.call_id, "toolName": self.tool}
        self.write("message", message=message | {"content": [{"type": "text", "text": text}], **fields})

    def start(self, command):
        self.call("bash", command=command)

    def finish(self, output, exit=0):
        self.result(f"{output}\n\nCommand exited with code {exit}" if exit else output, isError=bool(exit))

    def edit(self, path, old="old", new="new", **details):
        self.call("edit", path=path, edits=[{"oldText": old, "newText": new}])
        self.result(f"Successfully replaced 1 block(s) in {path}.", details=details)

    def todos(self, items):
        """pi has no list of todos, so it keeps one in a file."""
        self.call("write", path="TODO.md", content="\n".join(items))
        self.result("Written.")

    def title(self, text):
        self.write("session_info", name=text)

    def fail(self, text):
        self.reply([], "error", errorMessage=text)

    def interrupt(self):
        self.reply([], "aborted")
