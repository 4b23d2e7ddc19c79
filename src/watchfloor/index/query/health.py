"""What was read, what was skipped, and how far the index is."""

from watchfloor.index.query.scope import source_ids
from watchfloor.index.store.feeds import CUT_OFF
from watchfloor.index.store.sql import fetch_value
from watchfloor.index.write import search_table
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.answers import IndexStatus, SourceStatus
from watchfloor.model.clock import iso
from watchfloor.model.events import FOREIGN

# The plus makes SQLite read each table straight through, which is quicker than by way of an index on `source`.
_SESSION_COUNTS = """
    SELECT source, total(listed), total(NOT listed), total(unknown_events)
    FROM sessions
    GROUP BY +source
"""
_FEED_COUNTS = """
    SELECT source, total(unreadable + tail_unreadable), total(NOT EXISTS (SELECT 1 FROM sessions WHERE feed = feeds.id))
    FROM feeds
    GROUP BY +source
"""
_FAULT_COUNTS = """
    SELECT source, total(repaired), total(reason = ?)
    FROM faults JOIN feeds ON feeds.id = faults.feed
    GROUP BY +source
"""


def sources(catalog: Catalog) -> list[SourceStatus]:
    """The status of each source, in the catalog's order."""
    with catalog.database.read() as connection:
        session_counts = connection.execute(_SESSION_COUNTS).fetchall()
        feed_counts = connection.execute(_FEED_COUNTS).fetchall()
        fault_counts = connection.execute(_FAULT_COUNTS, (CUT_OFF,)).fetchall()

    # The counts also cover the sources of other consoles that share the file.
    statuses = {id: _status_without_counts(indexer) for id, indexer in catalog.indexers.items()}
    for source, listed, unlisted, unknown_events in session_counts:
        if status := statuses.get(source):
            status.sessions = int(listed)
            status.skipped += int(unlisted)
            status.unknown = int(unknown_events)
    for source, unreadable_records, empty_feeds in feed_counts:
        if status := statuses.get(source):
            status.unreadable = int(unreadable_records)
            status.skipped += int(empty_feeds)
    for source, repaired_records, cut_off_feeds in fault_counts:
        if status := statuses.get(source):
            status.repaired = int(repaired_records)
            status.cut_off = int(cut_off_feeds)
    return list(statuses.values())


def _status_without_counts(indexer: SourceIndexer) -> SourceStatus:
    return SourceStatus(
        kind=indexer.source.kind,
        label=indexer.source.label,
        location=indexer.source.location,
        present=indexer.present and (indexer.lacks is None or bool(indexer.feeds)),
        notice=indexer.lacks,
        error=indexer.error,
        last_read_at=iso(indexer.last_read_at),
    )


def progress(catalog: Catalog) -> IndexStatus:
    """How far the first reading of the history has come."""
    indexers = list(catalog.indexers.values())
    ready = all(indexer.ready for indexer in indexers)
    bytes_total = sum(feed.size for indexer in indexers for feed in indexer.feeds.copy().values())
    bytes_done = bytes_total if ready else min(bytes_total, _bytes_read(catalog))
    path = catalog.database.path
    return IndexStatus(
        sessions_ready=ready,
        search_ready=ready and not search_table.backlog(catalog),
        bytes_done=bytes_done,
        bytes_total=bytes_total,
        location=str(path) if path else None,
    )


def _bytes_read(catalog: Catalog) -> int:
    query = f"SELECT total(bytes_read) FROM feeds WHERE source IN ({source_ids(catalog.indexers.values())})"
    with catalog.database.read() as connection:
        return int(fetch_value(connection, query))


def unstarted_count(catalog: Catalog, indexers: list[SourceIndexer]) -> int:
    """How many sessions in these sources' ledgers have events, but none that starts them."""
    ledgers = source_ids(indexer for indexer in indexers if indexer.source.ledger)
    query = f"SELECT count(*) FROM sessions WHERE source IN ({ledgers}) AND NOT listed AND substr(id, 1, 1) != ?"
    with catalog.database.read() as connection:
        return int(fetch_value(connection, query, (FOREIGN,)))
