"""The scene as server-sent events. Nothing is queued: a slow tab gets the latest scene when it is ready."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from watchfloor.console import Console
from watchfloor.model.cards import Card, Scene
from watchfloor.model.clock import HOUR, MINUTE, Clock
from watchfloor.render.templates import environment
from watchfloor.render.views.cards import card_key
from watchfloor.web.api import Failure, json_response
from watchfloor.web.regions import Regions, is_same_scene

MAX_STREAMS = 1000
_QUIET_SECONDS = 5
"""After so long with no change a stream sends a heartbeat, by which a page knows that it is still connected."""
_UNSETTLED_SECONDS = 1
"""How soon the regions are looked at again while they may change by themselves, as a progress bar does."""


class _DrawnCard(Struct):
    card: Card
    html: str


class _Update(Struct):
    """What a page's script needs to bring its cards, its regions and its clock up to date."""

    generated_at: str
    keys: list[str]
    """Of all cards, in order."""
    changed: dict[str, str]
    """By key, the HTML of those that are new or differ from what this stream was last sent."""
    regions: dict[str, str]
    """The same for regions, by name."""
    clock: Clock


class Streams:
    """All open streams. Each scene is encoded once, and each card drawn once, however many tabs there are."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._regions = Regions(console)
        self._open = 0
        self._encoded_scene: Scene | None = None
        self._scene_event = b""
        self._drawn: dict[str, _DrawnCard] = {}
        self._drawing = threading.Lock()

    async def json(self, request: Request) -> Response:
        """For programs: the whole scene, on connecting and on each change."""
        return self._respond(self._json_events)

    async def html(self, request: Request) -> Response:
        """For our own pages: the cards and regions that changed, drawn."""
        return self._respond(lambda: self._html_events(request.scope.get("root_path", "")))

    def update(self, request: Request) -> Response:
        """What that stream starts with, for a browser whose tabs cannot share one and so ask at intervals."""
        return json_response(self._whole_update(self._console.scene(), request.scope.get("root_path", "")))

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
        sent = None
        async for scene in self._scenes(lambda: _QUIET_SECONDS):
            if is_same_scene(scene, sent):
                yield _event("heartbeat", {"ts": scene.generated_at})
                continue
            if scene is not self._encoded_scene:
                self._encoded_scene = scene
                self._scene_event = _event("scene", scene)
            sent = scene
            yield self._scene_event

    async def _html_events(self, base: str) -> AsyncIterator[bytes]:
        await run_in_threadpool(self._regions.forget_status)
        sent: _Update | None = None
        async for scene in self._scenes(self._patience_for_regions):
            whole = await run_in_threadpool(self._whole_update, scene, base)
            news = _without_known(whole, sent) if sent else whole
            if sent is None or news.changed or news.regions or news.keys != sent.keys:
                yield _event("cards", news)
            else:
                yield _event("heartbeat", {"clock": whole.clock})
            sent = whole

    def _whole_update(self, scene: Scene, base: str) -> _Update:
        cards = self.draw(scene)
        regions = self._regions.draw(scene, base)
        return _Update(scene.generated_at, list(cards), cards, regions, self._console.clock)

    def _patience_for_regions(self) -> float:
        return _QUIET_SECONDS if self._regions.is_settled else _UNSETTLED_SECONDS

    async def _scenes(self, patience: Callable[[], float]) -> AsyncIterator[Scene]:
        """The scene at once, at each change, and whenever there has been none for `patience` seconds."""
        loop = asyncio.get_running_loop()
        changed = asyncio.Event()

        def wake(_: Scene) -> None:
            with suppress(RuntimeError):  # The event loop has closed, and this stream with it.
                loop.call_soon_threadsafe(changed.set)

        unsubscribe = self._console.subscribe(wake)
        self._open += 1
        try:
            while True:
                changed.clear()
                yield self._console.scene()
                with suppress(TimeoutError):
                    async with asyncio.timeout(patience()):
                        await changed.wait()
        finally:
            self._open -= 1
            unsubscribe()


def _without_known(update: _Update, known: _Update) -> _Update:
    changed = {key: html for key, html in update.changed.items() if known.changed.get(key) != html}
    regions = {name: html for name, html in update.regions.items() if known.regions.get(name) != html}
    return replace(update, changed=changed, regions=regions)


def _event(name: str, value: object) -> bytes:
    return b"event: %s\r\ndata: %s\r\n\r\n" % (name.encode(), msgspec.json.encode(value))
