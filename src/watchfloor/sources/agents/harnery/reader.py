"""One ledger line to events. The ledger holds no prompts or output, so its rows say only what happened."""

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Flag, RecordedEvidence, Status, Tokens
from watchfloor.model.values import count, dig, plural, string
from watchfloor.sources.agents.harnery.envelope import Envelope, decode, native, observed
from watchfloor.sources.io.lines import Reader

_STATUS: dict[str, Status] = {"succeeded": "ok", "unknown": "ok", "failed": "failed", "timed_out": "failed"}
_SILENT = ("ledger.", "health.", "run.", "command.output_observed", "coord.status_observed", "lifecycle.sweep_observed")
_NOTICES = ("coord.", "agent.", "command.", "artifact.", "context.", "session.", "decision.", "council.", "lifecycle.")
_REMEMBERED = 256


class EpochReader(Reader):
    instances: dict[str, str] = {}
    """Whose each recent generation is, to name a subagent's parent."""

    def parse(self, line: bytes) -> list[Event]:
        record = decode(line)
        if record.event_type.startswith(_SILENT):
            return []
        events = self._events(record, instant(record.time.observed_at))
        for event in events:
            event.session = native(record.subject)
        return events

    def _events(self, record: Envelope, at: float | None) -> list[Event]:
        payload, outcome = record.payload, string(record.payload.get("outcome"))
        status = _STATUS.get(outcome, "stopped")
        match record.event_type:
            case "session.started":
                self.instances[record.scope.generation_id] = native(record.scope.instance_id)
                if len(self.instances) > _REMEMBERED:
                    del self.instances[next(iter(self.instances))]
                parent = self.instances.get(record.links.parent_generation_id or "")
                facts = Facts(agent=record.attested("adapter"), model=record.attested("model"), parent=parent)
                return [Event("opened", at, " · ".join(filter(None, (facts.agent, facts.model))), facts=facts)]
            case "session.ended":
                return [Event("ended", at, string(payload.get("reason")), status=status)]
            case "turn.started":
                return [Event("turn_start", at, "started", label="turn")]
            case "turn.completed":
                end = Event(
                    "turn_end" if status == "ok" else "error" if status == "failed" else "interrupted", at, outcome
                )
                end.label = "turn"
                if not (usage := observed(payload.get("usage"))):
                    return [end]
                tokens = Tokens(
                    *(count(dig(usage, f"{name}_tokens")) for name in ("input", "output", "cache_read", "cache_write"))
                )
                return [Event("usage", at, tokens=tokens, flags=(Flag.WHOLE_TURN,)), end]
            case "tool.requested":
                name, paths = record.tool()
                return [Event("call", at, paths, record.links.span_id, label=name, action="inert")]
            case "tool.completed":
                return [
                    Event("result", at, string(dig(payload, "error", "class")), record.links.span_id, status=status)
                ]
            case "wait.started":
                kind = string(payload.get("kind"))
                return [Event("question", at, f"Waiting: {kind.replace('_', ' ')}", kind, label="waiting")]
            case "wait.ended":
                return [Event("answered", at, outcome)]
            case "progress.observed":
                kind, ids = string(payload.get("kind")), payload.get("evidence_event_ids")
                reference = f"seen in {plural(len(ids) if isinstance(ids, list) else 0, 'event')}"
                return [Event("evidence", at, f"{kind}, {reference}", evidence=RecordedEvidence(kind, reference))]
            case "context.observed":
                seen = observed(payload.get("measurement"))
                used, limit = (count(dig(seen, name)) or None for name in ("used_tokens", "limit_tokens"))
                percent = dig(seen, "used_percent")
                if used is None and isinstance(percent, int | float) and 0 <= percent <= 100:
                    used, limit = round(percent), 100
                return [Event("facts", facts=Facts(context_used=used, context_limit=limit))] if used else []
            case "context.compaction_completed":
                return [Event("compaction", at)]
        if not record.event_type.startswith(_NOTICES):
            return [Event("unknown", at, record.event_type)]
        names = ("new_state", "operation", "direction", "role", "executable", "outcome", "observation")
        words = [*(string(payload.get(name)) for name in names), string(dig(payload, "target", "display"))]
        label = record.event_type.removeprefix("coord.").replace(".", " ").replace("_", " ")
        return [Event("notice", at, " · ".join(filter(None, words)), label=label)]
