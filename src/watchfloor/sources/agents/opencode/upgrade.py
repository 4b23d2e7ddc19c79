"""A session that OpenCode 2 has copied, and that OpenCode 1 went on with afterwards. Each wrote to its own tables."""

from watchfloor.sources.agents.opencode.database import Database
from watchfloor.sources.agents.opencode.messages import MessagePlace, MessageRow, Messages, Order, ReadMessage, millis
from watchfloor.sources.agents.opencode.v1.messages import OldMessages

# A migration's id starts with its date, and this one made `session_v2`. Nothing else tells when the copies were made.
_UPGRADED_AT = "SELECT min(time_completed) FROM migration WHERE id >= '20260804'"


def with_later_old_turns(database: Database, session: str, new: Messages) -> Messages:
    """The session's messages from both sets of tables, if the old ones have any that the new ones lack."""
    if not {"message", "migration"} <= database.tables:
        return new
    (upgraded_at,) = database.connection.execute(_UPGRADED_AT).fetchone()
    if not millis(upgraded_at):
        return new
    old = OldMessages(database, session, since=upgraded_at)
    return _Interleaved(old, new) if old.after(()) else new


class _Interleaved:
    """Both versions' messages by their times. This is rare, so such a session is read whole each time."""

    def __init__(self, old: Messages, new: Messages) -> None:
        self._old = old
        self._new = new

    def after(self, order: Order) -> list[MessageRow]:
        by_id = {row.id: row for row in (*self._old.after(()), *self._new.after(()))}
        return sorted(by_id.values(), key=lambda row: millis(row.time_created))

    def place(self, order: Order) -> MessagePlace:
        return MessagePlace(rowid=None, number=0)

    def read(self, row: MessageRow) -> ReadMessage:
        messages = self._old if row.table == "message" else self._new
        return messages.read(row)
