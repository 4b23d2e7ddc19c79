"""Watching the scene, and handing each wait that has lasted long enough to every notifier."""

import logging
import threading
import time
from collections.abc import Callable

from watchfloor.config import Notify
from watchfloor.live.scene import LiveScene
from watchfloor.model.cards import Card, Scene
from watchfloor.model.clock import HOUR
from watchfloor.notify.channel import Channel
from watchfloor.notify.notifiers import notifiers_for
from watchfloor.notify.store import Store, key_of
from watchfloor.notify.waits import Stopwatch, wait_of

_TICK_SECONDS = 0.5
_FIRST_READ_SECONDS = 15.0
"""Until the records are read, a card may show a wait that is over. A first index takes minutes, and is not awaited."""
_SLEEP_GAP_SECONDS = 30.0
"""So long between two ticks means that the machine was asleep."""
_AFTER_SLEEP_SECONDS = 30.0
"""The cards and the network need a moment, and whoever has opened the lid may be about to answer."""
_PRUNE_EVERY = HOUR
_RETRY_SECONDS = 10.0
"""The wait after a step has failed, so that a lasting fault does not flood the log."""
_CLOSE_SECONDS = 1.0
"""How long a send that is under way gets to finish, and then how long it gets to be ended."""

log = logging.getLogger("watchfloor")


class Dispatcher:
    """Notifies from `start` until `close`. `ready` tells whether the scene rests on all the records yet."""

    def __init__(self, settings: Notify, live: LiveScene, store: Store, ready: Callable[[], bool]) -> None:
        self.notices: list[str] = []
        """What is failing. The scene is made again whenever this changes."""
        self._live = live
        self._store = store
        self._ready = ready
        self._stopwatch = Stopwatch(settings)
        self._stop = threading.Event()
        self._cancel = threading.Event()
        self._channels = [Channel(notifier, store, self._cancel) for notifier in notifiers_for(settings)]
        self._seen_marks: set[str] = set()
        """Yet to be stored. The scene's threads add them, and `step` takes them."""
        self._first_step_at: float | None = None
        self._last_step_time: float | None = None
        self._quiet_until = float("-inf")
        self._prune_at = float("-inf")
        # A wait that is marked seen and then unmarked between two ticks has still been seen.
        self._unsubscribe = live.subscribe(self._note_seen)
        self._thread = threading.Thread(target=self._keep_running, daemon=True)

    def start(self) -> None:
        """Take steps in the background from now on."""
        self._thread.start()

    def close(self) -> None:
        """Stop, and end every program that is still running."""
        self._stop.set()
        self._unsubscribe()
        try:
            if self._thread.is_alive():
                self._thread.join(_CLOSE_SECONDS)
            self._await_sends()
        finally:  # A second Ctrl+C lands here.
            self._cancel.set()
        self._await_sends()

    def step(self, real_time: float, uptime: float) -> None:
        """Look at the scene once. `real_time` is the time of day whatever `--now` says, and `uptime` is monotonic."""
        scene = self._live.scene
        self._note_seen(scene)
        while self._seen_marks:
            self._store.claim(self._seen_marks.pop())

        lasting = self._stopwatch.due(scene.cards, self._live.clock(), uptime)
        due = [card for card in lasting if not self._store.has(_seen_mark(card))]
        is_quiet = self._is_quiet(real_time, uptime)
        for channel in self._channels:
            channel.step(due, uptime, may_send=not is_quiet)
        self._publish_notices()

        if not is_quiet and uptime >= self._prune_at:
            self._store.prune(self._marks_in_use(), real_time)
            self._prune_at = uptime + _PRUNE_EVERY

    def _keep_running(self) -> None:
        while not self._stop.wait(_TICK_SECONDS):
            try:
                self.step(time.time(), time.monotonic())
            except Exception:
                log.exception("looking for waits failed, and will be tried again")
                self._stop.wait(_RETRY_SECONDS)

    def _note_seen(self, scene: Scene) -> None:
        seen = {(wait.machine, wait.instance_id, wait.attention_since) for wait in scene.seen}
        for card in self._live.unmarked_cards:
            if (card.machine, card.instance_id, card.attention_since) in seen:
                self._seen_marks.add(_seen_mark(card))

    def _is_quiet(self, real_time: float, uptime: float) -> bool:
        """Whether the scene is not to be trusted yet, just after a start or a sleep."""
        # Only the time of day shows a sleep. On Linux and macOS the monotonic clock stands still during one.
        if self._last_step_time is not None and real_time - self._last_step_time > _SLEEP_GAP_SECONDS:
            self._quiet_until = uptime + _AFTER_SLEEP_SECONDS
        self._last_step_time = real_time
        if self._first_step_at is None:
            self._first_step_at = uptime
        if uptime - self._first_step_at < _FIRST_READ_SECONDS and not self._ready():
            return True
        return uptime < self._quiet_until

    def _publish_notices(self) -> None:
        found = [*(channel.notice for channel in self._channels), self._store.warning]
        notices = [notice for notice in found if notice]
        if notices != self.notices:
            self.notices = notices
            self._live.rebuild()

    def _marks_in_use(self) -> set[str]:
        marks = set()
        for card in self._live.unmarked_cards:
            marks.add(_seen_mark(card))
            marks.update(channel.mark_for(card) for channel in self._channels)
        return marks

    def _await_sends(self) -> None:
        deadline = time.monotonic() + _CLOSE_SECONDS
        for channel in self._channels:
            channel.finish(max(0, deadline - time.monotonic()))


def _seen_mark(card: Card) -> str:
    return key_of("seen", *wait_of(card))
