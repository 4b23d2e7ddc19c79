"""A snapshot's debt, added up by kind."""

from watchfloor.index.query.held import LiveStates, is_owed_sql
from watchfloor.index.query.scope import Scope
from watchfloor.index.query.superseded import superseded
from watchfloor.index.store.sql import number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import DebtBlock, DebtKind
from watchfloor.model.events import FOREIGN
from watchfloor.model.evidence import RECORDED_DEBT, Origin
from watchfloor.model.filters import Filter
from watchfloor.rules.verdicts.debt import DERIVED_DEBT

# The sessions of recorded debt come in their ledger's order, and those of derived debt newest first.
_BY_SESSION_AND_KIND = """
    SELECT item.kind, item.recorded, s.id, count(*), sum(item.rowid IN ({moot}))
    FROM debt item JOIN sessions s USING (rid)
    WHERE {scope}
    GROUP BY item.rid, item.kind, item.recorded
    ORDER BY item.recorded DESC,
        iif(item.recorded, s.source, 0),
        iif(item.recorded, s.first_locator, -s.last_at),
        s.id,
        min(item.position)
"""


def debt_by_kind(catalog: Catalog, source: str | None, live: LiveStates) -> DebtBlock:
    """How much is owed of each kind, and by which sessions. The recorded kinds come before the derived ones.

    Where a ledger is read, each kind that it is known to record is listed even if nothing is owed of it.
    """
    scope = Scope(catalog, Filter(source=source)).add(is_owed_sql(live))
    recorded: dict[str, DebtKind] = {}
    derived: dict[str, DebtKind] = {}
    if any(indexer.source.ledger for indexer in scope.indexers):
        recorded = {kind: _nothing_owed(kind, "recorded") for kind in RECORDED_DEBT}

    with catalog.database.read() as connection:
        query = _BY_SESSION_AND_KIND.format(scope=scope, moot=number_list(superseded(catalog, connection, scope)))
        for kind, is_recorded, session, count, moot in connection.execute(query):
            if is_recorded:
                entry = recorded.setdefault(kind, _nothing_owed(kind, "recorded"))
            else:
                entry = derived.setdefault(kind, _nothing_owed(kind, "derived"))
            _add(entry, session.removeprefix(FOREIGN), count, moot)

    kinds = list(recorded.values())
    kinds += [derived[kind] for kind in DERIVED_DEBT if kind in derived]
    for entry in kinds:
        # Two sources may each have a session of one id.
        entry.sessions = list(dict.fromkeys(entry.sessions))
        entry.open_sessions = list(dict.fromkeys(entry.open_sessions))
    total = sum(entry.count for entry in kinds)
    return DebtBlock(total=total, kinds=kinds, superseded=sum(entry.superseded for entry in kinds))


def _add(entry: DebtKind, session: str, count: int, moot: int) -> None:
    entry.count += count
    entry.superseded += moot
    entry.sessions.append(session)
    if count > moot:
        entry.open_sessions.append(session)


def _nothing_owed(kind: str, origin: Origin) -> DebtKind:
    return DebtKind(kind=kind, count=0, sessions=[], origin=origin)
