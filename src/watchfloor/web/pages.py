"""The pages. Each asks the console and hands the answers to a template."""

from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import unquote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from watchfloor.console import Console
from watchfloor.model import filters
from watchfloor.model.errors import BadInput, NotFound
from watchfloor.render.templates import environment
from watchfloor.web.api import Words
from watchfloor.web.stream import Streams

_ROWS = 100
_ROWS_BEFORE_A_LINKED_ONE = 20
_DEBT_DAYS = 7


def _window(query: dict[str, Any]) -> dict[str, Any]:
    """The parameters that choose a timeline's rows. Raises BadInput for any other."""
    filters.parse(query, filters.Window)
    return {name: value for name, value in query.items() if value}


class Pages:
    def __init__(self, console: Console, streams: Streams, banner: str | None) -> None:
        self.console, self.streams, self.banner = console, streams, banner

    def routes(self) -> list[Route]:
        pages = (
            self.overview,
            self.sessions,
            self.session,
            self.debt,
            self.evidence,
            self.usage,
            self.search,
            self.sources,
        )
        parts = [
            Route("/part/rows", self.rows),
            Route("/part/event", self.event),
            Route("/part/stream", self.streams.html),
        ]
        return [Route("/", self.floor), *(Route(f"/{page.__name__}", page) for page in pages), *parts]

    def _part(self, request: Request, name: str, code: int = 200, **values: Any) -> Response:
        query = {key: value for key, value in request.query_params.items() if value}

        def link(path: str, **changes: object) -> str:
            """A page with the present filters, some of them changed."""
            kept = {key: value for key, value in (query | {"offset": None} | changes).items() if value is not None}
            return f"{path}?{urlencode(kept)}"

        base = request.scope.get("root_path", "")
        return HTMLResponse(
            environment().get_template(f"{name}.html").render(base=base, query=query, link=link, **values), code
        )

    def _page(self, request: Request, name: str, code: int = 200, **values: Any) -> Response:
        now = self.console.scene().generated_at
        return self._part(
            request,
            f"pages/{name}",
            code,
            page=name,
            status=self.console.status(),
            banner=self.banner,
            now=now,
            **values,
        )

    def error(self, request: Request, message: str, code: int) -> Response:
        return self._page(request, "error", code, message=message)

    def _filters(self, request: Request, kind: type) -> dict[str, Any]:
        """The query, checked against `kind`, with days cut in the browser's zone unless it names another."""
        given: dict[str, Any] = {name: value for name, value in request.query_params.items() if value}
        filters.parse(given, kind)
        if not given.get("tz") and (zone := unquote(request.cookies.get("watchfloor_tz", ""))):
            with suppress(BadInput):
                filters.Filter(tz=zone).zone()
                given["tz"] = zone
        return given

    def floor(self, request: Request) -> Response:
        scene = self.console.scene()
        return self._page(
            request, "floor", scene=scene, drawn=self.streams.draw(scene), latest=self.console.sessions(limit=8)
        )

    def overview(self, request: Request) -> Response:
        return self._page(
            request, "overview", snapshot=self.console.snapshot(request.query_params.get("source") or None)
        )

    def sessions(self, request: Request) -> Response:
        given = self._filters(request, filters.SessionFilter)
        return self._page(
            request,
            "sessions",
            found=self.console.sessions(**given),
            choices=self.console.choices(),
            tz=given.get("tz"),
        )

    def debt(self, request: Request) -> Response:
        given, recent = self._filters(request, filters.DebtFilter), None
        if "since" not in given and "session" not in given:
            now = datetime.fromisoformat(self.console.scene().generated_at).astimezone(
                filters.Filter(tz=given.get("tz") or None).zone()
            )
            recent = given["since"] = (now - timedelta(_DEBT_DAYS)).date().isoformat()
        found = self.console.debt(**given)
        return self._page(
            request, "debt", found=found, choices=self.console.choices(), recent=recent, tz=given.get("tz")
        )

    def evidence(self, request: Request) -> Response:
        given = self._filters(request, filters.EvidenceFilter)
        return self._page(
            request,
            "evidence",
            found=self.console.evidence(**given),
            choices=self.console.choices(),
            tz=given.get("tz"),
        )

    def usage(self, request: Request) -> Response:
        given = self._filters(request, filters.UsageFilter)
        return self._page(
            request, "usage", found=self.console.usage(**given), choices=self.console.choices(), tz=given.get("tz")
        )

    def search(self, request: Request) -> Response:
        given = self._filters(request, Words)
        found = self.console.search(given.pop("q", ""), **given)
        return self._page(request, "search", found=found, choices=self.console.choices())

    def sources(self, request: Request) -> Response:
        return self._page(request, "sources", unreadable=self.console.unreadable())

    def session(self, request: Request) -> Response:
        given: dict[str, Any] = dict(request.query_params)
        id, at = given.pop("id", ""), filters.parse({"after": given.pop("at", None)}, filters.Window).after
        given = _window(given)
        if at is not None:
            if "limit" in given:
                raise BadInput("limit: it cannot be given with `at`, which chooses the rows itself")
            lead = self.console.timeline(id, _ROWS_BEFORE_A_LINKED_ONE, **given | {"before": at})
            given["after"] = lead.events[0].position - 1 if lead.events else max(0, at - 1)
        timeline = self.console.timeline(id, **{"limit": _ROWS} | given)
        if not timeline.found:
            if card := next((card for card in self.console.scene().cards if card.instance_id == id), None):
                return self._page(request, "unwritten", card=card)
            raise NotFound(timeline.error or f"No session has the id {id!r}.")
        remote = timeline.row is not None and timeline.row.machine is not None
        outline = None if remote else self.console.outline(id, given.get("source") or None)
        lists = (
            {"evidence": self.console.evidence(session=id).rows, "debt": self.console.debt(session=id).rows}
            if remote
            else {}
        )
        return self._page(request, "session", timeline=timeline, outline=outline, at=at, remote=lists)

    def rows(self, request: Request) -> Response:
        given: dict[str, Any] = dict(request.query_params)
        timeline = self.console.timeline(given.pop("id", ""), **{"limit": _ROWS} | _window(given))
        return self._part(request, "components/rows", timeline=timeline, at=None)

    def event(self, request: Request) -> Response:
        given = request.query_params
        position = filters.parse({"after": given.get("position")}, filters.Window).after or 0
        body = self.console.event(given.get("id", ""), position, given.get("source") or None)
        return self._part(request, "components/event", body=body, view=given.get("view"))
