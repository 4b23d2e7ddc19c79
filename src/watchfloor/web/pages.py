"""The pages. Each checks its query against a read, asks the console, and hands the answers to a template."""

from typing import Annotated, Any
from urllib.parse import unquote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from watchfloor import reads
from watchfloor.console import Console
from watchfloor.model import filters
from watchfloor.model.answers import Timeline
from watchfloor.model.errors import BadInput, NotFound, Unavailable
from watchfloor.model.parameters import described, parse
from watchfloor.reads import Read
from watchfloor.render.templates import environment
from watchfloor.web.stream import Streams

_LATEST_SESSIONS = 8
_TIMELINE_ROWS = 100
_ROWS_BEFORE_A_LINKED_ONE = 20
_ZONE_COOKIE = "watchfloor_tz"


class _RowsQuery(filters.Window, kw_only=True, frozen=True):
    id: reads.SessionId = ""


class _SessionQuery(_RowsQuery, kw_only=True, frozen=True):
    at: Annotated[filters.Position | None, described("The position of the row to open the page at.")] = None


class _EventQuery(reads.SourceParameters, kw_only=True, frozen=True):
    id: reads.SessionId = ""
    position: Annotated[filters.Position, described("The row's position.")] = 0
    view: Annotated[str | None, described("Which part of the row to draw.")] = None


class Pages:
    """The routes that answer with HTML: whole pages, and under /part/ the pieces that their scripts fetch."""

    def __init__(self, console: Console, streams: Streams, banner: str | None) -> None:
        self._console = console
        self._streams = streams
        self._banner = banner

    def routes(self) -> list[Route]:
        return [
            Route("/", self._floor),
            Route("/overview", self._overview),
            Route("/sessions", self._sessions),
            Route("/session", self._session),
            Route("/debt", self._debt),
            Route("/evidence", self._evidence),
            Route("/usage", self._usage),
            Route("/search", self._search),
            Route("/sources", self._sources),
            Route("/part/rows", self._rows),
            Route("/part/event", self._event),
            Route("/part/stream", self._streams.html),
        ]

    def error(self, request: Request, message: str, code: int) -> Response:
        return self._page(request, "error", code=code, message=message)

    def _floor(self, request: Request) -> Response:
        scene = self._console.scene()
        latest = self._console.sessions(limit=_LATEST_SESSIONS)
        return self._page(request, "floor", scene=scene, drawn=self._streams.draw(scene), latest=latest)

    def _overview(self, request: Request) -> Response:
        snapshot = reads.SNAPSHOT.ask(self._console, request.query_params)
        return self._page(request, "overview", snapshot=snapshot)

    def _sources(self, request: Request) -> Response:
        return self._page(request, "sources", unreadable=self._console.unreadable())

    def _sessions(self, request: Request) -> Response:
        return self._list(request, reads.SESSIONS, _query_with_zone(request))

    def _evidence(self, request: Request) -> Response:
        return self._list(request, reads.EVIDENCE, _query_with_zone(request))

    def _usage(self, request: Request) -> Response:
        return self._list(request, reads.USAGE, _query_with_zone(request))

    def _search(self, request: Request) -> Response:
        return self._list(request, reads.SEARCH, _query_with_zone(request))

    def _debt(self, request: Request) -> Response:
        query = _query_with_zone(request)
        # Unlike the route, the page leaves superseded items out unless it is asked for them.
        query["superseded"] = query.get("superseded") or "false"
        shows_superseded = bool(parse(query, filters.DebtFilter).superseded)
        return self._list(request, reads.DEBT, query, shows_superseded=shows_superseded)

    def _list(self, request: Request, read: Read[Any, Any], query: dict[str, str], **values: Any) -> Response:
        """The page of a read that has filters. It is named after the read."""
        found = read.ask(self._console, query)
        values |= {"found": found, "choices": self._console.choices(), "tz": query.get("tz")}
        return self._page(request, read.name, warning=getattr(found, "error", None), **values)

    def _session(self, request: Request) -> Response:
        query = parse(request.query_params, _SessionQuery)
        linked = self._linked_row(query)
        if linked is None:
            timeline = self._timeline(query, after=query.after)
        else:
            timeline = self._timeline(query, after=self._start_before(query, linked))
        if not timeline.found:
            return self._unwritten_session(request, timeline)
        if timeline.row and timeline.row.machine:
            return self._remote_session(request, timeline)
        outline = self._console.outline(query.id, query.source)
        return self._page(request, "session", timeline=timeline, outline=outline, at=linked, remote={})

    def _linked_row(self, query: _SessionQuery) -> int | None:
        """The position of the row that shows what the address links to, which may be a result inside a call's row."""
        if query.at is None:
            return None
        try:
            return self._console.event(query.id, query.at, query.source).shown_at
        except (NotFound, Unavailable):
            return query.at  # The page opens near it, or says itself what is wrong.

    def _timeline(self, query: _RowsQuery, after: int | None) -> Timeline:
        limit = query.limit or _TIMELINE_ROWS
        return self._console.timeline(
            query.id, limit, source=query.source, before=query.before, after=after, show=query.show
        )

    def _start_before(self, query: _SessionQuery, linked: int) -> int:
        """The `after` of a page that shows a linked row with some of what led up to it."""
        if query.limit is not None:
            raise BadInput("limit: it cannot be given with `at`, which chooses the rows itself")
        lead_in = self._console.timeline(
            query.id, _ROWS_BEFORE_A_LINKED_ONE, source=query.source, before=linked, after=query.after, show=query.show
        )
        first = lead_in.events[0].position if lead_in.events else linked
        return max(0, first - 1)

    def _unwritten_session(self, request: Request, timeline: Timeline) -> Response:
        """An agent that has just been started has a card, which links here, before it has a transcript."""
        for card in self._console.scene().cards:
            if card.instance_id == timeline.id:
                return self._page(request, "unwritten", card=card)
        raise NotFound(timeline.error or f"No session has the id {timeline.id!r}.")

    def _remote_session(self, request: Request, timeline: Timeline) -> Response:
        """Another machine's transcript stays there, so its page has only what that machine published."""
        published = {
            "evidence": self._console.evidence(session=timeline.id).rows,
            "debt": self._console.debt(session=timeline.id).rows,
        }
        return self._page(request, "session", timeline=timeline, outline=None, at=None, remote=published)

    def _rows(self, request: Request) -> Response:
        query = parse(request.query_params, _RowsQuery)
        return _render(request, "components/rows.html", timeline=self._timeline(query, after=query.after), at=None)

    def _event(self, request: Request) -> Response:
        query = parse(request.query_params, _EventQuery)
        body = self._console.event(query.id, query.position, query.source)
        return _render(request, "components/event.html", body=body, view=query.view)

    def _page(
        self, request: Request, name: str, code: int = 200, warning: str | None = None, **values: Any
    ) -> Response:
        """A whole page. Its frame needs the time, the sources and their warnings, to which `warning` is added."""
        now = self._console.scene().generated_at
        status = self._console.status()
        if warning and warning not in status.warnings:
            status.warnings.append(warning)
        template = f"pages/{name}.html"
        return _render(request, template, code, page=name, status=status, banner=self._banner, now=now, **values)


def _render(request: Request, template: str, code: int = 200, **values: Any) -> Response:
    query = {name: value for name, value in request.query_params.items() if value}

    def link(path: str, **changes: object) -> str:
        """An address with the present filters, from its first page on. A change to None takes a filter away."""
        changed = query | {"offset": None} | changes
        kept = {name: value for name, value in changed.items() if value is not None}
        return f"{path}?{urlencode(kept)}"

    base = request.scope.get("root_path", "")
    html = environment().get_template(template).render(base=base, query=query, link=link, **values)
    return HTMLResponse(html, code)


def _query_with_zone(request: Request) -> dict[str, str]:
    """The query, with days cut in the browser's zone unless it names another."""
    query = dict(request.query_params)
    browser_zone = unquote(request.cookies.get(_ZONE_COOKIE, ""))
    if query.get("tz") or not browser_zone:
        return query
    try:
        filters.Filter(tz=browser_zone).zone()
    except BadInput:  # A browser may report "Etc/Unknown". The user did not type that, so it is no error.
        return query
    return query | {"tz": browser_zone}
