"""Derived debt and closure, kept for each session that the user started, over its own and its subagents' work."""

from collections.abc import Sequence
from math import inf

import msgspec

from watchfloor.index.store.database import Connection, insert
from watchfloor.index.write.folding import decode_summary, encode
from watchfloor.rules.session.rows import DebtRow, EvidenceRow
from watchfloor.rules.session.work import Work
from watchfloor.rules.verdicts.claims import LATEST_SUBAGENTS, Subagent
from watchfloor.rules.verdicts.debt import assess

_decode_work = msgspec.msgpack.Decoder(Work).decode


def insert_evidence(connection: Connection, rid: int, rows: Sequence[EvidenceRow]) -> None:
    insert(connection, "evidence", "?1, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?", rid, list(map(msgspec.structs.astuple, rows)))


def insert_debt(connection: Connection, rid: int, rows: Sequence[DebtRow]) -> None:
    insert(connection, "debt", "?1, ?, ?, ?, ?, ?, ?, ?", rid, list(map(msgspec.structs.astuple, rows)))


def subagents(
    connection: Connection, source: int, parent: str, first: float = inf, last: float = inf
) -> list[Subagent]:
    """The subagents that bear on any moment from `first` to `last`, oldest first."""
    query = """SELECT started_at, id, last_at, work FROM folds JOIN (
        SELECT * FROM sessions WHERE parent = ?1 AND source = ?2 AND started_at > ?3 AND started_at <= ?4 UNION ALL
        SELECT * FROM (SELECT * FROM sessions WHERE parent = ?1 AND source = ?2 AND started_at <= ?3
            ORDER BY started_at DESC, id LIMIT ?5)) USING (rid)"""
    rows = sorted(connection.execute(query, (parent, source, first, last, LATEST_SUBAGENTS)))
    return [Subagent(id, started_at, last_at, _decode_work(work)) for started_at, id, last_at, work in rows if work]


def assess_family(connection: Connection, rids: set[int]) -> None:
    heads = set()
    for rid in rids:
        query = """SELECT s.parent, p.rid FROM sessions s LEFT JOIN sessions p ON p.id = s.parent
        AND +p.source = s.source
            WHERE s.rid = ?"""
        heads |= {head if parent else rid for parent, head in connection.execute(query, (rid,))}
    for rid in heads - {None}:
        query = """SELECT id, source, first_own_position, summary, work FROM sessions JOIN summaries USING (rid)
            JOIN folds USING (rid) WHERE rid = ? AND parent IS NULL AND work IS NOT NULL"""
        for id, source, first_own_position, summary, work in connection.execute(query, (rid,)).fetchall():
            family = subagents(connection, source, id)
            debt, closure = assess(decode_summary(summary), _decode_work(work), family, first_own_position)
            connection.execute("DELETE FROM debt WHERE rid = ? AND NOT recorded", (rid,))
            insert_debt(connection, rid, debt)
            query = "UPDATE sessions SET debt = recorded_debt + ?, version = random() WHERE rid = ?"
            connection.execute(query, (len(debt), rid))
            connection.execute("UPDATE summaries SET closure = ? WHERE rid = ?", (closure and encode(closure), rid))
