"""The rows of one session in `session_message`."""

import msgspec

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event, Fault
from watchfloor.model.values import string
from watchfloor.sources.agents.opencode.database import Database
from watchfloor.sources.agents.opencode.messages import MessagePlace, MessageRow, Order, ReadMessage, locator_of
from watchfloor.sources.agents.opencode.v2.reader import MessageReader
from watchfloor.sources.io.lines import take

RECORD_START = b'{"session_message":'
"""Tells a record of this version from one of the first."""


class NewMessages:
    """They are ordered by `seq`."""

    def __init__(self, database: Database, session: str) -> None:
        self._database = database
        self._connection = database.connection
        self._session = session

    def after(self, order: Order) -> list[MessageRow]:
        query = "SELECT rowid, id, time_created, seq FROM session_message WHERE session_id = ? AND seq > ? ORDER BY seq"
        (last_seq,) = order or (-1,)
        rows = self._connection.execute(query, (self._session, last_seq))
        return [MessageRow("session_message", rowid, id, created, (seq,)) for rowid, id, created, seq in rows]

    def place(self, order: Order) -> MessagePlace:
        query = """
            SELECT (SELECT rowid FROM session_message WHERE session_id = ?1 AND seq = ?2), count(*)
            FROM session_message
            WHERE session_id = ?1 AND seq <= ?2
        """
        return MessagePlace(*self._connection.execute(query, (self._session, *order)).fetchone())

    def read(self, row: MessageRow) -> ReadMessage:
        reader = MessageReader()
        events: list[Event] = []
        faults: list[Fault] = []
        record = record_at(self._database, row.rowid, self._session)
        take(reader, record, locator_of("session_message", row.rowid), events, faults)
        for event in events:
            event.at = event.at or from_millis(row.time_created)
            if event.kind == "prompt":
                event.anchor = string(row.id)
        return ReadMessage(events, faults, reader.complete)


def record_at(database: Database, rowid: int, session: str) -> bytes | None:
    """A message's type, data and parts as one JSON object, or None if that rowid is no longer the session's."""
    query = "SELECT id, type, coalesce(CAST(data AS BLOB), x'') FROM session_message WHERE rowid = ? AND session_id = ?"
    row = database.connection.execute(query, (rowid, session)).fetchone()
    if row is None:
        return None
    id, message_type, data = row
    parts = b",".join(_parts(database, id))
    return b'%b%b,"data":%b,"parts":[%b]}' % (RECORD_START, msgspec.json.encode(string(message_type)), data, parts)


def _parts(database: Database, message: object) -> list[bytes]:
    if "session_part" not in database.tables:
        return []
    query = "SELECT coalesce(CAST(data AS BLOB), x'') FROM session_part WHERE message_id = ? ORDER BY ordinal"
    return [data for (data,) in database.connection.execute(query, (message,))]
