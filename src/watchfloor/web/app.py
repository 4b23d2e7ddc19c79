"""The ASGI app."""

import time
import zlib
from collections.abc import Collection

import anyio
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from watchfloor.console import Console
from watchfloor.model.errors import Ambiguous, BadInput, NotFound, TooLarge, WatchfloorError
from watchfloor.render.styles import style_sheet
from watchfloor.render.templates import STATIC
from watchfloor.web import api
from watchfloor.web.guard import Guard
from watchfloor.web.openapi import openapi
from watchfloor.web.pages import Pages
from watchfloor.web.stream import Streams

_STATUS = ((TooLarge, 413), (BadInput, 400), (NotFound, 404), (Ambiguous, 409), (WatchfloorError, 503))
_FIRST_WAIT = 0.75
"""Seconds after the start in which a request waits for the first read, which for most histories is enough."""


class _Starter:
    """Starts the console at the first request, since an app that is mounted in another is not told of start-up."""

    def __init__(self, app: ASGIApp, console: Console) -> None:
        self.app, self.console = app, console
        self.until: float | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.until is None:
            await run_in_threadpool(self.console.start)
            self.until = time.monotonic() + _FIRST_WAIT
        while scope["type"] == "http" and time.monotonic() < self.until and not self.console._settled():
            await anyio.sleep(0.005)
        await self.app(scope, receive, send)


def _styles(request: Request) -> Response:
    """The joined style sheet, with a tag that lets a browser keep its copy until the sheet changes."""
    sheet = style_sheet().encode()
    headers = {"etag": f'"{zlib.crc32(sheet):08x}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=304, headers=headers)
    return Response(sheet, media_type="text/css", headers=headers)


def create_app(
    console: Console, *, hosts: Collection[str] | None = None, token: str | None = None, banner: str | None = None
) -> Starlette:
    """An app that mounts under any prefix.

    It answers for loopback and for the names in `hosts`; without `hosts`, also for any name that has no dot.
    With `token`, every request must carry it. `banner` is shown at the top of every page.
    """
    streams = Streams(console)
    pages = Pages(console, streams, banner)

    def refuse(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            message, status = error.detail, error.status_code
        else:
            message, status = str(error), next(status for kind, status in _STATUS if isinstance(error, kind))
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        if path.startswith(("/api/", "/part/")) or request.scope.get("root_path", "").endswith("/static"):
            return api.json_response(api.Failure(message), status)
        return pages.error(request, message, status)

    return Starlette(
        routes=[
            *api.routes(console),
            Route("/api/stream", streams.json),
            Route("/api/openapi.json", lambda request: api.json_response(openapi(request.scope.get("root_path", "")))),
            *pages.routes(),
            Route("/static/style.css", _styles),
            Mount("/static", StaticFiles(directory=STATIC)),
        ],
        middleware=[Middleware(Guard, hosts=hosts, token=token), Middleware(_Starter, console=console)],
        exception_handlers={WatchfloorError: refuse, HTTPException: refuse},
    )
