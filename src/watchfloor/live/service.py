"""Keeping index and scene current in the background.

Each source has two threads, so that one source cannot hold up another, nor its own history its cards: a quick one
for hints and heartbeats, and a slow one for scans, backlogs and search.
"""

import logging
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from watchfloor.index.store.database import IndexLost
from watchfloor.index.write import search_table
from watchfloor.index.write.workers import Stopped
from watchfloor.live.observer import SourceObserver
from watchfloor.live.scene import LiveScene
from watchfloor.live.watcher import Watcher

TICK = 2.5
"""Seconds between looks at the processes, which no file event announces."""
_SWEEP, _POLLED_SWEEP = 30.0, 2.0
_SWEEP_SHARE = 2000
"""A scan waits this many times its own cost, so that idle cost does not grow with the history."""
_AGEING = 10.0
"""Seconds after which the scene is made again with nothing changed, because cards age."""
_BREATH = 0.015
log = logging.getLogger("watchfloor")


class _Duty:
    def __init__(self, observer: SourceObserver) -> None:
        self.observer, self.indexer = observer, observer.indexer
        self.hints: set[str] = set()
        self.prefixes: dict[str, str] = {}
        """From each watched path as the system may spell it, to the source's own spelling."""
        self.quick, self.slow = threading.Event(), threading.Event()
        self.scanned_at = -float("inf")
        self.searched = -1
        self.looked = False


class Service:
    def __init__(self, live: LiveScene) -> None:
        self.live, self.catalog = live, live.catalog
        self.watcher = Watcher(self._hint)
        self._duties = [_Duty(observer) for observer in live.observers]
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        for duty in self._duties:
            self.repeat(partial(self._slow, duty), TICK, duty.slow)
            self.repeat(partial(self._quick, duty), TICK, duty.quick)
        self.repeat(self._tick, TICK)

    @property
    def looked(self) -> bool:
        """Every source has been read to its end once, and the scene shows it."""
        return all(duty.looked or duty.indexer.stalled for duty in self._duties)

    def repeat(self, step: Callable[[], object], seconds: float, wake: threading.Event | None = None) -> None:
        def loop() -> None:
            while not self._stop.is_set():
                try:
                    with suppress(IndexLost):
                        step()
                except Stopped:
                    return
                except Exception:
                    if not self._stop.is_set():
                        log.exception("a background step failed, and will be tried again")
                        self._stop.wait(10)
                (wake or self._stop).wait(seconds)
                if wake:
                    wake.clear()

        self._threads.append(threading.Thread(target=loop, daemon=True))
        self._threads[-1].start()

    def _tick(self) -> None:
        self.catalog.database.verify()
        if hooks := self.live.hooks:
            with suppress(OSError):
                self.watcher.want(hooks, [hooks.folder] if hooks.folder.is_dir() else [])
        if time.monotonic() - self.live.rebuilt_at > _AGEING:
            self.live.rebuild()

    def _hint(self, paths: set[str]) -> None:
        hooked = self.live.hooks is not None and any(path.startswith(str(self.live.hooks.folder)) for path in paths)
        for duty in self._duties:
            own = {
                spelt + path[len(prefix) :]
                for prefix, spelt in duty.prefixes.items()
                for path in paths
                if path == prefix or path.startswith(prefix + os.sep)
            }
            duty.hints.update(own)
            if own or hooked:
                duty.quick.set()

    def _quick(self, duty: _Duty) -> None:
        indexer, observer = duty.indexer, duty.observer
        ready, before = indexer.ready, observer.observations
        # Most people use only some of the agents, and an absent one should cost nothing.
        if not indexer.scanned or (duty.looked and not (indexer.present or indexer.feeds or before or duty.hints)):
            return
        hints = {duty.hints.pop() for _ in range(len(duty.hints))}
        if not hints and duty.prefixes:
            # Some file systems send no events, so what is on screen is checked at every tick.
            shown = (indexer.feeds.get(card.instance_id) for card in self.live.scene.cards)
            hints = {indexer.source.location} if indexer.source.on_demand else {f.path for f in shown if f}
        observer.look(indexer.notice(hints) if hints else ())
        if indexer.pending:
            duty.slow.set()
        if observer.observations != before or not duty.looked:
            self.live.rebuild()
        duty.looked = duty.looked or ready
        time.sleep(_BREATH)

    def _slow(self, duty: _Duty) -> None:
        indexer = duty.indexer
        with indexer.busy(), suppress(Exception):
            watched = indexer.source.watched()
            if self.watcher.want(duty, watched):
                duty.prefixes = {os.path.realpath(p): str(p) for p in watched} | {str(p): str(p) for p in watched}
                # What was written before the watch began has sent no event.
                duty.scanned_at = -float("inf")
        polled = self.watcher.failure or not duty.prefixes
        rest = max(_POLLED_SWEEP if polled else _SWEEP, indexer.scan_seconds * _SWEEP_SHARE / (40 if polled else 1))
        if not indexer.scanned or time.monotonic() - duty.scanned_at > rest:
            indexer.scan()
            duty.scanned_at, duty.searched = time.monotonic(), -1
            duty.quick.set()
        if indexer.pending or not indexer.ready:
            first = not indexer.ready
            indexer.read_pending()
            duty.quick.set()
            for each in self._duties if first else ():
                each.slow.set()
        # Session rows come first, for all sources.
        if duty.searched != indexer.changes and all(each.indexer.ready for each in self._duties):
            changes = indexer.changes
            search_table.fill(indexer)
            duty.searched = changes

    def close(self) -> None:
        self._stop.set()
        for duty in self._duties:
            duty.indexer.stopped = True
            duty.quick.set()
            duty.slow.set()
        self.watcher.close()
        self.catalog.workers.close()
        deadline = time.monotonic() + 2
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))
