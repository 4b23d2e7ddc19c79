"""The ASGI app."""

import time
import zlib
from collections.abc import Collection
from pathlib import PurePath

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
from watchfloor.web import api, seen
from watchfloor.web.frame import Frame
from watchfloor.web.guard import Guard
from watchfloor.web.openapi import openapi
from watchfloor.web.pages import Pages
from watchfloor.web.session_pages import SessionPages
from watchfloor.web.stream import Streams

_STATUS_OF_ERROR = {TooLarge: 413, BadInput: 400, NotFound: 404, Ambiguous: 409}
"""The first that fits counts. Any other error of ours means that something cannot be read now."""
_UNAVAILABLE = 503
_FIRST_WAIT_SECONDS = 0.75
"""For so long after the start a request waits for the first read, which for most histories is enough."""
_POLL_SECONDS = 0.005
_MEDIA_TYPES = {".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}


def create_app(
    console: Console, *, hosts: Collection[str] | None = None, token: str | None = None, banner: str | None = None
) -> Starlette:
    """An ASGI app with the pages and the API, which mounts under any prefix.

    It starts the console at its first request; closing the console is left to the caller. It answers for loopback and
    for the names in `hosts`; without `hosts`, also for any name that has no dot. With `token`, every request must
    carry it. `banner` is shown at the top of every page.
    """
    streams = Streams(console)
    frame = Frame(console, banner)
    pages = Pages(console, streams, frame)

    def refuse(request: Request, error: Exception) -> Response:
        message = error.detail if isinstance(error, HTTPException) else str(error)
        if _expects_a_page(request):
            return pages.error(request, message, _status_of(error))
        incomplete = console._completeness.reason(source=None) if isinstance(error, NotFound) else None
        return api.json_response(api.Failure(message, incomplete), _status_of(error))

    return Starlette(
        routes=[
            *api.routes(console),
            *seen.routes(console),
            Route("/api/stream", streams.json),
            Route("/api/openapi.json", _openapi),
            *pages.routes(),
            *SessionPages(console, frame).routes(),
            Route("/static/style.css", _styles),
            Mount("/static", _TypedFiles(directory=STATIC)),
        ],
        middleware=[Middleware(Guard, hosts=hosts, token=token), Middleware(_Starter, console=console)],
        exception_handlers={WatchfloorError: refuse, HTTPException: refuse},
    )


class _TypedFiles(StaticFiles):
    """Python asks Windows' registry for a file's type. That may call a script `text/plain`, which no browser runs."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if media_type := _MEDIA_TYPES.get(PurePath(path).suffix):
            response.headers["content-type"] = media_type
        return response


class _Starter:
    """Starts the console at the first request, since an app that is mounted in another is not told of start-up."""

    def __init__(self, app: ASGIApp, console: Console) -> None:
        self._app = app
        self._console = console
        self._wait_until: float | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._wait_until is None:
            await run_in_threadpool(self._console.start)
            self._wait_until = time.monotonic() + _FIRST_WAIT_SECONDS
        if scope["type"] == "http":
            while time.monotonic() < self._wait_until and self._is_worth_waiting():
                await anyio.sleep(_POLL_SECONDS)
        await self._app(scope, receive, send)

    def _is_worth_waiting(self) -> bool:
        return not self._console.ready() and not self._console._has_long_backlog()


def _status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    for kind, status in _STATUS_OF_ERROR.items():
        if isinstance(error, kind):
            return status
    return _UNAVAILABLE


def _expects_a_page(request: Request) -> bool:
    """Whether a person will see the answer, and not a program or one of our scripts."""
    prefix = request.scope.get("root_path", "")
    if prefix.endswith("/static"):  # A mount adds its own path to the prefix.
        return False
    path = request.scope["path"].removeprefix(prefix)
    return not path.startswith(("/api/", "/part/"))


def _openapi(request: Request) -> Response:
    return api.json_response(openapi(prefix=request.scope.get("root_path", "")))


def _styles(request: Request) -> Response:
    """The joined style sheet, with a tag that lets a browser keep its copy until the sheet changes."""
    sheet = style_sheet().encode()
    headers = {"etag": f'"{zlib.crc32(sheet):08x}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=304, headers=headers)
    return Response(sheet, media_type="text/css", headers=headers)
