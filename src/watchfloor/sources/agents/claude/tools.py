"""What Claude Code's tools do, in the model's terms."""

import re
from typing import Any

from watchfloor.model.events import Edit, Event, Todo
from watchfloor.model.values import mappings, string
from watchfloor.sources.calls import first_question, subject, todo_list

_INERT = frozenset(
    "Read Grep Glob LS WebFetch WebSearch ToolSearch TaskList TaskGet TaskCreate TodoRead EnterPlanMode "
    "KillShell KillBash TaskStop ScheduleWakeup NotebookRead LSP".split()
)
_JOB_OUTPUT = re.compile(r"/tasks/(\w{1,40})\.output\b")


def call(name: str, given: dict[str, Any], key: str, at: float | None) -> Event:
    event = Event("call", at, key=key, label=name, input=given)
    path = string(given.get("file_path") or given.get("notebook_path"))
    if name in ("Bash", "PowerShell") or (name.endswith("__Bash") and "command" in given):
        event.action = "shell"
        event.text = event.command = string(given.get("command")) or f"rerun {string(given.get('rerun'))}"
    elif name in ("Edit", "MultiEdit"):
        changes = mappings(given.get("edits")) or [given]
        event.action, event.text = "edit", path
        event.edits = tuple(Edit(path, string(c.get("old_string")), string(c.get("new_string"))) for c in changes)
    elif name in ("Write", "NotebookEdit"):
        event.action, event.text = "edit", path
        event.edits = (Edit(path, new=string(given.get("content") or given.get("new_source"))),)
    elif name in ("Task", "Agent", "SendMessage", "Workflow"):
        event.action, event.text = "delegate", subject(given)
    elif name == "AskUserQuestion":
        event.action, event.text = "question", first_question(given)
    elif name == "ExitPlanMode":
        event.action, event.text = "question", "Approve the plan?"
    elif name in ("TaskOutput", "BashOutput"):
        event.action = "poll"
        event.text = event.job = string(given.get("task_id") or given.get("bash_id"))
    elif name == "TodoWrite":
        event.action = "inert"
        event.todos, event.text = todo_list(given.get("todos"), "content")
    elif name == "TaskUpdate":
        change = Todo(string(given.get("subject")), string(given.get("status")), str(given.get("taskId")))
        event.action, event.todos, event.text = "inert", (change,), f"#{change.id} {change.status}"
    else:
        event.action, event.text = "inert" if name in _INERT else "other", subject(given)
    if ".output" in event.text and (job := _JOB_OUTPUT.search(event.text)):
        event.action, event.job = "poll", job[1]
    return event
