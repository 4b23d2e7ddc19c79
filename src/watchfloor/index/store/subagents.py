"""The stored work of a session's subagents, which both its debt and its claims are judged with."""

from math import inf
from sqlite3 import Connection

import msgspec

from watchfloor.rules.session.moments import NEVER
from watchfloor.rules.session.work import Work
from watchfloor.rules.verdicts.claims import LATEST_SUBAGENTS, Subagent

decode_work = msgspec.msgpack.Decoder(Work).decode

_SUBAGENTS = """
    SELECT started_at, id, last_at, work
    FROM folds JOIN (
        SELECT * FROM sessions
        WHERE parent = :parent AND source = :source AND started_at > :since AND started_at <= :until
        UNION ALL
        SELECT * FROM (
            SELECT * FROM sessions
            WHERE parent = :parent AND source = :source AND started_at <= :since
            ORDER BY started_at DESC, id
            LIMIT :latest
        )
    ) USING (rid)
"""


def subagents_of(
    connection: Connection, source: int, parent: str, *, since: float = inf, until: float = inf
) -> list[Subagent]:
    """The subagents that bear on any moment between two times, oldest first. Without times, on the present.

    They are those that started between the times, and the latest few from before.
    """
    values = {"parent": parent, "source": source, "since": since, "until": until, "latest": LATEST_SUBAGENTS}
    return [
        Subagent(id, started_at, last_at, decode_work(work))
        for started_at, id, last_at, work in sorted(connection.execute(_SUBAGENTS, values))
        if work
    ]


def has_delegated(connection: Connection, source: int, id: str) -> bool:
    """Whether a session's own record shows that it started a subagent."""
    query = "SELECT work FROM sessions JOIN folds USING (rid) WHERE id = ? AND +source = ? AND work NOT NULL"
    return any(decode_work(work).last_delegation != NEVER for (work,) in connection.execute(query, (id, source)))
