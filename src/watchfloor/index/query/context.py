"""How a session's context grew from request to request, and where it was compacted."""

from bisect import bisect_right
from collections.abc import Sequence
from math import ceil
from operator import attrgetter
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct

from watchfloor.index.store.ids import IdRange, position_of
from watchfloor.index.store.sql import fetch_all
from watchfloor.model.clock import iso
from watchfloor.model.costs import Compaction, ContextPoint

_MAX_POINTS = 600

# A reply whose count grew after it was stored has several rows, which add up.
_REQUESTS = """
    SELECT min(id) AS first_id, min(at) AS at,
        total(fresh + cache_read + cache_write) AS tokens, total(cache_read) AS cached
    FROM replies
    WHERE id BETWEEN ? AND ? AND model IS NOT NULL
    GROUP BY coalesce(key, id)
    HAVING tokens > 0 AND min(is_context)
    ORDER BY first_id
"""


class _Request(Struct, gc=False):
    first_id: int
    at: float | None
    tokens: float
    cached: float


class Context(NamedTuple):
    requests: int
    points: list[ContextPoint]
    compactions: list[Compaction]


def context(connection: Connection, ids: IdRange) -> Context:
    """The requests and compactions that have these ids."""
    requests = fetch_all(connection, _Request, _REQUESTS, ids)
    points = []
    for index in _telling_indexes(requests):
        each = requests[index]
        points.append(
            ContextPoint(request=index + 1, at=iso(each.at), tokens=int(each.tokens), cached=int(each.cached))
        )

    compactions: dict[int, Compaction] = {}
    for id, at in connection.execute("SELECT id, at FROM events WHERE id BETWEEN ? AND ? AND kind = 'compaction'", ids):
        before = bisect_right(requests, id, key=attrgetter("first_id"))
        # With no request between them, two records tell of one compaction.
        compactions.setdefault(before, Compaction(position=position_of(id), at=iso(at), after_request=before))
    return Context(len(requests), points, list(compactions.values()))


def _telling_indexes(requests: Sequence[_Request]) -> Sequence[int]:
    """All or, of too many to draw, those that keep the curve's ends, peaks and drops."""
    indexes = range(len(requests))
    if len(requests) <= _MAX_POINTS:
        return indexes
    size = ceil(2 * len(requests) / _MAX_POINTS)
    kept = {0, len(requests) - 1}
    for start in indexes[::size]:
        by_size = sorted(indexes[start : start + size], key=lambda index: requests[index].tokens)
        kept |= {by_size[0], by_size[-1]}
    return sorted(kept)
