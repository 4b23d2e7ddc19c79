"""Shapes of tool input that several agents share."""

import re
from typing import Any

from watchfloor.model.events import Edit, Todo
from watchfloor.model.values import mappings, string

_FILE = re.compile(r"\n\*\*\* (?:Add|Update|Delete) File: (.+)")
_SUBJECTS = [
    "command",
    "file_path",
    "filePath",
    "absolute_path",
    "pattern",
    "query",
    "url",
    "description",
    "subject",
    "path",
    "dir_path",
    "skill",
    "summary",
    "message",
    "prompt",
]


def subject(given: dict[str, Any]) -> str:
    """The one value that says most about a call."""
    for name in _SUBJECTS:
        if isinstance(value := given.get(name), str) and value:
            return value
    return " ".join(value[:200] for value in given.values() if isinstance(value, str))[:400]


def first_question(given: dict[str, Any]) -> str:
    questions = mappings(given.get("questions")) or [given]
    return string(questions[0].get("question"))


def patch_edits(patch: str) -> tuple[Edit, ...]:
    pieces = _FILE.split(patch.rpartition("*** End Patch")[0] or patch)[1:]
    return tuple(
        Edit(path.strip(), patch=body.strip("\n")) for path, body in zip(pieces[::2], pieces[1::2], strict=True)
    )


def todo_list(items: object, text_field: str) -> tuple[tuple[Todo, ...], str]:
    """A whole list of todos, and a line that sums it up."""
    todos = tuple(Todo(string(item.get(text_field)), string(item.get("status"))) for item in mappings(items))
    done = sum(todo.status == "completed" for todo in todos)
    current = next((f" · {todo.text}" for todo in todos if todo.status == "in_progress"), "")
    return todos, f"{done} of {len(todos)} done{current}"
