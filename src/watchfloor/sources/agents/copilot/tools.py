"""What Copilot CLI's tool calls do, and how they ended."""

import re
from typing import Any

from watchfloor.model.events import Edit, Event, Flag
from watchfloor.model.values import dig, exit_code, mapping, string
from watchfloor.sources.calls import patch_edits, subject

_SHELLS = ("bash", "powershell")
_POLLS = ("read_bash", "write_bash", "read_powershell", "write_powershell")
_INERT_TOOLS = frozenset(
    "view grep rg glob sql session_store_sql skill report_intent web_fetch web_search store_memory show_file think "
    "list_bash list_powershell stop_bash stop_powershell read_agent list_agents task_complete update_todo "
    "fetch_copilot_cli_documentation".split()
)
"""These change no file of the project and run no check."""

# The last line of a command's result tells how it stands:
#
#     <shellId: 0 completed with exit code 1>
#     <command started in background with shellId: 0>
#     <command with shellId: 0 is still running after 30 seconds. …>
_ENDED = re.compile(r"<[^<>\n]{0,80}exit code (?P<code>-?\d{1,10})>")
_GOES_ON = re.compile(
    r"<command (?:started in|with)[^<>\n]{0,40}?[iI]d: (?P<shell>[^\s<>]{1,80})(?:>| is still running)"
)
_AGENT_STARTED = re.compile(r"Agent started in background with agent_id: (?P<agent>[\w-]{1,80})")
_REFUSALS = ("denied", "rejected")
_LEFT_OPEN = "Tool execution was interrupted"
"""A resume gives this result to each call that a killed process left open."""


def shell_job(shell: object, run: int) -> str:
    """The ids of shells start again from 0 each time that the session is resumed."""
    return f"shell {shell} of run {run}"


def call(request: dict[str, Any], at: float | None, run: int) -> Event:
    name = string(request.get("name"))
    given = request.get("arguments")
    arguments = mapping(given)
    event = Event("call", at, subject(arguments), key=string(request.get("toolCallId")), label=name, input=given)
    # An older tool does the work of `view`, `create` and `edit`, by its `command`.
    if name == "str_replace_editor":
        name = string(arguments.get("command"))
        event.text = string(arguments.get("path"))

    if name in _SHELLS:
        event.action = "shell"
        event.command = string(arguments.get("command"))
    elif name in _POLLS:
        event.action = "poll"
        event.job = shell_job(arguments.get("shellId"), run)
        event.text = f"shell {arguments.get('shellId')}"
    elif edits := _edits(name, given):
        event.action = "edit"
        event.edits = edits
        event.text = ", ".join(edit.path for edit in edits)
    elif name in ("task", "write_agent"):
        event.action = "delegate"
    elif name == "ask_user":
        event.action = "question"
        event.text = string(arguments.get("message") or arguments.get("question"))
    elif name == "exit_plan_mode":
        event.action = "question"
        event.text = "Approve the plan?"
    elif name in _INERT_TOOLS:
        event.action = "inert"
    return event


def _edits(name: str, given: object) -> tuple[Edit, ...]:
    arguments = mapping(given)
    path = string(arguments.get("path"))
    match name:
        case "create":  # It refuses a file that exists.
            return (Edit(path, new=string(arguments.get("file_text")), added=True),)
        case "edit" | "str_replace":
            return (Edit(path, old=string(arguments.get("old_str")), new=string(arguments.get("new_str"))),)
        case "apply_patch":
            return patch_edits(string(given) or string(arguments.get("input") or arguments.get("patch")))
    return ()


def result(data: dict[str, Any], at: float | None, action: str, run: int) -> Event:
    """`action` is that of the call, or empty if that is not known."""
    event = Event("result", at, key=string(data.get("toolCallId")))
    if data.get("success") is not True:
        event.text = string(dig(data, "error", "message"))
        was_stopped = dig(data, "error", "code") in _REFUSALS or event.text.startswith(_LEFT_OPEN)
        event.status = "stopped" if was_stopped else "failed"
        if action in ("shell", "poll", ""):
            event.flags = (Flag.NOT_RUN,)  # A command that ran is a `success`, even if it failed.
        return event

    event.text = string(dig(data, "result", "content"))
    event.status = "ok"
    if action in ("shell", "poll", ""):
        _read_last_line(event, exit_code(dig(data, "shellExecution", "exitCode")), run)
    if action in ("delegate", "") and (started := _AGENT_STARTED.match(event.text)):
        event.status = "running"
        event.job = started["agent"]
    return event


def _read_last_line(event: Event, recorded_exit: int | None, run: int) -> None:
    _, _, last_line = event.text.rstrip().rpartition("\n")
    if goes_on := _GOES_ON.match(last_line):
        event.status = "running"
        event.job = shell_job(goes_on["shell"], run)
        return
    event.exit = recorded_exit
    if recorded_exit is None and (ended := _ENDED.fullmatch(last_line)):
        event.exit = int(ended["code"])
    if event.exit is not None:
        event.status = "failed" if event.exit else "ok"
        event.flags = (Flag.JOB_ENDED,)


def job_report(data: dict[str, Any], at: float | None, run: int) -> Event:
    """A `system.notification`. Most tell that a background command or subagent has ended."""
    text = string(data.get("content")).removeprefix("<system_notification>").removesuffix("</system_notification>")
    kind = mapping(data.get("kind"))
    event = Event("result", at, text.strip())
    match kind.get("type"):
        case "shell_completed" | "shell_detached_completed":
            event.job = shell_job(kind.get("shellId"), run)
            event.exit = exit_code(kind.get("exitCode"))
            if event.exit is not None:
                event.status = "failed" if event.exit else "ok"
        case "agent_completed" | "agent_idle":
            event.job = string(kind.get("agentId"))
            event.status = "failed" if kind.get("status") == "failed" else "ok"
        case _:
            event.kind = "notice"
    return event


def asked_permission(data: dict[str, Any]) -> str:
    """What a `permission.requested` asks for, in a line."""
    request = mapping(data.get("permissionRequest"))
    if file := string(request.get("fileName")):
        return f"Edit {file}"
    for name in ("fullCommandText", "url", "path", "toolName", "intention", "kind"):
        if value := string(request.get(name)):
            return value
    return ""
