"""Full-text search: the search table names candidates, and the records confirm them."""

import time
from collections.abc import Iterator
from itertools import islice

from watchfloor.index.query import bodies
from watchfloor.index.query.scope import Scope, find
from watchfloor.index.store.database import POSITION, SHIFT, span
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.folding import decode_summary
from watchfloor.model.answers import Hit, Hits
from watchfloor.model.clock import iso
from watchfloor.model.errors import Unavailable
from watchfloor.model.events import FOREIGN
from watchfloor.model.filters import SearchFilter
from watchfloor.rules.session.summary import title
from watchfloor.rules.text.words import Query, searchable

_CONFIRM_SECONDS = 2.0
"""A phrase of common words has many candidates. After this long the hits so far are given, with `next`."""


def search(catalog: Catalog, words: str, given: SearchFilter) -> Hits:
    query = Query(words)
    hits = Hits([])
    if not query.match:
        given.span()
        return hits
    deadline, taken = time.monotonic() + _CONFIRM_SECONDS, given.offset
    seen = set()
    for rid, candidates in _candidates(catalog, query, given):
        try:
            confirmed = list(_confirm(catalog, rid, candidates, query, given))
        except Unavailable:
            confirmed, hits.complete = [None] * len(candidates), False
        for hit in confirmed:
            if len(hits.hits) == given.limit:
                hits.next = taken
                return hits
            taken += 1
            if hit and (rid, hit.position) not in seen:
                seen.add((rid, hit.position))
                hits.hits.append(hit)
        if time.monotonic() > deadline:
            hits.next = taken
            break
    return hits


def _candidates(catalog: Catalog, query: Query, given: SearchFilter) -> Iterator[tuple[int, list[int]]]:
    """Rows that have all the words, a few at a time: the newest session first, and in it the latest row."""
    scope = Scope(catalog, given).during(given, "s.started_at", "s.last_at")
    with catalog.database.read() as connection:
        if given.session is not None:
            scope.add("s.rid = ?", find(catalog, connection, given.session, given.source))
        some = connection.execute("SELECT rowid FROM search WHERE search MATCH ? LIMIT 2000", (query.match,)).fetchall()
        # For a common word it is cheaper to ask the newest sessions one by one than to list all its rows.
        if len(some) < 2000:
            scope.add(f"s.rid IN ({','.join({str(id >> SHIFT) for (id,) in some})})")
        order = f"SELECT rid, first_own_position FROM sessions s WHERE {scope} ORDER BY last_at DESC, id"
        sessions = connection.execute(order, scope.values).fetchall()
    skip = given.offset
    for rid, first_own_position in sessions:
        low, high = span(rid, first_own_position - 1)
        if len(some) < 2000:
            found = [id for (id,) in some if low <= id <= high]
        else:
            with catalog.database.read() as connection:
                within = "SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ?"
                found = [id for (id,) in connection.execute(within, (query.match, low, high))]
        rest = iter(found[::-1][skip:])
        skip = max(0, skip - len(found))
        while chunk := list(islice(rest, given.limit + 1)):
            yield rid, chunk


def _confirm(
    catalog: Catalog, rid: int, candidates: list[int], query: Query, given: SearchFilter
) -> Iterator[Hit | None]:
    """One answer for each candidate."""
    with catalog.database.read() as connection:
        marks = ",".join(map(str, candidates))
        rows = {
            row[0]: row
            for row in connection.execute(f"SELECT id, locator, part, link, at FROM events WHERE id IN ({marks})")
        }
        if rows:
            origin = bodies.origin(catalog, connection, rid)
            named = "SELECT summary, goal, project FROM summaries JOIN sessions USING (rid) WHERE rid = ?"
            blob, goal, project = connection.execute(named, (rid,)).fetchone()
            summary = decode_summary(blob)
    events = {}
    if rows and not origin.id.startswith(FOREIGN):
        events = bodies.load(origin, (row[1] for row in rows.values()))
    since, until = given.span()
    for id in candidates:
        _, locator, part, link, at = rows.get(id, (None,) * 5)
        event = events.get((locator, part), (None,))[0]
        outside = at is not None and ((since is not None and at < since) or (until is not None and at >= until))
        if event is None or outside or (found := query.snippet(searchable(event))) is None:
            yield None
            continue
        position = (link or id) & POSITION
        kind = {"call": "tool", "run": "tool", "result": "output"}.get(event.kind, event.kind)
        name = title(summary, summary.goal if goal is None else goal)
        seq = position if event.number is None else event.number
        yield Hit(origin.id, seq, *found, position, kind, iso(at), name, origin.indexer.source.kind, project)
