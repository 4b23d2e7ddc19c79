"""What each session cost. It is worked out when it is asked for, since the user's prices may change."""

from collections.abc import Iterable
from sqlite3 import Connection

from watchfloor.index.query.spends import families, spends_by_session
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import UsageRow
from watchfloor.rules.costs import total_of


def own_costs(catalog: Catalog, connection: Connection, rids: Iterable[int]) -> dict[int, UsageRow]:
    """By rid, each session's own tokens and cost. Only those that have changed since the last call are summed anew."""
    wanted = list(rids)
    costs: dict[int, UsageRow] = {}
    changed = []
    for family in families(connection, wanted):
        priced, kept = catalog.costs.get(family.head.rid, (None, {}))
        if priced == family:
            costs |= kept
        else:
            changed.append(family)

    spends = spends_by_session(connection, changed)
    for family in changed:
        members = (family.head, *family.subagents)
        summed = {each.rid: total_of("", spends[each.rid], catalog.prices.cost) for each in members}
        catalog.costs[family.head.rid] = (family, summed)
        costs |= summed
    return {rid: costs[rid] for rid in wanted}
