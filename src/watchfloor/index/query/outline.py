"""What stands around a timeline: the strip of turns, failures and waits, the subagents, the debt and the notes."""

import zlib
from bisect import bisect_right
from collections.abc import Sequence
from math import ceil
from sqlite3 import Connection

import msgspec
from msgspec import Struct

from watchfloor.index.query import evidence, sessions
from watchfloor.index.query.costs import own_costs
from watchfloor.index.query.held import LiveStates
from watchfloor.index.query.notes import own_notes
from watchfloor.index.query.timeline import stored_turns
from watchfloor.index.store.ids import ids_of, position_of_sql
from watchfloor.index.store.sql import fetch_all, fetch_value
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Outline, Relative, Stretch
from watchfloor.model.clock import iso
from watchfloor.rules.costs import joined
from watchfloor.rules.session.rows import ASKS, TurnRow

_MAX_STRETCHES = 120
_MAX_MARKS = 240
"""In the whole strip, of failures and of waits each."""
_MAX_LISTED = 200
"""Of subagents and of debt each."""

# Where something failed or the user was asked. A failed result is marked at its call.
_MARKS = f"""
    SELECT {position_of_sql("coalesce(call_id, id)")} AS position,
        status IS '{ASKS}' OR kind IN ('question', 'paused') AS is_wait
    FROM events
    WHERE id BETWEEN ? AND ? AND (status IN ('failed', '{ASKS}') OR kind IN ('error', 'question', 'paused'))
    UNION
    SELECT link, FALSE FROM evidence WHERE rid = ? AND outcome = 'failed'
    ORDER BY 1
"""


class Descendant(Struct):
    """A subagent. At depth 1 the session started it, at depth 2 one of those did, and so on."""

    depth: int
    rid: int
    id: str
    version: int
    tokens_in: int
    tokens_out: int


def outline(catalog: Catalog, rid: int, live: LiveStates) -> Outline:
    """However long the session is, the outline stays small enough to draw."""
    with catalog.database.read() as connection:
        descendants = descendants_of(connection, rid)
        row = sessions.one(catalog, connection, rid, live)
        subagents = [
            Relative(each.depth, sessions.one(catalog, connection, each.rid, live), own_notes(connection, each.rid))
            for each in descendants[:_MAX_LISTED]
        ]
        return Outline(
            stretches=_stretches(connection, rid),
            subagents=subagents,
            subagents_total=len(descendants),
            family_tokens_in=(row.tokens_in or 0) + sum(each.tokens_in for each in descendants),
            family_tokens_out=(row.tokens_out or 0) + sum(each.tokens_out for each in descendants),
            debt=evidence.debt_of(catalog, connection, rid, live)[-_MAX_LISTED:],
            notes=own_notes(connection, rid),
            spent=joined(own_costs(catalog, connection, [rid, *(each.rid for each in descendants)]).values()),
        )


def revision(catalog: Catalog, rid: int, live: LiveStates) -> str:
    """A word that changes with the session's row, its timeline and its outline. It reads neither of the last two."""
    with catalog.database.read() as connection:
        version = fetch_value(connection, "SELECT version FROM sessions WHERE rid = ?", (rid,))
        # The row also changes with no new record: when its agent dies, or another session supersedes its debt.
        row = sessions.one(catalog, connection, rid, live)
        subagents = [(each.version, live.get(each.rid)) for each in descendants_of(connection, rid)]
    return f"{zlib.crc32(msgspec.msgpack.encode((version, row, subagents))):08x}"


def descendants_of(connection: Connection, rid: int) -> list[Descendant]:
    """In the order of a tree: oldest first, and each followed by its own subagents."""
    source, id = connection.execute("SELECT source, id FROM sessions WHERE rid = ?", (rid,)).fetchone()
    found = []
    seen = {rid}  # Garbled records can make two sessions each other's parent.
    stack = _children_newest_first(connection, source, id, depth=1)
    while stack:
        child = stack.pop()
        if child.rid in seen:
            continue
        seen.add(child.rid)
        found.append(child)
        stack += _children_newest_first(connection, source, child.id, depth=child.depth + 1)
    return found


def _children_newest_first(connection: Connection, source: int, parent: str, *, depth: int) -> list[Descendant]:
    query = """
        SELECT :depth AS depth, rid, id, version, fresh + cache_read + cache_write AS tokens_in, out AS tokens_out
        FROM sessions
        WHERE parent = :parent AND source = :source AND listed
        ORDER BY started_at DESC, id
    """
    return fetch_all(connection, Descendant, query, {"depth": depth, "parent": parent, "source": source})


def _stretches(connection: Connection, rid: int) -> list[Stretch]:
    turns = stored_turns(connection, rid)
    stretches = _join_turns(turns) if turns else _whole_session(connection, rid)
    if stretches:
        _add_marks(connection, rid, stretches)
    return stretches


def _join_turns(turns: Sequence[TurnRow]) -> list[Stretch]:
    """One stretch for each turn or, where they are too many to draw, for each run of them."""
    size = ceil(len(turns) / _MAX_STRETCHES)
    return [_as_stretch(turns[start : start + size]) for start in range(0, len(turns), size)]


def _as_stretch(turns: Sequence[TurnRow]) -> Stretch:
    seconds = sum(max(0, turn.ended_at - turn.started_at) for turn in turns if turn.ended_at and turn.started_at)
    return Stretch(
        position=turns[0].start,
        end=turns[-1].position,
        turns=len(turns),
        started_at=iso(turns[0].started_at),
        seconds=seconds,
    )


def _whole_session(connection: Connection, rid: int) -> list[Stretch]:
    """For a ledger that marks no turns: one stretch, or none if the session has no rows."""
    query = "SELECT last_row_position, started_at, coalesce(last_at - started_at, 0) FROM sessions WHERE rid = ?"
    end, started_at, seconds = connection.execute(query, (rid,)).fetchone()
    if not end:
        return []
    return [Stretch(position=1, end=end, turns=0, started_at=iso(started_at), seconds=max(0, seconds))]


def _add_marks(connection: Connection, rid: int, stretches: Sequence[Stretch]) -> None:
    starts = [stretch.position for stretch in stretches]
    for position, is_wait in connection.execute(_MARKS, (*ids_of(rid), rid)):
        # It goes to the last stretch that starts at or before it. One before them all goes to the first.
        stretch = stretches[max(0, bisect_right(starts, position) - 1)]
        if is_wait:
            stretch.waits.append(position)
        else:
            stretch.failures.append(position)

    most = _MAX_MARKS // len(stretches)
    for stretch in stretches:
        stretch.failures = _even_sample(stretch.failures, most)
        stretch.waits = _even_sample(stretch.waits, most)


def _even_sample(positions: list[int], most: int) -> list[int]:
    if len(positions) <= most:
        return positions
    step = ceil(len(positions) / most)
    return positions[::step]
