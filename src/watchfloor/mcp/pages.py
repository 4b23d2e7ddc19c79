"""Asking a read for one page after another, while the agents go on writing.

An offset is not enough for that. An agent's own search is added to its transcript and is the first hit of its next
search, so every other hit moves down by one. The next page is therefore the first rows that were not given yet.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace

from watchfloor.console import Console
from watchfloor.mcp.tools import Json
from watchfloor.model.answers import Hits, Timeline
from watchfloor.model.errors import NotFound, Unavailable
from watchfloor.model.filters import MAX_HITS
from watchfloor.model.parameters import parse
from watchfloor.reads import Read

_IDENTIFYING_FIELDS = ("machine", "source", "id", "session", "position", "seq", "kind")
"""Those that tell a row from others and never change, as its title or its state may."""
_MOST_HITS_AT_ONCE = 25
"""Each hit's session is read to mask it. With hundreds, the client would give up waiting."""

_Identity = tuple[object, ...]


class Page(NamedTuple):
    answer: Any
    asked: Json
    """The parameters, checked and with the session's whole id."""
    following: Callable[[], "Page"] | None
    """Reads the next page. None on the last."""


def first_page(console: Console, read: Read[Any, Any], arguments: Json) -> Page:
    """Raises a WatchfloorError for a wrong argument, and for a session that is unknown or ambiguous."""
    wanted = parse(arguments, read.parameters).keywords()
    if wanted.get("session") is not None:
        # Without this, `debt` would say of a mistyped id that it owes nothing.
        wanted["session"] = console.resolve(wanted["session"], wanted.get("source"))
    if read.answer is Timeline:
        return _timeline_page(console, read, wanted)
    if "offset" in wanted and _has_rows(read):
        return _list_page(console, read, wanted, given=Counter())
    return Page(read.ask(console, wanted), wanted, following=None)


def _has_rows(read: Read[Any, Any]) -> bool:
    return {"next", _rows_field(read)} <= set(read.answer.__struct_fields__)


def _rows_field(read: Read[Any, Any]) -> str:
    return "hits" if read.answer is Hits else "rows"


def _timeline_page(console: Console, read: Read[Any, Timeline], wanted: Json) -> Page:
    """Positions never move, so a timeline's own paging will do. It goes on in the direction that was asked for."""
    timeline = read.ask(console, wanted)
    if not timeline.found:
        if timeline.row:
            raise Unavailable(f"the transcript of {timeline.id!r} is on {timeline.location}, and never leaves it")
        raise NotFound(timeline.error or f"no session has the id {timeline.id!r}")
    if wanted["after"] is None:
        side, position = "before", timeline.earlier
    else:
        side, position = "after", timeline.later
    if position is None:
        return Page(timeline, wanted, following=None)
    return Page(timeline, wanted, partial(_timeline_page, console, read, wanted | {side: position}))


def _list_page(console: Console, read: Read[Any, Any], wanted: Json, given: Counter[_Identity]) -> Page:
    """`given` counts the rows of the earlier pages. Two rows may look alike, as two claims in one message do."""
    field = _rows_field(read)
    limit = wanted["limit"]
    if read.answer is Hits:
        limit = min(limit, _MOST_HITS_AT_ONCE)
    # No read refuses MAX_HITS as its limit.
    step = max(limit, min(given.total() + limit, MAX_HITS))
    to_pass = given.copy()
    fresh: list[Any] = []
    offset = wanted["offset"]
    while not fresh and offset is not None:
        answer = read.ask(console, wanted | {"offset": offset, "limit": step})
        offset = answer.next
        for row in getattr(answer, field):
            identity = _identity(row)
            if to_pass[identity]:
                to_pass[identity] -= 1
            else:
                fresh.append(row)

    rows = fresh[:limit]
    # The offsets belong to the longer page that was read, and would mislead.
    answer = replace(answer, **{field: rows}, next=None)
    if isinstance(answer, Hits):
        answer.previous = None
    if offset is None and len(fresh) <= limit:
        return Page(answer, wanted, following=None)
    return Page(answer, wanted, partial(_list_page, console, read, wanted, given + Counter(map(_identity, rows))))


def _identity(row: object) -> _Identity:
    return tuple(getattr(row, field, None) for field in _IDENTIFYING_FIELDS)
