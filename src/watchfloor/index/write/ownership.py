"""Whose history it is, when several sessions hold the same replies.

A fork or a resumed session often starts with a copy of another's records, and its tokens must not count twice. Of two
sessions that overlap so, `_Precedence` says which is the original. The other's own history starts at its first prompt
or reply after the copy. The rule uses only the records, so the counts do not depend on which file was read first.
"""

from collections.abc import Iterable
from math import inf
from sqlite3 import Connection
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.store.ids import (
    MAX_POSITION,
    IdRange,
    ids_after,
    ids_before,
    ids_from,
    ids_of,
    position_of,
    rid_of,
    rid_of_sql,
    row_id,
)
from watchfloor.index.store.sql import fetch_one, fetch_optional, fetch_value
from watchfloor.index.write.belonging import branch_columns
from watchfloor.rules.session.rows import TurnRow

_decode_turn = msgspec.msgpack.Decoder(TurnRow).decode
_NO_RANK = (None, None, None, None, None)


class SharedReply(NamedTuple):
    """The ids under which two sessions first have one reply."""

    id: int
    other_id: int


class _Precedence(NamedTuple):
    """A session's title to the history that it shares with another. The lesser of the two is the original's."""

    marked_as_copy: bool
    """Its records say themselves that the shared part is a copy."""
    shared_at: float
    """The time of its first shared reply. A copy may be stamped with the time of the copying."""
    went_on_at: float
    """When it went on after the shared part. One that never did comes first: the other is its continuation."""
    id: str
    """Only to break a tie."""


class _Original(Struct):
    """A session from which another has copied."""

    copied_until: int
    """Where the copy has its last shared reply."""
    other_id: str


class _Overlap(Struct, frozen=True):
    """What one session shares with another, and what else decides its precedence."""

    first_position: int
    last_position: int
    last_copied_position: int
    id: str


class _Inheritance(Struct):
    last_copied_position: int
    first_own_position: int


class _Sums(Struct):
    replies: int
    fresh: float
    out: float
    cache_read: float
    cache_write: float


class _FirstEvent(Struct):
    at: float | None


class _Prompt(Struct):
    id: int
    prompt: str | None


def add_overlaps(connection: Connection, shared: Iterable[SharedReply]) -> None:
    query = """
        INSERT INTO overlaps (rid, other_rid, first_position, last_position) VALUES (?1, ?2, ?3, ?3)
        ON CONFLICT (rid, other_rid) DO UPDATE
        SET first_position = min(first_position, ?3), last_position = max(last_position, ?3)
    """
    rows = []
    for id, other_id in shared:
        rows.append((rid_of(id), rid_of(other_id), position_of(id)))
        rows.append((rid_of(other_id), rid_of(id), position_of(other_id)))
    connection.executemany(query, rows)


def drop_overlaps(connection: Connection, rid: int) -> set[int]:
    """Forget what a session shares with others. Gives those others."""
    partners = _partners(connection, rid)
    query = "DELETE FROM overlaps WHERE rid = ? AND other_rid = ?"
    for partner in partners:
        connection.execute(query, (rid, partner))
        connection.execute(query, (partner, rid))
    return partners


def recompute_overlaps(connection: Connection, rid: int) -> set[int]:
    """Work out a session's overlaps again, after some of its replies were deleted. Gives its former partners."""
    partners = drop_overlaps(connection, rid)
    if partners:
        query = f"""
            SELECT min(own.id), min(other.id)
            FROM replies own JOIN replies other USING (key)
            WHERE own.id BETWEEN ?1 AND ?2 AND other.id NOT BETWEEN ?1 AND ?2
            GROUP BY key, {rid_of_sql("other.id")}
        """
        add_overlaps(connection, [SharedReply(*row) for row in connection.execute(query, ids_of(rid))])
    return partners


def rank_overlaps(connection: Connection, rid: int) -> set[int]:
    """After a session was written, note which comes first of it and each partner. Gives those for which that changed.

    Pairs of other sessions cannot have changed. Ranking them too would make 200 forks cost 200 times as much.
    """
    changed = set()
    # Most partners share the same stretch, as all the forks of one session do.
    own_precedences: dict[_Overlap, _Precedence] = {}
    for partner in _partners(connection, rid):
        ours = _overlap(connection, rid, partner)
        theirs = _overlap(connection, partner, rid)
        if ours not in own_precedences:
            own_precedences[ours] = _precedence(connection, rid, ours)
        own = own_precedences[ours]
        other = _precedence(connection, partner, theirs)
        _set_rank(connection, rid, partner, ours, other if other < own else None)
        if _set_rank(connection, partner, rid, theirs, own if own < other else None):
            changed.add(partner)
    return changed


def _set_rank(connection: Connection, rid: int, other_rid: int, overlap: _Overlap, earlier: _Precedence | None) -> bool:
    """`earlier` is the other's precedence, if that comes first. True if the row has changed."""
    query = """
        UPDATE overlaps SET (copied_until, marked_as_copy, shared_at, went_on_at, other_id) = (?3, ?4, ?5, ?6, ?7)
        WHERE rid = ?1 AND other_rid = ?2
            AND (copied_until, marked_as_copy, shared_at, went_on_at, other_id) IS NOT (?3, ?4, ?5, ?6, ?7)
    """
    rank = (overlap.last_position, *earlier) if earlier else _NO_RANK
    return connection.execute(query, (rid, other_rid, *rank)).rowcount > 0


def settle(connection: Connection, rids: set[int]) -> set[int]:
    """Set where own history starts for these sessions, whose overlaps are ranked. Gives those recounted."""
    recounted = set()
    for rid in rids:
        query = "SELECT last_copied_position, first_own_position FROM sessions WHERE rid = ?"
        stored = fetch_optional(connection, _Inheritance, query, (rid,))
        if stored is None:
            continue  # It has just been deleted.
        original = _original(connection, rid)
        first_own_position = _first_own_position(connection, rid, stored.last_copied_position, original)
        if first_own_position or stored.first_own_position:
            _set_original(connection, rid, original)
        # While a session is all copy, what it gains is inherited too, though the position stays the same.
        all_inherited = first_own_position == MAX_POSITION
        if first_own_position != stored.first_own_position or all_inherited:
            _recount(connection, rid, first_own_position)
            _set_goal(connection, rid, first_own_position)
            recounted.add(rid)
        elif first_own_position:
            # Its own history may have begun with a reply, and its first own prompt have come only now.
            _set_goal(connection, rid, first_own_position)
    return recounted


def _partners(connection: Connection, rid: int) -> set[int]:
    return {other for (other,) in connection.execute("SELECT other_rid FROM overlaps WHERE rid = ?", (rid,))}


def _original(connection: Connection, rid: int) -> _Original | None:
    """Of the sessions that this one has copied from, the one whose history it follows furthest."""
    # Two forks of one session share as much with each other as with it, so the first in precedence is taken.
    query = """
        SELECT copied_until, other_id FROM overlaps
        WHERE rid = ? AND copied_until IS NOT NULL
        ORDER BY copied_until DESC, marked_as_copy, shared_at, went_on_at, other_id
        LIMIT 1
    """
    return fetch_optional(connection, _Original, query, (rid,))


def _set_original(connection: Connection, rid: int, original: _Original | None) -> None:
    query = "UPDATE summaries SET original = ?1 WHERE rid = ?2 AND original IS NOT ?1"
    if connection.execute(query, (original.other_id if original else None, rid)).rowcount:
        connection.execute("UPDATE sessions SET version = random() WHERE rid = ?", (rid,))


def _first_own_position(connection: Connection, rid: int, last_copied_position: int, original: _Original | None) -> int:
    """0 if the session inherits nothing, and `MAX_POSITION` if it has nothing of its own yet."""
    last_inherited = max(last_copied_position, original.copied_until if original else 0)
    if not last_inherited:
        return 0
    return _next_prompt_or_reply(connection, rid, after=last_inherited)


def _overlap(connection: Connection, rid: int, other_rid: int) -> _Overlap:
    query = """
        SELECT first_position, last_position, last_copied_position, id
        FROM overlaps JOIN sessions USING (rid)
        WHERE rid = ? AND other_rid = ?
    """
    return fetch_one(connection, _Overlap, query, (rid, other_rid))


def _precedence(connection: Connection, rid: int, overlap: _Overlap) -> _Precedence:
    shared_at = fetch_value(connection, "SELECT at FROM replies WHERE id = ?", (row_id(rid, overlap.first_position),))
    next_position = _next_prompt_or_reply(connection, rid, after=overlap.last_position)
    next_event = _first_event(connection, ids_from(rid, next_position))
    return _Precedence(
        marked_as_copy=overlap.last_copied_position >= overlap.last_position,
        shared_at=_unknown_last(shared_at),
        went_on_at=_unknown_last(next_event.at) if next_event else -inf,
        id=overlap.id,
    )


def _unknown_last(at: float | None) -> float:
    return at or inf


def _next_prompt_or_reply(connection: Connection, rid: int, *, after: int) -> int:
    """The position of the first prompt or new reply past a position, or `MAX_POSITION` if there is none."""
    rest = ids_after(rid, after)
    # A row that only adds tokens to a reply from before the position is no new reply.
    query = """
        SELECT id FROM replies later
        WHERE id BETWEEN :first AND :last
            AND NOT EXISTS (SELECT 1 FROM replies WHERE key = later.key AND id BETWEEN :start AND :first - 1)
        ORDER BY id
        LIMIT 1
    """
    reply_id = fetch_value(connection, query, {"start": row_id(rid, 0), "first": rest.first, "last": rest.last})
    end_id = reply_id or rest.last
    prompt = _first_prompt(connection, IdRange(rest.first, end_id))
    return position_of(prompt.id if prompt else end_id)


def _first_event(connection: Connection, ids: IdRange) -> _FirstEvent | None:
    query = "SELECT at FROM events WHERE id BETWEEN ? AND ? ORDER BY id LIMIT 1"
    return fetch_optional(connection, _FirstEvent, query, ids)


def _first_prompt(connection: Connection, ids: IdRange) -> _Prompt | None:
    query = "SELECT id, prompt FROM events WHERE id BETWEEN ? AND ? AND kind = 'prompt' ORDER BY id LIMIT 1"
    return fetch_optional(connection, _Prompt, query, ids)


def _recount(connection: Connection, rid: int, first_own_position: int) -> None:
    """Set the columns of `sessions` that cover only a session's own history."""
    own = ids_from(rid, first_own_position)
    summary = decode_summary(fetch_value(connection, "SELECT summary FROM summaries WHERE rid = ?", (rid,)))
    inherited_calls = _count_calls(connection, ids_before(rid, first_own_position))

    started_at = summary.started_at
    first_own_event = _first_event(connection, own)
    if first_own_position and first_own_event:
        started_at = first_own_event.at

    query = """
        UPDATE sessions
        SET replies = :replies,
            fresh = :fresh,
            out = :out,
            cache_read = :cache_read,
            cache_write = :cache_write,
            first_own_position = :first_own_position,
            inherited_calls = :inherited_calls,
            inherited_seconds = :inherited_seconds,
            tool_calls = :all_calls - :inherited_calls,
            started_at = :started_at,
            branch = :branch,
            branches = :branches,
            version = random()
        WHERE rid = :rid
    """
    values = {
        **asdict(_sum_replies(connection, own)),
        **branch_columns(summary, first_own_position),
        "first_own_position": first_own_position,
        "inherited_calls": inherited_calls,
        "inherited_seconds": _sum_seconds(connection, IdRange(row_id(rid, 0), own.first)),
        "all_calls": summary.tool_calls,
        "started_at": started_at,
        "rid": rid,
    }
    connection.execute(query, values)


def _sum_replies(connection: Connection, ids: IdRange) -> _Sums:
    query = """
        SELECT count(*) AS replies, total(fresh) AS fresh, total(out) AS out,
            total(cache_read) AS cache_read, total(cache_write) AS cache_write
        FROM replies
        WHERE id BETWEEN ? AND ? AND model IS NOT NULL
    """
    return fetch_one(connection, _Sums, query, ids)


def _sum_seconds(connection: Connection, ids: IdRange) -> float:
    turns = connection.execute("SELECT turn FROM turns WHERE id BETWEEN ? AND ?", ids)
    return sum(_decode_turn(turn).active_seconds for (turn,) in turns)


def _count_calls(connection: Connection, ids: IdRange) -> int:
    return int(fetch_value(connection, "SELECT count(*) FROM events WHERE id BETWEEN ? AND ? AND kind = 'call'", ids))


def _set_goal(connection: Connection, rid: int, first_own_position: int) -> None:
    """The goal in a fork's summary is the original's first prompt, so its own first prompt is kept beside it."""
    own_goal = None
    if first_own_position:
        prompt = _first_prompt(connection, ids_from(rid, first_own_position))
        own_goal = prompt.prompt if prompt else ""
    connection.execute("UPDATE summaries SET own_goal = ? WHERE rid = ?", (own_goal, rid))
