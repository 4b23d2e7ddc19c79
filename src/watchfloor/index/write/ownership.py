"""Forks and resumes copy history. One rule, which uses only the records, says whose it is.

Of two sessions that hold the same replies, the original is the one whose copy is not marked as a copy; else the
one where they have the earlier times; else the one that went on first (or not at all). The other's own history
starts at its next prompt or reply. Since nothing here depends on which file was read first, neither do the counts.
"""

from collections.abc import Iterable
from math import inf

from watchfloor.index.store.database import POSITION, SHIFT, Connection, span
from watchfloor.index.write.folding import decode_summary

_NEW_REPLY = """SELECT id FROM replies r WHERE id BETWEEN ?1 AND ?2
    AND NOT EXISTS (SELECT 1 FROM replies WHERE key = r.key AND id BETWEEN ?3 AND ?1 - 1) ORDER BY id LIMIT 1"""


def add_overlaps(connection: Connection, shared: Iterable[tuple[int, int]]) -> None:
    """Each pair holds the ids under which two sessions first have one reply."""
    connection.executemany(
        "INSERT INTO overlaps VALUES (?1, ?2, ?3, ?3)"
        " ON CONFLICT (a, b) DO UPDATE SET first = min(first, ?3), last = max(last, ?3)",
        [(a >> SHIFT, b >> SHIFT, a & POSITION) for pair in shared for a, b in (pair, pair[::-1])],
    )


def _partners(connection: Connection, rid: int) -> set[int]:
    return {other for (other,) in connection.execute("SELECT b FROM overlaps WHERE a = ?", (rid,))}


def drop_overlaps(connection: Connection, rid: int) -> set[int]:
    partners = _partners(connection, rid)
    pairs = [pair for other in partners for pair in ((rid, other), (other, rid))]
    connection.executemany("DELETE FROM overlaps WHERE a = ? AND b = ?", pairs)
    return partners


def recompute_overlaps(connection: Connection, rid: int) -> set[int]:
    """After replies were taken back."""
    if partners := drop_overlaps(connection, rid):
        query = f"""SELECT min(own.id), min(other.id) FROM replies own JOIN replies other USING (key)
            WHERE own.id BETWEEN ?1 AND ?2 AND other.id NOT BETWEEN ?1 AND ?2 GROUP BY key, other.id >> {SHIFT}"""
        add_overlaps(connection, connection.execute(query, span(rid)).fetchall())
    return partners


def settle(connection: Connection, rids: set[int]) -> set[int]:
    """Set where own history starts, for these sessions and all that share replies with them. Gives those changed."""
    changed = set()
    for rid in rids.union(*(_partners(connection, rid) for rid in rids)):
        row = connection.execute("SELECT copied, first_own_position FROM sessions WHERE rid = ?", (rid,)).fetchone()
        if row is None:
            continue
        inherited, before = row
        for other in _partners(connection, rid):
            (mine, last), (theirs, _) = _rank(connection, rid, other), _rank(connection, other, rid)
            if mine > theirs:
                inherited = max(inherited, last)
        first_own_position = _next_own(connection, rid, inherited) if inherited else 0
        if first_own_position != before or first_own_position == POSITION:
            _recount(connection, rid, first_own_position)
            changed.add(rid)
        elif first_own_position:
            _goal(connection, rid, first_own_position)
    return changed


def _rank(connection: Connection, rid: int, other: int) -> tuple[tuple[bool, float, float, str], int]:
    query = "SELECT first, last, copied, id FROM overlaps JOIN sessions ON rid = a WHERE a = ? AND b = ?"
    first, last, copied, id = connection.execute(query, (rid, other)).fetchone()
    (shared_at,) = connection.execute("SELECT at FROM replies WHERE id = ?", ((rid << SHIFT) + first,)).fetchone()
    own = span(rid, _next_own(connection, rid, last) - 1)
    went_on = connection.execute("SELECT at FROM events WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 1", own).fetchone()
    return (copied >= last, shared_at or inf, went_on[0] or inf if went_on else -inf, id), last


def _next_own(connection: Connection, rid: int, inherited: int) -> int:
    after = span(rid, inherited)
    reply = connection.execute(_NEW_REPLY, (*after, rid << SHIFT)).fetchone()
    query = "SELECT id FROM events WHERE id BETWEEN ? AND ? AND kind = 'prompt' ORDER BY id LIMIT 1"
    found = connection.execute(query, (after[0], reply[0] if reply else after[1])).fetchone() or reply
    return int(found[0] & POSITION) if found else POSITION


def _recount(connection: Connection, rid: int, first_own_position: int) -> None:
    own = span(rid, first_own_position - 1)
    tokens = connection.execute(
        """SELECT count(*), total(fresh), total(out), total(cache_read), total(cache_write)
        FROM replies WHERE id BETWEEN ? AND ? AND model IS NOT NULL""",
        own,
    ).fetchone()
    query = "SELECT count(*) FROM events WHERE id BETWEEN ? AND ? AND kind = 'call'"
    (calls,) = connection.execute(query, (rid << SHIFT, own[0] - 1)).fetchone()
    first = connection.execute("SELECT at FROM events WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 1", own).fetchone()
    summary = decode_summary(connection.execute("SELECT summary FROM summaries WHERE rid = ?", (rid,)).fetchone()[0])
    connection.execute(
        """UPDATE sessions SET replies = ?, fresh = ?, out = ?, cache_read = ?, cache_write = ?, first_own_position = ?,
        inherited_calls = ?, tool_calls = ?, started_at = ?, version = random() WHERE rid = ?""",
        (
            *tokens,
            first_own_position,
            calls,
            summary.tool_calls - calls,
            first[0] if first and first_own_position else summary.started_at,
            rid,
        ),
    )
    _goal(connection, rid, first_own_position)


def _goal(connection: Connection, rid: int, first_own_position: int) -> None:
    query = "SELECT text FROM events WHERE id BETWEEN ? AND ? AND kind = 'prompt' ORDER BY id LIMIT 1"
    prompt = connection.execute(query, span(rid, first_own_position - 1)).fetchone() if first_own_position else (None,)
    connection.execute("UPDATE summaries SET goal = ? WHERE rid = ?", (prompt[0] if prompt else "", rid))
