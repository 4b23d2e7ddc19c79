"""The connection to OpenCode's database, and the queries about its sessions. Each version queries its own messages.

The file also holds credentials, so a connection can read only the tables that we need. Columns are not trusted to
hold the types that OpenCode declares for them, since SQLite does not enforce those.
"""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import msgspec

from watchfloor.sources.io.sqlite import read_only_database

_READABLE_TABLES = frozenset(
    "session message part session_v2 session_message session_part event_sequence migration".split()
)
_OTHER_TABLES = frozenset(
    "__drizzle_migrations account account_state blob blob_ref control_account credential data_migration event "
    "instruction_blob instruction_entry instruction_state job kv permission project project_directory schedule "
    "session_context_epoch session_entry session_inbox session_input session_pending session_share todo workspace "
    "worktree".split()
)
"""All others that OpenCode has had up to 2.2.5. None of them holds a session that the first do not."""

# The upgrade copies each session into `session_v2`, and leaves the old row. One that is deleted afterwards loses its
# new row and its event number. An old row that has a number and no new row was made by OpenCode 1, run again.
_NOT_COPIED = "id NOT IN (SELECT id FROM session_v2) AND id IN (SELECT aggregate_id FROM event_sequence)"


class Listed(NamedTuple):
    id: str
    time_updated: object
    table: str
    """`session` or `session_v2`."""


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

    @cached_property
    def tables(self) -> set[str]:
        query = r"SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'"
        return {name for (name,) in self.connection.execute(query)}

    def unknown_tables(self) -> list[str]:
        """Their names. They may hold logins, so not even their rows are counted."""
        return sorted(self.tables - _READABLE_TABLES - _OTHER_TABLES)

    def generation(self) -> str:
        """Changes when the file is replaced or vacuumed, either of which may give every row a new rowid."""
        inode = os.stat(self.path).st_ino
        (schema_version,) = self.connection.execute("PRAGMA schema_version").fetchone()
        return f"{inode}.{schema_version}"

    def event_numbers(self) -> dict[str, object]:
        """The number of each session's latest event. Empty if the database keeps none."""
        if "event_sequence" not in self.tables:
            return {}
        # As one value, thousands of them are read far faster than as rows.
        query = "SELECT json_group_object(aggregate_id, seq) FROM event_sequence"
        (numbers,) = self.connection.execute(query).fetchone()
        return msgspec.json.decode(numbers, type=dict[str, object])

    def last_change(self, session: Listed) -> list[object]:
        """When the session's messages and parts last changed. Its own `time_updated` can lag."""
        tables = ["message", "part"] if session.table == "session" else ["session_message"]
        queries = [f"SELECT max(time_updated) FROM {table} WHERE session_id = ?" for table in tables]
        return [self.connection.execute(query, (session.id,)).fetchone() for query in queries]

    def all_sessions(self) -> list[Listed]:
        """Each session once, whichever version wrote it."""
        return [Listed(*row) for row in self.connection.execute(self._all_sessions)]

    def sessions(self, ids: Iterable[str]) -> list[Listed]:
        """The same for some sessions. One that has no row is left out."""
        query = f"SELECT * FROM ({self._all_sessions}) WHERE id = ?"
        return [Listed(*row) for id in ids for row in self.connection.execute(query, (id,))]

    @cached_property
    def _all_sessions(self) -> str:
        old = "SELECT id, time_updated, 'session' FROM session"
        new = "SELECT id, time_updated, 'session_v2' FROM session_v2"
        if "session_v2" not in self.tables:
            return old
        if "session" not in self.tables:
            return new
        return f"{new} UNION ALL {old} WHERE {_NOT_COPIED}"

    def columns_of(self, session: Listed) -> dict[str, object]:
        """The session's row by the names of its columns, which differ from release to release."""
        found = self.connection.execute(f"SELECT * FROM {session.table} WHERE id = ?", (session.id,))
        names = [name for name, *_ in found.description]
        return dict(zip(names, found.fetchone(), strict=True))
