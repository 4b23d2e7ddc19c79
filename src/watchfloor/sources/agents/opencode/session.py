"""Follows one OpenCode session, whose messages are rows that are updated in place.

The messages that may still change go in the batch's tail, and the cursor names the last one before them. If that one
is no longer where it was, as after a revert, the session starts over.
"""

import msgspec
from msgspec import Struct

from watchfloor.model.events import Event, Facts, Flag
from watchfloor.model.values import string
from watchfloor.sources.agents.opencode.database import Database, Listed
from watchfloor.sources.agents.opencode.messages import MessagePlace, Messages, Order, ReadMessage, millis
from watchfloor.sources.agents.opencode.upgrade import with_later_old_turns
from watchfloor.sources.agents.opencode.v1.messages import OldMessages
from watchfloor.sources.agents.opencode.v2.messages import NewMessages
from watchfloor.sources.base import NO_RECORD, Batch
from watchfloor.sources.io.lines import json_object

_ABANDONED_AFTER_MESSAGES = 8
"""After a crash a message is never completed. It stops holding back the cursor once this many follow it."""

# OpenCode gives a session such a title, with the time after it, until it has a real one.
_PLACEHOLDER_TITLES = ("New session - ", "Child session - ")
_BAD_ENDINGS = ("error", "interrupted")


class _Cursor(Struct, array_like=True):
    """The last message that can no longer change. It has no `order` before the first such."""

    generation: str = ""
    order: Order = ()
    rowid: int = 0
    number: int = 0
    """Its place among the session's messages, which changes if an earlier one is deleted."""
    last_kind: str = ""
    """Of its last event."""


def read_session(database: Database, id: str, saved: bytes | None) -> Batch:
    """All that follows the `saved` cursor, or the whole session again if that no longer fits."""
    found = database.sessions([id])
    if not found:
        return Batch(None, restarted=True)  # It has been deleted since it was listed.
    (session,) = found
    columns = database.columns_of(session)
    # A fork starts with copies of its original's messages. They have new ids, but are older than the fork itself.
    own_since = millis(columns.get("time_created"))
    messages = _messages_of(database, session, own_since)
    generation = f"{database.generation()} {session.table}"

    cursor = _resume(saved, generation, messages)
    batch = Batch(None, restarted=not cursor.order)
    batch.events.append(Event("facts", facts=_facts(columns), locator=NO_RECORD))
    rows = messages.after(cursor.order)
    last_kind = cursor.last_kind
    in_tail = False
    for read_so_far, row in enumerate(rows, start=1):
        read = messages.read(row)
        events = _without_repeated_ending(read.events, last_kind)
        last_kind = read.events[-1].kind if read.events else ""
        if millis(row.time_created) < own_since:
            events.append(Event("facts", flags=(Flag.COPIED,), locator=NO_RECORD))
        in_tail = in_tail or _may_change(read, followers=len(rows) - read_so_far)
        if in_tail:
            batch.tail += events
            batch.tail_faults += read.faults
        else:
            batch.events += events
            batch.faults += read.faults
            cursor = _Cursor(generation, row.order, row.rowid, cursor.number + 1, last_kind)

    # `/undo` notes the message that it has gone back to, until the next prompt deletes that. `/redo` takes it back.
    if reverted := string(json_object(string(columns.get("revert")).encode()).get("messageID")):
        batch.tail.append(Event("rewind", anchor=reverted, locator=NO_RECORD))
    batch.cursor = msgspec.msgpack.encode(cursor)
    return batch


def _messages_of(database: Database, session: Listed, own_since: float) -> Messages:
    if session.table == "session":
        return OldMessages(database, session.id, since=own_since)
    return with_later_old_turns(database, session.id, NewMessages(database, session.id))


def _resume(saved: bytes | None, generation: str, messages: Messages) -> _Cursor:
    cursor = msgspec.msgpack.decode(saved, type=_Cursor) if saved else _Cursor()
    if cursor.generation == generation and messages.place(cursor.order) == MessagePlace(cursor.rowid, cursor.number):
        return cursor
    return _Cursor()


def _without_repeated_ending(events: list[Event], last_kind: str) -> list[Event]:
    """OpenCode 2 tells of a failure or an interruption in the step, and again in the `idle` row that follows."""
    if last_kind in _BAD_ENDINGS and [event.kind for event in events] == [last_kind]:
        return []
    return list(events)


def _may_change(message: ReadMessage, followers: int) -> bool:
    if followers == 0:
        return True
    return not message.complete and followers < _ABANDONED_AFTER_MESSAGES


def _facts(columns: dict[str, object]) -> Facts:
    title = string(columns.get("title"))
    if title.startswith(_PLACEHOLDER_TITLES):
        title = ""
    return Facts(
        parent=string(columns.get("parent_id")) or None,
        continues=string(columns.get("fork_session_id")) or None,
        cwd=string(columns.get("directory")) or None,
        title=title or None,
        version=string(columns.get("version")) or None,
    )
