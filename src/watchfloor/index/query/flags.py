"""The claims of all sessions that the record does not back."""

from collections.abc import Iterator
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.query.gaps import source_warnings
from watchfloor.index.query.scope import Scope
from watchfloor.index.query.sessions import title_of
from watchfloor.index.query.timeline import turns_between
from watchfloor.index.store.ids import position_of_sql, rid_of_sql
from watchfloor.index.store.sql import fetch_all
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import FlagList
from watchfloor.model.clock import instant
from watchfloor.model.evidence import FLAGGED, FlaggedClaim
from watchfloor.model.filters import FlagFilter


class _Candidate(Struct):
    """A turn with a claim that is flagged, or that a subagent's records could make so."""

    rid: int
    end: int
    source: int
    session_id: str
    project: str | None


def flags(catalog: Catalog, given: FlagFilter) -> FlagList:
    """One page, newest first."""
    scope = Scope(catalog, given)
    if given.session is not None:
        scope.add("s.id = ?", given.session)
    query = f"""
        SELECT s.rid, {position_of_sql("turns.id")} AS end, s.source, s.id AS session_id, s.project
        FROM turns JOIN sessions s ON s.rid = {rid_of_sql("turns.id")}
        WHERE turns.may_flag AND {scope} AND {position_of_sql("turns.id")} >= s.first_own_position
    """
    with catalog.database.read() as connection:
        candidates = fetch_all(connection, _Candidate, query, scope.values)
        found = [flag for each in candidates for flag in _flags_of(catalog, connection, each)]
    found = [flag for flag in found if given.verdict in (None, flag.verdict)]
    found = _within_dates(found, given)
    found.sort(key=lambda flag: (flag.when or "", flag.session, flag.position), reverse=True)
    end = given.offset + given.limit
    return FlagList(
        rows=found[given.offset : end],
        total=len(found),
        next=end if end < len(found) else None,
        warnings=source_warnings(catalog, given.source),
    )


def _flags_of(catalog: Catalog, connection: Connection, candidate: _Candidate) -> Iterator[FlaggedClaim]:
    # The next turn may start at the position at which this one ends, so it is the first.
    turn = turns_between(connection, candidate.rid, candidate.end, candidate.end)[0]
    for claim in turn.claims:
        if claim.verdict in FLAGGED:
            yield FlaggedClaim(
                session=candidate.session_id,
                position=turn.closing or turn.seq,
                when=turn.ended_at,
                kind=claim.kind,
                verdict=claim.verdict,
                quote=claim.quote,
                reason=claim.reason,
                evidence=claim.evidence,
                evidence_session=claim.evidence_session,
                source=catalog.indexers[candidate.source].source.kind,
                title=title_of(connection, candidate.rid),
                project=candidate.project,
            )


def _within_dates(found: list[FlaggedClaim], given: FlagFilter) -> list[FlaggedClaim]:
    since, until = given.span()
    kept = []
    for flag in found:
        at = instant(flag.when)
        is_early = since is not None and (at is None or at < since)
        is_late = until is not None and (at is None or at >= until)
        if not is_early and not is_late:
            kept.append(flag)
    return kept
