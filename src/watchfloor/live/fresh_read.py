"""The audit's own read of one source: from the first byte, with neither the index nor its checkpoints."""

import time
from collections.abc import Iterable
from copy import deepcopy
from itertools import chain

from watchfloor.index.write.folding import AnyFold, finish, in_order, new_fold
from watchfloor.live.observer import hook_for
from watchfloor.live.process_states import ProcessStates, may_have_card
from watchfloor.model.audit import CapturedCard
from watchfloor.model.cards import Heartbeat, Observation
from watchfloor.model.sessions import Summary
from watchfloor.rules.cards.cursors import read_cursors
from watchfloor.rules.cards.presence import FRESH
from watchfloor.rules.session.ledger_fold import OutOfOrder
from watchfloor.rules.session.rows import Rows
from watchfloor.sources.base import Batch, Feed, Look, Source
from watchfloor.sources.hooks import Hooks
from watchfloor.system.processes import Processes


class FreshRead:
    """Reads those sessions of a source that have a captured card or may be live. An instance is used once.

    `deadline` is on the monotonic clock.
    """

    def __init__(self, source: Source, cards: list[CapturedCard], deadline: float) -> None:
        self.earlier: dict[str, Summary] = {}
        """Once read: each captured session as it stood at its card's cursor."""
        self._source = source
        self._captured = {card.instance_id for card in cards}
        self._cursors = _cursors_in(source, cards)
        self._deadline = deadline
        self._summaries: dict[str, Summary] = {}

    def observe(
        self, processes: Processes, states: ProcessStates, hooks: Hooks | None, now: float
    ) -> list[Observation]:
        """What the source knows about each agent. Raises TimeoutError past the deadline, and what the source raises."""
        feeds = self._feeds()
        heartbeats = self._read_live_sessions(feeds, processes, states, now)
        hooked = hooks.sessions() if hooks else set()
        return [
            Observation(
                source=self._source.kind,
                session=session,
                summary=self._summaries.get(session),
                heartbeat=heartbeats.get(session),
                hook=hook_for(hooks, session, feeds.get(session)) if session in hooked else None,
            )
            for session in sorted(self._summaries.keys() | heartbeats.keys())
        ]

    def _feeds(self) -> dict[str, Feed]:
        # A coordination ledger's heartbeats hold all that is compared, and it reads itself afresh to give them.
        if self._source.shadow:
            return {}
        return {feed.key: feed for feed in self._source.feeds([])}

    def _read_live_sessions(
        self, feeds: dict[str, Feed], processes: Processes, states: ProcessStates, now: float
    ) -> dict[str, Heartbeat]:
        """Sum up the sessions that matter, and give the source's heartbeats by session."""
        # Files are stamped by the real clock, which `--now` may be ahead of.
        recent_since = min(now, time.time()) - FRESH
        unread = []
        for feed in feeds.values():
            holds_many_sessions = not feed.session
            if holds_many_sessions or feed.session in self._captured or feed.modified > recent_since:
                self._read(feed)
            else:
                unread.append(feed)

        heartbeats = self._ask_for_heartbeats(processes, states, now)
        # An agent that has been left at its prompt is live, though its file is old.
        old = [feed for feed in unread if feed.session in heartbeats and may_have_card(heartbeats[feed.session])]
        if not old:
            return heartbeats
        for feed in old:
            self._read(feed)
        # The source had to judge those without their records.
        return self._ask_for_heartbeats(processes, states, now)

    def _ask_for_heartbeats(self, processes: Processes, states: ProcessStates, now: float) -> dict[str, Heartbeat]:
        heartbeats = self._source.heartbeats(Look(processes, list(self._summaries.values()), now, self._cursors))
        states.complete(heartbeats)
        return {heartbeat.session: heartbeat for heartbeat in heartbeats}

    def _read(self, feed: Feed) -> None:
        try:
            current, at_cursor = self._fold(feed, self._source.read(feed, None), self._cursors)
        except OutOfOrder:
            # Once the events are sorted, a cursor no longer divides those that had been read from the rest.
            whole, _ = in_order(self._source.read(feed, None))
            current, at_cursor = self._fold(feed, [whole], cursors={})
        for session, summary in self._finish(feed, current).items():
            if summary.listed:
                self._summaries[session] = summary
        self.earlier |= self._finish(feed, at_cursor)

    def _fold(
        self, feed: Feed, batches: Iterable[Batch], cursors: dict[str, int]
    ) -> tuple[dict[str, AnyFold], dict[str, AnyFold]]:
        """The fold of each session after its last event, and a copy of it from when it reached its cursor."""
        source = self._source
        current: dict[str, AnyFold] = {}
        at_cursor: dict[str, AnyFold] = {}
        for batch in batches:
            unwanted_rows = Rows()
            for event in chain(batch.events, batch.tail):
                session = event.session or feed.session
                fold = current.get(session)
                if fold is None:
                    fold = current[session] = new_fold(source, session, source.introduce(feed, session))
                fold.apply(event, unwanted_rows)
                if event.locator == cursors.get(session):
                    at_cursor[session] = deepcopy(fold)
            if time.monotonic() > self._deadline:
                raise TimeoutError
        return current, at_cursor

    def _finish(self, feed: Feed, folds: dict[str, AnyFold]) -> dict[str, Summary]:
        summaries = {}
        for session, fold in folds.items():
            finish(fold, self._source.introduce(feed, session), Rows())
            summaries[session] = fold.summary
        return summaries


def _cursors_in(source: Source, cards: list[CapturedCard]) -> dict[str, int]:
    """By session, how far this source had been read when each card was drawn."""
    cursors = {}
    for card in cards:
        position = read_cursors(card.cursor).get(source.kind)
        if position is not None:
            cursors[card.instance_id] = position
    return cursors
