"""The table `reply_sums`, from which the usage of whole sessions is read without a look at each reply.

A row sums the replies of one session that have the same price and slot. It changes by differences.
"""

from sqlite3 import Connection

from watchfloor.index.store.ids import IdRange, rid_of
from watchfloor.rules.costs import LONG_PROMPTS, SLOT

TIER = " + ".join(f"(r.fresh + r.cache_read + r.cache_write > {size})" for size in LONG_PROMPTS)
"""How many of the sizes at which prices rise the prompt of the reply `r` exceeds."""

_COUNTS = ("fresh", "out", "cache_read", "cache_write", "cache_write_hour", "searches")
_SUMS = ("replies", "recorded", *_COUNTS)
_COLUMNS = ("rid", "at", "model", "branch", "tier", "speed", *_SUMS)

# `total` gives floats. `sum` would give integers, but fails where a garbled record makes it overflow.
_DIFFERENCES = f"""
    SELECT :rid, CAST(at / {SLOT} AS INTEGER) * {SLOT} AS slot_start, model, branch, {TIER} AS tier, speed,
        :sign * count(*), :sign * sum(recorded), {", ".join(f":sign * total({count})" for count in _COUNTS)}
    FROM replies r
    WHERE id BETWEEN :first AND :last AND model IS NOT NULL
    GROUP BY slot_start, model, branch, tier, speed, recorded IS NULL
"""
_SAME_GROUP = """
    rid = :rid AND at IS :at AND model = :model AND branch IS :branch AND tier = :tier AND speed IS :speed
    AND (recorded IS NULL) = (:recorded IS NULL)
"""
_UPDATE = f"UPDATE reply_sums SET {', '.join(f'{name} = {name} + :{name}' for name in _SUMS)} WHERE {_SAME_GROUP}"
_INSERT = f"INSERT INTO reply_sums ({', '.join(_COLUMNS)}) VALUES ({', '.join(f':{name}' for name in _COLUMNS)})"
_DELETE_IF_EMPTY = f"DELETE FROM reply_sums WHERE {_SAME_GROUP} AND replies = 0"


def add(connection: Connection, ids: IdRange) -> None:
    """These replies of one session have just been stored."""
    for difference in _differences(connection, ids, sign=1):
        if not connection.execute(_UPDATE, difference).rowcount:
            connection.execute(_INSERT, difference)


def subtract(connection: Connection, ids: IdRange) -> None:
    """These replies of one session are about to be deleted or changed."""
    for difference in _differences(connection, ids, sign=-1):
        connection.execute(_UPDATE, difference)
        connection.execute(_DELETE_IF_EMPTY, difference)


def _differences(connection: Connection, ids: IdRange, *, sign: int) -> list[dict[str, object]]:
    rows = connection.execute(_DIFFERENCES, {"rid": rid_of(ids.first), "sign": sign, **ids._asdict()})
    return [dict(zip(_COLUMNS, row, strict=True)) for row in rows]
