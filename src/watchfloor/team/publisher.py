"""Sending this machine's rows. A session's rows are replaced together, so a repeat or a crash doubles nothing."""

import re
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import msgspec

from watchfloor.index.query.scope import Scope
from watchfloor.index.store.database import IndexLost
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.scene import LiveScene
from watchfloor.model.cards import Report
from watchfloor.model.errors import BadInput, Unavailable
from watchfloor.model.filters import Filter
from watchfloor.team import uploads
from watchfloor.team.database import CHANNEL, Address, Connection, NewerSchema, migrate, psycopg, version
from watchfloor.team.uploads import SessionUpload

_NAME = re.compile(r"\w[\w.@ -]{0,62}")
_PARCELS_AT_ONCE = 100
_BEAT, _AUDIT, _SESSIONS = 20.0, 300.0, 1.0
_FIRST_RETRY, _LAST_RETRY = 0.5, 30.0
_TABLES = ("sessions", "evidence", "debt", "usage")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def register(connection: Connection, machine: str) -> None:
    migrate(connection)
    connection.execute("INSERT INTO machines (name) VALUES (%s) ON CONFLICT DO NOTHING", (machine,))
    if not connection.execute("UPDATE machines SET seen_at = seen_at WHERE name = %s", (machine,)).rowcount:
        raise BadInput(f"the machine name {machine!r} belongs to another database role")


def send_cards(connection: Connection, machine: str, cards: list[Any]) -> None:
    query = """WITH sent AS (UPDATE machines SET cards = %s, seen_at = now(), skew = extract(epoch FROM now()) - %s
        WHERE name = %s RETURNING name) SELECT pg_notify(%s, name) FROM sent"""
    if not connection.execute(query, (_json(cards), time.time(), machine, CHANNEL)).rowcount:
        raise psycopg.OperationalError("this machine's row has been removed")


def send_uploads(connection: Connection, machine: str, batch: Sequence[SessionUpload]) -> None:
    keys = [upload.source for upload in batch], [upload.session for upload in batch]
    with connection.transaction():
        # Two pushes under one name take turns.
        connection.execute("SELECT 1 FROM machines WHERE name = %s FOR NO KEY UPDATE", (machine,))
        version(connection)
        for table in _TABLES:
            connection.execute(
                f"DELETE FROM {table} WHERE machine = %s AND (source, session) IN (SELECT * FROM "
                "unnest(%s::text[], %s::text[]))",
                (machine, *keys),
            )
            if rows := [row | {"machine": machine} for upload in batch for row in getattr(upload, table)]:
                connection.execute(
                    f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, %s)", (_json(rows),)
                )
        tally(connection, machine)


def tally(connection: Connection, machine: str) -> None:
    connection.execute("DELETE FROM tallies WHERE machine = %s", (machine,))
    connection.execute(
        """INSERT INTO tallies SELECT machine, source, agent, project, branch, subagent, state, resting, least(debt, 1),
        count(*) FROM sessions WHERE machine = %s GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9""",
        (machine,),
    )


class Publisher:
    def __init__(self, url: str, machine: str, catalog: Catalog, live: LiveScene, audit: Callable[[], Report]) -> None:
        if not _NAME.fullmatch(machine) or machine == "local":
            raise BadInput(f"machine: {machine!r} must be up to 63 letters, digits, dots or dashes, and not 'local'")
        self.address, self.machine, self.catalog, self.live, self.audit = Address(url), machine, catalog, live, audit
        self._digests: dict[tuple[str, str], str] = {}
        self._looked_at: dict[int, tuple[int, object]] = {}

    def _connect(self) -> Connection:
        connection = self.address.connect()
        try:
            register(connection, self.machine)
            # What the database holds is the only memory of what was sent.
            rows = connection.execute(
                "SELECT source, session, digest FROM sessions WHERE machine = %s", (self.machine,)
            )
            self._digests, self._looked_at = {(source, id): digest for source, id, digest in rows}, {}
        except BaseException:
            connection.close()
            raise
        return connection

    def once(self) -> int:
        try:
            with self._connect() as connection:
                sent = self._sessions(connection, lambda: None)
                send_cards(connection, self.machine, uploads.cards(self.live.scene.cards))
                self._send_audit(connection, self.audit())
                return sent
        except psycopg.Error as error:
            raise Unavailable(self.address.explain(error)) from None

    def follow(self, ready: Callable[[], bool], report: Callable[[str], None]) -> NoReturn:
        changed, delay = threading.Event(), _FIRST_RETRY
        self.live.subscribe(lambda scene: changed.set())
        while True:
            try:
                with self._connect() as connection:
                    report(f"Connected. Publishing this machine as {self.machine}.")
                    connected_at = time.monotonic()
                    try:
                        self._follow(connection, changed, ready)
                    finally:
                        delay = _FIRST_RETRY if time.monotonic() - connected_at > 5 else delay
            except NewerSchema:
                raise
            except (psycopg.Error, IndexLost) as error:
                report(f"{self.address.explain(error)} Trying again in {delay:g} s.")
                time.sleep(delay)
                delay = min(_LAST_RETRY, delay * 2)

    def _follow(self, connection: Connection, changed: threading.Event, ready: Callable[[], bool]) -> NoReturn:
        due = dict.fromkeys(("beat", "sessions", "audit"), 0.0)
        reports: list[Report] = []
        seen = None

        def cards() -> None:
            if changed.is_set() or time.monotonic() > due["beat"]:
                changed.clear()
                send_cards(connection, self.machine, uploads.cards(self.live.scene.cards))
                due["beat"] = time.monotonic() + _BEAT

        while True:
            cards()
            state = [indexer.changes for indexer in self.catalog.indexers.values()], self.live.version
            # Until every file is read, a fork may still hold counts that are not its own.
            if ready() and state != seen and time.monotonic() > due["sessions"]:
                self._sessions(connection, cards)
                seen, due["sessions"] = state, time.monotonic() + _SESSIONS
            if ready() and time.monotonic() > due["audit"]:
                due["audit"] = time.monotonic() + _AUDIT
                threading.Thread(target=lambda: reports.append(self.audit()), daemon=True).start()
            with suppress(IndexError):
                self._send_audit(connection, reports.pop())
            changed.wait(_SESSIONS / 2)
            time.sleep(0.05)

    def _sessions(self, connection: Connection, between: Callable[[], None]) -> int:
        scope, states = Scope(self.catalog, Filter()).unshadowed(), self.live.states
        with self.catalog.database.read() as index:
            listed = index.execute(
                f"SELECT rid, version FROM sessions s WHERE {scope} AND listed ORDER BY last_at DESC"
            )
            marks = {rid: (mark, states.get(rid)) for rid, mark in listed}
        stale = [rid for rid, mark in marks.items() if self._looked_at.get(rid) != mark]
        sent = 0
        for start in range(0, len(stale), _PARCELS_AT_ONCE):
            rids = stale[start : start + _PARCELS_AT_ONCE]
            made = {(p.source, p.session): p for rid in rids if (p := uploads.upload(self.catalog, rid, states))}
            if batch := [upload for key, upload in made.items() if self._digests.get(key) != upload.digest]:
                send_uploads(connection, self.machine, batch)
            self._digests |= {key: upload.digest for key, upload in made.items()}
            self._looked_at |= {rid: marks[rid] for rid in rids}
            sent += len(batch)
            between()
        return sent

    def _send_audit(self, connection: Connection, report: Report) -> None:
        query = "UPDATE machines SET audit = %s, audited_at = now() WHERE name = %s"
        connection.execute(query, (_json(report.summary), self.machine))
        connection.execute("SELECT pg_notify(%s, %s)", (CHANNEL, self.machine))
