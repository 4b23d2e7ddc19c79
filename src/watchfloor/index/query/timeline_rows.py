"""How one event is shown as a row of a timeline."""

from typing import NamedTuple

from msgspec import Struct

from watchfloor.model.answers import NO_RESULT_FLAG, Row
from watchfloor.model.clock import iso
from watchfloor.model.events import Event, Flag
from watchfloor.model.values import clip
from watchfloor.rules.text import diffs

TOOL_KINDS = ("call", "run", "result")
"""The kinds of event whose rows are all of the kind `tool`."""
_SPOKEN_KINDS = ("prompt", "reply", "error", "compaction")
_MAX_SPOKEN_LENGTH = 4000
_MAX_OTHER_LENGTH = 300


class StoredRow(Struct, gc=False):
    """A row of the table `events`."""

    position: int
    kind: str
    at: float | None
    locator: int
    part: int
    status: str | None
    exit: int | None


class ShownEvent(NamedTuple):
    """A row, and the event that it shows."""

    row: Row
    event: Event


def as_row(stored: StoredRow, event: Event | None, first_own_position: int) -> Row:
    """All that the event alone tells. `event` is what its record gives now, or None if that is gone."""
    position = stored.position
    when = iso(stored.at)
    flags = ["inherited"] if position < first_own_position else []
    is_tool = stored.kind in TOOL_KINDS

    # The file may have been rewritten since it was indexed, and have another record in that place.
    if event is None or (event.kind in TOOL_KINDS) != is_tool:
        kind = "tool" if is_tool else stored.kind
        return Row(position, when, kind, "The record has changed.", [*flags, "gone"], position)

    # A ledger that numbers its events also names and flags them itself.
    if event.number is not None:
        return Row(event.number, when, event.label or stored.kind, event.text, list(event.flags), position)

    if event.flags and Flag.QUEUED in event.flags:
        flags.append("queued")
    if event.flags and Flag.NO_RESULT in event.flags:
        flags.append(NO_RESULT_FLAG)
    kind = "tool" if is_tool else (event.label or stored.kind)
    row = Row(position, when, kind, event.text, flags, position)
    if kind == "tool":
        _describe_tool(row, stored, event)
    length = _MAX_SPOKEN_LENGTH if stored.kind in _SPOKEN_KINDS else _MAX_OTHER_LENGTH
    if len(row.detail) > length:
        row.detail = clip(row.detail, length)
        row.clipped = True
    return row


def _describe_tool(row: Row, stored: StoredRow, event: Event) -> None:
    row.tool = event.label or "result"
    if stored.kind == "run":
        # Its text is its output, where that of a call says what was asked.
        row.detail = event.command or ", ".join(edit.path for edit in event.edits)
    for edit in event.edits:
        added, removed = diffs.counts(edit)
        row.added = (row.added or 0) + added
        row.removed = (row.removed or 0) + removed
