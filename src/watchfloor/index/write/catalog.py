"""The index, and the sources that one console reads into it."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from math import inf
from pathlib import Path
from typing import Any

from watchfloor.config import Price, UserChecks
from watchfloor.index.store.database import Database, IndexLost
from watchfloor.index.store.feeds import Binding
from watchfloor.index.store.list_prices import RememberedPrices
from watchfloor.index.store.sql import fetch_value
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.index.write.workers import Stopped, Workers
from watchfloor.model.clock import DAY
from watchfloor.model.errors import UnknownValue
from watchfloor.rules.prices import Prices
from watchfloor.sources.base import Source, full_version
from watchfloor.sources.registry import BUILT_IN

_UNUSED_SOURCE_DAYS = 30
_QUICKLY_CHECKED_BYTES = 2 << 20
_SOURCE_ID_BYTES = 5
_REPORT_EVERY_SECONDS = 0.1
_REFRESH_ATTEMPTS = 3

Step = Callable[[SourceIndexer], None]


def catch_up(indexer: SourceIndexer, *, with_search: bool = False) -> None:
    indexer.scan()
    indexer.read_pending(with_search=with_search)


class Catalog:
    """Every query of the index starts here, and sees only the rows of these sources."""

    def __init__(
        self,
        sources: Sequence[Source],
        cache: Path | None,
        checks: UserChecks = (),
        prices: Mapping[str, Price] | None = None,
    ) -> None:
        """Open the index in the folder `cache`, or in memory if that is None. No source is read yet."""
        self.cache = cache
        self.database = Database(cache)
        self.workers = Workers()
        self.prices = Prices(prices or {}, RememberedPrices(cache).list_price if cache else None)
        self.costs: dict[int, Any] = {}
        """By rid, the sums that `query/costs.py` remembers."""
        self.indexers: dict[int, SourceIndexer] = {}
        """By the number that the source's rows carry."""
        for source in sources:
            binding = Binding(_source_id(source, checks), source, checks)
            self.indexers[binding.id] = SourceIndexer(self.database, binding, self.workers)
        self._refresh_threads: dict[int, threading.Thread] = {}
        self._lock = threading.Lock()
        with suppress(IndexLost):
            self._tidy()

    def of_kind(self, kind: str | None) -> list[SourceIndexer]:
        """The indexers of one kind of source, or all for None. Raises UnknownValue for a kind that nobody knows."""
        if kind is None:
            return list(self.indexers.values())
        found = [indexer for indexer in self.indexers.values() if indexer.source.kind == kind]
        if not found and kind not in BUILT_IN:
            kinds = ", ".join(sorted({indexer.source.kind for indexer in self.indexers.values()}))
            raise UnknownValue(f"source: {kind!r} is not one of those being read ({kinds or 'none'})", "source", kind)
        return found

    def refresh(
        self,
        indexers: Iterable[SourceIndexer],
        report: Callable[[], None] = lambda: None,
        patience: float | None = None,
        step: Step = catch_up,
    ) -> None:
        """Catch up, each source in a thread of its own, so that one that hangs holds up no other.

        It returns when each is done or has stalled, and calls `report` now and then while it waits. With `patience`
        it waits no more than that many seconds, and passes over sources that were absent at their last scan.
        `step` is what each thread does.
        """
        self.database.verify()
        deadline = inf
        if patience is not None:
            deadline = time.monotonic() + patience
            indexers = [indexer for indexer in indexers if indexer.present]
        wanted = list(indexers)
        for _ in range(_REFRESH_ATTEMPTS):
            epoch = self.database.epoch
            self._refresh_each(wanted, report, deadline, step)
            # If one source's thread has had the index rebuilt, the rows of those that were done by then are gone.
            if self.database.epoch == epoch:
                return

    def _refresh_each(
        self, indexers: list[SourceIndexer], report: Callable[[], None], deadline: float, step: Step
    ) -> None:
        with self._lock:
            threads = [(indexer, self._refresh_thread(indexer, step)) for indexer in indexers]
        for indexer, thread in threads:
            while thread.is_alive() and not indexer.stalled and time.monotonic() < deadline:
                thread.join(_REPORT_EVERY_SECONDS)
                report()

    def close(self) -> None:
        for indexer in self.indexers.values():
            indexer.stopped = True
        self.workers.close()
        self.database.close()

    def _refresh_thread(self, indexer: SourceIndexer, step: Step) -> threading.Thread:
        thread = self._refresh_threads.get(indexer.binding.id)
        # A second thread would only hang beside the first, or repeat its reading of the whole history.
        # Any other refresh that is under way may have scanned before the change that the caller wants to see.
        if thread and thread.is_alive() and (indexer.stalled or not indexer.ready):
            return thread
        thread = threading.Thread(target=_refresh, args=(indexer, step), daemon=True)
        self._refresh_threads[indexer.binding.id] = thread
        thread.start()
        return thread

    def _tidy(self) -> None:
        """Check the file and, once a day, note which sources are in use and drop those that have long not been."""
        now = time.time()
        with self.database.read() as connection:
            noted_today = {id for (id,) in connection.execute("SELECT id FROM sources WHERE used_at > ?", (now - DAY,))}
            size = fetch_value(connection, "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        first_use_today = not noted_today.issuperset(self.indexers)

        rebuilt = False
        # A check takes time in proportion to the size, so a large index gets only one a day.
        if first_use_today or size <= _QUICKLY_CHECKED_BYTES:
            rebuilt = not self.database.check()
        if first_use_today or rebuilt:
            self._note_use(now)

    def _note_use(self, now: float) -> None:
        from watchfloor.index.write.feeds import forget  # It is slow to import, and needed once a day.

        unused_feeds = "SELECT source, key FROM feeds JOIN sources ON source = sources.id WHERE used_at < ?"
        with self.database.write() as connection:
            for id in self.indexers:
                connection.execute("INSERT OR REPLACE INTO sources (id, used_at) VALUES (?, ?)", (id, now))
            for source, key in connection.execute(unused_feeds, (now - _UNUSED_SOURCE_DAYS * DAY,)).fetchall():
                forget(connection, source, key)


def _source_id(source: Source, checks: UserChecks) -> int:
    """The number that a source's rows carry. It is the same in every process.

    It covers all that decides the rows. So consoles with other homes, roots or checks share the file but no rows,
    and a plug-in that is upgraded is read again.
    """
    if source.ledger:
        checks = ()  # Nothing is derived from a ledger's commands.
    identity = repr((source.kind, source.location, checks)) + full_version(source)
    return int.from_bytes(blake2b(identity.encode(errors="replace"), digest_size=_SOURCE_ID_BYTES).digest())


def _refresh(indexer: SourceIndexer, step: Step) -> None:
    for _ in range(_REFRESH_ATTEMPTS):
        with suppress(IndexLost, Stopped):
            step(indexer)
            return
