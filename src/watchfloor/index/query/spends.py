"""Token sums, fine enough to be cut into any zone's days and to be priced."""

from collections.abc import Iterable
from sqlite3 import Connection

from watchfloor.index.store.ids import MAX_POSITION, row_id_sql
from watchfloor.index.store.sql import number_list
from watchfloor.rules.costs import LONG_PROMPTS, SLOT, Spend

_TIER = " + ".join(f"(r.fresh + r.cache_read + r.cache_write > {size})" for size in LONG_PROMPTS)
"""How many of the sizes at which prices rise a reply's prompt exceeds."""
_FIRST_OWN_ID = row_id_sql("s.rid", "s.first_own_position")
_LAST_ID = row_id_sql("s.rid", MAX_POSITION)


def spends_by_session(connection: Connection, rids: Iterable[int]) -> dict[int, list[Spend]]:
    """By rid, the tokens of each session's own replies."""
    query = f"""
        SELECT s.rid, CAST(r.at / {SLOT} AS INTEGER) AS slot, r.model, {_TIER} AS tier, r.speed,
            total(r.fresh), total(r.out), total(r.cache_read), total(r.cache_write), total(r.cache_write_hour),
            total(r.searches)
        FROM sessions s CROSS JOIN replies r ON r.id BETWEEN {_FIRST_OWN_ID} AND {_LAST_ID}
        WHERE r.model IS NOT NULL AND s.rid IN ({number_list(rids)})
        GROUP BY s.rid, slot, r.model, tier, r.speed
    """
    spends: dict[int, list[Spend]] = {}
    for rid, slot, model, tier, speed, *counts in connection.execute(query):
        spends.setdefault(rid, []).append(Spend.of_sums(None, slot, model, tier, speed, counts))
    return spends
