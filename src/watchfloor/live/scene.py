"""The scene: every source's latest observations as cards, shared by all who ask."""

import threading
import time
from collections.abc import Callable

from watchfloor.index.write.catalog import Catalog
from watchfloor.live.limits import PlanLimits
from watchfloor.live.observer import SourceObserver
from watchfloor.live.seen import SeenMarks
from watchfloor.live.subscriptions import Listener, Subscriptions
from watchfloor.model.cards import Card, LiveState, Scene
from watchfloor.model.clock import iso
from watchfloor.model.seen import Seen, SeenRequest
from watchfloor.rules.cards.agents import agent_statuses
from watchfloor.rules.cards.arrangement import arrange
from watchfloor.rules.cards.shared_files import note_shared_files
from watchfloor.rules.cards.status import AgentStatus
from watchfloor.sources.hooks import Hooks
from watchfloor.system.processes import Processes

Elsewhere = Callable[[], tuple[list[Card], list[str]]]
"""Gives the cards of the team's other machines, and warnings about them. It must not wait for the network."""


class LiveScene:
    """Holds the current scene. It reads no records itself: `rebuild` uses what the observers saw last."""

    def __init__(
        self, catalog: Catalog, processes: Processes, hooks: Hooks | None, marks: SeenMarks, clock: Callable[[], float]
    ) -> None:
        self.catalog = catalog
        self.processes = processes
        self.hooks = hooks
        self.marks = marks
        self.limits = PlanLimits(catalog)
        self.clock = clock
        self.observers = [
            SourceObserver(catalog, indexer, processes, hooks, clock) for indexer in catalog.indexers.values()
        ]
        self.elsewhere: Elsewhere = lambda: ([], [])
        self.notices: Callable[[], list[str]] = list
        """Gives further warnings for the scene, such as of a notifier that fails. It must not wait."""
        self.scene = Scene(generated_at=iso(clock()) or "", cards=[])
        self.unmarked_cards: list[Card] = []
        """The scene's cards as they would be if nothing had been marked as seen."""
        self.states: dict[int, LiveState] = {}
        """By rid, for each indexed session that has a card. Lists show these in place of the stored states."""
        self.rebuilt_at = 0.0
        """On the monotonic clock."""
        self.version = 0
        """Goes up when the scene differs in more than its time."""
        self._subscriptions = Subscriptions()
        self._lock = threading.Lock()

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Call `listener` with the new scene whenever its cards or warnings change. Gives the function that ends that.

        Listeners are called one at a time, on any thread, and never with an older scene after a newer one. While one
        runs the others wait, and of the scenes made meanwhile only the last is passed on, so hand slow work to
        another thread. A listener may read from the console. What it raises is logged, and it stays subscribed.
        """
        return self._subscriptions.add(listener)

    def rebuild(self) -> None:
        """Make the scene again as of now, and tell the listeners if it has changed. Any thread may call this."""
        with self._lock:
            self._make_scene()
        # Outside the lock, because a listener that reads from the console may come back here.
        self._subscriptions.deliver()

    def mark_seen(self, request: SeenRequest) -> Seen:
        """Mark waits as seen, or bring them back. The scene shows that by the time this returns."""
        with self._lock:
            answer = self.marks.change(self.unmarked_cards, request)
        self.rebuild()
        return answer

    def _make_scene(self) -> None:
        now = self.clock()
        self.rebuilt_at = time.monotonic()
        observations = [observation for observer in self.observers for observation in observer.observations]
        shown = [status for status in agent_statuses(observations, now) if status.shown]
        self.states = _live_states(shown)
        _count_debt_of_the_dead(shown)
        note_shared_files(shown)

        team_cards, team_warnings = self.elsewhere()
        self.unmarked_cards = arrange([status.card for status in shown], team_cards)
        cards, seen, mark_warnings = self.marks.apply(self.unmarked_cards)
        warnings = [*team_warnings, *self._source_warnings(), *mark_warnings, *self.notices()]

        limits = self.limits.current(now)

        generated_at = iso(now) or ""
        if Scene(self.scene.generated_at, cards, warnings, seen, limits) == self.scene:
            # The same list object tells a stream that there is nothing to send.
            self.scene = Scene(generated_at, self.scene.cards, warnings, seen, limits)
            return
        self.scene = Scene(generated_at, cards, warnings, seen, limits)
        self.version += 1
        self._subscriptions.offer(self.scene)

    def _source_warnings(self) -> list[str]:
        warnings = []
        for observer in self.observers:
            if error := observer.indexer.error:
                warnings.append(f"{observer.indexer.source.label}: {error}")
            warnings += observer.warnings
        return warnings


def _live_states(shown: list[AgentStatus]) -> dict[int, LiveState]:
    states = {}
    for status in shown:
        if status.card.machine:
            continue
        for observation in status.observations:
            if observation.rid:
                states[observation.rid] = LiveState(status.state, status.pending)
    return states


def _count_debt_of_the_dead(shown: list[AgentStatus]) -> None:
    """A card that has outlasted its agent owes what its row in a list does."""
    for status in shown:
        if status.state == "interrupted":
            status.card.debt = sum(observation.debt_if_dead for observation in status.observations)
