"""A session's notes."""

from sqlite3 import Connection

from watchfloor.index.query.held import IS_OWN
from watchfloor.index.store.sql import fetch_all
from watchfloor.model.evidence import Note

_MAX_LISTED = 200


def own_notes(connection: Connection, rid: int) -> list[Note]:
    """The first notes of a session's own history, in the order of its timeline."""
    query = f"""
        SELECT item.kind, item.link AS position, item.text
        FROM notes item JOIN sessions s USING (rid)
        WHERE rid = ? AND {IS_OWN}
        ORDER BY item.link, item.rowid
        LIMIT {_MAX_LISTED}
    """
    return fetch_all(connection, Note, query, (rid,))


def notes_by_row(connection: Connection, rid: int, first: int, last: int) -> dict[int, list[Note]]:
    """The notes on the rows between two positions, by position."""
    query = "SELECT kind, link AS position, text FROM notes WHERE rid = ? AND link BETWEEN ? AND ? ORDER BY rowid"
    found: dict[int, list[Note]] = {}
    for note in fetch_all(connection, Note, query, (rid, first, last)):
        found.setdefault(note.position, []).append(note)
    return found
