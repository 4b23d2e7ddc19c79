"""Reading JSON lines from files that grow, shrink, get replaced and end in mid-line."""

import errno
import json
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import IO, Any, ClassVar, Self, cast
from zlib import crc32

import msgspec
from msgspec import Struct

from watchfloor.model.errors import TooLarge
from watchfloor.model.events import Event, Fault
from watchfloor.sources.base import Batch

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

MAX_LINE = 64 << 20
MAX_SMALL_FILE = 16 << 20
MAX_UNPACKED = 8 << 30
MAX_RATIO = 500
"""A compressed file may unpack to this many times its size, or to `MAX_LINE` times 4 if that is more."""
BATCH_BYTES = 4 << 20
BATCH_RECORDS = 20_000
BOM = b"\xef\xbb\xbf"
CR_ALONE = "its lines end in CR alone; save the file with LF or CRLF"
_PROOF = 4096
_PARTS_PER_RECORD = 1024
_MAX_GLUED = 100
_UNLISTED = ("facts", "usage", "todos")


class Reader(Struct):
    """Turns the lines of one feed into events. Its fields are its memory, and are saved with the cursor."""

    strict: ClassVar[bool] = False
    """No damaged line is repaired, and a damaged last line is a fault even without its newline."""

    def parse(self, line: bytes) -> list[Event]:
        """The events of one line. Raise ValueError if it is unreadable, before changing any field.

        A new reader, given only this line, must yield the same rows in the same order: that is how a row's
        text is found again.
        """
        raise NotImplementedError

    @classmethod
    def restore(cls, state: bytes) -> Self:
        return msgspec.msgpack.decode(state, type=cls)


class FileCursor(Struct, array_like=True):
    """A place in one generation of a file."""

    offset: int
    checksum: int
    size: int
    modified: int
    inode: int
    state: bytes


def open_regular(path: str | os.PathLike[str], buffer: int = 1 << 13) -> IO[bytes]:
    """Open for reading, refusing a FIFO or a device instead of waiting on it."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    return open(descriptor, "rb", buffering=buffer)


def open_records(path: str, buffer: int = 1 << 13) -> IO[bytes]:
    return cast(IO[bytes], zstd.ZstdFile(path)) if path.endswith(".zst") else open_regular(path, buffer)


def unpacked_limit(path: str) -> int | None:
    if not path.endswith(".zst"):
        return None
    return min(MAX_UNPACKED, max(4 * MAX_LINE, MAX_RATIO * os.path.getsize(path)))


def small_file(path: str | os.PathLike[str]) -> bytes:
    """A heartbeat or the like. One that cannot be read is empty, since it may be in mid-replacement."""
    path = os.fspath(path)
    try:
        with open_records(path, 0) as file:
            return file.read(MAX_SMALL_FILE if path.endswith(".zst") else min(MAX_SMALL_FILE, _size(file)))
    except (OSError, EOFError, zstd.ZstdError):
        return b""


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def json_object(data: bytes) -> dict[str, Any]:
    """The object in `data`, or an empty one."""
    try:
        value = msgspec.json.decode(data.removeprefix(BOM))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def lines(file: IO[bytes], offset: int, limit: int | None = None) -> Iterator[tuple[int, int, bytes | None, bool]]:
    """Each line's start, end, bytes (None if it is too long to hold), and whether its newline has come."""
    file.seek(offset)
    while line := file.readline(MAX_LINE):
        if line[-1] == 10 and not limit:
            yield offset, (offset := offset + len(line)), line, True
            continue
        end, piece = offset + len(line), line
        whole = line[-1] == 10 or len(line) < MAX_LINE
        while not whole and piece and piece[-1] != 10 and not (limit and end > limit):
            piece = file.readline(1 << 20)
            end += len(piece)
        if limit and end > limit:
            raise TooLarge(f"unpacks to more than {limit >> 20} MiB")
        finished = piece[-1:] == b"\n"
        yield offset, end, line if whole else None, finished
        if not finished:
            return  # What is written from now on is the rest of this line, not a new one.
        offset = end


def mend(line: bytes) -> list[bytes]:
    """The whole records in a line that holds bad UTF-8, lone surrogates, NULs or several records glued together."""
    text = line.decode(errors="replace").replace("\0", "").strip()
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
    records: list[bytes] = []
    start = 0
    while text.startswith("{", start) and len(records) < _MAX_GLUED:
        try:
            value, start = decoder.raw_decode(text, start)
            plain = json.dumps(value, ensure_ascii=False)
        except (ValueError, RecursionError):
            break
        records.append(plain.encode("utf-16", "surrogatepass").decode("utf-16", "replace").encode())
    return records


def wrong_line_ends(unfinished: bytes | None, locator: int) -> list[Fault]:
    """A file whose lines end in CR alone looks like one line that is never finished."""
    return [Fault(locator, CR_ALONE)] if unfinished and b"}\r{" in unfinished else []


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "nested too deeply"
    return "not valid UTF-8" if isinstance(error, UnicodeError) else str(error)[:200]


def take(reader: Reader, line: bytes | None, locator: int, events: list[Event], faults: list[Fault]) -> None:
    """Add one line's events, or the reason why it has none."""
    if line is None:
        faults.append(Fault(locator, f"longer than {MAX_LINE >> 20} MiB"))
        return
    if line[:1] != b"{" and not (line := line.removeprefix(BOM)).strip(b" \t\r\n"):
        return
    try:
        if found := reader.parse(line):
            number(found, locator, 0, events)
    except (ValueError, RecursionError) as error:
        repaired = False
        if not reader.strict and not isinstance(error, msgspec.ValidationError):
            for index, record in enumerate(mend(line)):
                try:
                    number(reader.parse(record), locator, index * _PARTS_PER_RECORD, events)
                    repaired = True
                except (ValueError, RecursionError):
                    continue
        faults.append(Fault(locator, _reason(error), repaired))


def number(found: list[Event], locator: int, part: int, events: list[Event]) -> None:
    """Give one record's events their addresses, and add them to `events`."""
    for event in found:
        event.locator = locator
        if event.kind in _UNLISTED:
            event.part = -1
        else:
            event.part = part
            part += 1
    events += found


def reread(reader: Reader, record: bytes) -> list[Event]:
    events: list[Event] = []
    take(reader, record, 0, events, [])
    return events


def checksum(file: IO[bytes], offset: int) -> int:
    """A checksum of the file's head and of the bytes before `offset`."""
    file.seek(0)
    head = file.read(min(offset, _PROOF))
    file.seek(max(0, offset - _PROOF))
    return crc32(file.read(min(offset, _PROOF)), crc32(head))


def mark_at(file: IO[bytes], offset: int, found: os.stat_result, state: bytes = b"") -> FileCursor:
    return FileCursor(offset, checksum(file, offset), found.st_size, found.st_mtime_ns, found.st_ino % 2**63, state)


def fits(file: IO[bytes], mark: FileCursor, found: os.stat_result) -> bool:
    now = mark_at(file, mark.offset, found)
    # A file that was written to without growing was rewritten, perhaps where no checksum looks.
    grew = now.size > mark.size or (now.size, now.modified) == (mark.size, mark.modified)
    return grew and (now.inode, now.checksum) == (mark.inode, mark.checksum)


def read_stream(
    file: IO[bytes],
    reader: Reader,
    offset: int,
    cursor: Callable[[int], bytes | None],
    limit: int | None = None,
    closed: bool = False,
) -> Iterator[Batch]:
    """Batches from `offset` on. `cursor` is asked for the checkpoint at each batch's end."""
    batch, began, taken = Batch(None), offset, 0
    for start, end, line, finished in lines(file, offset, limit):
        if not finished and not closed:
            take(deepcopy(reader), line, start, batch.tail, batch.tail_faults)
            if faults := wrong_line_ends(line, start):
                batch.tail_faults = faults
            elif not reader.strict:
                batch.tail_faults.clear()  # It is probably still being written.
            break
        take(reader, line, start, batch.events, batch.faults)
        offset, taken = end, taken + 1
        if offset - began >= BATCH_BYTES or taken >= BATCH_RECORDS:
            batch.cursor, batch.done = cursor(offset), offset
            yield batch
            batch, began, taken = Batch(None), offset, 0
    batch.cursor = cursor(offset)
    yield batch


def read_file(path: str, reader: Reader, cursor: bytes | None, closed: bool = False) -> Iterator[Batch]:
    """Go on from `cursor` if the file is still the same generation, or else start over with `reader`.

    Nothing will be added to a file that is `closed`, so its last line counts even without a newline.
    """
    with open_records(path, 1 << 13 if cursor else 1 << 16) as file:
        limit = unpacked_limit(path)
        found = os.fstat(file.fileno())
        mark = msgspec.msgpack.decode(cursor, type=FileCursor) if cursor and not limit else None
        if mark and fits(file, mark, found):
            reader = reader.restore(mark.state)
        else:
            mark = None

        def checkpoint(offset: int) -> bytes | None:
            if limit:
                return None  # A compressed file cannot be entered in the middle.
            reached = mark_at(file, offset, found, msgspec.msgpack.encode(reader))
            file.seek(offset)
            return msgspec.msgpack.encode(reached)

        restarted = mark is None
        for batch in read_stream(file, reader, mark.offset if mark else 0, checkpoint, limit, closed):
            batch.restarted, restarted = restarted, False
            yield batch


def read_end(path: str, reader: Reader, size: int) -> list[Event]:
    """The events of the whole lines among the last `size` bytes."""
    events: list[Event] = []
    with open_regular(path) as file:
        offset = max(0, _size(file) - size)
        for start, _, line, _ in lines(file, offset):
            if start > offset or not offset:
                take(reader, line, start, events, [])
    return events


def lines_at(file: IO[bytes], offsets: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    for offset in offsets:
        file.seek(offset)
        if line := file.readline(MAX_LINE):
            yield offset, line
