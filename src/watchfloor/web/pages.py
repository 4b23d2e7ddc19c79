"""The Floor and the lists. Each checks its query against a read, asks the console, and hands that to a template."""

from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import unquote

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from watchfloor import reads
from watchfloor.console import Console
from watchfloor.model import filters
from watchfloor.model.digest import Digest
from watchfloor.model.errors import BadInput
from watchfloor.model.parameters import Parameters, described, parse
from watchfloor.reads import Read
from watchfloor.render.digest import as_markdown
from watchfloor.web.frame import Frame, render
from watchfloor.web.stream import Streams

_ZONE_COOKIE = "watchfloor_tz"


class _UsageDrawing(Parameters, kw_only=True, frozen=True):
    show: Annotated[filters.Measure, described("What the chart and the bars stand for.")] = "cost"


class Pages:
    """The routes that answer with HTML: whole pages, and under /part/ the pieces that their scripts fetch."""

    def __init__(self, console: Console, streams: Streams, frame: Frame) -> None:
        self._console = console
        self._streams = streams
        self._frame = frame

    def routes(self) -> list[Route]:
        return [
            Route("/", self._floor),
            self._with_form("digest", self._digest),
            Route("/overview", self._overview),
            self._with_form("sessions", self._sessions),
            self._with_form("debt", self._debt),
            self._with_form("flags", self._flags),
            self._with_form("evidence", self._evidence),
            self._with_form("usage", self._usage),
            self._with_form("search", self._search),
            Route("/sources", self._sources),
            Route("/part/latest-day", self._latest_day_part),
            Route("/part/stream", self._streams.html),
            Route("/part/update", self._streams.update),
        ]

    def error(self, request: Request, message: str, code: int) -> Response:
        return self._frame.page(request, "error", code=code, message=message)

    def _with_form(self, name: str, answer: Callable[[Request], Response]) -> Route:
        """The route of a page with a form of filters. A wrong value keeps the form, with all that was typed."""

        def answer_or_ask_again(request: Request) -> Response:
            try:
                return answer(request)
            except BadInput as error:
                choices = self._console.choices(request.query_params.get("project"))
                return self._frame.page(
                    request, name, code=400, drawn_by="wrong_filter", message=str(error), choices=choices
                )

        return Route(f"/{name}", answer_or_ask_again)

    def _floor(self, request: Request) -> Response:
        scene = self._console.scene()
        latest = None if scene.cards else self._latest_day(request)
        return self._frame.page(request, "floor", scene=scene, drawn=self._streams.draw(scene), latest=latest)

    def _latest_day_part(self, request: Request) -> Response:
        return render(request, "components/latest_day.html", latest=self._latest_day(request))

    def _latest_day(self, request: Request) -> Digest:
        return self._console.digest(days=1, tz=_browser_zone(request))

    def _digest(self, request: Request) -> Response:
        query = _query_with_zone(request)
        found = reads.DIGEST.ask(self._console, query)
        choices = self._console.choices(query.get("project"))
        markdown = as_markdown(found)
        return self._frame.page(request, "digest", warning=found.error, found=found, markdown=markdown, choices=choices)

    def _overview(self, request: Request) -> Response:
        snapshot = reads.SNAPSHOT.ask(self._console, request.query_params)
        return self._frame.page(request, "overview", snapshot=snapshot)

    def _sources(self, request: Request) -> Response:
        return self._frame.page(request, "sources", unreadable=self._console.unreadable())

    def _sessions(self, request: Request) -> Response:
        return self._list(request, reads.SESSIONS, _query_with_zone(request))

    def _evidence(self, request: Request) -> Response:
        return self._list(request, reads.EVIDENCE, _query_with_zone(request))

    def _usage(self, request: Request) -> Response:
        query = _query_with_zone(request)
        drawing = parse({"show": query.pop("show", None)}, _UsageDrawing)
        query["stack"] = query.get("stack") or "model"
        return self._list(request, reads.USAGE, query, measure=drawing.show)

    def _search(self, request: Request) -> Response:
        return self._list(request, reads.SEARCH, _query_with_zone(request))

    def _flags(self, request: Request) -> Response:
        return self._list(request, reads.FLAGS, _query_with_zone(request))

    def _debt(self, request: Request) -> Response:
        query = _query_with_zone(request)
        # Unlike the route, the page leaves superseded items out unless it is asked for them.
        query["superseded"] = query.get("superseded") or "false"
        shows_superseded = bool(parse(query, filters.DebtFilter).superseded)
        return self._list(request, reads.DEBT, query, shows_superseded=shows_superseded)

    def _list(self, request: Request, read: Read[Any, Any], query: dict[str, str], **values: Any) -> Response:
        """The page of a read that has filters. It is named after the read."""
        found = read.ask(self._console, query)
        values |= {"found": found, "choices": self._console.choices(query.get("project")), "tz": query.get("tz")}
        return self._frame.page(request, read.name, warning=getattr(found, "error", None), **values)


def _query_with_zone(request: Request) -> dict[str, str]:
    """The query, with days cut in the browser's zone unless it names another."""
    query = dict(request.query_params)
    if not query.get("tz") and (browser_zone := _browser_zone(request)):
        query["tz"] = browser_zone
    return query


def _browser_zone(request: Request) -> str | None:
    zone = unquote(request.cookies.get(_ZONE_COOKIE, "")) or None
    try:
        filters.Filter(tz=zone).zone()
    except BadInput:  # A browser may report "Etc/Unknown". The user did not type that, so it is no error.
        return None
    return zone
