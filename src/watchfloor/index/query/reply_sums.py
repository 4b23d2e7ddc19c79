"""Summing stretches of replies into spends, which are fine enough to be cut into any zone's days and to be priced."""

from collections.abc import Iterator, Mapping, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import msgspec

from watchfloor.index.store.ids import MAX_POSITION, IdRange, rid_of_sql, row_id_sql
from watchfloor.index.store.reply_sums import TIER
from watchfloor.rules.costs import SLOT, Spend

FOREVER = 1e18
"""Seconds. It stands for infinity, which JSON lacks."""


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

    def keeps_slots_whole(self) -> bool:
        """Its dates do, and an instant such as 09:10 does not."""
        return all(bound is None or bound % SLOT == 0 for bound in (self.since, self.until))


EVERYTHING = Narrowing()

_STRETCHES = """
    stretch (number, first_id, last_id, branch, since, until) AS MATERIALIZED (
        SELECT CAST(key AS INTEGER), json_extract(value, '$[0][0]'), json_extract(value, '$[0][1]'),
            json_extract(value, '$[1]'), json_extract(value, '$[2]'), json_extract(value, '$[3]')
        FROM json_each(:stretches)
    )
"""
_RID = rid_of_sql("first_id")
_WHOLE_STRETCHES = f"""
    WITH {_STRETCHES}
    SELECT number FROM stretch
    WHERE since = {-FOREVER} AND until = {FOREVER}
        AND NOT EXISTS (SELECT 1 FROM replies WHERE id >= {row_id_sql(_RID, 0)} AND id < first_id)
        AND NOT EXISTS (SELECT 1 FROM replies WHERE id > last_id AND id <= {row_id_sql(_RID, MAX_POSITION)})
"""
"""Those that hold all of their session's replies."""


def _sums_sql(rows_of_stretch: str, tier: str) -> str:
    # CROSS JOIN makes SQLite take the stretches first, and then look up each one's rows.
    # `total` gives floats. `sum` would give integers, but fails where a garbled record makes it overflow.
    return f"""
        WITH {_STRETCHES}
        SELECT number, total(r.recorded), r.recorded IS NOT NULL AS is_recorded,
            coalesce(r.branch, stretch.branch) AS spent_on, CAST(r.at / {SLOT} AS INTEGER) AS slot, r.model,
            {tier} AS prompt_tier, r.speed,
            total(r.fresh), total(r.out), total(r.cache_read), total(r.cache_write), total(r.cache_write_hour),
            total(r.searches)
        FROM stretch CROSS JOIN {rows_of_stretch}
        WHERE r.model IS NOT NULL
            AND (:since IS NULL OR r.at >= :since) AND (:until IS NULL OR r.at < :until)
            AND coalesce(r.at, 0) >= stretch.since AND coalesce(r.at, 0) < stretch.until
            AND (:branch IS NULL OR spent_on = :branch)
        GROUP BY number, slot, spent_on, r.model, prompt_tier, r.speed, is_recorded
    """


_FROM_REPLIES = _sums_sql("replies r ON r.id BETWEEN first_id AND last_id", TIER)
_FROM_STORED_SUMS = _sums_sql(f"reply_sums r ON r.rid = {_RID}", "r.tier")


def sum_replies(
    connection: Connection, stretches: Sequence[Stretch], narrowing: Narrowing = EVERYTHING
) -> list[list[Spend]]:
    """The spends of each stretch, named by their branches."""
    whole = _whole(connection, stretches) if narrowing.keeps_slots_whole() else set()
    summed = {number: stretch for number, stretch in enumerate(stretches) if number in whole}
    others = {number: stretch for number, stretch in enumerate(stretches) if number not in whole}
    found: list[list[Spend]] = [[] for _ in stretches]
    for query, chosen in ((_FROM_STORED_SUMS, summed), (_FROM_REPLIES, others)):
        for number, spend in _spends(connection, query, chosen, narrowing):
            found[number].append(spend)
    return found


def _whole(connection: Connection, stretches: Sequence[Stretch]) -> set[int]:
    if not stretches:
        return set()
    return {
        number
        for (number,) in connection.execute(_WHOLE_STRETCHES, {"stretches": _as_json(dict(enumerate(stretches)))})
    }


def _spends(
    connection: Connection, query: str, stretches: Mapping[int, Stretch], narrowing: Narrowing
) -> Iterator[tuple[int, Spend]]:
    """Each spend, after the number of its stretch."""
    if not stretches:
        return
    values = {"stretches": _as_json(stretches), **narrowing._asdict()}
    for number, dollars, is_recorded, branch, slot, model, tier, speed, *counts in connection.execute(query, values):
        spend = Spend.of_sums(branch, slot, model, tier, speed, counts)
        if is_recorded:
            spend.recorded = dollars
        yield number, spend


def _as_json(stretches: Mapping[int, Stretch]) -> str:
    return msgspec.json.encode(stretches).decode()
