"""The SQLite file, shared by threads and processes.

Nothing in it is precious. A file that is damaged is deleted and started again, and one that cannot be used, as on a
full disk, is left for an index in memory. Either way the transaction that met the fault raises `IndexLost`.
"""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import msgspec

from watchfloor.index.store import location, schema
from watchfloor.index.store.sql import fetch_value
from watchfloor.model.errors import explain

_BUSY_SECONDS = 30
_SHRINK_WAIT_MILLISECONDS = 200
_MAX_IDLE_READERS = 4
_REBUILDS_AT_OPENING = 2

# A crash of the machine may lose the last commits, which are then simply read again.
_SETTINGS = """
    PRAGMA synchronous = NORMAL;
    PRAGMA temp_store = MEMORY;
    PRAGMA journal_size_limit = 4000000;  -- bytes
    PRAGMA wal_autocheckpoint = 250;      -- pages
"""
_WORKER_SETTINGS = """
    PRAGMA cache_size = -4000;            -- KiB, which is what the minus means
    PRAGMA wal_autocheckpoint = 2000;     -- pages
"""

_DAMAGE_CODES = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_UNUSABLE_CODES = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_READONLY",
    "SQLITE_CANTOPEN",
    "SQLITE_PERM",
    "SQLITE_PROTOCOL",
    "SQLITE_BUSY",
)
"""Faults of the place where the file is kept. A new file there would fare no better."""


class IndexLost(Exception):
    """The index was replaced by an empty one. What was being done with it must start again."""


class _Damaged(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


class _Reader(NamedTuple):
    """A connection for reading, and the epoch in which it was opened."""

    connection: Connection
    epoch: int


class Database:
    """One process's connections to the index: one for writing, and as many for reading as there are readers."""

    def __init__(self, folder: Path | None, *, worker: bool = False) -> None:
        """Without a folder the index is in memory. A worker writes in bulk, and leaves repairs to its parent."""
        self.path = location.current(folder) if folder else None
        self.warning: str | None = None
        """What went wrong with the file, for the user."""
        self.epoch = 0
        """Counts the times that the content was lost."""
        self.checked = False
        """`check` has been called."""
        self.waiting = False
        """Another process is writing, and this one waits for its turn."""
        self._is_worker = worker
        self._write_lock = threading.RLock()
        self._idle_readers: list[_Reader] = []
        self._watch_lock = threading.Lock()
        self._open()

    def revision(self) -> object:
        """A value that stays the same only for as long as no process writes to the index."""
        if self.path is None:
            with self.read() as connection:
                return self.epoch, connection.total_changes
        # SQLite counts the commits of other connections, for each connection by itself. So it is always the same one.
        with self._watch_lock, suppress(sqlite3.Error):
            return self._watcher.epoch, fetch_value(self._watcher.connection, "PRAGMA data_version")
        return object()  # It equals no other. The read that follows meets the same fault, and deals with it.

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that commits at the end of the block, or leaves no trace if the block raises."""
        with self._write_lock:
            self.waiting = True
            try:
                with self._transaction(self._writer, "BEGIN IMMEDIATE", self.epoch) as connection:
                    self.waiting = False
                    yield connection
            finally:
                self.waiting = False

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view. Read no records inside it: a source may hang, and its errors are not the index's."""
        if self.path is None:
            # A database in memory belongs to a single connection.
            with self.write() as connection:
                yield connection
            return
        reader = self._take_reader()
        try:
            with self._transaction(reader.connection, "BEGIN", reader.epoch) as connection:
                yield connection
        finally:
            self._put_back(reader)

    def check(self) -> bool:
        """Read the whole file, and rebuild it if its structure is damaged. True if it was sound."""
        self.checked = True
        try:
            with self.read() as connection:
                if fetch_value(connection, "PRAGMA integrity_check(1)") != "ok":
                    raise _Damaged("it fails SQLite's check")
        except IndexLost:
            return False
        return True

    def is_to_blame(self, error: Exception) -> bool:
        """Whether damage explains an error that was met outside a transaction. If so, the index is rebuilt."""
        if not isinstance(error, msgspec.DecodeError | UnicodeDecodeError):
            return not self.check()
        with suppress(IndexLost), self.read():
            raise _Damaged(f"a stored value is garbled ({error})")
        return True

    def shrink_log(self) -> None:
        """After bulk writes SQLite's log is tens of megabytes long, and would stay so until the next write."""
        with self._write_lock, suppress(sqlite3.Error):
            # It waits for all readers, and is not worth holding writers up for.
            self._writer.execute(f"PRAGMA busy_timeout = {_SHRINK_WAIT_MILLISECONDS}")
            try:
                self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            finally:
                self._writer.execute(f"PRAGMA busy_timeout = {_BUSY_SECONDS * 1000}")

    def verify(self) -> None:
        """If another process has replaced or deleted the file, as `index --rebuild` does, open the new one."""
        if self._was_replaced():
            with self._write_lock:
                if self._was_replaced():  # It may have been another of our threads, which has opened it by now.
                    self._reopen()

    def rebuild(self) -> None:
        """Start again with an empty index."""
        with self._write_lock:
            self._start_again()
            self._reopen()

    def close(self) -> None:
        with self._write_lock:
            readers = self._idle_readers
            self._idle_readers = []
            connections = [reader.connection for reader in readers]
            if hasattr(self, "_writer"):  # The first opening may have failed before it had one.
                connections.append(self._writer)
            if hasattr(self, "_watcher"):
                connections.append(self._watcher.connection)
            for connection in connections:
                with self._watch_lock, suppress(sqlite3.Error):
                    connection.close()

    @contextmanager
    def _transaction(self, connection: Connection, begin: str, epoch: int) -> Iterator[Connection]:
        try:
            connection.execute(begin)
            yield connection
            connection.execute("COMMIT")
        except BaseException as error:
            with suppress(sqlite3.Error):
                connection.execute("ROLLBACK")
            if self._is_worker or not _is_fault_of_index(error):
                raise
            with self._write_lock:
                # Several threads may meet the same fault. Only the first one deals with it.
                if epoch == self.epoch:
                    self._give_up_file(error, may_rebuild=True)
                    self._reopen()
            raise IndexLost from error

    def _take_reader(self) -> _Reader:
        with suppress(IndexError):  # Another thread may take the last one at any moment.
            reader = self._idle_readers.pop()
            if reader.epoch == self.epoch:
                return reader
        self.verify()
        with suppress(sqlite3.Error):
            return _Reader(epoch=self.epoch, connection=self._connect())
        # Another thread may be replacing the file at this moment. It holds the lock until the new one is there.
        with self._write_lock:
            return _Reader(epoch=self.epoch, connection=self._connect())

    def _put_back(self, reader: _Reader) -> None:
        if reader.epoch == self.epoch and len(self._idle_readers) < _MAX_IDLE_READERS:
            self._idle_readers.append(reader)
        else:
            reader.connection.close()

    def _connect(self) -> Connection:
        connection = sqlite3.connect(
            self.path or ":memory:",
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        try:
            connection.executescript(_SETTINGS)
        except sqlite3.Error:
            connection.close()  # On Windows it would keep a damaged file from being deleted.
            raise
        return connection

    def _open(self, rebuilds_left: int = _REBUILDS_AT_OPENING) -> None:
        try:
            if self.path:
                self.path = location.current(self.path.parent)
                location.create(self.path)
                location.delete_older(self.path)
                self._inode = self.path.stat().st_ino
            self._writer = self._connect()
            schema.prepare(self._writer)
            if self._is_worker:
                self._writer.executescript(_WORKER_SETTINGS)
            else:
                self._watcher = _Reader(epoch=self.epoch, connection=self._connect())
        except (OSError, sqlite3.DatabaseError) as error:
            if self._is_worker or not self.path:
                raise
            self._give_up_file(error, may_rebuild=rebuilds_left > 0)
            self._open(rebuilds_left - 1)

    def _reopen(self) -> None:
        self.close()
        self.epoch += 1
        self._open()

    def _was_replaced(self) -> bool:
        if self.path is None:
            return False
        try:
            return os.stat(location.current(self.path.parent)).st_ino != self._inode
        except OSError:
            return True

    def _give_up_file(self, error: BaseException, *, may_rebuild: bool) -> None:
        """Delete the file if a new one would help. Otherwise make the next opening one in memory."""
        place_is_unusable = isinstance(error, OSError) or _has_code(error, _UNUSABLE_CODES)
        if may_rebuild and not place_is_unusable:
            with suppress(OSError):
                self._start_again()
                self.warning = f"The index at {self.path} was rebuilt: {error}."
                return
        self.warning = f"The index cannot be kept at {self.path} ({explain(error)}), so it is held in memory."
        self.path = None

    def _start_again(self) -> None:
        self.close()
        if self.path:
            location.start_again(self.path)


def _is_fault_of_index(error: BaseException) -> bool:
    """Whether an error in a transaction comes from the file, and not from the code that used it."""
    if _has_code(error, _DAMAGE_CODES + _UNUSABLE_CODES):
        return True
    if isinstance(error, msgspec.DecodeError | UnicodeDecodeError):
        return True  # A stored summary or fold is garbled.
    # SQLite's own check does not look at whether a text is UTF-8.
    return str(error).startswith(("no such table", "Could not decode to UTF-8"))


def _has_code(error: BaseException, codes: tuple[str, ...]) -> bool:
    # An extended code starts with its primary one: SQLITE_IOERR_WRITE is an SQLITE_IOERR.
    name: str = getattr(error, "sqlite_errorname", "")
    return name.startswith(codes)
