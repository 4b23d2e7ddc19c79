"""One transcript line to events."""

import re
from typing import Any

import msgspec
from msgspec import Raw, Struct

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag, Status, Todo, Tokens
from watchfloor.model.values import count, dig, mapping, mappings, string
from watchfloor.sources.agents.claude.tools import call
from watchfloor.sources.io.lines import Reader

_SKIPPED = frozenset(
    "progress last-prompt mode permission-mode agent-name agent-color agent-setting tools-used atis-latch "
    "summary queue-operation cost-state call-started declined-call pr-link worktree-state".split()
)
_SKIPPED_FAMILIES = ("file-history-", "api-request")
_EDITOR_CONTEXT = re.compile(r"\s*<(ide_opened_file|ide_selection|system-reminder)>")
_EXIT = re.compile(r"(?:Error: )?Exit code (\d{1,4})\b")
_ENDED = re.compile(r"exit code:? (\d{1,4})\b|<exit_code>(\d{1,4})<")
_BACKGROUND = re.compile(r"Command (?:running in|was \w+ (?:to )?)[^\n]{0,60}?ID: (\w{1,40})")
_REFUSALS = (
    "The user doesn't want to",
    "[Request interrupted",
    "Permission to use",
    "Permission for this",
    "<tool_use_error>",
    "Claude requested permissions",
    "This command requires approval",
    "PreToolUse:",
)
_SHORTEST_ID = 12
"""Some gateways number their replies from 1 in every session. Such an id says nothing across files."""
_ENDS_TURN = {"end_turn": True, "stop_sequence": True, "refusal": True, None: None}
_MAX_CHAINS = 64


class Part(Struct, gc=False):
    type: str = ""
    text: str = ""


class Block(Part, gc=False):
    thinking: str = ""
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: str | list[Part] | dict[str, Any] | None = None
    is_error: bool | None = None


class Usage(Struct, gc=False):
    input_tokens: Any = 0
    output_tokens: Any = 0
    cache_read_input_tokens: Any = 0
    cache_creation_input_tokens: Any = 0
    cache_creation: Any = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    content: str | list[Block] | None = None
    stop_reason: str | None = None
    usage: Usage | None = None


class ToolDetails(Struct, gc=False, rename="camel"):
    background_task_id: Any = None
    agent_id: Any = None
    status: Any = None
    interrupted: Any = None
    task: Any = None
    stdout: Raw = Raw()
    git_operation: Any = None
    return_code_interpretation: Any = None


class Line(Struct, gc=False, rename="camel"):
    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: Any = None
    session_id: str | None = None
    request_session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    permission_mode: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    message: Message | None = None
    tool_use_result: ToolDetails | str | list[Any] | float | bool | None = None
    subtype: str | None = None
    content: Any = None
    error: Any = None
    attachment: Any = None
    ai_title: str | None = None
    custom_title: str | None = None


class _Typed(Struct):
    type: str


_decode = msgspec.json.Decoder(Line).decode
_decode_type = msgspec.json.Decoder(_Typed).decode


class TranscriptReader(Reader):
    session: str = ""
    subagent: bool = False
    named: bool = False
    """The user gave it a title, which no generated one replaces."""
    seen: dict[str, tuple[str | None, str | None]] = {}
    """The branch and mode last reported for each session in the file."""
    chains: dict[str, str] = {}
    """For subagents inside their parent's file: which one each recent line belongs to."""
    reply: tuple[str, str] = ("", "")
    """The latest reply's id, and the key under which it is counted."""
    counted: tuple[str, int] = ("", 0)
    """The key and output count last reported."""

    def parse(self, line: bytes) -> list[Event]:
        try:
            record = _decode(line)
        except msgspec.ValidationError:
            # Only a conversation line must have the shape above.
            record = Line(_decode_type(line).type)
            if record.type in ("user", "assistant"):
                raise
        kind = record.type
        if kind in _SKIPPED:
            return []
        at = instant(record.timestamp)
        if kind == "assistant":
            events = self._assistant(record, at)
        elif kind == "user":
            events = _user(record, at)
        elif kind == "system":
            events = _system(record, at)
        elif kind == "attachment":
            events = _attachment(mapping(record.attachment), at)
        elif kind in ("ai-title", "custom-title"):
            self.named = self.named or bool(record.custom_title)
            title = record.custom_title if self.named else record.ai_title
            return [Event("facts", facts=Facts(title=title))] if title else []
        else:
            return [] if kind.startswith(_SKIPPED_FAMILIES) else [Event("unknown", at, kind)]
        return self._place(record, events)

    def _place(self, record: Line, events: list[Event]) -> list[Event]:
        session = ""
        if record.is_sidechain and not self.subagent and record.uuid:
            session = self.chains.get(record.parent_uuid or "") or record.uuid
            self.chains[record.uuid] = session
            if len(self.chains) > _MAX_CHAINS:
                del self.chains[next(iter(self.chains))]
        before, mode = self.seen.get(session), record.permission_mode
        if not session and before and before[0] == record.git_branch and not mode:
            return events
        if events and (before is None or before[0] != record.git_branch or (mode and mode != before[1])):
            self.seen[session] = record.git_branch, mode or (before[1] if before else None)
            parent = self.session if session else record.session_id if self.subagent else None
            facts = Facts(
                # Later lines follow the shell into subfolders; the first names the project.
                cwd=None if before else record.cwd,
                branch=record.git_branch or None,
                mode=mode,
                version=record.version,
                parent=parent,
            )
            events.insert(0, Event("facts", facts=facts))
        if session:
            for event in events:
                event.session = session
        return events

    def _assistant(self, record: Line, at: float | None) -> list[Event]:
        message = record.message or Message()
        blocks = _blocks(message)
        if message.model == "<synthetic>" or record.is_api_error_message:
            text = "\n".join(block.text for block in blocks)
            return [Event("error" if record.is_api_error_message else "notice", at, text)]
        events = self._usage(record, message, message.usage, at) if message.usage else []
        origin = record.request_session_id
        if origin and origin != record.session_id:
            events.append(Event("facts", facts=Facts(continues=origin), flags=(Flag.COPIED,)))
        for block in blocks:
            if block.type == "text":
                if block.text.strip():
                    events.append(Event("reply", at, block.text, final=_ENDS_TURN.get(message.stop_reason, False)))
            elif block.type == "tool_use":
                events.append(call(block.name, mapping(block.input), block.id, at))
            elif block.type == "thinking" and block.thinking:
                events.append(Event("thinking", at, block.thinking))
        return events

    def _usage(self, record: Line, message: Message, usage: Usage, at: float | None) -> list[Event]:
        key = message.id if message.id and len(message.id) >= _SHORTEST_ID else self._own_key(record, message)
        # Each block of a reply has a line, and each line repeats the reply's usage.
        if (counted := (key, count(usage.output_tokens))) == self.counted:
            return []
        self.counted = counted
        return [Event("usage", at, key=key, label=message.model or "", tokens=_tokens(usage))]

    def _own_key(self, record: Line, message: Message) -> str:
        id = message.id or ""
        if not id or id != self.reply[0]:
            self.reply = id, f"{id}:{record.uuid}" if record.uuid else f"{id}:{self.session}:{record.timestamp}"
        return self.reply[1]


class RowReader(TranscriptReader):
    """For finding a row's text again, which needs neither usage nor facts."""

    def _place(self, record: Line, events: list[Event]) -> list[Event]:
        return events

    def _usage(self, record: Line, message: Message, usage: Usage, at: float | None) -> list[Event]:
        return []


def _tokens(usage: Usage) -> Tokens:
    fresh, read = count(usage.input_tokens), count(usage.cache_read_input_tokens)
    written = count(usage.cache_creation_input_tokens)
    hour = min(written, count(mapping(usage.cache_creation).get("ephemeral_1h_input_tokens")))
    return Tokens(fresh, count(usage.output_tokens), read, written, hour)


def _blocks(message: Message) -> list[Block]:
    return [Block("text", message.content)] if isinstance(message.content, str) else message.content or []


def _tag(text: str, name: str) -> str:
    return text.partition(f"<{name}>")[2].partition(f"</{name}>")[0]


def _user(record: Line, at: float | None) -> list[Event]:
    events, texts = [], []
    for block in _blocks(record.message or Message()):
        if block.type == "tool_result":
            events += _result(block, record.tool_use_result, at)
        else:
            texts.append(block.text if block.type == "text" else f"[{block.type}]")
    text = "\n".join(texts)
    if text.startswith("[Request interrupted"):
        events.append(Event("interrupted", at, text))
    elif record.is_compact_summary:
        events.append(Event("notice", at, text, label="summary"))
    elif text and not events and not record.is_meta:
        events += _typed(text, at)
    return events


def _typed(text: str, at: float | None, *flags: str) -> list[Event]:
    """A user line: the person's words, or something that the program says in their name."""
    start = 0
    while context := _EDITOR_CONTEXT.match(text, start):
        end = text.find(f"</{context[1]}>", start)
        start = len(text) if end < 0 else end + len(context[1]) + 3
    text = text[start:].strip()
    if text.startswith("<task-notification>"):
        return [_notification(text, at)]
    if text.startswith("<command-"):
        typed = f"{_tag(text, 'command-name') or _tag(text, 'command-message')} {_tag(text, 'command-args')}"
        return [Event("notice", at, typed.strip(), label="command")]
    if text.startswith("<bash-input>"):
        return [Event("notice", at, "! " + _tag(text, "bash-input"), label="command", flags=(Flag.USER_COMMAND,))]
    if text.startswith(("<local-command-", "<bash-")):
        names = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
        output = "".join(_tag(text, name) for name in names)
        return [Event("notice", at, output, label="output")] if output.strip() else []
    return [Event("prompt", at, text, flags=flags)] if text else []


def _notification(text: str, at: float | None) -> Event:
    summary, state = _tag(text, "summary"), _tag(text, "status")
    status: Status = "ok" if state == "completed" else "failed" if state == "failed" else "stopped"
    code = _ENDED.search(summary)
    said = f"{summary}\n\n{_tag(text, 'result')}".strip()
    event = Event("result", at, said, _tag(text, "tool-use-id"), job=_tag(text, "task-id"))
    event.status, event.exit = status if state else "running", int(code[1]) if code and code[1] else None
    return event


def _result(block: Block, extra: object, at: float | None) -> list[Event]:
    text = block.content
    if isinstance(text, list):
        text = "\n".join(part.text if part.type == "text" else f"[{part.type}]" for part in text)
    elif not isinstance(text, str):
        text = ""
    event = Event("result", at, text, block.tool_use_id, status="ok", exit=0)
    details = extra if isinstance(extra, ToolDetails) else _NO_DETAILS
    if text.startswith("<persisted-output>") and len(details.stdout) > len(text):
        # The model saw only the start of a long output. The line keeps more of it.
        event.text = string(msgspec.json.decode(details.stdout)) + "\n[truncated]"
    if block.is_error:
        code = _EXIT.match(text)
        event.status, event.exit = "failed", int(code[1]) if code else None
        if extra == "User rejected tool use" or text.startswith(_REFUSALS) or "[Request interrupted" in text[:80]:
            event.status, event.exit = "stopped", None
    elif details.interrupted is True:
        event.status, event.exit = "stopped", None
    elif details.background_task_id or details.status == "async_launched":
        event.status, event.exit = "running", None
        event.job = string(details.background_task_id or details.agent_id)
    elif text.startswith("Command ") and (job := _BACKGROUND.match(text)):
        event.status, event.exit, event.job = "running", None, job[1]
    elif details.return_code_interpretation:
        event.exit = 1
    elif text.startswith(("<retrieval_status>", "<status>")):
        code = _ENDED.search(text[:600])
        event.exit = int(code[2]) if code and code[2] else None
        event.flags = (Flag.JOB_ENDED,) if event.exit is not None else ()
    if details.git_operation and (sha := string(dig(details.git_operation, "commit", "sha"))):
        event.input = {"commit": sha}
    if details.task and (id := dig(details.task, "id")) is not None and (name := string(dig(details.task, "subject"))):
        return [event, Event("todos", todos=(Todo(name, string(dig(details.task, "status")), str(id)),))]
    return [event]


_NO_DETAILS = ToolDetails()


def _system(record: Line, at: float | None) -> list[Event]:
    content = string(record.content)
    match record.subtype:
        case "turn_duration":
            return [Event("turn_end", at)]
        case "compact_boundary":
            return [Event("compaction", at, content)]
        case "api_error":
            reason = string(dig(record.error, "message") or dig(record.error, "error", "error", "message"))
            return [Event("notice", at, reason or "The request failed and is tried again.", label="retry")]
        case "local_command":
            return [event for event in _typed(content, at) if event.kind == "notice"]
        case "away_summary":
            return [Event("notice", at, content, label="summary")]
    return []


def _attachment(attachment: dict[str, Any], at: float | None) -> list[Event]:
    if attachment.get("type") == "queued_command":
        prompt = attachment.get("prompt")
        text = string(prompt) or "\n".join(string(part.get("text")) for part in mappings(prompt))
        return _typed(text, at, Flag.QUEUED)
    if attachment.get("type") == "goal_status":
        met = "met" if attachment.get("met") else "not met"
        return [Event("notice", at, f"{string(attachment.get('condition'))} ({met})", label="goal")]
    return []
