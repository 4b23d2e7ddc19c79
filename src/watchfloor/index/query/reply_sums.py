"""Summing stretches of replies into spends, which are fine enough to be cut into any zone's days and to be priced."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import NamedTuple

import msgspec

from watchfloor.index.store.ids import IdRange
from watchfloor.rules.costs import LONG_PROMPTS, SLOT, Spend

FOREVER = 1e18
"""Seconds. It stands for infinity, which JSON lacks."""
_TIER = " + ".join(f"(r.fresh + r.cache_read + r.cache_write > {size})" for size in LONG_PROMPTS)
"""How many of the sizes at which prices rise a reply's prompt exceeds."""


class Stretch(NamedTuple):
    """Some of one session's replies: those with these ids that came from `since` on, and before `until`."""

    ids: IdRange
    branch: str | None
    """The session's. It stands in where a reply names none."""
    since: float = -FOREVER
    until: float = FOREVER


class Narrowing(NamedTuple):
    """The part of a filter that is about replies, and not about sessions."""

    since: float | None = None
    until: float | None = None
    branch: str | None = None

    def admits(self, at: float | None, branch: str | None) -> bool:
        """The same test as `sum_replies` makes of each reply."""
        if self.branch not in (None, branch):
            return False
        if self.since is not None and (at is None or at < self.since):
            return False
        return self.until is None or (at is not None and at < self.until)


EVERYTHING = Narrowing()

# CROSS JOIN makes SQLite take the stretches first, and then read each one's replies as a range of ids.
# `total` gives floats. `sum` would give integers, but fails where a garbled record makes it overflow.
_SUMS = f"""
    WITH stretch (number, first_id, last_id, branch, since, until) AS MATERIALIZED (
        SELECT key, json_extract(value, '$[0][0]'), json_extract(value, '$[0][1]'),
            json_extract(value, '$[1]'), json_extract(value, '$[2]'), json_extract(value, '$[3]')
        FROM json_each(:stretches)
    )
    SELECT number, total(r.recorded), r.recorded IS NOT NULL AS is_recorded,
        coalesce(r.branch, stretch.branch) AS spent_on, CAST(r.at / {SLOT} AS INTEGER) AS slot, r.model,
        {_TIER} AS tier, r.speed,
        total(r.fresh), total(r.out), total(r.cache_read), total(r.cache_write), total(r.cache_write_hour),
        total(r.searches)
    FROM stretch CROSS JOIN replies r ON r.id BETWEEN first_id AND last_id
    WHERE r.model IS NOT NULL
        AND (:since IS NULL OR r.at >= :since) AND (:until IS NULL OR r.at < :until)
        AND coalesce(r.at, 0) >= stretch.since AND coalesce(r.at, 0) < stretch.until
        AND (:branch IS NULL OR spent_on = :branch)
    GROUP BY number, slot, spent_on, r.model, tier, r.speed, is_recorded
"""


def sum_replies(
    connection: Connection, stretches: Sequence[Stretch], narrowing: Narrowing = EVERYTHING
) -> list[list[Spend]]:
    """The spends of each stretch, named by their branches."""
    found: list[list[Spend]] = [[] for _ in stretches]
    if not stretches:
        return found
    values = {"stretches": msgspec.json.encode(stretches).decode(), **narrowing._asdict()}
    for number, dollars, is_recorded, branch, slot, model, tier, speed, *counts in connection.execute(_SUMS, values):
        spend = Spend.of_sums(branch, slot, model, tier, speed, counts)
        if is_recorded:
            spend.recorded = dollars
        found[number].append(spend)
    return found
