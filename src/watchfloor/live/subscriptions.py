"""Telling listeners that the scene has changed."""

import threading
from collections.abc import Callable

from watchfloor.model.cards import Scene

Listener = Callable[[Scene], object]


class Subscriptions:
    """The listeners, and the scene that they have not been given yet.

    Any thread may change the scene, and so may a listener that reads from the console. So a change is first noted
    with `offer`, and then passed on with `deliver` by whichever thread finds that nobody else is doing so.
    """

    def __init__(self) -> None:
        self._listeners: dict[object, Listener] = {}
        self._undelivered: Scene | None = None
        self._delivering = False
        self._lock = threading.Lock()
        """Never held while a listener runs."""

    def add(self, listener: Listener) -> Callable[[], None]:
        """Give the function that removes the listener again. It may be called more than once."""
        # A function that subscribes twice has two subscriptions, which end separately.
        ticket = object()

        def remove() -> None:
            with self._lock:
                self._listeners.pop(ticket, None)

        with self._lock:
            self._listeners[ticket] = listener
        return remove

    def offer(self, scene: Scene) -> None:
        """Note the newest scene. It replaces one that is still waiting, so that a slow listener builds no queue."""
        with self._lock:
            self._undelivered = scene

    def deliver(self) -> None:
        """Give the waiting scene to every listener. If a delivery is under way, that one will do so."""
        while scene := self._begin_delivery():
            try:
                self._tell_listeners(scene)
            finally:
                self._delivering = False

    def _begin_delivery(self) -> Scene | None:
        with self._lock:
            scene = self._undelivered
            if scene is None or self._delivering:
                return None
            self._undelivered = None
            self._delivering = True
            return scene

    def _tell_listeners(self, scene: Scene) -> None:
        with self._lock:
            listeners = list(self._listeners.values())
        for listener in listeners:
            try:
                listener(scene)
            except Exception:
                import logging  # It is slow to import, and a command has no other use for it.

                logging.getLogger("watchfloor").exception("a listener to the scene failed")
