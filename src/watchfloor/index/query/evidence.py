"""Evidence and debt. Their tables have the same shape, and queries call either one `item`."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Literal

from msgspec import Struct

from watchfloor.index.query.scope import Scope
from watchfloor.index.query.sessions import title_of
from watchfloor.index.store.sql import exists, fetch_all, fetch_value
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import DebtBlock, DebtKind, DebtList, EvidenceList
from watchfloor.model.clock import iso
from watchfloor.model.errors import UnknownValue
from watchfloor.model.events import FOREIGN
from watchfloor.model.evidence import EVIDENCE_KINDS, RECORDED_DEBT, Debt, Evidence, Origin, Outcome
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter
from watchfloor.rules.verdicts.debt import DEBT_KINDS, DERIVED_DEBT

Table = Literal["evidence", "debt"]

_IS_OWN = "item.link >= s.first_own_position"
"""What a fork has inherited is listed under the original only."""
_NEWEST_FIRST = "item.at DESC, s.id, item.link DESC, item.kind, item.text"
_LEDGER_ORDER = "item.number DESC, s.first_locator, item.position"


class _Item(Struct, gc=False):
    """A row of either table, with what is shown of its session."""

    rid: int
    source: int
    session_id: str
    project: str | None
    link: int
    number: int | None
    at: float | None
    kind: str
    recorded: bool
    text: str
    # These three are None for debt.
    outcome: Outcome | None
    detail: str | None
    todo: str | None

    @property
    def seq(self) -> int:
        return self.link if self.number is None else self.number


_SHARED_COLUMNS = """
    item.rid, s.source, s.id AS session_id, s.project,
    item.link, item.number, item.at, item.kind, item.recorded, item.text
"""
_COLUMNS: dict[Table, str] = {
    "evidence": f"{_SHARED_COLUMNS}, item.outcome, item.detail, item.todo",
    "debt": f"{_SHARED_COLUMNS}, NULL AS outcome, NULL AS detail, NULL AS todo",
}


class _Counts(Struct):
    """What a list says beside its rows."""

    total: int
    next: int | None
    hidden: int


def evidence(catalog: Catalog, given: EvidenceFilter, count: bool = True) -> EvidenceList:
    """One page, newest first. Without `count` it is quicker, and says nothing of what lies beyond the page."""
    scope = _scope(catalog, given)
    if given.outcome:
        scope.add("item.outcome = ?", given.outcome)
    with catalog.database.read() as connection:
        rows = _as_evidence(catalog, connection, _page(connection, "evidence", scope, given))
        if not count:
            return EvidenceList(rows=rows, total=len(rows), next=None)
        counts = _counts(catalog, connection, "evidence", scope, page_end=given.offset + len(rows))
    return EvidenceList(rows=rows, total=counts.total, next=counts.next, hidden=counts.hidden)


def debt(catalog: Catalog, given: DebtFilter) -> DebtList:
    """One page, newest first."""
    scope = _scope(catalog, given)
    with catalog.database.read() as connection:
        rows = _as_debt(catalog, connection, _page(connection, "debt", scope, given))
        counts = _counts(catalog, connection, "debt", scope, page_end=given.offset + len(rows))
    return DebtList(rows=rows, total=counts.total, next=counts.next, hidden=counts.hidden)


def evidence_of(catalog: Catalog, connection: Connection, rid: int) -> list[Evidence]:
    """All of one session's evidence, in the order of its timeline."""
    return _as_evidence(catalog, connection, _of_session(connection, "evidence", rid))


def debt_of(catalog: Catalog, connection: Connection, rid: int) -> list[Debt]:
    """All of one session's debt, in the order of its timeline."""
    return _as_debt(catalog, connection, _of_session(connection, "debt", rid))


def check_kind(catalog: Catalog, table: Table, kind: str | None) -> None:
    """Raise UnknownValue for a kind that is neither ours nor in any record. A ledger may invent its own."""
    known = DEBT_KINDS if table == "debt" else EVIDENCE_KINDS
    if kind is None or kind in known:
        return
    with catalog.database.read() as connection:
        recorded = exists(connection, f"SELECT 1 FROM {table} WHERE kind = ? LIMIT 1", (kind,))
    if not recorded:
        raise UnknownValue(f"kind: expected one of {', '.join(known)}; given {kind!r}", table, kind)


def debt_by_kind(catalog: Catalog, source: str | None) -> DebtBlock:
    """How much is owed of each kind, and by which sessions. The recorded kinds come before the derived ones.

    Where a ledger is read, each kind that it is known to record is listed even if nothing is owed of it.
    """
    scope = Scope(catalog, Filter(source=source)).add(_IS_OWN)
    recorded: dict[str, DebtKind] = {}
    derived: dict[str, DebtKind] = {}
    if any(indexer.source.ledger for indexer in scope.indexers):
        recorded = {kind: _nothing_owed(kind, "recorded") for kind in RECORDED_DEBT}

    # The sessions of recorded debt come in their ledger's order, and those of derived debt newest first.
    query = f"""
        SELECT item.kind, item.recorded, s.id, count(*)
        FROM debt item JOIN sessions s USING (rid)
        WHERE {scope}
        GROUP BY item.rid, item.kind, item.recorded
        ORDER BY item.recorded DESC,
            iif(item.recorded, s.source, 0),
            iif(item.recorded, s.first_locator, -s.last_at),
            s.id,
            min(item.position)
    """
    with catalog.database.read() as connection:
        for kind, is_recorded, session, count in connection.execute(query):
            entries = recorded if is_recorded else derived
            entry = entries.setdefault(kind, _nothing_owed(kind, _origin(is_recorded)))
            entry.count += count
            entry.sessions.append(session.removeprefix(FOREIGN))

    kinds = list(recorded.values())
    kinds += [derived[kind] for kind in DERIVED_DEBT if kind in derived]
    for entry in kinds:
        entry.sessions = list(dict.fromkeys(entry.sessions))  # Two sources may each have a session of one id.
    return DebtBlock(total=sum(entry.count for entry in kinds), kinds=kinds)


def _nothing_owed(kind: str, origin: Origin) -> DebtKind:
    return DebtKind(kind=kind, count=0, sessions=[], origin=origin)


def _origin(recorded: bool) -> Origin:
    return "recorded" if recorded else "derived"


def _scope(catalog: Catalog, given: DebtFilter) -> Scope:
    scope = Scope(catalog, given).add(_IS_OWN).during(given, "item.at", "item.at")
    if given.session is not None:
        scope.add("s.id = ?", given.session)
    if given.kind:
        scope.add("item.kind = ?", given.kind)
    return scope


def _page(connection: Connection, table: Table, scope: Scope, given: DebtFilter) -> list[_Item]:
    order = _LEDGER_ORDER if scope.one_ledger(connection) else _NEWEST_FIRST
    query = f"""
        SELECT {_COLUMNS[table]}
        FROM {table} item JOIN sessions s USING (rid)
        WHERE {scope}
        ORDER BY {order}
        LIMIT ? OFFSET ?
    """
    return fetch_all(connection, _Item, query, (*scope.values, given.limit, given.offset))


def _of_session(connection: Connection, table: Table, rid: int) -> list[_Item]:
    query = f"""
        SELECT {_COLUMNS[table]}
        FROM {table} item JOIN sessions s USING (rid)
        WHERE rid = ? AND {_IS_OWN}
        ORDER BY item.link
    """
    return fetch_all(connection, _Item, query, (rid,))


def _counts(catalog: Catalog, connection: Connection, table: Table, scope: Scope, *, page_end: int) -> _Counts:
    total = _count(connection, table, scope)
    unfiltered = _count(connection, table, Scope(catalog, Filter()).add(_IS_OWN))
    return _Counts(total=total, next=page_end if page_end < total else None, hidden=unfiltered - total)


def _count(connection: Connection, table: Table, scope: Scope) -> int:
    query = f"SELECT count(*) FROM {table} item JOIN sessions s USING (rid) WHERE {scope}"
    return int(fetch_value(connection, query, scope.values))


def _titles(connection: Connection, items: Sequence[_Item]) -> dict[int, str]:
    """The titles of their sessions, by rid."""
    return {rid: title_of(connection, rid) for rid in {item.rid for item in items}}


def _as_evidence(catalog: Catalog, connection: Connection, items: Sequence[_Item]) -> list[Evidence]:
    titles = _titles(connection, items)
    return [
        Evidence(
            seq=item.seq,
            position=item.link,
            when=iso(item.at),
            kind=item.kind,
            origin=_origin(item.recorded),
            reference=item.text,
            outcome=item.outcome,
            detail=item.detail,
            todo=item.todo,
            session=item.session_id.removeprefix(FOREIGN),
            source=catalog.indexers[item.source].source.kind,
            title=titles[item.rid],
            project=item.project,
        )
        for item in items
    ]


def _as_debt(catalog: Catalog, connection: Connection, items: Sequence[_Item]) -> list[Debt]:
    titles = _titles(connection, items)
    return [
        Debt(
            seq=item.seq,
            position=item.link,
            when=iso(item.at),
            kind=item.kind,
            origin=_origin(item.recorded),
            detail=item.text,
            session=item.session_id.removeprefix(FOREIGN),
            source=catalog.indexers[item.source].source.kind,
            title=titles[item.rid],
            project=item.project,
        )
        for item in items
    ]
