"""What the sessions on the Floor have come to so far: their cost, their changes and any flagged claim."""

from collections.abc import Mapping
from sqlite3 import Connection

from msgspec.structs import replace

from watchfloor.index.query.costs import own_costs
from watchfloor.index.store.ids import ids_from, position_of
from watchfloor.index.store.sql import number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.cards import CardFlag, Results
from watchfloor.model.evidence import FLAGGED

_GRAVEST_FIRST = ("contradicted", "unsupported", "stale")
_COUNTS = """
    SELECT first_own_position, files_changed, lines_added, lines_removed
    FROM sessions JOIN summaries USING (rid)
    WHERE rid = ?
"""


class LatestResults:
    """Reads the results of a few sessions again and again. While none of them changes, that costs no query.

    It is for one thread at a time.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._versions: Mapping[int, int] = {}
        self._results: dict[int, Results] = {}

    def of(self, versions: Mapping[int, int]) -> dict[int, Results]:
        """By rid, the results of these sessions, which are given with the versions of their rows."""
        if versions == self._versions:
            return self._results
        results = {}
        with self._catalog.database.read() as connection:
            for rid, version in versions.items():
                if self._versions.get(rid) == version:
                    results[rid] = self._results[rid]
                elif found := _read_without_cost(connection, rid):
                    results[rid] = found
            # All are priced again, because a total that a parent records also covers its subagents.
            costs = own_costs(self._catalog, connection, _still_indexed(connection, results))
        for rid, spent in costs.items():
            results[rid] = replace(
                results[rid],
                cost=spent.cost,
                cost_recorded=spent.cost_recorded,
                cost_lower_bound=spent.cost_lower_bound,
                cost_in_parent=spent.cost_in_parent,
            )
        self._versions = {rid: versions[rid] for rid in results}
        self._results = results
        return results


def _still_indexed(connection: Connection, results: Mapping[int, Results]) -> list[int]:
    """Another thread may have taken a session out of the index since its version was read."""
    query = f"SELECT rid FROM sessions WHERE rid IN ({number_list(results)})"
    return [rid for (rid,) in connection.execute(query)]


def _read_without_cost(connection: Connection, rid: int) -> Results | None:
    row = connection.execute(_COUNTS, (rid,)).fetchone()
    if row is None:
        return None
    first_own_position, files, added, removed = row
    flag = _flag_of_last_turn(connection, rid, first_own_position)
    return Results(files_changed=files, lines_added=added, lines_removed=removed, flag=flag)


def _flag_of_last_turn(connection: Connection, rid: int, first_own_position: int) -> CardFlag | None:
    """A turn that is still open has a row too, without claims. So a new prompt takes the flag off the card."""
    query = "SELECT id, may_flag FROM turns WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1"
    last = connection.execute(query, ids_from(rid, first_own_position)).fetchone()
    if last is None:
        return None
    id, may_flag = last
    if not may_flag:
        return None
    from watchfloor.index.query.timeline import turns_between  # It is slow to import, and few turns come this far.

    (turn,) = turns_between(connection, rid, position_of(id), position_of(id))
    flagged = [claim for claim in turn.claims if claim.verdict in FLAGGED]
    if not flagged:
        return None
    claim = min(flagged, key=lambda each: _GRAVEST_FIRST.index(each.verdict))
    return CardFlag(kind=claim.kind, verdict=claim.verdict, quote=claim.quote, position=turn.closing or turn.seq)
