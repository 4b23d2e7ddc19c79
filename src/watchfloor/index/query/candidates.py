"""What the index alone can say about a search: which titles and rows have all the words, and about how many."""

from collections.abc import Iterator, Sequence
from itertools import chain, count, groupby

from msgspec import Struct

from watchfloor.index.query.producers import Made, where_made
from watchfloor.index.query.scope import Scope, find
from watchfloor.index.store.ids import IdRange, ids_from, ids_of, position_of, rid_of, rid_of_sql
from watchfloor.index.store.sql import columns, fetch_all, fetch_value, number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.events import FOREIGN
from watchfloor.model.filters import SearchFilter
from watchfloor.model.lookups import kinds_of
from watchfloor.rules.text.words import Query

_COMMON_ROWS = 2000
"""Words in this many rows are common. It is then cheaper to ask the newest sessions one by one than to list all."""
_COMMON_ROWS_FOR_SEVERAL_WORDS = 50_000
"""Finding a phrase may take the candidates of hundreds of sessions, and asking each costs as much as listing 1,000."""
_SESSIONS_ASKED_IN_VAIN = 30
"""The words are then not common after all. Their rows may all be in one old session, behind thousands of newer ones."""
_NO_LIMIT = -1


class StoredEvent(Struct, frozen=True, gc=False):
    """An event that has all the words."""

    id: int
    locator: int
    part: int
    call_id: int | None
    at: float | None


class Candidate(Struct, frozen=True, gc=False):
    """A timeline row, or a session's title, that may be a hit."""

    rid: int
    position: int
    events: tuple[StoredEvent, ...]
    """The latest first. A call and its result may both have the words, but they are one row."""
    made: Made | None = None
    """Set if the row produced the file, commit or pull request that is searched for. It then needs no events."""

    @property
    def is_title(self) -> bool:
        """Its position is then that of the row at which its session starts."""
        return not self.events and not self.made


class _Session(Struct, gc=False):
    rid: int
    first_own_position: int


class Candidates:
    """The rows that produced what is searched for, the titles, and then the rows of each session's own history.

    The first group starts with the latest deed. In the others the newest session comes first, and in it the latest row.

    They are looked up as far as they are asked for, and can be gone through several times.
    """

    def __init__(self, catalog: Catalog, words: str, query: Query, given: SearchFilter) -> None:
        self._catalog = catalog
        self._query = query
        self._since, self._until = given.span()
        self._scope = Scope(catalog, given).during(given, "s.started_at", "s.last_at")
        # A ledger's other streams have no timeline for a hit to lead to.
        self._scope.add("substr(s.id, 1, 1) != ?", FOREIGN)
        if given.session is not None:
            with catalog.database.read() as connection:
                self._scope.add("s.rid = ?", find(catalog, connection, given.session, given.source))
        self._known: list[Candidate] = []
        self._titled = self._sessions_with_words_in_title()
        self._producing = self._rows_that_produced(words)
        taken = {(each.rid, each.position) for each in self._producing}
        other_rows = (each for each in self._in_rows() if (each.rid, each.position) not in taken)
        self._unknown = chain(self._producing, self._in_titles(), other_rows)

    def __iter__(self) -> Iterator[Candidate]:
        for index in count():
            if index == len(self._known):
                following = next(self._unknown, None)
                if following is None:
                    return
                self._known.append(following)
            yield self._known[index]

    def upper_bound(self) -> int:
        """There are no more than so many. It looks none of them up."""
        query = f"""
            SELECT count(*) FROM search
            WHERE search MATCH ? AND {rid_of_sql("rowid")} IN (SELECT rid FROM sessions s WHERE {self._scope})
        """
        with self._catalog.database.read() as connection:
            rows = int(fetch_value(connection, query, (self._query.match, *self._scope.values)))
        return len(self._producing) + len(self._titled) + rows

    def _rows_that_produced(self, words: str) -> list[Candidate]:
        """One for each session that edited the file, or made the commit or the pull request, that the words name."""
        with self._catalog.database.read() as connection:
            found = [made for kind in kinds_of(words) for made in where_made(connection, kind, words)]
            found.sort(key=lambda made: (made.link, made.name))
            latest = {made.rid: made for made in found if not self._is_outside_dates(made.at)}
            query = f"""
                SELECT rid FROM sessions s WHERE s.rid IN ({number_list(latest)}) AND {self._scope}
                ORDER BY last_at DESC, id
            """
            rids = [rid for (rid,) in connection.execute(query, self._scope.values)]
        # "Who last changed this file?" is not answered by the session that went on talking for longest.
        rids.sort(key=lambda rid: -(latest[rid].at or 0))
        return [Candidate(rid, latest[rid].link, events=(), made=latest[rid]) for rid in rids]

    def _sessions_with_words_in_title(self) -> list[_Session]:
        words = sorted(set(self._query.words))
        with_words = " AND ".join(["instr(title_words, ?)"] * len(words))
        query = f"""
            SELECT {columns(_Session)} FROM sessions s
            WHERE rid IN (SELECT rid FROM sessions WHERE title_words IS NOT NULL AND {with_words})
                AND listed AND {self._scope}
            ORDER BY last_at DESC, id
        """
        with self._catalog.database.read() as connection:
            return fetch_all(connection, _Session, query, (*words, *self._scope.values))

    def _in_titles(self) -> Iterator[Candidate]:
        first_prompt = "SELECT min(id) FROM events WHERE id BETWEEN ? AND ? AND kind = 'prompt'"
        first_row = "SELECT min(id) FROM events WHERE id BETWEEN ? AND ?"
        for session in self._titled:
            with self._catalog.database.read() as connection:
                start = fetch_value(connection, first_prompt, ids_from(session.rid, session.first_own_position))
                start = start or fetch_value(connection, first_row, ids_of(session.rid))
            yield Candidate(session.rid, position_of(start or 0), events=())

    def _in_rows(self) -> Iterator[Candidate]:
        ids_by_rid = self._all_ids_unless_common()
        condition = str(self._scope)
        if ids_by_rid is not None:
            condition += f" AND s.rid IN ({number_list(ids_by_rid)})"
        newest_first = f"SELECT {columns(_Session)} FROM sessions s WHERE {condition} ORDER BY last_at DESC, id"
        with self._catalog.database.read() as connection:
            sessions = fetch_all(connection, _Session, newest_first, self._scope.values)

        asked_in_vain = 0
        for session in sessions:
            rid = session.rid
            own = ids_from(rid, session.first_own_position)
            if ids_by_rid is None and asked_in_vain == _SESSIONS_ASKED_IN_VAIN:
                ids_by_rid = self._all_ids(limit=_NO_LIMIT)
            if ids_by_rid is None:
                ids = self._ids_within(own)
                asked_in_vain += not ids
            else:
                ids = [id for id in ids_by_rid.get(rid, ()) if id >= own.first]
            yield from self._rows_of(rid, ids)

    def _all_ids_unless_common(self) -> dict[int, list[int]] | None:
        return self._all_ids(limit=_COMMON_ROWS_FOR_SEVERAL_WORDS if len(self._query.words) > 1 else _COMMON_ROWS)

    def _all_ids(self, limit: int) -> dict[int, list[int]] | None:
        """By rid. None if there are as many as `limit`."""
        query = f"SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid LIMIT {limit}"
        with self._catalog.database.read() as connection:
            ids = [id for (id,) in connection.execute(query, (self._query.match,))]
        if len(ids) == limit:
            return None
        return {rid: list(own) for rid, own in groupby(ids, key=rid_of)}

    def _ids_within(self, ids: IdRange) -> list[int]:
        query = "SELECT rowid FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ?"
        with self._catalog.database.read() as connection:
            return [id for (id,) in connection.execute(query, (self._query.match, *ids))]

    def _rows_of(self, rid: int, ids: Sequence[int]) -> Iterator[Candidate]:
        """The rows of those of the events that are within the dates, and have not been taken back."""
        if not ids:
            return
        query = f"SELECT {columns(StoredEvent)} FROM events WHERE id IN ({number_list(ids)}) ORDER BY id DESC"
        with self._catalog.database.read() as connection:
            events = fetch_all(connection, StoredEvent, query)
        rows: dict[int, list[StoredEvent]] = {}
        for event in events:
            if not self._is_outside_dates(event.at):
                rows.setdefault(event.call_id or event.id, []).append(event)
        for id, in_row in rows.items():
            yield Candidate(rid, position_of(id), tuple(in_row))

    def _is_outside_dates(self, at: float | None) -> bool:
        """A row without a time is not: its session is known to touch the dates."""
        if at is None:
            return False
        too_early = self._since is not None and at < self._since
        too_late = self._until is not None and at >= self._until
        return too_early or too_late
