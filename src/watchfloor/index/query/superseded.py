"""Which items of debt a later session has made moot, by a pass at least as wide in the same project and branch.

It is worked out at each read, and never stored. One pass may supersede any number of items, so storing that would make
an append cost more as sessions pile up. This way it also cannot depend on the order in which files were read, or
outlive a file.
"""

from functools import lru_cache
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct

from watchfloor.index.query.held import IS_OWN
from watchfloor.index.query.scope import Scope, source_ids
from watchfloor.index.store.needs import decode_need, decode_run
from watchfloor.index.store.sql import fetch_all, fetch_optional
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.evidence import RunPlace


class Superseded(NamedTuple):
    """An item of debt that is moot."""

    rid: int
    """Of the session that owed it."""
    by: str
    """The id of the later session. A subagent's run counts for the session that started it."""
    run: RunPlace


class _Item(Struct, gc=False):
    id: int
    rid: int
    session: str
    project: str
    project_home: str | None
    at: float
    need: bytes


class _Pass(NamedTuple):
    """The lesser of two came first. The further fields break a tie in the same way in every index."""

    at: float
    owner: str
    session: str
    link: int
    source: int


class _Ancestor(Struct):
    parent: str | None


def superseded(catalog: Catalog, connection: Connection, scope: Scope) -> dict[int, Superseded]:
    """By their rowids, those items in a scope over `debt item` and `sessions s` that are moot."""
    query = f"""
        SELECT item.rowid AS id, rid, s.id AS session, s.project, s.project_home, item.at, item.need
        FROM debt item JOIN sessions s USING (rid)
        WHERE {scope} AND item.need NOT NULL AND item.at NOT NULL AND s.project NOT NULL
    """
    items = fetch_all(connection, _Item, query, scope.values)
    passes = _Passes(catalog, connection, since=min((item.at for item in items), default=0))
    found = {}
    for item in items:
        if first := passes.first_to_meet(item):
            run = RunPlace(first.session, catalog.indexers[first.source].source.kind, first.link)
            found[item.id] = Superseded(item.rid, first.owner, run)
    return found


@lru_cache(maxsize=256)
def _wide_enough(need: bytes, runs: tuple[bytes, ...]) -> tuple[bytes, ...]:
    """Those of the runs that meet the need. An open page asks the same again at every change."""
    wanted = decode_need(need)
    return tuple(run for run in runs if wanted.is_met_by(decode_run(run)))


class _Passes:
    """The table `passes`, for the length of one read. Many items ask the same of it, so it keeps what it has found."""

    def __init__(self, catalog: Catalog, connection: Connection, since: float) -> None:
        self._connection = connection
        self._since = since
        """The time of the oldest item. No pass before it matters."""
        self._last_passes: dict[tuple[str, str], list[tuple[bytes, float]]] = {}
        """By project and branch, each check with the time at which it last passed."""
        # An index may also hold the rows of sources that another console reads.
        self._later_runs = f"""
            SELECT item.at, s.id, item.link, s.source, s.parent
            FROM passes item CROSS JOIN sessions s USING (rid)
            WHERE item.project = :project AND item.branch = :branch AND item.run = :run AND item.at > :at
                AND {IS_OWN}
                AND coalesce(s.project_home = :home, TRUE)
                AND s.source IN ({source_ids(catalog.of_kind(None))})
            ORDER BY item.at
        """

    def first_to_meet(self, item: _Item) -> _Pass | None:
        """The earliest pass that makes the item moot."""
        branch = decode_need(item.need).branch
        last_passes = self._last_passes_in(item.project, branch)
        later = tuple(run for run, at in last_passes if at > item.at)
        candidates = []
        for run in _wide_enough(item.need, later):
            candidates += self._first_runs(run, branch, item)
        return min(candidates, default=None)

    def _last_passes_in(self, project: str, branch: str) -> list[tuple[bytes, float]]:
        if (project, branch) not in self._last_passes:
            query = "SELECT run, max(at) FROM passes WHERE project = ? AND branch = ? AND at > ? GROUP BY run"
            rows = self._connection.execute(query, (project, branch, self._since))
            self._last_passes[project, branch] = rows.fetchall()
        return self._last_passes[project, branch]

    def _first_runs(self, run: bytes, branch: str, item: _Item) -> list[_Pass]:
        """The first pass of one check by another session after the item. Several only if they share their time."""
        values = {
            "project": item.project,
            "home": item.project_home,
            "branch": branch,
            "run": run,
            "at": item.at,
        }
        found: list[_Pass] = []
        for at, session, link, source, parent in self._connection.execute(self._later_runs, values):
            if found and at > found[0].at:
                break
            owner = self._first_ancestor(source, parent) if parent else session
            if owner is not None and owner != item.session:
                found.append(_Pass(at, owner, session, link, source))
        return found

    def _first_ancestor(self, source: int, parent: str) -> str | None:
        """The session that the user started, from a subagent's parent. None if its records are gone."""
        seen = set()  # Garbled records can make two sessions each other's parent.
        while parent not in seen:
            seen.add(parent)
            query = "SELECT parent FROM sessions WHERE id = ? AND +source = ?"
            ancestor = fetch_optional(self._connection, _Ancestor, query, (parent, source))
            if ancestor is None:
                return None
            if ancestor.parent is None:
                return parent
            parent = ancestor.parent
        return None
