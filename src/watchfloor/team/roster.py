"""The team's machines and their cards: fetched when asked for, or kept current by LISTEN and NOTIFY."""

import threading
import time
from collections.abc import Callable, Collection
from functools import partial

from msgspec.structs import replace

from watchfloor.model.answers import Machine
from watchfloor.model.audit import Report
from watchfloor.model.cards import Card
from watchfloor.team.connection import PING_SECONDS
from watchfloor.team.database import CHANNEL, Connection
from watchfloor.team.link import FAILURES, Link, read
from watchfloor.team.members import Member, fetch_members, fetch_stamps

_CHECK_SECONDS = 5.0
"""A machine that was deleted sends no notice, and neither does a database that hangs. So it is asked now and then."""
_POOLED_CHECK_SECONDS = 1.0
_RETRY_SECONDS = 1.0
_LISTEN_SECONDS = 0.5
_GATHER_SECONDS = 0.05
"""How long to wait for more notices after one, so that a burst from many machines costs one query."""


class Roster:
    """The `Machines` of a console that has a team. While it follows, it calls `on_change` after each fetch."""

    def __init__(self, url: str, host: str, on_change: Callable[[], None]) -> None:
        self.link = Link(url)
        self.asked = False
        self._host = host
        self._on_change = on_change
        # Replaced and never changed in place, since other threads read it.
        self._members: dict[str, Member] = {}
        self._stop = threading.Event()

    @property
    def error(self) -> str | None:
        return self.link.error

    def fetch(self) -> None:
        self._members = self.link.ask(fetch_members, otherwise={})
        self.asked = True

    def follow(self) -> None:
        self.link.watched = True
        threading.Thread(target=self._follow, daemon=True).start()

    def close(self) -> None:
        self._stop.set()
        self.link.close()

    def machines(self) -> list[Machine]:
        members = self._members
        return [
            replace(member.machine, health=member.health(), is_this=member.host == self._host)
            for _, member in sorted(members.items())
        ]

    def cards(self) -> tuple[list[Card], list[str]]:
        members = self._members.values()
        # What this machine has pushed is older than what it sees. An agent that was killed since would come back.
        cards = [card for member in members if member.host != self._host for card in member.shown_cards()]
        warnings = [self.error, *(member.warning for member in members)]
        return cards, [warning for warning in warnings if warning]

    def add_own_audits(self, report: Report) -> None:
        for result in report.remote:
            if member := self._members.get(result.machine):
                result.checked_at = member.machine.audited_at
                result.summary = member.machine.audit

    def _follow(self) -> None:
        while not self._stop.is_set():
            try:
                with self.link.address.connect() as connection:
                    self._listen(connection)
            except FAILURES as error:
                if self._stop.is_set():
                    return
                self.link.error = self.link.address.explain(error)
                self._announce()
                self._stop.wait(_RETRY_SECONDS)

    def _listen(self, connection: Connection) -> None:
        with connection.within(PING_SECONDS):
            # Through a pool, LISTEN would stay on a connection that goes to other clients, and no notice would come.
            is_pooled = connection.is_pooled()
            if not is_pooled:
                connection.execute(f"LISTEN {CHANNEL}")
        stamps: dict[str, str] | None = None
        while not self._stop.is_set():
            stamps = self._fetch_changed(connection, stamps)
            check_at = time.monotonic() + (_POOLED_CHECK_SECONDS if is_pooled else _CHECK_SECONDS)
            while time.monotonic() < check_at and not self._stop.is_set():
                if names := _wait_for_changed_machines(connection):
                    self._members = self._members | _fetch_named(connection, names)
                    self._announce()

    def _fetch_changed(self, connection: Connection, known: dict[str, str] | None) -> dict[str, str]:
        """Fetch the machines whose stamps are not the `known` ones, and give the stamps as they are now."""
        stamps: dict[str, str] = read(connection, fetch_stamps, {})
        if stamps != known or self.link.error:
            names = [name for name, stamp in stamps.items() if stamp != (known or {}).get(name)]
            members = self._members | _fetch_named(connection, names)
            self._members = {name: member for name, member in members.items() if name in stamps}
            self.link.error = None
            self._announce()
        return stamps

    def _announce(self) -> None:
        # In this order, a console that says it is ready already has the cards in its scene.
        self._on_change()
        self.asked = True


def _fetch_named(connection: Connection, names: Collection[str]) -> dict[str, Member]:
    return read(connection, partial(fetch_members, names=names), otherwise={})


def _wait_for_changed_machines(connection: Connection) -> set[str]:
    """The names of the machines that report a change. Empty if none does for a while."""
    names = {notice.payload for notice in connection.notifies(timeout=_LISTEN_SECONDS, stop_after=1)}
    if names:
        names |= {notice.payload for notice in connection.notifies(timeout=_GATHER_SECONDS)}
    return names
