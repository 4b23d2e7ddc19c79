"""A session's page, and under /part/ the pieces that its scripts fetch."""

from typing import Annotated, Any, NamedTuple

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
from watchfloor.web.session_views import View, Wanted, view_values

_TIMELINE_ROWS = 100
_LEAD_IN_ROWS = 20
_NO_CONTENT = 204

_Words = Annotated[str, described("The words that were searched for. They are marked in the linked row.")]
_View = Annotated[View, described("The view under the session's header.")]
_Turn = Annotated[filters.Count | None, described("The number of the turn to which the changes are narrowed.")]


class _WindowQuery(filters.Window, kw_only=True, frozen=True):
    id: reads.SessionId = ""
    near: Annotated[filters.Position | None, described("A position, to show the rows around it.")] = None
    q: _Words = ""


class _SessionQuery(_WindowQuery, kw_only=True, frozen=True):
    at: Annotated[filters.Position | None, described("The position of the row to open the page at.")] = None
    view: Annotated[View | None, described("The view to open on.")] = None
    turn: _Turn = None

    def chosen_view(self) -> View:
        """An address that names a row, or chooses among the rows, means the transcript."""
        if self.view:
            return self.view
        places = (self.at, self.near, self.before, self.after, self.limit)
        if self.q or self.show != "default" or any(place is not None for place in places):
            return "transcript"
        return "changes" if self.turn else "outcome"


class _RowsQuery(_WindowQuery, kw_only=True, frozen=True):
    linked: Annotated[filters.Position | None, described("The position of the row that the page was opened at.")] = None


class _PartQuery(reads.SourceParameters, kw_only=True, frozen=True):
    id: reads.SessionId = ""


class _ViewQuery(_PartQuery, kw_only=True, frozen=True):
    view: _View = "outcome"
    turn: _Turn = None


class _FileQuery(_PartQuery, kw_only=True, frozen=True):
    path: Annotated[str, described("The file's path, as the session's changes give it.")] = ""
    turn: _Turn = None


class _HeaderQuery(_ViewQuery, kw_only=True, frozen=True):
    unless: Annotated[str, described("The revision that the page shows. While it holds, nothing is sent.")] = ""


class _EventQuery(_PartQuery, kw_only=True, frozen=True):
    position: Annotated[filters.Position, described("The row's position.")] = 0
    view: Annotated[str | None, described("Which part of the row to draw.")] = None
    q: _Words = ""


class Pulse(NamedTuple):
    """How a followed session stands."""

    revision: str
    """It changes with anything that the page shows."""
    live: bool
    """An agent is known to hold the session."""


class SessionPages:
    """The routes that show one session as HTML."""

    def __init__(self, console: Console, frame: Frame) -> None:
        self._console = console
        self._frame = frame

    def routes(self) -> list[Route]:
        return [
            Route("/session", self._session),
            Route("/part/header", self._header),
            Route("/part/outline", self._outline),
            Route("/part/view", self._view),
            Route("/part/file", self._file),
            Route("/part/rows", self._rows),
            Route("/part/event", self._event),
        ]

    def _session(self, request: Request) -> Response:
        query = parse(request.query_params, _SessionQuery)
        # Taken first, so that a change which comes while the page is drawn is not taken for shown.
        pulse = self._pulse_if_here(query)
        view = query.chosen_view()
        linked = self._linked_row(query)
        if view == "transcript":
            timeline = self._without_frames_warnings(self._timeline(query, near=linked or query.near))
        else:
            timeline = self._heading(query.id, query.source)
        if timeline.row is None:
            return self._unwritten_session(request, timeline)
        if timeline.row.machine:
            return self._remote_session(request, timeline)
        outline = self._console.outline(query.id, query.source)
        if view == "transcript":
            values: dict[str, Any] = {"linked": linked, "words": query.q}
        else:
            values = view_values(self._console, view, Wanted(timeline.row, is_first_drawing=True))
        return self._frame.page(
            request, "session", view=view, timeline=timeline, outline=outline, pulse=pulse, **values
        )

    def _pulse(self, id: str, source: str | None) -> Pulse:
        revision = self._console.revision(id, source)
        own_cards = (card for card in self._console.scene().cards if card.instance_id == id and not card.machine)
        live = any(card.presence == "online" for card in own_cards)
        return Pulse(f"{revision}-{live:d}", live)

    def _pulse_if_here(self, query: _SessionQuery) -> Pulse | None:
        try:
            return self._pulse(query.id, query.source)
        except NotFound:
            return None  # The timeline tells whether the session is on another machine, or nowhere.

    def _linked_row(self, query: _SessionQuery) -> int | None:
        """The position of the row that shows what the address links to, which may be a result inside a call's row."""
        if query.at is None:
            return None
        try:
            return self._console.event(query.id, query.at, query.source).shown_at
        except (NotFound, Unavailable):
            return query.at  # The page opens near it, or says itself what is wrong.

    def _heading(self, id: str, source: str | None) -> Timeline:
        """A timeline for all that it says of the session, and not for its rows."""
        return self._without_frames_warnings(self._console.timeline(id, 1, source=source))

    def _without_frames_warnings(self, timeline: Timeline) -> Timeline:
        """Every page's frame tells of a ledger's lost lines already, in the same words."""
        if timeline.warnings:
            in_frame = self._console.status().warnings
            timeline.warnings = [warning for warning in timeline.warnings if warning not in in_frame]
        return timeline

    def _timeline(self, query: _WindowQuery, near: int | None) -> Timeline:
        """The rows around the position `near` or, without one, those of the query's own window."""
        after = query.after if near is None else self._start_before(query, near)
        limit = query.limit or _TIMELINE_ROWS
        return self._console.timeline(
            query.id, limit, source=query.source, before=query.before, after=after, show=query.show
        )

    def _start_before(self, query: _WindowQuery, position: int) -> int:
        """The `after` of a page that shows the row at `position` with some of what led up to it."""
        if query.limit is not None:
            raise BadInput("limit: it cannot be given with `at` or `near`, which choose the rows themselves")
        lead_in = self._console.timeline(
            query.id, _LEAD_IN_ROWS, source=query.source, before=position, after=query.after, show=query.show
        )
        first = lead_in.events[0].position if lead_in.events else position
        return max(0, first - 1)

    def _unwritten_session(self, request: Request, timeline: Timeline) -> Response:
        """An agent that has just been started has a card, which links here, before it has a transcript."""
        for card in self._console.scene().cards:
            if card.instance_id == timeline.id:
                return self._frame.page(request, "unwritten", card=card)
        return self._other_stream(request, timeline)

    def _other_stream(self, request: Request, timeline: Timeline) -> Response:
        """A ledger's stream such as `order:1001` is no session, but its debt and evidence link here."""
        source = request.query_params.get("source")
        if timeline.id:  # As a filter, an empty id would be no filter.
            debt = self._console.debt(session=timeline.id, source=source)
            evidence = self._console.evidence(session=timeline.id, source=source)
            if debt.rows or evidence.rows:
                return self._frame.page(request, "stream", id=timeline.id, debt=debt, evidence=evidence)
        raise NotFound(timeline.error or f"No session has the id {timeline.id!r}.")

    def _remote_session(self, request: Request, timeline: Timeline) -> Response:
        """Another machine's transcript stays there, so its page has only what that machine published."""
        published = {
            "evidence": self._console.evidence(session=timeline.id).rows,
            "debt": self._console.debt(session=timeline.id).rows,
        }
        return self._frame.page(
            request, "session", view="outcome", timeline=timeline, outline=None, pulse=None, remote=published
        )

    def _header(self, request: Request) -> Response:
        query = parse(request.query_params, _HeaderQuery)
        pulse = self._pulse(query.id, query.source)
        if pulse.revision == query.unless:
            return Response(status_code=_NO_CONTENT)
        timeline = self._heading(query.id, query.source)
        return render(request, "components/followed_header.html", view=query.view, timeline=timeline, pulse=pulse)

    def _outline(self, request: Request) -> Response:
        query = parse(request.query_params, _ViewQuery)
        outline = self._console.outline(query.id, query.source)
        timeline = self._heading(query.id, query.source)
        return render(request, "components/followed_outline.html", view=query.view, timeline=timeline, outline=outline)

    def _view(self, request: Request) -> Response:
        query = parse(request.query_params, _ViewQuery)
        if query.view == "transcript":
            raise BadInput("view: the transcript is fetched by its rows, from /part/rows")
        outline = self._console.outline(query.id, query.source)
        timeline = self._heading(query.id, query.source)
        if timeline.row is None:
            raise NotFound(f"No session has the id {query.id!r}.")
        values = view_values(self._console, query.view, Wanted(timeline.row, query.turn))
        return render(
            request, "components/followed_view.html", view=query.view, timeline=timeline, outline=outline, **values
        )

    def _file(self, request: Request) -> Response:
        query = parse(request.query_params, _FileQuery)
        changes = self._console.changes(query.id, query.source, turn=query.turn, file=query.path)
        # The end of a path would do for `file`, so that `README.md` may bring `docs/README.md` too.
        for file in changes.files:
            if file.path == query.path:
                return render(request, "components/changed_file.html", file=file, changes=changes)
        raise NotFound(f"the session has no change to {query.path!r}")

    def _rows(self, request: Request) -> Response:
        query = parse(request.query_params, _RowsQuery)
        timeline = self._timeline(query, near=query.near)
        return render(request, "components/rows.html", timeline=timeline, linked=query.linked, words=query.q)

    def _event(self, request: Request) -> Response:
        query = parse(request.query_params, _EventQuery)
        body = self._console.event(query.id, query.position, query.source)
        return render(request, "components/event.html", body=body, view=query.view, words=query.q)
