"""The one facade behind the library, the commands and the pages."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar, cast

from watchfloor.config import Config, RootSettings, load_root_settings
from watchfloor.index.query import evidence, health, search, sessions, timeline, usage
from watchfloor.index.query.outline import outline
from watchfloor.index.query.scope import find
from watchfloor.index.store.database import IndexLost
from watchfloor.index.write import search_table
from watchfloor.index.write.catalog import Catalog
from watchfloor.live import audit
from watchfloor.live.scene import LiveScene
from watchfloor.live.service import Service
from watchfloor.model import answers, filters
from watchfloor.model.cards import Report, Scene
from watchfloor.model.clock import HOUR, instant
from watchfloor.model.errors import BadInput, NotFound, Unavailable, WatchfloorError, explain
from watchfloor.model.parameters import parse
from watchfloor.rules import costs
from watchfloor.rules.cards.compare import capture_of
from watchfloor.sources import registry
from watchfloor.sources.agents.milpa.source import EventStore, MilpaStore, SessionStore
from watchfloor.sources.base import Places
from watchfloor.sources.hooks import Hooks
from watchfloor.sources.io import archive
from watchfloor.sources.io.log import read_log
from watchfloor.system import Processes

if TYPE_CHECKING:
    from watchfloor.team.reader import TeamReader

Folder = str | os.PathLike[str]
P = ParamSpec("P")
T = TypeVar("T")
_GLANCE = 0.5
"""Seconds that a running console waits for a ledger before it answers with what it has."""


def _healing(read: Callable[P, T]) -> Callable[P, T]:
    """Ask again if the index was found damaged, and replaced, in mid-read."""

    @wraps(read)
    def again(*arguments: P.args, **options: P.kwargs) -> T:
        for _ in range(3):
            try:
                return read(*arguments, **options)
            except IndexLost:
                continue
            except WatchfloorError:
                raise
            except Exception:
                # SQLite hands out some damage as odd values, without complaint.
                if cast(Console, arguments[0])._catalog.database.check():
                    raise
        raise Unavailable("the index keeps failing")

    return again


def _folder(given: Folder | None) -> Path | None:
    return None if given is None else Path(os.path.abspath(Path(given).expanduser()))


class Console:
    """Reads only what it is given. Each read first catches up with the records, unless `start` has been called.

    Filters are keyword arguments, with the names that the routes use; docs/reference.md lists them.
    """

    def __init__(
        self,
        home: Folder | None = None,
        root: Folder | Sequence[Folder] | None = None,
        log: Folder | None = None,
        event_store: EventStore | str | None = None,
        session_store: SessionStore | None = None,
        cache: Folder | None = None,
        *,
        data: Folder | None = None,
        team: str | None = None,
        now: datetime | str | None = None,
        config: Config | None = None,
        variables: Mapping[str, str] | None = None,
        _processes: Processes | None = None,
    ) -> None:
        given = [] if root is None else [root] if isinstance(root, str | os.PathLike) else root
        roots = tuple(dict.fromkeys(filter(None, map(_folder, given))))
        self._root, self._config = roots[0] if roots else None, config or Config()
        settings = load_root_settings(self._root) if self._root else RootSettings()
        declared, self._warnings = settings.log, settings.warnings
        self._log = os.fspath(log) if log is not None else self._config.admin.log or declared
        fixed = instant(now.isoformat() if isinstance(now, datetime) else now)
        if now is not None and fixed is None:
            raise BadInput(f"now: {now!r} is not an instant; write it as 2026-01-31T09:00:00Z")
        self._clock: Callable[[], float] = time.time if fixed is None else lambda: fixed
        kept, cached = _folder(data), _folder(cache)
        self._archive = kept / "archive" / archive.FORMAT if kept else None
        sources = registry.locate(Places(_folder(home), roots, dict(variables or {}), self._archive))
        self._store = None if event_store is None and session_store is None else MilpaStore(event_store, session_store)
        if self._store:
            sources = [self._store, *sources[1 if roots else 0 :]]
        self._ledger = sources[0] if self._store or roots else None
        self._catalog = Catalog(sources, cached, self._config.user_checks())
        self._live = LiveScene(self._catalog, _processes or Processes(), Hooks(cached) if cached else None, self._clock)
        self._service: Service | None = None
        self._starting = threading.Lock()
        self._team: TeamReader | None = None
        if team:
            from watchfloor.team import reader

            self._team = reader.TeamReader(team, self._catalog, self._live.rebuild)
            self._live.elsewhere = self._team.cards

    def start(self) -> None:
        """Follow the records in the background from now on. Reads then answer at once with what is indexed."""
        with self._starting:
            if self._service is None:
                self._service = Service(self._live)
                if self._config.archive and self._archive:
                    self._service.repeat(self.archive, HOUR)
                if self._team:
                    self._team.follow()

    def ready(self) -> bool:
        return self._service is not None and self._service.looked and (self._team is None or self._team.asked)

    def subscribe(self, listener: Callable[[Scene], object]) -> Callable[[], None]:
        """Call `listener` with the new scene whenever the cards change. Gives the function that ends this."""
        return self._live.subscribe(listener)

    def close(self) -> None:
        for part in (self._service, self._team, self._catalog):
            if part:
                part.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _current(self, report: Callable[[], None] = lambda: None) -> None:
        indexers = self._catalog.of_kind(None)
        if self._service:
            self._catalog.refresh([f for f in indexers if f.source.on_demand and f.ready], patience=_GLANCE)
            return
        self._catalog.refresh(indexers, report)
        self._live.processes.forget()
        for observer in self._live.observers:
            if not observer.indexer.stalled:
                observer.look()
        if self._team:
            self._team.fetch()
        self._live.rebuild()

    def _available(self) -> dict[str, Any]:
        why = None
        if self._store and self._store.missing:
            why = f"the package {self._store.missing} is not installed"
        elif not (self._ledger or self._team or any(f.present or not f.scanned for f in self._catalog.of_kind(None))):
            why = "there is no app root, no store and no agent folder"
        return {"available": why is None, "why": why, "source": self._ledger.location if self._ledger else None}

    def _ledger_error(self, kind: str | None = None) -> str | None:
        """Why a block is empty or short: its ledger cannot be read, or none of its sources can."""
        indexers = [f for f in self._catalog.of_kind(kind) if f.present]
        failing = [f for f in indexers if f.error and (f.source.ledger or all(each.error for each in indexers))]
        return failing[0].error if failing else None

    def availability(self) -> answers.Availability:
        if not self._service:
            self._catalog.refresh(self._catalog.of_kind(None), read=False)
        return answers.Availability(**self._available())

    @_healing
    def status(self) -> answers.Status:
        self._current()
        found, index = health.sources(self._catalog), health.progress(self._catalog)
        for status, indexer in zip(found, self._catalog.of_kind(None), strict=True):
            status.expiring = 0 if self._config.archive else indexer.expiring(self._clock())
        if self._service and not self.ready():
            index.sessions_ready = index.search_ready = False
        notes = (
            self._catalog.database.warning,
            self._service and self._service.watcher.failure,
            self._team and self._team.error,
        )
        machines = self._team.machines() if self._team else []
        return answers.Status(
            **self._available(),
            sources=found,
            index=index,
            warnings=[*self._warnings, *(note for note in notes if isinstance(note, str))],
            machines=machines,
        )

    def log(self) -> answers.Log:
        return read_log(self._log, self._root)

    @_healing
    def snapshot(self, source: str | None = None) -> answers.Snapshot:
        self._current()
        catalog, error = self._catalog, self._ledger_error(source)
        indexers = catalog.of_kind(source)

        def listed() -> answers.SessionsBlock:
            page = sessions.sessions(catalog, filters.SessionFilter(source=source), self._live.states)
            with catalog.database.read() as connection:
                counts = health.unstarted_count(connection, indexers), health.unreadable_count(connection, indexers)
            return answers.SessionsBlock(None, page.rows, page.total, page.total - len(page.rows), *counts)

        def latest() -> answers.EvidenceBlock:
            return answers.EvidenceBlock(
                None, evidence.evidence(catalog, filters.EvidenceFilter(source=source), count=False).rows
            )

        def block(read: Callable[[], Any], empty: type) -> Any:
            try:
                value = read()
            except IndexLost:
                raise
            except Exception as failure:
                return empty(explain(failure))
            value.error = error
            return value

        return answers.Snapshot(
            **self._available(),
            sessions=block(listed, answers.SessionsBlock),
            debt=block(lambda: evidence.debt_by_kind(catalog, source), answers.DebtBlock),
            evidence=block(latest, answers.EvidenceBlock),
            log=self.log(),
        )

    def _find(self, id: str, source: str | None) -> int:
        """The session's rid, with its own records read to their end."""
        self._current()
        for indexer in self._catalog.of_kind(source) if self._service else ():
            if (feed := indexer.feeds.get(id)) and not indexer.stalled:
                for changed in indexer.notice({feed.path}):
                    indexer.read_if_near(changed)
        with self._catalog.database.read() as connection:
            return find(self._catalog, connection, id, source)

    @_healing
    def resolve(self, prefix: str, source: str | None = None) -> str:
        """The whole id of the only session whose id starts so."""
        self._current()
        with self._catalog.database.read() as connection:
            rid = find(self._catalog, connection, prefix, source, prefix=True)
            return str(connection.execute("SELECT id FROM sessions WHERE rid = ?", (rid,)).fetchone()[0])

    @_healing
    def timeline(self, id: str, limit: int | None = None, **window: Any) -> answers.Timeline:
        """Every row, unless `limit` asks for fewer. An unknown id gives `found` false."""
        given = parse({"limit": limit, **window}, filters.Window)
        try:
            rid = self._find(id, given.source)
        except NotFound:
            missing = answers.Timeline(**self._available(), id=id, found=False, error=self._ledger_error(given.source))
            ledgers = [f for f in self._catalog.of_kind(given.source) if f.source is self._ledger]
            with self._catalog.database.read() as connection:
                missing.unreadable = health.unreadable_count(connection, ledgers)
            if self._team and (row := self._team.session(id)):
                missing.found, missing.row, missing.location = True, row, f"the machine {row.machine}"
            return missing
        found = answers.Timeline(**self._available(), id=id, found=True)
        timeline.fill(self._catalog, found, rid, given, self._live.states)
        return found

    @_healing
    def event(self, id: str, position: int, source: str | None = None) -> answers.Body:
        """All of one timeline row, and the raw records behind it."""
        return next(timeline.bodies_of(self._catalog, self._find(id, source), [position]))

    @_healing
    def outline(self, id: str, source: str | None = None) -> answers.Outline:
        return outline(self._catalog, self._find(id, source), self._live.states)

    @_healing
    def claims(self, id: str, source: str | None = None) -> answers.Claims:
        rid = self._find(id, source)
        with self._catalog.database.read() as connection:
            return answers.Claims(id, timeline.turns(connection, rid))

    @_healing
    def sessions(self, **given: Any) -> answers.SessionList:
        wanted = parse(given, filters.SessionFilter)
        self._current()
        if self._team:
            return self._team.sessions(wanted, lambda each: sessions.sessions(self._catalog, each, self._live.states))
        return sessions.sessions(self._catalog, wanted, self._live.states)

    @_healing
    def evidence(self, **given: Any) -> answers.EvidenceList:
        wanted = parse(given, filters.EvidenceFilter)
        self._current()
        if self._team:
            return self._team.evidence(wanted, lambda each: evidence.evidence(self._catalog, each))
        evidence.check_kind(self._catalog, "evidence", wanted.kind)
        return evidence.evidence(self._catalog, wanted)

    @_healing
    def debt(self, **given: Any) -> answers.DebtList:
        wanted = parse(given, filters.DebtFilter)
        self._current()
        if self._team:
            return self._team.debt(wanted, lambda each: evidence.debt(self._catalog, each))
        evidence.check_kind(self._catalog, "debt", wanted.kind)
        return evidence.debt(self._catalog, wanted)

    @_healing
    def search(self, words: str, **given: Any) -> answers.Hits:
        wanted = parse(given, filters.SearchFilter)
        self._current()
        for indexer in self._catalog.of_kind(wanted.source):
            search_table.fill(indexer, only_if_small=self._service is not None)
        hits = search.search(self._catalog, words, wanted)
        readable = all(indexer.ready and not indexer.down for indexer in self._catalog.of_kind(wanted.source))
        hits.complete = hits.complete and readable and not search_table.backlog(self._catalog)
        return hits

    @_healing
    def usage(self, **given: Any) -> answers.Usage:
        wanted = parse(given, filters.UsageFilter)
        self._current()
        zone, spends = wanted.zone(), usage.spends(self._catalog, wanted)
        spends += self._team.spends(wanted) if self._team else []
        rows, total, unpriced = costs.add_up(spends, wanted.by, zone, self._config.prices)
        error = self._team.error if self._team else None
        return answers.Usage(wanted.by, str(zone), rows, total, unpriced, usage.plans(self._catalog, wanted), error)

    @_healing
    def choices(self) -> answers.Choices:
        self._current()
        local = sessions.choices(self._catalog)
        return self._team.choices(local) if self._team else local

    @_healing
    def unreadable(self, source: str | None = None, limit: int = 1000) -> answers.UnreadableList:
        self._current()
        return health.unreadable(self._catalog, source, parse({"limit": limit}, filters.Window).limit or 1)

    @_healing
    def scene(self) -> Scene:
        if not self._service:
            self._current()
        return self._live.scene

    def audit(self, capture: bytes | str | Mapping[str, Any] | None = None) -> Report:
        """Compare a capture, or a report's capture, with a fresh read. With none, this console's own scene."""
        report = audit.audit(self._live, capture_of(self.scene() if capture is None else capture))
        if self._team:
            self._team.annotate(report)
        return report

    def export(
        self, id: str, format: str = "markdown", *, secrets: bool = False, source: str | None = None
    ) -> Iterator[str]:
        """A whole session as `markdown`, `html` or `json`, piece by piece. Secrets are masked unless asked for."""
        from watchfloor.render.export import export

        rid = self._find(id, source)

        def page(after: int) -> tuple[answers.Timeline, list[answers.Body]]:
            found = answers.Timeline(**self._available(), id=id, found=True)
            timeline.fill(self._catalog, found, rid, filters.Window(after=after, limit=500), self._live.states)
            if found.error:
                raise Unavailable(found.error)
            return found, list(
                timeline.bodies_of(self._catalog, rid, [row.position for row in found.events], whole=True)
            )

        return export(page, format, secrets)

    @_healing
    def index(
        self,
        *,
        rebuild: bool = False,
        with_search: bool = True,
        progress: Callable[[answers.IndexStatus], None] | None = None,
    ) -> answers.IndexStatus:
        """Bring the index up to date now, calling `progress` as it goes."""

        def report() -> None:
            if progress:
                progress(health.progress(self._catalog))

        if rebuild:
            self._catalog.database.rebuild()
        elif not self._catalog.database.checked:
            self._catalog.database.check()
        self._catalog.refresh(self._catalog.of_kind(None), report)
        for indexer in self._catalog.of_kind(None) if with_search else ():
            report()
            search_table.fill(indexer)
        return health.progress(self._catalog)

    def push(
        self, url: str, machine: str, *, follow: bool = False, report: Callable[[str], None] = lambda _: None
    ) -> int:
        """Publish this machine to a team database, and give the number of sessions sent. `follow` never returns."""
        from watchfloor.team.publisher import Publisher

        publisher = Publisher(url, machine, self._catalog, self._live, self.audit)
        if follow:
            self.start()
            publisher.follow(self.ready, report)
        self._current()
        return publisher.once()

    def archive(self) -> answers.Archived:
        """Keep compressed copies of the records that their agents will delete."""
        if self._archive is None:
            raise BadInput("the archive needs a data folder")
        report = answers.Archived(location=str(self._archive))
        for indexer in self._catalog.of_kind(None):
            archive.archive(indexer.source, report)
        return report
