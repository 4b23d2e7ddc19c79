"""Follows one OpenCode session, whose messages and parts are rows that are updated in place.

The messages that may still change go in the batch's tail, and the cursor names the last one before them. If that one
is no longer where it was, as after a revert, the session starts over.
"""

from typing import NamedTuple

import msgspec
from msgspec import Struct

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event, Facts, Fault
from watchfloor.model.values import dig, mapping, string
from watchfloor.sources.agents.opencode.database import Database, MessagePlace, MessageRow, SessionRow, Table
from watchfloor.sources.agents.opencode.reader import RowReader
from watchfloor.sources.base import NO_RECORD, Batch
from watchfloor.sources.io import lines

_ABANDONED_AFTER_MESSAGES = 8
"""After a crash a message is never completed. It stops holding back the cursor once this many follow it."""

# OpenCode gives a session such a title, with the time after it, until it has a real one.
_PLACEHOLDER_TITLES = ("New session - ", "Child session - ")


class _Cursor(Struct, array_like=True):
    """The last message that can no longer change. It has no `message` before the first such."""

    generation: str = ""
    created: object = 0
    message: object = ""
    rowid: int = 0
    number: int = 0
    """Its place among the session's own messages, which changes if an earlier one is deleted."""


class _ReadMessage(NamedTuple):
    events: list[Event]
    faults: list[Fault]
    complete: bool


def locator_of(table: Table, rowid: int) -> int:
    """One number for a row of either table: odd for a message, and even for a part."""
    return 2 * rowid + 1 if table == "message" else 2 * rowid


def row_at(locator: int) -> tuple[Table, int]:
    """The table and the rowid that `locator_of` was given."""
    rowid, is_message = divmod(locator, 2)
    return ("message" if is_message else "part"), rowid


def read_session(database: Database, session: str, saved: bytes | None) -> Batch:
    """All that follows the `saved` cursor, or the whole session again if that no longer fits."""
    row = database.session(session)
    # A fork starts with copies of its original's messages. They have new ids, but are older than the fork itself.
    own_since = row.time_created or 0
    generation = database.generation()

    start = msgspec.msgpack.decode(saved, type=_Cursor) if saved else _Cursor()
    place = database.message_place(session, own_since=own_since, created=start.created, message=start.message)
    if generation != start.generation or place != MessagePlace(start.rowid, start.number):
        start = _Cursor()
    if start.message:
        messages = database.messages_after(session, created=start.created, message=start.message)
    else:
        messages = database.messages_after(session, created=own_since, message="")

    batch = Batch(None, restarted=not start.message)
    batch.events.append(Event("facts", facts=_facts(row), locator=NO_RECORD))
    cursor = start
    in_tail = False
    for read_so_far, message in enumerate(messages, start=1):
        read = _read_message(database, message)
        if _may_change(read, followers=len(messages) - read_so_far):
            in_tail = True
        if in_tail:
            batch.tail += read.events
            batch.tail_faults += read.faults
        else:
            batch.events += read.events
            batch.faults += read.faults
            cursor = _Cursor(generation, message.time_created, message.id, message.rowid, cursor.number + 1)
    if reverted := database.reverted_message(session):
        # It is in the tail, because `/redo` brings the messages back.
        batch.tail.append(Event("rewind", anchor=reverted, locator=NO_RECORD))
    batch.cursor = msgspec.msgpack.encode(cursor)
    return batch


def _may_change(message: _ReadMessage, followers: int) -> bool:
    if followers == 0:
        return True
    return not message.complete and followers < _ABANDONED_AFTER_MESSAGES


def _facts(row: SessionRow) -> Facts:
    title = string(row.title)
    if title.startswith(_PLACEHOLDER_TITLES):
        title = ""
    return Facts(
        parent=string(row.parent_id) or None,
        cwd=string(row.directory) or None,
        title=title or None,
        version=string(row.version) or None,
    )


def _read_message(database: Database, row: MessageRow) -> _ReadMessage:
    """The events of a message's parts, and then its own: its usage, and the end of the turn."""
    reader = RowReader()
    faults: list[Fault] = []
    own_events: list[Event] = []
    lines.take(reader, row.data, locator_of("message", row.rowid), own_events, faults)
    # The first only carries the message's data.
    data = mapping(own_events.pop(0).input) if own_events else {}
    by_user = data.get("role") == "user"

    events: list[Event] = []
    for rowid, part_data in database.parts(row.id):
        lines.take(reader, part_data, locator_of("part", rowid), events, faults)
    anchor = string(row.id)
    for event in events:
        if not event.at:
            event.at = from_millis(row.time_created)
        if by_user and event.kind == "reply":
            event.kind = "prompt"
            event.text = _unquoted(event.text)
            event.anchor = anchor
            anchor = ""  # A second text in the message does not replace the first.

    # A user's message has no `time.completed`, and an unreadable one is not waited for.
    complete = by_user or not data or bool(dig(data, "time", "completed"))
    return _ReadMessage(events + own_events, faults, complete)


def _unquoted(prompt: str) -> str:
    """`opencode run` stores its prompt in double quotes."""
    if len(prompt) > 1 and prompt.startswith('"') and prompt.endswith('"'):
        return prompt[1:-1]
    return prompt
