"""Turns one entry of a pi session into events.

The entries form a tree, since `/tree` goes back within the file. That undoes no edit and refunds no token, so they are
read in the file's order, and the turns that a new branch leaves behind are only marked.
"""

from typing import Any

import msgspec
from msgspec import Struct

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag, Tokens
from watchfloor.model.values import count, dig, mapping, mappings, recorded_dollars, string
from watchfloor.sources.agents.pi import tools
from watchfloor.sources.agents.pi.source import session_of
from watchfloor.sources.io.lines import Reader

Message = dict[str, Any]

_SKIPPED_TYPES = ("custom", "label")
_KNOWN_BLOCKS = ("text", "thinking", "toolCall", "image")
_ROOT = "root"


class _Entry(Struct, rename="camel"):
    type: str
    id: str | None = None
    parent_id: str | None = None
    timestamp: object = None
    message: object = None
    usage: object = None
    summary: object = None
    cwd: object = None
    parent_session: object = None
    name: object = None
    model: object = None
    model_id: object = None
    target_id: object = None
    content: object = None
    display: object = None


_decode_entry = msgspec.json.Decoder(_Entry).decode


class EntryReader(Reader):
    copied_before: float = 0
    """A fork has its original's entries after its own header, with their older times. 0 once they are past."""
    last_id: str = ""
    last_error_id: str = ""
    has_prompt: bool = False

    def parse(self, line: bytes) -> list[Event]:
        entry = _decode_entry(line)
        at = instant(entry.timestamp)
        if entry.type == "session":
            return [self._header(entry, at)]

        events = self._events(entry, at)
        # The first version of the format has no ids.
        if entry.id and self.last_id and entry.parent_id != self.last_id:
            events.insert(0, Event("rewind", at, anchor=entry.parent_id or _ROOT, flags=(Flag.FILES_STAY,)))
        self.last_id = entry.id or ""

        if at is not None and at < self.copied_before:
            return [*(event for event in events if event.kind != "usage"), Event("facts", flags=(Flag.COPIED,))]
        self.copied_before = 0
        return events

    def _header(self, entry: _Entry, at: float | None) -> Event:
        original = string(entry.parent_session)
        if original:
            self.copied_before = at or 0
        # pi never asks for permission.
        facts = Facts(cwd=string(entry.cwd) or None, continues=session_of(original), shows_waits=True)
        return Event("facts", at, facts=facts, flags=(Flag.EXACT,))

    def _events(self, entry: _Entry, at: float | None) -> list[Event]:
        match entry.type:
            case "message":
                return self._message(entry, at)
            case "compaction":
                return [Event("compaction", at, string(entry.summary)), *_usage_aside(entry.usage, at)]
            case "branch_summary":
                return [Event("notice", at, string(entry.summary), label="branch"), *_usage_aside(entry.usage, at)]
            case "usage":
                return _usage_aside(entry.usage, at, string(entry.model))
            case "session_info":
                return [Event("facts", facts=Facts(title=string(entry.name) or None))]
            case "model_change":
                return [Event("facts", facts=Facts(model=string(entry.model_id) or None))]
            case "context_edit":
                # Before it tries a request again, pi takes the error out of the model's sight.
                return [Event("signal", at, label="retry")] if entry.target_id == self.last_error_id else []
            case "custom_message":
                return [Event("notice", at, tools.text_of(entry.content))] if entry.display else []
        if entry.type in _SKIPPED_TYPES or entry.type.endswith("_change"):
            return []
        return [Event("unknown", at, entry.type)]

    def _message(self, entry: _Entry, at: float | None) -> list[Event]:
        message = mapping(entry.message)
        match message.get("role"):
            case "user":
                return [self._prompt(entry, at)]
            case "assistant":
                if message.get("stopReason") == "error":
                    self.last_error_id = entry.id or ""
                return _reply(message, at)
            case "toolResult":
                return [tools.result(message, at), *_usage_aside(message.get("usage"), at)]
            case "bashExecution":
                return _users_command(message, at)
            case "system" | "custom" | "hookMessage":
                return []
            case unknown:
                return [Event("unknown", at, string(unknown))]

    def _prompt(self, entry: _Entry, at: float | None) -> Event:
        """Going back to before a prompt makes its parent the parent of what comes next."""
        anchor = entry.parent_id or ("" if self.has_prompt else _ROOT)
        self.has_prompt = True
        return Event("prompt", at, tools.text_of(dig(entry.message, "content")), anchor=anchor)


def _reply(message: Message, at: float | None) -> list[Event]:
    events = []
    if tokens := _tokens(message.get("usage")):
        events.append(Event("usage", at, label=string(message.get("model")), tokens=tokens))
    stop_reason = message.get("stopReason")
    blocks = mappings(message.get("content"))
    if thinking := "\n\n".join(filter(None, (string(block.get("thinking")) for block in blocks))):
        events.append(Event("thinking", at, thinking))
    if (text := tools.text_of(blocks)).strip():
        events.append(Event("reply", at, text, final=False))
    unknown = [string(block.get("type")) for block in blocks if block.get("type") not in _KNOWN_BLOCKS]
    events += [Event("unknown", at, kind) for kind in unknown]

    if stop_reason == "error":
        events.append(Event("error", at, string(message.get("errorMessage")), flags=(Flag.MAY_RETRY,)))
    elif stop_reason == "aborted":
        events.append(Event("interrupted", at))
    elif calls := [tools.call(block, at) for block in blocks if block.get("type") == "toolCall"]:
        events += calls
    elif stop_reason in ("stop", "length"):
        events.append(Event("turn_end", at))
    return events


def _users_command(message: Message, at: float | None) -> list[Event]:
    events = [Event("notice", at, f"! {string(message.get('command'))}", label="command", flags=(Flag.USER_COMMAND,))]
    if (output := string(message.get("output"))).strip():
        events.append(Event("notice", at, output, label="output"))
    return events


def _usage_aside(usage: object, at: float | None, model: str = "") -> list[Event]:
    tokens = _tokens(usage)
    return [Event("usage", at, label=model, tokens=tokens, flags=(Flag.ASIDE,))] if tokens else []


def _tokens(usage: object) -> Tokens | None:
    """None for a request that failed or was stopped, which gives 0 for every count."""
    tokens = Tokens(
        fresh=count(dig(usage, "input")),
        out=count(dig(usage, "output")),
        cache_read=count(dig(usage, "cacheRead")),
        cache_write=count(dig(usage, "cacheWrite")),
        cache_write_hour=count(dig(usage, "cacheWrite1h")),
        dollars=recorded_dollars(dig(usage, "cost", "total")),
    )
    return None if tokens == Tokens() else tokens
