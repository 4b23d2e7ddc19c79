"""Storing the model's replies so that each counts once, and keeping each session's token sums up to date."""

from collections.abc import Sequence
from hashlib import blake2b
from sqlite3 import Connection
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from watchfloor.index.store import reply_sums
from watchfloor.index.store.ids import IdRange, ids_after, rid_of, row_id
from watchfloor.index.store.sql import columns, fetch_all
from watchfloor.index.write import ownership
from watchfloor.index.write.inserts import BulkInsert
from watchfloor.model.events import Speed, Tokens
from watchfloor.rules.session.rows import Reply

_MAX_SQLITE_INTEGER = 2**63 - 1
_KEY_BYTES = 8
_NO_TOKENS = Tokens()


class _ReplyRow(Struct, gc=False):
    """A row of the table `replies`."""

    id: int
    key: int | None
    at: float | None
    model: str | None
    branch: str | None
    fresh: int
    out: int
    cache_read: int
    cache_write: int
    cache_write_hour: int
    searches: int
    speed: Speed | None
    recorded: float | None
    is_context: int


_INSERT = BulkInsert("replies", **dict.fromkeys(_ReplyRow.__struct_fields__, "?"))


def add(connection: Connection, replies: Sequence[Reply], *, source: int, rid: int, first_own_position: int) -> None:
    """Store what is new in these replies of one session, and note which other sessions hold them too."""
    if not replies:
        return
    rows = _as_rows(_one_for_each_key(replies), source, rid)
    stored = _stored_by_key(connection, rows)
    if stored:  # Seldom so: only in a fork, or where the lines of one reply fell into two batches.
        rows = _reconcile(connection, rid, rows, stored)
    _INSERT.run(connection, list(map(astuple, rows)))
    _change_sums(connection, rid, first_own_position, rows, sign=1)
    if rows:
        reply_sums.add(connection, IdRange(rows[0].id, rows[-1].id))


def take_back(connection: Connection, *, rid: int, after: int, first_own_position: int) -> set[int]:
    """Delete a session's replies past a position. Gives the sessions whose overlap with it may have changed."""
    ids = ids_after(rid, after)
    rows = fetch_all(connection, _ReplyRow, f"SELECT {columns(_ReplyRow)} FROM replies WHERE id BETWEEN ? AND ?", ids)
    if not rows:
        return set()
    reply_sums.subtract(connection, ids)
    connection.execute("DELETE FROM replies WHERE id BETWEEN ? AND ?", ids)
    _change_sums(connection, rid, first_own_position, rows, sign=-1)
    return ownership.recompute_overlaps(connection, rid)


def _one_for_each_key(replies: Sequence[Reply]) -> list[Reply]:
    """The first mention of each reply, given the tokens of the mention with the most output.

    Claude Code writes a line for each block of a reply. Each line repeats the usage, whose output count may grow.
    """
    firsts: dict[str | int, Reply] = {}
    for reply in replies:
        first = firsts.setdefault(reply.key or reply.position, reply)
        if first.tokens and reply.tokens and reply.tokens.out > first.tokens.out:
            first.tokens = reply.tokens
            first.is_context = first.is_context and reply.is_context
    return list(firsts.values())


def _as_rows(replies: Sequence[Reply], source: int, rid: int) -> list[_ReplyRow]:
    # The salt keeps the replies of different sources apart. Copying a hash is cheaper than starting one.
    salted = blake2b(digest_size=_KEY_BYTES, salt=source.to_bytes(_KEY_BYTES))
    start_id = row_id(rid, 0)
    rows = []
    for reply in replies:
        key = None
        if reply.key:
            hashed = salted.copy()
            hashed.update(reply.key.encode())
            key = int.from_bytes(hashed.digest(), signed=True)
        model = reply.model if reply.tokens else None
        tokens = astuple(reply.tokens or _NO_TOKENS)
        # sqlite3 binds a number faster than a bool.
        values: tuple[Any, ...] = (*tokens, int(reply.is_context))
        rows.append(_ReplyRow(start_id + reply.position, key, reply.at, model, reply.branch, *values))
    return rows


def _stored_by_key(connection: Connection, rows: Sequence[_ReplyRow]) -> dict[int | None, list[_ReplyRow]]:
    """The stored rows, of any session, that have the key of one of these. Each list is in the order of ids."""
    keys = [row.key for row in rows if row.key is not None]
    if not keys:
        return {}
    # As one JSON array, any number of keys fits the same prepared statement.
    query = """
        SELECT replies.*
        FROM json_each(?) AS wanted JOIN replies ON replies.key = wanted.value
        ORDER BY replies.id
    """
    stored: dict[int | None, list[_ReplyRow]] = {}
    for row in fetch_all(connection, _ReplyRow, query, (msgspec.json.encode(keys).decode(),)):
        stored.setdefault(row.key, []).append(row)
    return stored


def _reconcile(
    connection: Connection, rid: int, rows: Sequence[_ReplyRow], stored: dict[int | None, list[_ReplyRow]]
) -> list[_ReplyRow]:
    """The rows less what their session already holds of them. What it shares with others is noted as an overlap."""
    new = []
    shared = []
    for row in rows:
        same_key = stored.get(row.key, [])
        in_this_session = [other for other in same_key if rid_of(other.id) == rid]
        if in_this_session:
            growth = _growth(row, in_this_session)
            if growth.out > 0:
                new.append(growth)
                _correct_speed(connection, row, in_this_session)
        else:
            new.append(row)
            shared += [ownership.SharedReply(row.id, other_id) for other_id in _first_id_in_each_session(same_key)]
    ownership.add_overlaps(connection, shared)
    return new


def _growth(row: _ReplyRow, earlier: Sequence[_ReplyRow]) -> _ReplyRow:
    """A row for the tokens that the reply's earlier rows do not hold. It has the time and model of the first."""
    return replace(
        earlier[0],
        id=row.id,
        fresh=row.fresh - sum(each.fresh for each in earlier),
        out=row.out - sum(each.out for each in earlier),
        cache_read=row.cache_read - sum(each.cache_read for each in earlier),
        cache_write=row.cache_write - sum(each.cache_write for each in earlier),
        cache_write_hour=row.cache_write_hour - sum(each.cache_write_hour for each in earlier),
        speed=row.speed,
        searches=row.searches - sum(each.searches for each in earlier),
        recorded=_recorded_growth(row, earlier),
        is_context=row.is_context,
    )


def _recorded_growth(row: _ReplyRow, earlier: Sequence[_ReplyRow]) -> float | None:
    if row.recorded is None:
        return None
    return row.recorded - sum(each.recorded or 0 for each in earlier)


def _correct_speed(connection: Connection, row: _ReplyRow, earlier: Sequence[_ReplyRow]) -> None:
    """Only a reply's last line may name its speed, which holds for all of its tokens."""
    for id in [each.id for each in earlier if each.speed != row.speed]:
        reply_sums.subtract(connection, IdRange(id, id))
        connection.execute("UPDATE replies SET speed = ? WHERE id = ?", (row.speed, id))
        reply_sums.add(connection, IdRange(id, id))
        connection.execute("UPDATE sessions SET replies_revision = random() WHERE rid = ?", (rid_of(id),))


def _first_id_in_each_session(rows: Sequence[_ReplyRow]) -> list[int]:
    firsts: dict[int, int] = {}
    for row in rows:
        firsts.setdefault(rid_of(row.id), row.id)
    return list(firsts.values())


def _change_sums(
    connection: Connection, rid: int, first_own_position: int, rows: Sequence[_ReplyRow], *, sign: int
) -> None:
    """Add the session's own rows to its sums, or subtract them. Summing anew would cost more in a longer session."""
    first_own_id = row_id(rid, first_own_position)
    own = [row for row in rows if row.model is not None and row.id >= first_own_id]
    if not own:
        return
    query = """
        UPDATE sessions
        SET replies = replies + :replies,
            fresh = fresh + :fresh,
            out = out + :out,
            cache_read = cache_read + :cache_read,
            cache_write = cache_write + :cache_write
        WHERE rid = :rid
    """
    changes = {
        "rid": rid,
        "replies": sign * len(own),
        "fresh": _clamp(sign * sum([row.fresh for row in own])),
        "out": _clamp(sign * sum([row.out for row in own])),
        "cache_read": _clamp(sign * sum([row.cache_read for row in own])),
        "cache_write": _clamp(sign * sum([row.cache_write for row in own])),
    }
    connection.execute(query, changes)


def _clamp(number: int) -> int:
    """A garbled record can give counts whose sum is more than SQLite accepts."""
    return max(-_MAX_SQLITE_INTEGER, min(_MAX_SQLITE_INTEGER, number))
