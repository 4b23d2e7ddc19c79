"""The parts of a session's summary that every fold keeps in the same way, and what a list makes of them."""

from watchfloor.model.events import Facts, Todo
from watchfloor.model.sessions import State, Summary
from watchfloor.model.values import clip, one_line
from watchfloor.rules.session.branches import leave_branch

LINE_CHARACTERS = 200
"""The most that a summary keeps of a text which is shown on one line."""
_MAX_TODOS = 200
_FACT_NAMES = Facts.__struct_fields__


def learn(summary: Summary, facts: Facts) -> None:
    """Copy each fact that is given to the summary's field of the same name."""
    if facts.branch is not None and facts.branch != summary.branch:
        leave_branch(summary)
    for name in _FACT_NAMES:
        value = getattr(facts, name)
        if value is not None:
            setattr(summary, name, value)
    # A session that was its own parent would be listed under nothing.
    if summary.parent == summary.id:
        summary.parent = None
    if summary.parent:
        summary.subagent = True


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


def resting_state(summary: Summary) -> State:
    """The state of a session that no agent holds. A turn that is still open was then cut short."""
    if summary.recorded_state:
        return summary.recorded_state
    if summary.phase == "failed":
        return "failed"
    if summary.phase in ("working", "waiting", "interrupted"):
        return "interrupted"
    return "done"
