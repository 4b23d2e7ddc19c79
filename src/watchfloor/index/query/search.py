"""Full-text search.

The search table knows only which rows have which words. It gives candidates, and each is confirmed in its record.
That is where a phrase is checked, a snippet is cut, and a word that has since been deleted is found to be gone.
"""

import time
from collections.abc import Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct

from watchfloor.index.query.records import SessionRecords, records_of
from watchfloor.index.query.scope import Scope, find
from watchfloor.index.query.sessions import title_of
from watchfloor.index.store.ids import IdRange, ids_from, position_of, rid_of
from watchfloor.index.store.sql import columns, fetch_all, fetch_value, number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Hit, Hits
from watchfloor.model.clock import iso
from watchfloor.model.errors import Unavailable
from watchfloor.model.events import FOREIGN, Event
from watchfloor.model.filters import SearchFilter
from watchfloor.rules.text.words import Query, searchable

_CONFIRM_SECONDS = 2.0
"""A phrase of common words has many candidates. After this long the hits so far are given, with `next`."""
_COMMON_ROWS = 2000
"""Words in this many rows are common. It is then cheaper to ask the newest sessions one by one than to list all."""
_HIT_KINDS = {"call": "tool", "run": "tool", "result": "output"}


class _Candidates(NamedTuple):
    """Some rows of one session that have all the words."""

    rid: int
    ids: list[int]


class _StoredEvent(Struct, gc=False):
    id: int
    locator: int
    part: int
    call_id: int | None
    at: float | None


class _Session(Struct):
    """What the hits in one session share."""

    records: SessionRecords
    title: str
    project: str | None


def search(catalog: Catalog, words: str, given: SearchFilter) -> Hits:
    """One page of hits: the newest session first, and in it the latest row.

    `offset` and `next` count candidates, not hits, so that a later page need not confirm the earlier ones again.
    """
    query = Query(words)
    page = Hits([])
    if not query.match:
        given.span()  # A wrong date is an error even when there is nothing to look for.
        return page

    deadline = time.monotonic() + _CONFIRM_SECONDS
    offset = given.offset
    shown = set()  # A call and its result may both match, but they are one row.
    for rid, ids in _candidates(catalog, query, given):
        try:
            confirmed = _confirm(catalog, rid, ids, query, given)
        except Unavailable:
            confirmed = {}
            page.complete = False
        for id in ids:
            if len(page.hits) == given.limit:
                page.next = offset
                return page
            offset += 1
            hit = confirmed.get(id)
            if hit and (rid, hit.position) not in shown:
                shown.add((rid, hit.position))
                page.hits.append(hit)
        if time.monotonic() > deadline:
            page.next = offset
            break
    return page


def _candidates(catalog: Catalog, query: Query, given: SearchFilter) -> Iterator[_Candidates]:
    """The candidates from the filter's offset on, in the order of the hits, and about a page at a time."""
    size = given.limit + 1
    to_skip = given.offset
    for rid, ids in _candidates_by_session(catalog, query, given):
        for start in range(to_skip, len(ids), size):
            yield _Candidates(rid, ids[start : start + size])
        to_skip = max(0, to_skip - len(ids))


def _candidates_by_session(catalog: Catalog, query: Query, given: SearchFilter) -> Iterator[_Candidates]:
    """All the candidates in each session's own history: the newest session first, and in it the latest row."""
    scope = Scope(catalog, given).during(given, "s.started_at", "s.last_at")
    with catalog.database.read() as connection:
        if given.session is not None:
            scope.add("s.rid = ?", find(catalog, connection, given.session, given.source))
        all_ids = _all_ids_unless_common(connection, query)
        if all_ids is not None:
            scope.add(f"s.rid IN ({number_list({rid_of(id) for id in all_ids})})")
        newest_first = f"SELECT rid, first_own_position FROM sessions s WHERE {scope} ORDER BY last_at DESC, id"
        sessions = connection.execute(newest_first, scope.values).fetchall()

    for rid, first_own_position in sessions:
        own = ids_from(rid, first_own_position)
        if all_ids is None:
            ids = _ids_within(catalog, query, own)
        else:
            first, last = own
            ids = [id for id in all_ids if first <= id <= last]
        yield _Candidates(rid, ids[::-1])


def _all_ids_unless_common(connection: Connection, query: Query) -> list[int] | None:
    rows = connection.execute(f"SELECT rowid FROM search WHERE search MATCH ? LIMIT {_COMMON_ROWS}", (query.match,))
    ids = [id for (id,) in rows]
    return ids if len(ids) < _COMMON_ROWS else None


def _ids_within(catalog: Catalog, query: Query, ids: IdRange) -> list[int]:
    within = "SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ?"
    with catalog.database.read() as connection:
        return [id for (id,) in connection.execute(within, (query.match, *ids))]


def _confirm(catalog: Catalog, rid: int, ids: Sequence[int], query: Query, given: SearchFilter) -> dict[int, Hit]:
    """The hits among these candidates, by id. Raises Unavailable if the session's records cannot be read."""
    select = f"SELECT {columns(_StoredEvent)} FROM events WHERE id IN ({number_list(ids)})"
    with catalog.database.read() as connection:
        rows = fetch_all(connection, _StoredEvent, select)
        if not rows:
            return {}  # They have been taken back since their words were added.
        session = _session(catalog, connection, rid)
    if session.records.id.startswith(FOREIGN):
        return {}  # It has no timeline for a hit to lead to.

    loaded = session.records.load(row.locator for row in rows)
    since, until = given.span()
    hits = {}
    for row in rows:
        found = loaded.get((row.locator, row.part))
        if found is None or _is_outside(row.at, since, until):
            continue
        if hit := _hit(session, row, found.event, query):
            hits[row.id] = hit
    return hits


def _session(catalog: Catalog, connection: Connection, rid: int) -> _Session:
    return _Session(
        records=records_of(catalog, connection, rid),
        title=title_of(connection, rid),
        project=fetch_value(connection, "SELECT project FROM sessions WHERE rid = ?", (rid,)),
    )


def _is_outside(at: float | None, since: float | None, until: float | None) -> bool:
    """A row without a time is not: its session is known to touch the dates."""
    if at is None:
        return False
    too_early = since is not None and at < since
    too_late = until is not None and at >= until
    return too_early or too_late


def _hit(session: _Session, row: _StoredEvent, event: Event, query: Query) -> Hit | None:
    """None if the event's text does not match after all."""
    found = query.snippet(searchable(event))
    if found is None:
        return None
    position = position_of(row.call_id or row.id)
    return Hit(
        session=session.records.id,
        seq=position if event.number is None else event.number,
        snippet=found.text,
        marks=found.marks,
        position=position,
        kind=_HIT_KINDS.get(event.kind, event.kind),
        when=iso(row.at),
        title=session.title,
        source=session.records.indexer.source.kind,
        project=session.project,
    )
