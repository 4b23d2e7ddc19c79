"""The team's machines and their cards: fetched when asked for, or kept current by LISTEN and NOTIFY."""

import threading
import time
from collections.abc import Callable

from msgspec.structs import replace

from watchfloor.model.answers import Machine
from watchfloor.model.audit import Report
from watchfloor.model.cards import Card
from watchfloor.team.database import CHANNEL, Connection, schema_version
from watchfloor.team.link import FAILURES, Link
from watchfloor.team.members import Member, fetch_members

_FETCH_ALL_SECONDS = 30.0
"""A machine that was deleted sends no notice, so all are fetched now and then."""
_RETRY_SECONDS = 1.0
_LISTEN_SECONDS = 0.5
_GATHER_SECONDS = 0.05
"""How long to wait for more notices after one, so that a burst from many machines costs one query."""


class Roster:
    """The `Machines` of a console that has a team. While it follows, it calls `on_change` after each fetch."""

    def __init__(self, url: str, on_change: Callable[[], None]) -> None:
        self.link = Link(url)
        self.asked = False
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
        return [replace(members[name].machine, health=members[name].health()) for name in sorted(members)]

    def cards(self) -> tuple[list[Card], list[str]]:
        members = self._members.values()
        cards = [card for member in members for card in member.shown_cards()]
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
                self.link.error = self.link.address.explain(error)
                self._announce()
                self._stop.wait(_RETRY_SECONDS)

    def _listen(self, connection: Connection) -> None:
        connection.execute(f"LISTEN {CHANNEL}")
        fetch_all_at = 0.0
        while not self._stop.is_set():
            if time.monotonic() > fetch_all_at:
                self._members = fetch_members(connection) if schema_version(connection) else {}
                self.link.error = None
                fetch_all_at = time.monotonic() + _FETCH_ALL_SECONDS
                self._announce()
            elif names := _wait_for_changed_machines(connection):
                self._members = self._members | fetch_members(connection, names)
                self._announce()

    def _announce(self) -> None:
        # In this order, a console that says it is ready already has the cards in its scene.
        self._on_change()
        self.asked = True


def _wait_for_changed_machines(connection: Connection) -> set[str]:
    """The names of the machines that report a change. Empty if none does for a while."""
    names = {notice.payload for notice in connection.notifies(timeout=_LISTEN_SECONDS, stop_after=1)}
    if names:
        names |= {notice.payload for notice in connection.notifies(timeout=_GATHER_SECONDS)}
    return names
