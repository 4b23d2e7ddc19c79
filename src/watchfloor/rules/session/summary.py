"""The parts of a session's summary that every fold keeps in the same way, and what a list makes of them."""

import re

from watchfloor.model.events import Facts, Todo
from watchfloor.model.sessions import State, Summary
from watchfloor.model.values import clip, one_line

LINE_CHARACTERS = 200
"""The most that a summary keeps of a text which is shown on one line."""
_TITLE_CHARACTERS = 120
_MAX_TODOS = 200
_FACT_NAMES = Facts.__struct_fields__

# A worktree inside its project: /src/shop/.claude/worktrees/fix-1
_INNER_WORKTREE = re.compile(r"(?P<project>.+?)/(?:\.claude/worktrees|\.worktrees|\.git/worktrees)/.")
# A worktree in a folder that an agent keeps for all projects: /home/ada/.codex/worktrees/a1b2/shop
_POOLED_WORKTREE = re.compile(r"/\.\w+/worktrees/\w{4,8}/(?P<name>[^/]+)")


def learn(summary: Summary, facts: Facts) -> None:
    """Copy each fact that is given to the summary's field of the same name."""
    for name in _FACT_NAMES:
        value = getattr(facts, name)
        if value is not None:
            setattr(summary, name, value)
    # A session that was its own parent would be listed under nothing.
    if summary.parent == summary.id:
        summary.parent = None


def update_todos(todos: list[Todo], changes: tuple[Todo, ...]) -> list[Todo]:
    """The list after these changes. Items with ids change the list, and items without replace it."""
    if not changes or not changes[0].id:
        return [Todo(clip(todo.text, LINE_CHARACTERS), todo.status) for todo in changes[:_MAX_TODOS]]
    by_id = {todo.id: todo for todo in todos if todo.id}
    for change in changes:
        old = by_id.get(change.id, Todo(text="", status="pending"))
        text = clip(change.text, LINE_CHARACTERS) or old.text
        by_id[change.id] = Todo(text, change.status or old.status, change.id)
    # An item has no text if the record changes its status without ever having added it.
    kept = [todo for todo in by_id.values() if todo.text and todo.status != "deleted"]
    return kept[-_MAX_TODOS:]


def current_task(todos: list[Todo]) -> str | None:
    """The first todo that is in progress, as one line."""
    for todo in todos:
        if todo.status == "in_progress":
            return one_line(todo.text, LINE_CHARACTERS)
    return None


def title(summary: Summary, goal: str) -> str:
    """What to call the session. `goal` is given apart, because a fork's is its first own prompt, not a copied one."""
    return one_line(summary.title or goal or summary.opening, _TITLE_CHARACTERS)


def project(summary: Summary) -> str | None:
    """The project's name. A worktree belongs to its project where its path or its repository tells."""
    if not summary.cwd:
        return None
    cwd = summary.cwd.replace("\\", "/").rstrip("/")
    if "worktrees/" in cwd:
        return _project_of_worktree(cwd, summary.repository)
    return _folder_name(cwd)


def _project_of_worktree(cwd: str, repository: str | None) -> str:
    inner = _INNER_WORKTREE.match(cwd)
    if repository and not inner:
        return repository
    # /src/shop/.claude/worktrees/fix1/api looks like a pooled worktree of `api`, but is a folder of `shop`.
    pooled = _POOLED_WORKTREE.search(cwd)
    if pooled and "/.claude/" not in cwd:
        return pooled["name"]
    if inner:
        return _folder_name(inner["project"])
    return _folder_name(cwd)


def project_home(summary: Summary) -> str | None:
    """The folder that tells two projects of one name apart. None for a worktree that does not say where that is."""
    if not summary.cwd:
        return None
    cwd = summary.cwd.replace("\\", "/").rstrip("/")
    # Without a branch, nothing shows that two checkouts hold the same work.
    if "worktrees/" not in cwd or summary.branch in (None, "", "HEAD"):
        return cwd
    if inner := _INNER_WORKTREE.match(cwd):
        return inner["project"]
    if summary.repository or _POOLED_WORKTREE.search(cwd):
        return None
    return cwd


def _folder_name(path: str) -> str:
    _, _, name = path.rpartition("/")
    return name or "/"


def resting_state(summary: Summary) -> State:
    """The state of a session that no agent holds. A turn that is still open was then cut short."""
    if summary.recorded_state:
        return summary.recorded_state
    if summary.phase == "failed":
        return "failed"
    if summary.phase in ("working", "waiting", "interrupted"):
        return "interrupted"
    return "done"
