"""What Gemini CLI's tool calls do, and how they ended. One entry of a message's `toolCalls` holds both."""

import re
from typing import Any

from watchfloor.model.clock import instant
from watchfloor.model.events import Edit, Event, Status
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import dig, mapping, mappings, string
from watchfloor.sources.calls import first_question, subject, todo_list

ToolCall = dict[str, Any]

_INERT_TOOLS = frozenset(
    "read_file read_many_files list_directory glob grep_search search_file_content web_fetch google_web_search "
    "save_memory update_topic".split()
)
"""These change no file of the project and run no check."""

_STATUS_WHEN_ENDED: dict[str, Status] = {"success": "ok", "error": "failed", "cancelled": "stopped"}

# A command's result wraps what it printed:
#
#     <untrusted_context>
#     Output: 1 failed, 2 passed
#     Exit Code: 1
#     Process Group PGID: 5719
#     </untrusted_context>
#
# The command may print such lines itself. So they count only at the very end, once each, and in this order.
_FOOTER = lazy_pattern(
    r"^(?:Exit Code: (?:(?P<code>-?\d{1,9})|\(none\))\n)?"
    r"(?:Signal: (?:\d{1,3}|SIG[A-Z0-9]+|\(none\))\n)?"
    r"(?:Background PIDs: (?:[\d, ]+|\(none\))\n)?"
    r"(?:Process Group PGID: (?:\d+|\(none\))\n)?\Z",
    re.MULTILINE,
)


def has_ended(tool_call: ToolCall) -> bool:
    """Until it has, its status is `scheduled`, whether it runs or waits for permission."""
    return string(tool_call.get("status")) in _STATUS_WHEN_ENDED


def call_and_result(tool_call: ToolCall, at: float | None) -> list[Event]:
    """The event of the call, and that of its result if it has ended. `at` is the time of their message."""
    call = _call(tool_call, at)
    if not has_ended(tool_call):
        return [call]
    return [call, _result(tool_call, call)]


def _call(tool_call: ToolCall, at: float | None) -> Event:
    name = string(tool_call.get("name"))
    arguments = mapping(tool_call.get("args"))
    event = Event("call", at, subject(arguments), key=string(tool_call.get("id")), label=name, input=arguments)
    if name == "run_shell_command":
        event.action = "shell"
        event.command = string(arguments.get("command"))
        event.cwd = string(arguments.get("dir_path") or arguments.get("directory"))
    elif name in ("replace", "write_file"):
        old = string(arguments.get("old_string"))
        new = string(arguments.get("new_string") or arguments.get("content"))
        event.action = "edit"
        event.edits = (Edit(path=event.text, old=old, new=new),)
    elif name == "write_todos":
        event.action = "inert"
        event.todos, event.text = todo_list(arguments.get("todos"), "description")
    elif name == "ask_user":
        event.action = "question"
        event.text = first_question(arguments)
    elif name in _INERT_TOOLS:
        event.action = "inert"
    return event


def _result(tool_call: ToolCall, call: Event) -> Event:
    responses = [dig(part, "functionResponse", "response") for part in mappings(tool_call.get("result"))]
    text = "\n".join(string(dig(response, "output") or dig(response, "error")) for response in responses)
    at = instant(tool_call.get("timestamp")) or call.at
    event = Event("result", at, text, key=call.key, status=_STATUS_WHEN_ENDED[tool_call["status"]])
    # A command that ran is a `success` even if it failed. Only its text tells.
    if call.action == "shell" and event.status == "ok":
        _unwrap(event)
    return event


def _unwrap(result: Event) -> None:
    """Leave only what the command printed as the result's text, and take its exit status from the footer."""
    inside = result.text.rstrip("\n").removeprefix("<untrusted_context>\n").removesuffix("</untrusted_context>")
    inside = inside.rstrip("\n") + "\n"
    footer = _FOOTER.search(inside)
    assert footer  # Each of its lines is optional, so at worst it matches the end.
    result.exit = int(footer["code"] or 0)  # The line is left out for 0.
    result.status = "failed" if result.exit else "ok"
    printed = inside[: footer.start()].removeprefix("Output: ")
    result.text = "" if printed == "(empty)\n" else printed
