"""Text in the user's name: what the person typed, and what Claude Code itself writes there between tags."""

import re

from watchfloor.model.events import Event, Flag
from watchfloor.sources.agents.claude import tools
from watchfloor.sources.agents.claude.records import Block

# Editors put blocks before the typed words: `<ide_opened_file>a.py</ide_opened_file>Explain this`.
_CONTEXT_TAG = re.compile(r"\s*<(?P<name>ide_opened_file|ide_selection|system-reminder)>")
_OUTPUT_TAGS = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
_AFTER_TOOL_SEARCH = "Tool loaded."


def user_text(text: str, at: float | None, flags: tuple[Flag, ...] = ()) -> list[Event]:
    """The event that the text stands for, if any. It is a prompt, with `flags`, only if a person wrote it."""
    text = _without_context(text).strip()
    if not text:
        return []
    if text.startswith("<task-notification>"):
        return [_job_notification(text, at)]
    if text.startswith("<command-"):
        return [_slash_command(text, at)]
    if text.startswith("<bash-input>"):
        # The user ran a command of their own: `!ls` is written as `<bash-input>ls</bash-input>`.
        command = _tagged(text, "bash-input")
        return [Event("notice", at, f"! {command}", label="command", flags=(Flag.USER_COMMAND,))]
    if text.startswith(("<local-command-", "<bash-")):
        return _command_output(text, at)
    return [Event("prompt", at, text, flags=flags)]


def text_beside_results(blocks: list[Block], at: float | None) -> list[Event]:
    """What the user typed while a tool ran, or added on approving it. It is written in the line of the result."""
    events = []
    for block in blocks:
        if block.type == "text" and block.text.strip() != _AFTER_TOOL_SEARCH:
            events += user_text(block.text, at, flags=(Flag.QUEUED,))
    return events


def _without_context(text: str) -> str:
    start = 0
    while opening := _CONTEXT_TAG.match(text, start):
        closing = f"</{opening['name']}>"
        end = text.find(closing, start)
        if end < 0:
            return ""
        start = end + len(closing)
    return text[start:]


def _tagged(text: str, name: str) -> str:
    """What lies between `<name>` and `</name>`, or nothing if there is no such tag."""
    _, _, rest = text.partition(f"<{name}>")
    inside, _, _ = rest.partition(f"</{name}>")
    return inside


def _slash_command(text: str, at: float | None) -> Event:
    """`/model opus` is written as `<command-name>/model</command-name>` and `<command-args>opus</command-args>`."""
    name = _tagged(text, "command-name") or _tagged(text, "command-message")
    arguments = _tagged(text, "command-args")
    return Event("notice", at, f"{name} {arguments}".strip(), label="command")


def _command_output(text: str, at: float | None) -> list[Event]:
    output = "".join(_tagged(text, name) for name in _OUTPUT_TAGS)
    if not output.strip():
        return []
    return [Event("notice", at, output, label="output")]


def _job_notification(text: str, at: float | None) -> Event:
    """News of a background command or subagent, as a further result of the call that started it."""
    summary = _tagged(text, "summary")
    report = _tagged(text, "result")
    event = Event("result", at, f"{summary}\n\n{report}".strip(), key=_tagged(text, "tool-use-id"))
    event.job = _tagged(text, "task-id")
    event.status = tools.job_status(_tagged(text, "status"))
    event.exit = tools.exit_in_summary(summary)
    return event
