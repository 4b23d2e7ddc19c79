"""Turns the JSON in one row of OpenCode's `message` or `part` table into events."""

from typing import Any

import msgspec

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event
from watchfloor.model.values import dig, string
from watchfloor.sources.agents.opencode.messages import FINISH_IN_MID_TURN, tokens_of
from watchfloor.sources.agents.opencode.v1 import tools
from watchfloor.sources.io.lines import Reader

# These are known, and add nothing. The tokens in `step-finish` repeat those of its message.
_SKIPPED_PARTS = ("step-start", "step-finish", "snapshot", "patch", "agent", "retry")


class RowReader(Reader):
    """Reads each row by itself, and leaves to `messages.py` what depends on another row.

    A part's text comes out as a reply, since only its message knows whether it is a prompt. So that this can be
    looked up, a message's first event has no row and carries the message's data as its `input`.
    """

    def parse(self, line: bytes) -> list[Event]:
        data = msgspec.json.decode(line, type=dict[str, Any])
        if "role" in data:
            return _message(data)
        return _part(data)


def _part(part: dict[str, Any]) -> list[Event]:
    at = from_millis(dig(part, "time", "start"))
    part_type = string(part.get("type"))
    match part_type:
        case "tool":
            return tools.call_and_result(part)
        case "text" | "reasoning":
            text = string(part.get("text"))
            # A `synthetic` part is text that OpenCode added for the model.
            if not text.strip() or part.get("synthetic"):
                return []
            # No reply ends a turn: its message does.
            return [Event("reply" if part_type == "text" else "thinking", at, text, final=False)]
        case "compaction":
            return [Event("compaction", at)]
        case "file" | "subtask":
            return [Event("notice", at, string(part.get("filename") or part.get("description")), label=part_type)]
    if part_type in _SKIPPED_PARTS:
        return []
    return [Event("unknown", at, part_type)]


def _message(message: dict[str, Any]) -> list[Event]:
    completed = dig(message, "time", "completed")
    at = from_millis(completed or dig(message, "time", "created"))
    events = [Event("facts", input=message)]

    if tokens := tokens_of(message):
        events.append(Event("usage", at, label=string(message.get("modelID")), tokens=tokens))

    if error := message.get("error"):
        events.append(_failure(error, at))
    elif completed and message.get("finish") not in FINISH_IN_MID_TURN:
        events.append(Event("turn_end", at))
    return events


def _failure(error: object, at: float | None) -> Event:
    name = dig(error, "name")
    text = string(dig(error, "data", "message") or name)
    return Event("interrupted" if name == "MessageAbortedError" else "error", at, text)
