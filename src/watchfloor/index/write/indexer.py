"""Keeping up with one source: what there is to read, what is still to do, and what went wrong."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from watchfloor.index.store.database import Database, IndexLost
from watchfloor.index.write.catchup import Binding, catch_up, catch_up_all, forget
from watchfloor.index.write.workers import Stopped, Workers
from watchfloor.model.errors import explain
from watchfloor.model.values import plural
from watchfloor.sources.base import Feed
from watchfloor.sources.io.archive import expiring

STALLED_AFTER = 10.0
"""Seconds without progress after which a source is reported as not answering, and nothing waits for it."""
HUNG = f"not answering: nothing has come from it for over {STALLED_AFTER:.0f} s"
NEARLY_CURRENT = 4 << 20
_TASK_BYTES, _TASK_FEEDS = 16 << 20, 100
_WORTH_WORKERS = 24 << 20
_FIRST_RETRY, _LAST_RETRY = 5.0, 600.0


class SourceIndexer:
    def __init__(self, database: Database, binding: Binding, workers: Workers) -> None:
        self.database, self.binding, self.source, self.workers = database, binding, binding.source, workers
        self.feeds: dict[str, Feed] = {}
        self.pending: dict[str, Feed] = {}
        self.present = False
        self.last_read_at: float | None = None
        self.scan_seconds = 0.0
        self.changes = 0
        """Goes up whenever rows may have changed."""
        self.stopped = False
        self._epoch: int | None = None
        self._ready_in: int | None = None
        self._failure: str | None = None
        self._problems: list[str] = []
        self._expiring: int | None = None
        self._failed: dict[str, tuple[str, str, float, float]] = {}
        """For each feed that cannot be read: its stamp, the reason, when to try again, and the last delay."""
        self._busy: dict[int, float] = {}
        self._scanning = threading.Lock()

    @property
    def scanned(self) -> bool:
        return self._epoch == self.database.epoch

    @property
    def ready(self) -> bool:
        """Its history has been read, or waiting for that is of no use."""
        return self._ready_in == self.database.epoch or self.stalled

    @property
    def stalled(self) -> bool:
        return any(time.monotonic() - since > STALLED_AFTER for since in list(self._busy.values()))

    @property
    def down(self) -> bool:
        """None of its records can be read now."""
        return self._failure is not None or self.stalled

    @property
    def error(self) -> str | None:
        failed = (reason for _, reason, _, _ in list(self._failed.values()))
        reasons = [self._failure] if self._failure else [*self._problems, *failed]
        if self.stalled:
            reasons.insert(0, "waiting for the index, which another process holds" if self.database.waiting else HUNG)
        if not reasons:
            return None
        package = f"package {self.source.package}: " if self.source.package else ""
        return package + reasons[0] + (f" (and {plural(len(reasons) - 1, 'other problem')})" if reasons[1:] else "")

    @contextmanager
    def busy(self) -> Iterator[Callable[[], None]]:
        """Around anything that touches the source, which may hang. Call what it gives after each step."""
        token = object()

        def progress() -> None:
            if self.stopped:
                raise Stopped
            self._busy[id(token)] = time.monotonic()

        progress()
        try:
            yield progress
        finally:
            del self._busy[id(token)]

    def scan(self) -> None:
        """Look at every feed, and note which have changed or gone."""
        with self.busy() as progress, self._scanning:
            began, epoch = time.thread_time(), self.database.epoch
            problems: list[str] = []
            try:
                self.present = self.source.present()
                feeds: dict[str, Feed] | None = {feed.key: feed for feed in self.source.feeds(problems)}
                self._failure, self._problems = None, problems
            except Exception as error:
                # Rows from before stay, unless they would pass for a ledger's own word.
                self._failure, feeds = explain(error), {} if self.source.ledger else None
            progress()
            if feeds is not None:
                self._compare(feeds)
                self.last_read_at = self.last_read_at if self._failure else time.time()
            self._epoch, self.scan_seconds = epoch, time.thread_time() - began

    def _stored(self) -> dict[str, tuple[str, str]]:
        with self.database.read() as connection:
            rows = connection.execute("SELECT key, stamp, path FROM feeds WHERE source = ?", (self.binding.id,))
            return {key: (stamp, path) for key, stamp, path in rows}

    def _compare(self, feeds: dict[str, Feed]) -> None:
        stored = self._stored()
        self.feeds, self._expiring = feeds, None
        self._failed = {key: failure for key, failure in self._failed.items() if key in feeds}
        self.pending = {key: f for key, f in feeds.items() if stored.get(key) != (f.stamp, f.path) and self._due(f)}
        for key in stored.keys() - feeds.keys():
            self._forget(key)

    def _forget(self, key: str) -> None:
        with self.database.write() as connection:
            forget(connection, self.binding.id, key)
        self.changes += 1

    def _due(self, feed: Feed) -> bool:
        failure = self._failed.get(feed.key)
        return failure is None or failure[0] != feed.stamp or time.monotonic() >= failure[2]

    def notice(self, paths: set[str]) -> list[Feed]:
        """Take a hint that these paths have changed. Gives the feeds that really have."""
        feeds = None
        with self.busy(), suppress(Exception):
            feeds = self.source.changed(paths)
        known = self.feeds
        # A feed that moved or shrank may now have a better copy elsewhere.
        if feeds is None or any((old := known.get(f.key)) and (old.path != f.path or old.size > f.size) for f in feeds):
            self.scan()
            return [feed for feed in self.pending.copy().values() if known.get(feed.key) != feed]
        changed = [feed for feed in feeds if known.get(feed.key) != feed]
        for feed in changed:
            known[feed.key] = self.pending[feed.key] = feed
        return changed

    def expiring(self, now: float) -> int:
        """How many sessions the agent is about to delete. Counted once for each scan."""
        if self._expiring is None:
            self._expiring = expiring(self.source, list(self.feeds.copy().values()), now)
        return self._expiring

    def read_if_near(self, feed: Feed) -> bool:
        """Read it, unless so much is left that it is better left to `read_pending`."""
        with self.database.read() as connection:
            query = "SELECT done FROM feeds WHERE source = ? AND key = ?"
            row = connection.execute(query, (self.binding.id, feed.key)).fetchone()
        if near := feed.size - (row[0] if row and row[0] <= feed.size else 0) <= NEARLY_CURRENT:
            self.read(feed)
        return near

    def read(self, feed: Feed) -> None:
        try:
            with self.busy() as progress:
                catch_up(self.database, self.binding, feed, progress)
            self._failed.pop(feed.key, None)
            self.last_read_at = time.time()
        except IndexLost:
            raise
        except Exception as error:
            if isinstance(error, OSError):
                self._forget(feed.key)
            if not isinstance(error, FileNotFoundError):
                delay = min(_LAST_RETRY, 2 * self._failed.get(feed.key, ("", "", 0, _FIRST_RETRY / 2))[3])
                reason = explain(error)
                reason = reason if feed.path in reason else f"{feed.path}: {reason}"
                self._failed[feed.key] = feed.stamp, reason, time.monotonic() + delay, delay
        if self.pending.get(feed.key) is feed:
            self.pending.pop(feed.key, None)
        self.changes += 1

    def read_pending(self) -> None:
        """Read all that is pending, newest first."""
        epoch = self._epoch
        feeds = sorted(self.pending.copy().values(), key=lambda feed: -feed.modified)
        path = self.database.path
        if path and self.source.portable and len(feeds) > 1 and sum(feed.size for feed in feeds) > _WORTH_WORKERS:
            groups: list[list[Feed]] = [[]]
            size = 0
            for feed in feeds:
                groups[-1].append(feed)
                # The first tasks are small, so that the newest sessions are on screen soon.
                if (size := size + feed.size) > min(_TASK_BYTES, len(groups) << 20) or len(groups[-1]) >= _TASK_FEEDS:
                    groups.append([])
                    size = 0
            with self.busy() as progress:

                def advanced() -> None:
                    self.changes += 1
                    progress()

                self.workers.run(path.parent, [(catch_up_all, (self.binding, group)) for group in groups], advanced)
            stored = self._stored()
            for feed in feeds:
                if stored.get(feed.key) == (feed.stamp, feed.path) and self.pending.get(feed.key) is feed:
                    self.pending.pop(feed.key, None)
        for feed in feeds:
            if newest := self.pending.get(feed.key):
                self.read(newest)
        self._ready_in = epoch
