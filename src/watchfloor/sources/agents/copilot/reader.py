"""Turns one line of Copilot CLI's `events.jsonl` into events."""

import re
from typing import Any

import msgspec
from msgspec import Struct, field

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag
from watchfloor.model.values import count, dig, mapping, mappings, string
from watchfloor.sources.agents.copilot import tools
from watchfloor.sources.agents.copilot.usage import Meter
from watchfloor.sources.io.lines import Reader

Data = dict[str, Any]

# These are known, and add nothing. `assistant.turn_end` follows every request, and so does not end a turn.
_SKIPPED_TYPES = frozenset(
    "system.message assistant.turn_start assistant.turn_end tool.execution_start human_response.recorded "
    "session.auto_mode_resolved session.autopilot_objective_changed session.binary_asset session.compaction_start "
    "session.completion_receipt session.context_cleared session.handoff session.mode_changed session.model_deselected "
    "session.mode_notice_delivered session.permission_recovery session.permissions_changed session.plan_changed "
    "session.remote_steerable_changed session.request_body_compression_disabled session.session_limits_changed "
    "session.truncation session.usage_checkpoint session.workspace_file_changed "
    "subagent.configured subagent.deselected subagent.selected".split()
)
_SKIPPED_FAMILIES = tuple(
    "model. hook. permission. skill. external_tool. mcp. tool_search. assistant.fusion_ session.fusion_ "
    "session.canvas. session.schedule_".split()
)
# Forked from "Discount fix" (ID) as "Discount fix (fork)" (ID).
_FORKED_FROM = re.compile(r"Forked from .*?(?P<session>[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.DOTALL)
_REMEMBERED = 200
"""Of open calls and of subagents each."""


class _Line(Struct, rename="camel"):
    type: str
    data: Data = {}
    timestamp: object = None
    agent_id: str | None = None


_decode_line = msgspec.json.Decoder(_Line).decode


class EventReader(Reader):
    session: str = ""
    setting: Facts = Facts()
    """Where it runs, which its subagents share."""
    copied_before: float = 0
    """A fork has its original's lines after its own `session.start`, with their older times. 0 once they are past."""
    run: int = 0
    """How often it has been resumed."""
    turn_is_over: bool = False
    actions: dict[str, str] = {}
    """Of the open calls by their keys, since a result does not name its tool."""
    subagents: list[str] = []
    meter: Meter = field(default_factory=Meter)

    def parse(self, line: bytes) -> list[Event]:
        record = _decode_line(line)
        at = instant(record.timestamp)
        # Without an `agentId`, a subagent goes by the id of the call that started it.
        subagent = record.agent_id or string(record.data.get("parentToolCallId"))
        if record.type.startswith("subagent.") and not subagent:
            subagent = string(record.data.get("toolCallId"))
        is_copy = at is not None and at < self.copied_before
        if record.type == "user.message" and not is_copy:
            self.copied_before = 0

        events = self._events(record, at, by_subagent=bool(subagent))
        if is_copy:
            return self._as_copied(events, subagent)
        if subagent and events:
            return self._as_subagents(events, subagent, record.data)
        self._follow_turn(events)
        return events

    def _as_copied(self, events: list[Event], subagent: str) -> list[Event]:
        """The original keeps its tokens and its subagents."""
        self.meter = Meter(self.meter.totals)
        kept = [event for event in events if event.kind not in ("usage", "facts") and not subagent]
        self._follow_turn(kept)
        return [*kept, Event("facts", flags=(Flag.COPIED,))]

    def _as_subagents(self, events: list[Event], subagent: str, data: Data) -> list[Event]:
        if subagent not in self.subagents:
            self.subagents = [*self.subagents[1 - _REMEMBERED :], subagent]
            parent = string(data.get("parentId"))
            facts = msgspec.structs.replace(self.setting, parent=parent if parent in self.subagents else self.session)
            events.insert(0, Event("facts", facts=facts))
        for event in events:
            event.session = subagent
        return events

    def _follow_turn(self, events: list[Event]) -> None:
        for event in events:
            if event.kind in ("prompt", "call"):
                self.turn_is_over = False
            elif event.final or event.kind in ("turn_end", "interrupted", "error"):
                self.turn_is_over = True

    def _events(self, record: _Line, at: float | None, *, by_subagent: bool) -> list[Event]:
        data = record.data
        match record.type:
            case "user.message":
                return _user_message(data, at, by_subagent=by_subagent)
            case "assistant.message":
                return self.meter.reply(data, at) + self._reply(data, at)
            case "assistant.reasoning":
                return _thinking(string(data.get("content")), at)
            case "tool.execution_complete":
                return [self._result(data, at)]
            case "tool.user_requested":
                command = string(dig(data, "arguments", "command"))
                return [Event("notice", at, f"! {command}", label="command", flags=(Flag.USER_COMMAND,))]
            case "system.notification":
                return [tools.job_report(data, at, self.run)]
            case "permission.requested" if not data.get("resolvedByHook"):
                return [Event("question", at, tools.asked_permission(data), key="permission", job=_request(data))]
            case "permission.completed":
                return [Event("answered", at, job=_request(data))]
            case "abort":
                return [Event("interrupted", at)]
            case "subagent.started":
                # In older versions, which have no `executionMode`, it describes the kind of agent and not its task.
                title = string(data.get("agentDescription") if data.get("executionMode") else "")
                return [Event("facts", at, facts=Facts(title=title or None))]
            case "subagent.completed":
                return [Event("turn_end", at)]
            case "subagent.failed":
                return [Event("error", at, string(data.get("error")))]
        if record.type in _SKIPPED_TYPES or record.type.startswith(_SKIPPED_FAMILIES):
            return []
        return self._session_events(record, at)

    def _session_events(self, record: _Line, at: float | None) -> list[Event]:
        data = record.data
        match record.type:
            case "session.start":
                self.copied_before = at or 0
                self.turn_is_over = True
                return [Event("facts", at, facts=self._learn_setting(data))]
            case "session.resume":
                return self._resume(data, at)
            case "session.context_changed":
                return [Event("facts", facts=Facts(branch=string(data.get("branch")) or None))]
            case "session.model_change":
                return [Event("facts", facts=Facts(model=string(data.get("newModel")) or None))]
            case "session.usage_record":
                return self.meter.record(data, at)
            case "session.shutdown":
                return [*self.meter.exit(data, at), Event("signal", at, label="exit")]
            case "session.task_complete":
                return [_task_complete(data, at)]
            case "session.error":
                return [Event("error", at, string(data.get("message")))]
            case "session.compaction_complete":
                return [Event("compaction", at, string(data.get("summaryContent")))] if data.get("success") else []
            case "session.info" | "session.warning":
                return [_notice(data, at)]
        return [Event("unknown", at, record.type)]

    def _learn_setting(self, data: Data) -> Facts:
        context = mapping(data.get("context"))
        _, _, repository = string(context.get("repository")).rpartition("/")
        self.setting = Facts(
            cwd=string(context.get("cwd")) or self.setting.cwd,
            branch=string(context.get("branch")) or None,
            repository=repository or None,
            version=string(data.get("copilotVersion")) or self.setting.version,
            shows_waits=True,
        )
        return self.setting

    def _resume(self, data: Data, at: float | None) -> list[Event]:
        events = [Event("facts", facts=self._learn_setting(data))]
        if data.get("sessionWasActive") or data.get("alreadyInUse"):
            return events  # A second terminal has joined, and the first goes on.
        self.run += 1
        self.meter.begin_run()
        if not self.turn_is_over:
            events.append(Event("interrupted", at, "It was resumed, and the turn before had not ended."))
        return events

    def _reply(self, data: Data, at: float | None) -> list[Event]:
        events = _thinking(string(data.get("reasoningText")), at)
        calls = [tools.call(request, at, self.run) for request in mappings(data.get("toolRequests"))]
        # One answer of the model may come as several messages, and only the last has its calls.
        more_follows = count(data.get("chunkIndex")) + 1 < count(data.get("chunkCount"))
        is_last = not (calls or more_follows or data.get("phase") == "commentary")
        text = string(data.get("content"))
        if text.strip():
            events.append(Event("reply", at, text, final=is_last))
        elif is_last:
            events.append(Event("turn_end", at))
        if model := string(data.get("model")):
            events.append(Event("facts", facts=Facts(model=model)))

        self.actions |= {call.key: call.action for call in calls}
        while len(self.actions) > _REMEMBERED:
            del self.actions[next(iter(self.actions))]
        return events + calls

    def _result(self, data: Data, at: float | None) -> Event:
        if data.get("isUserRequested"):
            output = dig(data, "result", "content") or dig(data, "error", "message")
            return Event("notice", at, string(output), label="output")
        return tools.result(data, at, self.actions.pop(string(data.get("toolCallId")), ""), self.run)


def _user_message(data: Data, at: float | None, *, by_subagent: bool) -> list[Event]:
    text = string(data.get("content"))
    source = string(data.get("source"))
    if source.startswith("skill-") or not text.strip():
        return []  # A skill's instructions, or autopilot's wordless nudge.
    is_steering = data.get("delivery") == "steering"
    if by_subagent or not (source or data.get("isAutopilotContinuation")):
        return [Event("prompt", at, text, flags=(Flag.QUEUED,) if is_steering else ())]
    return [Event("notice", at, text, flags=() if is_steering else (Flag.WAKES,))]


def _thinking(text: str, at: float | None) -> list[Event]:
    return [Event("thinking", at, text)] if text.strip() else []


def _request(data: Data) -> str:
    return string(data.get("requestId")) or "request"


def _notice(data: Data, at: float | None) -> Event:
    message = string(data.get("message"))
    event = Event("notice", at, message)
    # The original gets such a line too, which says "Forked this session into".
    if data.get("infoType") == "fork" and (original := _FORKED_FROM.match(message)):
        event.facts = Facts(continues=original["session"])
    return event


def _task_complete(data: Data, at: float | None) -> Event:
    """How a run on autopilot ends."""
    summary = string(data.get("summary"))
    if data.get("success") is False:
        return Event("error", at, summary)
    if summary:
        return Event("reply", at, summary, final=True)
    return Event("turn_end", at)
