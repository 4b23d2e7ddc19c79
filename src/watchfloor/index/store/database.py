"""The SQLite file, shared by threads and processes, and rebuilt or abandoned when it fails."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path

import msgspec

from watchfloor.model.errors import explain

VERSION = 3
"""Raise it whenever the schema, a reader or a rule changes what the index would hold."""
SHIFT = 28
POSITION = (1 << SHIFT) - 1
_BUSY_SECONDS = 30
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_UNUSABLE = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_READONLY",
    "SQLITE_CANTOPEN",
    "SQLITE_PERM",
    "SQLITE_PROTOCOL",
    "SQLITE_BUSY",
)
Connection = sqlite3.Connection


class IndexLost(Exception):
    """The index was replaced by an empty one. What was being done with it must start again."""


class _Damaged(sqlite3.DatabaseError):
    sqlite_errorname = "SQLITE_CORRUPT"


def span(rid: int, after: int = -1) -> tuple[int, int]:
    """The first and last id of a session's rows past a position."""
    return (rid << SHIFT) + after + 1, (rid << SHIFT) + POSITION


def insert(connection: Connection, table: str, values: str, shared: int, rows: Sequence[Sequence[object]]) -> None:
    """Add rows in bulk. `values` is the SQL of one row, and starts with `?1`, which stands for `shared`."""
    start = 0
    # Few sizes, so that each statement is prepared once.
    for size in (64, 8, 1):
        while len(rows) - start >= size:
            bound = [shared, *chain.from_iterable(rows[start : start + size])]
            connection.execute(_inserting(table, values, size), bound)
            start += size


@cache
def _inserting(table: str, values: str, size: int) -> str:
    # A failure undoes the whole transaction anyway. Saying OR FAIL spares SQLite a journal for each statement.
    return f"INSERT OR FAIL INTO {table} VALUES {', '.join([f'({values})'] * size)}"


class Database:
    def __init__(self, folder: Path | None, *, worker: bool = False) -> None:
        """In memory without a folder. A worker writes in bulk, and leaves repairs to its parent."""
        self.path = folder / "index.sqlite" if folder else None
        self.warning: str | None = None
        self.epoch = 0
        """Counts the times that the content was lost."""
        self.checked = False
        self.waiting = False
        """Another process is writing, and this one waits for its turn."""
        self._heals = not worker
        self._writing = threading.RLock()
        self._idle: list[tuple[int, Connection]] = []
        self._open()

    def _connect(self) -> Connection:
        connection = sqlite3.connect(
            self.path or ":memory:",
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=256,
        )
        connection.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 4000000;"
            "PRAGMA wal_autocheckpoint = 250"
        )
        return connection

    def _open(self, attempts: int = 2) -> None:
        try:
            if self.path:
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                if not self.path.exists():
                    # Closing a descriptor drops this process's locks, so only a file that is new is touched.
                    self.path.touch(0o600)
                self._inode = self.path.stat().st_ino
            self._writer = self._connect()
            self._prepare(self._writer)
            if not self._heals:
                self._writer.executescript("PRAGMA cache_size = -16000; PRAGMA wal_autocheckpoint = 2000")
        except (OSError, sqlite3.DatabaseError) as error:
            if not self._heals or not self.path:
                raise
            self._give_up(error, attempts > 0)
            self._open(attempts - 1)

    def _prepare(self, connection: Connection) -> None:
        if connection.execute("PRAGMA user_version").fetchone()[0] == VERSION:
            return
        connection.execute("PRAGMA page_size = 16384")
        for _ in range(100):
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                # This one statement does not wait for another process that is creating the file too.
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
                time.sleep(0.02)
        connection.execute("BEGIN IMMEDIATE")
        if connection.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone():
                connection.close()
                raise sqlite3.DatabaseError("it was made by another version")
            for statement in Path(__file__).with_name("schema.sql").read_text("utf-8").split(";\n"):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {VERSION}")
        connection.execute("COMMIT")

    def _give_up(self, error: Exception, may_rebuild: bool) -> None:
        if may_rebuild and not isinstance(error, OSError) and not _named(error, _UNUSABLE):
            with suppress(OSError):
                self._delete()
                self.warning = f"The index at {self.path} was rebuilt: {error}."
                return
        self.warning = f"The index cannot be kept at {self.path} ({explain(error)}), so it is held in memory."
        self.path = None

    def _delete(self) -> None:
        for suffix in ("-wal", "-shm", "") if self.path else ():
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _reopen(self) -> None:
        self.close()
        self.epoch += 1
        self._open()

    def rebuild(self) -> None:
        with self._writing:
            self.close()
            self._delete()
            self._reopen()

    def check(self) -> bool:
        """Read the whole file, and rebuild it if its structure is damaged. True if it was sound."""
        self.checked = True
        try:
            with self.read() as connection:
                if connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                    raise _Damaged("it fails SQLite's check")
        except IndexLost:
            return False
        return True

    def verify(self) -> None:
        """Follow another process that has replaced the file."""
        try:
            replaced = self.path is not None and os.stat(self.path).st_ino != self._inode
        except OSError:
            replaced = True
        if replaced:
            with self._writing:
                self._reopen()

    def close(self) -> None:
        with self._writing:
            idle, self._idle = self._idle, []
            for connection in (*(connection for _, connection in idle), self._writer):
                with suppress(sqlite3.Error):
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
            broken = _named(error, _DAMAGE + _UNUSABLE) or isinstance(error, msgspec.DecodeError)
            if not self._heals or not (broken or "no such table" in str(error)[:20]):
                raise
            assert isinstance(error, Exception)
            with self._writing:
                if epoch == self.epoch:
                    self._give_up(error, True)
                    self._reopen()
            raise IndexLost from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._writing:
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
            with self.write() as connection:
                yield connection
            return
        try:
            epoch, connection = self._idle.pop()
        except IndexError:
            epoch = -1
        if epoch != self.epoch:
            self.verify()
            epoch, connection = self.epoch, self._connect()
        try:
            with self._transaction(connection, "BEGIN", epoch):
                yield connection
        finally:
            if epoch == self.epoch and len(self._idle) < 4:
                self._idle.append((epoch, connection))
            else:
                connection.close()


def _named(error: BaseException, names: tuple[str, ...]) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(names)
