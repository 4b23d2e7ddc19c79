"""The scene as server-sent events. Nothing is queued: a slow tab gets the latest scene when it is ready."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import msgspec
from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from watchfloor.console import Console
from watchfloor.model.cards import Card, Scene
from watchfloor.model.clock import HOUR, MINUTE
from watchfloor.render.templates import environment
from watchfloor.render.views.cards import card_key
from watchfloor.web.api import Failure, json_response
from watchfloor.web.needs import NeedsDrawing

MAX_STREAMS = 1000
_QUIET_SECONDS = 5
"""After so long with no change a stream sends a heartbeat, by which a page knows that it is still connected."""


class _DrawnCard(Struct):
    card: Card
    html: str


class _CardsUpdate(Struct):
    """What the Floor's script needs to bring its cards up to date."""

    generated_at: str
    warnings: list[str]
    keys: list[str]
    """Of all cards, in order."""
    changed: dict[str, str]
    """By key, the HTML of those that are new or differ from what this stream was last sent."""
    needs: str | None
    """The HTML of Needs you, or None if this stream was last sent the same."""


class Streams:
    """All open streams. Each scene is encoded once, and each card drawn once, however many tabs there are."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._open = 0
        self._encoded_scene: Scene | None = None
        self._scene_event = b""
        self._drawn: dict[str, _DrawnCard] = {}
        self._drawing = threading.Lock()
        self._needs = NeedsDrawing()

    async def json(self, request: Request) -> Response:
        """For programs: the whole scene, on connecting and on each change."""
        return self._respond(self._json_events)

    async def html(self, request: Request) -> Response:
        """For our own pages: the cards that changed, drawn."""
        return self._respond(self._html_events)

    def draw(self, scene: Scene) -> dict[str, str]:
        """The HTML of each card, by a key that is unique across machines."""
        template = environment().get_template("components/card.html")
        with self._drawing:
            drawn = {}
            for card in scene.cards:
                key = card_key(card.machine, card.instance_id)
                before = self._drawn.get(key)
                if before and before.card == card:
                    drawn[key] = before
                else:
                    drawn[key] = _DrawnCard(card, template.render(card=card, key=key))
            self._drawn = drawn
        return {key: each.html for key, each in drawn.items()}

    def _respond(self, events: Callable[[], AsyncIterator[bytes]]) -> Response:
        from sse_starlette import EventSourceResponse

        if self._open >= MAX_STREAMS:
            return json_response(Failure(f"more than {MAX_STREAMS:,} streams are open"), 503)
        # Our heartbeats do the work of the library's pings, which a page's script could not see.
        return EventSourceResponse(events(), ping=HOUR, send_timeout=MINUTE)

    async def _json_events(self) -> AsyncIterator[bytes]:
        async for scene in self._scenes():
            if scene is None:
                yield self._heartbeat()
                continue
            if scene is not self._encoded_scene:
                self._encoded_scene = scene
                self._scene_event = _event("scene", scene)
            yield self._scene_event

    async def _html_events(self) -> AsyncIterator[bytes]:
        sent: dict[str, str] = {}
        sent_needs = None
        async for scene in self._scenes():
            if scene is None:
                yield self._heartbeat()
                continue
            drawn = await run_in_threadpool(self.draw, scene)
            changed = {key: html for key, html in drawn.items() if sent.get(key) != html}
            sent = drawn
            needs = await run_in_threadpool(self._needs.draw, scene)
            changed_needs = None if needs == sent_needs else needs
            sent_needs = needs
            yield _event("cards", _CardsUpdate(scene.generated_at, scene.warnings, list(drawn), changed, changed_needs))

    def _heartbeat(self) -> bytes:
        return _event("heartbeat", {"ts": self._console.scene().generated_at})

    async def _scenes(self) -> AsyncIterator[Scene | None]:
        """The scene at once and at each change, and None when it has been quiet for a while."""
        loop = asyncio.get_running_loop()
        changed = asyncio.Event()

        def wake(_: Scene) -> None:
            with suppress(RuntimeError):  # The event loop has closed, and this stream with it.
                loop.call_soon_threadsafe(changed.set)

        unsubscribe = self._console.subscribe(wake)
        self._open += 1
        try:
            last_cards = None
            while True:
                changed.clear()
                scene = self._console.scene()
                # A scene that differs only in its time has the very same list of cards.
                yield None if scene.cards is last_cards else scene
                last_cards = scene.cards
                with suppress(TimeoutError):
                    async with asyncio.timeout(_QUIET_SECONDS):
                        await changed.wait()
        finally:
            self._open -= 1
            unsubscribe()


def _event(name: str, value: object) -> bytes:
    return b"event: %s\r\ndata: %s\r\n\r\n" % (name.encode(), msgspec.json.encode(value))
