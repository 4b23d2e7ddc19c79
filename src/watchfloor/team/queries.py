"""The SQL that reads other machines' rows. Filtering, paging and sums run in the database."""

from typing import Any, Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.query.sharing import SessionStart
from watchfloor.model.answers import Choices, UsageRow
from watchfloor.model.clock import iso
from watchfloor.model.errors import UnknownValue
from watchfloor.model.evidence import Debt, Evidence
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter, SessionFilter, Sort, UsageFilter
from watchfloor.model.sessions import SessionRow
from watchfloor.model.values import plural
from watchfloor.rules.costs import SLOT, Spend
from watchfloor.team.database import FIRST_FORMAT, NOT_MIGRATED, Connection, can_be_stored, schema_version
from watchfloor.team.decoding import decode
from watchfloor.team.lookups import narrow_to_producers
from watchfloor.team.where import IS_DUPLICATE, ON_BRANCH, SPENT_ON_BRANCH, Viewpoint, Where

Row = TypeVar("Row", SessionRow, Evidence, Debt)
_MAX_CHOICES = 500
_MAX_NAMED_IDS = 5
_ORDERS: dict[Sort, str] = {
    "recent": "last_at DESC NULLS LAST",
    "oldest": "last_at NULLS LAST",
    "tokens": "tokens DESC",
    "cost": "(item ->> 'cost')::double precision DESC NULLS LAST",
    "calls": "tool_calls DESC",
    "debt": "debt DESC, last_at DESC NULLS LAST",
}
_IS_SUPERSEDED = "item ->> 'superseded_by' IS NOT NULL"
_USAGE_IN_FIRST_FORMAT = """
    (SELECT *, NULL::text AS speed, NULL::bigint AS searches, NULL::double precision AS recorded FROM usage) AS usage
"""
# A session is not "running" for ever because its machine was switched off in mid-turn.
_STATE = "CASE WHEN machine = ANY(%(living)s) THEN state ELSE resting END"
_SESSION_ROW = f"(item || jsonb_build_object('machine', machine, 'state', {_STATE}))::text"


class Page(Struct):
    rows: list[Any] = []
    total: int = 0
    """How many rows the filter matches."""
    unfiltered: int = 0
    error: str | None = None
    """Set if some of the rows cannot be shown."""
    superseded: int = 0
    """Of debt, as in a `DebtList`."""


def sessions(connection: Connection, viewpoint: Viewpoint, wanted: SessionFilter) -> Page:
    where = Where(viewpoint, wanted, first="started_at", last="last_at", on_branch=ON_BRANCH)
    if not wanted.subagents:
        where.add("NOT subagent")
    if wanted.debt is not None:
        where.add("debt > 0" if wanted.debt else "debt = 0")
    if wanted.state:
        # The first part follows from the second, but only the first can be looked up in an index.
        where.add(f"(state = %(state)s OR state <> resting) AND {_STATE} = %(state)s")
    lookups = wanted.lookups()
    unfiltered = _count_sessions(connection, Where(viewpoint, Filter()))
    if lookups and schema_version(connection) == FIRST_FORMAT:
        return Page(unfiltered=unfiltered, error=NOT_MIGRATED)
    for kind, text in lookups.items():
        narrow_to_producers(connection, where, kind, text)
    page = Page(total=_count_sessions(connection, where), unfiltered=unfiltered)
    if page.total:  # Else the search for the first rows would run through the whole table.
        query = f"""
            SELECT {_SESSION_ROW} FROM sessions WHERE {where}
            ORDER BY {_ORDERS[wanted.sort]}, session, machine
            LIMIT %(limit)s OFFSET %(offset)s
        """
        page.rows, page.error = _session_rows(connection, query, where.values)
    return page


def _count_sessions(connection: Connection, where: Where) -> int:
    matching = where.with_duplicates()
    if where.fits_tallies:
        count = _number(connection, f"SELECT coalesce(sum(sessions), 0) FROM tallies WHERE {matching}", where)
    else:
        count = _number(connection, f"SELECT count(*) FROM sessions WHERE {matching}", where)
    if where.has_duplicates:
        count -= _number(connection, f"SELECT count(*) FROM sessions WHERE {matching} AND {IS_DUPLICATE}", where)
    return count


def evidence(connection: Connection, viewpoint: Viewpoint, wanted: EvidenceFilter) -> Page:
    return _items(connection, viewpoint, Where(viewpoint, wanted), "evidence")


def debt(connection: Connection, viewpoint: Viewpoint, wanted: DebtFilter) -> Page:
    where = Where(viewpoint, wanted)
    superseded = _number(connection, f"SELECT count(*) FROM debt WHERE {where} AND {_IS_SUPERSEDED}", where)
    if wanted.superseded is not None:
        where.add(f"({_IS_SUPERSEDED}) = %(superseded)s")
    page = _items(connection, viewpoint, where, "debt")
    page.superseded = superseded
    return page


def _items(connection: Connection, viewpoint: Viewpoint, where: Where, table: Literal["evidence", "debt"]) -> Page:
    everything = Where(viewpoint, Filter())
    query = f"""
        SELECT (item || jsonb_build_object('machine', machine))::text FROM {table} WHERE {where}
        ORDER BY at DESC NULLS LAST, session, position DESC, kind, machine
        LIMIT %(limit)s OFFSET %(offset)s
    """
    page = Page(
        total=_number(connection, f"SELECT count(*) FROM {table} WHERE {where}", where),
        unfiltered=_number(connection, f"SELECT count(*) FROM {table} WHERE {everything}", everything),
    )
    if table == "evidence":
        page.rows, page.error = _rows(connection, query, where.values, Evidence)
    else:
        page.rows, page.error = _rows(connection, query, where.values, Debt)
    return page


def spends(connection: Connection, viewpoint: Viewpoint, wanted: UsageFilter) -> list[Spend]:
    # Days, months and models are told apart later, from the slot and the model that every spend has.
    name = wanted.by if wanted.by in ("project", "branch", "agent", "machine", "session") else "NULL::text"
    return named_spends(connection, Where(viewpoint, wanted, on_branch=SPENT_ON_BRANCH), name)


def named_spends(connection: Connection, where: Where, name_sql: str) -> list[Spend]:
    """The sums of the matching rows of `usage`, apart for each value of `name_sql`."""
    usage = _USAGE_IN_FIRST_FORMAT if schema_version(connection) == FIRST_FORMAT else "usage"
    # A recorded cost of 0 says that a parent's figure covers the tokens, so it is not summed with the others.
    query = f"""
        SELECT {name_sql} AS name, floor(extract(epoch FROM at) / {SLOT})::bigint AS slot, model, tier, speed,
            agent, sum(recorded), sum(fresh), sum(out), sum(cache_read), sum(cache_write), sum(cache_write_hour),
            coalesce(sum(searches), 0)
        FROM {usage} WHERE {where}
        GROUP BY name, slot, model, tier, speed, agent, recorded = 0
    """
    return [
        replace(Spend.of_sums(name, slot, model, tier, speed, sums), agent=agent or "", recorded=recorded)
        for name, slot, model, tier, speed, agent, recorded, *sums in connection.execute(query, where.values)
    ]


def describe_sessions(connection: Connection, rows: list[UsageRow]) -> None:
    """Fill in what names each session, in rows that are by session."""
    by_session = {(row.key, row.agent): row for row in rows if can_be_stored(row.key)}
    query = "SELECT session, agent, source, item ->> 'title', item ->> 'parent' FROM sessions WHERE session = ANY(%s)"
    for id, agent, source, title, parent in connection.execute(query, ([id for id, _ in by_session],)):
        if row := by_session.get((id, agent)):
            row.source, row.title, row.parent = source, title, parent


def choices(connection: Connection, project: str | None) -> Choices:
    """With `project`, only its branches."""

    def values_of(column: str, where: Where) -> list[str]:
        query = f"""
            SELECT DISTINCT {column} FROM tallies
            WHERE {column} IS NOT NULL AND {where.with_duplicates()} LIMIT {_MAX_CHOICES}
        """
        return [value for (value,) in connection.execute(query, where.values)]

    anyone = Viewpoint([], [], [])
    everything = Where(anyone, Filter())
    return Choices(
        agents=values_of("agent", everything),
        projects=values_of("project", everything),
        branches=values_of("branch", Where(anyone, Filter(project=project))),
    )


def ids_starting(connection: Connection, prefix: str, source: str | None) -> list[str]:
    """The first few, in order. An empty prefix finds only the empty id."""
    query = f"""
        SELECT DISTINCT session FROM sessions
        WHERE session BETWEEN %(first)s AND %(last)s AND source = coalesce(%(source)s, source)
        ORDER BY session LIMIT {_MAX_NAMED_IDS}
    """
    last = prefix + "\U0010ffff" if prefix else prefix
    return [id for (id,) in connection.execute(query, {"first": prefix, "last": last, "source": source})]


def sessions_with_id(connection: Connection, living: list[str], id: str, source: str | None) -> Page:
    query = f"""
        SELECT {_SESSION_ROW} FROM sessions
        WHERE session = %(id)s AND source = coalesce(%(source)s, source)
        ORDER BY last_at DESC NULLS LAST, machine
    """
    rows, error = _session_rows(connection, query, {"id": id, "source": source, "living": living})
    return Page(rows=rows, error=error)


def has_value(connection: Connection, unknown: UnknownValue) -> bool:
    """Whether any row has the source, the agent, the kind of evidence or the kind of debt that is unknown here."""
    table = "tallies" if unknown.what in ("source", "agent") else unknown.what
    query = f"SELECT 1 FROM {table} WHERE {unknown.parameter} = %s LIMIT 1"
    return connection.execute(query, (unknown.value,)).fetchone() is not None


def machines_holding(connection: Connection, starts: list[SessionStart]) -> list[str]:
    """The machines that have published any of these sessions."""
    query = """
        SELECT DISTINCT machine
        FROM sessions JOIN unnest(%s::text[], %s::timestamptz[]) AS own (id, began)
            ON session = id COLLATE "C" AND started_at IS NOT DISTINCT FROM began
    """
    ids = [start.id for start in starts]
    times = [iso(start.started_at) for start in starts]
    return [machine for (machine,) in connection.execute(query, (ids, times))]


def _number(connection: Connection, query: str, where: Where) -> int:
    ((number,),) = connection.execute(query, where.values)
    return int(number)


def _session_rows(connection: Connection, query: str, values: dict[str, Any]) -> tuple[list[SessionRow], str | None]:
    rows, error = _rows(connection, query, values, SessionRow)
    for row in rows:
        if row.state != "waiting":  # Its machine has gone since it asked.
            row.pending = None
        # An earlier release sends neither of these.
        row.subagent = row.subagent or row.parent is not None
        if row.branch and not row.branches:
            row.branches = [row.branch]
    return rows, error


def _rows(connection: Connection, query: str, values: dict[str, Any], kind: type[Row]) -> tuple[list[Row], str | None]:
    """The rows of a query that selects their JSON, and a warning if some cannot be read."""
    decoded = [decode(text, kind).value for (text,) in connection.execute(query, values)]
    rows = [row for row in decoded if row is not None]
    if len(rows) == len(decoded):
        return rows, None
    lost = plural(len(decoded) - len(rows), "row")
    return rows, f"{lost} of other machines cannot be read. If those run a later watchfloor, upgrade this one."
