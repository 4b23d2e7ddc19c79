"""The one facade behind the library, the commands and the pages. Each method checks its arguments and delegates."""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar, Unpack, cast

from watchfloor.config import Config, Notify, RootSettings, as_list, load_root_settings
from watchfloor.history.completeness import Completeness
from watchfloor.index.query import damage, gaps, lookup
from watchfloor.index.store.database import IndexLost
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.scene import LiveScene
from watchfloor.live.seen import SeenMarks
from watchfloor.model import answers, filters
from watchfloor.model.audit import Report
from watchfloor.model.cards import Scene
from watchfloor.model.changes import Changes, ChangesFilter
from watchfloor.model.clock import Clock, instant
from watchfloor.model.costs import SessionCost
from watchfloor.model.digest import Digest
from watchfloor.model.errors import BadInput, NotFound, Unavailable, UnknownValue, WatchfloorError
from watchfloor.model.parameters import parse
from watchfloor.model.seen import Seen, SeenRequest
from watchfloor.model.sessions import SessionRow
from watchfloor.model.whereabouts import Whereabouts
from watchfloor.notify.store import Store
from watchfloor.sources import registry
from watchfloor.sources.agents.milpa.stores import EventStore, MilpaStore, SessionStore
from watchfloor.sources.base import Places, Source
from watchfloor.sources.hooks import Hooks
from watchfloor.sources.io import archive
from watchfloor.sources.io.log import read_log
from watchfloor.system.processes import Processes
from watchfloor.team.machines import Machines, NoMachines
from watchfloor.updater import Updater

if TYPE_CHECKING:
    from watchfloor.history.base import History
    from watchfloor.history.overview import Overview
    from watchfloor.history.transcripts import Transcripts
    from watchfloor.notify.dispatcher import Dispatcher
    from watchfloor.team.roster import Roster

Folder = str | os.PathLike[str]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Wanted = TypeVar("Wanted", bound=filters.Filter)
_ATTEMPTS = 3


class _Elsewhere(NotFound):
    """The session is another machine's, so its records cannot be read here."""

    def __init__(self, row: SessionRow) -> None:
        super().__init__(f"the transcript of {row.id!r} is on the machine {row.machine}, and never leaves it")
        self.row = row


def _healing(read: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a method ask again if the index was found damaged, and replaced, in mid-read."""

    @wraps(read)
    def attempt(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        console = cast(Console, arguments[0])
        for _ in range(_ATTEMPTS):
            try:
                return read(*arguments, **keywords)
            except IndexLost:
                continue
            except WatchfloorError:
                raise
            except Exception as error:
                # SQLite hands out some damage as odd values, without complaint.
                if not console._catalog.database.is_to_blame(error):
                    raise
        raise Unavailable("the index keeps failing")

    return attempt


class Console:
    """Answers questions about agents' records. It reads only what it is given, and never writes to it.

    Each read first catches up with the records, unless `start` has been called. A console may be used from several
    threads. Close it when done, or use it in a `with` statement.

    Filters are keyword arguments with the names that the routes use, and None stands for one that is not given.
    Every list, `search` and `usage` take `source`, `agent`, `project`, `branch`, `machine`, `since`, `until` and `tz`.
    A wrong one raises BadInput. A method that takes a session's `id` raises NotFound if there is none, and Ambiguous
    if two sources have one; `source` then says which.

    Args:
        home: The folder that holds the agents' folders, such as `.claude`.
        root: An app root with a Milpa or Harnery ledger, or several.
        log: The app's log, inside the first root.
        event_store: A host's store, or its name as MODULE:NAME. It is read in place of the first root's ledger.
        session_store: The same in another shape. It is used only without `event_store`.
        cache: Where the index, the hook's heartbeats and what was seen live. Without it all is kept in memory.
        data: Where the archive lives.
        team: The URL of a PostgreSQL database, whose machines are then added to cards, lists and usage.
        now: Fixes the clock for ages, and for dates such as `today`.
        config: The user's checks, prices, log, archive switch and further folders.
        variables: Where the agents' own variables, such as CODEX_HOME, are looked up.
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
        _root_was_guessed: bool = False,
    ) -> None:
        self._config = config or Config()
        clock = _clock(now)
        self._has_fixed_clock = now is not None
        roots = _roots(root)
        self._root = roots[0] if roots else None
        self._root_settings = load_root_settings(self._root) if self._root else RootSettings()
        self._log = self._declared_log(log)
        self._archive = None if data is None else _absolute(data) / "archive" / archive.FORMAT

        home_folder = None if home is None else _absolute(home)
        named = {kind: tuple(map(_absolute, as_list(folders))) for kind, folders in self._config.folders.items()}
        places = Places(home_folder, roots, dict(variables or {}), self._archive, named)
        self._own_places = home_folder or roots
        self._ledger, sources = _locate(places, event_store, session_store)
        self._unread_folders = registry.unread_folders(places, sources)

        cache_folder = None if cache is None else _absolute(cache)
        hooks = Hooks(cache_folder) if cache_folder else None
        self._catalog = Catalog(sources, cache_folder, self._config.user_checks(), self._config.prices)
        self._live = LiveScene(self._catalog, _processes or Processes(), hooks, SeenMarks(cache_folder), clock)
        self._roster = self._new_roster(team) if team else None
        self._machines: Machines = self._roster or NoMachines()
        self._live.elsewhere = self._machines.cards
        self._updater = Updater(self._catalog, self._live, self._machines)
        self._completeness = Completeness(self._live, self._machines, lambda: self._updater.started)
        self._named_roots = () if _root_was_guessed else roots
        self._notified = Store(cache_folder) if cache_folder else None
        self._dispatcher: Dispatcher | None = None

    def _declared_log(self, given: Folder | None) -> str | None:
        if given is not None:
            return os.fspath(given)
        return self._config.admin.log or self._root_settings.log

    def _new_roster(self, url: str) -> "Roster":
        from watchfloor.team.roster import Roster  # It needs psycopg, which is an extra.

        return Roster(url, self._host(), on_change=self._live.rebuild)

    # A status bar asks for the scene alone, every few seconds. So these three are imported when they are first used.

    @cached_property
    def _history(self) -> "History":
        from watchfloor.history.local import LocalHistory

        local = LocalHistory(self._catalog, self._live)
        if self._roster is None:
            return local
        from watchfloor.history.combined import CombinedHistory
        from watchfloor.team.reader import TeamReader

        return CombinedHistory(local, TeamReader(self._roster, self._catalog))

    @cached_property
    def _overview(self) -> "Overview":
        from watchfloor.history.overview import Overview

        return Overview(self._catalog, self._live, self._ledger, self._named_roots, has_team=bool(self._roster))

    @cached_property
    def _transcripts(self) -> "Transcripts":
        from watchfloor.history.transcripts import Transcripts

        return Transcripts(self._catalog, self._live)

    def _host(self) -> str:
        """What tells this console's pushes from those of another under the same name."""
        from watchfloor.system.host import host_mark

        return host_mark(self._own_places)

    def _filter(self, given: Mapping[str, object], kind: type[Wanted]) -> Wanted:
        """The checked filter, with its dates read by this console's clock."""
        return parse(given, kind).as_of(self._live.clock())

    # Its life.

    def start(self) -> None:
        """Follow the records in the background from now on. Reads then answer at once with what is indexed.

        A second call does nothing.
        """
        keeps_archive = self._config.archive and self._archive is not None
        self._updater.start(hourly=self.archive if keeps_archive else None)

    def _start_notifying(self, settings: Notify) -> None:
        """For `serve`, which always has a cache. A library's host has `subscribe`, and notifies in its own way."""
        from watchfloor.notify.dispatcher import Dispatcher

        assert self._notified is not None
        dispatcher = self._dispatcher = Dispatcher(settings, self._live, self._notified, self.ready)
        self._live.notices = lambda: dispatcher.notices
        dispatcher.start()

    def _source_warnings(self) -> list[str]:
        """Of the sources as they were last read. It reads none."""
        return gaps.source_warnings(self._catalog, kind=None)

    def _notifier_warnings(self) -> list[str]:
        if self._dispatcher:
            return self._dispatcher.notices
        return self._notified.failures() if self._notified else []

    def ready(self) -> bool:
        """Whether the console has been started, and has since read all sessions once. It never waits."""
        return self._updater.ready

    def _has_long_backlog(self) -> bool:
        """Whether so much is unread that worker processes are at it."""
        return self._catalog.workers.busy

    def subscribe(self, listener: Callable[[Scene], object]) -> Callable[[], None]:
        """Call `listener` with the new scene whenever the cards change. Gives the function that ends this.

        Changes are noticed as they happen after `start`, and before that only when something is read. Listeners are
        called one at a time, on any thread, so hand slow work to another. A listener may read from the console. What
        it raises is logged, and it stays subscribed.
        """
        return self._live.subscribe(listener)

    def close(self) -> None:
        """End the threads, worker processes and connections. The console cannot be used afterwards."""
        if self._dispatcher:
            self._dispatcher.close()
        self._updater.close()
        self._machines.close()
        self._catalog.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The whole at a glance.

    def availability(self) -> answers.Availability:
        """Whether there is anything to read, and if not, why. It reads no records."""
        self._updater.find_sources()
        return self._overview.availability()

    @_healing
    def status(self) -> answers.Status:
        """Each source with its counts and its error, how far the index is, the warnings and the team's machines."""
        return self._completeness.across(self._status(), source=None)

    @_healing
    def _status(self) -> answers.Status:
        """For a command that only names its sources. That does not make its answer incomplete."""
        self._updater.catch_up()
        # Asked first, so that an index which is said to be ready comes with its final counts.
        index = self._updater.progress()
        sources = self._overview.sources(archiving=self._config.archive)
        problems = (self._catalog.database.warning, self._updater.warning, self._machines.error)
        missing = self._source_warnings()
        whole = self._overview.availability()
        return answers.Status(
            available=whole.available,
            why=whole.why,
            source=whole.source,
            sources=sources,
            index=index,
            warnings=[*self._root_settings.warnings, *filter(None, problems), *missing, *self._notifier_warnings()],
            machines=self._machines.machines(),
            notices=[*self._overview.notices(), *self._unread_folders],
        )

    @_healing
    def snapshot(self, source: str | None = None) -> answers.Snapshot:
        """This machine's latest sessions, debt by kind, latest evidence and log. A block that fails says why."""
        self._updater.catch_up()
        return self._completeness.across(self._overview.snapshot(source, self.log()), source, of_team=False)

    def log(self) -> answers.Log:
        """The tail of the declared log. One that is missing or unreadable gives an `error`, and does not raise."""
        return read_log(self._log, self._root)

    @_healing
    def unreadable(self, source: str | None = None, limit: int = 1000) -> answers.UnreadableList:
        """The files that are damaged, cut off or empty, and the first `limit` records that could not be read."""
        checked_limit = parse({"limit": limit}, filters.Window).limit or 1
        self._updater.catch_up()
        return self._completeness.across(damage.unreadable(self._catalog, source, checked_limit), source, of_team=False)

    # Across sessions. With a team these include the other machines, and an outage is named in the answer's `error`.

    @_healing
    def sessions(self, **given: Unpack[filters.SessionArguments]) -> answers.SessionList:
        """A page of sessions: by default the 50 newest, without subagents.

        It also takes `state`, `debt`, `subagents`, `sort`, `limit` and `offset`.
        """
        wanted = self._filter(given, filters.SessionFilter)
        self._updater.catch_up()
        return self._completeness.filtered(self._history.sessions(wanted), wanted)

    @_healing
    def evidence(self, **given: Unpack[filters.EvidenceArguments]) -> answers.EvidenceList:
        """A page of what was really run, newest first. Raises BadInput for a kind that no rule or record has.

        It also takes `session`, `kind`, `outcome`, `limit` and `offset`.
        """
        wanted = self._filter(given, filters.EvidenceFilter)
        self._updater.catch_up()
        return self._completeness.filtered(self._history.evidence(wanted), wanted)

    @_healing
    def debt(self, **given: Unpack[filters.DebtArguments]) -> answers.DebtList:
        """A page of what sessions left owing, newest first. Raises BadInput for a kind that no rule or record has.

        It also takes `session`, `kind`, `superseded`, `limit` and `offset`.
        """
        wanted = self._filter(given, filters.DebtFilter)
        self._updater.catch_up()
        return self._completeness.filtered(self._history.debt(wanted), wanted)

    @_healing
    def flags(self, **given: Unpack[filters.FlagArguments]) -> answers.FlagList:
        """A page of this machine's claims that are stale, contradicted or unsupported, newest first.

        It also takes `session`, `verdict`, `limit` and `offset`.
        """
        wanted = self._filter(given, filters.FlagFilter)
        self._updater.catch_up()
        self._history.check_agent(wanted.agent)
        return self._completeness.filtered(self._transcripts.flags(wanted), wanted, of_team=False)

    @_healing
    def usage(self, **given: Unpack[filters.UsageArguments]) -> answers.Usage:
        """Tokens and estimated cost, subagents included: by default for each day of all time.

        It also takes `by`, such as "month" or "session", `stack` and `model`.
        """
        wanted = self._filter(given, filters.UsageFilter)
        self._updater.catch_up()
        return self._completeness.filtered(self._history.usage(wanted), wanted)

    @_healing
    def digest(self, **given: Unpack[filters.DigestArguments]) -> Digest:
        """What got done, by project and branch: by default in the 7 days up to the latest with any work.

        It also takes `days`, which counts only without `since`.
        """
        from watchfloor.history import digests

        wanted = self._filter(given, filters.DigestFilter)
        self._updater.catch_up()
        found = digests.digest(self._history, wanted, self._live.clock(), self._catalog.prices.cost)
        return self._completeness.filtered(found, wanted)

    @_healing
    def choices(self, project: str | None = None) -> answers.Choices:
        """The agents, projects, branches and machines that the filters can name. With `project`, only its branches."""
        wanted = parse({"project": project}, filters.Filter)
        self._updater.catch_up()
        return self._completeness.across(self._history.choices(wanted.project), source=None)

    @_healing
    def resolve(self, prefix: str, source: str | None = None) -> str:
        """The whole id of the only session, of any machine, whose id starts so. Raises NotFound or Ambiguous."""
        self._updater.catch_up()
        return self._history.resolve(prefix, source)

    # Inside sessions. These need the records themselves, which stay on their machine.

    @_healing
    def timeline(
        self, id: str, limit: int | None = None, **window: Unpack[filters.WindowArguments]
    ) -> answers.Timeline:
        """A session with every row, unless `limit` asks for fewer.

        An unknown id gives `found` false, and does not raise. Another machine's session has its `row` and no events.
        """
        wanted = parse({"limit": limit, **window}, filters.Window)
        try:
            rid = self._find(id, wanted.source)
        except _Elsewhere as elsewhere:
            found = self._overview.empty_timeline(id)
            found.row = elsewhere.row
            found.location = f"the machine {elsewhere.row.machine}"
            return found
        except NotFound:
            missing = self._overview.missing_timeline(id, wanted.source)
            missing.error = missing.error or self._machines.error
            return self._completeness.across(missing, wanted.source)
        found = self._transcripts.fill(self._overview.empty_timeline(id), rid, wanted)
        found = self._completeness.marked(found, found.error)
        return self._completeness.of_session(found, id)

    @_healing
    def event(self, id: str, position: int, source: str | None = None) -> answers.Body:
        """All of one timeline row, and the raw records behind it. Raises NotFound if no row is at `position`."""
        return self._completeness.of_session(self._transcripts.event(self._find(id, source), position), id)

    @_healing
    def outline(self, id: str, source: str | None = None) -> answers.Outline:
        """What stands around a session's timeline: its turns, its subagents, its debt and its notes."""
        return self._completeness.of_session(self._transcripts.outline(self._find(id, source)), id)

    @_healing
    def cost(self, id: str, source: str | None = None) -> SessionCost:
        """What a session and its subagents cost, by turn, model and subagent, and how its context grew."""
        return self._completeness.of_session(self._transcripts.cost(self._find(id, source)), id)

    @_healing
    def revision(self, id: str, source: str | None = None) -> str:
        """A word that changes whenever a session's timeline or outline does. It is cheap enough to ask every second."""
        return self._transcripts.revision(self._find(id, source))

    @_healing
    def claims(self, id: str, source: str | None = None) -> answers.Claims:
        """Every turn of a session in order, each with what it claimed and whether the record backs that."""
        rid = self._find(id, source)
        claims = answers.Claims(id, self._transcripts.turns(rid), gaps.session_warnings(self._catalog, rid))
        return self._completeness.of_session(claims, id)

    @_healing
    def changes(
        self,
        id: str,
        source: str | None = None,
        *,
        turn: int | None = None,
        file: str | None = None,
        patches: bool = True,
    ) -> Changes:
        """The files that a session and its subagents changed, each with its net patch, and what they committed.

        It can be narrowed to one `turn`, counted from 1, and to one `file` or folder. Secrets are not masked.
        """
        wanted = parse({"source": source, "turn": turn, "file": file, "patches": patches}, ChangesFilter)
        return self._completeness.of_session(self._transcripts.changes(self._find(id, wanted.source), wanted), id)

    @_healing
    def search(self, words: str, **given: Unpack[filters.SearchArguments]) -> answers.Hits:
        """This machine's rows that hold all the words, the exact phrase first. `complete` is false if more may.

        It also takes `session`, `limit` and `offset`.
        """
        from watchfloor.history.searching import search

        wanted = self._filter(given, filters.SearchFilter)
        if wanted.session is None:
            self._updater.catch_up()
        else:
            self._find(wanted.session, wanted.source)
        self._history.check_agent(wanted.agent)
        not_searchable = self._updater.catch_up_search(wanted.source)
        hits = search(self._catalog, words, wanted)
        hits = self._completeness.marked(hits, hits.incomplete or not_searchable)
        return self._completeness.filtered(hits, wanted, of_team=False)

    def export(
        self,
        id: str,
        format: str = "markdown",
        *,
        secrets: bool = False,
        source: str | None = None,
        subagents: bool = True,
    ) -> Iterator[str]:
        """A whole session as `markdown`, `html` or `json`, piece by piece. Secrets are masked unless asked for.

        Its subagents follow it or, without `subagents`, are counted in a warning. A wrong id or format raises at
        once, before the first piece.
        """
        rid = self._find(id, source)
        empty = self._completeness.of_session(self._overview.empty_timeline(id), id)
        return self._transcripts.export(empty, rid, format, secrets, subagents)

    def _find(self, id: str, source: str | None) -> int:
        """The rid of one of this machine's sessions, with its records read to their end."""
        try:
            self._updater.catch_up_with(id, source)
            return lookup.find_rid(self._catalog, id, source)
        except (NotFound, UnknownValue):
            if row := self._history.elsewhere(id, source):
                raise _Elsewhere(row) from None
            raise

    # Now.

    @property
    def clock(self) -> Clock:
        """The time from which ages count. A scene's `generated_at` may be some seconds behind it."""
        return Clock(self._live.clock(), self._has_fixed_clock)

    @_healing
    def scene(self) -> Scene:
        """A card for each live agent, other machines' included. In a started console it never waits."""
        self._updater.catch_up_scene()
        return self._completeness.of_live_agents(self._live.scene)

    @_healing
    def seen(
        self,
        id: str | None = None,
        *,
        machine: str | None = None,
        attention_since: str | None = None,
        until: str | None = None,
        undo: bool = False,
    ) -> Seen:
        """Take a live agent's wait out of Needs you, or with `undo` bring it back. Its next wait is not affected.

        Without `id` it marks all that can be marked, and `undo` brings back those that were marked last. Given the
        card's `attention_since`, it changes nothing if the agent has gone on since; `until` likewise spares the waits
        that began later. Every console with the same `cache` shares the marks.

        Raises NotFound, Ambiguous if it needs `machine`, and BadInput for an agent that waits for an answer.
        """
        self._updater.catch_up_scene()
        request = SeenRequest(session=id, machine=machine, attention_since=attention_since, until=until, undo=undo)
        marked = self._live.mark_seen(request)
        return self._completeness.of_live_agents(marked) if id is None else marked

    @_healing
    def whereabouts(self, id: str | None = None) -> list[Whereabouts]:
        """The process, folder and resume command of each entry of Needs you, the most urgent and longest wait first.

        With `id`, or the start of one, it gives that agent alone, live or not. Raises NotFound or Ambiguous.
        """
        from watchfloor.history.whereabouts import Finder

        self._updater.catch_up_scene()
        finder = Finder(self._catalog, self._live, self._history)
        if id is not None:
            return [finder.named(id)]
        # A list has no field for this, but a command's status has.
        self._completeness.of_live_agents(self._live.scene)
        return finder.in_need()

    def audit(self, capture: bytes | str | Mapping[str, Any] | None = None) -> Report:
        """Compare a capture, or a report's capture, with a fresh read. With none, this console's own scene.

        Raises BadInput for a capture that is malformed or too large.
        """
        from watchfloor.live.audit import audit
        from watchfloor.rules.cards.compare import capture_of

        captured = capture_of(self.scene() if capture is None else capture)
        report = audit(self._live, captured)
        self._machines.add_own_audits(report)
        return report

    # Upkeep.

    @_healing
    def _read_once(self, progress: Callable[[answers.IndexStatus], None] | None, *, with_search: bool) -> None:
        """For a command, which asks several things about one moment: catch up now, and not before each read."""
        self._updater.read_once(progress, with_search=with_search)

    @_healing
    def _quick_scene(self) -> Scene:
        """For a status bar, as the console's only read. See `index/write/sweeps.py` for what it may pass over."""
        if not self._has_fixed_clock:
            self._updater.read_once_for_scene()
        return self.scene()

    @_healing
    def index(
        self,
        *,
        rebuild: bool = False,
        with_search: bool = True,
        progress: Callable[[answers.IndexStatus], None] | None = None,
    ) -> answers.IndexStatus:
        """Bring the index up to date now, calling `progress` as it goes. `rebuild` throws it away first."""
        return self._updater.index(rebuild=rebuild, with_search=with_search, progress=progress)

    def push(
        self, url: str, machine: str, *, follow: bool = False, report: Callable[[str], None] = lambda _: None
    ) -> int:
        """Publish this machine to a team database, and give the number of sessions sent. A repeat doubles nothing.

        Raises a WatchfloorError if the database cannot be used. With `follow` it never returns: it publishes each
        change, outlasts outages, and tells `report` of them. `report` also hears if the database awaits a migration.
        """
        from watchfloor.team.publisher import Publisher

        publisher = Publisher(
            url, machine, self._host(), self._catalog, self._live, self.audit, self._config.push_paths
        )
        if follow:
            self.start()
            publisher.follow(self.ready, report)
        self._updater.catch_up()
        self._completeness.last_reason = self._completeness.reason(source=None, of_team=False)
        return publisher.once(report)

    def archive(self) -> answers.Archived:
        """Keep compressed copies of the transcripts that are archived. Raises BadInput without `data`."""
        if self._archive is None:
            raise BadInput("the archive needs a data folder")
        report = answers.Archived(location=str(self._archive))
        for indexer in self._catalog.of_kind(None):
            archive.archive(indexer.source, report)
        return report


def _absolute(folder: Folder) -> Path:
    # Links are not resolved, so that pages name a folder as the user did.
    return Path(os.path.abspath(Path(folder).expanduser()))


def _roots(given: Folder | Sequence[Folder] | None) -> tuple[Path, ...]:
    """In the given order, each once."""
    if given is None:
        return ()
    if isinstance(given, str | os.PathLike):
        return (_absolute(given),)
    return tuple(dict.fromkeys(_absolute(folder) for folder in given if folder is not None))


def _locate(
    places: Places, event_store: EventStore | str | None, session_store: SessionStore | None
) -> tuple[Source | None, list[Source]]:
    """The app's own ledger if there is one, and all sources to read, that one first."""
    sources = registry.locate(places)
    # The registry puts Milpa first, with a source for each root.
    ledger = sources.pop(0) if places.roots else None
    if event_store is not None or session_store is not None:
        ledger = MilpaStore(event_store, session_store)
    if ledger is None:
        return None, sources
    return ledger, [ledger, *sources]


def _clock(now: datetime | str | None) -> Callable[[], float]:
    if now is None:
        return time.time
    fixed = instant(now.isoformat() if isinstance(now, datetime) else now)
    if fixed is None:
        raise BadInput(f"now: {now!r} is not an instant; write it as 2026-01-31T09:00:00Z")
    return lambda: fixed
