"""Bringing one feed's rows up to date.

Reading and folding are slow, so they are done outside any transaction. Then the cursor and the rows commit together,
but only if nobody else has written the feed meanwhile. So workers, servers and commands can all share one index.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.store.database import Database
from watchfloor.index.store.feeds import Binding, state_of, stored_feed, stored_revision
from watchfloor.index.store.sql import fetch_value
from watchfloor.index.write import feeds, row_words, writer
from watchfloor.index.write.folding import AnyFold, Update, decode_fold, fold_batch, in_order
from watchfloor.index.write.workers import Progress
from watchfloor.model.errors import Unavailable
from watchfloor.rules.session.ledger_fold import OutOfOrder
from watchfloor.sources.base import Batch, Feed


class _Folded(Struct):
    """A batch that is ready to be written."""

    batch: Batch
    updates: dict[str, Update]
    words: list[row_words.NewRows] = []
    """Empty if they are left to `search_table`."""


class _Overtaken(Exception):
    """Another thread or process has written this feed since its cursor was read."""


def index_feed(binding: Binding, feed: Feed, database: Database, progress: Progress) -> None:
    """Index what is new in a feed, with a commit for each batch. Whatever the source raises is passed on."""
    while True:
        try:
            reading = _Reading(database, binding, feed)
            for folded in reading.batches():
                reading.commit(folded)
                progress()
            return
        except _Overtaken:
            progress()


def index_feeds(
    binding: Binding, group: Sequence[Feed], database: Database, progress: Progress, *, with_search: bool = False
) -> None:
    """A worker's task: index several feeds. One that fails is left for the indexer to meet and report.

    Most feeds are a single batch, and a commit for each would be costly. So their last batches share one.
    """
    last_batches: list[tuple[_Reading, _Folded]] = []
    for feed in group:
        with suppress(Exception):
            reading = _Reading(database, binding, feed)
            for folded in reading.batches():
                if with_search:
                    with suppress(Unavailable):
                        folded.words = row_words.of_batch(binding.source, feed, folded.batch, folded.updates)
                if folded.batch.done is None:
                    # The events have been folded, and would only take up memory until the commit.
                    folded.batch = replace(folded.batch, events=[], tail=[])
                    last_batches.append((reading, folded))
                    break
                reading.commit(folded)
                progress()
        progress()
    with database.write() as connection:
        words = []
        for reading, folded in last_batches:
            with suppress(_Overtaken):
                reading.write(connection, folded)
                words += folded.words
        row_words.add(connection, binding.id, words)
    progress()


class _Reading:
    """One attempt to read a feed from its stored cursor to its end."""

    def __init__(self, database: Database, binding: Binding, feed: Feed) -> None:
        self._database = database
        self._binding = binding
        self._feed = feed
        with database.read() as connection:
            self._stored = stored_feed(connection, binding.id, feed.key)
        self._former_rids: dict[str, int] = {}
        """Sessions keep their rids when a feed starts over, so that their words in the search table are no waste."""

    def batches(self) -> Iterator[_Folded]:
        """Fold what is new. Each batch must be written before the next is asked for, which goes on from it."""
        if self._stored and state_of(self._stored) == state_of(self._feed):
            return
        source = self._binding.source
        cursor = self._stored.cursor if self._stored else None
        try:
            for batch in source.read(self._feed, cursor):
                yield self._fold(batch)
        except OutOfOrder:
            # A ledger's event has a lower number than its stream has reached, and a fold cannot go back.
            ledger = in_order(source.read(self._feed, None))
            folded = self._fold(ledger.batch)
            for session, locator in ledger.first_locators.items():
                folded.updates[session].first_locator = locator
            yield folded

    def commit(self, folded: _Folded) -> None:
        with self._database.write() as connection:
            self.write(connection, folded)
            row_words.add(connection, self._binding.id, folded.words)

    def write(self, connection: Connection, folded: _Folded) -> None:
        """Store a batch and its cursor. Raises `_Overtaken`, with nothing changed, if a rival was quicker."""
        source_id = self._binding.id
        before = self._stored
        expected_revision = before.revision if before else None
        if stored_revision(connection, source_id, self._feed.key) != expected_revision:
            raise _Overtaken

        stored = feeds.save_progress(connection, source_id, self._feed, folded.batch, before.id if before else None)
        if before and folded.batch.restarted:
            self._former_rids |= feeds.clear(connection, stored.id)
        feeds.save_faults(connection, stored.id, folded.batch)
        target = writer.Target(source_id, self._binding.source.kind, stored.id, self._former_rids)
        writer.write(connection, target, folded.updates)
        self._stored = stored

    def _fold(self, batch: Batch) -> _Folded:
        source = self._binding.source
        checks = self._binding.checks
        # The feed's own session is updated even without an event: a file beside the records may have renamed it.
        also = [self._feed.session] if self._feed.session else []
        if self._stored is None or batch.restarted:
            return _Folded(batch, fold_batch(source, self._feed, batch, checks, also=also))

        id = self._stored.id
        # The last tail is taken back from its sessions, even if the new one does not touch them.
        also += self._sessions_with_tail(id)
        updates = fold_batch(source, self._feed, batch, checks, partial(self._checkpoint, id), also)
        return _Folded(batch, updates)

    def _sessions_with_tail(self, feed_id: int) -> list[str]:
        with self._database.read() as connection:
            rows = connection.execute("SELECT id FROM sessions WHERE feed = ? AND has_tail", (feed_id,))
            return [id for (id,) in rows]

    def _checkpoint(self, feed_id: int, session: str) -> AnyFold | None:
        query = "SELECT checkpoint FROM sessions JOIN folds USING (rid) WHERE feed = ? AND id = ?"
        with self._database.read() as connection:
            checkpoint = fetch_value(connection, query, (feed_id, session))
            # It is decoded inside the transaction, where a garbled one counts as damage to the index.
            return decode_fold(checkpoint) if checkpoint else None
