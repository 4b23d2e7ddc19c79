"""How the events of one timeline row are shown when the row is opened."""

from collections.abc import Sequence

import msgspec

from watchfloor.index.query.records import Loaded
from watchfloor.index.query.timeline_rows import TOOL_KINDS
from watchfloor.model.answers import Body
from watchfloor.model.events import Event
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import string
from watchfloor.rules.text import diffs

_MAX_TEXT_LENGTH = 500_000
_MAX_RECORDS = 10
_KINDS_WITHOUT_INPUT = ("result", "evidence", "closure")
_CUT = lazy_pattern(r"…\d{1,12} (?:chars|tokens) truncated…")
"""Codex puts this in place of the middle of a long output."""
_MAX_CUTS = 8


def whole_body(session: str, position: int, events: Sequence[Event]) -> Body:
    """With nothing shortened, and without raw records. `events` are the row's own, and then any results of it."""
    event = events[0]
    is_transcript_tool = event.kind in TOOL_KINDS and event.number is None
    return Body(
        session=session,
        position=position,
        text="" if is_transcript_tool else event.text,
        input=_input(event),
        output=_output(events),
        diff=_diff(event),
        records=[],
        clipped=False,
    )


def shortened_body(session: str, position: int, loaded: Sequence[Loaded]) -> Body:
    """With the raw records, and with the middle left out of any text that is too long for a page."""
    whole = whole_body(session, position, [each.event for each in loaded])
    distinct_records = list(dict.fromkeys(each.record for each in loaded))
    records = [_pretty(record) for record in distinct_records[:_MAX_RECORDS]]
    texts = (whole.text, whole.input, whole.output, whole.diff, *records)
    return Body(
        session=session,
        position=position,
        text=_shorten(whole.text),
        input=_shorten(whole.input),
        output=_shorten(whole.output),
        diff=_shorten(whole.diff),
        records=[_shorten(record) for record in records],
        clipped=any(len(text) > _MAX_TEXT_LENGTH for text in texts),
    )


def _input(event: Event) -> str:
    if event.edits or event.kind in _KINDS_WITHOUT_INPUT:
        return ""  # The diff or the text says it.
    if text := event.command or event.reason or string(event.input):
        return text
    return _pretty(msgspec.json.encode(event.input)) if event.input else ""


def _output(events: Sequence[Event]) -> str:
    """Where a command has both a result and a record of its run, whichever only repeats the other is left out."""
    runs = [event.text for event in events if event.kind == "run" and event.text]
    results = [event.text for event in events if event.kind == "result" and event.text]
    if runs:
        recorded = "\n".join(runs)
        results = [result for result in results if not _repeats(result, recorded)]
        answered = "\n".join(results)
        runs = [run for run in runs if not _repeats(run, answered)]
    return "\n".join(runs + results)


def _repeats(text: str, whole: str) -> bool:
    """Whether all of `text`, but for any note that something was cut from it, is in `whole`."""
    start = 0
    for piece in _CUT.split(text, _MAX_CUTS):
        start = whole.find(piece.strip(), start)
        if start < 0:
            return False
    return True


def _diff(event: Event) -> str:
    lines = []
    for edit in event.edits:
        lines.append(f"@@ {edit.path}")
        lines += diffs.lines(edit)
    return "\n".join(lines)


def _shorten(text: str) -> str:
    excess = len(text) - _MAX_TEXT_LENGTH
    if excess <= 0:
        return text
    half = _MAX_TEXT_LENGTH // 2
    return f"{text[:half]}\n… {excess:,} characters left out …\n{text[-half:]}"


def _pretty(record: bytes) -> str:
    """Indented if it is JSON, and otherwise as it is."""
    try:
        return msgspec.json.format(record, indent=2).decode(errors="replace")
    except (ValueError, RecursionError):
        return record.decode(errors="replace")
