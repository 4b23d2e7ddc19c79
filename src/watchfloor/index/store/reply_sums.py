"""The table `reply_sums`, from which the usage of whole sessions is read without a look at each reply.

A row sums replies of one session that have the same price and slot, within one block of positions. When a reply comes,
goes or changes, only its block is summed again, so that costs the same in a session of any length.
"""

from sqlite3 import Connection

from watchfloor.index.store.ids import ids_from, position_of, rid_of
from watchfloor.rules.costs import LONG_PROMPTS, SLOT

TIER = " + ".join(f"(r.fresh + r.cache_read + r.cache_write > {size})" for size in LONG_PROMPTS)
"""How many of the sizes at which prices rise the prompt of the reply `r` exceeds."""
_BLOCK_POSITIONS = 2048

# `total` gives floats. `sum` would give integers, but fails where a garbled record makes it overflow.
_INSERT = f"""
    INSERT INTO reply_sums (
        id, at, model, branch, tier, speed, recorded, fresh, out, cache_read, cache_write, cache_write_hour, searches
    )
    SELECT min(id), CAST(at / {SLOT} AS INTEGER) * {SLOT} AS slot_start, model, branch, {TIER} AS tier, speed,
        sum(recorded), total(fresh), total(out), total(cache_read), total(cache_write), total(cache_write_hour),
        total(searches)
    FROM replies r
    WHERE id BETWEEN ? AND ? AND model IS NOT NULL
    GROUP BY id / {_BLOCK_POSITIONS}, slot_start, model, branch, tier, speed, recorded IS NULL
"""


def sum_again(connection: Connection, changed_from: int) -> None:
    """After a change to a session's replies. `changed_from` is the lowest id that it concerns."""
    block_start = position_of(changed_from) // _BLOCK_POSITIONS * _BLOCK_POSITIONS
    ids = ids_from(rid_of(changed_from), block_start)
    connection.execute("DELETE FROM reply_sums WHERE id BETWEEN ? AND ?", ids)
    connection.execute(_INSERT, ids)
