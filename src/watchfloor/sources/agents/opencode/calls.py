"""What OpenCode's tool calls do. Version 2 has renamed `bash` and `task`, and copied sessions keep the old names."""

from typing import Any

from watchfloor.model.events import Edit, Event
from watchfloor.model.values import mappings, string
from watchfloor.sources.calls import first_question, patch_edits, subject, todo_list

_INERT_TOOLS = ("read", "glob", "grep", "list", "webfetch", "websearch", "todoread", "codesearch", "lsp", "skill")
"""These change no file and run no check."""


def call_event(name: str, arguments: dict[str, Any], key: str, at: float | None) -> Event:
    event = Event("call", at, subject(arguments), key=key, label=name, input=arguments)
    if name in ("bash", "shell"):
        event.action = "shell"
        event.command = string(arguments.get("command"))
        event.cwd = string(arguments.get("workdir"))
    elif name in ("edit", "write", "multiedit"):
        # `multiedit` lists its changes. The arguments of the others are themselves one change.
        changes = mappings(arguments.get("edits")) or [arguments]
        event.action = "edit"
        event.edits = tuple(_edit(event.text, change) for change in changes)
    elif name in ("patch", "apply_patch"):
        event.action = "edit"
        event.edits = patch_edits(string(arguments.get("patchText")))
        event.text = ", ".join(edit.path for edit in event.edits)
    elif name == "todowrite":
        event.action = "inert"
        event.todos, event.text = todo_list(arguments.get("todos"), "content")
    elif name == "question":
        event.action = "question"
        event.text = first_question(arguments)
    elif name in ("task", "subagent"):
        event.action = "delegate"
    elif name in _INERT_TOOLS:
        event.action = "inert"
    return event


def _edit(path: str, change: dict[str, Any]) -> Edit:
    new = string(change.get("newString") or change.get("content"))
    return Edit(path, old=string(change.get("oldString")), new=new)
