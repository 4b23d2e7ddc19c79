"""Turns one row of OpenCode's `session_message` table into events."""

import re
from typing import Any

import msgspec
from msgspec import Struct

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event, Flag
from watchfloor.model.values import dig, mapping, mappings, string
from watchfloor.sources.agents.opencode.messages import FINISH_IN_MID_TURN, tokens_of
from watchfloor.sources.agents.opencode.v2 import tools
from watchfloor.sources.io.lines import Reader

Message = dict[str, Any]

_SKIPPED_TYPES = ("agent-switched", "model-switched", "location-switched", "system")
_SUBAGENT_PREAMBLE = "You are a subagent spawned by another session.\n"
# `opencode run` puts its prompt in double quotes, and a backslash before those inside.
_QUOTED = re.compile(r'"(?P<inside>(?:\\"|[^"])*+)"')


class Record(Struct):
    """A row as `messages.record_at` puts it together."""

    type: str = msgspec.field(name="session_message")
    data: Message
    parts: list[Message]

    def content(self) -> list[Message]:
        """Rows in `session_part` take the place of the message's own list."""
        return self.parts or mappings(self.data.get("content"))


decode_record = msgspec.json.Decoder(Record).decode


class MessageReader(Reader):
    complete: bool = True
    """The latest row will not change any more."""

    def parse(self, line: bytes) -> list[Event]:
        record = decode_record(line)
        message = record.data
        at = from_millis(dig(message, "time", "created"))
        self.complete = _is_complete(record)
        match record.type:
            case "user":
                return [Event("prompt", at, _prompt(message))]
            case "assistant":
                return _step(record, at)
            case "idle":
                return [_end_of_turn(message, at)]
            case "compaction":
                return _compaction(message, at)
            case "synthetic":
                return [tools.job_report(message, at) or Event("notice", at, string(message.get("text")))]
            case "shell":
                command = string(message.get("command"))
                return [Event("notice", at, f"! {command}", label="command", flags=(Flag.USER_COMMAND,))]
            case "skill":
                return [Event("notice", at, string(message.get("name")), label="skill")]
        if record.type in _SKIPPED_TYPES:
            return []
        return [Event("unknown", at, record.type)]


def _is_complete(record: Record) -> bool:
    if record.type == "assistant":
        return bool(dig(record.data, "time", "completed"))
    return record.data.get("status") != "running"


def _prompt(message: Message) -> str:
    text = string(message.get("text")).removeprefix(_SUBAGENT_PREAMBLE)
    if quoted := _QUOTED.fullmatch(text):
        return quoted["inside"].replace('\\"', '"')
    return text or ", ".join(string(file.get("name")) for file in mappings(message.get("files")))


def _step(record: Record, at: float | None) -> list[Event]:
    """One call of the model: what it said and did, what that spent, and whether it ended the turn."""
    message = record.data
    completed_at = from_millis(dig(message, "time", "completed"))
    events = [event for part in record.content() for event in _part(part, at)]
    if tokens := tokens_of(message):
        events.append(Event("usage", completed_at or at, label=string(dig(message, "model", "id")), tokens=tokens))

    if message.get("retry") and not completed_at:
        events.append(Event("notice", at, string(dig(message, "retry", "error", "message")), label="retry"))
    elif error := mapping(message.get("error")):
        # A declined permission ends the turn in this way, with no `idle` row.
        is_aborted = error.get("type") == "aborted"
        events.append(Event("interrupted" if is_aborted else "error", completed_at or at, string(error.get("message"))))
    elif completed_at and message.get("finish") not in FINISH_IN_MID_TURN:
        # Turns that the upgrade has copied have no `idle` row either.
        events.append(Event("turn_end", completed_at))
    return events


def _part(part: Message, at: float | None) -> list[Event]:
    text = string(part.get("text"))
    match part.get("type"):
        case "tool":
            return tools.call_and_result(part)
        case "text":
            return [Event("reply", at, text, final=False)] if text.strip() else []
        case "reasoning":
            return [Event("thinking", at, text)] if text.strip() else []
        case unknown:
            return [Event("unknown", at, string(unknown))]


def _end_of_turn(message: Message, at: float | None) -> Event:
    match message.get("outcome"):
        case "failed":
            return Event("error", at, string(dig(message, "error", "message")))
        case "interrupted":
            return Event("interrupted", at)
    return Event("turn_end", at)


def _compaction(message: Message, at: float | None) -> list[Event]:
    if message.get("status") == "failed":
        events = [Event("notice", at, f"Compaction failed: {string(dig(message, 'error', 'message'))}")]
    else:
        events = [Event("compaction", at, string(message.get("summary")))]
    if tokens := tokens_of(message):
        model = string(dig(message, "model", "id"))
        events.append(Event("usage", at, label=model, tokens=tokens, flags=(Flag.ASIDE,)))
    return events
