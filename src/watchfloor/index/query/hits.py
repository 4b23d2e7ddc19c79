"""Confirming a search's candidates in their records.

That is where a phrase is checked, a snippet is cut, and a word that has since been deleted is found to be gone.
"""

from collections.abc import Sequence

from msgspec import Struct

from watchfloor.index.query.candidates import Candidate, StoredEvent
from watchfloor.index.query.records import Loaded, SessionRecords, records_of
from watchfloor.index.query.sessions import title_of
from watchfloor.index.store.records import Address
from watchfloor.index.store.sql import exists, fetch_value
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Hit
from watchfloor.model.clock import iso
from watchfloor.model.errors import Unavailable
from watchfloor.model.events import Event
from watchfloor.rules.text.words import Query, Snippet, searchable

_HIT_KINDS = {"call": "tool", "run": "tool", "result": "output"}


class _Session(Struct):
    """What the hits in one session share."""

    records: SessionRecords
    title: str
    project: str | None


class Confirmer:
    """Reads for one search, and remembers what it found. Each call is given candidates of one session."""

    def __init__(self, catalog: Catalog, query: Query) -> None:
        self._catalog = catalog
        self._query = query
        self._sessions: dict[int, _Session] = {}
        self._hits: dict[Candidate, Hit | None] = {}
        self._looks_like_phrase: dict[Candidate, bool] = {}
        self.complete = True
        """False once a session's records could not be read."""

    def hits(self, candidates: Sequence[Candidate]) -> dict[Candidate, Hit]:
        """Those that really hold all the words."""
        if unread := [candidate for candidate in candidates if candidate not in self._hits]:
            self._hits |= dict.fromkeys(unread)
            self._read(unread)
        return {candidate: hit for candidate in candidates if (hit := self._hits[candidate])}

    def phrases(self, candidates: Sequence[Candidate]) -> dict[Candidate, Hit]:
        """Those that hold the whole query as a phrase. Most of the others are ruled out without being decoded."""
        if unseen := [candidate for candidate in candidates if candidate not in self._looks_like_phrase]:
            self._looks_like_phrase |= dict.fromkeys(unseen, False)
            self._sift(unseen)
        likely = [candidate for candidate in candidates if self._looks_like_phrase[candidate]]
        return {candidate: hit for candidate, hit in self.hits(likely).items() if hit.phrase}

    def _sift(self, candidates: Sequence[Candidate]) -> None:
        session = self._session(candidates[0].rid)
        if session is None:
            return
        try:
            likely = session.records.sift(_locators(candidates), self._query.may_be_phrase_in)
        except Unavailable:
            self.complete = False
            return
        for candidate in candidates:
            self._looks_like_phrase[candidate] = any(event.locator in likely for event in candidate.events)

    def _read(self, candidates: Sequence[Candidate]) -> None:
        session = self._session(candidates[0].rid)
        if session is None:
            return
        try:
            loaded = session.records.load(_locators(candidates))
        except Unavailable:
            self.complete = False
            return
        for candidate in candidates:
            self._hits[candidate] = self._best_hit(session, candidate, loaded)

    def _best_hit(self, session: _Session, candidate: Candidate, loaded: dict[Address, Loaded]) -> Hit | None:
        """The hit in the row's latest event that has the phrase, or else in its latest that has the words."""
        hits = []
        for stored in candidate.events:
            found = loaded.get((stored.locator, stored.part))
            if found and (snippet := self._query.snippet(searchable(found.event))):
                hits.append(_row_hit(session, candidate.position, stored, found.event, snippet))
        return max(hits, key=lambda hit: hit.phrase, default=None)

    def _session(self, rid: int) -> _Session | None:
        """None if it has left the index since the search began."""
        if rid not in self._sessions:
            with self._catalog.database.read() as connection:
                if not exists(connection, "SELECT 1 FROM sessions WHERE rid = ?", (rid,)):
                    return None
                self._sessions[rid] = _Session(
                    records=records_of(self._catalog, connection, rid),
                    title=title_of(connection, rid),
                    project=fetch_value(connection, "SELECT project FROM sessions WHERE rid = ?", (rid,)),
                )
        return self._sessions[rid]


def _locators(candidates: Sequence[Candidate]) -> list[int]:
    return [event.locator for candidate in candidates for event in candidate.events]


def _row_hit(session: _Session, position: int, stored: StoredEvent, event: Event, snippet: Snippet) -> Hit:
    return Hit(
        session=session.records.id,
        seq=position if event.number is None else event.number,
        snippet=snippet.text,
        marks=snippet.marks,
        position=position,
        kind=_HIT_KINDS.get(event.kind, event.kind),
        when=iso(stored.at),
        title=session.title,
        source=session.records.indexer.source.kind,
        project=session.project,
        phrase=snippet.is_phrase,
    )
