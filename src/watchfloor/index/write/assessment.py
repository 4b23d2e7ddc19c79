"""Keeping derived debt and closure up to date.

A subagent's test run can settle its parent's edits. So a session that the user started is assessed together with its
subagents, whenever any of them changes, and all that they owe is stored under that session.

A record that leaves a turn open does not say whether the agent is at work or has died. Such a session is assessed
both ways, and a read chooses by the live scene.
"""

from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.store.blobs import decode_summary, encode
from watchfloor.index.store.sql import columns, fetch_optional
from watchfloor.index.store.subagents import decode_work, subagents_of
from watchfloor.index.write.inserts import insert_debt
from watchfloor.rules.verdicts.debt import assess


class _Assessed(Struct):
    id: str
    source: int
    first_own_position: int
    summary: bytes
    work: bytes


# A ledger has no `work`: it states its debt itself.
_ASSESSED = f"""
    SELECT {columns(_Assessed)}
    FROM sessions JOIN summaries USING (rid) JOIN folds USING (rid)
    WHERE rid = ? AND NOT subagent AND work IS NOT NULL
"""


def parents_of(connection: Connection, rid: int) -> set[int]:
    """The session that started this one. It is empty for one that the user started, or whose parent is not indexed."""
    # The plus makes SQLite find the parent by its id, and not among all the sessions of the source.
    query = """
        SELECT parent.rid
        FROM sessions child JOIN sessions parent ON parent.id = child.parent AND +parent.source = child.source
        WHERE child.rid = ?
    """
    return {parent for (parent,) in connection.execute(query, (rid,))}


def reassess(connection: Connection, rids: set[int]) -> None:
    """Derive debt and closure again for these sessions or, where they are subagents, for their parents."""
    concerned = set()
    for rid in rids:
        concerned |= parents_of(connection, rid) or {rid}
    for rid in concerned:
        session = fetch_optional(connection, _Assessed, _ASSESSED, (rid,))
        if session is not None:
            _reassess_one(connection, rid, session)


def _reassess_one(connection: Connection, rid: int, session: _Assessed) -> None:
    summary = decode_summary(session.summary)
    subagents = subagents_of(connection, session.source, session.id)
    work = decode_work(session.work)
    connection.execute("DELETE FROM debt WHERE rid = ? AND NOT recorded", (rid,))

    held_debt, closure = assess(summary, work, subagents, session.first_own_position)
    if summary.in_mid_turn:
        debt, closure = assess(summary, work, subagents, session.first_own_position, died=True)
        insert_debt(connection, rid, held_debt, if_held=True)
        insert_debt(connection, rid, debt, if_held=False)
    else:
        debt = held_debt
        insert_debt(connection, rid, debt)

    query = """
        UPDATE sessions SET debt = recorded_debt + ?, held_debt = recorded_debt + ?, version = random() WHERE rid = ?
    """
    connection.execute(query, (len(debt), len(held_debt), rid))
    connection.execute("UPDATE summaries SET closure = ? WHERE rid = ?", (encode(closure) if closure else None, rid))
