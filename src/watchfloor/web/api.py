"""The JSON routes. Each is a console method with typed parameters, and the OpenAPI document is made from that."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Literal

import msgspec
from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from watchfloor.console import Console
from watchfloor.model import answers, filters
from watchfloor.model.cards import MAX_CAPTURE_BYTES, Scene
from watchfloor.model.errors import BadInput, TooLarge
from watchfloor.model.evidence import Debt, Evidence
from watchfloor.model.sessions import SessionRow


class Nothing(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class OfSource(Nothing, frozen=True, kw_only=True):
    source: str | None = None


class Listed(OfSource, frozen=True):
    limit: filters.Limit = 1000


class OfSession(OfSource, frozen=True, kw_only=True):
    session: str


class OfEvent(OfSession, frozen=True, kw_only=True):
    position: filters.Offset


class Export(OfSession, frozen=True, kw_only=True):
    format: Literal["markdown", "md", "html", "json"] = "markdown"
    secrets: bool = False


class OfTimeline(filters.Window, frozen=True, kw_only=True):
    session: str
    limit: filters.Limit | None = 200


class Words(filters.SearchFilter, frozen=True):
    q: str = ""


class Failure(Struct):
    error: str


class Read(Struct):
    """The field of `given` that `lead` names is the method's first argument, and the others are its keywords."""

    method: str
    given: type[Struct]
    answer: type
    summary: str
    lead: str | None = None
    table: type[Struct] | None = None


READS = {
    "status": Read("status", Nothing, answers.Status, "What is being read, and how far the index is"),
    "snapshot": Read("snapshot", OfSource, answers.Snapshot, "Sessions, debt, evidence and the log in one answer"),
    "log": Read("log", Nothing, answers.Log, "The tail of the declared log"),
    "sessions": Read("sessions", filters.SessionFilter, answers.SessionList, "Sessions", table=SessionRow),
    "timeline": Read("timeline", OfTimeline, answers.Timeline, "A page of one session's timeline", "session"),
    "event": Read("event", OfEvent, answers.Body, "All of one row, with its raw records", "session"),
    "outline": Read("outline", OfSession, answers.Outline, "A session's turns, subagents and debt", "session"),
    "claims": Read("claims", OfSession, answers.Claims, "Every turn, with its claims", "session"),
    "evidence": Read("evidence", filters.EvidenceFilter, answers.EvidenceList, "Evidence", table=Evidence),
    "debt": Read("debt", filters.DebtFilter, answers.DebtList, "What is left owing", table=Debt),
    "search": Read("search", Words, answers.Hits, "Rows that hold the words", "q"),
    "usage": Read("usage", filters.UsageFilter, answers.Usage, "Tokens and estimated cost", table=answers.UsageRow),
    "choices": Read("choices", Nothing, answers.Choices, "The values that filters can take"),
    "unreadable": Read("unreadable", Listed, answers.UnreadableList, "Lines that could not be read"),
    "scene": Read("scene", Nothing, Scene, "The live cards"),
}


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def _attachment(name: str) -> dict[str, str]:
    name = re.sub("[^A-Za-z0-9._-]", "_", name)[-120:]
    return {"content-disposition": f'attachment; filename="{name}"'}


def routes(console: Console) -> list[Route]:
    def endpoint(name: str, read: Read) -> Callable[[Request], Response]:
        def answer(request: Request) -> Response:
            query: dict[str, object] = dict(request.query_params)
            wanted = query.pop("format", "json") if read.table else "json"
            if wanted not in ("json", "csv"):
                raise BadInput(f"format: {wanted!r} is neither json nor csv")
            if read.lead and query.get(read.lead) == "":
                query[read.lead] = "\n"  # A ledger's id may be empty, and an empty value counts as not given.
            given = msgspec.structs.asdict(filters.parse(query, read.given))
            lead = [request.query_params.get(read.lead, given.pop(read.lead))] if read.lead else []
            value = getattr(console, read.method)(*lead, **given)
            if read.table and wanted == "csv":
                from watchfloor.render.tables import to_csv

                # With the mark, a spreadsheet reads it as UTF-8.
                text = to_csv(read.table, value.rows).encode("utf-8-sig")
                return Response(text, media_type="text/csv; charset=utf-8", headers=_attachment(f"{name}.csv"))
            return json_response(value, 200 if getattr(value, "found", True) else 404)

        return answer

    def export(request: Request) -> Response:
        from watchfloor.render.export import FORMATS

        given = filters.parse(dict(request.query_params), Export)
        pieces = console.export(given.session, given.format, secrets=given.secrets, source=given.source)
        suffix, media_type = FORMATS.get(given.format, FORMATS["markdown"])
        return StreamingResponse(
            _gathered(pieces), media_type=media_type, headers=_attachment(f"{given.session}.{suffix}")
        )

    async def audit(request: Request) -> Response:
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_CAPTURE_BYTES:
                raise TooLarge(f"the capture is larger than {MAX_CAPTURE_BYTES >> 20} MiB")
        return json_response(await run_in_threadpool(console.audit, bytes(body)))

    return [
        *(Route(f"/api/{name}", endpoint(name, read)) for name, read in READS.items()),
        Route("/api/export", export),
        Route("/api/audit", audit, methods=["POST"]),
        Route("/api/codec-audit", audit, methods=["POST"]),
    ]


def _gathered(pieces: Iterator[str]) -> Iterator[str]:
    """Each piece of a stream costs a hop between threads."""
    while chunk := list(islice(pieces, 500)):
        yield "".join(chunk)
