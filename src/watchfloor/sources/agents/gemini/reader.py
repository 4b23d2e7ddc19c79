"""Turns one Gemini CLI message into events. Which version of a message counts is decided in `chat.py`."""

from typing import Any

import msgspec

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Flag, Tokens
from watchfloor.model.values import count, mapping, mappings, string
from watchfloor.sources.agents.gemini import tools
from watchfloor.sources.agents.gemini.records import Message
from watchfloor.sources.io.lines import Reader


class MessageReader(Reader):
    """Finds a row's text again in the message that it came from."""

    def parse(self, line: bytes) -> list[Event]:
        return message_events(msgspec.json.decode(line, type=Message))


def message_events(message: Message, session: str = "") -> list[Event]:
    """The events of a message. `session` is needed only for the key of its usage."""
    at = instant(message.get("timestamp"))
    text = _spoken_text(message.get("content"))
    match message.get("type"):
        case "user":
            # One without text repeats a tool's result as a `functionResponse`. Gemini CLI itself writes the first.
            if not text or text.startswith("<session_context>"):
                return []
            return [Event("prompt", at, text, flags=_prompt_flags(message), anchor=string(message.get("id")))]
        case "gemini":
            return _reply(message, text, at, session)
        case "$rewindTo":
            return [Event("rewind", anchor=string(message.get("target")))]
        case "error":
            return [Event("error", at, text)]
        case "info" | "warning":
            # "Request cancelled." is the only trace of the user's Esc.
            return [Event("interrupted" if text.startswith("Request cancelled") else "notice", at, text)]
        case unknown:
            return [Event("unknown", at, string(unknown))]


def _prompt_flags(message: Message) -> tuple[Flag, ...]:
    """Words that come with a tool's result were typed in mid-turn."""
    if any("functionResponse" in part for part in mappings(message.get("content"))):
        return (Flag.QUEUED,)
    return ()


def _reply(message: Message, text: str, at: float | None, session: str) -> list[Event]:
    events = []
    if used := mapping(message.get("tokens")):
        key = f"{session}:{message.get('id')}"
        events.append(Event("usage", at, key=key, label=string(message.get("model")), tokens=_tokens(used)))
    if thinking := _thinking(message):
        events.append(Event("thinking", at, thinking))
    tool_calls = mappings(message.get("toolCalls"))
    if text.strip():
        # Nothing marks a turn's end. A reply with calls is not the end, and one without may still get some.
        events.append(Event("reply", at, text, final=False if tool_calls else None))
    for tool_call in tool_calls:
        events += tools.call_and_result(tool_call, at)
    return events


def _tokens(used: dict[str, Any]) -> Tokens:
    # The input includes what was cached, and the output leaves out the thoughts.
    cached = count(used.get("cached"))
    return Tokens(
        fresh=max(0, count(used.get("input")) - cached),
        out=count(used.get("output")) + count(used.get("thoughts")),
        cache_read=cached,
    )


def _spoken_text(content: object) -> str:
    if isinstance(content, str):
        return content
    return _joined([part for part in mappings(content) if not part.get("thought")])


def _thinking(message: Message) -> str:
    """Thoughts have a list of their own, or are parts of the content: `{"text": "…", "thought": true}`."""
    if thoughts := mappings(message.get("thoughts")):
        return "\n\n".join(
            f"**{string(thought.get('subject'))}** {string(thought.get('description'))}" for thought in thoughts
        )
    return _joined([part for part in mappings(message.get("content")) if part.get("thought")])


def _joined(parts: list[dict[str, Any]]) -> str:
    texts = [string(part.get("text")) for part in parts]
    return "\n".join(text for text in texts if text)
