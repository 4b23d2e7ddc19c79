"""What pi's tool calls do, and how they ended."""

import re
from typing import Any

from watchfloor.model.events import Edit, Event, Flag
from watchfloor.model.values import mapping, mappings, string
from watchfloor.sources.calls import subject

_SHELLS = ("bash", "powershell")
_INERT_TOOLS = ("read", "grep", "find", "ls")
_EXITED = re.compile(r"Command exited with code (?P<code>-?\d{1,10})")
_STOPPED = re.compile(r"^(?:Command (?:aborted|timed out after|terminated without)|Operation aborted)", re.MULTILINE)


def text_of(content: object) -> str:
    """The text of a message, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(string(block.get("text")) for block in mappings(content) if block.get("type") == "text")


def path_of(given: object) -> str:
    """Models copy the `@` with which the user names a file, and pi drops it."""
    return string(given).removeprefix("@")


def call(block: dict[str, Any], at: float | None) -> Event:
    name = string(block.get("name"))
    arguments = mapping(block.get("arguments"))
    event = Event("call", at, subject(arguments), key=string(block.get("id")), label=name, input=arguments)
    path = path_of(arguments.get("path"))
    if name in _SHELLS:
        event.action = "shell"
        event.command = string(arguments.get("command"))
    elif name == "write":
        event.action = "edit"
        event.edits = (Edit(path, new=string(arguments.get("content"))),)
    elif name == "edit":
        # In older versions the arguments are themselves the one change.
        changes = mappings(arguments.get("edits")) or [arguments]
        event.action = "edit"
        event.edits = tuple(Edit(path, string(each.get("oldText")), string(each.get("newText"))) for each in changes)
    elif name in _INERT_TOOLS:
        event.action = "inert"
    return event


def result(message: dict[str, Any], at: float | None) -> Event:
    event = Event("result", at, text_of(message.get("content")), key=string(message.get("toolCallId")), status="ok")
    is_shell = message.get("toolName") in _SHELLS
    if not message.get("isError"):
        event.exit = 0 if is_shell else None
        return event

    # Only the last line tells the exit status.
    output, _, last_line = event.text.rstrip().rpartition("\n")
    event.status = "failed"
    if is_shell and (exited := _EXITED.fullmatch(last_line)):
        event.text = output.rstrip()
        event.exit = int(exited["code"])
    elif _STOPPED.search(event.text):
        event.status = "stopped"
    elif is_shell:
        event.flags = (Flag.NOT_RUN,)  # Its arguments were wrong, or an extension has blocked it.
    return event
