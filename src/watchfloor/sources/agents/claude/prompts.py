"""Text in the user's name: what the person typed, and what Claude Code itself writes there between tags."""

import re

from watchfloor.model.events import Event, Facts, Flag
from watchfloor.model.patterns import lazy_pattern
from watchfloor.sources.agents.claude import tools
from watchfloor.sources.agents.claude.records import Block

# Editors put blocks before the typed words: `<ide_opened_file>a.py</ide_opened_file>Explain this`.
_CONTEXT_TAG = lazy_pattern(r"\s*<(?P<name>ide_opened_file|ide_selection|system-reminder)>")
_OUTPUT_TAGS = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
_AFTER_TOOL_SEARCH = "Tool loaded."
# `/goal make the tests pass`, but not `/goal clear`.
_BUILT_IN_WITH_TASK = lazy_pattern(r"/(?:goal|plan) \S+\s+\S")
# `<teammate-message teammate_id="tax" color="blue" summary="Rates checked">`, in some versions after one line.
_FROM_TEAMMATE = lazy_pattern(r"(?:Another Claude session sent a message[^\n]{0,80}\s{1,4})?<teammate-message[ >]")
_TEAMMATE_TAG = lazy_pattern(r'<teammate-message(?P<attributes>(?: \w{1,40}="[^"]{0,1000}"){0,8})>\n?')
_ATTRIBUTE = lazy_pattern(r'(\w+)="([^"]*)"')
_TRANSCRIPT_NAME = lazy_pattern(r"[/\\](?P<session>[0-9a-f-]{36})\.jsonl")
_MAX_PATH_CHARACTERS = 1000


def user_text(text: str, at: float | None, flags: tuple[Flag, ...] = ()) -> list[Event]:
    """The event that the text stands for, if any. It is a prompt, with `flags`, only if a person wrote it."""
    text = _without_context(text).strip()
    if not text:
        return []
    if text.startswith("<task-notification>"):
        return [_job_notification(text, at)]
    if text.startswith("<command-"):
        return [_slash_command(text, at, flags)]
    if _FROM_TEAMMATE.match(text):
        return [_teammate_messages(text, at, flags)]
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


def local_command(text: str, at: float | None) -> list[Event]:
    """The event of a `local_command` line. It has the tags of a `user` line, but is never a prompt."""
    if text.lstrip().startswith("<command-"):
        return [Event("notice", at, _command_line(text), label="command")]
    return [event for event in user_text(text, at) if event.kind == "notice"]


def planning_session(text: str) -> list[Event]:
    """Accepting a plan with a cleared context starts a new session, whose prompt names the old one's transcript."""
    if not text.startswith("Implement the following plan:"):
        return []
    _, found, path = text.rpartition("read the full transcript at: ")
    transcript = _TRANSCRIPT_NAME.search(path[:_MAX_PATH_CHARACTERS])
    if not found or not transcript:
        return []
    return [Event("facts", facts=Facts(continues=transcript["session"]), flags=(Flag.EXACT,))]


def _without_context(text: str) -> str:
    start = 0
    while opening := _CONTEXT_TAG.match(text, start):
        closing = f"</{opening['name']}>"
        end = text.find(closing, start)
        if end < 0:
            break  # Somebody has typed the tag's name.
        start = end + len(closing)
    return text[start:]


def _tagged(text: str, name: str) -> str:
    """What lies between `<name>` and `</name>`, or nothing if there is no such tag."""
    _, _, rest = text.partition(f"<{name}>")
    inside, _, _ = rest.partition(f"</{name}>")
    return inside


def _slash_command(text: str, at: float | None, flags: tuple[Flag, ...]) -> Event:
    """A command that sets the model to work is a prompt. One that Claude Code carries out by itself is a notice."""
    line = _command_line(text)
    # Only the order of the tags tells: a skill has its `<command-message>` first, and a built-in command its name.
    if text.startswith("<command-message>") or _BUILT_IN_WITH_TASK.match(line):
        return Event("prompt", at, line, flags=flags)
    return Event("notice", at, line, label="command")


def _command_line(text: str) -> str:
    """`/model opus` is written as `<command-name>/model</command-name>` and `<command-args>opus</command-args>`."""
    name = _tagged(text, "command-name") or _tagged(text, "command-message")
    arguments = _tagged(text, "command-args")
    return f"{name} {arguments}".strip()


def _teammate_messages(text: str, at: float | None, flags: tuple[Flag, ...]) -> Event:
    """What other agents of a team have sent, each message after its sender's name."""
    messages = text[text.index("<teammate-message") :]
    messages = _TEAMMATE_TAG.sub(_sender_and_summary, messages).replace("</teammate-message>", "")
    event = Event("notice", at, messages.strip(), label="teammate")
    if Flag.QUEUED not in flags:
        event.flags = (Flag.WAKES,)
    return event


def _sender_and_summary(tag: re.Match[str]) -> str:
    attributes = dict(_ATTRIBUTE.findall(tag["attributes"]))
    sender = attributes.get("teammate_id", "teammate")
    if summary := attributes.get("summary"):
        return f"{sender}: {summary}\n"
    return f"{sender}: "


def _command_output(text: str, at: float | None) -> list[Event]:
    streams = [_tagged(text, name) for name in _OUTPUT_TAGS]
    output = "\n".join(filter(None, streams))
    if not output.strip():
        return []
    return [Event("notice", at, output, label="output")]


def _job_notification(text: str, at: float | None) -> Event:
    """News of a background command or subagent, as a further result of the call that started it."""
    summary = _tagged(text, "summary")
    # A subagent's report is its `<result>`, and what a monitor has seen is an `<event>`.
    report = _tagged(text, "result") or _tagged(text, "event")
    event = Event("result", at, f"{summary}\n\n{report}".strip(), key=_tagged(text, "tool-use-id"))
    event.job = _tagged(text, "task-id")
    event.status = tools.job_status(_tagged(text, "status"))
    event.exit = tools.exit_in_summary(summary)
    return event
