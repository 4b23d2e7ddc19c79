"""Token sums, fine enough to be cut into any zone's days and to be priced."""

from sqlite3 import Connection

from msgspec.structs import replace

from watchfloor.index.query.scope import Scope
from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.store.ids import MAX_POSITION, row_id_sql
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import PlanUse
from watchfloor.model.clock import iso
from watchfloor.model.filters import Filter, UsageFilter
from watchfloor.rules.costs import LONG_PROMPTS, SLOT, Spend

_NO_NAME = "NULL"
_BRANCH = "coalesce(r.branch, s.branch)"
"""Tokens count for the branch that they were spent on."""
_NAMES = {"project": "s.project", "branch": _BRANCH, "agent": "s.agent", "machine": "'local'"}
"""The SQL for `Spend.name`, by `UsageFilter.by`. Days, months and models need none: every spend has those."""
_TIER = " + ".join(f"(r.fresh + r.cache_read + r.cache_write > {size})" for size in LONG_PROMPTS)
"""How many of the sizes at which prices rise a reply's prompt exceeds."""
_FIRST_OWN_ID = row_id_sql("s.rid", "s.first_own_position")
_LAST_ID = row_id_sql("s.rid", MAX_POSITION)


def spends(catalog: Catalog, given: UsageFilter) -> list[Spend]:
    """The tokens of the replies that fit the filter. A reply that several sessions hold counts once."""
    scope = Scope(catalog, given).unshadowed().during(given, "r.at", "r.at")
    if given.branch is not None:
        scope.add(f"{_BRANCH} = ?", given.branch)
    with catalog.database.read() as connection:
        return _spends(connection, scope, _NAMES.get(given.by, _NO_NAME))


def spends_of(catalog: Catalog, connection: Connection, rid: int) -> list[Spend]:
    """The tokens of one session's own replies, named by their branches."""
    return _spends(connection, Scope(catalog, Filter()).add("s.rid = ?", rid), _BRANCH)


def _spends(connection: Connection, scope: Scope, name_sql: str) -> list[Spend]:
    # CROSS JOIN makes SQLite take the sessions first, and then read each one's replies as a range of ids.
    query = f"""
        SELECT {name_sql} AS name, s.agent, CAST(r.at / {SLOT} AS INTEGER) AS slot, r.model, {_TIER} AS tier, r.speed,
            total(r.fresh), total(r.out), total(r.cache_read), total(r.cache_write), total(r.cache_write_hour),
            total(r.searches)
        FROM sessions s CROSS JOIN replies r ON r.id BETWEEN {_FIRST_OWN_ID} AND {_LAST_ID}
        WHERE r.model IS NOT NULL AND {scope}
        GROUP BY name, s.agent, slot, r.model, tier, r.speed
    """
    # `total` gives floats. `sum` would give integers, but fails where a garbled record makes it overflow.
    return [
        replace(Spend.of_sums(name, slot, model, tier, speed, counts), agent=agent)
        for name, agent, slot, model, tier, speed, *counts in connection.execute(query, scope.values)
    ]


def plans(catalog: Catalog, given: Filter) -> list[PlanUse]:
    """Each agent's latest word on its plan's rate limits, whatever the filter's project, branch and dates."""
    scope = Scope(catalog, Filter(source=given.source, agent=given.agent, machine=given.machine))
    # Beside max(), SQLite takes a bare column such as `rid` from the row that has the maximum.
    query = f"""
        SELECT agent, seen_at, summary
        FROM summaries JOIN (
            SELECT agent, max(last_at) AS seen_at, rid
            FROM sessions s
            WHERE {scope} AND has_rate_limits
            GROUP BY agent
        ) USING (rid)
    """
    with catalog.database.read() as connection:
        return [
            PlanUse(agent=agent, seen_at=iso(seen_at), limits=decode_summary(summary).rate_limits or ())
            for agent, seen_at, summary in connection.execute(query, scope.values)
        ]
