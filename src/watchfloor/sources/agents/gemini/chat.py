"""Follows a Gemini CLI chat file, in which a message is written again under its id each time that it changes.

A message shows in its last version and in the place of its first. The newest messages may still change, so they go
in the batch's tail, and the cursor stays before their first lines. A change to an older one is rare, and makes the
session start over. A document, or a compressed file, is always read whole.
"""

import os
from typing import IO

import msgspec
from msgspec import Struct

from watchfloor.model.clock import instant
from watchfloor.model.events import Event, Facts, Fault
from watchfloor.model.values import dig, mappings, string
from watchfloor.sources.agents.gemini import records, tools
from watchfloor.sources.agents.gemini.reader import message_events
from watchfloor.sources.agents.gemini.records import Message
from watchfloor.sources.base import NO_RECORD, Batch, Feed
from watchfloor.sources.io import lines

_PROVISIONAL_MESSAGES = 2
"""This many of the newest messages are expected to change: a reply is written first without its `toolCalls`."""
_ABANDONED_AFTER_MESSAGES = 8
"""After a crash a call stays `scheduled` for ever. It stops holding back the cursor once this many messages follow."""


class _Memory(Struct, array_like=True):
    """What is saved with the cursor."""

    newest_settled_at: float = 0
    """The time of the newest message before the cursor. One that is no newer may be a rewrite."""
    title: str | None = None


class _Entry(Struct, gc=False):
    """A message in its last version."""

    first_offset: int
    """Where its first version starts."""
    locator: int
    message: Message


class _Chat:
    """The messages of a file from some offset on."""

    def __init__(self, memory: _Memory, start: int) -> None:
        self.memory = memory
        self.entries: dict[str, _Entry] = {}
        """By id, in the order in which the messages first came."""
        self.faults: list[Fault] = []
        self.cut_off: int | None = None
        """The locator of a last line that is not whole."""
        self.end = start
        """Where the last finished line ends."""
        self.rewrites_settled = False
        """Some message may be a new version of one that lies before the start."""

    def read(self, file: IO[bytes], path: str) -> None:
        if records.is_document(path):
            self._add(records.decode(records.read_document(file), 0, self.faults), offset=0)
            return
        for start, end, line, finished in lines.lines(file, self.end, lines.unpacked_limit(path)):
            if finished:
                self._add(records.decode(line, start, self.faults), start)
                self.end = end
            else:
                self._add_unfinished(line, start)

    def _add_unfinished(self, line: bytes | None, offset: int) -> None:
        damage: list[Fault] = []
        self._add(records.decode(line, offset, damage), offset)
        if wrong_ends := lines.wrong_line_ends(line, records.locator_of(offset)):
            self.faults += wrong_ends
        elif damage:
            self.cut_off = records.locator_of(offset)  # It is probably still being written, so that is no fault.

    def _add(self, found: list[records.Record], offset: int) -> None:
        for record in found:
            if title := string(dig(record, "$set", "summary") or record.get("summary")):
                self.memory.title = title
            if target := string(record.get("$rewindTo")):
                # It keeps its place among the messages by standing in as one.
                rewind = {"type": "$rewindTo", "target": target}
                self.entries[f"rewind at {offset}"] = _Entry(offset, records.locator_of(offset), rewind)
            for locator, message in records.located_messages(record, offset):
                self._put(message, locator, offset)

    def _put(self, message: Message, locator: int, offset: int) -> None:
        message_id = str(message.get("id"))
        if entry := self.entries.get(message_id):
            entry.locator = locator
            entry.message = message
            return
        self.entries[message_id] = _Entry(offset, locator, message)
        # Ids from before the cursor are not remembered, but a new version keeps its message's time.
        if _time_of(message) <= self.memory.newest_settled_at:
            self.rewrites_settled = True

    def settled_until(self) -> int:
        """The offset before which no message is expected to change, and across which none has versions."""
        offset = self.end
        # From the newest to the oldest, so that each step back is checked against the messages that began before it.
        for followers, entry in enumerate(reversed(self.entries.values())):
            has_later_version = records.offset_of(entry.locator) >= offset
            if has_later_version or _may_change(entry.message, followers):
                offset = min(offset, entry.first_offset)
        return offset

    def batch(self, session: str, tail_from: int | None) -> Batch:
        """The events and faults, without a cursor. What starts at the offset `tail_from` or later is the tail."""

        def is_settled(offset: int) -> bool:
            return tail_from is None or offset < tail_from

        batch = Batch(None, cut_off=self.cut_off)
        for entry in self.entries.values():
            events = message_events(entry.message, session)
            if is_settled(entry.first_offset):
                lines.number(events, entry.locator, 0, batch.events)
                self.memory.newest_settled_at = max(self.memory.newest_settled_at, _time_of(entry.message))
            else:
                lines.number(events, entry.locator, 0, batch.tail)
        for fault in self.faults:
            if is_settled(records.offset_of(fault.locator)):
                batch.faults.append(fault)
            else:
                batch.tail_faults.append(fault)
        if self.memory.title:
            batch.events.append(Event("facts", facts=Facts(title=self.memory.title), locator=NO_RECORD))
        return batch


def read_chat(feed: Feed, cursor: bytes | None) -> Batch:
    """All that follows `cursor`, or the whole session again if the cursor cannot be used."""
    with lines.open_records(feed.path) as file:
        if records.is_document(feed.path) or lines.is_compressed(feed.path):
            batch = _from_start(file, feed.path).batch(feed.session, tail_from=None)
            batch.restarted = True
            return batch

        status = os.fstat(file.fileno())
        resumed = _resume(file, feed.path, cursor, status)
        chat = resumed or _from_start(file, feed.path)
        settled_until = chat.settled_until()
        batch = chat.batch(feed.session, tail_from=settled_until)
        batch.restarted = resumed is None
        state = msgspec.msgpack.encode(chat.memory)
        batch.cursor = msgspec.msgpack.encode(lines.cursor_at(file, settled_until, status, state))
        return batch


def _from_start(file: IO[bytes], path: str) -> _Chat:
    chat = _Chat(_Memory(), start=0)
    chat.read(file, path)
    return chat


def _resume(file: IO[bytes], path: str, cursor: bytes | None, status: os.stat_result) -> _Chat | None:
    """The chat from the cursor on, or None if what was read before it no longer holds."""
    if not cursor:
        return None
    place = msgspec.msgpack.decode(cursor, type=lines.FileCursor)
    if not lines.fits(file, place, status):
        return None
    chat = _Chat(msgspec.msgpack.decode(place.state, type=_Memory), start=place.offset)
    chat.read(file, path)
    return None if chat.rewrites_settled else chat


def _may_change(message: Message, followers: int) -> bool:
    if followers < _PROVISIONAL_MESSAGES:
        return True
    if followers >= _ABANDONED_AFTER_MESSAGES:
        return False
    return not all(tools.has_ended(tool_call) for tool_call in mappings(message.get("toolCalls")))


def _time_of(message: Message) -> float:
    return instant(message.get("timestamp")) or 0
