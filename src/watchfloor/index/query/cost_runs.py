"""The runs of the sessions whose agent recorded a running total of cost. See `rules/running_costs.py`."""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
from msgspec import Struct

from watchfloor.index.query.reply_sums import FOREVER
from watchfloor.index.store.ids import IdRange, ids_after, ids_before, ids_of, row_id, row_id_sql
from watchfloor.index.store.sql import fetch_all, fetch_value, number_list
from watchfloor.model.events import ModelCost, RunningCost
from watchfloor.rules.running_costs import added, baseline

_decode = msgspec.msgpack.Decoder(RunningCost).decode


class Run(NamedTuple):
    """What a session and its subagents did between two of its totals."""

    ids: IdRange
    """Those of the session's own replies."""
    until: float
    """When the session next went on. Its subagents' replies before then belong to this run or to an earlier one."""
    at: float | None
    """The time of its last record."""
    figures: dict[str, ModelCost]
    """Empty if what it added cannot be told from what it inherited."""
    whole: bool
    """False if it has replies from before the agent began to count."""


class _Total(Struct):
    rid: int
    first_own_position: int
    position: int
    at: float | None
    total: bytes
    went_on_at: float | None


def runs_by_session(connection: Connection, rids: Iterable[int]) -> dict[int, list[Run]]:
    """By rid, the runs of those sessions that have any."""
    query = f"""
        SELECT rid, first_own_position, position, at, total, (
            SELECT at FROM events
            WHERE id > {row_id_sql("rid", "position")} AND id < {row_id_sql("(rid + 1)", 0)} AND at IS NOT NULL
            ORDER BY id LIMIT 1
        ) AS went_on_at
        FROM running_costs JOIN sessions USING (rid)
        WHERE rid IN ({number_list(rids)}) AND listed
        ORDER BY rid, position
    """
    totals: dict[int, list[_Total]] = {}
    for stored in fetch_all(connection, _Total, query):
        totals.setdefault(stored.rid, []).append(stored)
    found = {rid: _runs(connection, stored) for rid, stored in totals.items()}
    return {rid: runs for rid, runs in found.items() if runs}


def _runs(connection: Connection, totals: list[_Total]) -> list[Run]:
    rid = totals[0].rid
    first_own_position = totals[0].first_own_position
    earlier: list[RunningCost] = []
    inherited_until = None
    if first_own_position:
        earlier = _inherited_totals(connection, rid, first_own_position)
        query = "SELECT at FROM replies WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1"
        inherited_until = fetch_value(connection, query, ids_before(rid, first_own_position))

    runs = []
    first_id = row_id(rid, first_own_position)
    until = -FOREVER
    for stored in totals:
        total = _decode(stored.total)
        # A total that comes before anything has happened is inherited too.
        if stored.position >= max(1, first_own_position):
            before = baseline(total, earlier)
            figures = added(total, before)
            if first_own_position and before is None and not _starts_after(total, inherited_until):
                figures = {}  # It counts the original's cost too, and the original has not said how much that is.
            ids = IdRange(first_id, row_id(rid, stored.position))
            until = max(until, stored.went_on_at or FOREVER)
            whole = before is not None or not _misses_start(connection, total, ids, stored.at)
            runs.append(Run(ids, until, stored.at, figures, whole))
            first_id = ids_after(rid, stored.position).first
        earlier.append(total)
    return runs


def _starts_after(total: RunningCost, at: float | None) -> bool:
    return total.counted_since is not None and at is not None and total.counted_since > at


def _misses_start(connection: Connection, total: RunningCost, ids: IdRange, last_at: float | None) -> bool:
    """Whether the count began in the middle of these replies, as when a session that was killed is resumed."""
    if _starts_after(total, last_at):
        return False  # The clocks disagree, so the times show nothing.
    query = "SELECT at FROM replies WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 1"
    return _starts_after(total, fetch_value(connection, query, ids))


def _inherited_totals(connection: Connection, rid: int, first_own_position: int) -> list[RunningCost]:
    """The totals that other sessions recorded of history that this one has copied, and of nothing more."""
    # A row that only adds tokens to an earlier reply has that reply's key, and is no further history.
    query = f"""
        SELECT total
        FROM overlaps ours
            JOIN sessions other ON other.rid = ours.other_rid
            JOIN overlaps theirs ON theirs.rid = other.rid AND theirs.other_rid = ours.rid
            JOIN running_costs recorded ON recorded.rid = other.rid
        WHERE ours.rid = :rid AND ours.last_position < :first_own AND recorded.position >= other.first_own_position
            AND NOT EXISTS (
                SELECT 1 FROM replies later
                WHERE later.id > {row_id_sql("other.rid", "theirs.last_position")}
                    AND later.id <= {row_id_sql("other.rid", "recorded.position")}
                    AND NOT EXISTS (SELECT 1 FROM replies WHERE key = later.key AND id BETWEEN :first AND :last)
            )
    """
    values = {"rid": rid, "first_own": first_own_position, **ids_of(rid)._asdict()}
    return [_decode(total) for (total,) in connection.execute(query, values)]
