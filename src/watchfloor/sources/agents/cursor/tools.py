"""What Cursor's tool calls ask for. Nothing says whether they worked, so each is only an attempt."""

from typing import Any

from watchfloor.model.events import Edit, Event, Flag, Todo
from watchfloor.model.values import mapping, mappings, string
from watchfloor.sources.calls import patch_edits, subject, todo_list

_INERT_TOOLS = frozenset(
    "Read ReadFile Glob Grep rg LS SemanticSearch WebSearch WebFetch CreatePlan SwitchMode UpdateCurrentStep Await "
    "AwaitShell ListMcpResources FetchMcpResource".split()
)
"""These change no file of the project and run no check."""


def call(block: dict[str, Any]) -> list[Event]:
    """The event of the call. A new list of todos has one before it that clears the old."""
    name = string(block.get("name"))
    given = block.get("input")
    arguments = mapping(given)
    event = Event("call", text=subject(arguments), label=name, input=given, flags=(Flag.NO_RESULT,))
    if name == "TodoWrite":
        return _todos(event, arguments)
    if name == "Shell" and "command" in arguments:
        event.action = "shell"
        event.command = string(arguments.get("command"))
        event.cwd = string(arguments.get("working_directory"))
    elif edits := _edits(name, given):
        event.action = "edit"
        event.edits = edits
        event.text = ", ".join(edit.path for edit in edits)
    elif name in ("Task", "Subagent"):
        event.action = "delegate"
    elif name == "AskQuestion":
        event.action = "question"
        event.text = next((string(each.get("prompt")) for each in mappings(arguments.get("questions"))), "")
    elif name in _INERT_TOOLS:
        event.action = "inert"
    return [event]


def _edits(name: str, given: object) -> tuple[Edit, ...]:
    arguments = mapping(given)
    path = string(arguments.get("path"))
    match name:
        case "Write" if path:
            return (Edit(path, new=string(arguments.get("contents"))),)
        case "StrReplace" if path:
            return (Edit(path, string(arguments.get("old_string")), string(arguments.get("new_string"))),)
        case "Delete" if path:
            return (Edit(path, deleted=True),)
        case "ApplyPatch":
            return patch_edits(string(given) or string(arguments.get("patch")))
    return ()


def _todos(event: Event, arguments: dict[str, Any]) -> list[Event]:
    items = mappings(arguments.get("todos"))
    event.action = "inert"
    event.todos = tuple(
        Todo(string(each.get("content")), string(each.get("status")), string(each.get("id"))) for each in items
    )
    if arguments.get("merge") is not True:
        _, event.text = todo_list(items, "content")
        return [Event("todos", todos=()), event]
    event.text = "; ".join(f"{todo.text or todo.id}: {todo.status}" for todo in event.todos)
    event.todos = event.todos or None  # An empty list of changes must not clear the list.
    return [event]
