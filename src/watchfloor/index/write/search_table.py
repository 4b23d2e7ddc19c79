"""Filling the search table with the words of the records."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from watchfloor.index.store import records
from watchfloor.index.store.database import Database, span
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.errors import Unavailable, explain
from watchfloor.rules.text.words import for_index, searchable
from watchfloor.sources.base import Feed, Source

_COMMIT_CHARACTERS = 6 << 20
_SMALL = 2000
_TASK_ROWS = 60_000
_WORTH_WORKERS = 20_000


def backlog(catalog: Catalog) -> bool:
    readable = ",".join(str(id) for id, indexer in catalog.indexers.items() if not indexer.down)
    query = f"SELECT 1 FROM sessions WHERE searched < last_row AND source IN ({readable}) LIMIT 1"
    with catalog.database.read() as connection:
        return connection.execute(query).fetchone() is not None


def fill(indexer: SourceIndexer, only_if_small: bool = False) -> None:
    """Add the words of every row that the table does not have yet. Those that cannot be read now stay to be done."""
    database, source = indexer.database, indexer.source
    if indexer.down:
        return
    _shed_waste(database)
    query = "SELECT rid, last_row - searched FROM sessions WHERE searched < last_row AND source = ? ORDER BY rid"
    with database.read() as connection:
        pending = connection.execute(query, (indexer.binding.id,)).fetchall()
    if not pending or (only_if_small and sum(rows for _, rows in pending) > _SMALL):
        return
    with indexer.busy() as progress:
        if database.path and source.portable and sum(rows for _, rows in pending) > _WORTH_WORKERS:
            groups: dict[int, list[int]] = {}
            total = 0
            for rid, rows in pending:
                groups.setdefault(total // _TASK_ROWS, []).append(rid)
                total += rows
            indexer.workers.run(database.path.parent, [(add, (source, group)) for group in groups.values()], progress)
        add(database, source, [rid for rid, _ in pending], progress)


def _shed_waste(database: Database) -> None:
    with database.read() as connection:
        (waste,) = connection.execute("SELECT rows FROM waste").fetchone()
        if not waste or waste < connection.execute("SELECT total(events) FROM sessions").fetchone()[0]:
            return
    with database.write() as connection:
        connection.execute("INSERT INTO search (search) VALUES ('delete-all')")
        connection.execute("UPDATE sessions SET searched = 0, cut = random()")
        connection.execute("UPDATE waste SET rows = 0")


def add(database: Database, source: Source, rids: Sequence[int], progress: Callable[[], None]) -> None:
    texts: list[tuple[int, str]] = []
    reached: list[tuple[int, int, int]] = []
    size = 0

    def commit() -> None:
        nonlocal size
        with database.write() as connection:
            connection.executemany("INSERT INTO search (rowid, text) VALUES (?, ?)", sorted(texts))
            # If rows were taken back meanwhile, their words are harmless, but the session is not done.
            connection.executemany("UPDATE sessions SET searched = max(searched, ?) WHERE rid = ? AND cut = ?", reached)
        texts.clear()
        reached.clear()
        size = 0
        progress()

    for rid in rids:
        with database.read() as connection:
            query = "SELECT searched, last_row, cut FROM sessions WHERE rid = ? AND searched < last_row"
            if (row := connection.execute(query, (rid,)).fetchone()) is None:
                continue
            searched, last_row, cut = row
            feed = records.stored_feed(connection, rid)[1]
            query = "SELECT locator, part, id FROM events WHERE id BETWEEN ? AND ? AND kind != 'unknown'"
            wanted = {(locator, part): id for locator, part, id in connection.execute(query, span(rid, searched))}
        with suppress(Unavailable):
            for id, text in _texts(source, feed, wanted):
                texts.append((id, text))
                if (size := size + len(text)) > _COMMIT_CHARACTERS:
                    commit()
            reached.append((last_row, rid, cut))
    if reached:
        commit()


def _texts(source: Source, feed: Feed, wanted: dict[records.Address, int]) -> Iterator[tuple[int, str]]:
    try:
        for address, event, _ in records.reread(source, feed, (locator for locator, _ in wanted)):
            if (id := wanted.get(address)) and (text := for_index(searchable(event))):
                yield id, text
    except Exception as error:
        raise Unavailable(explain(error)) from error
