"""One rollout line to events, in the bare, legacy and paginated layouts."""

import re
from typing import Any
from zlib import crc32

import msgspec
from msgspec import Raw, Struct

from watchfloor.model.clock import from_millis, instant, iso
from watchfloor.model.events import Event, Facts, Flag, Kind, RateLimit, Tokens
from watchfloor.model.values import count, dig, exit_code, mapping, mappings, string
from watchfloor.sources.agents.codex import tools
from watchfloor.sources.io.lines import Reader, json_object

_SHARE = re.compile(rb'"used_percent": ?[\d.]+')
_INJECTED = ("<environment_context>", "# AGENTS.md", "<user_instructions>", "<turn_aborted>", "<user_shell_command>")
_SKIPPED = frozenset(
    "world_state inter_agent_communication_metadata ghost_snapshot additional_tools agent_reasoning "
    "agent_reasoning_raw_content context_compacted thread_settings_applied exec_command_begin "
    "patch_apply_begin item_started web_search_end mcp_tool_call_end view_image_tool_call thread_name_updated "
    "turn_diff".split()
)


class Counts(Struct, gc=False):
    input_tokens: Any = None
    cached_input_tokens: Any = None
    cache_write_input_tokens: Any = None
    output_tokens: Any = None

    def totals(self) -> str:
        return f"{self.input_tokens}:{self.cached_input_tokens}:{self.output_tokens}"

    def tokens(self) -> Tokens:
        cached, written = count(self.cached_input_tokens), count(self.cache_write_input_tokens)
        return Tokens(max(0, count(self.input_tokens) - cached - written), count(self.output_tokens), cached, written)


class Counters(Struct, gc=False):
    total_token_usage: Counts | None = None
    last_token_usage: Counts | None = None
    model_context_window: Any = None


class Payload(Struct, gc=False):
    """The fields of the payloads that come often. Each type of line uses a few."""

    type: Any = None
    id: Any = None
    role: Any = None
    name: Any = None
    call_id: Any = None
    turn_id: Any = None
    content: Any = None
    summary: Any = None
    message: Any = None
    phase: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    item: Any = None
    error: Any = None
    info: Counters | str | list[Any] | float | bool | None = None
    rate_limits: Raw = Raw()
    usage: Counts | str | list[Any] | float | bool | None = None
    thread_token_usage: Counts | None = None
    thread_id: Any = None
    response_id: Any = None
    command: Any = None
    aggregated_output: Any = None
    exit_code: Any = None
    changes: Any = None
    success: Any = None
    model: Any = None
    approval_policy: Any = None
    model_context_window: Any = None


class Line(Struct, gc=False):
    type: str | None = None
    timestamp: Any = None
    ordinal: int | None = None
    payload: Payload | str | list[Any] | None = None
    record_type: Any = None


_decode = msgspec.json.Decoder(Line).decode
_decode_whole = msgspec.json.Decoder(dict[str, Any]).decode
_decode_bare = msgspec.json.Decoder(Payload).decode


def _text(parts: object) -> str:
    if isinstance(parts, str):
        return parts
    return "\n".join([text for part in mappings(parts) if isinstance(text := part.get("text"), str) and text])


class RolloutReader(Reader):
    id: str = ""
    family: str = ""
    """The oldest ancestor named so far. Counters and turn ids are identities only within one family."""
    first_own_position: int = 0
    """Lines with a lower ordinal are the parent's."""
    model: str = ""
    policy: str = ""
    itemises: bool = False
    """It has usage records, so the running counters are ignored."""
    counters_inherited: bool = False
    totals: str = ""
    limits: int = 0
    said: tuple[str, int] = ("", 0)
    """Every message is written twice: which form the last one came in, and its checksum."""

    def parse(self, line: bytes) -> list[Event]:
        record = _decode(line)
        payload, at = record.payload, instant(record.timestamp)
        if payload is None:
            return [] if record.record_type else self._bare(line, at)
        if not isinstance(payload, Payload):
            return [Event("unknown", at, record.type or "")]
        if record.type == "session_meta":
            return self._meta(_decode_whole(line)["payload"], at)
        if record.ordinal is not None and record.ordinal < self.first_own_position:
            return []
        match record.type:
            case "response_item":
                return self._item(payload, at)
            case "event_msg":
                return self._message(payload, at)
            case "turn_context":
                self.model, self.policy = string(payload.model), string(payload.approval_policy)
                return [Event("facts", facts=Facts(model=self.model or None, mode=self.policy or None))]
            case "token_usage_record":
                return self._usage_record(payload, at)
            case "compacted":
                return [Event("compaction", at, string(payload.message))]
        return [] if record.type in _SKIPPED else [Event("unknown", at, record.type or "")]

    def _bare(self, line: bytes, at: float | None) -> list[Event]:
        item = _decode_bare(line)
        if item.type is None:
            if not item.id:
                raise ValueError("not a rollout line: it has neither `type` nor `id`")
            return self._meta(_decode_whole(line), at)
        if item.type != "message" or item.role != "user":
            return self._item(item, at)
        text = _text(item.content)
        if cwd := text.partition("<environment_context>")[2].partition("<cwd>")[2].partition("</cwd>")[0]:
            return [Event("facts", facts=Facts(cwd=cwd))]
        return [] if text.startswith(_INJECTED) else [Event("prompt", at, text)]

    def _meta(self, meta: dict[str, Any], at: float | None) -> list[Event]:
        forked = string(meta.get("forked_from_id"))
        self.family = forked or string(meta.get("id"))
        if self.id:
            return []
        self.id = string(meta.get("id")) or "?"
        self.first_own_position = count(meta.get("subagent_history_start_ordinal"))
        self.counters_inherited = bool(meta.get("history_base"))
        parent = string(
            meta.get("parent_thread_id") or dig(meta, "source", "subagent", "thread_spawn", "parent_thread_id")
        )
        name = " · ".join(
            filter(None, (string(meta.get("agent_nickname")), string(meta.get("agent_path")).rpartition("/")[2]))
        )
        facts = Facts(
            cwd=string(meta.get("cwd")) or None,
            branch=string(dig(meta, "git", "branch")) or None,
            repository=string(dig(meta, "git", "repository_url")).rpartition("/")[2].removesuffix(".git") or None,
            version=string(meta.get("cli_version")) or None,
            parent=parent or None,
            title=name or None,
            continues=forked or None,
        )
        # Where the copy is marked or absent, the figures do not depend on having the original.
        exact = self.first_own_position or meta.get("history_base")
        return [Event("facts", at, facts=facts, flags=(Flag.EXACT,) if exact else ())]

    def _say(self, kind: Kind, form: str, text: str, phase: object, at: float | None) -> list[Event]:
        checksum, before = crc32(text.strip().encode()), self.said
        twin = before[1] == checksum and before[0] != form
        self.said = ("", 0) if twin else (form, checksum)
        if twin or not text:
            return []
        final = True if phase == "final_answer" else False if phase else None
        return [Event(kind, at, text, final=final)]

    def _item(self, item: Payload, at: float | None) -> list[Event]:
        kind = string(item.type)
        if kind in ("function_call_output", "custom_tool_call_output", "tool_search_output"):
            return [tools.result(item.output, string(item.call_id), at)]
        if kind == "message":
            if item.role != "assistant":
                return []
            self.counters_inherited = False
            return self._say("reply", "item", _text(item.content), item.phase, at)
        if kind == "reasoning":
            text = _text(item.summary) or _text(item.content)
            return [Event("thinking", at, text)] if text else []
        if kind in ("function_call", "custom_tool_call", "local_shell_call"):
            self.counters_inherited = False
            given = item.arguments or item.input or item.action
            event = tools.call(string(item.name) or "local_shell", given, string(item.call_id), at)
            if self.policy == "never":
                event.flags = ()
            return [event]
        if kind == "agent_message":
            return [Event("notice", at, _text(item.content), label="message")]
        if kind in ("web_search_call", "tool_search_call"):
            return [Event("notice", at, string(dig(item.action, "query") or dig(item.action, "url")), label="search")]
        return [] if kind in _SKIPPED else [Event("unknown", at, f"response_item/{kind}")]

    def _message(self, event: Payload, at: float | None) -> list[Event]:
        kind = string(event.type)
        match kind:
            case "token_count":
                return self._counters(event, at)
            case "agent_message":
                return self._say("reply", "event", string(event.message), event.phase, at)
            case "user_message":
                return self._say("prompt", "event", string(event.message) or "[image]", None, at)
            case "item_completed":
                return self._completed(mapping(event.item), at)
            case "exec_command_end":
                return [_run(string(event.call_id), event.command, event.aggregated_output, event.exit_code, at)]
            case "patch_apply_end":
                return [_patched(string(event.call_id), event.changes, event.success is True, at)]
            case "task_started" | "turn_started":
                return [Event("turn_start", at, facts=Facts(context_limit=count(event.model_context_window) or None))]
            case "task_complete" | "turn_complete" | "turn_aborted":
                key = f"{self.family}:{event.turn_id}" if event.turn_id else ""
                if kind == "turn_aborted":
                    return [Event("interrupted", at, "The turn was stopped.", key)]
                failure = string(dig(event.error, "message"))
                return [Event("error" if event.error else "turn_end", at, failure, key)]
            case "error":
                return [Event("error", at, string(event.message))]
        return [] if kind in _SKIPPED else [Event("unknown", at, f"event_msg/{kind}")]

    def _completed(self, item: dict[str, Any], at: float | None) -> list[Event]:
        key = string(item.get("id"))
        match item.get("type"):
            case "UserMessage":
                return self._say("prompt", "completed", _text(item.get("content")) or "[image]", None, at)
            case "AgentMessage":
                return self._say("reply", "event", _text(item.get("content")), item.get("phase"), at)
            case "CommandExecution":
                return [_run(key, item.get("command"), item.get("aggregated_output"), item.get("exit_code"), at)]
            case "FileChange":
                return [_patched(key, item.get("changes"), item.get("status") == "completed", at)]
            case "Plan":
                return [Event("notice", at, string(item.get("text")), label="plan")]
        return []

    def _usage_record(self, record: Payload, at: float | None) -> list[Event]:
        if self.id and record.thread_id != self.id:
            return []
        counted = not self.itemises and self.totals == (record.thread_token_usage or Counts()).totals()
        self.itemises = True
        key = f"{self.id}:{record.response_id}" if record.response_id else ""
        model = string(record.model) or self.model
        tokens = record.usage.tokens() if isinstance(record.usage, Counts) else Tokens()
        return [] if counted else [Event("usage", at, key=key, label=model, tokens=tokens)]

    def _counters(self, event: Payload, at: float | None) -> list[Event]:
        events = []
        info = event.info if isinstance(event.info, Counters) else Counters()
        if info.total_token_usage or info.last_token_usage:
            totals, repeated = (info.total_token_usage or Counts()).totals(), self.totals
            self.totals = totals
            if totals != repeated and not self.itemises and not self.counters_inherited:
                tokens = (info.last_token_usage or Counts()).tokens()
                events.append(Event("usage", at, key=f"{self.family}:{totals}", label=self.model, tokens=tokens))
        window = count(info.model_context_window)
        # They are repeated with every count, and are decoded only when the shares in them have changed.
        if (checksum := crc32(b"".join(_SHARE.findall(event.rate_limits)), window & 0xFFFFFFFF)) != self.limits:
            self.limits, given = checksum, json_object(bytes(event.rate_limits))
            windows = [w for name in ("primary", "secondary") if (w := mapping(given.get(name)))]
            limits = tuple(_limit(w) for w in windows if isinstance(w.get("used_percent"), int | float))
            events.append(Event("facts", facts=Facts(context_limit=window or None, rate_limits=limits or None)))
        return events


def _limit(window: dict[str, Any]) -> RateLimit:
    resets_at = iso(from_millis(count(window.get("resets_at")) * 1000))
    return RateLimit(float(max(0, min(window["used_percent"], 100))), count(window.get("window_minutes")), resets_at)


def _run(key: str, command: object, output: object, code: object, at: float | None) -> Event:
    event = Event("run", at, string(output), key, label="command", action="shell", command=tools.command_line(command))
    tools.set_exit(event, exit_code(code))
    return event


def _patched(key: str, changes: object, success: bool, at: float | None) -> Event:
    edits = tools.changed_files(changes)
    return Event("run", at, key=key, label="patch", action="edit", edits=edits, status="ok" if success else "failed")
