"""Going on in a compressed file from where an earlier read of it stopped.

Such a file can only be unpacked from its start. An export reads it a page at a time, and would unpack all that lies
before each page again.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple

from watchfloor.sources.io.lines import is_compressed, open_records

_KEPT = 3
"""An export goes through each page twice, and a page may reach into the next."""
_WORTH_KEEPING_BYTES = 4 << 20


class _Version(NamedTuple):
    path: str
    inode: int
    size: int
    modified: int


class _Bookmark(NamedTuple):
    version: _Version
    file: IO[bytes]


_bookmarks: list[_Bookmark] = []
_lock = threading.Lock()


@contextmanager
def open_before(path: str, offset: int) -> Iterator[IO[bytes]]:
    """As `open_records`, but the file may stand anywhere up to `offset`."""
    if not is_compressed(path):
        with open_records(path) as file:
            yield file
        return
    found = os.stat(path)
    version = _Version(path, found.st_ino, found.st_size, found.st_mtime_ns)
    file = _take(version, offset) or open_records(path)
    try:
        yield file
    except BaseException:
        file.close()
        raise
    _keep(_Bookmark(version, file))


def _take(version: _Version, offset: int) -> IO[bytes] | None:
    with _lock:
        fitting = [each for each in _bookmarks if each.version == version and each.file.tell() <= offset]
        if not fitting:
            return None
        nearest = max(fitting, key=lambda each: each.file.tell())
        _bookmarks.remove(nearest)
        return nearest.file


def _keep(bookmark: _Bookmark) -> None:
    if bookmark.file.tell() < _WORTH_KEEPING_BYTES:
        bookmark.file.close()
        return
    with _lock:
        _bookmarks.append(bookmark)
        if len(_bookmarks) > _KEPT:
            _bookmarks.pop(0).file.close()
