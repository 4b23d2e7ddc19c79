"""Shapes of tool input that several agents share."""

import json
from collections.abc import Mapping

from watchfloor.model.events import Edit, Todo
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import clip, mappings, string
from watchfloor.rules.text.secrets.names import secrecy

# The names of arguments that say what a call is about, the most telling first: a shell call has both a `command`
# and a `description`, and a search both a `pattern` and a `path`.
_SUBJECT_NAMES = (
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
)
_MAX_ARGUMENT_LENGTH = 200
_MAX_JOINED_LENGTH = 400

_PATCH_FILE_HEADER = lazy_pattern(r"\n\*\*\* (Add|Update|Delete) File: (.+)")
_PATCH_MOVE = "\n*** Move to: "
_PATCH_END = "*** End Patch"


def subject(given: Mapping[str, object]) -> str:
    """The one argument that says most about a call. If none has a known name, the beginnings of all that are text."""
    for name in _SUBJECT_NAMES:
        value = given.get(name)
        if value and isinstance(value, str):
            return value
    beginnings = [_beginning(name, value) for name, value in given.items() if isinstance(value, str)]
    return clip(" ".join(beginnings), _MAX_JOINED_LENGTH)


def _beginning(name: str, value: str) -> str:
    """What may be a secret keeps its name, as in `password="abc"`. Without that, it could not be masked later."""
    beginning = clip(value, _MAX_ARGUMENT_LENGTH)
    if secrecy(name):
        return f"{name}={json.dumps(beginning, ensure_ascii=False)}"
    return beginning


def first_question(given: Mapping[str, object]) -> str:
    """What a question tool asks first, from `{"questions": [{"question": ...}]}` or from `{"question": ...}`."""
    questions = mappings(given.get("questions"))
    first = questions[0] if questions else given
    return string(first.get("question"))


def patch_edits(patch: str) -> tuple[Edit, ...]:
    """One edit for each file in a patch of this form, which may be part of a longer command:

    *** Begin Patch
    *** Update File: shop/cart.py
    -old
    +new
    *** End Patch
    """
    before_end, _, _ = patch.rpartition(_PATCH_END)
    # Splitting gives what comes before the first file, and then each file's verb, path and changes.
    _, *pieces = _PATCH_FILE_HEADER.split(before_end or patch)
    return tuple(map(_patch_edit, pieces[::3], pieces[1::3], pieces[2::3]))


def _patch_edit(verb: str, path: str, body: str) -> Edit:
    moved_to = ""
    if body.startswith(_PATCH_MOVE):
        moved_to, _, body = body.removeprefix(_PATCH_MOVE).partition("\n")
    return Edit(
        path.strip(), patch=body.strip("\n"), added=verb == "Add", deleted=verb == "Delete", moved_to=moved_to.strip()
    )


def todo_list(items: object, text_field: str) -> tuple[tuple[Todo, ...], str]:
    """A whole list of todos, and a line that sums it up, such as "1 of 3 done · Fix the cart"."""
    todos = tuple(Todo(string(item.get(text_field)), string(item.get("status"))) for item in mappings(items))
    done = sum(todo.status == "completed" for todo in todos)
    progress = f"{done} of {len(todos)} done"
    for todo in todos:
        if todo.status == "in_progress":
            return todos, f"{progress} · {todo.text}"
    return todos, progress
