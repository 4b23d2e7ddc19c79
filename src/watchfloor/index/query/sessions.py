"""Lists of sessions, and the row that shows each."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from sqlite3 import Connection

import msgspec
from msgspec import Struct

from watchfloor.index.query.costs import own_costs
from watchfloor.index.query.held import LiveStates, debt_count_sql, debt_scope, is_held
from watchfloor.index.query.producers import producers
from watchfloor.index.query.scope import Scope
from watchfloor.index.query.superseded import superseded
from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.store.sql import columns, exists, fetch_all, fetch_one, fetch_value, number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Choices, SessionList
from watchfloor.model.clock import iso
from watchfloor.model.errors import UnknownValue
from watchfloor.model.evidence import Closure
from watchfloor.model.filters import Filter, SessionFilter, Sort
from watchfloor.model.sessions import SessionRow, State, Summary
from watchfloor.rules.session.titles import title
from watchfloor.sources.registry import BUILT_IN

_ORDERS: dict[Sort, str] = {
    "recent": "s.last_at DESC",
    "oldest": "s.last_at NULLS LAST",
    "tokens": "s.fresh + s.out + s.cache_read + s.cache_write DESC",
    "calls": "s.tool_calls DESC",
    "debt": "{debt} DESC, s.last_at DESC",
}
_MAX_CHOICES = 500
_MAX_NAMED_AGENTS = 20

_NOT_COPIED = ("agent", "title", "goal", "branch", "pending", "tool_calls", "closure", "started_at", "last_at")
"""A summary has these fields too, but `_row` has to work out what a row says in them."""
_COPIED = tuple(
    name for name in SessionRow.__struct_fields__ if name in Summary.__struct_fields__ and name not in _NOT_COPIED
)
"""Any other field that a row and a summary both have is copied by its name, so a new one needs no change here."""
_copied_values = attrgetter(*_COPIED)  # It is much quicker than `getattr` in a loop, and a list has many rows.

_decode_closure = msgspec.msgpack.Decoder(Closure).decode
_decode_strings = msgspec.json.Decoder(list[str]).decode


class _Stored(Struct, gc=False):
    """A session's columns in `sessions` and `summaries`."""

    rid: int
    source: int
    agent: str
    project: str | None
    branch: str | None
    branches: str
    state: State
    started_at: float | None
    last_at: float | None
    tool_calls: int
    debt: int
    held_debt: int
    replies: int
    # SQLite turns a sum into a float when it grows past 64 bits.
    fresh: float
    out: float
    cache_read: float
    cache_write: float
    summary: bytes
    own_goal: str | None
    original: str | None
    closure: bytes | None
    exact: bool
    active_seconds: float | None
    inherited_seconds: float
    files_changed: int
    lines_added: int
    lines_removed: int
    commits: int
    pull_requests: str


_SELECT_STORED = f"SELECT {columns(_Stored)} FROM sessions s JOIN summaries USING (rid)"


def sessions(catalog: Catalog, given: SessionFilter, live: LiveStates) -> SessionList:
    """One page of the sessions that fit the filter."""
    everything = Scope(catalog, Filter()).unshadowed().add("s.listed")
    scope = _scope(catalog, given, live)
    with catalog.database.read() as connection:
        for kind, text in given.lookups().items():
            scope.add(f"s.rid IN ({number_list(producers(connection, kind, text))})")
        if given.sort == "cost":
            page = _dearest_page(catalog, connection, scope, given)
        else:
            page = _page(connection, scope, given, live)
        rows = _rows(catalog, connection, page, live)
        total = _count(connection, scope)
        hidden = max(0, _count(connection, everything) - total)
    end = given.offset + len(rows)
    return SessionList(rows=rows, total=total, next=end if end < total else None, hidden=hidden)


def _page(connection: Connection, scope: Scope, given: SessionFilter, live: LiveStates) -> list[_Stored]:
    order = _ORDERS[given.sort].format(debt=debt_count_sql(live))
    if given.sort == "recent" and scope.one_ledger(connection):
        order = "s.last_seq DESC"
    # The page is chosen in the narrow table alone, so that only its own summaries are read.
    query = f"""
        {_SELECT_STORED}
        WHERE rid IN (SELECT rid FROM sessions s WHERE {scope} ORDER BY {order}, s.id LIMIT ? OFFSET ?)
        ORDER BY {order}, s.id
    """
    return fetch_all(connection, _Stored, query, (*scope.values, given.limit, given.offset))


def _dearest_page(catalog: Catalog, connection: Connection, scope: Scope, given: SessionFilter) -> list[_Stored]:
    """No column holds a cost, so the order is worked out here. Sessions whose cost is unknown come last."""
    rids = [rid for (rid,) in connection.execute(f"SELECT rid FROM sessions s WHERE {scope} ORDER BY id", scope.values)]
    dollars = {rid: row.cost for rid, row in own_costs(catalog, connection, rids).items() if row.cost is not None}
    rids.sort(key=lambda rid: dollars.get(rid, -1), reverse=True)
    chosen = rids[given.offset : given.offset + given.limit]
    query = f"{_SELECT_STORED} WHERE rid IN ({number_list(chosen)})"
    stored = {each.rid: each for each in fetch_all(connection, _Stored, query)}
    return [stored[rid] for rid in chosen]


def one(catalog: Catalog, connection: Connection, rid: int, live: LiveStates) -> SessionRow:
    """The row of a session that is in the index."""
    stored = fetch_one(connection, _Stored, f"{_SELECT_STORED} WHERE rid = ?", (rid,))
    (row,) = _rows(catalog, connection, [stored], live)
    return row


def title_of(connection: Connection, rid: int) -> str:
    """The title in a session's row."""
    encoded, own_goal = connection.execute("SELECT summary, own_goal FROM summaries WHERE rid = ?", (rid,)).fetchone()
    summary = decode_summary(encoded)
    return title(summary, summary.goal if own_goal is None else own_goal)


def choices(catalog: Catalog, project: str | None) -> Choices:
    """The agents, projects and branches that some listed session has. With `project`, only its branches."""
    everything = Scope(catalog, Filter()).add("s.listed")
    in_project = Scope(catalog, Filter(project=project)).add("s.listed")
    branches_query = f"""
        SELECT DISTINCT each.value
        FROM (SELECT DISTINCT branches FROM sessions s WHERE {in_project}) JOIN json_each(branches) AS each
    """
    with catalog.database.read() as connection:
        pairs = connection.execute(f"SELECT DISTINCT agent, project FROM sessions s WHERE {everything}").fetchall()
        branches = connection.execute(branches_query, in_project.values).fetchall()
    return Choices(
        agents=_distinct(agent for agent, _ in pairs),
        projects=_distinct(name for _, name in pairs),
        branches=_distinct(branch for (branch,) in branches),
    )


def check_agent(catalog: Catalog, agent: str | None) -> None:
    """Raise UnknownValue for an agent that is neither a kind of source nor in any row. A ledger may name its own."""
    indexers = catalog.of_kind(None)
    kinds = {*BUILT_IN, *(indexer.source.kind for indexer in indexers)}
    if agent is None or agent in kinds:
        return
    with catalog.database.read() as connection:
        rows = connection.execute(f"SELECT DISTINCT agent FROM sessions s WHERE {Scope(catalog, Filter())}")
        in_rows = {name for (name,) in rows}
    if agent not in in_rows:
        known = ", ".join(sorted(kinds | in_rows)[:_MAX_NAMED_AGENTS])
        raise UnknownValue(f"agent: expected one of {known}; given {agent!r}", "agent", agent)


def _distinct(values: Iterable[str | None]) -> list[str]:
    return sorted({value for value in values if value is not None})[:_MAX_CHOICES]


def _scope(catalog: Catalog, given: SessionFilter, live: LiveStates) -> Scope:
    scope = Scope(catalog, given).unshadowed().add("s.listed").during(given, "s.started_at", "s.last_at")
    if not given.subagents:
        scope.add("NOT s.subagent")
    if given.debt is not None:
        scope.add(f"({debt_count_sql(live)} > 0) = ?", given.debt)
    if given.state:
        held = number_list(live)
        held_in_state = number_list(rid for rid, now in live.items() if now.state == given.state)
        scope.add(f"((s.state = ? AND s.rid NOT IN ({held})) OR s.rid IN ({held_in_state}))", given.state)
    return scope


def _count(connection: Connection, scope: Scope) -> int:
    return int(fetch_value(connection, f"SELECT count(*) FROM sessions s WHERE {scope}", scope.values))


def _rows(catalog: Catalog, connection: Connection, page: Sequence[_Stored], live: LiveStates) -> list[SessionRow]:
    rows = {stored.rid: _row(catalog, connection, stored, live) for stored in page}
    if owing := [rid for rid, row in rows.items() if row.debt]:
        for item in superseded(catalog, connection, debt_scope(catalog, owing, live)).values():
            rows[item.rid].superseded_debt += 1
    for rid, spent in own_costs(catalog, connection, rows).items():
        rows[rid].cost = spent.cost
        rows[rid].cost_recorded = spent.cost_recorded
        rows[rid].cost_lower_bound = spent.cost_lower_bound or (rows[rid].lacks_tokens and spent.cost is not None)
        rows[rid].cost_in_parent = spent.cost_in_parent
    return list(rows.values())


def _active_seconds(stored: _Stored) -> int | None:
    if stored.active_seconds is None:
        return None
    seconds = stored.active_seconds - stored.inherited_seconds
    if stored.started_at and stored.last_at:
        # Only whole turns count as inherited, but a fork may begin in the middle of one.
        seconds = min(seconds, stored.last_at - stored.started_at)
    return max(0, round(seconds))


def _row(catalog: Catalog, connection: Connection, stored: _Stored, live: LiveStates) -> SessionRow:
    summary = decode_summary(stored.summary)
    goal = summary.goal if stored.own_goal is None else stored.own_goal

    if stored.rid in live:
        state, pending = live[stored.rid]
    else:
        state = stored.state
        pending = summary.pending if state == "waiting" else None

    # A derived closure is a verdict on finished work, so it is held back while the agent is in mid-turn.
    held = is_held(live, stored.rid)
    at_work = state in ("running", "waiting") or (held and summary.in_mid_turn)
    closure = summary.closure
    if stored.closure and not at_work:
        closure = _decode_closure(stored.closure)

    row = SessionRow(
        source=catalog.indexers[stored.source].source.kind,
        agent=stored.agent,
        project=stored.project,
        branch=stored.branch,
        branches=_decode_strings(stored.branches),
        title=title(summary, goal),
        goal=goal,
        state=state,
        origin="recorded" if summary.recorded_state else "derived",
        pending=pending,
        closure=closure,
        tool_calls=stored.tool_calls,
        debt=stored.held_debt if held else stored.debt,
        started_at=iso(stored.started_at),
        last_at=iso(stored.last_at),
        active_seconds=_active_seconds(stored),
        files_changed=stored.files_changed,
        lines_added=stored.lines_added,
        lines_removed=stored.lines_removed,
        commits=stored.commits,
        pull_requests=_decode_strings(stored.pull_requests),
        tokens_in=None,
        tokens_out=None,
        tokens_cache_read=None,
        tokens_cache_write=None,
        **dict(zip(_COPIED, _copied_values(summary), strict=False)),
    )
    if stored.replies:
        _add_tokens(row, stored)
    if not row.continues and stored.original != row.id:
        row.continues = stored.original
    if summary.continues and not stored.exact:
        # Only the original's records can show how much of this session is a copy.
        original = "SELECT 1 FROM sessions WHERE id = ? AND +source = ?"
        row.tokens_uncertain = not exists(connection, original, (summary.continues, stored.source))
    return row


def _add_tokens(row: SessionRow, stored: _Stored) -> None:
    row.tokens_out = int(stored.out)
    tokens_in = int(stored.fresh) + int(stored.cache_read) + int(stored.cache_write)
    # An older Copilot CLI writes its input only at its exit. Until then that is unknown, and not 0.
    if tokens_in or not row.lacks_tokens:
        row.tokens_in = tokens_in
        row.tokens_cache_read = int(stored.cache_read)
        row.tokens_cache_write = int(stored.cache_write)
