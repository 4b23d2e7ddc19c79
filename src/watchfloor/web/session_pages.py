"""A session's page, and under /part/ the pieces that its scripts fetch."""

from typing import Annotated

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from watchfloor import reads
from watchfloor.console import Console
from watchfloor.model import filters
from watchfloor.model.answers import Timeline
from watchfloor.model.errors import BadInput, NotFound, Unavailable
from watchfloor.model.parameters import described, parse
from watchfloor.web.frame import Frame, render

_TIMELINE_ROWS = 100
_ROWS_BEFORE_A_LINKED_ONE = 20


class _RowsQuery(filters.Window, kw_only=True, frozen=True):
    id: reads.SessionId = ""


class _SessionQuery(_RowsQuery, kw_only=True, frozen=True):
    at: Annotated[filters.Position | None, described("The position of the row to open the page at.")] = None


class _EventQuery(reads.SourceParameters, kw_only=True, frozen=True):
    id: reads.SessionId = ""
    position: Annotated[filters.Position, described("The row's position.")] = 0
    view: Annotated[str | None, described("Which part of the row to draw.")] = None


class SessionPages:
    """The routes that show one session as HTML."""

    def __init__(self, console: Console, frame: Frame) -> None:
        self._console = console
        self._frame = frame

    def routes(self) -> list[Route]:
        return [
            Route("/session", self._session),
            Route("/part/rows", self._rows),
            Route("/part/event", self._event),
        ]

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
        return self._frame.page(request, "session", timeline=timeline, outline=outline, at=linked, remote={})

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
                return self._frame.page(request, "unwritten", card=card)
        raise NotFound(timeline.error or f"No session has the id {timeline.id!r}.")

    def _remote_session(self, request: Request, timeline: Timeline) -> Response:
        """Another machine's transcript stays there, so its page has only what that machine published."""
        published = {
            "evidence": self._console.evidence(session=timeline.id).rows,
            "debt": self._console.debt(session=timeline.id).rows,
        }
        return self._frame.page(request, "session", timeline=timeline, outline=None, at=None, remote=published)

    def _rows(self, request: Request) -> Response:
        query = parse(request.query_params, _RowsQuery)
        return render(request, "components/rows.html", timeline=self._timeline(query, after=query.after), at=None)

    def _event(self, request: Request) -> Response:
        query = parse(request.query_params, _EventQuery)
        body = self._console.event(query.id, query.position, query.source)
        return render(request, "components/event.html", body=body, view=query.view)
