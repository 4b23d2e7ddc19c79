"""Which parts of a session the user took back."""

from sqlite3 import Connection

from watchfloor.index.store.ids import ids_from, position_of

TAKEN_BACK = "taken back"
"""The flag of a timeline row in such a part."""


class TakenBack:
    """The positions from `first` on that a rewind has taken back. Test one with `in`."""

    def __init__(self, connection: Connection, rid: int, first: int = 0) -> None:
        rows = connection.execute("SELECT start, id FROM rewinds WHERE id BETWEEN ? AND ?", ids_from(rid, first))
        self.spans = [range(start, position_of(id)) for start, id in rows]

    def __contains__(self, position: int) -> bool:
        return any(position in span for span in self.spans)
