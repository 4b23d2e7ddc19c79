"""Gathering observations from cheap inputs: heartbeats, the index's summaries, and the few lines written since."""

import threading
import time
from collections.abc import Callable, Iterable

from watchfloor.index.query.gaps import warnings_of
from watchfloor.index.query.recent import RecentSessions, StoredSession
from watchfloor.index.query.results import LatestResults
from watchfloor.index.store.database import IndexLost
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import NEARLY_CURRENT, SourceIndexer
from watchfloor.live.process_states import ProcessStates, may_have_card
from watchfloor.model.cards import Heartbeat, Observation
from watchfloor.model.clock import DAY, HOUR
from watchfloor.model.errors import explain
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Batch, Feed, Look
from watchfloor.sources.hooks import Hooks
from watchfloor.sources.io.work_folders import project_of_worktree
from watchfloor.system.processes import Processes

_RECENT = DAY
"""Seconds. Without a heartbeat, no card outlasts its last record by more."""
_FIRST_FEEDS = 32
"""How many of the last hour's feeds are read at the first look, so that cards need not wait for the history."""


class SourceObserver:
    """Looks at one source, and keeps what it saw of each agent that may be live."""

    def __init__(
        self,
        catalog: Catalog,
        indexer: SourceIndexer,
        processes: Processes,
        hooks: Hooks | None,
        clock: Callable[[], float],
    ) -> None:
        self.indexer = indexer
        self.observations: list[Observation] = []
        """From the last look that succeeded. The list is replaced and never changed, so any thread may read it."""
        self.warnings: list[str] = []
        """That the last look has failed, or that the source has records which could not be read."""
        self.failure: str | None = None
        """Why the last look has failed, if it has."""
        self.held: set[str] = set()
        """The sessions whose heartbeats said, when last asked, that an agent may hold them."""
        self.process_states = ProcessStates(processes)
        self._processes = processes
        self._hooks = hooks
        self._clock = clock
        self._index = RecentSessions(indexer.database, indexer.binding.id)
        self._results = LatestResults(catalog)
        self._glimpses: dict[Feed, Summary | None] = {}
        """For each feed that the index is far behind, what its end alone says."""
        self._has_looked = False
        self._lock = threading.Lock()

    def look(self, changed: Iterable[Feed] = ()) -> None:
        """Bring `observations` up to date, after reading the `changed` feeds. Raises nothing but IndexLost."""
        # Another look is stuck in a source that hangs, and waiting for it would hang this thread too.
        if self.indexer.stalled and self._lock.locked():
            return
        with self._lock:
            try:
                self.observations = self._observe(changed)
                self.warnings = warnings_of(self.indexer)
                self.failure = None
            except IndexLost:
                raise
            except Exception as error:
                self.failure = f"{self.indexer.source.label}: its cards may be out of date: {explain(error)}"
                self.warnings = [self.failure]

    def _observe(self, changed: Iterable[Feed]) -> list[Observation]:
        source = self.indexer.source
        if self.indexer.absent:
            return []
        now = self._clock()
        behind = self._catch_up(self._feeds_to_read(changed))

        # A ledger records each end, so a session that it has stopped needs no look at the processes.
        stored = self._index.active_since(now - _RECENT, with_stopped=not source.ledger)
        stored |= self._index.with_ids(self.held - stored.keys())
        heartbeats = self._ask_for_heartbeats(stored, behind, now)

        # A heartbeat can name a session that is not recent, such as one left at its prompt since last week.
        behind += self._catch_up(self._unread_feeds(self.held - stored.keys()))
        old = self._index.with_ids(self.held - stored.keys())
        stored |= old
        # The source had to judge those without their records.
        if old:
            heartbeats = self._ask_for_heartbeats(stored, behind, now)
        self._index.forget_unused()

        local = {heartbeat.session: heartbeat for heartbeat in heartbeats if not heartbeat.machine}
        remote = [
            Observation(source=source.kind, session=heartbeat.session, heartbeat=heartbeat)
            for heartbeat in heartbeats
            if heartbeat.machine
        ]
        return remote + self._local_observations(local, stored, behind)

    def _ask_for_heartbeats(self, stored: dict[str, StoredSession], behind: list[Feed], now: float) -> list[Heartbeat]:
        """The source's heartbeats. Which sessions they hold is noted for the next look."""
        recent = {session: row.summary for session, row in stored.items()} | self._glimpse(behind)
        with self.indexer.busy():
            heartbeats = self.indexer.source.heartbeats(Look(self._processes, list(recent.values()), now))
        self.process_states.remember(heartbeats, now)
        self.process_states.complete(heartbeats)
        self.held = {each.session for each in heartbeats if not each.machine and may_have_card(each)}
        return heartbeats

    def _local_observations(
        self, heartbeats: dict[str, Heartbeat], stored: dict[str, StoredSession], behind: list[Feed]
    ) -> list[Observation]:
        source = self.indexer.source
        glimpsed = self._glimpse(behind)
        catching_up = {feed.session for feed in behind}
        hooked = self._hooks.sessions() if self._hooks else set()
        sessions = set(heartbeats)
        # A coordination ledger says itself who is live. In other sources a recent record is a sign of life too.
        if not source.shadow:
            sessions.update(stored, glimpsed)

        results = self._results.of({row.rid: row.version for row in stored.values() if self._may_have_card(row)})
        observations = []
        for session in sessions:
            observation = Observation(
                source=source.kind,
                session=session,
                heartbeat=heartbeats.get(session),
                catching_up=session in catching_up,
            )
            if row := stored.get(session):
                observation.rid = row.rid
                observation.debt = row.held_debt
                observation.debt_if_dead = row.debt
                observation.summary = row.summary
                observation.files = row.files
                observation.results = results.get(row.rid)
            if session in glimpsed:
                observation.summary = glimpsed[session]
            if session in hooked:
                observation.hook = hook_for(self._hooks, session, self.indexer.feeds.get(session))
            observations.append(observation)
        # A folder on a network drive may hang like any source.
        with self.indexer.busy():
            for observation in observations:
                observation.project = _worktree_project(observation)
        return observations

    def _may_have_card(self, row: StoredSession) -> bool:
        """Most of the day's sessions are long over, and what they cost need not be worked out."""
        summary = row.summary
        if summary.id in self.held or summary.in_mid_turn or summary.pending:
            return True
        return (summary.last_at or 0) >= self._clock() - HOUR

    def _feeds_to_read(self, changed: Iterable[Feed]) -> list[Feed]:
        """Those that have changed, the newest ones at the first look, and those that were far behind at the last."""
        feeds = list(changed)
        if not self._has_looked:
            feeds += self._newest_unread_feeds()
        # A look before the first scan finds no feeds, and does not count.
        self._has_looked = self.indexer.scanned
        feeds += [feed for feed in self._glimpses if feed is self.indexer.pending.get(feed.key)]
        return feeds

    def _newest_unread_feeds(self) -> list[Feed]:
        # A copy, because the indexer's thread takes feeds out meanwhile.
        unread = self.indexer.pending.copy().values()
        newest = sorted(unread, key=lambda feed: feed.modified, reverse=True)[:_FIRST_FEEDS]
        # Files are stamped by the real clock, whatever `--now` says.
        return [feed for feed in newest if feed.modified > time.time() - HOUR]

    def _unread_feeds(self, sessions: set[str]) -> list[Feed]:
        feeds = [self.indexer.pending.get(session) for session in sessions]
        return [feed for feed in feeds if feed]

    def _catch_up(self, feeds: list[Feed]) -> list[Feed]:
        """Index those that are nearly current. Gives the others, which are far behind and left to the indexer."""
        # Of two versions of a feed, the one that comes first in the list is the newer.
        newest = {feed.key: feed for feed in reversed(feeds)}
        behind = []
        for feed in newest.values():
            if not self.indexer.read_if_near(feed):
                behind.append(feed)
        return behind

    def _glimpse(self, behind: list[Feed]) -> dict[str, Summary]:
        """By session, what the ends of these feeds say. Each version of a feed is read once."""
        glimpses = {}
        for feed in behind:
            if feed not in self._glimpses:
                self._glimpses[feed] = self._summarise_end(feed)
            glimpses[feed] = self._glimpses[feed]
        self._glimpses = glimpses
        return {feed.session: summary for feed, summary in glimpses.items() if summary}

    def _summarise_end(self, feed: Feed) -> Summary | None:
        from watchfloor.index.write.folding import fold_batch  # It brings all the rules with it.

        # A ledger holds many sessions, and its end alone tells little about any of them.
        if not feed.session:
            return None
        source = self.indexer.source
        with self.indexer.busy():
            last_events = source.glimpse(feed, NEARLY_CURRENT)
            updates = fold_batch(source, feed, Batch(None, last_events))
        update = updates.get(feed.session)
        return update.fold.summary if update else None


def _worktree_project(observation: Observation) -> str | None:
    for sign in (observation.summary, observation.heartbeat):
        if sign and sign.cwd:
            return project_of_worktree(sign.cwd)
    return None


def hook_for(hooks: Hooks | None, session: str, feed: Feed | None) -> Heartbeat | None:
    """What the hook last said of a session. Without its feed, there is no telling which life of it that was."""
    if hooks is None or feed is None:
        return None
    return hooks.heartbeat(session, feed.path)
