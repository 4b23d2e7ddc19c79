"""Evidence and debt. Their tables have the same shape, and queries call either one `item`."""

from collections.abc import Iterable, Mapping, Sequence
from sqlite3 import Connection
from typing import Literal

from msgspec import Struct

from watchfloor.index.query.held import IS_OWN, LiveStates, debt_scope, is_owed_sql
from watchfloor.index.query.scope import Scope
from watchfloor.index.query.sessions import title_of
from watchfloor.index.query.superseded import Superseded, superseded
from watchfloor.index.store.ids import row_id
from watchfloor.index.store.sql import exists, fetch_all, fetch_value, number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import DebtList, EvidenceList
from watchfloor.model.clock import iso
from watchfloor.model.errors import UnknownValue
from watchfloor.model.events import FOREIGN
from watchfloor.model.evidence import EVIDENCE_KINDS, Debt, Evidence, Origin, Outcome
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter, ItemFilter

Table = Literal["evidence", "debt"]

_NEWEST_FIRST = "item.at DESC, s.id, item.link DESC, item.kind, item.text"
_LEDGER_ORDER = "item.number DESC, s.first_locator, item.position"


class _Item(Struct, gc=False):
    """A row of either table, with what is shown of its session."""

    id: int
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
    item.rowid AS id, item.rid, s.source, s.id AS session_id, s.project,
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


def evidence(catalog: Catalog, given: EvidenceFilter, live: LiveStates, count: bool = True) -> EvidenceList:
    """One page, newest first. Without `count` it is quicker, and says nothing of what lies beyond the page."""
    scope = _scope(catalog, given).add(IS_OWN)
    if given.outcome:
        scope.add("item.outcome = ?", given.outcome)
    with catalog.database.read() as connection:
        rows = _as_evidence(catalog, connection, _page(connection, "evidence", scope, given), live)
        if not count:
            return EvidenceList(rows=rows, total=len(rows), next=None)
        everything = Scope(catalog, Filter()).add(IS_OWN)
        counts = _counts(connection, "evidence", scope, everything, page_end=given.offset + len(rows))
    return EvidenceList(rows=rows, total=counts.total, next=counts.next, hidden=counts.hidden)


def debt(catalog: Catalog, given: DebtFilter, live: LiveStates) -> DebtList:
    """One page, newest first."""
    scope = _scope(catalog, given).add(is_owed_sql(live))
    with catalog.database.read() as connection:
        moot = superseded(catalog, connection, scope)
        if given.superseded is not None:
            scope.add(f"(item.rowid IN ({number_list(moot)})) = ?", given.superseded)
        rows = _as_debt(catalog, connection, _page(connection, "debt", scope, given), moot)
        everything = Scope(catalog, Filter()).add(is_owed_sql(live))
        counts = _counts(connection, "debt", scope, everything, page_end=given.offset + len(rows))
    return DebtList(rows=rows, total=counts.total, next=counts.next, hidden=counts.hidden, superseded=len(moot))


def evidence_of(catalog: Catalog, connection: Connection, rid: int, live: LiveStates) -> list[Evidence]:
    """All of one session's evidence, in the order of its timeline."""
    scope = Scope(catalog, Filter()).add("s.rid = ?", rid).add(IS_OWN)
    return _as_evidence(catalog, connection, _in_timeline_order(connection, "evidence", scope), live)


def debt_of(catalog: Catalog, connection: Connection, rid: int, live: LiveStates) -> list[Debt]:
    """All of one session's debt, in the order of its timeline."""
    scope = debt_scope(catalog, [rid], live)
    items = _in_timeline_order(connection, "debt", scope)
    return _as_debt(catalog, connection, items, superseded(catalog, connection, scope))


def owed_rows(catalog: Catalog, connection: Connection, rids: Iterable[int], live: LiveStates) -> set[int]:
    """The ids of the timeline rows that these sessions' derived debt links to, unless it is superseded."""
    scope = debt_scope(catalog, rids, live).add("NOT item.recorded")
    moot = superseded(catalog, connection, scope)
    query = f"SELECT item.rowid, rid, item.link FROM debt item JOIN sessions s USING (rid) WHERE {scope}"
    return {row_id(rid, link) for id, rid, link in connection.execute(query, scope.values) if id not in moot}


def check_kind(catalog: Catalog, table: Table, kind: str | None) -> None:
    """Raise UnknownValue for a kind that is neither ours nor in any record. A ledger may invent its own."""
    from watchfloor.rules.verdicts.debt import DEBT_KINDS  # It brings the rules with it.

    known = DEBT_KINDS if table == "debt" else EVIDENCE_KINDS
    if kind is None or kind in known:
        return
    with catalog.database.read() as connection:
        recorded = exists(connection, f"SELECT 1 FROM {table} WHERE kind = ? LIMIT 1", (kind,))
    if not recorded:
        raise UnknownValue(f"kind: expected one of {', '.join(known)}; given {kind!r}", table, kind)


def _origin(recorded: bool) -> Origin:
    return "recorded" if recorded else "derived"


def _scope(catalog: Catalog, given: ItemFilter) -> Scope:
    scope = Scope(catalog, given).during(given, "item.at", "item.at")
    if given.session is not None:
        # An item of a ledger's other stream, such as `order:1001`, names that stream as its session.
        scope.add("s.id IN (?, ?)", given.session, FOREIGN + given.session)
    if given.kind:
        scope.add("item.kind = ?", given.kind)
    return scope


def _page(connection: Connection, table: Table, scope: Scope, given: ItemFilter) -> list[_Item]:
    order = _LEDGER_ORDER if scope.one_ledger(connection) else _NEWEST_FIRST
    query = f"""
        SELECT {_COLUMNS[table]}
        FROM {table} item JOIN sessions s USING (rid)
        WHERE {scope}
        ORDER BY {order}
        LIMIT ? OFFSET ?
    """
    return fetch_all(connection, _Item, query, (*scope.values, given.limit, given.offset))


def _in_timeline_order(connection: Connection, table: Table, scope: Scope) -> list[_Item]:
    query = f"""
        SELECT {_COLUMNS[table]}
        FROM {table} item JOIN sessions s USING (rid)
        WHERE {scope}
        ORDER BY item.link
    """
    return fetch_all(connection, _Item, query, scope.values)


def _counts(connection: Connection, table: Table, scope: Scope, everything: Scope, *, page_end: int) -> _Counts:
    total = _count(connection, table, scope)
    unfiltered = _count(connection, table, everything)
    return _Counts(total=total, next=page_end if page_end < total else None, hidden=unfiltered - total)


def _count(connection: Connection, table: Table, scope: Scope) -> int:
    query = f"SELECT count(*) FROM {table} item JOIN sessions s USING (rid) WHERE {scope}"
    return int(fetch_value(connection, query, scope.values))


def _titles(connection: Connection, items: Sequence[_Item]) -> dict[int, str]:
    """The titles of their sessions, by rid."""
    return {rid: title_of(connection, rid) for rid in {item.rid for item in items}}


def _as_evidence(catalog: Catalog, connection: Connection, items: Sequence[_Item], live: LiveStates) -> list[Evidence]:
    titles = _titles(connection, items)
    owed = owed_rows(catalog, connection, {item.rid for item in items if item.outcome == "failed"}, live)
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
            owed=item.outcome == "failed" and row_id(item.rid, item.link) in owed,
            session=item.session_id.removeprefix(FOREIGN),
            source=catalog.indexers[item.source].source.kind,
            title=titles[item.rid],
            project=item.project,
        )
        for item in items
    ]


def _as_debt(
    catalog: Catalog, connection: Connection, items: Sequence[_Item], moot: Mapping[int, Superseded]
) -> list[Debt]:
    titles = _titles(connection, items)
    rows = []
    for item in items:
        row = Debt(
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
        if later := moot.get(item.id):
            row.superseded_by = later.by
            row.superseding_run = later.run
        rows.append(row)
    return rows
