"""What Codex's tool calls do and how they ended, in each generation of its tools."""

import json
import re
import shlex
from typing import Any

from watchfloor.model.events import Edit, Event, Flag
from watchfloor.model.values import dig, exit_code, mapping, mappings, string
from watchfloor.sources.calls import first_question, patch_edits, subject, todo_list
from watchfloor.sources.io.lines import json_object

_SHELLS = ("exec_command", "shell_command", "shell", "local_shell", "container.exec")
_DELEGATES = ("spawn_agent", "send_input", "send_message", "followup_task", "resume_agent")
_INERT = ("view_image", "web_search", "list_agents", "wait_agent", "close_agent", "tool_search", "wait")
_HEADER = re.compile(
    r"\n(?:(?:Process exited with code|Exit code:) (-?\d{1,9})"
    r"|Process running with session ID (\w{1,40})|Script running with cell ID (\w{1,40}))"
)
_PRINTED_JOB = re.compile(r"^SESSION_ID=(\d{1,12})", re.MULTILINE)
_STRING = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`(?:[^`\\]|\\.)*+`)"""
_SCRIPT_COMMAND = re.compile(rf"""\bcmd["']?\s?:\s?({_STRING})""", re.DOTALL)
_SCRIPT_PATCH = re.compile(r"""["'`]\*\*\* Begin Patch""")
_SCRIPT_STEP = re.compile(rf"""\b(step|status)["']?\s?:\s?({_STRING})""", re.DOTALL)
_SCRIPT_JOB = re.compile(r"""write_stdin\(\s?\{[^}]{0,200}?session_id["']?\s?:\s?(\d{1,12})""")
_LITERAL = re.compile(_STRING, re.DOTALL)
_STOPPED = ("aborted", "exec command rejected", "patch rejected", "exec_command failed", "Script terminated")


def command_line(command: object) -> str:
    """A command as one would type it, whether it is given as text or as arguments."""
    if not isinstance(command, list):
        return string(command)
    words = [str(word) for word in command]
    return words[2] if len(words) == 3 and words[1] in ("-c", "-lc", "-Command") else shlex.join(words)


def changed_files(changes: object) -> tuple[Edit, ...]:
    return tuple(
        Edit(path, new=string(dig(change, "content")), patch=string(dig(change, "unified_diff")))
        for path, change in mapping(changes).items()
    )


def as_edit(event: Event, edits: tuple[Edit, ...]) -> None:
    event.action, event.edits, event.text = "edit", edits, ", ".join(edit.path for edit in edits)


def call(name: str, given: object, key: str, at: float | None) -> Event:
    raw = string(given)
    arguments = json_object(raw.encode()) if raw.startswith("{") else mapping(given)
    event = Event("call", at, key=key, label=name, input=arguments or raw)
    if "require_escalated" in raw or arguments.get("with_escalated_permissions") is True:
        event.flags = (Flag.ESCALATED,)
    if name in _SHELLS:
        command = command_line(arguments.get("cmd") or arguments.get("command"))
        if command.startswith("apply_patch") and (edits := patch_edits(command)):
            as_edit(event, edits)
        else:
            event.action, event.text, event.command = "shell", command, command
    elif name == "apply_patch":
        as_edit(event, patch_edits(string(arguments.get("input")) or raw))
    elif name == "exec":
        _script(event, raw)
    elif name == "write_stdin" or "cell_id" in arguments:
        event.action = "poll"
        event.job = f"cell {arguments['cell_id']}" if "cell_id" in arguments else str(arguments.get("session_id"))
        event.text = f"{event.job} {string(arguments.get('chars'))}".strip()
    elif name == "update_plan":
        event.action = "inert"
        event.todos, event.text = todo_list(arguments.get("plan"), "step")
    elif name == "request_user_input":
        event.action, event.text = "question", first_question(arguments)
    else:
        event.action = "delegate" if name in _DELEGATES else "inert" if name in _INERT else "other"
        event.text = subject(arguments) or raw
    return event


def _unquote(literal: str) -> str:
    try:
        text: str = json.loads(literal, strict=False) if literal[0] == '"' else literal[1:-1].replace("\\n", "\n")
    except ValueError:
        return literal[1:-1]
    return text.encode(errors="replace").decode()


def _script(event: Event, script: str) -> None:
    """Code mode: the call is JavaScript, and what it does can only be read from its literals."""
    event.text = script
    if (start := _SCRIPT_PATCH.search(script)) and (literal := _LITERAL.match(script, start.start())):
        as_edit(event, patch_edits(_unquote(literal[0])))
    if "update_plan" in script:
        values = [(name, _unquote(value)) for name, value in _SCRIPT_STEP.findall(script)]
        steps = [dict(values[index : index + 2]) for index in range(0, len(values), 2)]
        if steps:
            event.todos, summary = todo_list(steps, "step")
            if not event.edits:
                event.action, event.text = "inert", summary
    if commands := [_unquote(literal) for literal in _SCRIPT_COMMAND.findall(script)]:
        event.action = "shell"
        event.text = event.command = "\n".join(commands)
    elif job := _SCRIPT_JOB.search(script):
        event.action, event.job, event.text = "poll", job[1], job[1]


def result(output: object, key: str, at: float | None) -> Event:
    if isinstance(output, str):
        text = output
    elif isinstance(output, list):
        text = "\n".join(string(part.get("text")) or f"[{part.get('type')}]" for part in mappings(output))
    else:
        text = string(dig(output, "content"))
    event = Event("result", at, text, key, status="ok")
    if text.startswith(("Chunk ID", "Exit code", "Wall time", "Process ", "Command: ")):
        _headed(event)
    elif text.startswith('{"output"') and (wrapped := json_object(text.encode())):
        event.text = string(wrapped.get("output"))
        set_exit(event, exit_code(dig(wrapped, "metadata", "exit_code")))
    elif text.startswith(_STOPPED):
        event.status = "stopped"
    elif text.startswith(("apply_patch verification failed", "failed to parse", "unsupported call", "error:")):
        event.status = "failed"
    elif text.startswith("Script "):
        _headed(event)
    return event


def _headed(event: Event) -> None:
    """Output below a header that says how the command or script stands."""
    head, found, body = event.text.partition("Output:\n")
    if found:
        event.text = body.lstrip("\n")
    if told := _HEADER.search("\n" + head[-400:]):
        code, job, cell = told.groups()
        if code:
            set_exit(event, int(code))
        else:
            event.status, event.job = "running", job or f"cell {cell}"
    elif head.startswith("Script "):
        _script_output(event, failed=head.startswith("Script failed"))
    if event.status != "running":
        event.flags = (Flag.JOB_ENDED,)


def _script_output(event: Event, failed: bool) -> None:
    """A script that completed says nothing of its commands, unless it printed their results."""
    printed: dict[str, Any] = json_object(event.text.encode()) if event.text.startswith("{") else {}
    if failed:
        event.status = "stopped"
    elif "output" in printed:
        event.text = string(printed["output"])
        set_exit(event, exit_code(printed.get("exit_code")))
        if event.exit is None and printed.get("session_id"):
            event.status, event.job = "running", str(printed["session_id"])
    elif job := _PRINTED_JOB.search(event.text[-200:]):
        event.status, event.job = "running", job[1]


def set_exit(event: Event, code: int | None) -> None:
    event.exit = None if code == -1 else code
    event.status = "stopped" if code == -1 else "failed" if code else "ok"
