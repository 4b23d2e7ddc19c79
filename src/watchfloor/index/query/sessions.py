"""Session rows from the index."""

from collections.abc import Mapping
from typing import Any

import msgspec

from watchfloor.index.query.scope import Scope
from watchfloor.index.store.database import Connection
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.folding import decode_summary
from watchfloor.model.answers import Choices, SessionList
from watchfloor.model.clock import iso
from watchfloor.model.evidence import Closure
from watchfloor.model.filters import Filter, SessionFilter
from watchfloor.model.sessions import Pending, SessionRow, State
from watchfloor.rules.session.summary import title

LiveStates = Mapping[int, tuple[State, Pending | None]]
"""By rid, for the sessions that an agent may still hold. All others are in their stored state."""

_ROWS = """SELECT s.rid, s.source, s.agent, s.project, s.state, s.started_at, s.last_at, s.tool_calls, s.debt,
    s.replies, s.fresh, s.out, s.cache_read, s.cache_write, summary, goal, closure, exact
    FROM sessions s JOIN summaries USING (rid)"""
_ORDERS = {
    "recent": "s.last_at DESC",
    "oldest": "s.last_at NULLS LAST",
    "tokens": "s.fresh + s.out + s.cache_read + s.cache_write DESC",
    "calls": "s.tool_calls DESC",
    "debt": "s.debt DESC, s.last_at DESC",
}
_decode_closure = msgspec.msgpack.Decoder(Closure).decode


def build(catalog: Catalog, connection: Connection, stored: tuple[Any, ...], live: LiveStates) -> SessionRow:
    rid, source, agent, project, state, started_at, last_at, calls, debt, replies = stored[:10]
    fresh, out, read, written = map(int, stored[10:14])
    summary, goal, closure, exact = decode_summary(stored[14]), *stored[15:18]
    goal = summary.goal if goal is None else goal
    state, pending = live.get(rid) or (state, summary.pending if state == "waiting" else None)
    original = "SELECT 1 FROM sessions WHERE id = ? AND +source = ?"
    uncertain = (
        summary.continues and not exact and not connection.execute(original, (summary.continues, source)).fetchone()
    )
    return SessionRow(
        id=summary.id,
        source=catalog.indexers[source].source.kind,
        agent=agent,
        title=title(summary, goal),
        goal=goal,
        mode=summary.mode,
        state=state,
        origin="recorded" if summary.recorded_state else "derived",
        ended_because=summary.ended_because,
        pending=pending,
        tokens_in=fresh + read + written if replies else None,
        tokens_out=out if replies else None,
        tokens_cache_read=read if replies else None,
        tokens_cache_write=written if replies else None,
        tokens_uncertain=bool(uncertain),
        tool_calls=calls,
        events=summary.events,
        debt=debt,
        closure=_decode_closure(closure) if closure and state not in ("running", "waiting") else summary.closure,
        started_at=iso(started_at),
        last_at=iso(last_at),
        last_seq=summary.last_seq,
        cwd=summary.cwd,
        project=project,
        branch=summary.branch,
        model=summary.model,
        parent=summary.parent,
        continues=summary.continues,
    )


def one(catalog: Catalog, connection: Connection, rid: int, live: LiveStates) -> SessionRow:
    return build(catalog, connection, connection.execute(f"{_ROWS} WHERE rid = ?", (rid,)).fetchone(), live)


def sessions(catalog: Catalog, given: SessionFilter, live: LiveStates) -> SessionList:
    everything = Scope(catalog, Filter()).unshadowed().add("s.listed")
    scope = Scope(catalog, given).unshadowed().add("s.listed").during(given, "s.started_at", "s.last_at")
    if not given.subagents:
        scope.add("s.parent IS NULL")
    if given.debt is not None:
        scope.add("s.debt > 0" if given.debt else "s.debt = 0")
    if given.state:
        held = ",".join(map(str, live))
        fitting = ",".join(str(rid) for rid, (state, _) in live.items() if state == given.state)
        scope.add(f"(s.state = ? AND s.rid NOT IN ({held}) OR s.rid IN ({fitting}))", given.state)
    with catalog.database.read() as connection:
        order = "s.last_seq DESC" if given.sort == "recent" and scope.one_ledger(connection) else _ORDERS[given.sort]
        page = f"SELECT rid FROM sessions s WHERE {scope} ORDER BY {order}, s.id LIMIT ? OFFSET ?"
        query = f"{_ROWS} WHERE rid IN ({page}) ORDER BY {order}, s.id"
        stored = connection.execute(query, (*scope.values, given.limit, given.offset)).fetchall()
        rows = [build(catalog, connection, row, live) for row in stored]
        total, unfiltered = (
            connection.execute(f"SELECT count(*) FROM sessions s WHERE {each}", each.values).fetchone()[0]
            for each in (scope, everything)
        )
    end = given.offset + len(rows)
    return SessionList(rows, total, end if end < total else None, max(0, unfiltered - total))


def descendants(connection: Connection, rid: int) -> list[tuple[int, int, int, int]]:
    """Each subagent's depth, rid and tokens in and out, in the order of a tree."""
    source, id = connection.execute("SELECT source, id FROM sessions WHERE rid = ?", (rid,)).fetchone()
    query = """SELECT id, rid, fresh + cache_read + cache_write, out FROM sessions
        WHERE parent = ? AND source = ? AND listed ORDER BY started_at DESC, id"""
    found, seen = [], {rid}
    stack = [(1, row) for row in connection.execute(query, (id, source))]
    while stack:
        depth, (id, child, tokens_in, tokens_out) = stack.pop()
        if child not in seen:
            seen.add(child)
            found.append((depth, child, tokens_in, tokens_out))
            stack += [(depth + 1, row) for row in connection.execute(query, (id, source))]
    return found


def choices(catalog: Catalog) -> Choices:
    scope = Scope(catalog, Filter())
    with catalog.database.read() as connection:
        rows = connection.execute(
            f"SELECT DISTINCT agent, project, branch FROM sessions s WHERE {scope} AND listed"
        ).fetchall()
    agents, projects, branches = (sorted({row[column] for row in rows} - {None})[:500] for column in range(3))
    return Choices(agents, projects, branches)
