"""The background work for one source.

It comes in two steps, each repeated on a thread of its own, so that a source's history cannot hold up its cards.
The quick step follows hints and heartbeats. The slow step scans, reads the backlog and fills the search index.
"""

import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from watchfloor.index.write import search_table
from watchfloor.live.observer import SourceObserver
from watchfloor.live.scene import LiveScene
from watchfloor.live.watcher import Watcher
from watchfloor.system import file_events
from watchfloor.system.wsl import is_on_windows_drive

# The rest between two scans is at least so many seconds, and at least so many times the CPU time of the last scan,
# so that the idle cost does not grow with the history. Where files are watched, a scan only finds what no event told.
_WATCHED_REST_SECONDS = 30.0
_WATCHED_REST_FACTOR = 2000
_POLLED_REST_SECONDS = 2.0
_POLLED_REST_FACTOR = 50
_PAUSE_SECONDS = 0.015
"""After each quick step, so that a burst of writes is read in a few steps and not in one for each line."""
_NEVER = float("-inf")


class SourceDuty:
    """The two steps of one source, and the events that wake their threads early."""

    def __init__(self, observer: SourceObserver, live: LiveScene, watcher: Watcher) -> None:
        self.indexer = observer.indexer
        self.wake_quick = threading.Event()
        self.wake_slow = threading.Event()
        self.looked = False
        """The source has been read to its end once, and the scene shows it."""
        self._observer = observer
        self._live = live
        self._watcher = watcher
        self._hints: set[str] = set()
        """Paths that may have changed. The watcher's thread adds them, and the quick step takes them."""
        self._watched: dict[str, str] = {}
        """From each watched path as the system may spell it, to the source's own spelling."""
        self._silent_files: set[str] = set()
        """Watched files that may grow without an event."""
        self._scanned_at = _NEVER
        self._searchable_at_change: int | None = None
        """The indexer's count of changes when the search index was last filled."""

    def hint(self, paths: set[str]) -> None:
        """Wake the quick step if any of these changed paths is this source's."""
        own = set()
        for system_spelling, own_spelling in self._watched.items():
            for path in paths:
                if path == system_spelling or path.startswith(system_spelling + os.sep):
                    own.add(own_spelling + path.removeprefix(system_spelling))
        if own:
            self._hints.update(own)
            self.wake_quick.set()

    def quick_step(self) -> None:
        """Read what has just been written, look at the agents, and make the scene again if anything differs."""
        indexer = self.indexer
        # Asked before the look: if the history is finished only during it, the look may have missed some.
        history_was_read = indexer.ready
        before = self._observer.observations
        if not indexer.scanned or self._is_absent():
            return
        paths = self._take_hints() or self._paths_on_screen() | self._silent_files
        changed = indexer.notice(paths) if paths else []
        self._observer.look(changed)
        if indexer.pending:
            self.wake_slow.set()
        if self._observer.observations != before or not self.looked:
            self._live.rebuild()
        if history_was_read:
            self.looked = True
        time.sleep(_PAUSE_SECONDS)

    def _is_absent(self) -> bool:
        """Most people use only some of the agents, and one that is not installed should cost nothing."""
        if not self.looked:
            return False
        return not (self.indexer.present or self.indexer.feeds or self._observer.observations or self._hints)

    def _take_hints(self) -> set[str]:
        # One at a time, so that none is lost that the watcher's thread adds meanwhile.
        return {self._hints.pop() for _ in range(len(self._hints))}

    def _paths_on_screen(self) -> set[str]:
        """The files behind the cards. Some file systems send no events, so these are checked at every tick."""
        # A source with nothing to watch is scanned that often anyway.
        if not self._watched:
            return set()
        source = self.indexer.source
        if source.on_demand:
            return {source.location}
        feeds = [self.indexer.feeds.get(card.instance_id) for card in self._live.scene.cards]
        return {feed.path for feed in feeds if feed}

    def slow_step(self, duties: Sequence["SourceDuty"]) -> None:
        """Scan if that is due, read what is unread, and make it searchable. `duties` are those of all sources."""
        self._watch()
        if self._scan_is_due():
            self._scan()
        if self.indexer.pending or not self.indexer.ready:
            self._read_backlog(duties)
        # Lists and cards come before search, for all sources.
        if self._searchable_at_change != self.indexer.changes and all(duty.indexer.ready for duty in duties):
            self._fill_search()

    def _watch(self) -> None:
        """Watch those of the source's paths that exist by now. If that fails, scans find the changes."""
        with self.indexer.busy(), suppress(Exception):
            paths = [path for path in self.indexer.source.watched() if not is_on_windows_drive(path)]
            if not self._watcher.want(self, paths):
                return
            # If `~/.claude` is a link, an event may name the link or the folder that it leads to.
            resolved = {os.path.realpath(path): str(path) for path in paths}
            self._watched = resolved | {str(path): str(path) for path in paths}
            if not file_events.reports_open_files():
                self._silent_files = {str(path) for path in paths if path.is_file()}
            # What was written before the watch began has sent no event.
            self._scanned_at = _NEVER

    def _scan_is_due(self) -> bool:
        if not self.indexer.scanned:
            return True
        cost = self.indexer.scan_seconds
        if self._watched and not self._watcher.failure:
            rest = max(_WATCHED_REST_SECONDS, cost * _WATCHED_REST_FACTOR)
        else:
            rest = max(_POLLED_REST_SECONDS, cost * _POLLED_REST_FACTOR)
        return time.monotonic() - self._scanned_at > rest

    def _scan(self) -> None:
        self.indexer.scan()
        self._scanned_at = time.monotonic()
        # Another process may have added rows to the same index, which our count of changes does not show.
        self._searchable_at_change = None
        self.wake_quick.set()

    def _read_backlog(self, duties: Sequence["SourceDuty"]) -> None:
        is_first_read = not self.indexer.ready
        self.indexer.read_pending(with_search=True)
        self.wake_quick.set()
        # The others may have been waiting for this source before they fill the search index.
        if is_first_read:
            for duty in duties:
                duty.wake_slow.set()

    def _fill_search(self) -> None:
        changes = self.indexer.changes
        search_table.fill(self.indexer)
        self._searchable_at_change = changes

    def stop(self) -> None:
        """Break off a read that is under way, and wake both threads so that they can end."""
        self.indexer.stopped = True
        self.wake_quick.set()
        self.wake_slow.set()
