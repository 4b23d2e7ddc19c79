"""Reading JSON lines from files that grow, shrink, get replaced and end in mid-line.

`read_file` is the way in. It checks that a `FileCursor` still fits, splits the rest of the file with `lines`, and
has `take` pass each line to a `Reader`. Those last two run for every line of every transcript, so they are written
to make as few calls and objects as they can.
"""

import errno
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from typing import IO, Any, ClassVar, Self, cast
from zlib import crc32

import msgspec
from msgspec import Struct

from watchfloor.model.errors import TooLarge
from watchfloor.model.events import Event, Fault
from watchfloor.model.patterns import lazy_pattern
from watchfloor.sources.base import Batch
from watchfloor.sources.io.repair import whole_records
from watchfloor.system.files import open_without_waiting

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

_MIB = 1 << 20

# Limits in bytes, so that no file can use up the memory or the time.
MAX_LINE = 64 * _MIB
_MAX_SMALL_FILE = 16 * _MIB
# A compressed file may unpack to a multiple of its size, which is kept between these two.
_UNPACKED_RATIO = 500
_LOWEST_UNPACKED_LIMIT = 4 * MAX_LINE
_HIGHEST_UNPACKED_LIMIT = 8192 * _MIB
# It may have a line for each of its bytes, or this many. 1.6 kB can unpack to 50 million empty lines.
_LOWEST_LINES_LIMIT = 200_000
# Decoded, each `{},` takes 25 times its own size. Only a long line can have so many.
_MAX_VALUES = 1_000_000
_JSON_STRING = lazy_pattern(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)

# A batch ends when it reaches either.
BATCH_BYTES = 4 * _MIB
BATCH_RECORDS = 20_000

_SMALL_BUFFER_BYTES = 8 << 10
_LARGE_BUFFER_BYTES = 64 << 10
_CHECKSUM_BYTES = 4096

BOM = b"\xef\xbb\xbf"
CR_ALONE = "its lines end in CR alone; save the file with LF or CRLF"
_NEWLINE = ord("\n")
_MAX_REASON_LENGTH = 200

# Records that are glued together share a locator, so each gets a range of parts of its own.
_PARTS_PER_RECORD = 1024
# These have no row to find again. They take no number, so a reader may give or omit them without moving the others.
_KINDS_WITHOUT_PART = ("facts", "usage", "todos", "rewind")
_NO_PART = -1


class Reader(Struct):
    """Turns the lines of one feed into events. A subclass writes `parse`.

    It is a `msgspec.Struct`. Its fields are its memory from line to line, and are saved with the cursor. Each needs a
    default and a type that msgspec can encode.
    """

    strict: ClassVar[bool] = False
    """No damaged line is repaired, and a damaged last line is a fault even without its newline."""

    def parse(self, line: bytes) -> list[Event]:
        """The events of one line, which is never blank. Raise ValueError if it is unreadable, before changing a field.

        A new reader, given only this line, must yield the same rows in the same order: that is how a row's
        text is found again. The events' `locator` and `part` are set afterwards.
        """
        raise NotImplementedError

    @classmethod
    def restore(cls, state: bytes) -> Self:
        """The reader whose fields were saved as `state`, in MessagePack."""
        return msgspec.msgpack.decode(state, type=cls)


# Opening files


def open_regular(path: str | os.PathLike[str], buffer: int = _SMALL_BUFFER_BYTES) -> IO[bytes]:
    """Open for reading, refusing a FIFO or a device instead of waiting on it."""
    descriptor = open_without_waiting(path)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(errno.EINVAL, "Not a regular file", os.fspath(path))
    return open(descriptor, "rb", buffering=buffer)


class _Unpacked(zstd.ZstdFile):
    """It closes the file that it is given, which its base class does only for one that it has opened itself."""

    def __init__(self, packed: IO[bytes]) -> None:
        self._packed = packed
        super().__init__(packed)

    def close(self) -> None:
        with self._packed:
            super().close()


def open_records(path: str, buffer: int = _SMALL_BUFFER_BYTES) -> IO[bytes]:
    """Open for reading. A compressed file gives its unpacked bytes."""
    if is_compressed(path):
        return cast(IO[bytes], _Unpacked(open_regular(path)))
    return open_regular(path, buffer)


def is_compressed(path: str) -> bool:
    return path.endswith(".zst")


def unpacked_limit(path: str) -> int | None:
    """How many bytes a compressed file may unpack to. None for a plain file."""
    if not is_compressed(path):
        return None
    limit = max(_UNPACKED_RATIO * os.path.getsize(path), _LOWEST_UNPACKED_LIMIT)
    return min(limit, _HIGHEST_UNPACKED_LIMIT)


def small_file(path: str | os.PathLike[str]) -> bytes:
    """The bytes of a heartbeat or the like. One that cannot be read is empty, since it may be in mid-replacement."""
    path = os.fspath(path)
    try:
        with open_records(path, buffer=0) as file:
            if is_compressed(path):
                return file.read(_MAX_SMALL_FILE)
            # An unbuffered read allocates all that it is asked for.
            return file.read(min(_size(file), _MAX_SMALL_FILE))
    except (OSError, EOFError, zstd.ZstdError):
        return b""


def _size(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def json_object(data: bytes) -> dict[str, Any]:
    """The JSON object in `data`, or an empty one if it holds anything else."""
    try:
        value = msgspec.json.decode(data.removeprefix(BOM))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


# Splitting a file into lines


def lines(file: IO[bytes], offset: int, limit: int | None = None) -> Iterator[tuple[int, int, bytes | None, bool]]:
    """Yield `start, end, line, finished` for each line from `offset` on.

    `line` is None if it is too long to hold. `finished` says whether its newline has come; only the last can lack one.
    Raises TooLarge on passing `limit` bytes, which is for a compressed file, or on far too many lines in such a file.
    """
    lines_left = max(_LOWEST_LINES_LIMIT, _size(file)) if limit else 0
    file.seek(offset)
    while line := file.readline(MAX_LINE):
        start = offset
        offset += len(line)
        if line[-1] == _NEWLINE and not limit:  # Nearly every line leaves here.
            yield start, offset, line, True
            continue

        finished = line[-1] == _NEWLINE
        too_long = not finished and len(line) >= MAX_LINE
        if too_long:
            offset, finished = _skip_rest_of_line(file, offset, limit)
        _check_limit(offset, limit)
        lines_left -= 1
        if limit and lines_left < 0:
            raise TooLarge("unpacks to more lines than it has bytes")
        yield start, offset, None if too_long else line, finished
        if not finished:
            return  # What is written from now on is the rest of this line, not a new one.


def _skip_rest_of_line(file: IO[bytes], offset: int, limit: int | None) -> tuple[int, bool]:
    """Read on in small pieces. Gives the offset reached, and whether a newline was found."""
    while piece := file.readline(_MIB):
        offset += len(piece)
        _check_limit(offset, limit)
        if piece[-1] == _NEWLINE:
            return offset, True
    return offset, False


def _check_limit(offset: int, limit: int | None) -> None:
    if limit and offset > limit:
        raise TooLarge(f"unpacks to more than {limit // _MIB} MiB")


def lines_at(file: IO[bytes], offsets: Sequence[int]) -> Iterator[tuple[int, bytes]]:
    """Each offset with the line that starts there. One that is past the end is left out."""
    for offset in offsets:
        file.seek(offset)
        if line := file.readline(MAX_LINE):
            yield offset, line


def line_numbers(path: str, offsets: Iterable[int]) -> dict[int, int]:
    """The number of the line at each offset, counted from 1. It reads the file as far as the last."""
    numbers = {}
    number = 1
    with open_records(path) as file:
        for offset in sorted(offsets):
            while piece := file.read(min(offset - file.tell(), _MIB)):
                number += piece.count(b"\n")
            numbers[offset] = number
    return numbers


def wrong_line_ends(unfinished: bytes | None, locator: int) -> list[Fault]:
    """The fault of a file whose lines end in CR alone, which looks like one line that is never finished."""
    if unfinished and b"}\r{" in unfinished:
        return [Fault(locator, CR_ALONE)]
    return []


# Turning a line into events


def take(reader: Reader, line: bytes | None, locator: int, events: list[Event], faults: list[Fault]) -> None:
    """Add one line's events to `events`. If it is damaged, add why to `faults`, and the events that can be saved."""
    if line is None:
        faults.append(Fault(locator, f"longer than {MAX_LINE // _MIB} MiB"))
        return
    if len(line) > _MAX_VALUES and _has_too_many_values(line):
        faults.append(Fault(locator, f"more than {_MAX_VALUES:,} values"))
        return
    if line[:1] != b"{":
        # A file that was saved on Windows may start with a byte order mark, and have blank lines.
        line = line.removeprefix(BOM)
        if not line.strip(b" \t\r\n"):
            return
    try:
        if found := reader.parse(line):
            number(found, locator, 0, events)
    except (ValueError, RecursionError) as error:
        # A ValidationError is about sound JSON of the wrong shape, which no repair would change.
        misshapen = isinstance(error, msgspec.ValidationError)
        repaired = not (reader.strict or misshapen) and _take_repaired(reader, line, locator, events)
        faults.append(Fault(locator, _reason(error), repaired, misshapen))


def _has_too_many_values(line: bytes) -> bool:
    """Commas tell how many there are, but a long output of a command has its own within a string."""
    if line.count(b",") <= _MAX_VALUES:
        return False
    without_strings, strings = _JSON_STRING.subn(b"", line, count=_MAX_VALUES)
    return strings == _MAX_VALUES or without_strings.count(b",") > _MAX_VALUES


def _take_repaired(reader: Reader, line: bytes, locator: int, events: list[Event]) -> bool:
    """Add the events of the whole records in a damaged line. Gives whether any record could be read."""
    repaired = False
    for index, record in enumerate(whole_records(line)):
        try:
            found = reader.parse(record)
        except (ValueError, RecursionError):
            continue
        number(found, locator, index * _PARTS_PER_RECORD, events)
        repaired = True
    return repaired


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "nested too deeply"
    if isinstance(error, UnicodeError):
        return "not valid UTF-8"
    return str(error)[:_MAX_REASON_LENGTH]


def number(found: list[Event], locator: int, part: int, events: list[Event]) -> None:
    """Give one record's events their `locator` and their parts, counting from `part`, and add them to `events`."""
    for event in found:
        event.locator = locator
        if event.kind in _KINDS_WITHOUT_PART:
            event.part = _NO_PART
        else:
            event.part = part
            part += 1
    events += found


def reread(reader: Reader, record: bytes) -> list[Event]:
    """The events of one record, with the same parts that they got when the file was read."""
    events: list[Event] = []
    take(reader, record, 0, events, [])
    return events


# Going on from where the last read ended


class FileCursor(Struct, array_like=True):
    """A place in one generation of a file, with what is needed to notice that the file has been replaced."""

    offset: int
    checksum: int
    """Of the file's first bytes, and of those just before `offset`."""
    size: int
    modified: int
    """In nanoseconds."""
    inode: int
    state: bytes
    """The reader's memory at `offset`."""


def cursor_at(file: IO[bytes], offset: int, found: os.stat_result, state: bytes = b"") -> FileCursor:
    """The cursor for `offset` in a file whose status is `found`. It moves the file's position."""
    # Windows' file ids can be too large for MessagePack.
    inode = found.st_ino % 2**63
    return FileCursor(offset, _checksum(file, offset), found.st_size, found.st_mtime_ns, inode, state)


def fits(file: IO[bytes], saved: FileCursor, found: os.stat_result) -> bool:
    """Whether the file has at most been appended to since `saved` was made. It moves the file's position."""
    now = cursor_at(file, saved.offset, found)
    if now.inode != saved.inode or now.checksum != saved.checksum:
        return False
    if now.size == saved.size:
        # A file that was written to without growing was rewritten, perhaps where no checksum looks.
        return now.modified == saved.modified
    return now.size > saved.size


def _checksum(file: IO[bytes], offset: int) -> int:
    length = min(offset, _CHECKSUM_BYTES)
    file.seek(0)
    head = file.read(length)
    file.seek(offset - length)
    return crc32(file.read(length), crc32(head))


def read_file(path: str, reader: Reader, cursor: bytes | None, closed: bool = False) -> Iterator[Batch]:
    """Go on from `cursor` if the file is still the same generation, or else start over with `reader`.

    Nothing will be added to a file that is `closed`, so its last line counts even without a newline.
    """
    # With a cursor there are usually only a few new lines, and a large buffer would be filled for nothing.
    buffer = _SMALL_BUFFER_BYTES if cursor else _LARGE_BUFFER_BYTES
    with open_records(path, buffer) as file:
        limit = unpacked_limit(path)
        found = os.fstat(file.fileno())
        resumable = not is_compressed(path)  # A compressed file cannot be entered in the middle.

        start = 0
        restarted = True
        if cursor and resumable:
            saved = msgspec.msgpack.decode(cursor, type=FileCursor)
            if fits(file, saved, found):
                reader = reader.restore(saved.state)
                start = saved.offset
                restarted = False

        def encoded_cursor(offset: int) -> bytes | None:
            if not resumable:
                return None
            reached = cursor_at(file, offset, found, msgspec.msgpack.encode(reader))
            file.seek(offset)
            return msgspec.msgpack.encode(reached)

        for batch in read_stream(file, reader, start, encoded_cursor, limit, closed):
            batch.restarted = restarted
            restarted = False
            yield batch


def read_stream(
    file: IO[bytes],
    reader: Reader,
    offset: int,
    cursor: Callable[[int], bytes | None],
    limit: int | None = None,
    closed: bool = False,
) -> Iterator[Batch]:
    """One batch or more, from `offset` to the end. `cursor` is given the offset at each batch's end."""
    batch = Batch(None)
    full_at = offset + BATCH_BYTES
    records = 0
    for start, end, line, finished in lines(file, offset, limit):
        if not finished and not closed:
            _take_unfinished(reader, line, start, batch)
            break
        take(reader, line, start, batch.events, batch.faults)
        offset = end
        records += 1
        if offset >= full_at or records >= BATCH_RECORDS:
            batch.cursor = cursor(offset)
            batch.done = offset
            yield batch
            batch = Batch(None)
            full_at = offset + BATCH_BYTES
            records = 0
    batch.cursor = cursor(offset)
    yield batch


def _take_unfinished(reader: Reader, line: bytes | None, locator: int, batch: Batch) -> None:
    """A last line without its newline goes in the tail. It will be read again, so the reader must not remember it."""
    take(deepcopy(reader), line, locator, batch.tail, batch.tail_faults)
    if faults := wrong_line_ends(line, locator):
        batch.tail_faults = faults
    elif batch.tail_faults and not reader.strict:
        batch.tail_faults.clear()  # It is probably still being written.
        batch.cut_off = locator


def read_end(path: str, reader: Reader, size: int) -> list[Event]:
    """The events of the whole lines among the last `size` bytes of a plain file."""
    events: list[Event] = []
    with open_regular(path) as file:
        offset = max(0, _size(file) - size)
        remaining = lines(file, offset)
        if offset > 0:
            next(remaining, None)  # The first is only the end of a line.
        for start, _, line, _ in remaining:
            take(reader, line, start, events, [])
    return events
