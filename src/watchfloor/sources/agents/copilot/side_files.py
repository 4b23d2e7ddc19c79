"""What the files beside a session's events say: its name, and its list of todos."""

import os
from pathlib import Path

import yaml

from watchfloor.model.errors import Unavailable
from watchfloor.model.events import Event, Todo
from watchfloor.model.values import dig, string
from watchfloor.sources.base import NO_RECORD
from watchfloor.sources.io.lines import small_file
from watchfloor.sources.io.sqlite import read_only_database

_MAX_WORKSPACE_BYTES = 64 << 10
_MAX_TODOS = 200


def title_in(workspace: Path) -> str | None:
    """The name that the user or the agent has given the session. None if the file is absent or unreadable."""
    data = small_file(workspace)
    if len(data) > _MAX_WORKSPACE_BYTES:
        return None
    try:
        # This loader makes nothing but text, lists and mappings, so a name such as `1.10` stays as it is.
        fields = yaml.load(data, Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return None
    return string(dig(fields, "name") or dig(fields, "summary")).strip() or None


def todos_in(database: Path) -> list[Event]:
    """The event that sets the list, if there is one. The agent writes it with SQL, so the calls do not tell it."""
    if not os.path.isfile(database):
        return []
    try:
        with read_only_database(str(database), ["todos"]) as connection:
            rows = connection.execute(f"SELECT title, status FROM todos ORDER BY rowid LIMIT {_MAX_TODOS}").fetchall()
    except (Unavailable, OSError):
        return []  # The agent is free to drop the table. If it is only writing, its next line brings another read.
    todos = tuple(Todo(string(title), string(status)) for title, status in rows)
    return [Event("todos", todos=todos, locator=NO_RECORD)] if todos else []
