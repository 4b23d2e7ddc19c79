"""Turns one line of a Cursor transcript into events. It holds no results and no tokens, and only prompts have times."""

import re
from datetime import datetime, timedelta, timezone
from typing import Any

import msgspec
from msgspec import Struct

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag
from watchfloor.model.values import dig, mappings, string
from watchfloor.sources.agents.cursor import tools
from watchfloor.sources.io.lines import Reader

# <timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>
_TIMESTAMP = re.compile(
    r"<timestamp>\w+, (?P<month>\w{3})\w* (?P<day>\d\d?), (?P<year>\d{4}),? (?P<hour>\d\d?):(?P<minute>\d\d)"
    r"\s(?P<half>[AP]M) \(UTC(?:(?P<sign>[-+])(?P<hours>\d\d?)(?::(?P<minutes>\d\d))?)?\)</timestamp>"
)
# `strptime` would take the months' names from the user's locale.
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
_KNOWN_BLOCKS = ("text", "thinking", "tool_use", "image")
_HIDDEN_REASONING = "[REDACTED]"
_WITHOUT_TIMES = Facts(lacks_times=True)


class _Line(Struct):
    role: str | None = None
    message: object = None
    type: str | None = None
    status: object = None
    error: object = None


_decode_line = msgspec.json.Decoder(_Line).decode


class MessageReader(Reader):
    prompted_at: float | None = None
    """The time of the latest prompt that has one."""
    has_call: bool = False
    has_unknown_block: bool = False

    def parse(self, line: bytes) -> list[Event]:
        record = _decode_line(line)
        content = dig(record.message, "content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)
        if record.role and content is None:
            return [Event("unknown", text=record.role)]
        if record.role == "user":
            return self._user(_text_of(blocks))
        if record.role == "assistant":
            return self._assistant(blocks)
        if record.type == "turn_ended":
            return [_end_of_turn(record)]
        return [Event("unknown", text=record.role or record.type or "")]

    def _user(self, text: str) -> list[Event]:
        # Cursor puts what it adds, such as the files that are open, around the tags.
        added, has_tags, rest = text.partition("<user_query>")
        at = _time_in(added)
        self.prompted_at = at or self.prompted_at
        if has_tags:
            typed, _, _ = rest.rpartition("</user_query>")
            return [Event("prompt", at, (typed or rest).strip(), facts=_WITHOUT_TIMES)]
        if not text.strip() or text.lstrip().startswith("<"):
            return []
        return [Event("prompt", at, text.strip(), facts=_WITHOUT_TIMES)]

    def _assistant(self, blocks: list[dict[str, Any]]) -> list[Event]:
        calls = [event for block in blocks if block.get("type") == "tool_use" for event in tools.call(block)]
        unknown = [string(block.get("type")) for block in blocks if block.get("type") not in _KNOWN_BLOCKS]
        self.has_call |= bool(calls)
        self.has_unknown_block |= bool(unknown)

        events = []
        if thinking := "\n\n".join(filter(None, (string(block.get("thinking")) for block in blocks))):
            events.append(Event("thinking", text=thinking))
        if text := _text_of(blocks).replace(_HIDDEN_REASONING, "").strip():
            flags = (Flag.CALLS_UNSEEN,) if self._may_lack_calls() else ()
            # Older files mark no turn's end, so a reply without calls is the last until more comes.
            events.append(Event("reply", text=text, final=False if calls else None, flags=flags))
        return events + calls + [Event("unknown", text=kind) for kind in unknown]

    def _may_lack_calls(self) -> bool:
        """Files from early 2026 have neither times nor calls, whatever the agent did."""
        is_early_format = self.prompted_at is None and not self.has_call
        return is_early_format or self.has_unknown_block


def _end_of_turn(record: _Line) -> Event:
    error = string(record.error) or string(dig(record.error, "message"))
    if record.status == "aborted" or "User aborted" in error:
        return Event("interrupted")
    if record.status == "error":
        return Event("error", text=error)
    return Event("turn_end")


def _text_of(blocks: list[dict[str, Any]]) -> str:
    return "\n".join(string(block.get("text")) for block in blocks if block.get("type") == "text")


def _time_in(text: str) -> float | None:
    found = _TIMESTAMP.search(text)
    if found is None:
        return None
    offset = timedelta(hours=int(found["hours"] or 0), minutes=int(found["minutes"] or 0))
    hour = int(found["hour"]) % 12 + (12 if found["half"] == "PM" else 0)
    try:
        zone = timezone(-offset if found["sign"] == "-" else offset)
        month = _MONTHS.index(found["month"]) + 1
        moment = datetime(int(found["year"]), month, int(found["day"]), hour, int(found["minute"]), tzinfo=zone)
    except ValueError:
        return None
    return instant(moment.isoformat())
