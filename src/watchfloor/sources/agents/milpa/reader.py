"""Turns one line of a Milpa ledger into one event.

Milpa's rules for a line are strict, and are followed here so that both consoles count the same lines as unreadable.
"""

import re
from collections.abc import Callable
from typing import Annotated, ClassVar

import msgspec
from msgspec import Meta, Raw, Struct

from watchfloor.model.clock import instant
from watchfloor.model.events import FOREIGN, Event, Facts, Kind, RecordedEvidence, Todo, Tokens
from watchfloor.model.evidence import Closure
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import mapping, string
from watchfloor.sources.agents.milpa.payloads import (
    BLANKS,
    MAX_INTEGER,
    MIN_INTEGER,
    Payload,
    entries,
    integer,
    optional_string,
    strings,
    text,
)
from watchfloor.sources.agents.milpa.rows import PAINTERS
from watchfloor.sources.io.lines import Reader

SESSION_PREFIX = "agent-session:"
"""A stream whose id starts with this is a session. The ledger may hold other streams."""

_MODES = ("ask", "acknowledge", "auto")
_DEFAULT_MODE = "ask"
_NO_REASON = "sin motivo"  # Milpa's own words.
_MAX_CLOSURE_REASONS = 16  # Milpa writes no more than this.
_BLANK_BYTES = BLANKS.encode()
_NOT_A_CONTAINER = "`payload` is neither an object nor an array"

# Such as 2026-09-01T08:00:03.250000Z. `instant` alone would also take a bare date, or 20260901T080003.
_TIME = lazy_pattern(
    r"""
    \d{4}-\d\d-\d\d
    [T ]
    (?:[01]\d|2[0-3]):\d\d:\d\d
    (?:\.\d+)?                  # A fraction of a second.
    (?:Z|[+-]\d\d:?[0-5]\d)?    # The zone.
    """,
    re.ASCII | re.VERBOSE,
)
# The stem fits "Interrupted by the user" and "interrupción". "uninterrupted" says the opposite.
_INTERRUPTED = lazy_pattern("(?<!un)(?<!non-)interrup", re.IGNORECASE | re.ASCII)

_SILENT_TYPES = {
    "session.model_called",
    "session.model_reasoned",
    "session.system_set",
    "session.compacted",
    "session.permission_granted",
    "session.permission_revoked",
    "session.ownership_asserted",
    "session.ceiling_composed",
    "session.effect_observed",
    "session.compensation_recorded",
    "session.window_composed",
}
"""Events that are counted, but have no row and change nothing."""


class Line(Struct, gc=False):
    """One line of the ledger, with its payload still undecoded."""

    stream_id: str
    type: str
    seq: Annotated[int, Meta(ge=MIN_INTEGER, le=MAX_INTEGER)]
    payload: Raw
    recorded_at: str | None = None


_decode_line = msgspec.json.Decoder(Line).decode
# Milpa reads a line that holds 1e999. Without the hook, msgspec refuses that number.
_decode_payload = msgspec.json.Decoder(float_hook=float).decode


class LedgerReader(Reader):
    """Reads the lines of a ledger. Each line stands alone, so nothing is remembered."""

    strict: ClassVar[bool] = True

    def parse(self, line: bytes) -> list[Event]:
        # Trimming copies the line, and nearly every line has nothing to trim but its newline.
        if line[:1] != b"{" or line[-2:] != b"}\n":
            line = line.strip(_BLANK_BYTES)
            if not line:
                return []
            if line.startswith(b"["):
                raise ValueError("it is a JSON array; a ledger has one object on each line")
        if not line.isascii():
            line.decode()  # Raises on bad UTF-8, which the decoder overlooks in the strings that it skips.
        record = _decode_line(line)

        # Each `model_called` repeats the conversation. Most of a ledger's bytes are there, and are never decoded.
        if record.type in _SILENT_TYPES:
            if memoryview(record.payload)[0] not in b"{[":
                raise ValueError(_NOT_A_CONTAINER)
            return [_silent_event(record)]

        payload = _decode_payload(record.payload)
        if not isinstance(payload, dict):
            if not isinstance(payload, list):
                raise ValueError(_NOT_A_CONTAINER)
            payload = {}  # Milpa writes an empty payload as `[]`, and no array has named fields.

        event = _silent_event(record)
        if paint := PAINTERS.get(record.type):
            row = paint(payload)
            event.kind = "notice"
            event.label = row.kind
            event.text = row.detail
            event.flags = row.flags
        if meaning := _MEANINGS.get(record.type):
            event.kind = meaning.kind
            if meaning.fill:
                meaning.fill(event, payload)
        elif not paint:
            event.kind = "unknown"
            event.text = record.type
        return [event]


def _silent_event(record: Line) -> Event:
    """An event with only what every line has: its time, its session and its number."""
    at = None
    if record.recorded_at is not None:
        if _TIME.fullmatch(record.recorded_at):
            at = instant(record.recorded_at)  # Still None for 30 February.
        if at is None:
            raise ValueError("`recorded_at` is not a time")
    session = record.stream_id.removeprefix(SESSION_PREFIX)
    if session == record.stream_id:
        session = FOREIGN + session
    return Event("silent", at, session=session, number=record.seq)


def _started(event: Event, payload: Payload) -> None:
    mode = payload.get("mode")
    event.facts = Facts(goal=string(payload.get("goal")), mode=mode if mode in _MODES else _DEFAULT_MODE)


def _turn(event: Event, payload: Payload) -> None:
    event.input = payload.get("content")


def _tool_called(event: Event, payload: Payload) -> None:
    event.status = "failed" if "failed" in event.flags else "ok"
    event.input = {"arguments": payload.get("arguments"), "result": payload.get("result")}


def _goal_changed(event: Event, payload: Payload) -> None:
    # An empty string clears the goal, while a missing one leaves it.
    event.facts = Facts(goal=optional_string(payload.get("goal")))


def _mode_changed(event: Event, payload: Payload) -> None:
    mode = payload.get("mode")
    event.facts = Facts(mode=mode if mode in _MODES else None)


def _model_returned(event: Event, payload: Payload) -> None:
    usage = mapping(payload.get("usage"))
    sent = integer(usage.get("prompt_tokens"))
    received = integer(usage.get("completion_tokens"))
    if sent is None and received is None:
        return  # The session's tokens stay "not reported", which is not zero.
    sent = sent or 0
    # The cached tokens are a part of the prompt's, so a larger count cannot be right.
    cached = integer(usage.get("cached_tokens")) or 0
    if not 0 < cached <= sent:
        cached = 0
    event.tokens = Tokens(fresh=sent - cached, out=received or 0, cache_read=cached)
    event.key = string(payload.get("model"))


def _todo_changed(event: Event, payload: Payload) -> None:
    # Milpa changes one item at a time. A todo without an id would be taken for the whole list.
    todo_id = text(payload.get("id")) or "?"
    event.todos = (Todo(string(payload.get("text")), string(payload.get("status")), todo_id),)


def _question_asked(event: Event, payload: Payload) -> None:
    event.key = string(payload.get("reason"))


def _sequence_paused(event: Event, payload: Payload) -> None:
    event.key = string(payload.get("sequenceId"))


def _ended(event: Event, payload: Payload) -> None:
    because = payload.get("because")
    event.reason = because if isinstance(because, str) else _NO_REASON
    event.status = "stopped" if _INTERRUPTED.search(event.reason) else "ok"


def _run_terminated(event: Event, payload: Payload) -> None:
    event.status = "failed" if payload.get("reason") == "failed" else "ok"


def _debt_signaled(event: Event, payload: Payload) -> None:
    event.key = string(payload.get("signal")) or "(unnamed)"


def _evidence_recorded(event: Event, payload: Payload) -> None:
    event.evidence = RecordedEvidence(
        kind=string(payload.get("kind")),
        reference=string(payload.get("reference")),
        todo=optional_string(payload.get("todo")),
        detail=optional_string(payload.get("detail")),
    )


def _closure_derived(event: Event, payload: Payload) -> None:
    verified = payload.get("verified") is True
    reasons = payload.get("reasons")
    event.closure = Closure(verified, len(entries(reasons)), tuple(strings(reasons)[:_MAX_CLOSURE_REASONS]))


class _Meaning(Struct, frozen=True):
    """What a type of event means for its session, apart from its row."""

    kind: Kind
    fill: Callable[[Event, Payload], None] | None = None
    """Sets the fields that this kind uses. The event already has its row."""


_MEANINGS = {
    "session.started": _Meaning("opened", _started),
    "session.turn": _Meaning("notice", _turn),
    "session.tool_called": _Meaning("call", _tool_called),
    "session.goal_changed": _Meaning("notice", _goal_changed),
    "session.mode_changed": _Meaning("silent", _mode_changed),
    "session.model_returned": _Meaning("silent", _model_returned),
    "session.todo_changed": _Meaning("notice", _todo_changed),
    "session.question_asked": _Meaning("question", _question_asked),
    "session.question_answered": _Meaning("answered"),
    "session.answer_window_closed": _Meaning("expired"),
    "session.sequence_paused": _Meaning("paused", _sequence_paused),
    "session.sequence_resumed": _Meaning("resumed"),
    "session.ended_with_open_work": _Meaning("open_work"),
    "session.ended": _Meaning("ended", _ended),
    "session.run_terminated": _Meaning("turn_end", _run_terminated),
    "session.debt_signaled": _Meaning("debt", _debt_signaled),
    "session.evidence_recorded": _Meaning("evidence", _evidence_recorded),
    "session.closure_derived": _Meaning("closure", _closure_derived),
}
"""A type that is painted but not listed here is a plain notice."""
