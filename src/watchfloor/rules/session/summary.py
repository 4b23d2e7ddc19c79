"""The parts of a session's summary that every fold keeps in the same way."""

import re

from watchfloor.model.events import Facts, Todo
from watchfloor.model.sessions import State, Summary
from watchfloor.model.values import clip, one_line

_FACTS = Facts.__struct_fields__
_MAX_TODOS = 200
_WORKTREE = re.compile(r"(.+?)/(?:\.claude/worktrees|\.worktrees|\.git/worktrees)/.")
_CODEX_WORKTREE = re.compile(r"/\.\w+/worktrees/\w{4,8}/([^/]+)")
_RESTING: dict[str, State] = {"working": "interrupted", "waiting": "interrupted", "interrupted": "interrupted"}


def learn(summary: Summary, facts: Facts) -> None:
    for name in _FACTS:
        if (value := getattr(facts, name)) is not None:
            setattr(summary, name, value)
    if summary.parent == summary.id:
        summary.parent = None


def update_todos(todos: list[Todo], changes: tuple[Todo, ...]) -> list[Todo]:
    """Items with ids change the list; items without replace it."""
    if not changes or not changes[0].id:
        return [Todo(clip(todo.text, 200), todo.status) for todo in changes[:_MAX_TODOS]]
    by_id = {todo.id: todo for todo in todos if todo.id}
    for change in changes:
        old = by_id.get(change.id, Todo("", "pending"))
        by_id[change.id] = Todo(clip(change.text, 200) or old.text, change.status or old.status, change.id)
    return [todo for todo in by_id.values() if todo.text and todo.status != "deleted"][-_MAX_TODOS:]


def current_task(todos: list[Todo]) -> str | None:
    return next((one_line(todo.text, 200) for todo in todos if todo.status == "in_progress"), None)


def title(summary: Summary, goal: str) -> str:
    return one_line(summary.title or goal or summary.opening, 120)


def project(summary: Summary) -> str | None:
    """The project's name. A worktree belongs to its project where its path or its repository tells."""
    if not summary.cwd:
        return None
    cwd = summary.cwd.replace("\\", "/").rstrip("/")
    if "worktrees/" in cwd:
        if summary.repository and not _WORKTREE.match(cwd):
            return summary.repository
        if not cwd.count("/.claude/") and (shared := _CODEX_WORKTREE.search(cwd)):
            return shared[1]
        if inner := _WORKTREE.match(cwd):
            cwd = inner[1]
    return cwd.rpartition("/")[2] or "/"


def resting_state(summary: Summary) -> State:
    """The state of a session that no agent holds."""
    if summary.recorded_state:
        return summary.recorded_state
    return "failed" if summary.phase == "failed" else _RESTING.get(summary.phase, "done")
