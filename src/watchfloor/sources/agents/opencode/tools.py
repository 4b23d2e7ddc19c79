"""What OpenCode's tool calls do, and how they ended. One part of the type `tool` holds both."""

from typing import Any

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Edit, Event, Status
from watchfloor.model.values import dig, exit_code, mapping, mappings, string
from watchfloor.sources.calls import first_question, patch_edits, subject, todo_list

_INERT_TOOLS = ("read", "glob", "grep", "list", "webfetch", "websearch", "todoread", "codesearch", "lsp")
"""These change no file and run no check."""

_REASON_WITHIN_CHARACTERS = 80


def call_and_result(part: dict[str, Any]) -> list[Event]:
    """The event of the call, and that of its result if it has ended."""
    state = mapping(part.get("state"))
    call = _call(
        name=string(part.get("tool")),
        arguments=mapping(state.get("input")),
        key=string(part.get("callID")),
        at=from_millis(dig(state, "time", "start")),
    )
    if state.get("status") not in ("completed", "error"):
        return [call]
    return [call, _result(state, call)]


def _call(name: str, arguments: dict[str, Any], key: str, at: float | None) -> Event:
    event = Event("call", at, subject(arguments), key=key, label=name, input=arguments)
    if name == "bash":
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
    elif name == "task":
        event.action = "delegate"
    elif name in _INERT_TOOLS:
        event.action = "inert"
    return event


def _edit(path: str, change: dict[str, Any]) -> Edit:
    new = string(change.get("newString") or change.get("content"))
    return Edit(path, old=string(change.get("oldString")), new=new)


def _result(state: dict[str, Any], call: Event) -> Event:
    text = string(state.get("output") or state.get("error"))
    event = Event("result", from_millis(dig(state, "time", "end")), text, key=call.key, status="ok")
    if state["status"] == "error":
        event.status = _status_after_error(call, text)
    elif call.action == "shell":
        # A command is `completed` even if it failed. `metadata.exit` tells, and is null if it was aborted.
        event.exit = exit_code(dig(state, "metadata", "exit"))
        if event.exit is None:
            event.status = "stopped"
        elif event.exit != 0:
            event.status = "failed"
    return event


def _status_after_error(call: Event, error: str) -> Status:
    # A command that ran to its end is `completed`, so one with an error did not.
    if call.action == "shell":
        return "stopped"
    # Only the error's words tell a call that was aborted, or refused permission, from one that failed.
    reason = error[:_REASON_WITHIN_CHARACTERS]
    if "abort" in reason or "rejected" in reason:
        return "stopped"
    return "failed"
