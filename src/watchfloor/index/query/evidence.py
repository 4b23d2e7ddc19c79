"""Evidence and debt from the index."""

from typing import Any, Literal

from watchfloor.index.query.scope import Scope
from watchfloor.index.store.database import Connection
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.folding import decode_summary
from watchfloor.model.answers import DebtBlock, DebtKind, DebtList, EvidenceList
from watchfloor.model.clock import iso
from watchfloor.model.errors import BadInput
from watchfloor.model.events import FOREIGN
from watchfloor.model.evidence import EVIDENCE_KINDS, RECORDED_DEBT, Debt, Evidence
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter
from watchfloor.rules.session.summary import title
from watchfloor.rules.verdicts.debt import DEBT_KINDS, DERIVED_DEBT

Table = Literal["evidence", "debt"]
_OWN = "p.link >= s.first_own_position"
_SHARED = "p.rid, s.source, s.id, s.project, p.link, p.number, p.at, p.kind, p.recorded, p.text"
_COLUMNS = {"debt": _SHARED, "evidence": f"{_SHARED}, p.outcome, p.detail, p.todo"}


def _common(
    catalog: Catalog, connection: Connection, stored: tuple[Any, ...], titles: dict[int, str]
) -> dict[str, Any]:
    rid, source, id, project, link, number, at, kind, recorded = stored[:9]
    if rid not in titles:
        blob, goal = connection.execute("SELECT summary, goal FROM summaries WHERE rid = ?", (rid,)).fetchone()
        summary = decode_summary(blob)
        titles[rid] = title(summary, summary.goal if goal is None else goal)
    return {
        "seq": link if number is None else number,
        "session": id.removeprefix(FOREIGN),
        "when": iso(at),
        "kind": kind,
        "origin": "recorded" if recorded else "derived",
        "position": link,
        "source": catalog.indexers[source].source.kind,
        "title": titles[rid],
        "project": project,
    }


def _evidence(catalog: Catalog, connection: Connection, rows: list[tuple[Any, ...]]) -> list[Evidence]:
    titles: dict[int, str] = {}
    return [
        Evidence(
            **_common(catalog, connection, row, titles), reference=row[9], outcome=row[10], detail=row[11], todo=row[12]
        )
        for row in rows
    ]


def _debt(catalog: Catalog, connection: Connection, rows: list[tuple[Any, ...]]) -> list[Debt]:
    titles: dict[int, str] = {}
    return [Debt(**_common(catalog, connection, row, titles), detail=row[9]) for row in rows]


def _page(
    catalog: Catalog, connection: Connection, table: Table, given: DebtFilter, count: bool = True
) -> tuple[list[Any], int, int | None, int]:
    scope = Scope(catalog, given).add(_OWN).during(given, "p.at", "p.at")
    if given.session is not None:
        scope.add("s.id = ?", given.session)
    for column in ("kind", "outcome"):
        if value := getattr(given, column, None):
            scope.add(f"p.{column} = ?", value)
    joined = f"FROM {table} p JOIN sessions s USING (rid)"
    order = (
        "p.number DESC, s.place, p.position"
        if scope.one_ledger(connection)
        else "p.at DESC, s.id, p.link DESC, p.kind, p.text"
    )
    query = f"SELECT {_COLUMNS[table]} {joined} WHERE {scope} ORDER BY {order} LIMIT ? OFFSET ?"
    rows = connection.execute(query, (*scope.values, given.limit, given.offset)).fetchall()
    if not count:
        return rows, len(rows), None, 0
    total, unfiltered = (
        connection.execute(f"SELECT count(*) {joined} WHERE {each}", each.values).fetchone()[0]
        for each in (scope, Scope(catalog, Filter()).add(_OWN))
    )
    end = given.offset + len(rows)
    return rows, total, end if end < total else None, unfiltered - total


def check_kind(catalog: Catalog, table: Table, kind: str | None) -> None:
    """A ledger may invent kinds, so one is wrong only if it is neither ours nor in any record."""
    known = DEBT_KINDS if table == "debt" else EVIDENCE_KINDS
    if kind is not None and kind not in known:
        with catalog.database.read() as connection:
            if not connection.execute(f"SELECT 1 FROM {table} WHERE kind = ? LIMIT 1", (kind,)).fetchone():
                raise BadInput(f"kind: expected one of {', '.join(known)}; given {kind!r}")


def evidence(catalog: Catalog, given: EvidenceFilter, count: bool = True) -> EvidenceList:
    with catalog.database.read() as connection:
        rows, total, following, hidden = _page(catalog, connection, "evidence", given, count)
        return EvidenceList(_evidence(catalog, connection, rows), total, following, hidden)


def debt(catalog: Catalog, given: DebtFilter) -> DebtList:
    with catalog.database.read() as connection:
        rows, total, following, hidden = _page(catalog, connection, "debt", given)
        return DebtList(_debt(catalog, connection, rows), total, following, hidden)


def _of(connection: Connection, table: Table, rid: int) -> list[tuple[Any, ...]]:
    query = (
        f"SELECT {_COLUMNS[table]} FROM {table} p JOIN sessions s USING (rid) WHERE rid = ? AND {_OWN} ORDER BY p.link"
    )
    return connection.execute(query, (rid,)).fetchall()


def evidence_of(catalog: Catalog, connection: Connection, rid: int) -> list[Evidence]:
    return _evidence(catalog, connection, _of(connection, "evidence", rid))


def debt_of(catalog: Catalog, connection: Connection, rid: int) -> list[Debt]:
    return _debt(catalog, connection, _of(connection, "debt", rid))


def debt_by_kind(catalog: Catalog, source: str | None) -> DebtBlock:
    scope = Scope(catalog, Filter(source=source)).add(_OWN)
    has_ledger = any(indexer.source.ledger for indexer in scope.indexers)
    kinds = {(kind, True): DebtKind(kind, 0, [], "recorded") for kind in RECORDED_DEBT if has_ledger}
    query = f"""SELECT p.kind, p.recorded, s.id, count(*) FROM debt p JOIN sessions s USING (rid) WHERE {scope}
        GROUP BY p.rid, p.kind, p.recorded
        ORDER BY p.recorded DESC, iif(p.recorded, s.source, 0), iif(p.recorded, s.place, -s.last_at),
        s.id, min(p.position)"""
    with catalog.database.read() as connection:
        for kind, recorded, session, count in connection.execute(query):
            entry = kinds.setdefault((kind, recorded), DebtKind(kind, 0, [], "recorded" if recorded else "derived"))
            entry.count += count
            entry.sessions.append(session.removeprefix(FOREIGN))
    for entry in kinds.values():
        entry.sessions = list(dict.fromkeys(entry.sessions))
    recorded_kinds = [entry for entry in kinds.values() if entry.origin == "recorded"]
    listed = recorded_kinds + [kinds[kind, False] for kind in DERIVED_DEBT if (kind, False) in kinds]
    return DebtBlock(None, sum(entry.count for entry in listed), listed)
