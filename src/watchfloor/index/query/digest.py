"""What each session did in a period: its time, its tokens, its commits and its pull requests."""

from collections.abc import Iterator
from math import inf
from sqlite3 import Connection

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.query.reply_sums import Narrowing
from watchfloor.index.query.scope import Scope
from watchfloor.index.query.sessions import title_of
from watchfloor.index.query.spends import families, spends_by_session
from watchfloor.index.query.timeline import stored_turns
from watchfloor.index.store import produced
from watchfloor.index.store.ids import row_id
from watchfloor.index.store.sql import columns, fetch_all, fetch_one
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.clock import instant
from watchfloor.model.filters import Filter
from watchfloor.rules.digest.shares import SessionKey, Worked
from watchfloor.rules.digest.stints import Step, Stint, by_slot, stints_of_turn

_decode_branches = msgspec.json.Decoder(list[str]).decode


class _Stored(Struct, gc=False):
    """A session's columns in `sessions`."""

    rid: int
    source: int
    id: str
    parent: str | None
    subagent: bool
    agent: str
    project: str | None
    branch: str | None
    branches: str
    replies: int
    first_own_position: int


_SELECT_STORED = f"SELECT {columns(_Stored)} FROM sessions s"


def worked(catalog: Catalog, given: Filter) -> list[Worked]:
    """The sessions and subagents that fit the filter, whatever its branch, and those that started them."""
    given = replace(given, branch=None)  # A commit may be on a branch that its session was never on.
    scope = Scope(catalog, given).unshadowed().add("s.listed").during(given, "s.started_at", "s.last_at")
    since, until = given.span()
    start = -inf if since is None else since
    end = inf if until is None else until
    with catalog.database.read() as connection:
        inside = fetch_all(connection, _Stored, f"{_SELECT_STORED} WHERE {scope}", scope.values)
        found = {stored.rid: _in_period(catalog, connection, stored, start, end) for stored in inside}
        spends = spends_by_session(connection, families(connection, found), Narrowing(since, until))
        for rid, each in found.items():
            each.spends = spends[rid]
        with_ancestors = produced.with_ancestors_sql(f"SELECT rid FROM sessions s WHERE {scope}")
        for stored in fetch_all(connection, _Stored, f"{_SELECT_STORED} WHERE rid IN ({with_ancestors})", scope.values):
            if stored.rid not in found:
                found[stored.rid] = _named(catalog, connection, stored)
    return list(found.values())


def stints_of(connection: Connection, rid: int) -> list[Stint]:
    """All of one session's own time at work."""
    stored = fetch_one(connection, _Stored, f"{_SELECT_STORED} WHERE rid = ?", (rid,))
    return by_slot(_stints(connection, stored, -inf, inf))


def _named(catalog: Catalog, connection: Connection, stored: _Stored) -> Worked:
    return Worked(
        key=SessionKey(None, catalog.indexers[stored.source].source.kind, stored.id),
        parent=stored.parent,
        subagent=stored.subagent,
        agent=stored.agent,
        title=title_of(connection, stored.rid),
        project=stored.project,
        branches=_decode_branches(stored.branches),
    )


def _in_period(catalog: Catalog, connection: Connection, stored: _Stored, start: float, end: float) -> Worked:
    def is_inside(when: str | None) -> bool:
        at = instant(when)
        return at is not None and start <= at < end

    found = _named(catalog, connection, stored)
    found.untimed = not stored.replies
    found.stints = by_slot(_stints(connection, stored, start, end))
    found.commits = [each for each in produced.commits_of(connection, [stored.rid]) if is_inside(each.when)]
    found.pull_requests = [each for each in produced.pull_requests_of(connection, [stored.rid]) if is_inside(each.when)]
    return found


def _stints(connection: Connection, stored: _Stored, start: float, end: float) -> Iterator[Stint]:
    query = """
        SELECT at, coalesce(branch, ?) FROM replies
        WHERE id BETWEEN ? AND ? AND at IS NOT NULL AND model IS NOT NULL
    """
    for turn in stored_turns(connection, stored.rid, stored.first_own_position):
        is_earlier = turn.ended_at is not None and turn.ended_at < start
        is_later = turn.started_at is not None and turn.started_at >= end
        if is_earlier or is_later or not turn.active_seconds:
            continue
        ids = row_id(stored.rid, turn.start), row_id(stored.rid, turn.position)
        steps = list(map(Step._make, connection.execute(query, (stored.branch, *ids))))
        if not steps and turn.started_at is not None:  # It was interrupted before the model had answered.
            steps = [Step(turn.started_at, None)]
        for stint in stints_of_turn(turn.started_at, turn.active_seconds, steps):
            if start <= stint.at < end:
                yield stint
