"""Storing what the folds put out, inside the caller's transaction."""

from collections.abc import Iterable
from hashlib import blake2b
from random import getrandbits
from typing import Any

import msgspec
from msgspec.structs import astuple

from watchfloor.index.store.database import POSITION, SHIFT, Connection, insert, span
from watchfloor.index.write import ownership
from watchfloor.index.write.assessment import assess_family, insert_debt, insert_evidence
from watchfloor.index.write.folding import Update, encode
from watchfloor.rules.session.fold import Fold
from watchfloor.rules.session.rows import ABSENT, Reply
from watchfloor.rules.session.summary import project, resting_state

ReplyRow = tuple[int, int | None, float | None, str | None, int, int, int, int, int]
_LARGEST = 2**63 - 1
_EVENT = "?1 + ?, ?, {0}, ?, ?, ?1 + {0}, {0}, {0}, {0}".format(f"nullif(?, {ABSENT})")


def write(
    connection: Connection, source: int, kind: str, feed: int, updates: dict[str, Update], rids: dict[str, int]
) -> None:
    touched: set[int] = set()
    for session, update in updates.items():
        query = "SELECT rid, settled, first_own_position, tail FROM sessions WHERE feed = ? AND id = ?"
        row = connection.execute(query, (feed, session)).fetchone()
        if row:
            rid, settled, first_own_position, had_tail = row
            touched |= _take_back(connection, rid, settled, first_own_position, had_tail)
        if not update.known and not update.tail:
            touched |= remove(connection, row[0]) if row else set()
            continue
        if not row:
            query = "INSERT INTO sessions (rid, source, feed, id, place, cut) VALUES (?, ?, ?, ?, ?, ?)"
            values = (rids.get(session), source, feed, session, update.place, getrandbits(62))
            rid, first_own_position = connection.execute(query, values).lastrowid, 0
        _add_rows(connection, rid, source, first_own_position, update)
        _describe(connection, rid, kind, update)
        touched.add(rid)
    settle(connection, touched)


def settle(connection: Connection, rids: set[int]) -> None:
    """Work out what rests on several sessions: who owns shared history, and each family's debt."""
    assess_family(connection, rids | ownership.settle(connection, rids))


def _take_back(connection: Connection, rid: int, settled: int, first_own_position: int, had_tail: bool) -> set[int]:
    provisional = span(rid, settled)
    connection.execute("DELETE FROM turns WHERE id BETWEEN ? AND ?", provisional)
    connection.execute("DELETE FROM evidence WHERE rid = ? AND position > ?", (rid, settled))
    if not had_tail:
        return set()
    query = "DELETE FROM debt WHERE rid = ? AND position > ? AND recorded"
    dropped = connection.execute(query, (rid, settled)).rowcount
    connection.execute("DELETE FROM events WHERE id BETWEEN ? AND ?", provisional)
    replies = connection.execute("SELECT * FROM replies WHERE id BETWEEN ? AND ?", provisional).fetchall()
    connection.execute("DELETE FROM replies WHERE id BETWEEN ? AND ?", provisional)
    _count(connection, rid, first_own_position, replies, -1)
    connection.execute(
        "UPDATE sessions SET searched = min(searched, ?1), last_row = min(last_row, ?1), cut = ?2,"
        " recorded_debt = recorded_debt - ?3 WHERE rid = ?4",
        (settled, getrandbits(62), dropped, rid),
    )
    return ownership.recompute_overlaps(connection, rid) if replies else set()


def _add_rows(connection: Connection, rid: int, source: int, first_own_position: int, update: Update) -> None:
    base, rows = rid << SHIFT, update.rows
    insert(connection, "events", _EVENT, base, rows.events)
    insert(connection, "turns", "?1 + ?, ?", base, [(turn.position, encode(turn)) for turn in rows.turns])
    insert_evidence(connection, rid, rows.evidence)
    insert_debt(connection, rid, rows.debt)
    if rows.replies:
        settled = [reply for reply in rows.replies if reply.position <= update.settled]
        # Apart, so that a provisional count never alters a settled row.
        for replies in filter(None, (settled, rows.replies[len(settled) :])):
            new = _new_replies(connection, rid, source, replies)
            insert(connection, "replies", "?1 + ?, ?, ?, ?, ?, ?, ?, ?, ?", 0, new)
            _count(connection, rid, first_own_position, new, 1)


def _new_replies(connection: Connection, rid: int, source: int, replies: list[Reply]) -> list[ReplyRow]:
    """One row for each reply, with its largest count, less what the session's stored rows already hold of it."""
    base, salted = rid << SHIFT, blake2b(digest_size=8, salt=source.to_bytes(8))
    rows: list[Any] = []
    best: dict[str, Reply] = {}
    for reply in replies:
        first = best.setdefault(reply.key or f"\0{reply.position}", reply)
        if first.tokens and reply.tokens and reply.tokens.out > first.tokens.out:
            first.tokens = reply.tokens
    for reply in best.values():
        hashed = salted.copy()
        hashed.update(reply.key.encode())
        key = int.from_bytes(hashed.digest(), signed=True) if reply.key else None
        model, counts = (reply.model, astuple(reply.tokens)) if reply.tokens else (None, (0, 0, 0, 0, 0))
        rows.append((base + reply.position, key, reply.at, model, *counts))
    keys = msgspec.json.encode([row[1] for row in rows if row[1] is not None]).decode()
    query = "SELECT replies.* FROM json_each(?) JOIN replies ON replies.key = value ORDER BY replies.id"
    known: dict[int, list[ReplyRow]] = {}
    for stored in connection.execute(query, (keys,)) if len(keys) > 2 else ():
        known.setdefault(stored[1], []).append(stored)
    if not known:
        return rows
    new: list[Any] = []
    shared = []
    for row in rows:
        others = known.get(row[1] or 0, [])
        if own := [other for other in others if other[0] >> SHIFT == rid]:
            rest = [row[column] - sum(other[column] for other in own) for column in range(4, 9)]  # type: ignore[misc]
            if rest[1] > 0:
                new.append((row[0], *own[0][1:4], *rest))
        else:
            new.append(row)
            firsts = {other[0] >> SHIFT: other[0] for other in reversed(others)}
            shared += [(row[0], other) for other in firsts.values()]
    ownership.add_overlaps(connection, shared)
    return new


def _count(connection: Connection, rid: int, first_own_position: int, rows: Iterable[ReplyRow], sign: int) -> None:
    own = [row[4:8] for row in rows if row[3] is not None and row[0] & POSITION >= first_own_position]
    if own:
        sums = [max(-_LARGEST, min(_LARGEST, sign * sum(column))) for column in zip(*own, strict=True)]
        connection.execute(
            "UPDATE sessions SET replies = replies + ?, fresh = fresh + ?, out = out + ?, cache_read = cache_read + ?,"
            " cache_write = cache_write + ? WHERE rid = ?",
            (sign * len(own), *sums, rid),
        )


def _describe(connection: Connection, rid: int, kind: str, update: Update) -> None:
    fold, rows = update.fold, update.rows
    summary = fold.summary
    derived = fold if isinstance(fold, Fold) else None
    connection.execute(
        """UPDATE sessions SET listed = ?, parent = ?, agent = ?, project = ?, branch = ?, state = ?,
            started_at = iif(first_own_position, started_at, ?), last_at = ?, last_seq = ?, events = ?, unknown = ?,
            has_limits = ?, tool_calls = ? - inherited_calls, copied = ?, settled = ?, tail = ?,
            last_row = max(last_row, ?), debt = recorded_debt + ?18, recorded_debt = recorded_debt + ?18, version = ?
        WHERE rid = ?""",
        (
            *(summary.listed, summary.parent, summary.agent or kind, project(summary), summary.branch),
            *(
                resting_state(summary),
                summary.started_at,
                summary.last_at if not derived else summary.last_at or summary.started_at,
            ),
            *(summary.last_seq, summary.events, summary.unknown, bool(summary.rate_limits), summary.tool_calls),
            *(derived.copied if derived else 0, update.settled, update.tail),
            *(rows.events[-1][0] if rows.events else 0, len(rows.debt), getrandbits(62), rid),
        ),
    )
    connection.execute(
        "INSERT INTO summaries (rid, summary, exact) VALUES (?, ?, ?)"
        " ON CONFLICT (rid) DO UPDATE SET summary = excluded.summary, exact = excluded.exact",
        (rid, encode(summary), not derived or derived.exact),
    )
    work = encode(derived.tracker.work) if derived else None
    connection.execute("INSERT OR REPLACE INTO folds VALUES (?, ?, ?)", (rid, work, update.checkpoint))


def remove(connection: Connection, rid: int) -> set[int]:
    """Delete a session. Gives the sessions that it had a bearing on."""
    affected = ownership.drop_overlaps(connection, rid)
    query = "SELECT p.rid FROM sessions s JOIN sessions p ON p.id = s.parent AND +p.source = s.source WHERE s.rid = ?"
    affected |= {parent for (parent,) in connection.execute(query, (rid,))}
    for table in ("events", "replies", "turns"):
        connection.execute(f"DELETE FROM {table} WHERE id BETWEEN ? AND ?", span(rid))
    for table in ("evidence", "debt", "folds", "summaries", "sessions"):
        connection.execute(f"DELETE FROM {table} WHERE rid = ?", (rid,))
    return affected


def clear_feed(connection: Connection, feed: int, *, for_good: bool) -> dict[str, int]:
    """Delete all that was read from a feed. Gives the numbers that its sessions had."""
    sessions = connection.execute("SELECT id, rid, events FROM sessions WHERE feed = ?", (feed,)).fetchall()
    affected: set[int] = set()
    for _, rid, _ in sessions:
        affected |= remove(connection, rid)
    if for_good:
        connection.execute("UPDATE waste SET rows = rows + ?", (sum(events for _, _, events in sessions),))
    connection.execute("DELETE FROM faults WHERE feed = ?", (feed,))
    connection.execute("UPDATE feeds SET unreadable = 0, tail_unreadable = 0 WHERE id = ?", (feed,))
    settle(connection, affected)
    return {id: rid for id, rid, _ in sessions}
