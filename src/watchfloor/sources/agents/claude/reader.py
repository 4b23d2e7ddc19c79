"""Turns the lines of a Claude Code transcript into events.

With Codex's reader this is about half of the time that indexing takes. On the way of an ordinary line, a cheap test
therefore stands before each call that the line can do without.
"""

from msgspec import Struct, ValidationError, field

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import count, dig, mapping, mappings, string
from watchfloor.sources.agents.claude import tools
from watchfloor.sources.agents.claude.prompts import local_command, planning_session, text_beside_results, user_text
from watchfloor.sources.agents.claude.records import Line, Message, Progress, Usage, decode_line, type_of
from watchfloor.sources.agents.claude.replays import SeenLines
from watchfloor.sources.agents.claude.usage import names_other_requests, other_requests, running_cost, tokens_of
from watchfloor.sources.io.lines import Reader

# These are known, and add nothing. `summary` looks like a title, but may describe another file's session.
_SKIPPED_TYPES = frozenset(
    "last-prompt mode permission-mode agent-name agent-color agent-setting tools-used atis-latch "
    "summary declined-call worktree-state".split()
)
_SKIPPED_TYPE_PREFIXES = ("file-history-", "api-request")

_ENDS_TURN = {"end_turn": True, "stop_sequence": True, "refusal": True, None: None}
"""The values of `stop_reason` that end a turn. Up to version 2.0 it is often null, which tells nothing."""

_UNIQUE_ID_CHARACTERS = 12
"""Some gateways number their replies from 1 in every session. An id shorter than this says nothing across files."""

_QUEUE_CHANGES = {"remove": "deliver", "dequeue": "submit", "popAll": "withdraw"}
"""A message leaves the queue for the model in mid-turn, as the next turn's prompt, or back into the editor."""

_REMEMBERED_SUBAGENT_LINES = 64
_NOT_TYPED_WORDS = lazy_pattern(r'<\w+-notification>|\{"task_id":|/[\w:-]+(?:\s|$)')
_NO_MESSAGE = Message()


class _Settings(Struct, array_like=True, gc=False):
    """What lines repeat about their session, and what may change as it goes on."""

    branch: str | None
    mode: str | None


class TranscriptReader(Reader):
    """Reads one transcript, of a session or of a subagent."""

    session: str = ""
    subagent: bool = False
    """The whole file is a subagent's."""
    titled_by_user: bool = False
    """The user gave the session a title, which no generated one replaces."""
    reported: dict[str, _Settings] = {}
    """The settings last reported for each session in the file. The file's own is under the empty id."""
    subagent_of_line: dict[str, str] = {}
    """For subagents inside their parent's file: which one each recent line belongs to, by the line's `uuid`."""
    short_id: str = ""
    """The latest reply id that was too short to be a key."""
    short_id_key: str = ""
    """The key that was made up for that reply."""
    counted_key: str = ""
    """The key of the usage that was last reported."""
    counted_output: int = 0
    """The output tokens of that usage."""
    reply_may_be_last: bool = False
    """The latest event is a reply whose line does not say whether it ends the turn."""
    seen: SeenLines = field(default_factory=SeenLines)

    def parse(self, line: bytes) -> list[Event]:
        try:
            record = decode_line(line)
        except ValidationError:
            # Only the conversation must fit `Line`. Other types may use the same field names for other things.
            record = Line(type_of(line))
            if record.type in ("user", "assistant"):
                raise
        if record.type in _SKIPPED_TYPES:
            return []
        if record.type == "progress" or record.subtype == "stop_hook_summary":
            return self._hook_report(record)
        at = instant(record.timestamp)
        match record.type:
            case "assistant":
                events = self._assistant(record, at)
            case "user":
                events = _user(record, at)
            case "system":
                events = _system(record, at)
            case "attachment":
                events = _attachment(record, at)
            case _:
                return self._beside_conversation(record, line, at)
        if events:
            if self._is_replay(record, at):
                return []
            self.reply_may_be_last = events[-1].kind == "reply" and events[-1].final is None
        return self._attribute(record, events)

    def _beside_conversation(self, record: Line, line: bytes, at: float | None) -> list[Event]:
        """The events of a line that Claude Code writes for its own use."""
        match record.type:
            case "queue-operation":
                return self._queue_change(record)
            case "cost-state":
                return [] if self.subagent else [*running_cost(line), Event("signal", label="exit")]
            case "call-started":
                return [Event("signal", label="call_started", key=string(record.tool_use_id))]
            case "api-request" if digest := string(record.request_digest):
                return [Event("signal", label="request", key=digest)]
            case "ai-title" | "custom-title":
                return self._title(record)
            case "pr-link":
                # It is written again on each resume, so its time is no sign of work.
                return [Event("silent", pull_request=string(record.pr_url))]
            case _ if record.type.startswith(_SKIPPED_TYPE_PREFIXES):
                return []
            case _:
                return [Event("unknown", at, record.type)]

    def _is_replay(self, record: Line, at: float | None) -> bool:
        return self.seen.is_replay(record.uuid, at) if record.uuid else False

    def _hook_report(self, record: Line) -> list[Event]:
        """The Stop hook runs when a turn has ended, which up to version 2.0 nothing else may say.

        It counts only straight after a reply, since its line is often written after the next prompt.
        """
        if not self.reply_may_be_last or record.is_sidechain:
            return []
        if record.type == "progress" and not (isinstance(record.data, Progress) and record.data.hook_event == "Stop"):
            return []
        self.reply_may_be_last = False
        return [Event("turn_end", instant(record.timestamp))]

    def _queue_change(self, record: Line) -> list[Event]:
        if record.operation != "enqueue":
            change = _QUEUE_CHANGES.get(string(record.operation))
            return [Event("queue", instant(record.timestamp), label=change)] if change else []
        return [Event("queue", text=prompt.text, label="add") for prompt in _enqueued(record)]

    def _title(self, record: Line) -> list[Event]:
        if record.custom_title:
            self.titled_by_user = True
        title = record.custom_title if self.titled_by_user else record.ai_title
        if not title:
            return []
        return [Event("facts", facts=Facts(title=title))]

    def _attribute(self, record: Line, events: list[Event]) -> list[Event]:
        """Give a line's events to their session, after any new facts that the line holds about that session."""
        session = ""
        if record.is_sidechain and not self.subagent and record.uuid:
            session = self._inline_subagent(record.uuid, record.parent_uuid)
        if not events:
            return events
        before = self.reported.get(session)
        # Nearly every line repeats the branch and names no mode.
        if before is None or before.branch != record.git_branch or record.permission_mode:
            events = self._new_facts(record, session, before) + events
        if session:
            for event in events:
                event.session = session
        return events

    def _inline_subagent(self, uuid: str, parent_uuid: str | None) -> str:
        """The id of the subagent that wrote a line in its parent's file.

        Version 1.0 puts a subagent's lines there, with `isSidechain` and no id. Each line names the one before it,
        so the `uuid` of the chain's first line serves as the id.
        """
        subagent = self.subagent_of_line.get(parent_uuid or "") or uuid
        self.subagent_of_line[uuid] = subagent
        if len(self.subagent_of_line) > _REMEMBERED_SUBAGENT_LINES:
            oldest = next(iter(self.subagent_of_line))
            del self.subagent_of_line[oldest]
        return subagent

    def _new_facts(self, record: Line, session: str, before: _Settings | None) -> list[Event]:
        mode = record.permission_mode or None
        if before and not mode:
            mode = before.mode
        settings = _Settings(branch=record.git_branch, mode=mode)
        if settings == before:
            return []
        self.reported[session] = settings
        facts = Facts(
            # Later lines follow the shell into subfolders. The first one names the project.
            cwd=None if before else record.cwd,
            branch=record.git_branch or None,
            mode=record.permission_mode,
            version=record.version,
            parent=self._parent(record, session),
            continues=string(dig(record.forked_from, "sessionId")) or None,
        )
        return [Event("facts", facts=facts)]

    def _parent(self, record: Line, session: str) -> str | None:
        if session:
            return self.session
        if self.subagent:
            return record.session_id
        return None

    def _assistant(self, record: Line, at: float | None) -> list[Event]:
        message = record.message or _NO_MESSAGE
        if message.model == "<synthetic>" or record.is_api_error_message:
            # No model wrote this, so it has no usage. Claude Code reports a request that failed for good this way.
            text = "\n".join(block.text for block in message.blocks())
            return [Event("error" if record.is_api_error_message else "notice", at, text)]

        events = self._usage(record, message, message.usage, at) if message.usage else []
        original = record.request_session_id
        if original and original != record.session_id:
            events.append(Event("facts", facts=Facts(continues=original), flags=(Flag.COPIED,)))
        for block in message.blocks():
            if block.type == "tool_use":
                call = tools.call(block.name, mapping(block.input), block.id, at)
                call.cwd = record.cwd or ""  # The shell stays where an earlier `cd` left it.
                events.append(call)
            elif block.type == "text" and block.text.strip():
                events.append(Event("reply", at, block.text, final=_ENDS_TURN.get(message.stop_reason, False)))
            elif block.type == "thinking" and block.thinking:
                events.append(Event("thinking", at, block.thinking))
            elif block.type == "server_tool_use":
                events.append(tools.server_call(block, at))
            elif block.type.endswith("_tool_result"):
                events.append(tools.server_result(block, at))
        return events

    def _usage(self, record: Line, message: Message, usage: Usage, at: float | None) -> list[Event]:
        key = message.id or ""
        if len(key) < _UNIQUE_ID_CHARACTERS:
            key = self._key_for_short_id(record, key)
        # Each line of a reply repeats its usage. The earlier ones may say `output_tokens: 1`, so a line with
        # another count is reported again, under the same key.
        output = count(usage.output_tokens)
        model = message.model or ""
        events = []
        if key != self.counted_key or output != self.counted_output:
            self.counted_key = key
            self.counted_output = output
            events.append(Event("usage", at, key=key, label=model, tokens=tokens_of(usage)))
        if names_other_requests(usage.iterations):
            others = other_requests(usage, key, model, at)
            if events and others:
                # The reply went on after the other request, so its input holds the conversation more than once.
                events[0].flags = (Flag.WHOLE_TURN,)
            events += others
        return events

    def _key_for_short_id(self, record: Line, reply_id: str) -> str:
        """A key that the lines of one reply share, and that a fork's copy of them gets too if they have a `uuid`."""
        same_reply = reply_id and reply_id == self.short_id
        if not same_reply:
            first_line = record.uuid or f"{self.session}:{record.timestamp}"
            self.short_id = reply_id
            self.short_id_key = f"{reply_id}:{first_line}"
        return self.short_id_key


class RowReader(TranscriptReader):
    """Finds a row's text again. That needs neither usage nor facts, and a page of rows is faster without them."""

    def _is_replay(self, record: Line, at: float | None) -> bool:
        return False

    def _queue_change(self, record: Line) -> list[Event]:
        # Such a line is asked for only if the fold has made a prompt of it.
        return _enqueued(record)

    def _attribute(self, record: Line, events: list[Event]) -> list[Event]:
        if record.type == "user" and record.message:
            tools.add_previews(events, record.message.blocks())
        return events

    def _usage(self, record: Line, message: Message, usage: Usage, at: float | None) -> list[Event]:
        return []


def _user(record: Line, at: float | None) -> list[Event]:
    """A `user` line holds the results of tools, or text in the user's name."""
    message = record.message or _NO_MESSAGE
    results: list[Event] = []
    texts: list[str] = []
    for block in message.blocks():
        if block.type == "tool_result":
            results += tools.result(block, record.tool_use_result, at)
        else:
            texts.append(tools.part_text(block))
    text = "\n".join(texts)

    if text.startswith(tools.INTERRUPTED):
        return [*results, Event("interrupted", at, text)]
    if record.is_compact_summary:
        return [*results, Event("notice", at, text, label="summary")]
    if record.is_meta or not texts:
        return results
    if results:
        return results + text_beside_results(message.blocks(), at)
    events = user_text(text, at)
    for event in events:
        # After a rewind, the next prompt has the same parent as the one that it replaces. A missing parent shows
        # nothing, since a resume can break the chain too.
        if event.kind == "prompt":
            event.anchor = record.parent_uuid or ""
    return events + planning_session(text)


def _system(record: Line, at: float | None) -> list[Event]:
    content = string(record.content)
    match record.subtype:
        case "turn_duration":
            return [Event("turn_end", at)]
        case "compact_boundary":
            return [Event("compaction", at, content)]
        case "api_error":
            return [Event("notice", at, _retry_reason(record.error), label="retry")]
        case "local_command":
            return local_command(content, at)
        case "away_summary":
            return [Event("notice", at, content, label="summary")]
    return []


def _retry_reason(error: object) -> str:
    # The error has a message of its own, or wraps the API's answer: `{"status": 529, "error": {"error": {…}}}`.
    message = dig(error, "message") or dig(error, "error", "error", "message")
    return string(message) or "The request failed and is tried again."


def _attachment(record: Line, at: float | None) -> list[Event]:
    """Attachments are context for the model, and only two types say something about the session."""
    attachment = mapping(record.attachment)
    match attachment.get("type"):
        case "queued_command":
            # Input that came in mid-turn: the user's words, or a `<task-notification>`.
            return user_text(_queued_text(attachment.get("prompt")), at, flags=(Flag.QUEUED,))
        case "goal_status":
            condition = string(attachment.get("condition"))
            verdict = "met" if attachment.get("met") else "not met"
            return [Event("notice", at, f"{condition} ({verdict})", label="goal")]
    return []


def _enqueued(record: Line) -> list[Event]:
    """The prompt in an `enqueue` line, if a person typed it."""
    text = _queued_text(record.content)
    # News of background jobs waits in the same queue. A slash command always gets a line of its own when it is run.
    if _NOT_TYPED_WORDS.match(text):
        return []
    return [event for event in user_text(text, None, flags=(Flag.QUEUED,)) if event.kind == "prompt"]


def _queued_text(prompt: object) -> str:
    if isinstance(prompt, str):
        return prompt
    return "\n".join(string(part.get("text")) for part in mappings(prompt))
