"""Which row of a timeline shows an event."""

from sqlite3 import Connection

from watchfloor.index.store.ids import MAX_POSITION, position_of, row_id
from watchfloor.index.store.sql import fetch_value


def shown_at(connection: Connection, rid: int, position: int) -> int:
    """The position of the row that shows the event at `position`. For a result, that is its call's."""
    id = row_id(rid, min(max(position, 0), MAX_POSITION))
    call_id = fetch_value(connection, "SELECT call_id FROM events WHERE id = ?", (id,))
    if call_id is None:
        return position
    return position_of(call_id)
