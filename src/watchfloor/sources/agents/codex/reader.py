"""Turns the lines of a Codex rollout into events.

Rollouts come in three layouts:

- Bare, the oldest: a header, and then the model's items with no wrapper, times or tokens.
- Legacy: each line is `{timestamp, type, payload}`. A `response_item` is what the model saw, and an `event_msg` is
  what the user was shown.
- Paginated: the same, with an `ordinal` on each line, and with `item_completed` in place of several events.

With Claude Code's reader this is about half of the time that indexing takes, so the commonest types are tried first.
"""

import re
from typing import Any, Literal
from zlib import crc32

from msgspec import ValidationError, field

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag, Kind
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import count, dig, mapping, string
from watchfloor.sources.agents.codex import tools
from watchfloor.sources.agents.codex.lineage import Lineage
from watchfloor.sources.agents.codex.records import Payload, decode_all_fields, decode_bare_item, decode_line, text_of
from watchfloor.sources.agents.codex.usage import Meter
from watchfloor.sources.io.lines import Reader

# Types of lines, items and events that are known and add nothing. Most repeat what another record says.
_SKIPPED_TYPES = frozenset(
    "world_state inter_agent_communication_metadata ghost_snapshot additional_tools agent_reasoning "
    "agent_reasoning_raw_content context_compacted exec_command_begin "
    "patch_apply_begin item_started web_search_end mcp_tool_call_end view_image_tool_call thread_name_updated "
    "turn_diff".split()
)
# How a message starts when Codex, and not the person, wrote it in the user's name.
_INJECTED_STARTS = (
    "<environment_context>",
    "# AGENTS.md",
    "<user_instructions>",
    "<turn_aborted>",
    "<user_shell_command>",
)
_PROMPT_WITHOUT_TEXT = "[image]"
# The app has the model say so on a line of its own: `::git-create-pr{cwd="/work/shop" url="https://…" isDraft=true}`.
_OPENED_PULL_REQUEST = lazy_pattern(r'^::git-create-pr\{.{0,2000}?\burl="(?P<url>[^"\n]{1,400})"', re.MULTILINE)

_Form = Literal["item", "event", "completed"]
"""The kind of record that a message came in."""


class RolloutReader(Reader):
    """Reads one rollout, which Codex calls a thread, in any of the layouts."""

    thread: str = ""
    """This rollout's id. Empty until its header has been read."""
    family: str = ""
    """The oldest ancestor named so far. Counters and turn ids are identities only within one family."""
    first_own_position: int = 0
    """Lines with a lower ordinal are the parent's."""
    model: str = ""
    approval_policy: str = ""
    last_message_form: _Form | None = None
    """The form of the latest message, while its second copy has yet to come."""
    last_message_checksum: int = 0
    meter: Meter = field(default_factory=Meter)
    lineage: Lineage = field(default_factory=Lineage)

    def for_next_segment(self) -> "RolloutReader":
        """A reader for the rollout in which this thread goes on. Its speed and lineage carry over."""
        return RolloutReader(meter=Meter(speed=self.meter.speed), lineage=self.lineage)

    def parse(self, line: bytes) -> list[Event]:
        record = decode_line(line)
        payload = record.payload
        at = instant(record.timestamp)
        if payload is None:
            return [] if record.record_type else self._bare_line(line, at)
        if not isinstance(payload, Payload):
            return [Event("unknown", at, record.type or "")]
        if record.type == "session_meta":
            return self._header(decode_all_fields(line)["payload"], at)
        # A subagent's rollout starts with a copy of its parent's history, which includes a false `turn_aborted`.
        if record.ordinal is not None and record.ordinal < self.first_own_position:
            return []
        match record.type:
            case "response_item":
                return self._response_item(payload, at)
            case "event_msg":
                return self._event_message(payload, at)
            case "turn_context":
                return self._turn_context(payload)
            case "token_usage_record":
                return self.meter.read_record(payload, at, self.thread, self.model)
            case "compacted":
                return [Event("compaction", at, string(payload.message))]
        if record.type in _SKIPPED_TYPES:
            return []
        return [Event("unknown", at, record.type or "")]

    def _bare_line(self, line: bytes, at: float | None) -> list[Event]:
        item = decode_bare_item(line)
        if item.type is None:
            # Only the header has no type: `{"id": …, "timestamp": …, "instructions": …}`.
            if not item.id:
                raise ValidationError("not a rollout line: it has neither `type` nor `id`")
            return self._header(decode_all_fields(line), at)
        if item.type == "message" and item.role == "user":
            return _bare_user_message(text_of(item.content), at)
        return self._response_item(item, at)

    def _header(self, header: dict[str, Any], at: float | None) -> list[Event]:
        self.family = string(header.get("forked_from_id")) or string(header.get("id"))
        if header.get("id") == self.thread:
            # Codex writes the header again when the thread moves to another branch.
            return [Event("facts", facts=Facts(branch=string(dig(header, "git", "branch")) or None))]
        if self.thread:
            return []  # A legacy fork goes on with a copy of its original's header.
        self.thread = string(header.get("id")) or "?"
        self.first_own_position = count(header.get("subagent_history_start_ordinal"))
        # A newer fork copies nothing, and points into its original with `history_base`.
        points_to_original = bool(header.get("history_base"))
        self.meter.inherited = points_to_original

        event = Event("facts", at, facts=_header_facts(header))
        # Where the copy is marked or absent, the figures do not depend on having the original.
        if self.first_own_position or points_to_original:
            event.flags = (Flag.EXACT,)
        if taken_back := self.lineage.go_back_to(mapping(header.get("history_base"))):
            return [event, Event("rewind", at, prompts_back=taken_back)]
        return [event]

    def _turn_context(self, context: Payload) -> list[Event]:
        self.model = string(context.model)
        self.approval_policy = string(context.approval_policy)
        return [Event("facts", facts=Facts(model=self.model or None, mode=self.approval_policy or None))]

    def _response_item(self, item: Payload, at: float | None) -> list[Event]:
        item_type = string(item.type)
        match item_type:
            case "function_call_output" | "custom_tool_call_output" | "tool_search_output":
                return [tools.result(item.output, string(item.call_id), at)]
            case "function_call" | "custom_tool_call" | "local_shell_call":
                self.meter.inherited = False
                return [self._call(item, at)]
            case "reasoning":
                text = text_of(item.summary) or text_of(item.content)
                return [Event("thinking", at, text)] if text else []
            case "message" if item.role == "assistant":
                self.meter.inherited = False
                return self._message_once("reply", "item", text_of(item.content), at, item.phase)
            case "message":
                # The user's items include injected text, such as AGENTS.md. Prompts are taken from the events.
                return []
            case "agent_message":
                return [Event("notice", at, text_of(item.content), label="message")]
            case "web_search_call" | "tool_search_call":
                sought = dig(item.action, "query") or dig(item.action, "url")
                return [Event("notice", at, string(sought), label="search")]
        if item_type in _SKIPPED_TYPES:
            return []
        return [Event("unknown", at, f"response_item/{item_type}")]

    def _call(self, item: Payload, at: float | None) -> Event:
        # Each of the three types of call has its own field for what it is given, and `local_shell_call` has no name.
        given = item.arguments or item.input or item.action
        name = string(item.name) or "local_shell"
        event = tools.call(name, given, string(item.call_id), at)
        if self.approval_policy == "never":
            # Nobody is asked, so a call that wants more rights is not waiting.
            event.flags = ()
        return event

    def _event_message(self, event: Payload, at: float | None) -> list[Event]:
        event_type = string(event.type)
        match event_type:
            case "token_count":
                return self.meter.read_counters(event, at, self.family, self.model)
            case "item_completed":
                return self._completed_item(mapping(event.item), at)
            case "agent_message":
                return self._message_once("reply", "event", string(event.message), at, event.phase)
            case "user_message":
                return self._message_once("prompt", "event", string(event.message) or _PROMPT_WITHOUT_TEXT, at)
            case "exec_command_end":
                key = string(event.call_id)
                output = event.aggregated_output
                return [tools.command_run(key, at, command=event.command, output=output, code=event.exit_code)]
            case "patch_apply_end":
                key = string(event.call_id)
                return [tools.patch_run(key, at, changes=event.changes, applied=event.success is True)]
            case "task_started" | "turn_started":
                return [Event("turn_start", at, facts=Facts(context_limit=count(event.model_context_window) or None))]
            case "task_complete" | "turn_complete" | "turn_aborted":
                return [self._turn_end(event, at)]
            case "thread_settings_applied":
                self.meter.read_settings(event)
                return []
            case "thread_rolled_back":
                return [Event("rewind", at, prompts_back=count(event.num_turns))]
            case "error":
                return [Event("error", at, string(event.message))]
        if event_type in _SKIPPED_TYPES:
            return []
        return [Event("unknown", at, f"event_msg/{event_type}")]

    def _turn_end(self, event: Payload, at: float | None) -> Event:
        # A fork's copy of a turn has new times but the same id, by which it is known as a copy.
        key = f"{self.family}:{event.turn_id}" if event.turn_id else ""
        if event.type == "turn_aborted":
            return Event("interrupted", at, "The turn was stopped.", key=key)
        # A turn whose request failed is also "complete", with `error: {"message": …}`.
        if event.error:
            return Event("error", at, string(dig(event.error, "message")), key=key)
        return Event("turn_end", at, key=key)

    def _completed_item(self, item: dict[str, Any], at: float | None) -> list[Event]:
        match item.get("type"):
            case "UserMessage":
                text = text_of(item.get("content")) or _PROMPT_WITHOUT_TEXT
                return self._message_once("prompt", "completed", text, at)
            case "AgentMessage":
                return self._message_once("reply", "event", text_of(item.get("content")), at, item.get("phase"))
            case "CommandExecution":
                key = string(item.get("id"))
                output = item.get("aggregated_output")
                code = item.get("exit_code")
                return [tools.command_run(key, at, command=item.get("command"), output=output, code=code)]
            case "FileChange":
                key = string(item.get("id"))
                applied = item.get("status") == "completed"
                return [tools.patch_run(key, at, changes=item.get("changes"), applied=applied)]
            case "Plan":
                return [Event("notice", at, string(item.get("text")), label="plan", flags=(Flag.PROPOSES,))]
        return []

    def _message_once(self, kind: Kind, form: _Form, text: str, at: float | None, phase: object = None) -> list[Event]:
        """The event of a prompt or a reply, unless it is the second copy of the one before.

        Codex writes a message twice, for instance as an `agent_message` event and as a `response_item`. The same
        words twice in one form were really said twice.
        """
        checksum = crc32(text.strip().encode())
        if checksum == self.last_message_checksum and form != self.last_message_form:
            self.last_message_form = None
            self.last_message_checksum = 0
            return []
        self.last_message_form = form
        self.last_message_checksum = checksum
        if not text:
            return []
        if kind == "prompt":
            return [Event(kind, at, _typed_words(text))]
        # Older versions give no `phase`, and so do not say whether a reply ends the turn.
        final = (phase == "final_answer") if phase else None
        reply = Event(kind, at, text, final=final)
        if "<proposed_plan>\n" in text:
            reply.flags = (Flag.PROPOSES,)
        if "::git-create-pr{" not in text:
            return [reply]
        return [reply, *(Event("silent", pull_request=url) for url in _OPENED_PULL_REQUEST.findall(text))]


def _typed_words(prompt: str) -> str:
    """The editor extension puts the open tabs and the selection before what the user typed."""
    if not prompt.lstrip().startswith("# Context from my IDE setup:"):
        return prompt
    _, _, request = prompt.partition("\n## My request for Codex:")
    return request.strip() or prompt


def _bare_user_message(text: str, at: float | None) -> list[Event]:
    """The bare layout has no events, so prompts are told from injected text by how they start."""
    # Its only record of the folder is `<environment_context><cwd>/work/shop</cwd>`.
    _, _, environment = text.partition("<environment_context>")
    _, _, from_cwd = environment.partition("<cwd>")
    cwd, _, _ = from_cwd.partition("</cwd>")
    if cwd:
        return [Event("facts", facts=Facts(cwd=cwd))]
    if text.startswith(_INJECTED_STARTS):
        return []
    return [Event("prompt", at, _typed_words(text))]


def _header_facts(header: dict[str, Any]) -> Facts:
    spawned_by = dig(header, "source", "subagent", "thread_spawn", "parent_thread_id")
    repository_url = string(dig(header, "git", "repository_url"))
    return Facts(
        cwd=string(header.get("cwd")) or None,
        branch=string(dig(header, "git", "branch")) or None,
        repository=_last_segment(repository_url).removesuffix(".git") or None,
        version=string(header.get("cli_version")) or None,
        client=string(header.get("originator")) or None,
        parent=string(header.get("parent_thread_id") or spawned_by) or None,
        subagent=_is_subagent(header) or None,
        title=_subagent_name(header) or None,
        continues=string(header.get("forked_from_id")) or None,
    )


def _is_subagent(header: dict[str, Any]) -> bool:
    """Codex's own helpers name no parent, as with `"source": {"subagent": {"other": "guardian"}}`."""
    source = mapping(header.get("source"))
    return "subagent" in source or "internal" in source or header.get("thread_source") == "subagent"


def _subagent_name(header: dict[str, Any]) -> str:
    """The nickname `Peirce` and the `agent_path` `/root/survey`, which is no folder, give `Peirce · survey`."""
    nickname = string(header.get("agent_nickname"))
    task = _last_segment(string(header.get("agent_path")))
    return " · ".join(name for name in (nickname, task) if name)


def _last_segment(path: str) -> str:
    _, _, segment = path.rpartition("/")
    return segment
