"""The scene: every source's latest observations as cards, shared by all who ask."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from watchfloor.index.query.sessions import LiveStates
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.observer import SourceObserver
from watchfloor.model.cards import Card, Scene
from watchfloor.model.clock import iso
from watchfloor.rules.cards.attention import with_attention
from watchfloor.rules.cards.status import agent_statuses, order
from watchfloor.sources.hooks import Hooks
from watchfloor.system import Processes

Elsewhere = Callable[[], tuple[list[Card], list[str]]]
"""Gives other machines' cards, and warnings about them, at once."""


class LiveScene:
    def __init__(self, catalog: Catalog, processes: Processes, hooks: Hooks | None, clock: Callable[[], float]) -> None:
        self.catalog, self.processes, self.hooks, self.clock = catalog, processes, hooks, clock
        self.observers = [SourceObserver(indexer, processes, hooks, clock) for indexer in catalog.indexers.values()]
        self.elsewhere: Elsewhere = lambda: ([], [])
        self.scene = Scene(iso(clock()) or "", [])
        self.states: LiveStates = {}
        self.rebuilt_at = 0.0
        self.version = 0
        """Goes up when the scene differs in more than its time."""
        self.listeners: set[Callable[[], object]] = set()
        self._lock = threading.Lock()

    def rebuild(self) -> None:
        with self._lock:
            now, self.rebuilt_at = self.clock(), time.monotonic()
            seen = [(observation, observer) for observer in self.observers for observation in observer.observations]
            rids = {id(observation): observer.rids.get(observation.session) for observation, observer in seen}
            found = agent_statuses((observation for observation, _ in seen), now)
            shown = [standing for standing in found if standing.shown]
            self.states = {
                rid: (standing.state, standing.pending)
                for standing in shown
                for observation in standing.observations
                if not standing.card.machine and (rid := rids[id(observation)])
            }
            cards = [standing.card for standing in shown]
            remote, warnings = self.elsewhere()
            known = {card.instance_id for card in cards if not card.machine} | {
                (c.machine, c.instance_id) for c in cards
            }
            cards += [
                card
                for card in remote
                if card.instance_id not in known and (card.machine, card.instance_id) not in known
            ]
            for observer in self.observers:
                error = observer.indexer.error
                warnings = [
                    *warnings,
                    *filter(None, (error and f"{observer.indexer.source.label}: {error}", observer.warning)),
                ]
            cards = sorted(map(with_attention, cards), key=order)
            same = cards == self.scene.cards and warnings == self.scene.warnings
            # The same list object tells a stream that there is nothing to send.
            self.scene = Scene(iso(now) or "", self.scene.cards if same else cards, warnings)
            if not same:
                self.version += 1
                for listener in list(self.listeners):
                    with suppress(RuntimeError):  # Its event loop has closed.
                        listener()
