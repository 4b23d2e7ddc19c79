"""The scene as server-sent events. Nothing is queued: a slow tab gets the latest scene when it is ready."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from watchfloor.console import Console
from watchfloor.model.cards import Card, Scene
from watchfloor.render.templates import environment
from watchfloor.web.api import json_response

MAX_STREAMS = 1000
_HEARTBEAT = 5


def card_key(card: Card) -> str:
    return f"{card.machine or ''}/{card.instance_id}"


def _event(name: str, value: object) -> bytes:
    return b"event: %s\r\ndata: %s\r\n\r\n" % (name.encode(), msgspec.json.encode(value))


class Streams:
    """Each scene is encoded once, and each card drawn once, however many tabs there are."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._open = 0
        self._encoded: tuple[Scene | None, bytes] = None, b""
        self._drawn: dict[str, tuple[Card, str]] = {}
        self._drawing = threading.Lock()

    def draw(self, scene: Scene) -> dict[str, str]:
        template = environment().get_template("components/card.html")
        with self._drawing:
            before, self._drawn = self._drawn, {}
            for card in scene.cards:
                key = card_key(card)
                known = before.get(key)
                self._drawn[key] = known if known and known[0] == card else (card, template.render(card=card, key=key))
            return {key: html for key, (_, html) in self._drawn.items()}

    async def _scenes(self) -> AsyncIterator[Scene | None]:
        """The scene at each change, and None when it has been quiet for a while."""
        loop, changed, last = asyncio.get_running_loop(), asyncio.Event(), None
        stop = self.console._on_change(lambda: loop.call_soon_threadsafe(changed.set))
        self._open += 1
        try:
            while True:
                changed.clear()
                scene = self.console.scene()
                news = last is None or scene.cards is not last.cards
                yield scene if news else None
                last = scene
                with suppress(TimeoutError):
                    async with asyncio.timeout(_HEARTBEAT):
                        await changed.wait()
        finally:
            self._open -= 1
            stop()

    async def _json(self) -> AsyncIterator[bytes]:
        async for scene in self._scenes():
            if scene and self._encoded[0] is not scene:
                self._encoded = scene, _event("scene", scene)
            yield self._encoded[1] if scene else _event("heartbeat", {"ts": self.console.scene().generated_at})

    async def _html(self) -> AsyncIterator[bytes]:
        sent: dict[str, str] = {}
        async for scene in self._scenes():
            if scene is None:
                yield _event("heartbeat", {"ts": self.console.scene().generated_at})
                continue
            drawn = await run_in_threadpool(self.draw, scene)
            changed = {key: html for key, html in drawn.items() if sent.get(key) != html}
            sent = drawn
            yield _event(
                "cards",
                {
                    "generated_at": scene.generated_at,
                    "warnings": scene.warnings,
                    "keys": list(drawn),
                    "changed": changed,
                },
            )

    def _respond(self, events: Callable[[], AsyncIterator[bytes]]) -> Response:
        from sse_starlette import EventSourceResponse

        if self._open >= MAX_STREAMS:
            return json_response({"error": f"more than {MAX_STREAMS:,} streams are open"}, 503)
        return EventSourceResponse(events(), ping=3600, send_timeout=60)

    async def json(self, request: Request) -> Response:
        return self._respond(self._json)

    async def html(self, request: Request) -> Response:
        """For our own pages: the cards that changed, drawn."""
        return self._respond(self._html)
