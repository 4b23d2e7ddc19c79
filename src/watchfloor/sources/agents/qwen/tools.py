"""What Qwen Code's tool calls do, and how they ended."""

import html
import re
from typing import Any

from watchfloor.model.events import Edit, Event, Flag, Status
from watchfloor.model.values import dig, exit_code, mapping, string
from watchfloor.sources.calls import first_question, subject, todo_list

_SHELL = "run_shell_command"
_DELEGATIONS = ("agent", "task", "send_message")
_INERT_TOOLS = frozenset(
    "read_file read_many_files list_directory glob grep_search search_file_content web_fetch web_search save_memory "
    "skill lsp tool_search enter_plan_mode list_agents task_stop cron_list zoom_image".split()
)
"""These change no file of the project and run no check."""

# A command's result wraps what it printed:
#
#     Command: pytest -q
#     Directory: (root)
#     Output: 1 failed, 2 passed
#     Error: (none)
#     Exit Code: 1
#     Signal: (none)
_EXIT_LINE = re.compile(r"^Exit Code: (?P<code>-?\d{1,10}|\(none\))$", re.MULTILINE)
_OUTPUT_START = re.compile(r"^Directory: .*\nOutput: ", re.MULTILINE)
_JOB_STARTED = re.compile(r"^(?:id|task_id): (?P<job>[\w.-]{1,200})", re.MULTILINE)
_JOB_OUTPUT_FILE = re.compile(r"shell-(?P<job>bg_\w{1,40})\.output\b")
_EXIT_IN_REPORT = re.compile(r"exited with code (?P<code>-?\d{1,10})")
_STATUS_OF_JOB: dict[str, Status] = {"completed": "ok", "failed": "failed", "running": "running"}


def call(function: dict[str, Any], at: float | None) -> Event:
    name = string(function.get("name"))
    arguments = mapping(function.get("args"))
    event = Event("call", at, subject(arguments), key=string(function.get("id")), label=name, input=arguments)
    if name == _SHELL:
        event.action = "shell"
        event.command = string(arguments.get("command"))
        event.cwd = string(arguments.get("directory"))
    elif name in ("edit", "replace", "write_file"):
        old = string(arguments.get("old_string"))
        new = string(arguments.get("new_string") or arguments.get("content"))
        event.action = "edit"
        event.edits = (Edit(string(arguments.get("file_path")), old, new),)
    elif name == "todo_write":
        event.action = "inert"
        event.todos, event.text = todo_list(arguments.get("todos"), "content")
    elif name == "ask_user_question":
        event.action = "question"
        event.text = first_question(arguments)
    elif name == "exit_plan_mode":
        event.action = "question"
        event.text = "Approve the plan?"
    elif name in _DELEGATIONS:
        event.action = "delegate"
    elif name in _INERT_TOOLS:
        event.action = "inert"
    # To read a background command's output file is to poll that command.
    if name in (_SHELL, "read_file") and (output_file := _JOB_OUTPUT_FILE.search(event.text)):
        event.action = "poll"
        event.job = output_file["job"]
    return event


def result(function: dict[str, Any], details: dict[str, Any], at: float | None) -> Event:
    """`details` is the line's `toolCallResult`, which in a subagent has no status."""
    error = string(dig(function, "response", "error"))
    text = error or string(dig(function, "response", "output"))
    key = string(function.get("id") or details.get("callId"))
    event = Event("result", at, text, key=key, status="failed" if error else "ok")
    name = function.get("name")
    if details.get("status") == "cancelled" or error.startswith("[Operation Cancelled]"):
        event.status = "stopped"
    elif name in (_SHELL, *_DELEGATIONS) and text.startswith("Background ") and (job := _JOB_STARTED.search(text)):
        event.status = "running"
        event.job = job["job"]
    elif name == _SHELL:
        _unwrap(event, exit_code(dig(details, "resultDisplay", "exitCode")))
    return event


def _unwrap(result: Event, recorded_exit: int | None) -> None:
    """Leave only what the command printed, and go by its exit status. Older versions call a failure a `success`."""
    # The command may print such a line itself, so the last one counts.
    exit_lines = list(_EXIT_LINE.finditer(result.text))
    result.exit = recorded_exit
    if exit_lines:
        last = exit_lines[-1]
        if recorded_exit is None and last["code"] != "(none)":
            result.exit = int(last["code"])
        result.text = _printed(result.text[: last.start()])

    if result.exit is not None:
        result.status = "failed" if result.exit else "ok"
    elif exit_lines or result.text.startswith(("Command timed out", "Command was cancelled")):
        result.status = "stopped"
    elif result.status == "failed":
        result.flags = (Flag.NOT_RUN,)  # Its arguments were wrong, or a rule has forbidden it.


def _printed(wrapped: str) -> str:
    start = _OUTPUT_START.search(wrapped)
    printed = wrapped[start.end() :] if start else wrapped
    printed = printed.removesuffix("\nError: (none)\n")
    return "" if printed == "(empty)" else printed


def job_reports(text: str, at: float | None) -> list[Event]:
    """News of background commands and subagents, each as a further result of the call that started it."""
    _, *notifications = text.split("<task-notification>")
    return [_job_report(notification, at) for notification in notifications]


def _job_report(notification: str, at: float | None) -> Event:
    report = _tagged(notification, "result")
    text = f"{_tagged(notification, 'summary')}\n\n{report}".strip()
    event = Event("result", at, text, key=_tagged(notification, "tool-use-id"), job=_tagged(notification, "task-id"))
    event.status = _STATUS_OF_JOB.get(_tagged(notification, "status"), "stopped")
    if _tagged(notification, "kind") != "shell":
        return event
    if exited := _EXIT_IN_REPORT.search(report):
        event.exit = int(exited["code"])
    # With the end of the output, where a runner's summary stands, it tells of the whole run.
    if output := _tagged(notification, "output-tail"):
        event.kind = "run"
        event.label = _SHELL
        event.command = _tagged(notification, "command")
        event.text = output
    return event


def _tagged(text: str, name: str) -> str:
    """What lies between `<name>`, which may have attributes, and `</name>`."""
    inside, is_closed, _ = text.partition(f"</{name}>")
    _, _, from_opening = inside.rpartition(f"<{name}")
    _, _, content = from_opening.partition(">")
    return html.unescape(content) if is_closed else ""
