"""The connection to OpenCode's database, and every query that is made of it.

The file also holds credentials. An authoriser lets a connection read the four tables that we need, and no others.
Columns are not trusted to hold the types that OpenCode declares for them, since SQLite does not enforce those.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

import msgspec

from watchfloor.model.values import string
from watchfloor.sources.io import lines
from watchfloor.sources.io.sqlite import read_only_database

Table = Literal["message", "part"]
"""The tables whose rows are records."""

_READABLE_TABLES = ("session", "message", "part", "event_sequence")


class SessionRow(NamedTuple):
    parent_id: object = None
    directory: object = None
    title: object = None
    version: object = None
    time_created: object = None


class MessageRow(NamedTuple):
    rowid: int
    id: object
    time_created: object
    data: bytes | None


class MessagePlace(NamedTuple):
    """Where a message stands."""

    rowid: int | None
    """None if it has been deleted."""
    number: int
    """How many of the session's own messages there are up to and including it."""


@contextmanager
def connect(path: str) -> Iterator["Database"]:
    """The database as it is at one moment, read-only. Raises Unavailable for any error of SQLite's."""
    with read_only_database(path, _READABLE_TABLES) as connection:
        yield Database(path, connection)


class Database:
    """The queries, on a connection from `connect`. Times are in milliseconds."""

    def __init__(self, path: str, connection: sqlite3.Connection) -> None:
        self.path = path
        self.connection = connection

    def generation(self) -> str:
        """Changes when the file is replaced or vacuumed, either of which may give every row a new rowid."""
        inode = os.stat(self.path).st_ino
        (schema_version,) = self.connection.execute("PRAGMA schema_version").fetchone()
        return f"{inode}.{schema_version}"

    def event_numbers(self) -> dict[str, object]:
        """The number of each session's latest event. Empty if the database keeps none."""
        if not self.connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'event_sequence'").fetchone():
            return {}
        # As one value, thousands of them are read far faster than as rows.
        query = "SELECT json_group_object(aggregate_id, seq) FROM event_sequence"
        (numbers,) = self.connection.execute(query).fetchone()
        return msgspec.json.decode(numbers, type=dict[str, object])

    def last_change(self, session: str) -> object:
        """When a message or part of the session last changed. The session's own `time_updated` can lag."""
        query = """
            SELECT max(
                coalesce((SELECT max(time_updated) FROM message WHERE session_id = :session), 0),
                coalesce((SELECT max(time_updated) FROM part WHERE session_id = :session), 0)
            )
        """
        (changed_at,) = self.connection.execute(query, {"session": session}).fetchone()
        return changed_at

    def all_update_times(self) -> list[tuple[str, object]]:
        """Each session's id with its `time_updated`."""
        return self.connection.execute("SELECT id, time_updated FROM session").fetchall()

    def update_times(self, sessions: Iterable[str]) -> list[tuple[str, object]]:
        """The same for some sessions. One that has no row is left out."""
        query = "SELECT id, time_updated FROM session WHERE id = ?"
        rows = [self.connection.execute(query, (session,)).fetchone() for session in sessions]
        return [row for row in rows if row]

    def session(self, session: str) -> SessionRow:
        """The session's row, with every field None if it has been deleted."""
        query = "SELECT parent_id, directory, title, version, time_created FROM session WHERE id = ?"
        row = self.connection.execute(query, (session,)).fetchone()
        return SessionRow(*row) if row else SessionRow()

    def reverted_message(self, session: str) -> str:
        """The message that `/undo` has gone back to, until the next prompt deletes it. Empty if there is none."""
        # Older databases lack the column.
        found = self.connection.execute("SELECT * FROM session WHERE id = ?", (session,))
        names = [name for name, *_ in found.description]
        row = dict(zip(names, found.fetchone() or (), strict=False))
        revert = lines.json_object(string(row.get("revert")).encode())
        return string(revert.get("messageID"))

    def message_place(self, session: str, *, own_since: object, created: object, message: object) -> MessagePlace:
        """Where the message with this time and id stands. Messages older than `own_since` are not counted."""
        query = """
            SELECT (SELECT rowid FROM message WHERE id = :message), count(*)
            FROM message
            WHERE session_id = :session
                AND time_created >= :own_since
                AND (time_created, id) <= (:created, :message)
        """
        values = {"session": session, "own_since": own_since, "created": created, "message": message}
        return MessagePlace(*self.connection.execute(query, values).fetchone())

    def messages_after(self, session: str, *, created: object, message: object) -> list[MessageRow]:
        """The session's messages that follow this time and id, in order."""
        query = """
            SELECT rowid, id, time_created, CAST(data AS BLOB)
            FROM message
            WHERE session_id = ? AND (time_created, id) > (?, ?)
            ORDER BY time_created, id
        """
        return [MessageRow(*row) for row in self.connection.execute(query, (session, created, message))]

    def parts(self, message: object) -> Iterator[tuple[int, bytes | None]]:
        """The rowid and the data of each of a message's parts, in order."""
        query = "SELECT rowid, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
        return self.connection.execute(query, (message,))

    def data_at(self, table: Table, rowid: int, session: str) -> Iterator[bytes]:
        """The data of one row, or nothing if that rowid is no longer the session's."""
        query = f"SELECT CAST(data AS BLOB) FROM {table} WHERE rowid = ? AND session_id = ?"
        for (data,) in self.connection.execute(query, (rowid, session)):
            yield data
