"""Turning a filter, or an id that the user gave, into SQL over the table `sessions`, which queries call `s`."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Self

import msgspec
from msgspec import Struct

from watchfloor.index.store.sql import columns, exists, fetch_all, number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.errors import Ambiguous, NotFound
from watchfloor.model.events import FOREIGN
from watchfloor.model.filters import Filter

_MAX_NAMED_MATCHES = 5
_LAST_CHARACTER = "\U0010ffff"


def source_ids(indexers: Iterable[SourceIndexer]) -> str:
    """What to write inside `source IN (...)`."""
    return number_list([indexer.binding.id for indexer in indexers])


class Scope:
    """The condition after WHERE. Put the scope itself into the text of a query, and bind its `values`.

    It starts as the sessions of the catalog's sources that fit the filter, leaving the dates aside.
    Each method narrows it further, in place, and returns it.
    """

    def __init__(self, catalog: Catalog, given: Filter) -> None:
        self.indexers = catalog.of_kind(given.source)
        # The plus keeps the planner from choosing an index by this clause, which nearly every row meets.
        self._clauses = [f"+s.source IN ({source_ids(self.indexers)})"]
        self.values: list[object] = []
        if given.agent is not None:
            self.add("s.agent = ?", given.agent)
        if given.project is not None:
            self.add("(s.project = ? OR s.caseless_project = ?)", given.project, given.project.lower())
        if given.branch is not None:
            # The first test is quick, and spares most rows the taking apart of their arrays.
            self.add("instr(s.branches, ?)", msgspec.json.encode(given.branch).decode())
            self.add("? IN (SELECT value FROM json_each(s.branches))", given.branch)
        self._leave_out_copies()
        if given.machine not in (None, "local"):
            self.add("FALSE")  # The index holds no other machine's sessions.

    def __str__(self) -> str:
        return " AND ".join(self._clauses)

    def add(self, clause: str, *values: object) -> Self:
        self._clauses.append(clause)
        self.values += values
        return self

    def during(self, given: Filter, first: str, last: str) -> Self:
        """Keep the rows whose time, from the column `first` to the column `last`, touches the filter's dates."""
        since, until = given.span()
        if since is not None:
            self.add(f"{last} >= ?", since)
        if until is not None:
            self.add(f"{first} < ?", until)
        return self

    def unshadowed(self) -> Self:
        """Leave out a coordination ledger's copy of a session that has a transcript.

        Harnery, for one, records a Claude Code session under the id that Claude Code gave it.
        """
        shadows = [each for each in self.indexers if each.source.shadow and each.feeds]
        transcripts = [each for each in self.indexers if not each.source.shadow and not each.source.ledger]
        if not shadows or not transcripts:
            return self
        twin = f"""
            SELECT 1 FROM sessions twin
            WHERE twin.id = s.id AND twin.listed AND +twin.source IN ({source_ids(transcripts)})
        """
        return self.add(f"NOT (+s.source IN ({source_ids(shadows)}) AND EXISTS ({twin}))")

    def _leave_out_copies(self) -> None:
        """Of a session that is in several folders of one agent, keep only the copy that has got furthest.

        A second account's folder often starts as a copy of the first, or shares its sessions through a link.
        """
        by_kind: dict[str, list[SourceIndexer]] = {}
        for indexer in self.indexers:
            if indexer.feeds and not indexer.source.ledger:
                by_kind.setdefault(indexer.source.kind, []).append(indexer)
        for indexers in by_kind.values():
            if len(indexers) == 1:
                continue
            ids = source_ids(indexers)
            better = f"""
                SELECT 1 FROM sessions twin
                WHERE twin.id = s.id AND +twin.source IN ({ids}) AND twin.started_at IS s.started_at
                    AND (twin.events, twin.source) > (s.events, s.source)
            """
            self.add(f"NOT (+s.source IN ({ids}) AND EXISTS ({better}))")

    def one_ledger(self, connection: Connection) -> bool:
        """Whether all rows come from one ledger, whose own numbers then order them."""
        query = "SELECT 1 FROM sessions WHERE source = ? LIMIT 1"
        with_rows = [indexer for indexer in self.indexers if exists(connection, query, (indexer.binding.id,))]
        return len(with_rows) == 1 and with_rows[0].source.ledger


class _Match(Struct):
    rid: int
    id: str
    source: int


def find(catalog: Catalog, connection: Connection, id: str, source: str | None, prefix: bool = False) -> int:
    """The rid of the session with this id or, with `prefix`, of the only one whose id starts so.

    Raises NotFound if there is none, and Ambiguous if there are several.
    """
    id = id.encode(errors="replace").decode()  # An argument that is not UTF-8 has surrogates, which SQLite refuses.
    scope = Scope(catalog, Filter(source=source)).unshadowed()
    query = f"""
        SELECT {columns(_Match)}
        FROM sessions s
        WHERE {scope} AND id BETWEEN ? AND ?
        ORDER BY id
        LIMIT {_MAX_NAMED_MATCHES}
    """
    matches = []
    if not id.startswith(FOREIGN):
        matches = fetch_all(connection, _Match, query, (id, id))
    if prefix and id and not matches:
        matches = fetch_all(connection, _Match, query, (id, id + _LAST_CHARACTER))

    if not matches:
        raise NotFound(f"no session has the id {id!r}")
    if len(matches) > 1:
        raise Ambiguous(_describe_choice(catalog, id, matches))
    return matches[0].rid


def _describe_choice(catalog: Catalog, id: str, matches: Sequence[_Match]) -> str:
    names = []
    for match in matches:
        source = catalog.indexers[match.source].source
        names.append(f"{match.id} ({source.kind} at {source.location})")
    advice = "name its source" if matches[0].id == matches[1].id else "give more of the id"
    return f"{id!r} could be {', '.join(names)}; {advice}"
