"""Turns one line of a Harnery ledger into events. With no prompts or output there, rows say only what happened."""

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag, Kind, RecordedEvidence, Status, Tokens
from watchfloor.model.values import count, dig, plural, string
from watchfloor.sources.agents.harnery.envelope import Envelope, decode, native_id, observed
from watchfloor.sources.io.lines import Reader

_STATUS_BY_OUTCOME: dict[str, Status] = {"succeeded": "ok", "unknown": "ok", "failed": "failed", "timed_out": "failed"}
"""The other outcomes, `cancelled`, `denied` and `interrupted`, are `stopped`."""
_TURN_END_BY_STATUS: dict[Status, Kind] = {"ok": "turn_end", "failed": "error", "stopped": "interrupted"}

_SILENT_PREFIXES = (
    "ledger.",
    "health.",
    "run.",
    "command.output_observed",
    "coord.status_observed",
    "lifecycle.sweep_observed",
)
"""Types that are Harnery's own bookkeeping, and get no row."""
_NOTICE_PREFIXES = (
    "coord.",
    "agent.",
    "command.",
    "artifact.",
    "context.",
    "session.",
    "decision.",
    "council.",
    "lifecycle.",
)
"""Types that are shown as a notice, unless they mean something more."""
_NOTICE_FIELDS = ("new_state", "operation", "direction", "role", "executable", "outcome", "observation")
"""The payload fields that a notice shows. Each type has only one or two of them."""

_REMEMBERED_GENERATIONS = 256  # The reader is saved with every cursor, so its memory must stay small.


class EpochReader(Reader):
    """Reads one file of an epoch. An event goes to the session of the agent that it is about."""

    sessions: dict[str, str] = {}
    """The session of each recent generation. A subagent names its parent only by generation."""

    def parse(self, line: bytes) -> list[Event]:
        record = decode(line)
        if record.event_type.startswith(_SILENT_PREFIXES):
            return []
        events = self._events(record, instant(record.time.observed_at))
        for event in events:
            event.session = native_id(record.subject)
        return events

    def _events(self, record: Envelope, at: float | None) -> list[Event]:
        payload = record.payload
        match record.event_type:
            case "session.started":
                return [self._session_started(record, at)]
            case "session.ended":
                return [Event("ended", at, text=string(payload.get("reason")), status=_status(record))]
            case "turn.started":
                return [Event("turn_start", at, text="started", label="turn")]
            case "turn.completed":
                return _turn_completed(record, at)
            case "tool.requested":
                return [_tool_requested(record, at)]
            case "tool.completed":
                error = string(dig(payload, "error", "class"))
                return [Event("result", at, text=error, key=record.links.span_id, status=_status(record))]
            case "wait.started":
                kind = string(payload.get("kind"))
                return [Event("question", at, text=f"Waiting: {kind.replace('_', ' ')}", key=kind, label="waiting")]
            case "wait.ended":
                return [Event("answered", at, text=string(payload.get("outcome")))]
            case "agent.delegated" | "agent.started":
                return [_delegation(record, at)]
            case "progress.observed":
                return [_progress_observed(record, at)]
            case "context.observed":
                return _context_observed(record)
            case "context.compaction_completed":
                return [Event("compaction", at)]
        if record.event_type.startswith(_NOTICE_PREFIXES):
            return [_notice(record, at)]
        return [Event("unknown", at, text=record.event_type)]

    def _session_started(self, record: Envelope, at: float | None) -> Event:
        self.sessions[record.scope.generation_id] = native_id(record.scope.instance_id)
        if len(self.sessions) > _REMEMBERED_GENERATIONS:
            oldest = next(iter(self.sessions))
            del self.sessions[oldest]
        facts = Facts(
            agent=record.attested("adapter"),
            model=record.attested("model"),
            parent=self.sessions.get(record.links.parent_generation_id or ""),
        )
        return Event("opened", at, text=_dotted(facts.agent, facts.model), facts=facts, job=record.scope.generation_id)


def _turn_completed(record: Envelope, at: float | None) -> list[Event]:
    kind = _TURN_END_BY_STATUS[_status(record)]
    end = Event(kind, at, text=string(record.payload.get("outcome")), label="turn")
    # This one figure for the whole turn is all that the ledger says of tokens spent.
    usage = observed(record.payload.get("usage"))
    if not usage:
        return [end]
    tokens = Tokens(
        fresh=count(dig(usage, "input_tokens")),
        out=count(dig(usage, "output_tokens")),
        cache_read=count(dig(usage, "cache_read_tokens")),
        cache_write=count(dig(usage, "cache_write_tokens")),
    )
    return [Event("usage", at, tokens=tokens, flags=(Flag.WHOLE_TURN,)), end]


def _tool_requested(record: Envelope, at: float | None) -> Event:
    # The call is `inert` even if it edits. No command or output is recorded, so no check could ever settle an edit.
    return Event(
        "call", at, text=record.tool_paths(), key=record.links.span_id, label=record.tool_name(), action="inert"
    )


def _progress_observed(record: Envelope, at: float | None) -> Event:
    kind = string(record.payload.get("kind"))
    event_ids = record.payload.get("evidence_event_ids")
    seen_in = len(event_ids) if isinstance(event_ids, list) else 0
    reference = f"seen in {plural(seen_in, 'event')}"
    return Event("evidence", at, text=f"{kind}, {reference}", evidence=RecordedEvidence(kind, reference))


def _context_observed(record: Envelope) -> list[Event]:
    measurement = observed(record.payload.get("measurement"))
    used = count(dig(measurement, "used_tokens"))
    limit = count(dig(measurement, "limit_tokens"))
    # Newer writers may give `{"used_percent": 41}` alone. As 41 of 100, it still fills the card's gauge.
    percent = dig(measurement, "used_percent")
    if not used and isinstance(percent, int | float) and 0 <= percent <= 100:
        used = round(percent)
        limit = 100
    if not used:
        return []
    return [Event("facts", facts=Facts(context_used=used, context_limit=limit or None))]


def _notice(record: Envelope, at: float | None) -> Event:
    """For example `claim changed`, with the text `acquired · src/cart.py`."""
    label = record.event_type.removeprefix("coord.").replace(".", " ").replace("_", " ")
    words = [string(record.payload.get(name)) for name in _NOTICE_FIELDS]
    target = string(dig(record.payload, "target", "display"))
    return Event("notice", at, text=_dotted(*words, target), label=label)


def _delegation(record: Envelope, at: float | None) -> Event:
    """Its `job` is that of the event which opens the subagent's session, and so links the two."""
    event = _notice(record, at)
    event.action = "delegate"
    event.job = string(record.payload.get("child_generation_id"))
    return event


def _status(record: Envelope) -> Status:
    return _STATUS_BY_OUTCOME.get(string(record.payload.get("outcome")), "stopped")


def _dotted(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))
