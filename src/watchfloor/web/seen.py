"""The two ways to mark a wait as seen over HTTP: the JSON route, and the Floor's forms where scripts are off."""

from functools import partial
from urllib.parse import urlencode

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from watchfloor.console import Console
from watchfloor.model.errors import BadInput, TooLarge
from watchfloor.model.seen import MAX_REQUEST_BYTES, Seen, SeenRequest
from watchfloor.web.api import json_response

_SEE_OTHER = 303


def routes(console: Console) -> list[Route]:
    return [
        Route("/api/seen", partial(_from_json, console), methods=["POST"]),
        Route("/seen", partial(_from_form, console), methods=["POST"]),
    ]


async def _from_json(console: Console, request: Request) -> Response:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise TooLarge(f"the request is larger than {MAX_REQUEST_BYTES >> 10} KiB")
    # Otherwise `POST /api/seen?session=ID` with the body `{}` would mark every agent.
    if request.query_params:
        raise BadInput("this route takes its parameters as a JSON object in the body")
    try:
        wanted = msgspec.json.decode(body, type=SeenRequest)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"the body is not a request to mark something as seen: {error}") from None
    return json_response(await run_in_threadpool(_ask, console, wanted))


def _from_form(console: Console, request: Request) -> Response:
    """The request is in the form's address. So is `shown`, the machine to which the Floor was narrowed."""
    query = dict(request.query_params)
    shown_machine = query.pop("shown", None)
    try:
        wanted = msgspec.convert(query, SeenRequest, strict=False)
    except msgspec.ValidationError as error:
        raise BadInput(str(error)) from None
    _ask(console, wanted)
    floor = request.scope.get("root_path", "") + "/"
    if shown_machine:
        floor += "?" + urlencode({"machine": shown_machine})
    return RedirectResponse(floor, _SEE_OTHER)


def _ask(console: Console, wanted: SeenRequest) -> Seen:
    return console.seen(
        wanted.session,
        machine=wanted.machine,
        attention_since=wanted.attention_since,
        until=wanted.until,
        undo=wanted.undo,
    )
