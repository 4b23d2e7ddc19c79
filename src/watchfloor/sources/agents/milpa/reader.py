"""One ledger line to one event."""

import re
from collections.abc import Callable
from typing import Annotated, ClassVar

import msgspec
from msgspec import Meta, Raw, Struct

from watchfloor.model.clock import instant
from watchfloor.model.events import FOREIGN, Event, Facts, Kind, RecordedEvidence, Todo, Tokens
from watchfloor.model.evidence import Closure
from watchfloor.model.values import mapping, string
from watchfloor.sources.agents.milpa.rows import BLANKS, PAINTERS, Payload, entries, integer, strings, text
from watchfloor.sources.io.lines import Reader

PREFIX = "agent-session:"
MODES = ("ask", "acknowledge", "auto")
_BLANKS = BLANKS.encode()
_TIME = re.compile(r"\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?[0-5]\d)?", re.ASCII)
_INTERRUPTED = re.compile("(?<!un)(?<!non-)interrup", re.IGNORECASE | re.ASCII)
_SILENT = {
    f"session.{name}"
    for name in [
        "model_called",
        "model_reasoned",
        "system_set",
        "compacted",
        "permission_granted",
        "permission_revoked",
        "ownership_asserted",
        "ceiling_composed",
        "effect_observed",
        "compensation_recorded",
        "window_composed",
    ]
}


class Line(Struct, gc=False):
    stream_id: str
    type: str
    seq: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
    payload: Raw
    recorded_at: str | None = None


_decode_line = msgspec.json.Decoder(Line).decode
_decode_payload = msgspec.json.Decoder(float_hook=float).decode


def _started(event: Event, p: Payload) -> None:
    mode = p["mode"] if p.get("mode") in MODES else "ask"
    event.facts = Facts(goal=string(p.get("goal")), mode=mode)


def _goal(event: Event, p: Payload) -> None:
    event.facts = Facts(goal=p["goal"] if isinstance(p.get("goal"), str) else None)


def _mode(event: Event, p: Payload) -> None:
    event.facts = Facts(mode=p["mode"] if p.get("mode") in MODES else None)


def _ended(event: Event, p: Payload) -> None:
    event.reason = p["because"] if isinstance(p.get("because"), str) else "sin motivo"
    event.status = "stopped" if _INTERRUPTED.search(text(p.get("because"))) else "ok"


def _returned(event: Event, p: Payload) -> None:
    usage = mapping(p.get("usage"))
    sent, received = integer(usage.get("prompt_tokens")), integer(usage.get("completion_tokens"))
    if sent is not None or received is not None:
        sent, cached = sent or 0, integer(usage.get("cached_tokens")) or 0
        cached = cached if 0 < cached <= sent else 0
        event.tokens = Tokens(sent - cached, received or 0, cached)
        event.key = string(p.get("model"))


def _terminated(event: Event, p: Payload) -> None:
    event.status = "failed" if p.get("reason") == "failed" else "ok"


def _question(event: Event, p: Payload) -> None:
    event.key = string(p.get("reason"))


def _paused(event: Event, p: Payload) -> None:
    event.key = string(p.get("sequenceId"))


def _debt(event: Event, p: Payload) -> None:
    event.key = string(p.get("signal")) or "(unnamed)"


def _evidence(event: Event, p: Payload) -> None:
    todo, detail = (p[name] if isinstance(p.get(name), str) else None for name in ("todo", "detail"))
    event.evidence = RecordedEvidence(string(p.get("kind")), string(p.get("reference")), todo, detail)


def _closure(event: Event, p: Payload) -> None:
    reasons = p.get("reasons")
    event.closure = Closure(p.get("verified") is True, len(entries(reasons)), tuple(strings(reasons)[:16]))


def _todo(event: Event, p: Payload) -> None:
    event.todos = (Todo(string(p.get("text")), string(p.get("status")), text(p.get("id")) or "?"),)


def _tool(event: Event, p: Payload) -> None:
    event.status = "failed" if "failed" in event.flags else "ok"
    event.input = {"arguments": p.get("arguments"), "result": p.get("result")}


def _turn(event: Event, p: Payload) -> None:
    event.input = p.get("content")


_MEANINGS: dict[str, tuple[Kind, Callable[[Event, Payload], None] | None]] = {
    "session.started": ("opened", _started),
    "session.turn": ("notice", _turn),
    "session.tool_called": ("call", _tool),
    "session.goal_changed": ("notice", _goal),
    "session.mode_changed": ("silent", _mode),
    "session.model_returned": ("silent", _returned),
    "session.todo_changed": ("notice", _todo),
    "session.question_asked": ("question", _question),
    "session.question_answered": ("answered", None),
    "session.answer_window_closed": ("expired", None),
    "session.sequence_paused": ("paused", _paused),
    "session.sequence_resumed": ("resumed", None),
    "session.ended_with_open_work": ("open_work", None),
    "session.ended": ("ended", _ended),
    "session.run_terminated": ("turn_end", _terminated),
    "session.debt_signaled": ("debt", _debt),
    "session.evidence_recorded": ("evidence", _evidence),
    "session.closure_derived": ("closure", _closure),
}


class LedgerReader(Reader):
    strict: ClassVar[bool] = True

    def parse(self, line: bytes) -> list[Event]:
        if (line[:1] != b"{" or line[-2:] != b"}\n") and not (line := line.strip(_BLANKS)):
            return []
        if not line.isascii():
            line.decode()  # The decoder does not look inside the strings that it skips.
        record = _decode_line(line)
        silent = record.type in _SILENT
        # These hold whole prompts, and are not worth decoding.
        given = None if silent else _decode_payload(record.payload)
        if not (memoryview(record.payload)[0] in b"{[" if silent else isinstance(given, (dict, list))):
            raise ValueError("`payload` is neither an object nor an array")
        at = None
        if record.recorded_at is not None:
            at = instant(record.recorded_at) if _TIME.fullmatch(record.recorded_at) else None
            if at is None:
                raise ValueError("`recorded_at` is not a time")
        stream = record.stream_id
        if (session := stream.removeprefix(PREFIX)) == stream:
            session = FOREIGN + stream
        event = Event("silent", at, session=session, number=record.seq)
        if silent:
            return [event]
        paint = PAINTERS.get(record.type)
        event.kind, complete = _MEANINGS.get(record.type, ("notice" if paint else "unknown", None))
        payload = mapping(given)
        if paint:
            event.label, event.text, event.flags = paint(payload)
        elif event.kind == "unknown":
            event.text = record.type
        if complete:
            complete(event, payload)
        return [event]
