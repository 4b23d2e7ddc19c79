"""Token sums from the index, fine enough to be cut into any zone's days and to be priced."""

from watchfloor.index.query.scope import Scope
from watchfloor.index.store.database import POSITION, SHIFT, Connection
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.folding import decode_summary
from watchfloor.model.answers import PlanUse
from watchfloor.model.clock import iso
from watchfloor.model.filters import Filter, UsageFilter
from watchfloor.rules.costs import LONG_PROMPTS, SLOT, Spend

_TIER = " + ".join(f"(r.fresh + r.cache_read + r.cache_write > {size})" for size in LONG_PROMPTS)
_SUMS = "total(r.fresh), total(r.out), total(r.cache_read), total(r.cache_write), total(r.cache_write_hour)"
_OWN = f"""r.id BETWEEN (s.rid << {SHIFT}) + s.first_own_position AND (s.rid << {SHIFT}) + {POSITION}
    AND r.model IS NOT NULL"""
_SLOT = f"CAST(r.at / {SLOT} AS INTEGER)"


def _spends(connection: Connection, scope: Scope, group: str) -> list[Spend]:
    query = f"""SELECT {group}, {_SLOT}, r.model, {_TIER}, {_SUMS} FROM sessions s CROSS JOIN replies r ON {_OWN}
        WHERE {scope} GROUP BY 1, 2, 3, 4"""
    return [
        Spend(name, slot, model, tier, *map(int, sums))
        for name, slot, model, tier, *sums in connection.execute(query, scope.values)
    ]


def spends(catalog: Catalog, given: UsageFilter) -> list[Spend]:
    scope = Scope(catalog, given).unshadowed().during(given, "r.at", "r.at")
    group = (
        f"s.{given.by}"
        if given.by in ("project", "branch", "agent")
        else "'local'"
        if given.by == "machine"
        else "NULL"
    )
    with catalog.database.read() as connection:
        return _spends(connection, scope, group)


def spends_of(catalog: Catalog, connection: Connection, rid: int) -> list[Spend]:
    return _spends(connection, Scope(catalog, Filter()).add("s.rid = ?", rid), "NULL")


def plans(catalog: Catalog, given: Filter) -> list[PlanUse]:
    """Each agent's latest word on its plan's rate limits."""
    scope = Scope(catalog, Filter(source=given.source, agent=given.agent, machine=given.machine))
    query = f"""SELECT agent, at, summary FROM summaries JOIN
        (SELECT agent, max(last_at) AS at, rid FROM sessions s WHERE {scope} AND has_limits
        GROUP BY agent) USING (rid)"""
    with catalog.database.read() as connection:
        rows = connection.execute(query, scope.values)
        return [PlanUse(agent, iso(at), decode_summary(summary).rate_limits or ()) for agent, at, summary in rows]
