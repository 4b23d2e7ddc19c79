"""What a team needs from the index: which sessions are read here, which have changed, and all that is sent of one."""

from typing import NamedTuple

from msgspec import Struct

from watchfloor.index.query import digest, evidence, sessions, usage
from watchfloor.index.query.held import LiveStates, is_owed_sql
from watchfloor.index.query.scope import Scope
from watchfloor.index.query.superseded import Superseded, superseded
from watchfloor.index.store import produced
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.cards import LiveState
from watchfloor.model.changes import MadeCommit, OpenedPullRequest
from watchfloor.model.evidence import Debt, Evidence
from watchfloor.model.filters import Filter
from watchfloor.model.sessions import SessionRow, State
from watchfloor.rules.costs import Spend
from watchfloor.rules.digest.stints import Stint


class SessionStart(NamedTuple):
    """An id alone does not tell a session: two ledgers may each have one called `main`."""

    id: str
    started_at: float | None


class SessionVersion(NamedTuple):
    """It changes with anything that a list shows of a session."""

    stored: int
    live: LiveState | None
    superseded: list[Superseded] | None
    """This changes with other sessions' records."""


class SharedSession(Struct, kw_only=True):
    row: SessionRow
    resting_state: State
    """Its state once no agent holds it."""
    evidence: list[Evidence]
    debt: list[Debt]
    spends: list[Spend]
    stints: list[Stint]
    files: list[produced.StoredFile]
    """This and the next two are with its subagents'."""
    commits: list[MadeCommit]
    pull_requests: list[OpenedPullRequest]


def session_starts(catalog: Catalog) -> list[SessionStart]:
    """Every listed session, newest first."""
    query = f"SELECT id, started_at FROM sessions s WHERE {Scope(catalog, Filter())} AND listed ORDER BY last_at DESC"
    with catalog.database.read() as connection:
        return list(map(SessionStart._make, connection.execute(query)))


def session_versions(catalog: Catalog, live: LiveStates) -> dict[int, SessionVersion]:
    """By rid, and newest first."""
    scope = Scope(catalog, Filter()).unshadowed()
    query = f"SELECT rid, version FROM sessions s WHERE {scope} AND listed ORDER BY last_at DESC"
    with catalog.database.read() as connection:
        moot: dict[int, list[Superseded]] = {}
        for item in superseded(catalog, connection, Scope(catalog, Filter()).add(is_owed_sql(live))).values():
            moot.setdefault(item.rid, []).append(item)
        rows = connection.execute(query)
        return {rid: SessionVersion(stored, live.get(rid), moot.get(rid)) for rid, stored in rows}


def shared_session(catalog: Catalog, rid: int, live: LiveStates) -> SharedSession | None:
    """None if the session has left the index since it was listed."""
    with catalog.database.read() as connection:
        stored = connection.execute("SELECT state FROM sessions WHERE rid = ?", (rid,)).fetchone()
        if stored is None:
            return None
        (resting_state,) = stored
        family = produced.family(connection, rid)
        return SharedSession(
            row=sessions.one(catalog, connection, rid, live),
            resting_state=resting_state,
            evidence=evidence.evidence_of(catalog, connection, rid, live),
            debt=evidence.debt_of(catalog, connection, rid, live),
            spends=usage.spends_of(catalog, connection, rid),
            stints=digest.stints_of(connection, rid),
            files=produced.files_of(connection, rid),
            commits=produced.commits_of(connection, family),
            pull_requests=produced.pull_requests_of(connection, family),
        )
