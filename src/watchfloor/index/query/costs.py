"""What each session cost. It is worked out when it is asked for, since the user's prices may change."""

from collections.abc import Iterable
from sqlite3 import Connection

from watchfloor.index.query.spends import spends_by_session
from watchfloor.index.store.sql import number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import UsageRow
from watchfloor.rules.costs import total_of


def own_costs(catalog: Catalog, connection: Connection, rids: Iterable[int]) -> dict[int, UsageRow]:
    """By rid, each session's own tokens and cost. Only those that have changed since the last call are summed anew."""
    query = f"SELECT rid, version FROM sessions WHERE rid IN ({number_list(rids)})"
    versions = dict(connection.execute(query).fetchall())
    costs = {}
    for rid, version in versions.items():
        kept_version, kept = catalog.costs.get(rid, (None, None))
        if kept and kept_version == version:
            costs[rid] = kept

    if changed := versions.keys() - costs.keys():
        spends = spends_by_session(connection, changed)
        for rid in changed:
            costs[rid] = total_of("", spends.get(rid, ()), catalog.prices.cost)
            catalog.costs[rid] = (versions[rid], costs[rid])
    return costs
