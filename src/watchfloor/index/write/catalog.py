"""The index and the sources that one console reads into it."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from watchfloor.index.store.database import Database, IndexLost
from watchfloor.index.write.catchup import Binding, forget
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.index.write.workers import Stopped, Workers
from watchfloor.model.clock import DAY
from watchfloor.model.errors import BadInput
from watchfloor.rules.commands.runners import UserChecks
from watchfloor.sources.base import Source
from watchfloor.sources.registry import BUILT_IN

_UNUSED_DAYS = 30
_QUICKLY_CHECKED = 2 << 20


def _id(source: Source, checks: UserChecks) -> int:
    """The same in every process. Consoles with other homes, roots or checks share the file but no rows."""
    name = repr((source.kind, source.location, () if source.ledger else checks))
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=5).digest())


class Catalog:
    def __init__(self, sources: Sequence[Source], cache: Path | None, checks: UserChecks = ()) -> None:
        self.database = Database(cache)
        self.workers = Workers()
        bindings = (Binding(_id(source, checks), source, checks) for source in sources)
        self.indexers = {binding.id: SourceIndexer(self.database, binding, self.workers) for binding in bindings}
        self._refreshing: dict[int, threading.Thread] = {}
        self._lock = threading.Lock()
        with suppress(IndexLost):
            self._tend()

    def _tend(self) -> None:
        """Check the file, note which sources are in use, and drop those that have not been for long."""
        now = time.time()
        with self.database.read() as connection:
            recent = {id for (id,) in connection.execute("SELECT id FROM sources WHERE used_at > ?", (now - DAY,))}
            query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            (size,) = connection.execute(query).fetchone()
        marked = recent >= self.indexers.keys()
        # A check takes time in proportion to the size, so a large index gets one a day.
        if size <= _QUICKLY_CHECKED or not marked:
            marked = self.database.check() and marked
        if marked:
            return
        with self.database.write() as connection:
            connection.executemany("INSERT OR REPLACE INTO sources VALUES (?, ?)", [(id, now) for id in self.indexers])
            query = "SELECT source, key FROM feeds JOIN sources ON source = sources.id WHERE used_at < ?"
            for source, key in connection.execute(query, (now - _UNUSED_DAYS * DAY,)).fetchall():
                forget(connection, source, key)

    def of_kind(self, kind: str | None) -> list[SourceIndexer]:
        found = [indexer for indexer in self.indexers.values() if kind in (None, indexer.source.kind)]
        if kind is not None and not found and kind not in BUILT_IN:
            kinds = ", ".join(sorted({indexer.source.kind for indexer in self.indexers.values()}))
            raise BadInput(f"source: {kind!r} is not one of those being read ({kinds or 'none'})")
        return found

    def refresh(
        self,
        indexers: Iterable[SourceIndexer],
        report: Callable[[], None] = lambda: None,
        patience: float | None = None,
        read: bool = True,
    ) -> None:
        """Catch up, each source in a thread of its own, so that one that hangs holds up no other."""
        self.database.verify()
        deadline = None if patience is None else time.monotonic() + patience
        waiting = []
        with self._lock:
            for indexer in indexers:
                if patience is not None and not indexer.present:
                    continue
                thread = self._refreshing.get(indexer.binding.id)
                if not (thread and thread.is_alive() and (indexer.stalled or not indexer.ready)):
                    thread = threading.Thread(target=_refresh, args=(indexer, read), daemon=True)
                    self._refreshing[indexer.binding.id] = thread
                    thread.start()
                waiting.append((indexer, thread))
        for indexer, thread in waiting:
            while thread.is_alive() and not indexer.stalled and (deadline is None or time.monotonic() < deadline):
                thread.join(0.1)
                report()

    def close(self) -> None:
        for indexer in self.indexers.values():
            indexer.stopped = True
        self.workers.close()
        self.database.close()


def _refresh(indexer: SourceIndexer, read: bool) -> None:
    for _ in range(3):
        with suppress(IndexLost, Stopped):
            indexer.scan()
            if read:
                indexer.read_pending()
            return
