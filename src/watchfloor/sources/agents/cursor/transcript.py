"""Follows a transcript that Cursor rewrites.

The next prompt takes the place of the last turn's `turn_ended`, and older versions put new lines before it. So the last
lines go in the batch's tail, and all that lies before the cursor is checked at each read, in case that has changed too.
"""

import os
from collections import deque
from collections.abc import Iterable
from copy import copy
from typing import IO
from zlib import crc32

import msgspec
from msgspec import Struct

from watchfloor.model.clock import HOUR
from watchfloor.model.events import Event, Fault
from watchfloor.sources.agents.cursor.reader import MessageReader
from watchfloor.sources.base import Batch
from watchfloor.sources.io.lines import lines, open_records, take, unpacked_limit, wrong_line_ends

_LINES_IN_TAIL = 2
"""The last message, and the marker after it."""
_LONGEST_TURN = 12 * HOUR
_CHUNK_BYTES = 1 << 20


class _Cursor(Struct, array_like=True):
    offset: int
    checksum: int
    """Of all the bytes before `offset`."""
    cwd: str | None
    """The paths in the lines before were judged from this folder. It may be found only later."""
    reader: MessageReader


class _Line(Struct, gc=False):
    offset: int
    data: bytes | None


def read(path: str, saved: bytes | None, cwd: str | None) -> Batch:
    """All that follows the `saved` cursor, or the whole session again if that no longer fits."""
    with open_records(path) as file:
        cursor = msgspec.msgpack.decode(saved, type=_Cursor) if saved else None
        if cursor is None or cursor.cwd != cwd or cursor.checksum != _checksum(file, 0, cursor.offset):
            cursor = _Cursor(0, 0, cwd, MessageReader())
        batch = Batch(None, restarted=cursor.offset == 0)
        start = cursor.offset
        last_lines: deque[_Line] = deque()
        unfinished = None
        for offset, _, data, finished in lines(file, start, unpacked_limit(path)):
            if not finished:
                unfinished = _Line(offset, data)
            elif data is None or data.strip():
                last_lines.append(_Line(offset, data))
            if len(last_lines) > _LINES_IN_TAIL:
                settled = last_lines.popleft()
                take(cursor.reader, settled.data, settled.offset, batch.events, batch.faults)
                cursor.offset = last_lines[0].offset
        cursor.checksum = _checksum(file, start, cursor.offset, cursor.checksum)
    batch.cursor = msgspec.msgpack.encode(cursor)

    reader = copy(cursor.reader)
    for line in last_lines:
        take(reader, line.data, line.offset, batch.tail, batch.tail_faults)
    if unfinished:
        _take_unfinished(reader, unfinished, batch)
    _date_last_step(batch.tail, reader.prompted_at, path)
    return batch


def read_whole(path: str, messages: Iterable[tuple[int, bytes]]) -> Batch:
    """The batch of a file that is read from its start each time. `messages` are its records, after their offsets."""
    batch = Batch(None, restarted=True)
    reader = MessageReader()
    for offset, message in messages:
        take(reader, message, offset, batch.events, batch.faults)
    _date_last_step(batch.events, reader.prompted_at, path)
    return batch


def _take_unfinished(reader: MessageReader, line: _Line, batch: Batch) -> None:
    damage: list[Fault] = []
    take(reader, line.data, line.offset, batch.tail, damage)
    if wrong_ends := wrong_line_ends(line.data, line.offset):
        batch.tail_faults += wrong_ends
    elif damage:
        batch.cut_off = line.offset  # It is probably still being written, so that is no fault.


def _date_last_step(events: list[Event], prompted_at: float | None, path: str) -> None:
    """Only prompts have times. The last step is as old as the file, unless that was copied or restored long after."""
    modified = os.path.getmtime(path)
    if prompted_at is not None and not prompted_at <= modified <= prompted_at + _LONGEST_TURN:
        return
    last_step = max((event.locator for event in events if event.kind not in ("turn_end", "facts")), default=0)
    for event in events:
        if event.locator >= last_step and event.at is None:
            event.at = modified


def _checksum(file: IO[bytes], start: int, end: int, so_far: int = 0) -> int:
    file.seek(start)
    while chunk := file.read(min(end - file.tell(), _CHUNK_BYTES)):
        so_far = crc32(chunk, so_far)
    return so_far
