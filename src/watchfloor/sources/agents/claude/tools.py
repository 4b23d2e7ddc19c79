"""What Claude Code's tool calls do, and how they ended."""

from collections.abc import Callable
from typing import Any

import msgspec

from watchfloor.model.events import Edit, Event, Flag, Status, Todo
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import dig, mapping, mappings, string
from watchfloor.sources.agents.claude.records import Block, Part, ToolDetails
from watchfloor.sources.calls import first_question, subject, todo_list

Arguments = dict[str, Any]

INTERRUPTED = "[Request interrupted"
"""The start of `[Request interrupted by user]` and of `[Request interrupted by user for tool use]`."""

_INERT_TOOLS = frozenset(
    "Read Grep Glob LS WebFetch WebSearch ToolSearch TaskList TaskGet TaskCreate TodoRead EnterPlanMode "
    "KillShell KillBash TaskStop ScheduleWakeup NotebookRead LSP".split()
)
"""These change no file and run no check."""

# How an error starts when the call was refused, or was dropped because another of its batch had failed.
_REFUSALS = (
    "The user doesn't want to",
    INTERRUPTED,
    "Permission to use",
    "Permission for this",
    "<tool_use_error>Sibling tool call errored",
    "<tool_use_error>Cancelled",
    "<tool_use_error>Blocked",
    "<tool_use_error>Permission",
    "Claude requested permissions",
    "This command requires approval",
    "PreToolUse:",
    "Hook PreToolUse:",
)
# A marker counts only near the start of a result. Further on, it may be something that the command printed.
_INTERRUPTION_WITHIN_CHARACTERS = 80
_JOB_HEADER_CHARACTERS = 600

# `/tmp/claude/tasks/b1.output`
_JOB_OUTPUT_FILE = lazy_pattern(r"/tasks/(?P<job>\w{1,40})\.output\b")
_LOG_EXTENSIONS = (".log", ".out")
"""Files to which a command's output may have been sent, as by `pytest > /tmp/test.log`."""
# `Command running in background with ID: b1. Output is being written to: …`
_JOB_STARTED = lazy_pattern(r"Command (?:running in|was \w+ (?:to )?)[^\n]{0,60}?ID: (?P<job>\w{1,40})")
# `completed (exit code 0)` in a notification, or `<exit_code>0</exit_code>` in the answer to a poll.
_JOB_EXIT = lazy_pattern(r"exit code:? (?P<in_words>\d{1,4})\b|<exit_code>(?P<in_tag>\d{1,4})<")
# `Exit code 1`, as the first line of a failed command's result.
_FAILED_EXIT = lazy_pattern(r"(?:Error: )?Exit code (?P<code>\d{1,4})\b")

_NO_DETAILS = ToolDetails()


def call(name: str, arguments: Arguments, key: str, at: float | None) -> Event:
    """The event of a `tool_use` block. A tool that is not known has the action `other`."""
    event = Event("call", at, key=key, label=name, input=arguments)
    if describe := _DESCRIBERS.get(name):
        describe(event, arguments)
    elif name in _INERT_TOOLS:
        event.action = "inert"
        event.text = subject(arguments)
    elif name.endswith("__Bash") and "command" in arguments:
        # An MCP server may supply the shell. Its tools are named `mcp__<server>__<tool>`.
        _describe_command(event, arguments)
    else:
        event.text = subject(arguments)

    # To read a background command's output file, with `Read` or with `tail`, is to poll that command.
    # The plain test spares nearly every call the search.
    if ".output" in event.text and (output_file := _JOB_OUTPUT_FILE.search(event.text)):
        event.action = "poll"
        event.job = output_file["job"]
    elif name == "Read" and event.text.endswith(_LOG_EXTENSIONS):
        event.action = "poll"
        event.job = event.text
    return event


def _describe_command(event: Event, arguments: Arguments) -> None:
    event.action = "shell"
    # `{"rerun": "b1"}` repeats an earlier command without spelling it out.
    event.command = string(arguments.get("command")) or f"rerun {string(arguments.get('rerun'))}"
    event.text = event.command


def _describe_edit(event: Event, arguments: Arguments) -> None:
    path = _path(arguments)
    # `MultiEdit` lists its changes. The arguments of `Edit` are themselves one change.
    changes = mappings(arguments.get("edits")) or [arguments]
    edits = [Edit(path, string(change.get("old_string")), string(change.get("new_string"))) for change in changes]
    event.action = "edit"
    event.text = path
    event.edits = tuple(edits)


def _describe_write(event: Event, arguments: Arguments) -> None:
    path = _path(arguments)
    content = string(arguments.get("content") or arguments.get("new_source"))
    event.action = "edit"
    event.text = path
    event.edits = (Edit(path, new=content),)


def _path(arguments: Arguments) -> str:
    return string(arguments.get("file_path") or arguments.get("notebook_path"))


def _describe_delegation(event: Event, arguments: Arguments) -> None:
    event.action = "delegate"
    event.text = subject(arguments)


def _describe_question(event: Event, arguments: Arguments) -> None:
    event.action = "question"
    event.text = first_question(arguments)


def _describe_plan_approval(event: Event, arguments: Arguments) -> None:
    event.action = "question"
    event.text = "Approve the plan?"


def _describe_poll(event: Event, arguments: Arguments) -> None:
    event.action = "poll"
    event.job = string(arguments.get("task_id") or arguments.get("bash_id"))
    event.text = event.job


def _describe_todo_list(event: Event, arguments: Arguments) -> None:
    event.action = "inert"
    event.todos, event.text = todo_list(arguments.get("todos"), "content")


def _describe_todo_change(event: Event, arguments: Arguments) -> None:
    change = Todo(
        text=string(arguments.get("subject")),
        status=string(arguments.get("status")),
        id=str(arguments.get("taskId")),
    )
    event.action = "inert"
    event.todos = (change,)
    event.text = f"#{change.id} {change.status}"


_DESCRIBERS: dict[str, Callable[[Event, Arguments], None]] = {
    "Bash": _describe_command,
    "PowerShell": _describe_command,
    "Edit": _describe_edit,
    "MultiEdit": _describe_edit,
    "Write": _describe_write,
    "NotebookEdit": _describe_write,
    "Task": _describe_delegation,
    "Agent": _describe_delegation,
    "SendMessage": _describe_delegation,
    "Workflow": _describe_delegation,
    "AskUserQuestion": _describe_question,
    "ExitPlanMode": _describe_plan_approval,
    "TaskOutput": _describe_poll,
    "BashOutput": _describe_poll,
    "TodoWrite": _describe_todo_list,
    "TaskUpdate": _describe_todo_change,
}
"""For each tool that needs it, the function that fills in its call's action, text and details."""


def result(block: Block, tool_use_result: object, at: float | None) -> list[Event]:
    """The event of a `tool_result` block, followed by the todo that its details name, if any."""
    text = block.content
    if not isinstance(text, str):
        text = _text_of_parts(text)
    details = tool_use_result if isinstance(tool_use_result, ToolDetails) else _NO_DETAILS

    # No field holds an exit status. A result that is no error means 0, with the exceptions below.
    event = Event("result", at, text, block.tool_use_id, status="ok", exit=0)
    if block.is_error:
        _note_error(event, tool_use_result)
    elif details.interrupted is True:
        event.status = "stopped"
        event.exit = None
    elif details.background_task_id or details.status == "async_launched":
        # The call has only started a command or a subagent. A `<task-notification>` will tell of its end.
        _note_running(event, string(details.background_task_id or details.agent_id))
    elif text.startswith("Command ") and (started := _JOB_STARTED.match(text)):
        _note_running(event, started["job"])
    elif details.return_code_interpretation:
        # When `grep` exits with 1 that is no error, and this field says "No matches found".
        event.exit = 1
    elif text.startswith(("<retrieval_status>", "<status>")):
        _note_poll(event)

    # The details are mostly empty, so each is tested here before any function is called.
    if text.startswith("<persisted-output>") and len(details.stdout) > len(text):
        # The model saw only the start of a long output. The line keeps more of it.
        event.text = string(msgspec.json.decode(details.stdout)) + "\n[truncated]"
    if details.git_operation:
        _note_git_operation(event, details.git_operation)
    if details.type == "update" or details.replace_all:
        _note_patch(event, details)
    if details.task:
        return [event, *_task_as_todo(details.task)]
    return [event]


def add_previews(events: list[Event], blocks: list[Block]) -> None:
    """Add to each long output what the model was given in its place, which names the file that has all of it.

    This is only for showing. The rules must not read the start of the output twice.
    """
    for block in blocks:
        if not (isinstance(block.content, str) and block.content.startswith("<persisted-output>")):
            continue
        for event in events:
            if event.kind == "result" and event.key == block.tool_use_id and event.text != block.content:
                event.text += f"\n\nThe model saw only this:\n{block.content}"


def server_call(block: Block, at: float | None) -> Event:
    """The call of a tool that the API runs within a reply, such as the advisor. It cannot touch the project."""
    arguments = mapping(block.input)
    return Event("call", at, subject(arguments), block.id, label=block.name, action="inert", input=arguments)


def server_result(block: Block, at: float | None) -> Event:
    """The event of a block such as `advisor_tool_result` or `web_search_tool_result`."""
    event = Event("result", at, key=block.tool_use_id, status="ok")
    content = block.content
    if not isinstance(content, dict):
        event.text = content if isinstance(content, str) else _text_of_parts(content)
    elif error := string(content.get("error_code")):
        event.text = error
        event.status = "failed"
    elif "encrypted_content" in content:
        event.text = "[encrypted]"
    else:
        event.text = string(content.get("text")) or msgspec.json.encode(content).decode()
    return event


def _text_of_parts(content: list[Part] | dict[str, Any] | None) -> str:
    if not isinstance(content, list):
        return ""
    return "\n".join([part_text(part) for part in content])


def part_text(part: Part) -> str:
    """A part's text, or a placeholder such as `[image]` for a part of another type."""
    return part.text if part.type == "text" else f"[{part.type}]"


def _note_error(event: Event, tool_use_result: object) -> None:
    """Tell a call that failed from one that was refused or stopped. Both have `is_error`."""
    refused = tool_use_result == "User rejected tool use" or event.text.startswith(_REFUSALS)
    interrupted = INTERRUPTED in event.text[:_INTERRUPTION_WITHIN_CHARACTERS]
    if refused or interrupted:
        event.status = "stopped"
        event.exit = None
        return
    if event.text.startswith("<tool_use_error>"):
        # Such as "String to replace not found in file", or an `InputValidationError`.
        event.flags = (Flag.NOT_RUN,)
    # Version 1.0.100 gives no number.
    stated = _FAILED_EXIT.match(event.text)
    event.status = "failed"
    event.exit = int(stated["code"]) if stated else None


def _note_running(event: Event, job: str) -> None:
    event.status = "running"
    event.exit = None
    event.job = job


def _note_poll(event: Event) -> None:
    """The answer to `TaskOutput` or `BashOutput` has an `<exit_code>` once the command has ended."""
    stated = _JOB_EXIT.search(event.text[:_JOB_HEADER_CHARACTERS])
    if stated and stated["in_tag"]:
        event.exit = int(stated["in_tag"])
        event.flags = (Flag.JOB_ENDED,)
    else:
        event.exit = None


def _note_git_operation(event: Event, git_operation: object) -> None:
    # After `git commit -q`, which prints nothing, `gitOperation.commit.sha` is the only record of the hash.
    if sha := string(dig(git_operation, "commit", "sha")):
        event.commit = sha
    # The other actions, such as `commented` and `edited`, may be about anybody's pull request.
    if dig(git_operation, "pr", "action") == "created":
        event.pull_request = string(dig(git_operation, "pr", "url"))


def _note_patch(event: Event, details: ToolDetails) -> None:
    """A call does not tell what a file held before it was overwritten, nor how often `replace_all` matched."""
    hunks = mappings(msgspec.json.decode(details.structured_patch or b"[]"))
    lines = [string(line) for hunk in hunks if isinstance(hunk.get("lines"), list) for line in hunk["lines"]]
    if lines and (path := string(details.file_path)):
        event.edits = (Edit(path, patch="\n".join(lines)),)


def _task_as_todo(task: object) -> list[Event]:
    """`TaskCreate` learns its task's id only from the result, so that is where the todo is added."""
    task_id = dig(task, "id")
    text = string(dig(task, "subject"))
    if task_id is None or not text:
        return []
    todo = Todo(text=text, status=string(dig(task, "status")), id=str(task_id))
    return [Event("todos", todos=(todo,))]


def job_status(stated: str) -> Status:
    """How a background job stands, given the `<status>` of a notification about it."""
    match stated:
        case "":
            return "running"
        case "completed":
            return "ok"
        case "failed":
            return "failed"
    return "stopped"


def exit_in_summary(summary: str) -> int | None:
    """The exit status in the `<summary>` of a notification. One about a subagent has none."""
    stated = _JOB_EXIT.search(summary)
    if stated and stated["in_words"]:
        return int(stated["in_words"])
    return None
