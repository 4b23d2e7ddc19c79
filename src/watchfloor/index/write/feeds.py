"""Writing the tables `feeds` and `faults`: how far each feed has been read, and which records could not be."""

from sqlite3 import Connection

from watchfloor.index.store.feeds import CUT_OFF, StoredFeed, stored_feed
from watchfloor.index.store.sql import fetch_value
from watchfloor.index.write import writer
from watchfloor.sources.base import Batch, Feed

_MAX_LISTED_FAULTS = 1000
"""For each feed. Further faults are only counted."""


def save_progress(connection: Connection, source: int, feed: Feed, batch: Batch, id: int | None) -> StoredFeed:
    """Note that the feed has been read to the end of this batch. `id` is None for a feed that has no row yet."""
    if batch.done is None:
        stamp = feed.stamp
        done = feed.size
    else:
        # More batches follow. If they never come, the missing stamp makes the next scan read on.
        stamp = ""
        done = min(batch.done, feed.size)
    revision = writer.new_revision()
    values = (feed.path, feed.session, stamp, done, revision, batch.cursor)

    if id is None:
        query = """
            INSERT INTO feeds (path, session, stamp, bytes_read, revision, cursor, source, key)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)
        """
        id = connection.execute(query, (*values, source, feed.key)).lastrowid
        assert id is not None
    else:
        query = """
            UPDATE feeds
            SET path = ?, session = ?, stamp = ?, bytes_read = ?, revision = ?, cursor = ?
            WHERE id = ?
        """
        connection.execute(query, (*values, id))
    return StoredFeed(id=id, revision=revision, cursor=batch.cursor, stamp=stamp, path=feed.path)


def save_faults(connection: Connection, id: int, batch: Batch) -> None:
    """Add the batch's faults, in place of those of the last tail."""
    taken_back = connection.execute("DELETE FROM faults WHERE feed = ? AND in_tail = 1", (id,)).rowcount
    query = "INSERT INTO faults (feed, in_tail, locator, reason, repaired) VALUES (?, ?, ?, ?, ?)"
    if batch.cut_off is not None:
        connection.execute(query, (id, True, batch.cut_off, CUT_OFF, False))
    if not (taken_back or batch.faults or batch.tail_faults):
        return
    earlier = fetch_value(connection, "SELECT unreadable FROM feeds WHERE id = ?", (id,))
    room = max(0, _MAX_LISTED_FAULTS - earlier)
    for in_tail, faults in ((False, batch.faults[:room]), (True, batch.tail_faults)):
        connection.executemany(query, [(id, in_tail, fault.locator, fault.reason, fault.repaired) for fault in faults])
    query = """
        UPDATE feeds
        SET unreadable = :unreadable,
            tail_unreadable = :tail_unreadable,
            misshapen = misshapen - tail_misshapen + :misshapen + :tail_misshapen,
            tail_misshapen = :tail_misshapen
        WHERE id = :id
    """
    values = {
        "unreadable": earlier + len(batch.faults),
        "tail_unreadable": len(batch.tail_faults),
        "misshapen": sum(fault.misshapen for fault in batch.faults),
        "tail_misshapen": sum(fault.misshapen for fault in batch.tail_faults),
        "id": id,
    }
    connection.execute(query, values)


def clear(connection: Connection, id: int) -> dict[str, int]:
    """Delete all that was read from a feed. Gives the rids that its sessions had, by id."""
    rids: dict[str, int] = dict(connection.execute("SELECT id, rid FROM sessions WHERE feed = ?", (id,)))
    affected: set[int] = set()
    for rid in rids.values():
        affected |= writer.remove(connection, rid)
    connection.execute("DELETE FROM faults WHERE feed = ?", (id,))
    query = "UPDATE feeds SET unreadable = 0, tail_unreadable = 0, misshapen = 0, tail_misshapen = 0 WHERE id = ?"
    connection.execute(query, (id,))
    writer.settle(connection, affected)
    return rids


def forget(connection: Connection, source: int, key: str) -> None:
    """Delete a feed for good, if it is stored. Its words have to stay in the search table, as waste."""
    stored = stored_feed(connection, source, key)
    if stored is None:
        return
    query = "UPDATE search_waste SET dead_rows = dead_rows + (SELECT total(events) FROM sessions WHERE feed = ?)"
    connection.execute(query, (stored.id,))
    clear(connection, stored.id)
    connection.execute("DELETE FROM feeds WHERE id = ?", (stored.id,))
