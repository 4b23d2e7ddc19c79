"""Keeping up with one source: what there is to read, what is still to do, and what went wrong.

The modules that write rows bring all the rules with them. They are imported only once there is something to write, so
that a command which finds nothing new starts quickly.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from watchfloor.index.store.database import Database, IndexLost
from watchfloor.index.store.feeds import Binding, FeedState, bytes_read, state_of, stored_feed, stored_states
from watchfloor.index.write.failures import FailedFeeds
from watchfloor.index.write.stalls import Effort
from watchfloor.index.write.workers import Progress, Stopped, Workers
from watchfloor.model.errors import explain
from watchfloor.model.values import plural
from watchfloor.sources.base import Feed
from watchfloor.sources.io.archive import expiring

_MEBIBYTE = 1 << 20

STALLED_AFTER = 10.0
"""Seconds without progress after which a source is reported as not answering, and nothing waits for it."""
HUNG = f"not answering: nothing has come from it for over {STALLED_AFTER:.0f} s"
NEARLY_CURRENT = 4 * _MEBIBYTE
"""A feed with no more unread bytes than this is read on the spot when a card or a page needs it."""

_BYTES_WORTH_WORKERS = 24 * _MEBIBYTE
_MAX_TASK_BYTES = 8 * _MEBIBYTE
_MAX_TASK_FEEDS = 100
_FORGOTTEN_AT_ONCE = 100


class SourceIndexer:
    """`scan` and `notice` find the feeds that have changed, and the `read` methods index them.

    Several threads use one indexer at once. That is why `feeds` and `pending` are copied before they are looped over.
    A failure of the source is not raised, but kept in `error`.
    """

    def __init__(self, database: Database, binding: Binding, workers: Workers) -> None:
        self.database = database
        self.binding = binding
        self.source = binding.source
        self.workers = workers
        self.feeds: dict[str, Feed] = {}
        """Every feed that the source had when last asked, by key."""
        self.pending: dict[str, Feed] = {}
        """Those of them that the index is behind."""
        self.present = False
        self.lacks: str | None = None
        """Why a source that is present can have no records, or only some."""
        self.unknown_storage: str | None = None
        """What the source has found that may hold records which it cannot read."""
        self.last_read_at: float | None = None
        self.scan_seconds = 0.0
        """The processor time that the last scan took."""
        self.changes = 0
        """Goes up whenever rows may have changed."""
        self.stopped = False
        """Once it is set, work in any thread ends with `Stopped` at its next step."""

        self._scanned_epoch: int | None = None
        self._read_epoch: int | None = None
        self._scan_lock = threading.Lock()
        self._scan_failure: str | None = None
        self._scan_problems: list[str] = []
        self._failed = FailedFeeds()
        self._expiring: int | None = None
        self._efforts: set[Effort] = set()
        """One for each `busy` block that is under way."""

    @property
    def scanned(self) -> bool:
        """It has been scanned since the index was last lost."""
        return self._scanned_epoch == self.database.epoch

    @property
    def absent(self) -> bool:
        """Its last scan found that the agent is not installed."""
        return self.scanned and not (self.present or self.feeds or self._scan_failure)

    @property
    def ready(self) -> bool:
        """Its history has been read, or waiting for that is of no use."""
        return self._read_epoch == self.database.epoch or self.stalled

    @property
    def stalled(self) -> bool:
        """Some work on it has got no further for long, as on a network drive that has gone away."""
        return any(effort.is_stalled(STALLED_AFTER) for effort in self._efforts.copy())

    @property
    def down(self) -> bool:
        """None of its records can be read now."""
        return self._scan_failure is not None or self.stalled

    @property
    def error(self) -> str | None:
        """Its worst problem and the number of others, in words for the user."""
        problems = self.problems()
        if not problems:
            return None
        text, *others = problems
        if self.source.package:
            text = f"package {self.source.package}: {text}"
        if others:
            text += f" (and {plural(len(others), 'other problem')})"
        return text

    def problems(self) -> list[str]:
        """All that is wrong with it, the worst first. A file that cannot be read is named."""
        problems = []
        if self.stalled:
            problems.append("waiting for the index, which another process holds" if self.database.waiting else HUNG)
        if self._scan_failure:
            return [*problems, self._scan_failure]
        return [*problems, *self._scan_problems, *self._failed.reasons()]

    @contextmanager
    def busy(self) -> Iterator[Progress]:
        """Put it around anything that touches the source, which may hang. Call what it gives after each step."""
        effort = Effort()

        def progress() -> None:
            if self.stopped:
                raise Stopped
            effort.advance()

        progress()
        self._efforts.add(effort)
        try:
            yield progress
        finally:
            self._efforts.remove(effort)

    def scan(self) -> None:
        """Look at every feed. Those that have changed become pending, and the rows of those that have gone go too."""
        with self.busy() as progress, self._scan_lock:
            began = time.thread_time()
            epoch = self.database.epoch
            feeds = self._list_feeds()
            progress()
            if feeds is not None:
                self._take_feeds(feeds, progress)
                self.last_read_at = time.time()
            elif self.source.ledger:
                # A transcript's rows stay while it cannot be read. A ledger's would pass for its present word.
                self._take_feeds({}, progress)
            self._scanned_epoch = epoch
            self.scan_seconds = time.thread_time() - began

    def scan_only(self, paths: set[str]) -> bool:
        """As `scan`, for a console that needs to know of no other feeds. False if the source cannot tell of them."""
        found = None
        with self.busy(), suppress(Exception):
            found = self.source.changed(paths)
        if found is None:
            return False
        epoch = self.database.epoch
        with self.database.read() as connection:
            stored = {feed.key: stored_feed(connection, self.binding.id, feed.key) for feed in found}
        states = {key: state_of(feed) for key, feed in stored.items() if feed}
        self.present = True
        self.feeds = {feed.key: feed for feed in found}
        self.pending = {feed.key: feed for feed in found if states.get(feed.key) != state_of(feed)}
        self._scanned_epoch = epoch
        return True

    def _list_feeds(self) -> dict[str, Feed] | None:
        """None if the source fails."""
        problems: list[str] = []
        try:
            self.present = self.source.present()
            self.lacks = self.source.lacks() if self.present else None
            feeds = {feed.key: feed for feed in self.source.feeds(problems)}
            self.unknown_storage = self.source.unknown_storage()
        except Exception as error:
            self._scan_failure = explain(error)
            return None
        self._scan_failure = None
        self._scan_problems = problems
        return feeds

    def _take_feeds(self, feeds: dict[str, Feed], progress: Progress) -> None:
        stored = self._stored_states()
        self.feeds = feeds
        self._expiring = None
        self._failed.keep_only(feeds)
        changed = [feed for key, feed in feeds.items() if stored.get(key) != state_of(feed)]
        self.pending = {feed.key: feed for feed in changed if self._failed.may_try(feed)}
        gone = list(stored.keys() - feeds.keys())
        for start in range(0, len(gone), _FORGOTTEN_AT_ONCE):
            self._forget(*gone[start : start + _FORGOTTEN_AT_ONCE])
            progress()

    def notice(self, paths: set[str]) -> list[Feed]:
        """Take a hint that these paths have changed. Gives the feeds that really have, which are now pending."""
        hinted = None
        with self.busy(), suppress(Exception):
            hinted = self.source.changed(paths)
        known = self.feeds

        if hinted is None or any(_moved_or_shrank(known.get(feed.key), feed) for feed in hinted):
            self.scan()
            return [feed for feed in self.pending.copy().values() if known.get(feed.key) != feed]

        changed = [feed for feed in hinted if known.get(feed.key) != feed]
        for feed in changed:
            known[feed.key] = feed
            self.pending[feed.key] = feed
        return changed

    def expiring(self, now: float) -> int:
        """How many sessions the agent is about to delete. Counted once for each scan."""
        if self._expiring is None:
            self._expiring = expiring(self.source, list(self.feeds.copy().values()), now)
        return self._expiring

    def read(self, feed: Feed) -> None:
        """Bring one feed up to date, in this thread."""
        from watchfloor.index.write.catchup import index_feed

        try:
            with self.busy() as progress:
                index_feed(self.binding, feed, self.database, progress)
            self._failed.discard(feed)
            self.last_read_at = time.time()
        except IndexLost:
            raise
        except FileNotFoundError:
            self._forget(feed.key)  # It was deleted after the scan, which is no fault.
        except OSError as error:
            self._forget(feed.key)  # Its rows would point to text that cannot be shown.
            self._failed.add(feed, error)
        except Exception as error:
            self._failed.add(feed, error)
        self._no_longer_pending(feed)
        self.changes += 1

    def read_if_near(self, feed: Feed) -> bool:
        """Read a feed, unless so much is left that it is better left to `read_pending`. True if it was read."""
        with self.database.read() as connection:
            done = bytes_read(connection, self.binding.id, feed.key)
        if done > feed.size:
            done = 0  # It has shrunk, and will be read from its start.
        if feed.size - done > NEARLY_CURRENT:
            return False
        self.read(feed)
        return True

    def read_pending(self, *, with_search: bool = False) -> None:
        """Read all that is pending, newest first. Afterwards the indexer is ready.

        `with_search` says that `search_table.fill` will follow, part of whose work is then cheaper to do here.
        """
        epoch = self._scanned_epoch
        feeds = sorted(self.pending.copy().values(), key=lambda feed: -feed.modified)
        folder = self.folder_for_workers()
        if folder and len(feeds) > 1 and sum(feed.size for feed in feeds) > _BYTES_WORTH_WORKERS:
            self._read_in_workers(folder, feeds, with_search=with_search)
        for feed in feeds:
            if newest := self.pending.get(feed.key):
                self.read(newest)
        self._read_epoch = epoch

    def folder_for_workers(self) -> Path | None:
        """The index's folder, or None if other processes cannot reach the index or cannot read the source."""
        path = self.database.path
        return path.parent if path and self.source.portable else None

    def _read_in_workers(self, folder: Path, feeds: Sequence[Feed], *, with_search: bool) -> None:
        """Whatever the workers do not finish stays pending."""
        from watchfloor.index.write.catchup import index_feeds

        tasks = [partial(index_feeds, self.binding, group, with_search=with_search) for group in _task_groups(feeds)]
        with self.busy() as progress:

            def advanced() -> None:
                self.changes += 1
                progress()

            self.workers.run(folder, tasks, advanced)
        self.database.shrink_log()
        stored = self._stored_states()
        for feed in feeds:
            if stored.get(feed.key) == state_of(feed):
                self._no_longer_pending(feed)

    def _no_longer_pending(self, feed: Feed) -> None:
        # If it changed again while it was being read, a newer Feed has taken its place, and that one stays.
        if self.pending.get(feed.key) is feed:
            self.pending.pop(feed.key, None)

    def _stored_states(self) -> dict[str, FeedState]:
        with self.database.read() as connection:
            return stored_states(connection, self.binding.id)

    def _forget(self, *keys: str) -> None:
        from watchfloor.index.write.feeds import forget

        with self.database.write() as connection:
            for key in keys:
                forget(connection, self.binding.id, key)
        self.changes += 1


def _moved_or_shrank(before: Feed | None, now: Feed) -> bool:
    """Then it may have a better copy elsewhere, as in the archive, which only a scan can tell."""
    if before is None:
        return False
    return before.path != now.path or before.size > now.size


def _task_groups(feeds: Sequence[Feed]) -> list[list[Feed]]:
    """Cut the feeds into runs of a good size for one task.

    The first is of about 1 MiB, the second of 2, and so on, so that the newest sessions are on screen soon.
    """
    groups: list[list[Feed]] = [[]]
    size = 0
    for feed in feeds:
        groups[-1].append(feed)
        size += feed.size
        full_size = min(len(groups) * _MEBIBYTE, _MAX_TASK_BYTES)
        if size > full_size or len(groups[-1]) >= _MAX_TASK_FEEDS:
            groups.append([])
            size = 0
    return groups
