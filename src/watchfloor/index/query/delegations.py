"""Which subagent a row started. This gathers what `rules/session/delegation.py` decides by."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.query import sessions
from watchfloor.index.query.held import LiveStates
from watchfloor.index.query.records import records_of
from watchfloor.index.query.timeline_rows import ShownEvent
from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.store.ids import ids_of, row_id
from watchfloor.index.store.records import Address
from watchfloor.index.store.sql import fetch_all
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Delegate
from watchfloor.model.errors import Unavailable
from watchfloor.model.events import Event
from watchfloor.model.values import one_line
from watchfloor.rules.session.delegation import Child, may_delegate, started_by

_MAX_TASK_LENGTH = 120
_MAX_RESULTS = 3
"""Of one call. The first tells of the subagent's start, and any others of its end."""

_CHILDREN = """
    SELECT child.rid, child.id, child.started_at, summary
    FROM sessions parent
        JOIN sessions child ON child.parent = parent.id AND child.source = parent.source
        JOIN summaries ON summaries.rid = child.rid
    WHERE parent.rid = ? AND child.listed
"""


class _StoredChild(Struct, gc=False):
    rid: int
    id: str
    started_at: float | None
    summary: bytes


def link_subagents(catalog: Catalog, rid: int, page: Sequence[ShownEvent], live: LiveStates) -> None:
    """Give each row of a page that started a subagent its `subagent`. Raises Unavailable if records cannot be read."""
    calls = [each for each in page if may_delegate(each.event)]
    if not calls:
        return
    with catalog.database.read() as connection:
        stored = fetch_all(connection, _StoredChild, _CHILDREN, (rid,))
        if not stored:
            return
        records = records_of(catalog, connection, rid)
        addresses = {each.row.position: _results_of(connection, rid, each.row.position) for each in calls}
    loaded = records.load(locator for results in addresses.values() for locator, _ in results)
    rids = {each.id: each.rid for each in stored}
    children = [Child(each.id, each.started_at, decode_summary(each.summary).title) for each in stored]

    @cache
    def opening_of(id: str) -> Event | None:
        return _opening(catalog, rids[id])

    for row, call in calls:
        results = [loaded[address].event for address in addresses[row.position] if address in loaded]
        child = started_by(call, results, children, opening_of)
        if child is None:
            continue
        with catalog.database.read() as connection:
            session = sessions.one(catalog, connection, rids[child.id], live)
        # Without a title of its own, a subagent is named by the start of its prompt, which says less than the call.
        task = child.title or call.text or session.title or child.id
        row.subagent = Delegate(child.id, one_line(task, _MAX_TASK_LENGTH), session.state)


def _results_of(connection: Connection, rid: int, position: int) -> list[Address]:
    query = f"SELECT locator, part FROM events WHERE call_id = ? ORDER BY id LIMIT {_MAX_RESULTS}"
    return connection.execute(query, (row_id(rid, position),)).fetchall()


def _opening(catalog: Catalog, rid: int) -> Event | None:
    """A subagent's first prompt or, in a ledger, the event that opens it."""
    query = """
        SELECT locator, part FROM events
        WHERE id BETWEEN ? AND ? AND kind IN ('prompt', 'opened')
        ORDER BY id LIMIT 1
    """
    with catalog.database.read() as connection:
        records = records_of(catalog, connection, rid)
        address = connection.execute(query, ids_of(rid)).fetchone()
    if address is None:
        return None
    locator, _ = address
    # A subagent whose file is gone must not keep its parent's rows from being shown.
    with suppress(Unavailable):
        if found := records.load([locator]).get(address):
            return found.event
    return None
