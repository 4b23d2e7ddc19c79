"""The ids of rows in the tables `events`, `replies`, `turns` and `search`.

An id holds the session's rid in its high bits and a position in its low bits. So one session's rows lie side by side
in order, and any stretch of them is read with `id BETWEEN ? AND ?`, without a second index.
"""

from typing import NamedTuple

_POSITION_BITS = 28
MAX_POSITION = (1 << _POSITION_BITS) - 1
"""No row has this position, so it also stands for "after the end"."""


class IdRange(NamedTuple):
    """Both ends are included, so it can be given as the values of `BETWEEN ? AND ?`."""

    first: int
    last: int


def row_id(rid: int, position: int) -> int:
    return (rid << _POSITION_BITS) + position


def rid_of(id: int) -> int:
    return id >> _POSITION_BITS


def position_of(id: int) -> int:
    return id & MAX_POSITION


def ids_of(rid: int) -> IdRange:
    """The ids of all of a session's rows."""
    return ids_from(rid, 0)


def ids_from(rid: int, position: int) -> IdRange:
    return IdRange(row_id(rid, position), row_id(rid, MAX_POSITION))


def ids_after(rid: int, position: int) -> IdRange:
    return ids_from(rid, position + 1)


def ids_before(rid: int, position: int) -> IdRange:
    return IdRange(row_id(rid, 0), row_id(rid, position - 1))


def row_id_sql(rid: str, position: str | int) -> str:
    """`row_id` as an SQL expression over other expressions."""
    return f"(({rid} << {_POSITION_BITS}) + {position})"


def rid_of_sql(id: str) -> str:
    return f"({id} >> {_POSITION_BITS})"


def position_of_sql(id: str) -> str:
    return f"({id} & {MAX_POSITION})"
