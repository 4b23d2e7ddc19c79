"""Filling the search table with the words that it lacks, by reading their records again.

Words cost a third as much as the rows. So a card or a list does not wait for them, and they follow in this stage. Only
workers that read a backlog for someone who wants both add them at once, which saves them the second reading.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.store.database import Database
from watchfloor.index.store.ids import ids_after
from watchfloor.index.store.records import Address, place_of
from watchfloor.index.store.sql import columns, exists, fetch_all, fetch_optional, fetch_value, number_list
from watchfloor.index.write import row_words
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.index.write.workers import Progress
from watchfloor.model.errors import Unavailable
from watchfloor.sources.base import Source

_CHARACTERS_PER_COMMIT = 6 << 20
_SMALL_BACKLOG_ROWS = 2000
_ROWS_WORTH_WORKERS = 20_000
_ROWS_PER_TASK = 60_000

_IS_BEHIND = "searched_position < last_row_position"
"""SQLite uses the index `sessions_to_search` only for a query with the very condition that defines it."""


class _Behind(Struct):
    """A session with rows whose words are not in the table."""

    rid: int
    searched_position: int
    last_row_position: int
    search_revision: int

    @property
    def rows(self) -> int:
        """How many there are, at most."""
        return self.last_row_position - self.searched_position


def backlog(catalog: Catalog) -> bool:
    """Whether the table lacks words that could be read now."""
    readable = number_list(id for id, indexer in catalog.indexers.items() if not indexer.down)
    with catalog.database.read() as connection:
        return exists(connection, f"SELECT 1 FROM sessions WHERE {_IS_BEHIND} AND source IN ({readable}) LIMIT 1")


def fill(indexer: SourceIndexer, only_if_small: bool = False) -> str | None:
    """Add the words of every row of a source that the table lacks. If some stay to be done, it says why.

    With `only_if_small`, nothing is added if there is more than a search should wait for.
    """
    if indexer.down:
        return indexer.error
    database = indexer.database
    _start_over_if_mostly_waste(database)
    query = f"SELECT {columns(_Behind)} FROM sessions WHERE {_IS_BEHIND} AND source = ? ORDER BY rid"
    with database.read() as connection:
        behind = fetch_all(connection, _Behind, query, (indexer.binding.id,))
    if not behind:
        return None
    rows = sum(session.rows for session in behind)
    if only_if_small and rows > _SMALL_BACKLOG_ROWS:
        return "it is still being made searchable"

    with indexer.busy() as progress:
        folder = indexer.folder_for_workers()
        if folder and rows > _ROWS_WORTH_WORKERS:
            tasks = [partial(_add_sessions, indexer.source, rids) for rids in _task_groups(behind)]
            indexer.workers.run(folder, tasks, progress)
        return _add_sessions(indexer.source, [session.rid for session in behind], database, progress)


def _task_groups(behind: Sequence[_Behind]) -> list[list[int]]:
    """Cut the sessions' rids into runs of a good size for one task."""
    groups: dict[int, list[int]] = {}
    rows_before = 0
    for session in behind:
        groups.setdefault(rows_before // _ROWS_PER_TASK, []).append(session.rid)
        rows_before += session.rows
    return list(groups.values())


def _start_over_if_mostly_waste(database: Database) -> None:
    """The words of deleted sessions can only be removed together with all others."""
    with database.read() as connection:
        dead_rows = fetch_value(connection, "SELECT dead_rows FROM search_waste")
        if not dead_rows or dead_rows < fetch_value(connection, "SELECT total(events) FROM sessions"):
            return
    with database.write() as connection:
        connection.execute("INSERT INTO search (search) VALUES ('delete-all')")
        connection.execute("UPDATE sessions SET searched_position = 0, search_revision = random()")
        connection.execute("UPDATE search_waste SET dead_rows = 0")


def _add_sessions(source: Source, rids: Sequence[int], database: Database, progress: Progress) -> str | None:
    """Add what the table lacks of these sessions, unless someone else has by now. Gives why one could not be read."""
    failure = None
    query = f"SELECT {columns(_Behind)} FROM sessions WHERE rid = ? AND {_IS_BEHIND}"
    buffer = _Buffer(database, progress)
    for rid in rids:
        with database.read() as connection:
            session = fetch_optional(connection, _Behind, query, (rid,))
            if session is None:
                continue
            feed = place_of(connection, rid).feed()
            ids = _missing_ids(connection, session)
        try:
            buffer.add_session(session, row_words.read_again(source, feed, ids))
        except Unavailable as error:
            failure = str(error)
    if buffer.finished:
        buffer.commit()
    return failure


def _missing_ids(connection: Connection, session: _Behind) -> dict[Address, int]:
    query = "SELECT locator, part, id FROM events WHERE id BETWEEN ? AND ? AND kind != 'unknown'"
    rows = connection.execute(query, ids_after(session.rid, session.searched_position))
    return {(locator, part): id for locator, part, id in rows}


class _Buffer:
    """Texts on their way into the table. Each commit adds a segment to it, so they are few and large."""

    def __init__(self, database: Database, progress: Progress) -> None:
        self._database = database
        self._progress = progress
        self._texts: list[row_words.NumberedText] = []
        self._characters = 0
        self.finished: list[_Behind] = []
        """The sessions that the next commit completes."""

    def add_session(self, session: _Behind, texts: Iterator[row_words.NumberedText]) -> None:
        for id, text in texts:
            self._texts.append((id, text))
            self._characters += len(text)
            if self._characters > _CHARACTERS_PER_COMMIT:
                self.commit()
        self.finished.append(session)

    def commit(self) -> None:
        # If rows were taken back meanwhile, the revision differs and the session is not done.
        # Their words do no harm, since a search confirms every candidate.
        mark_done = """
            UPDATE sessions
            SET searched_position = max(searched_position, ?)
            WHERE rid = ? AND search_revision = ?
        """
        reached = [(session.last_row_position, session.rid, session.search_revision) for session in self.finished]
        with self._database.write() as connection:
            row_words.insert(connection, self._texts)
            connection.executemany(mark_done, reached)
        self._texts.clear()
        self._characters = 0
        self.finished.clear()
        self._progress()
