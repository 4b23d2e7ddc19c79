"""Confirming a search's candidates in their records.

That is where a phrase is checked, a snippet is cut, and a word that has since been deleted is found to be gone.
"""

from collections.abc import Sequence

from msgspec import Struct

from watchfloor.index.query.candidates import Candidate, StoredEvent
from watchfloor.index.query.producers import Made
from watchfloor.index.query.records import Loaded, SessionRecords, records_of
from watchfloor.index.query.sessions import title_of
from watchfloor.index.store.records import Address
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Hit
from watchfloor.model.clock import iso
from watchfloor.model.errors import Unavailable
from watchfloor.model.events import Event
from watchfloor.model.lookups import Kind
from watchfloor.rules.text.words import Query, Snippet, searchable

_HIT_KINDS = {"call": "tool", "run": "tool", "result": "output"}
_DEEDS: dict[Kind, str] = {"file": "Edited", "commit": "Committed", "pr": "Pull request"}


class _Session(Struct):
    """What the hits in one session share."""

    records: SessionRecords
    title: str
    project: str | None
    last_at: float | None


class Confirmer:
    """Reads for one search, and remembers what it found. Each call is given candidates of one session."""

    def __init__(self, catalog: Catalog, query: Query) -> None:
        self._catalog = catalog
        self._query = query
        self._sessions: dict[int, _Session] = {}
        self._hits: dict[Candidate, Hit | None] = {}
        self._looks_like_phrase: dict[Candidate, bool] = {}
        self.failure: str | None = None
        """Why a session's records could not be read."""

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
        except Unavailable as error:
            self.failure = str(error)
            return
        for candidate in candidates:
            in_likely_record = any(event.locator in likely for event in candidate.events)
            self._looks_like_phrase[candidate] = not candidate.events or in_likely_record

    def _read(self, candidates: Sequence[Candidate]) -> None:
        session = self._session(candidates[0].rid)
        if session is None:
            return
        try:
            loaded = session.records.load(_locators(candidates))
        except Unavailable as error:
            self.failure = str(error)
            return
        for candidate in candidates:
            if candidate.made:
                self._hits[candidate] = self._produced_hit(session, candidate.made)
            elif candidate.is_title:
                self._hits[candidate] = self._title_hit(session, candidate.position)
            else:
                self._hits[candidate] = self._best_hit(session, candidate, loaded)

    def _produced_hit(self, session: _Session, made: Made) -> Hit:
        text = f"{_DEEDS[made.kind]} {made.name} {made.subject}".strip()
        # A hash that is longer than the one which git printed is no word of the text, so that one is marked.
        start = text.index(" " + made.name) + 1
        marks = self._query.marks(text) or [(start, start + len(made.name))]
        hit = _hit(
            session, Snippet(text, marks, is_phrase=True), kind="tool", seq=made.link, position=made.link, at=made.at
        )
        hit.produced = made.kind
        return hit

    def _title_hit(self, session: _Session, position: int) -> Hit | None:
        snippet = self._query.snippet(session.title)
        if snippet is None:
            return None
        return _hit(session, snippet, kind="title", seq=position, position=position, at=session.last_at)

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
                row = connection.execute("SELECT project, last_at FROM sessions WHERE rid = ?", (rid,)).fetchone()
                if row is None:
                    return None
                project, last_at = row
                records = records_of(self._catalog, connection, rid)
                self._sessions[rid] = _Session(records, title_of(connection, rid), project, last_at)
        return self._sessions[rid]


def _locators(candidates: Sequence[Candidate]) -> list[int]:
    return [event.locator for candidate in candidates for event in candidate.events]


def _row_hit(session: _Session, position: int, stored: StoredEvent, event: Event, snippet: Snippet) -> Hit:
    kind = _HIT_KINDS.get(event.kind, event.kind)
    seq = position if event.number is None else event.number
    return _hit(session, snippet, kind=kind, seq=seq, position=position, at=stored.at)


def _hit(session: _Session, snippet: Snippet, *, kind: str, seq: int, position: int, at: float | None) -> Hit:
    return Hit(
        session=session.records.id,
        seq=seq,
        snippet=snippet.text,
        marks=snippet.marks,
        position=position,
        kind=kind,
        when=iso(at),
        title=session.title,
        source=session.records.indexer.source.kind,
        project=session.project,
        phrase=snippet.is_phrase,
    )
