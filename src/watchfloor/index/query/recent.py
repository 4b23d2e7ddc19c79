"""The sessions of one source that may be live. This is asked every few seconds, for as long as the console runs."""

from sqlite3 import Connection

import msgspec
from msgspec import Struct

from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.store.database import Database
from watchfloor.model.sessions import Summary

_MAX_SESSIONS = 5000
_MAX_FILES = 500
# A turn that is open is stored as `interrupted`, because the index does not know whether a process holds it.
# Only then can a subagent have a card.
_ACTIVE_SINCE = f"""
    SELECT id, rid, version, debt, held_debt
    FROM sessions
    WHERE source = :source
        AND listed
        AND last_at > :since
        AND (NOT subagent OR state = 'interrupted')
        AND (:with_stopped OR state NOT IN ('done', 'interrupted'))
    ORDER BY last_at DESC
    LIMIT {_MAX_SESSIONS}
"""
# The `+` keeps SQLite from walking through all the source's sessions, so that it looks each id up.
_WITH_IDS = """
    SELECT id, rid, version, debt, held_debt
    FROM sessions
    WHERE +source = :source
        AND listed
        AND id IN (SELECT value FROM json_each(:ids))
"""


class StoredSession(Struct):
    rid: int
    version: int
    debt: int
    held_debt: int
    summary: Summary
    files: list[str]
    """Those that it or its subagents edited last, the latest first."""


class RecentSessions:
    """Reads a source's sessions by their ids. A summary is decoded again only when its session has changed.

    It is for one thread at a time, and the summaries that it gives must not be changed.
    """

    def __init__(self, database: Database, source_id: int) -> None:
        self._database = database
        self._source_id = source_id
        self._decoded: dict[tuple[int, int], StoredSession] = {}
        """By rid and version."""
        self._used: dict[tuple[int, int], StoredSession] = {}
        """Those of them that were given since the last `forget_unused`."""

    def active_since(self, since: float, *, with_stopped: bool) -> dict[str, StoredSession]:
        """Those with a record after `since`. Unless `with_stopped`, none that is stored as done or interrupted."""
        return self._read(_ACTIVE_SINCE, {"source": self._source_id, "since": since, "with_stopped": with_stopped})

    def with_ids(self, ids: set[str]) -> dict[str, StoredSession]:
        """Those of these that the index has, however old they are."""
        if not ids:
            return {}
        return self._read(_WITH_IDS, {"source": self._source_id, "ids": msgspec.json.encode(ids).decode()})

    def forget_unused(self) -> None:
        """Let go of the summaries that were not asked for since the last call."""
        self._decoded = self._used
        self._used = {}

    def _read(self, query: str, parameters: dict[str, object]) -> dict[str, StoredSession]:
        sessions = {}
        with self._database.read() as connection:
            for session, rid, version, debt, held_debt in connection.execute(query, parameters).fetchall():
                stored = self._decoded.get((rid, version))
                if stored is None:
                    summary = _read_summary(connection, rid)
                    stored = StoredSession(rid, version, debt, held_debt, summary, _read_files(connection, rid))
                self._used[rid, version] = stored
                sessions[session] = stored
        return sessions


def _read_files(connection: Connection, rid: int) -> list[str]:
    query = f"SELECT path FROM files WHERE rid = ? ORDER BY last_at DESC, path LIMIT {_MAX_FILES}"
    return [path for (path,) in connection.execute(query, (rid,))]


def _read_summary(connection: Connection, rid: int) -> Summary:
    (encoded,) = connection.execute("SELECT summary FROM summaries WHERE rid = ?", (rid,)).fetchone()
    return decode_summary(encoded)
