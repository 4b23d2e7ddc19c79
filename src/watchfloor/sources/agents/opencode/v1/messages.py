"""The rows of one session in `message`, each with its rows in `part`."""

from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event, Fault
from watchfloor.model.values import dig, mapping, string
from watchfloor.sources.agents.opencode.database import Database
from watchfloor.sources.agents.opencode.messages import MessagePlace, MessageRow, Order, ReadMessage, Table, locator_of
from watchfloor.sources.agents.opencode.v1.reader import RowReader
from watchfloor.sources.io.lines import take


class OldMessages:
    """They are ordered by time and id. Those from before `since`, in milliseconds, are left out."""

    def __init__(self, database: Database, session: str, since: float) -> None:
        self._database = database
        self._connection = database.connection
        self._session = session
        self._since = since

    def after(self, order: Order) -> list[MessageRow]:
        query = """
            SELECT rowid, id, time_created
            FROM message
            WHERE session_id = ? AND (time_created, id) > (?, ?)
            ORDER BY time_created, id
        """
        rows = self._connection.execute(query, (self._session, *(order or (self._since, ""))))
        return [MessageRow("message", rowid, id, created, (created, id)) for rowid, id, created in rows]

    def place(self, order: Order) -> MessagePlace:
        query = """
            SELECT (SELECT rowid FROM message WHERE id = :id), count(*)
            FROM message
            WHERE session_id = :session AND time_created >= :since AND (time_created, id) <= (:created, :id)
        """
        created, id = order
        values = {"session": self._session, "since": self._since, "created": created, "id": id}
        return MessagePlace(*self._connection.execute(query, values).fetchone())

    def read(self, row: MessageRow) -> ReadMessage:
        """The events of a message's parts, and then its own: its usage, and the end of the turn."""
        reader = RowReader()
        faults: list[Fault] = []
        own_events: list[Event] = []
        record = record_at(self._database, "message", row.rowid, self._session)
        take(reader, record, locator_of("message", row.rowid), own_events, faults)
        # The first only carries the message's data.
        data = mapping(own_events.pop(0).input) if own_events else {}
        by_user = data.get("role") == "user"

        events: list[Event] = []
        parts = "SELECT rowid, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
        for rowid, part_data in self._connection.execute(parts, (row.id,)):
            take(reader, part_data, locator_of("part", rowid), events, faults)
        anchor = string(row.id)
        for event in events:
            if not event.at:
                event.at = from_millis(row.time_created)
            if by_user and event.kind == "reply":
                event.kind = "prompt"
                event.text = _unquoted(event.text)
                event.anchor = anchor
                anchor = ""  # A second text in the message does not replace the first.

        # A user's message has no `time.completed`, and an unreadable one is not waited for.
        complete = by_user or not data or bool(dig(data, "time", "completed"))
        return ReadMessage(events + own_events, faults, complete)


def record_at(database: Database, table: Table, rowid: int, session: str) -> bytes | None:
    """The data of one row, or None if that rowid is no longer the session's."""
    query = f"SELECT CAST(data AS BLOB) FROM {table} WHERE rowid = ? AND session_id = ?"
    data: bytes | None
    (data,) = database.connection.execute(query, (rowid, session)).fetchone() or (None,)
    return data


def _unquoted(prompt: str) -> str:
    """`opencode run` stores its prompt in double quotes."""
    if len(prompt) > 1 and prompt.startswith('"') and prompt.endswith('"'):
        return prompt[1:-1]
    return prompt
