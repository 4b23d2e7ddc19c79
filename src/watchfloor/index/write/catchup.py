"""Bringing one feed's rows up to date. Cursor and rows commit together, and only if nobody else got there first."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from random import getrandbits

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.store.database import Connection, Database
from watchfloor.index.write import writer
from watchfloor.index.write.folding import AnyFold, Update, decode_fold, fold_batch, in_order
from watchfloor.rules.commands.runners import UserChecks
from watchfloor.rules.session.ledger_fold import OutOfOrder
from watchfloor.sources.base import Batch, Feed, Source

MAX_LISTED_FAULTS = 1000
Write = Callable[[Connection], None]


class Binding(Struct, frozen=True):
    """A source, and the number that its rows carry."""

    id: int
    source: Source
    checks: UserChecks = ()


class _Overtaken(Exception):
    """Another thread or process has written this feed since its cursor was read."""


def catch_up(database: Database, binding: Binding, feed: Feed, progress: Callable[[], None] = lambda: None) -> None:
    while True:
        try:
            _Pass(database, binding, feed, progress).run()
        except _Overtaken:
            progress()
        else:
            return


def catch_up_all(database: Database, binding: Binding, feeds: Sequence[Feed], progress: Callable[[], None]) -> None:
    """A worker's task. Small feeds share a commit. What fails is left for the indexer to meet and report."""
    postponed: list[Write] = []
    for feed in feeds:
        with suppress(Exception):
            _Pass(database, binding, feed, progress, postponed).run()
        progress()
    with database.write() as connection:
        for write in postponed:
            with suppress(_Overtaken):
                write(connection)
    progress()


def forget(connection: Connection, source: int, key: str) -> None:
    for (feed,) in connection.execute("SELECT id FROM feeds WHERE source = ? AND key = ?", (source, key)).fetchall():
        writer.clear_feed(connection, feed, for_good=True)
        connection.execute("DELETE FROM feeds WHERE id = ?", (feed,))


class _Pass:
    def __init__(
        self,
        database: Database,
        binding: Binding,
        feed: Feed,
        progress: Callable[[], None],
        postponed: list[Write] | None = None,
    ) -> None:
        self.postponed = postponed
        self.database, self.binding, self.feed, self.progress = database, binding, feed, progress
        self.id: int | None = None
        self.revision: int | None = None
        self.rids: dict[str, int] = {}
        """Sessions keep their numbers when a feed starts over, and so their entries in the search index."""

    def run(self) -> None:
        source, feed, cursor = self.binding.source, self.feed, None
        with self.database.read() as connection:
            query = "SELECT id, revision, cursor, stamp, path FROM feeds WHERE source = ? AND key = ?"
            row = connection.execute(query, (self.binding.id, feed.key)).fetchone()
        if row:
            self.id, self.revision, cursor = row[:3]
            if row[3:] == (feed.stamp, feed.path):
                return
        try:
            self._take(source.read(feed, cursor), {})
        except OutOfOrder:
            whole, places = in_order(source.read(feed, None))
            self._take([whole], places)

    def _take(self, batches: Iterable[Batch], places: dict[str, int]) -> None:
        source, feed = self.binding.source, self.feed
        for batch in batches:
            continued = self.id is not None and not batch.restarted
            stored = self._stored if continued else lambda _: None
            also = [feed.session] * bool(feed.session) + (self._with_tail() if continued else [])
            updates = fold_batch(source, feed, batch, self.binding.checks, stored, also)
            for session, place in places.items():
                updates[session].place = place
            if self.postponed is not None and batch.done is None:
                self.postponed.append(partial(self._write, replace(batch, events=[], tail=[]), updates))
                return
            with self.database.write() as connection:
                self._write(batch, updates, connection)
            self.progress()

    def _write(self, batch: Batch, updates: dict[str, Update], connection: Connection) -> None:
        id = self._claim(connection, batch)
        if batch.restarted and self.id is not None:
            self.rids |= writer.clear_feed(connection, id, for_good=False)
        self._faults(connection, id, batch)
        writer.write(connection, self.binding.id, self.binding.source.kind, id, updates, self.rids)
        self.id = id

    def _with_tail(self) -> list[str]:
        with self.database.read() as connection:
            return [id for (id,) in connection.execute("SELECT id FROM sessions WHERE feed = ? AND tail", (self.id,))]

    def _stored(self, session: str) -> AnyFold | None:
        with self.database.read() as connection:
            query = "SELECT fold FROM sessions JOIN folds USING (rid) WHERE feed = ? AND id = ?"
            row = connection.execute(query, (self.id, session)).fetchone()
            return decode_fold(row[0]) if row and row[0] else None

    def _claim(self, connection: Connection, batch: Batch) -> int:
        feed, source = self.feed, self.binding.id
        row = connection.execute(
            "SELECT revision FROM feeds WHERE source = ? AND key = ?", (source, feed.key)
        ).fetchone()
        if (row[0] if row else None) != self.revision:
            raise _Overtaken
        self.revision = getrandbits(62)
        stamp, done = (feed.stamp, feed.size) if batch.done is None else ("", min(batch.done, feed.size))
        values = (feed.path, feed.session, stamp, done, self.revision, batch.cursor)
        if self.id is not None:
            query = "UPDATE feeds SET path = ?, session = ?, stamp = ?, done = ?, revision = ?, cursor = ? WHERE id = ?"
            connection.execute(query, (*values, self.id))
            return self.id
        query = "INSERT INTO feeds (path, session, stamp, done, revision, cursor, source, key) VALUES (?,?,?,?,?,?,?,?)"
        return connection.execute(query, (*values, source, feed.key)).lastrowid or 0

    def _faults(self, connection: Connection, id: int, batch: Batch) -> None:
        cleared = connection.execute("DELETE FROM faults WHERE feed = ? AND tail = 1", (id,)).rowcount
        if not (cleared or batch.faults or batch.tail_faults):
            return
        (before,) = connection.execute("SELECT unreadable FROM feeds WHERE id = ?", (id,)).fetchone()
        listed = [(0, fault) for fault in batch.faults[: max(0, MAX_LISTED_FAULTS - before)]]
        connection.executemany(
            "INSERT INTO faults VALUES (?, ?, ?, ?, ?)",
            [(id, tail, f.locator, f.reason, f.repaired) for tail, f in listed + [(1, f) for f in batch.tail_faults]],
        )
        query = "UPDATE feeds SET unreadable = ?, tail_unreadable = ? WHERE id = ?"
        connection.execute(query, (before + len(batch.faults), len(batch.tail_faults), id))
