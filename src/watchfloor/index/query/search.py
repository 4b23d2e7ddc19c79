"""Full-text search: filling the FTS5 table from the records, and finding rows with it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from watchfloor.index.query import bodies
from watchfloor.index.query.scope import Scope, find, ids
from watchfloor.index.store.database import POSITION, SHIFT, Database, span
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.folding import decode_summary
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.answers import Hit, Hits
from watchfloor.model.clock import iso
from watchfloor.model.errors import Unavailable, explain
from watchfloor.model.events import FOREIGN
from watchfloor.model.filters import SearchFilter
from watchfloor.rules.session.summary import title
from watchfloor.rules.text.words import Query, for_index, searchable
from watchfloor.sources.base import Feed, Source

_COMMIT_CHARACTERS = 6 << 20
_SMALL = 2000
_TASK_ROWS = 60_000
_WORTH_WORKERS = 20_000
_CONFIRM_SECONDS = 2.0
"""A phrase of common words has many candidates. After this long the hits so far are given, with `next`."""


def backlog(catalog: Catalog) -> bool:
    readable = ids([indexer for indexer in catalog.indexers.values() if not indexer.down])
    query = f"SELECT 1 FROM sessions WHERE searched < last_row AND source IN ({readable}) LIMIT 1"
    with catalog.database.read() as connection:
        return connection.execute(query).fetchone() is not None


def fill(indexer: SourceIndexer, only_if_small: bool = False) -> None:
    """Add the words of every row that the table does not have yet. Those that cannot be read now stay to be done."""
    database, source = indexer.database, indexer.source
    if indexer.down:
        return
    _shed_waste(database)
    query = "SELECT rid, last_row - searched FROM sessions WHERE searched < last_row AND source = ? ORDER BY rid"
    with database.read() as connection:
        pending = connection.execute(query, (indexer.binding.id,)).fetchall()
    if not pending or (only_if_small and sum(rows for _, rows in pending) > _SMALL):
        return
    with indexer.busy() as progress:
        if database.path and source.portable and sum(rows for _, rows in pending) > _WORTH_WORKERS:
            groups: dict[int, list[int]] = {}
            total = 0
            for rid, rows in pending:
                groups.setdefault(total // _TASK_ROWS, []).append(rid)
                total += rows
            indexer.workers.run(database.path.parent, [(add, (source, group)) for group in groups.values()], progress)
        add(database, source, [rid for rid, _ in pending], progress)


def _shed_waste(database: Database) -> None:
    with database.read() as connection:
        (waste,) = connection.execute("SELECT rows FROM waste").fetchone()
        if not waste or waste < connection.execute("SELECT total(events) FROM sessions").fetchone()[0]:
            return
    with database.write() as connection:
        connection.execute("INSERT INTO search (search) VALUES ('delete-all')")
        connection.execute("UPDATE sessions SET searched = 0, cut = random()")
        connection.execute("UPDATE waste SET rows = 0")


def add(database: Database, source: Source, rids: Sequence[int], progress: Callable[[], None]) -> None:
    texts: list[tuple[int, str]] = []
    reached: list[tuple[int, int, int]] = []
    size = 0

    def commit() -> None:
        nonlocal size
        with database.write() as connection:
            connection.executemany("INSERT INTO search (rowid, text) VALUES (?, ?)", sorted(texts))
            # If rows were taken back meanwhile, their words are harmless, but the session is not done.
            connection.executemany("UPDATE sessions SET searched = max(searched, ?) WHERE rid = ? AND cut = ?", reached)
        texts.clear()
        reached.clear()
        size = 0
        progress()

    for rid in rids:
        with database.read() as connection:
            query = "SELECT searched, last_row, cut FROM sessions WHERE rid = ? AND searched < last_row"
            if (row := connection.execute(query, (rid,)).fetchone()) is None:
                continue
            searched, last_row, cut = row
            feed = bodies.stored_feed(connection, rid)[1]
            query = "SELECT locator, part, id FROM events WHERE id BETWEEN ? AND ? AND kind != 'unknown'"
            wanted = {(locator, part): id for locator, part, id in connection.execute(query, span(rid, searched))}
        with suppress(Unavailable):
            for id, text in _texts(source, feed, wanted):
                texts.append((id, text))
                if (size := size + len(text)) > _COMMIT_CHARACTERS:
                    commit()
            reached.append((last_row, rid, cut))
    if reached:
        commit()


def _texts(source: Source, feed: Feed, wanted: dict[bodies.Address, int]) -> Iterator[tuple[int, str]]:
    try:
        for address, event, _ in bodies.reread(source, feed, (locator for locator, _ in wanted)):
            if (id := wanted.get(address)) and (text := for_index(searchable(event))):
                yield id, text
    except Exception as error:
        raise Unavailable(explain(error)) from error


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
