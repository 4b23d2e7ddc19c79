"""Gathering observations from cheap inputs: heartbeats, checkpoints, and the few lines after them."""

import threading
import time
from collections.abc import Callable, Iterable

import msgspec

from watchfloor.index.store.database import IndexLost
from watchfloor.index.write.folding import decode_summary, fold_batch
from watchfloor.index.write.indexer import NEARLY_CURRENT, SourceIndexer
from watchfloor.model.cards import Heartbeat, Observation
from watchfloor.model.clock import DAY, HOUR
from watchfloor.model.errors import explain
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Batch, Feed, Look
from watchfloor.sources.hooks import Hooks
from watchfloor.system import Processes

_MAX_RECENT = 5000
_FIRST_FEEDS = 32
_FROM = "SELECT rid, version, debt, id FROM sessions WHERE source = ?1 AND listed AND"
# Subagents and ledger sessions are looked at only while their stored state says that they may be going on.
_RECENT = f"""{_FROM} last_at > ?2 AND (parent IS NULL OR state = 'interrupted')
        AND (?3 OR state NOT IN ('done', 'interrupted'))
    ORDER BY last_at DESC LIMIT {_MAX_RECENT}"""
_NAMED = f"{_FROM.replace('source =', '+source =')} id IN (SELECT value FROM json_each(?2))"
Stored = tuple[int, int, Summary]
"""A session's rid, debt and summary."""


class SourceObserver:
    """Looks at one source."""

    def __init__(
        self, indexer: SourceIndexer, processes: Processes, hooks: Hooks | None, clock: Callable[[], float]
    ) -> None:
        self.indexer, self.processes, self.hooks, self.clock = indexer, processes, hooks, clock
        self.observations: list[Observation] = []
        self.warning: str | None = None
        self._summaries: dict[tuple[int, int], Summary] = {}
        self._glimpses: dict[Feed, Summary | None] = {}
        self._held: set[str] = set()
        self._looked = False
        self._lock = threading.Lock()

    def look(self, changed: Iterable[Feed] = ()) -> None:
        if self.indexer.stalled and self._lock.locked():
            return
        with self._lock:
            try:
                self._look(list(changed))
                self.warning = None
            except IndexLost:
                raise
            except Exception as error:
                self.warning = f"{self.indexer.source.label}: its cards may be out of date: {explain(error)}"

    def _look(self, changed: list[Feed]) -> None:
        indexer, source, now = self.indexer, self.indexer.source, self.clock()
        if not self._looked:
            newest = sorted(indexer.pending.copy().values(), key=lambda feed: -feed.modified)[:_FIRST_FEEDS]
            changed += [feed for feed in newest if feed.modified > time.time() - HOUR]
        self._looked = indexer.scanned
        behind = self._catch_up([*changed, *(feed for feed in self._glimpses if feed is indexer.pending.get(feed.key))])
        summaries: dict[tuple[int, int], Summary] = {}
        stored = self._stored(_RECENT, (now - DAY, not source.ledger), summaries)
        stored |= self._named(self._held - stored.keys(), summaries)
        recent = {id: summary for id, (_, _, summary) in stored.items()} | self._glimpse(behind)
        with indexer.busy():
            beats = source.heartbeats(Look(self.processes, list(recent.values()), now))
        local = {beat.session: beat for beat in beats if not beat.machine}
        self._held = {id for id, beat in local.items() if beat.process != "gone"}
        waiting = [feed for id in self._held - stored.keys() if (feed := indexer.pending.get(id))]
        behind += self._catch_up(waiting)
        stored |= self._named(self._held - stored.keys(), summaries)
        glimpsed = self._glimpse(behind)
        self._summaries = summaries
        hooked = self.hooks.sessions() if self.hooks else set()
        observations = [
            Observation(source=source.kind, session=beat.session, heartbeat=beat) for beat in beats if beat.machine
        ]
        # A coordination ledger says itself who is live.
        for id in local.keys() | (set() if source.shadow else stored.keys() | glimpsed.keys()):
            rid, debt, summary = stored.get(id, (None, 0, None))
            observations.append(
                Observation(
                    source=source.kind,
                    session=id,
                    rid=rid,
                    summary=glimpsed.get(id, summary),
                    heartbeat=local.get(id),
                    hook=hook_for(self.hooks, id, indexer.feeds.get(id)) if id in hooked else None,
                    debt=debt,
                    catching_up=any(feed.session == id for feed in behind),
                )
            )
        self.observations = observations

    def _catch_up(self, feeds: list[Feed]) -> list[Feed]:
        """Read those that are nearly current. Gives the others, which are left to the indexer."""
        latest = {feed.key: feed for feed in reversed(feeds)}
        return [feed for feed in latest.values() if not self.indexer.read_if_near(feed)]

    def _glimpse(self, feeds: list[Feed]) -> dict[str, Summary]:
        source, glimpses = self.indexer.source, {}
        for feed in feeds:
            if feed not in self._glimpses and feed.session:
                with self.indexer.busy():
                    update = fold_batch(source, feed, Batch(None, source.glimpse(feed, NEARLY_CURRENT))).get(
                        feed.session
                    )
                self._glimpses[feed] = update.fold.summary if update else None
            glimpses[feed] = self._glimpses.get(feed)
        self._glimpses = glimpses
        return {feed.session: summary for feed, summary in glimpses.items() if summary}

    def _named(self, ids: set[str], summaries: dict[tuple[int, int], Summary]) -> dict[str, Stored]:
        return self._stored(_NAMED, (msgspec.json.encode(ids).decode(),), summaries) if ids else {}

    def _stored(
        self, query: str, values: tuple[object, ...], summaries: dict[tuple[int, int], Summary]
    ) -> dict[str, Stored]:
        found = {}
        with self.indexer.database.read() as connection:
            for rid, version, debt, id in connection.execute(query, (self.indexer.binding.id, *values)).fetchall():
                if (summary := self._summaries.get((rid, version))) is None:
                    (blob,) = connection.execute("SELECT summary FROM summaries WHERE rid = ?", (rid,)).fetchone()
                    summary = decode_summary(blob)
                summaries[rid, version] = summary
                found[id] = rid, debt, summary
        return found


def hook_for(hooks: Hooks | None, session: str, feed: Feed | None) -> Heartbeat | None:
    return hooks.heartbeat(session, feed.path) if hooks and feed else None
