"""A writer of Qwen Code's records."""

import uuid

from watchfloor.demo.transcripts import Transcript, append, stamp

USAGE = {"promptTokenCount": 1100, "cachedContentTokenCount": 1000, "candidatesTokenCount": 10}


class QwenWriter(Transcript):
    """A session or, with a `parent`, one of its subagents. The default version has no registry.

    `leaf` is the id of the line that the next one follows.
    """

    def __init__(self, *arguments, parent=None, version="0.15.10", **options):
        super().__init__(*arguments, **options)
        project = self.home / ".qwen" / "projects" / "-work-shop"
        self.path = project / "chats" / f"{self.id}.jsonl"
        self.common = {"sessionId": self.id, "cwd": self.cwd, "version": version}
        if parent:
            self.path = project / "subagents" / parent.id / f"agent-{self.id}.jsonl"
            self.common |= {"sessionId": parent.id, "agentId": self.id}
        self.leaf = None
        self.tool = ""

    def write(self, kind, *parts, **fields):
        line = {"uuid": str(uuid.uuid4()), "parentUuid": self.leaf, "timestamp": stamp(self.clock()), "type": kind}
        append(self.path, line | self.common | ({"message": {"parts": parts}} if parts else {}) | fields)
        self.leaf = line["uuid"]

    def system(self, subtype, **payload):
        self.write("system", subtype=subtype, systemPayload=payload)

    def reply(self, *parts):
        self.write("assistant", *parts, model="gpt-4.1", usageMetadata=USAGE)

    def prompt(self, text):
        self.write("user", {"text": text})

    def say(self, text, final=True):
        self.reply({"text": text}, *([] if final else [{"functionCall": {"id": str(uuid.uuid4()), "name": "glob"}}]))

    def call(self, name, **given):
        self.call_id = str(uuid.uuid4())
        self.tool = name
        self.reply({"functionCall": {"id": self.call_id, "name": name, "args": given}})

    def result(self, text, status="success", display=""):
        response = {"output" if status == "success" else "error": text}
        part = {"functionResponse": {"id": self.call_id, "name": self.tool, "response": response}}
        self.write("tool_result", part, toolCallResult={"status": status, "resultDisplay": display})

    def start(self, command):
        self.call("run_shell_command", command=command)

    def finish(self, output, exit=0):
        """As older versions do, it calls a failure a success."""
        self.result(f"Command: …\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: {exit}\nSignal: 0")

    def edit(self, path, old="old", new="new", display=""):
        self.call("edit", file_path=f"{self.cwd}/{path}", old_string=old, new_string=new)
        self.result(f"The file: {self.cwd}/{path} has been updated.", display=display)

    def todos(self, items):
        self.call("todo_write", todos=[{"content": text, "status": status} for text, status in items.items()])
        self.result("Saved.")

    def title(self, text):
        self.system("custom_title", customTitle=text)

    def fail(self, text):
        self.system("ui_telemetry", uiEvent={"event.name": "qwen-code.api_error", "error_message": text})

    def interrupt(self):
        self.write("assistant", {"text": "As I was"})
