"""Turns one line of a Qwen Code chat into events."""

from typing import Any

import msgspec
from msgspec import Struct

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag, Tokens
from watchfloor.model.values import count, dig, mapping, mappings, string
from watchfloor.sources.agents.qwen import tools
from watchfloor.sources.io.lines import Reader
from watchfloor.sources.liveness import version_at_least

_SKIPPED_SUBTYPES = frozenset(
    "at_command attribution_snapshot background_task_completed branch_checkpoint file_history_snapshot omni_recall "
    "parent_session realtime_message turn_result user_text_elements".split()
)
_SKIPPED_FAMILIES = ("agent_", "goal_", "managed_", "session_")
_KNOWN_TO_WRITE_USAGE = (0, 15)
_ROOT = "root"


class _Line(Struct, rename="camel"):
    type: str
    subtype: str | None = None
    parent_uuid: str | None = None
    timestamp: object = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    agent_id: str | None = None
    model: str | None = None
    message: object = None
    usage_metadata: object = None
    context_window_size: object = None
    tool_call_result: object = None
    system_payload: object = None
    forked_from: object = None

    def parts(self) -> list[dict[str, Any]]:
        return mappings(dig(self.message, "parts"))

    def text(self, *, thought: bool = False) -> str:
        texts = [string(part.get("text")) for part in self.parts() if bool(part.get("thought")) == thought]
        return "\n".join(filter(None, texts))


_decode_line = msgspec.json.Decoder(_Line).decode


class ChatReader(Reader):
    model: str = ""
    setting: Facts = Facts()
    has_prompt: bool = False
    turn_is_over: bool = False
    request_completed: bool = False
    """The telemetry has told of an answer since the last reply."""

    def parse(self, line: bytes) -> list[Event]:
        record = _decode_line(line)
        at = instant(record.timestamp)
        events = self._events(record, at)
        self._follow_turn(events)

        setting = Facts(cwd=record.cwd or None, branch=record.git_branch or None, version=record.version or None)
        if setting != self.setting:
            self.setting = setting
            events.insert(0, Event("facts", facts=setting))
        if record.forked_from:
            facts = Facts(continues=string(dig(record.forked_from, "sessionId")) or None)
            events = [event for event in events if event.kind != "usage"]
            events.append(Event("facts", facts=facts, flags=(Flag.COPIED,)))
        return events

    def _follow_turn(self, events: list[Event]) -> None:
        for event in events:
            if event.final or event.kind == "interrupted":
                self.turn_is_over = True
            elif event.kind in ("prompt", "call") or event.job or Flag.WAKES in event.flags:
                self.turn_is_over = False

    def _events(self, record: _Line, at: float | None) -> list[Event]:
        if record.message and "parts" not in mapping(record.message):
            return [Event("unknown", at, f"{record.type} without parts")]
        match record.type:
            case "user":
                return self._user(record, at)
            case "assistant":
                return self._assistant(record, at)
            case "tool_result":
                return self._results(record, at)
            case "system":
                return self._system(record, at)
        return [Event("unknown", at, record.type)]

    def _user(self, record: _Line, at: float | None) -> list[Event]:
        # The parts are what the model was sent, with the files that the user named and what hooks have added.
        typed = string(dig(record.system_payload, "displayText")) or record.text()
        match record.subtype:
            case None:
                anchor = record.parent_uuid or ("" if self.has_prompt else _ROOT)
                self.has_prompt = True
                self.request_completed = False
                return [Event("prompt", at, typed, anchor=anchor)]
            case "mid_turn_user_message":
                return [Event("prompt", at, typed, flags=(Flag.QUEUED,))]
            case "notification" if reports := tools.job_reports(record.text(), at):
                return reports
        return [Event("notice", at, typed, flags=(Flag.WAKES,))]

    def _assistant(self, record: _Line, at: float | None) -> list[Event]:
        events = []
        if usage := mapping(record.usage_metadata):
            facts = Facts(context_limit=count(record.context_window_size) or None)
            events.append(Event("usage", at, label=record.model or self.model, tokens=_tokens(usage), facts=facts))
        if thinking := record.text(thought=True):
            events.append(Event("thinking", at, thinking))
        calls = [tools.call(mapping(part["functionCall"]), at) for part in record.parts() if "functionCall" in part]
        was_cut = not calls and self._was_cut(record)
        self.request_completed = False

        # A subagent's calls come on a line of their own, after the one with its words.
        final = None if record.agent_id else not (calls or was_cut)
        if (text := record.text()).strip():
            events.append(Event("reply", at, text, final=False if calls else final))
        elif final:
            events.append(Event("turn_end", at, final=True))
        if was_cut:
            events.append(Event("interrupted", at))
        return events + calls

    def _was_cut(self, record: _Line) -> bool:
        """A reply that Esc has cut short has no usage. Nor has any from some providers, but their requests complete."""
        if record.usage_metadata or record.agent_id or self.request_completed:
            return False
        return version_at_least(record.version, _KNOWN_TO_WRITE_USAGE)

    def _results(self, record: _Line, at: float | None) -> list[Event]:
        responses = [mapping(part["functionResponse"]) for part in record.parts() if "functionResponse" in part]
        details = mapping(record.tool_call_result)
        events = [tools.result(response, details, at) for response in responses]
        # Esc and a declined permission end the turn, and leave no other trace. Each open call gets such a result.
        if details.get("status") == "cancelled" and not self.turn_is_over:
            events.append(Event("interrupted", at))
        return events

    def _system(self, record: _Line, at: float | None) -> list[Event]:
        payload = mapping(record.system_payload)
        subtype = record.subtype or ""
        match subtype:
            case "ui_telemetry":
                return self._telemetry(mapping(payload.get("uiEvent")), at)
            case "custom_title":
                return [Event("facts", facts=Facts(title=string(payload.get("customTitle")) or None))]
            case "chat_compression":
                return [Event("compaction", at)]
            case "rewind":
                return [Event("rewind", at, anchor=record.parent_uuid or _ROOT)]
            case "slash_command":
                return _slash_command(payload, at)
        if subtype in _SKIPPED_SUBTYPES or subtype.startswith(_SKIPPED_FAMILIES):
            return []
        return [Event("unknown", at, subtype)]

    def _telemetry(self, event: dict[str, Any], at: float | None) -> list[Event]:
        """Only this tells of a failed request. Its tokens repeat those of the replies, the subagents' too."""
        # Between turns, the requests are for such things as a title or a suggested prompt.
        if event.get("subagent_name") or self.turn_is_over:
            return []
        if event.get("event.name") == "qwen-code.api_response":
            self.request_completed = True
        if event.get("event.name") == "qwen-code.api_error":
            return [Event("error", at, string(event.get("error_message")), flags=(Flag.MAY_RETRY,))]
        return []


def _slash_command(payload: dict[str, Any], at: float | None) -> list[Event]:
    if payload.get("phase") != "invocation" or payload.get("sentToModel") or payload.get("hiddenInvocation"):
        return []
    return [Event("notice", at, string(payload.get("rawCommand")), label="command")]


def _tokens(usage: dict[str, Any]) -> Tokens:
    """The prompt includes what was cached, and the candidates include the thoughts."""
    cached = count(usage.get("cachedContentTokenCount"))
    fresh = max(0, count(usage.get("promptTokenCount")) - cached)
    return Tokens(fresh=fresh, out=count(usage.get("candidatesTokenCount")), cache_read=cached)
