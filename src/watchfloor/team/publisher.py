"""Deciding what of this machine to send to the team database, and when: once, or for as long as it runs."""

import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from typing import NoReturn

from watchfloor.index.query.sharing import SessionVersion, session_versions, shared_session
from watchfloor.index.store.database import IndexLost
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.scene import LiveScene
from watchfloor.model.audit import Report
from watchfloor.model.clock import MINUTE
from watchfloor.model.errors import BadInput, Unavailable
from watchfloor.team import writes
from watchfloor.team.database import (
    FIRST_FORMAT,
    FORMAT_WITH_HOSTS,
    NOT_MIGRATED,
    Address,
    Connection,
    psycopg,
    shared_name_warning,
)
from watchfloor.team.uploads import SessionUpload, Terms, card_uploads, session_upload

_MACHINE_NAME = re.compile(r"\w[\w.@ -]{0,62}")
_SESSIONS_AT_ONCE = 100
# All in seconds.
_CARDS_AT_LEAST_EVERY = 20.0
_CARDS_AT_MOST_EVERY = 0.05
_SESSIONS_AT_MOST_EVERY = 1.0
_AUDIT_EVERY = 5 * MINUTE
_FIRST_RETRY = 0.5
_LONGEST_RETRY = 30.0
_STEADY_CONNECTION = 5.0


class Publisher:
    """Publishes one machine. Raises BadInput for a wrong URL or name, before it connects."""

    def __init__(
        self,
        url: str,
        machine: str,
        host: str,
        catalog: Catalog,
        live: LiveScene,
        audit: Callable[[], Report],
        paths: bool,
    ) -> None:
        if not _MACHINE_NAME.fullmatch(machine) or machine == "local":
            raise BadInput(f"machine: {machine!r} must be up to 63 letters, digits, dots or dashes, and not 'local'")
        self._address = Address(url)
        self._host = host
        self._machine = machine
        self._catalog = catalog
        self._live = live
        self._audit = audit
        self._paths = paths

    def once(self, report: Callable[[str], None]) -> int:
        """Send what has changed, and give the number of sessions among it. `report` is told what cannot be sent."""
        try:
            with self._connect(report) as sender:
                sent = sum(sender.send_sessions())
                sender.send_cards()
                sender.send_audit(self._audit())
                return sent
        except psycopg.Error as error:
            raise Unavailable(self._address.explain(error)) from None

    def follow(self, ready: Callable[[], bool], report: Callable[[str], None]) -> NoReturn:
        """Send each change for ever. After a failure it tells `report`, waits longer each time, and connects again."""
        scene_changed = threading.Event()
        self._live.subscribe(lambda _: scene_changed.set())
        delay = _FIRST_RETRY
        while True:
            connected_at = None
            try:
                with self._connect(report) as sender:
                    connected_at = time.monotonic()
                    report(f"Connected. Publishing this machine as {self._machine}.")
                    _Schedule(sender, scene_changed, ready, self._audit).run()
            except (psycopg.Error, IndexLost) as error:
                # A role that may connect and not write fails at once each time, and must keep backing off.
                if connected_at is not None and time.monotonic() - connected_at > _STEADY_CONNECTION:
                    delay = _FIRST_RETRY
                report(f"{self._address.explain(error)} Trying again in {delay:g} s.")
                time.sleep(delay)
                delay = min(_LONGEST_RETRY, delay * 2)

    @contextmanager
    def _connect(self, report: Callable[[str], None]) -> Iterator["_Sender"]:
        with self._address.connect() as connection:
            format = writes.register(connection, self._machine)
            if format >= FORMAT_WITH_HOSTS and writes.take_name(connection, self._machine, self._host):
                report(shared_name_warning(self._machine))
            if format == FIRST_FORMAT:
                report(NOT_MIGRATED)
            elif not self._paths:
                writes.withdraw_files(connection, self._machine)
            terms = Terms(format=format, paths=self._paths)
            yield _Sender(connection, self._machine, self._host, self._catalog, self._live, terms)


class _Sender:
    """Sends over one connection. It starts from what the database holds, which is the only record of what was sent."""

    def __init__(
        self, connection: Connection, machine: str, host: str, catalog: Catalog, live: LiveScene, terms: Terms
    ) -> None:
        self._connection = connection
        self._host = host
        self._terms = terms
        self._machine = machine
        self._catalog = catalog
        self._live = live
        self._digests = writes.stored_digests(connection, machine)
        self._last_seen: dict[int, SessionVersion] = {}
        """By rid, the session's version when its upload was last made. Making one is costly."""

    def change_counts(self) -> object:
        """A value that stays equal for as long as no session can have changed."""
        return [indexer.changes for indexer in self._catalog.of_kind(None)], self._live.version

    def send_cards(self) -> None:
        if self._terms.format >= FORMAT_WITH_HOSTS:
            # While two hosts follow under one name, this keeps the viewers' warning up.
            writes.take_name(self._connection, self._machine, self._host)
        # What the user has seen here is no news of the agent, and must not take it out of a teammate's Needs you.
        writes.send_cards(self._connection, self._machine, card_uploads(self._live.unmarked_cards, self._terms))

    def send_audit(self, report: Report) -> None:
        writes.send_audit(self._connection, self._machine, report.summary)

    def send_sessions(self) -> Iterator[int]:
        """Send the new and changed sessions, newest first and a batch at a time. Yields how many each batch held."""
        states = self._live.states
        current = session_versions(self._catalog, states)
        touched = [rid for rid in current if self._last_seen.get(rid) != current[rid]]
        for start in range(0, len(touched), _SESSIONS_AT_ONCE):
            rids = touched[start : start + _SESSIONS_AT_ONCE]
            uploads: dict[writes.SessionKey, SessionUpload] = {}
            for rid in rids:
                if shared := shared_session(self._catalog, rid, states):
                    upload = session_upload(shared, self._terms)
                    uploads[upload.source, upload.session] = upload
            changed = [upload for key, upload in uploads.items() if self._digests.get(key) != upload.digest]
            if changed:
                writes.send_sessions(self._connection, self._machine, changed, self._terms.format)
            self._digests |= {key: upload.digest for key, upload in uploads.items()}
            self._last_seen |= {rid: current[rid] for rid in rids}
            yield len(changed)


class _Schedule:
    """When a following machine sends its cards, its sessions and its audit."""

    def __init__(
        self, sender: _Sender, scene_changed: threading.Event, ready: Callable[[], bool], audit: Callable[[], Report]
    ) -> None:
        self._sender = sender
        self._scene_changed = scene_changed
        self._ready = ready
        self._audit = audit
        # On the monotonic clock.
        self._cards_due = 0.0
        self._sessions_due = 0.0
        self._audit_due = 0.0
        self._sent_counts: object = None
        self._finished_audits: SimpleQueue[Report] = SimpleQueue()

    def run(self) -> NoReturn:
        while True:
            self._send_cards_if_due()
            # Until every file is read, a fork may still hold counts that are not its own.
            if self._ready():
                self._send_sessions_if_due()
                self._start_audit_if_due()
            if not self._finished_audits.empty():
                self._sender.send_audit(self._finished_audits.get())
            self._scene_changed.wait(_SESSIONS_AT_MOST_EVERY / 2)
            time.sleep(_CARDS_AT_MOST_EVERY)

    def _send_cards_if_due(self) -> None:
        """Cards that have not changed are sent too, as the sign that this machine is alive."""
        if self._scene_changed.is_set() or time.monotonic() > self._cards_due:
            self._scene_changed.clear()
            self._sender.send_cards()
            self._cards_due = time.monotonic() + _CARDS_AT_LEAST_EVERY

    def _send_sessions_if_due(self) -> None:
        counts = self._sender.change_counts()
        if counts == self._sent_counts or time.monotonic() <= self._sessions_due:
            return
        for _ in self._sender.send_sessions():
            self._send_cards_if_due()  # A first push of years of history must not hold up the cards.
        self._sent_counts = counts
        self._sessions_due = time.monotonic() + _SESSIONS_AT_MOST_EVERY

    def _start_audit_if_due(self) -> None:
        """An audit reads whole transcripts, so it runs beside the sending."""
        if time.monotonic() > self._audit_due:
            self._audit_due = time.monotonic() + _AUDIT_EVERY
            threading.Thread(target=lambda: self._finished_audits.put(self._audit()), daemon=True).start()
