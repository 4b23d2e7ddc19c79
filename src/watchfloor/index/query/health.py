"""What was read, what was skipped, and how far the index is."""

from watchfloor.index.query.scope import ids
from watchfloor.index.store.database import Connection
from watchfloor.index.write import search_table
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.answers import IndexStatus, SourceStatus, Unreadable, UnreadableList
from watchfloor.model.clock import iso
from watchfloor.model.events import FOREIGN
from watchfloor.sources.base import Feed


def unreadable_count(connection: Connection, indexers: list[SourceIndexer]) -> int:
    query = f"SELECT total(unreadable + tail_unreadable) FROM feeds WHERE source IN ({ids(indexers)})"
    return int(connection.execute(query).fetchone()[0])


def unstarted_count(connection: Connection, indexers: list[SourceIndexer]) -> int:
    ledgers = ids([indexer for indexer in indexers if indexer.source.ledger])
    query = f"SELECT count(*) FROM sessions WHERE source IN ({ledgers}) AND NOT listed AND substr(id, 1, 1) != ?"
    return int(connection.execute(query, (FOREIGN,)).fetchone()[0])


def sources(catalog: Catalog) -> list[SourceStatus]:
    with catalog.database.read() as connection:
        query = "SELECT source, total(listed), total(NOT listed), total(unknown) FROM sessions GROUP BY +source"
        counts = {source: tuple(map(int, sums)) for source, *sums in connection.execute(query)}
        query = """SELECT source, total(unreadable + tail_unreadable),
            total(NOT EXISTS (SELECT 1 FROM sessions WHERE feed = feeds.id)) FROM feeds GROUP BY +source"""
        damage = {source: tuple(map(int, sums)) for source, *sums in connection.execute(query)}
    found = []
    for id, indexer in catalog.indexers.items():
        (sessions, unlisted, unknown), (unreadable, empty) = counts.get(id, (0, 0, 0)), damage.get(id, (0, 0))
        source = indexer.source
        found.append(
            SourceStatus(
                kind=source.kind,
                label=source.label,
                location=source.location,
                present=indexer.present,
                error=indexer.error,
                last_read_at=iso(indexer.last_read_at),
                sessions=sessions,
                skipped=unlisted + empty,
                unreadable=unreadable,
                unknown=unknown,
            )
        )
    return found


def progress(catalog: Catalog) -> IndexStatus:
    indexers = list(catalog.indexers.values())
    ready = all(indexer.ready for indexer in indexers)
    done = total = sum(feed.size for indexer in indexers for feed in indexer.feeds.copy().values())
    if not ready:
        with catalog.database.read() as connection:
            query = f"SELECT total(done) FROM feeds WHERE source IN ({ids(indexers)})"
            done = min(total, int(connection.execute(query).fetchone()[0]))
    path = catalog.database.path
    return IndexStatus(ready, ready and not search_table.backlog(catalog), done, total, str(path) if path else None)


def unreadable(catalog: Catalog, kind: str | None, limit: int) -> UnreadableList:
    indexers = catalog.of_kind(kind)
    query = f"""SELECT source, key, path, locator, reason, repaired FROM faults JOIN feeds ON feeds.id = feed
        WHERE source IN ({ids(indexers)}) ORDER BY path, locator LIMIT ?"""
    with catalog.database.read() as connection:
        stored, total = connection.execute(query, (limit,)).fetchall(), unreadable_count(connection, indexers)
    rows = []
    for id, key, path, locator, reason, repaired in stored:
        source = catalog.indexers[id].source
        rows.append(Unreadable(source.kind, *source.place(Feed(key, path, ""), locator), reason, bool(repaired)))
    return UnreadableList(rows, total)
