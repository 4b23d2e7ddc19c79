"""Adding the other machines to this one's answers. With the database down, the local rows still come."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from watchfloor.index.query.scope import Scope
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Choices, DebtList, EvidenceList, Machine, SessionList
from watchfloor.model.cards import Card, Report
from watchfloor.model.clock import instant, iso
from watchfloor.model.errors import BadInput, Unavailable
from watchfloor.model.evidence import Debt, Evidence
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter, SessionFilter, UsageFilter
from watchfloor.model.sessions import SessionRow
from watchfloor.rules.costs import Spend
from watchfloor.team import queries, roster
from watchfloor.team.database import CHANNEL, Address, Connection, psycopg, version
from watchfloor.team.queries import Page, Team

T = TypeVar("T")
Listing = TypeVar("Listing", SessionList, EvidenceList, DebtList)
MAX_OFFSET = 50_000
"""A page of two merged lists needs all the rows before it from both."""
_REFETCH, _RETRY, _GATHER = 30.0, 1.0, 0.05
_SAMPLES = 100


def _newest(text: str | None) -> float:
    return -(instant(text) or -1e18)


_SESSION_ORDERS: dict[str, Callable[[SessionRow], Any]] = {
    "recent": lambda row: _newest(row.last_at),
    "oldest": lambda row: instant(row.last_at) or 1e18,
    "tokens": lambda row: -(row.tokens_in or 0) - (row.tokens_out or 0),
    "calls": lambda row: -row.tool_calls,
    "debt": lambda row: (-row.debt, _newest(row.last_at)),
}


class TeamReader:
    def __init__(self, url: str, catalog: Catalog, changed: Callable[[], None]) -> None:
        self.error: str | None = None
        self.asked = False
        """The first fetch has ended, well or badly."""
        self._address, self._catalog, self._changed = Address(url), catalog, changed
        self._members: dict[str, roster.Member] = {}
        self._connection: Connection | None = None
        self._lock, self._stop = threading.Lock(), threading.Event()
        self._following = False

    def follow(self) -> None:
        self._following = True
        threading.Thread(target=self._listen, daemon=True).start()

    def close(self) -> None:
        self._stop.set()
        if self._connection:
            self._connection.close()

    def _listen(self) -> None:
        while not self._stop.is_set():
            try:
                with self._address.connect() as connection:
                    connection.execute(f"LISTEN {CHANNEL}")
                    due = 0.0
                    while not self._stop.is_set():
                        if time.monotonic() > due:
                            self._members = roster.fetch(connection, None) if version(connection) else {}
                            self.error, due = None, time.monotonic() + _REFETCH
                        elif names := {note.payload for note in connection.notifies(timeout=0.5, stop_after=1)}:
                            names |= {note.payload for note in connection.notifies(timeout=_GATHER)}
                            self._members = self._members | roster.fetch(connection, names)
                        else:
                            continue
                        self._changed()
                        self.asked = True
            except (psycopg.Error, Unavailable) as error:
                self.error = self._address.explain(error)
                self._changed()
                self.asked = True
                self._stop.wait(_RETRY)

    def fetch(self) -> None:
        self._members = self._ask(lambda connection: roster.fetch(connection, None), {})
        self.asked = True

    def _ask(self, question: Callable[[Connection], T], nothing: T) -> T:
        if self._following and self.error:
            return nothing
        with self._lock:
            for retry in (self._connection is not None, False):
                try:
                    if self._connection is None:
                        self._connection = self._address.connect()
                        self._connection.execute(
                            "SET default_transaction_read_only = on; SET statement_timeout = '20s'"
                        )
                    answer = question(self._connection) if version(self._connection) else nothing
                except (psycopg.Error, Unavailable, msgspec.DecodeError) as error:
                    if self._connection:
                        self._connection.close()
                    self._connection = None
                    if not retry:  # Else the connection may merely date from before a restart.
                        self.error = self._address.explain(error)
                        break
                else:
                    self.error = None
                    return answer
        return nothing

    def _query(self, given: Filter, question: Callable[[Connection, Team], T], nothing: T) -> T:
        if any("\0" in value for value in msgspec.structs.astuple(given) if isinstance(value, str)):
            return nothing
        with self._catalog.database.read() as index:
            query = (
                f"SELECT id, started_at FROM sessions s WHERE {Scope(self._catalog, Filter())} AND listed ORDER "
                "BY last_at DESC"
            )
            local = [row for row in index.execute(query) if "\0" not in row[0]]
        living = [name for name, member in self._members.items() if member.health() != "gone"]
        samples = [(id, iso(at)) for id, at in local[:_SAMPLES] + local[_SAMPLES :: len(local) // _SAMPLES + 1]]

        def ask(connection: Connection) -> T:
            duplicates = queries.duplicates(connection, samples) if samples else []
            return question(connection, Team(living, duplicates, [id for id, _ in local] if duplicates else []))

        return self._ask(ask, nothing)

    def cards(self) -> tuple[list[Card], list[str]]:
        return [card for member in self._members.values() for card in member.shown()], [
            self.error
        ] if self.error else []

    def machines(self) -> list[Machine]:
        return [replace(member.machine, health=member.health()) for _, member in sorted(self._members.items())]

    def annotate(self, report: Report) -> None:
        for result in report.remote:
            if member := self._members.get(result.machine):
                result.checked_at, result.summary = member.machine.audited_at, member.machine.audit

    def _merged(
        self,
        given: Any,
        local: Callable[[Any], Listing],
        remote: Callable[[Connection, Team, Any], Page],
        key: Callable[[Any], Any],
    ) -> Listing:
        if given.offset > MAX_OFFSET:
            raise BadInput(f"offset: at most {MAX_OFFSET:,} with a team database; narrow the filter")
        start = replace(given, offset=0, limit=given.offset + given.limit)
        own: Listing = local(start)
        other: Page = self._query(given, lambda connection, team: remote(connection, team, start), Page())
        # A stable sort keeps each side's own order among equals, so pages never overlap.
        rows = sorted([*own.rows, *other.rows], key=key) if other.total else own.rows
        total, end = own.total + other.total, given.offset + given.limit
        hidden = own.hidden + other.unfiltered - other.total
        return type(own)(rows[given.offset : end], total, end if end < total else None, hidden, self.error)

    def sessions(self, given: SessionFilter, local: Callable[[SessionFilter], SessionList]) -> SessionList:
        return self._merged(given, local, queries.sessions, _SESSION_ORDERS[given.sort])

    def evidence(self, given: EvidenceFilter, local: Callable[[EvidenceFilter], EvidenceList]) -> EvidenceList:
        return self._merged(
            given, local, lambda c, t, f: queries.proofs(c, t, "evidence", Evidence, f), lambda row: _newest(row.when)
        )

    def debt(self, given: DebtFilter, local: Callable[[DebtFilter], DebtList]) -> DebtList:
        return self._merged(
            given, local, lambda c, t, f: queries.proofs(c, t, "debt", Debt, f), lambda row: _newest(row.when)
        )

    def spends(self, given: UsageFilter) -> list[Spend]:
        return self._query(given, lambda connection, team: queries.spends(connection, team, given), [])

    def session(self, id: str) -> SessionRow | None:
        def find(connection: Connection, team: Team) -> list[SessionRow]:
            clause = "session = %(id)s ORDER BY last_at DESC LIMIT 1"
            return queries.session_rows(connection, clause, {"id": id, "living": team.living})

        rows: list[SessionRow] = self._query(DebtFilter(session=id), find, [])
        return rows[0] if rows else None

    def choices(self, local: Choices) -> Choices:
        found: list[list[str]] = self._ask(
            lambda connection: [queries.values(connection, column) for column in ("agent", "project", "branch")],
            [[], [], []],
        )
        agents, projects, branches = (
            sorted({*a, *b}) for a, b in zip((local.agents, local.projects, local.branches), found, strict=True)
        )
        return Choices(agents, projects, branches, ["local", *sorted(self._members)])
