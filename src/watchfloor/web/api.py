"""The JSON routes: one for each entry in the table of reads, and the export and the audit."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from watchfloor.console import Console
from watchfloor.model.answers import Timeline
from watchfloor.model.audit import MAX_CAPTURE_BYTES
from watchfloor.model.errors import BadInput, TooLarge
from watchfloor.model.parameters import parse
from watchfloor.reads import EXPORT, READS, Read

_MAX_FILE_NAME = 120
_PIECES_AT_ONCE = 500


class Failure(Struct, omit_defaults=True):
    """The body of every refusal."""

    error: str
    incomplete: str | None = None
    """For something that was not found, why it may yet exist."""


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def routes(console: Console) -> list[Route]:
    return [
        *(Route(f"/api/{read.name}", partial(_answer, console, read)) for read in READS),
        Route("/api/export", partial(_export, console)),
        Route("/api/audit", partial(_audit, console), methods=["POST"]),
        Route("/api/codec-audit", partial(_audit, console), methods=["POST"]),
    ]


def _answer(console: Console, read: Read[Any, Any], request: Request) -> Response:
    query = dict(request.query_params)
    # Only a list takes `format`. On any other read it stays in the query, and is refused like any unknown name.
    format = query.pop("format", "json") if read.row else "json"
    if format not in ("json", "csv"):
        raise BadInput(f"format: {format!r} is neither json nor csv")
    answer = read.ask(console, query)
    if read.row and format == "csv":
        return _csv_response(read.name, read.row, answer)
    if isinstance(answer, Timeline) and not answer.found:
        return json_response(answer, 404)
    return json_response(answer)


def _csv_response(name: str, row: type[Struct], answer: Any) -> Response:
    from watchfloor.render.tables import to_csv

    # Without the byte-order mark, Excel would not read it as UTF-8.
    body = to_csv(row, answer.rows).encode("utf-8-sig")
    headers = _attachment(f"{name}.csv") | _caveats(answer.warnings, answer.incomplete)
    return Response(body, media_type="text/csv; charset=utf-8", headers=headers)


def _export(console: Console, request: Request) -> Response:
    from watchfloor.render.export import FORMATS

    given = parse(request.query_params, EXPORT.parameters)
    pieces = EXPORT.call(console, given)
    suffix, media_type = FORMATS["markdown" if given.format == "md" else given.format]
    session = console.timeline(given.session, 1, source=given.source)
    headers = _attachment(f"{given.session}.{suffix}") | _caveats(session.warnings, session.incomplete)
    return StreamingResponse(_joined(pieces), media_type=media_type, headers=headers)


def _joined(pieces: Iterator[str]) -> Iterator[str]:
    """Fewer and larger pieces, since each piece of a streamed response costs a hop between threads."""
    while some := list(islice(pieces, _PIECES_AT_ONCE)):
        yield "".join(some)


def _caveats(warnings: list[str], incomplete: str | None) -> dict[str, str]:
    """The headers for a download, which may have no place of its own for these."""
    texts = {"watchfloor-warning": " ".join(warnings), "watchfloor-incomplete": incomplete}
    # They name a path, which may hold what a header must not.
    return {header: quote(text, safe=" /:;,`$") for header, text in texts.items() if text}


def _attachment(file_name: str) -> dict[str, str]:
    """The header that makes a browser save the answer. A session's id may hold anything, quotes and newlines too."""
    safe = re.sub("[^A-Za-z0-9._-]", "_", file_name)[-_MAX_FILE_NAME:]
    return {"content-disposition": f'attachment; filename="{safe}"'}


async def _audit(console: Console, request: Request) -> Response:
    capture = bytearray()
    async for chunk in request.stream():
        capture += chunk
        if len(capture) > MAX_CAPTURE_BYTES:
            raise TooLarge(f"the capture is larger than {MAX_CAPTURE_BYTES >> 20} MiB")
    report = await run_in_threadpool(console.audit, bytes(capture))
    return json_response(report)
