"""What Codex's tool calls do, and how they ended, in each generation of its tools."""

import shlex
from typing import Any

from watchfloor.model.events import Edit, Event, Flag
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import dig, exit_code, mapping, mappings, string
from watchfloor.sources.agents.codex import scripts
from watchfloor.sources.agents.codex.printed import read_printed
from watchfloor.sources.calls import first_question, patch_edits, subject, todo_list
from watchfloor.sources.io.lines import json_object

Arguments = dict[str, Any]

_SHELL_TOOLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec")
_DELEGATING_TOOLS = ("spawn_agent", "send_input", "send_message", "followup_task", "resume_agent")
_INERT_TOOLS = ("view_image", "web_search", "list_agents", "wait_agent", "close_agent", "tool_search", "wait")
"""These change no file and run no check."""

# An output has no field for how its call ended. The way in which it starts tells that.
_COMMAND_HEADER_STARTS = ("Chunk ID", "Exit code", "Wall time", "Process ", "Command: ")
_STOPPED_STARTS = ("aborted", "exec command rejected", "patch rejected", "exec_command failed", "Script terminated")
_FAILED_STARTS = ("apply_patch verification failed", "failed to parse", "unsupported call", "error:")

# The line of a header that says how a command or script stands.
_STATE_LINE = lazy_pattern(
    r"\n(?:"
    r"(?:Process exited with code|Exit code:) (?P<code>-?\d{1,9})"  # `Process exited with code 1`
    r"|Process running with session ID (?P<job>\w{1,40})"  # `Process running with session ID 7`
    r"|Script running with cell ID (?P<cell>\w{1,40})"  # `Script running with cell ID 18`
    r")"
)
_STATE_WITHIN_LAST_CHARACTERS = 400
"""A header may start with the whole command (`Command: /bin/zsh -lc …`), so only its end is searched."""

_EXIT_WHEN_STOPPED = -1


def call(name: str, given: object, key: str, at: float | None) -> Event:
    """The event of a tool call. A tool that is not known has the action `other`.

    A function is `given` its arguments as a string of JSON, a custom tool is given free text, and `local_shell`
    an object.
    """
    raw = string(given)
    arguments = json_object(raw.encode()) if raw.startswith("{") else mapping(given)
    event = Event("call", at, key=key, label=name, input=arguments or raw)
    # A request for approval is never written. `sandbox_permissions: "require_escalated"` is the best sign of one,
    # and is looked for in the text because it may stand in a script.
    if "require_escalated" in raw or arguments.get("with_escalated_permissions") is True:
        event.flags = (Flag.ESCALATED,)

    if name in _SHELL_TOOLS:
        _describe_command(event, arguments)
    elif name == "apply_patch":
        _describe_edits(event, patch_edits(string(arguments.get("input")) or raw))
    elif name == "exec":
        _describe_script(event, raw)
    elif name == "write_stdin" or "cell_id" in arguments:
        _describe_poll(event, arguments)
    elif name == "update_plan":
        event.action = "inert"
        event.todos, event.text = todo_list(arguments.get("plan"), "step")
    elif name == "request_user_input":
        event.action = "question"
        event.text = first_question(arguments)
    else:
        event.text = subject(arguments) or raw
        if name in _DELEGATING_TOOLS:
            event.action = "delegate"
        elif name in _INERT_TOOLS:
            event.action = "inert"
    return event


def _describe_command(event: Event, arguments: Arguments) -> None:
    given = arguments.get("cmd") or arguments.get("command")
    command = _command_line(given)
    if command.startswith("apply_patch") and (edits := patch_edits(_patch_in(given, command))):
        _describe_edits(event, edits)
        return
    event.action = "shell"
    event.command = command
    event.text = command
    event.cwd = string(arguments.get("workdir"))


def _patch_in(given: object, command: str) -> str:
    """A patch may be sent through the shell, as a heredoc or as a word of its own, which must not be quoted."""
    match given:
        case ["apply_patch", str(patch)]:
            return patch
    return command


def _command_line(command: object) -> str:
    """A command as one would type it, whether it is given as text or as a list of words."""
    if not isinstance(command, list):
        return string(command)
    words = [str(word) for word in command]
    match words:
        case [_shell, "-c" | "-lc" | "-Command", script]:
            return script
    return shlex.join(words)


def _describe_edits(event: Event, edits: tuple[Edit, ...]) -> None:
    event.action = "edit"
    event.edits = edits
    event.text = ", ".join([edit.path for edit in edits])


def _describe_poll(event: Event, arguments: Arguments) -> None:
    """`write_stdin` looks at a running command by its `session_id`, and `wait` at a running script by its `cell_id`."""
    event.action = "poll"
    if "cell_id" in arguments:
        event.job = f"cell {arguments['cell_id']}"
    else:
        event.job = str(arguments.get("session_id"))
    typed = string(arguments.get("chars"))
    event.text = f"{event.job} {typed}".strip()


def _describe_script(event: Event, script: str) -> None:
    """A script may do several things. Its edits and todos are all kept, but a command or a poll gives it its action."""
    event.text = script
    if patch := scripts.patch(script):
        _describe_edits(event, patch_edits(patch))
    if steps := scripts.plan(script):
        event.todos, progress = todo_list(steps, "step")
        if not event.edits:
            event.action = "inert"
            event.text = progress
    if commands := scripts.commands(script):
        event.action = "shell"
        event.command = "\n".join(commands)
        event.text = event.command
        event.cwd = scripts.folder(script)
    elif job := scripts.polled_job(script):
        event.action = "poll"
        event.job = job
        event.text = job


def result(output: object, key: str, at: float | None) -> Event:
    """The event of a call's output. Its text is what the tool printed, without Codex's header or wrapper."""
    text = output if isinstance(output, str) else _text_of_parts(output)
    event = Event("result", at, text, key, status="ok")
    if text.startswith(_COMMAND_HEADER_STARTS):
        _read_header(event)
    elif text.startswith('{"output"'):
        _read_wrapper(event)
    elif text.startswith(_STOPPED_STARTS):
        event.status = "stopped"
    elif text.startswith(_FAILED_STARTS):
        event.status = "failed"
    elif text.startswith("Script "):
        _read_header(event)
    return event


def _text_of_parts(output: object) -> str:
    if not isinstance(output, list):
        return string(dig(output, "content"))
    texts = []
    for part in mappings(output):
        if "text" in part:
            texts.append(string(part["text"]))
        else:
            texts.append(f"[{part.get('type')}]")
    return "\n".join(texts)


def _read_wrapper(event: Event) -> None:
    """The `shell` tool answers in JSON: `{"output": "…", "metadata": {"exit_code": 1}}`."""
    if wrapper := json_object(event.text.encode()):
        event.text = string(wrapper.get("output"))
        _set_exit(event, exit_code(dig(wrapper, "metadata", "exit_code")))


def _read_header(event: Event) -> None:
    """Lines about the command or script come first, then `Output:`, and then what it printed."""
    header, separator, printed = event.text.partition("Output:\n")
    if separator:
        event.text = printed.lstrip("\n")
    # What was printed is never searched: it may hold such a line too.
    state = _STATE_LINE.search("\n" + header[-_STATE_WITHIN_LAST_CHARACTERS:])
    if state:
        code, job, cell = state.groups()
        if code:
            _set_exit(event, int(code))
        else:
            _set_running(event, job or f"cell {cell}")
    elif header.startswith("Script failed"):
        # The script itself threw, as when a command is refused. That is no failure of the command.
        event.status = "stopped"
    elif header.startswith("Script "):
        _read_script_output(event)
    if event.status != "running":
        event.flags = (Flag.JOB_ENDED,)


def _read_script_output(event: Event) -> None:
    """`Script completed` says nothing of the script's commands, but it may have printed their results."""
    printed = read_printed(event.text)
    event.text = printed.text
    if printed.job:
        _set_running(event, printed.job)
    elif printed.exit is not None:
        _set_exit(event, printed.exit)


def _set_running(event: Event, job: str) -> None:
    event.status = "running"
    event.job = job


def _set_exit(event: Event, code: int | None) -> None:
    if code == _EXIT_WHEN_STOPPED:
        event.status = "stopped"
        return
    event.exit = code
    event.status = "failed" if code else "ok"


def command_run(key: str, at: float | None, *, command: object, output: object, code: object) -> Event:
    """The event of a record that reports a command whole, once it has ended."""
    event = Event("run", at, string(output), key, label="command", action="shell", command=_command_line(command))
    _set_exit(event, exit_code(code))
    return event


def patch_run(key: str, at: float | None, *, changes: object, applied: bool) -> Event:
    """The event of a record that reports a patch whole. Its `changes` give each path its content or its diff."""
    edits = [_recorded_edit(path, mapping(change)) for path, change in mapping(changes).items()]
    event = Event("run", at, key=key, label="patch", action="edit", edits=tuple(edits))
    event.status = "ok" if applied else "failed"
    return event


def _recorded_edit(path: str, change: dict[str, Any]) -> Edit:
    content = string(change.get("content"))
    if change.get("type") == "delete":
        return Edit(path, old=content, deleted=True)
    if change.get("type") == "add":
        return Edit(path, new=content, added=True)
    return Edit(path, new=content, patch=string(change.get("unified_diff")), moved_to=string(change.get("move_path")))
