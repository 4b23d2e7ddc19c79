"""Keeping a console's index and scene current: before each read, or from `start` on in the background."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from watchfloor.index.query import health
from watchfloor.index.write import search_table, sweeps
from watchfloor.index.write.catalog import Catalog, catch_up
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.live.scene import LiveScene
from watchfloor.model.answers import IndexStatus
from watchfloor.model.clock import HOUR
from watchfloor.team.machines import Machines

if TYPE_CHECKING:
    from watchfloor.live.service import Service

_LEDGER_PATIENCE = 0.5
"""Seconds that a started console waits for a ledger before it answers with what it has."""


class Updater:
    """The one place that knows whether a console has been started."""

    def __init__(self, catalog: Catalog, live: LiveScene, machines: Machines) -> None:
        self._catalog = catalog
        self._live = live
        self._machines = machines
        self._service: Service | None = None
        self._starting = threading.Lock()
        self._read_once_in: int | None = None
        """The index's epoch in which `read_once` was called. Reads do not catch up again while it lasts."""
        self._has_looked = False

    @property
    def started(self) -> bool:
        return self._service is not None

    @property
    def ready(self) -> bool:
        """It has been started, and has since read every source to its end and asked the team once."""
        return self._service is not None and self._service.looked and self._machines.asked

    @property
    def warning(self) -> str | None:
        return self._service.watcher.failure if self._service else None

    def start(self, hourly: Callable[[], object] | None) -> None:
        """Start the background threads, unless they run already."""
        from watchfloor.live.service import Service  # Most commands never start any.

        with self._starting:
            if self._service is not None:
                return
            self._service = Service(self._live)
            if hourly:
                self._service.repeat(hourly, HOUR)
            self._machines.follow()

    def close(self) -> None:
        if self._service:
            self._service.close()

    def find_sources(self) -> None:
        """Learn which sources are there, without reading their records."""
        if not self.started:
            self._catalog.refresh(self._catalog.of_kind(None), step=SourceIndexer.scan)

    def catch_up(self) -> None:
        """Do what a read needs first. That is everything, or in a started console next to nothing."""
        indexers = self._catalog.of_kind(None)
        if self.started:
            # A host that writes an event and then asks for the snapshot expects to see it there.
            cheap = [indexer for indexer in indexers if indexer.source.on_demand and indexer.ready]
            self._catalog.refresh(cheap, patience=_LEDGER_PATIENCE)
            return
        if self._read_once_in != self._catalog.database.epoch:
            self._catalog.refresh(indexers)
        elif self._has_looked:
            return
        self._look()

    def _look(self) -> None:
        self._has_looked = True
        self._live.processes.forget()
        for observer in self._live.observers:
            if not observer.indexer.stalled:
                observer.look()
        self._machines.fetch()
        self._live.rebuild()

    def catch_up_scene(self) -> None:
        """In a started console the scene is always current, and streams ask for it where they must not wait."""
        if not self.started:
            self.catch_up()

    def catch_up_search(self, source: str | None) -> str | None:
        """Make new rows searchable, and say why if some are not. A started console leaves many to the background."""
        reasons = []
        for indexer in self._catalog.of_kind(source):
            if reason := search_table.fill(indexer, only_if_small=self.started):
                reasons.append(f"{indexer.source.label}: {reason}")
        return "; ".join(reasons) or None

    def progress(self) -> IndexStatus:
        """How far the index is. In a started console nothing counts as ready before the scene shows it."""
        index = health.progress(self._catalog)
        if self.started and not self.ready:
            index.sessions_ready = False
            index.search_ready = False
        return index

    def catch_up_with(self, session: str, source: str | None) -> None:
        """As `catch_up`, and read this session's own records to their end, though no file event has come yet."""
        self.catch_up()
        if not self.started:
            return
        for indexer in self._catalog.of_kind(source):
            feed = indexer.feeds.get(session)
            if feed is None or indexer.stalled:
                continue
            for changed in indexer.notice({feed.path}):
                indexer.read_if_near(changed)

    def index(self, *, rebuild: bool, with_search: bool, progress: Callable[[IndexStatus], None] | None) -> IndexStatus:
        """Read all records now, and wait for it."""
        database = self._catalog.database
        if rebuild:
            database.rebuild()
        elif not database.checked:
            database.check()
        self._read_all(progress, with_search=with_search)
        return health.progress(self._catalog)

    def read_once(self, progress: Callable[[IndexStatus], None] | None, *, with_search: bool) -> None:
        """Read all records now. From here on reads answer as of this moment, unless the index is lost."""
        self._read_all(progress, with_search=with_search)
        self._read_once_in = self._catalog.database.epoch
        self._has_looked = False

    def read_once_for_scene(self) -> None:
        """As `read_once`, but of a long history it may learn only what cards need. Ask for nothing else afterwards."""
        began = time.time()
        glanced: dict[SourceIndexer, sweeps.Sweep] = {}

        def glance_or_scan(indexer: SourceIndexer) -> None:
            if sweep := sweeps.glance(indexer):
                glanced[indexer] = sweep
            else:
                glanced.pop(indexer, None)  # This may be a second attempt, after the index was lost.
                indexer.scan()
            indexer.read_pending()

        self._catalog.refresh(self._catalog.of_kind(None), step=glance_or_scan)
        self._look()
        for observer in self._live.observers:
            indexer = observer.indexer
            if indexer not in glanced:
                sweeps.note(indexer, began, observer.held)
            elif observer.held - glanced[indexer].held:
                # An agent has taken up a session, whose file may be any.
                self._catalog.refresh([indexer])
                self._look()
                sweeps.note(indexer, began, observer.held)
        self._read_once_in = self._catalog.database.epoch

    def _read_all(self, progress: Callable[[IndexStatus], None] | None, *, with_search: bool) -> None:
        def report() -> None:
            if progress:
                progress(health.progress(self._catalog))

        indexers = self._catalog.of_kind(None)
        self._catalog.refresh(indexers, report, step=partial(catch_up, with_search=with_search))
        if with_search:
            for indexer in indexers:
                report()
                search_table.fill(indexer)
