"""Other machines' rows. Filtering, paging and sums run in the database."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from watchfloor.model.filters import DebtFilter, Filter, SessionFilter, UsageFilter
from watchfloor.model.sessions import SessionRow
from watchfloor.rules.costs import SLOT, Spend
from watchfloor.team.database import Connection

_ORDERS = {
    "recent": "last_at DESC NULLS LAST",
    "oldest": "last_at",
    "tokens": "tokens DESC",
    "calls": "tool_calls DESC",
    "debt": "debt DESC, last_at DESC NULLS LAST",
}
_DUPLICATE = "machine = ANY(%(duplicates)s) AND session = ANY(%(local)s)"
_STATE = "CASE WHEN machine = ANY(%(living)s) THEN state ELSE resting END"


class Team(Struct):
    """What every query needs to know."""

    living: list[str]
    duplicates: list[str]
    """Machines that publish sessions which are also read here."""
    local: list[str]


class Page(Struct):
    rows: list[Any] = []
    total: int = 0
    unfiltered: int = 0


class _Where:
    def __init__(self, team: Team, given: Filter, first: str = "at", last: str = "at") -> None:
        since, until = given.span()
        self.values: dict[str, Any] = (
            msgspec.structs.asdict(given) | msgspec.structs.asdict(team) | {"since": since, "until": until}
        )
        names = ("source", "agent", "project", "branch", "machine", "session", "kind", "outcome")
        self.clauses = ["true", *(f"{name} = %({name})s" for name in names if self.values.get(name) is not None)]
        self.clauses += [f"{last} >= to_timestamp(%(since)s)"] * (since is not None)
        self.clauses += [f"{first} < to_timestamp(%(until)s)"] * (until is not None)
        self.dated, self.duplicates = since is not None or until is not None, bool(team.duplicates)

    def __str__(self) -> str:
        return " AND ".join(self.clauses)

    def own(self) -> str:
        return f"{self} AND NOT ({_DUPLICATE})" if self.duplicates else str(self)


def _number(connection: Connection, query: str, where: _Where) -> int:
    return int((connection.execute(query, where.values).fetchone() or (0,))[0] or 0)


def _count_sessions(connection: Connection, where: _Where) -> int:
    counted = "count(*) FROM sessions" if where.dated else "sum(sessions) FROM tallies"
    echoed = (
        _number(connection, f"SELECT count(*) FROM sessions WHERE {where} AND {_DUPLICATE}", where)
        if where.duplicates
        else 0
    )
    return _number(connection, f"SELECT {counted} WHERE {where}", where) - echoed


def session_rows(connection: Connection, clause: str, values: dict[str, Any]) -> list[SessionRow]:
    query = f"SELECT machine, {_STATE}, item::text FROM sessions WHERE {clause}"
    rows = []
    for machine, state, item in connection.execute(query, values):
        row = msgspec.json.decode(item, type=SessionRow)
        row.machine, row.state, row.pending = machine, state, row.pending if state == "waiting" else None
        rows.append(row)
    return rows


def sessions(connection: Connection, team: Team, given: SessionFilter) -> Page:
    where = _Where(team, given, "started_at", "last_at")
    if not given.subagents:
        where.clauses.append("NOT subagent")
    if given.debt is not None:
        where.clauses.append("debt > 0" if given.debt else "debt = 0")
    if given.state:
        where.clauses.append(f"(state = %(state)s OR state <> resting) AND {_STATE} = %(state)s")
    total = _count_sessions(connection, where)
    page = f"{where.own()} ORDER BY {_ORDERS[given.sort]}, session, machine LIMIT %(limit)s OFFSET %(offset)s"
    rows = session_rows(connection, page, where.values) if total else []
    return Page(rows, total, _count_sessions(connection, _Where(team, Filter())))


def proofs(
    connection: Connection, team: Team, table: Literal["evidence", "debt"], kind: type, given: DebtFilter
) -> Page:
    where, everything = _Where(team, given), _Where(team, Filter())
    query = f"""SELECT (item || jsonb_build_object('machine', machine))::text FROM {table} WHERE {where.own()}
        ORDER BY at DESC NULLS LAST, session, position DESC, kind, machine LIMIT %(limit)s OFFSET %(offset)s"""
    rows: list[Any] = [msgspec.json.decode(item, type=kind) for (item,) in connection.execute(query, where.values)]
    total, unfiltered = (
        _number(connection, f"SELECT count(*) FROM {table} WHERE {w.own()}", w) for w in (where, everything)
    )
    return Page(rows, total, unfiltered)


def spends(connection: Connection, team: Team, given: UsageFilter) -> list[Spend]:
    where = _Where(team, given)
    name = given.by if given.by in ("project", "branch", "agent", "machine") else "NULL::text"
    query = f"""SELECT {name}, floor(extract(epoch FROM at) / {SLOT})::bigint, model, tier, sum(fresh), sum(out),
        sum(cache_read), sum(cache_write), sum(cache_write_hour) FROM usage WHERE {where.own()} GROUP BY 1, 2, 3, 4"""
    return [
        Spend(name, slot, model, *map(int, sums))
        for name, slot, model, *sums in connection.execute(query, where.values)
    ]


def values(connection: Connection, column: Literal["agent", "project", "branch"]) -> list[str]:
    return [
        value
        for (value,) in connection.execute(
            f"SELECT DISTINCT {column} FROM tallies WHERE {column} IS NOT NULL LIMIT 500"
        )
    ]


def duplicates(connection: Connection, samples: list[tuple[str, str | None]]) -> list[str]:
    """The machines that hold any of these sessions, each known by its id and its start."""
    query = """SELECT DISTINCT machine FROM sessions JOIN unnest(%s::text[], %s::timestamptz[]) AS own (id, began)
        ON session = id COLLATE "C" AND started_at IS NOT DISTINCT FROM began"""
    return [name for (name,) in connection.execute(query, ([id for id, _ in samples], [at for _, at in samples]))]
