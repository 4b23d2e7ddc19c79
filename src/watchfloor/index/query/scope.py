"""Turning a filter into SQL over the sessions table, which is called `s`."""

from typing import Any

from watchfloor.index.store.database import Connection
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.errors import Ambiguous, NotFound
from watchfloor.model.events import FOREIGN
from watchfloor.model.filters import Filter


def ids(indexers: list[SourceIndexer]) -> str:
    return ",".join(str(indexer.binding.id) for indexer in indexers)


class Scope:
    def __init__(self, catalog: Catalog, given: Filter) -> None:
        self.catalog = catalog
        self.indexers = catalog.of_kind(given.source)
        # The plus keeps the planner from choosing an index by this clause, which nearly every row meets.
        self.clauses = [f"+s.source IN ({ids(self.indexers)})"]
        self.values: list[Any] = []
        for column in ("agent", "project", "branch"):
            if (value := getattr(given, column)) is not None:
                self.add(f"s.{column} = ?", value)
        if given.machine not in (None, "local"):
            self.add("0")

    def add(self, clause: str, *values: Any) -> "Scope":
        self.clauses.append(clause)
        self.values += values
        return self

    def during(self, given: Filter, first: str, last: str) -> "Scope":
        since, until = given.span()
        if since is not None:
            self.add(f"{last} >= ?", since)
        if until is not None:
            self.add(f"{first} < ?", until)
        return self

    def unshadowed(self) -> "Scope":
        """Leave out a coordination ledger's copy of a session that has a transcript."""
        shadows = [indexer for indexer in self.indexers if indexer.source.shadow and indexer.feeds]
        others = [f for f in self.indexers if not f.source.shadow and not f.source.ledger]
        if shadows and others:
            twin = f"SELECT 1 FROM sessions t WHERE t.id = s.id AND t.listed AND +t.source IN ({ids(others)})"
            self.add(f"NOT (+s.source IN ({ids(shadows)}) AND EXISTS ({twin}))")
        return self

    def one_ledger(self, connection: Connection) -> bool:
        """Whether all rows come from one ledger, whose own numbers then order them."""
        query = "SELECT 1 FROM sessions WHERE source = ? LIMIT 1"
        used = [f for f in self.indexers if connection.execute(query, (f.binding.id,)).fetchone()]
        return len(used) == 1 and used[0].source.ledger

    def __str__(self) -> str:
        return " AND ".join(self.clauses)


def find(catalog: Catalog, connection: Connection, id: str, source: str | None, prefix: bool = False) -> int:
    """The rid of the session with this id or, if allowed, of the only one whose id starts so."""
    id = id.encode(errors="replace").decode()
    scope = Scope(catalog, Filter(source=source)).unshadowed()
    query = f"SELECT rid, id, source FROM sessions s WHERE {scope} AND id BETWEEN ? AND ? ORDER BY id LIMIT 5"
    rows = [] if id.startswith(FOREIGN) else connection.execute(query, (id, id)).fetchall()
    if not rows and prefix and id:
        rows = connection.execute(query, (id, id + "\U0010ffff")).fetchall()
    if not rows:
        raise NotFound(f"no session has the id {id!r}")
    if rows[1:]:
        found = [(catalog.indexers[number].source, name) for _, name, number in rows]
        named = ", ".join(f"{name} ({each.kind} at {each.location})" for each, name in found)
        advice = "name its source" if rows[0][1] == rows[1][1] else "give more of the id"
        raise Ambiguous(f"{id!r} could be {named}; {advice}")
    return int(rows[0][0])
