"""The history that the other machines have published. While the database is down it is empty, and `error` says why."""

from collections.abc import Callable
from typing import TypeVar

from watchfloor.index.query.sharing import SessionStart, session_starts
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Choices, UsageRow
from watchfloor.model.errors import UnknownValue
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter, SessionFilter, UsageFilter
from watchfloor.rules.costs import Spend
from watchfloor.rules.digest.shares import Worked
from watchfloor.team import digest, queries
from watchfloor.team.database import Connection, can_be_stored
from watchfloor.team.queries import Page
from watchfloor.team.roster import Roster
from watchfloor.team.where import Viewpoint

Answer = TypeVar("Answer")
_SAMPLES = 100


class TeamReader:
    """Its lists and sums leave out the sessions that `catalog` reads here too, so one machine can push and view."""

    def __init__(self, roster: Roster, catalog: Catalog) -> None:
        self._roster = roster
        self._link = roster.link
        self._catalog = catalog

    @property
    def error(self) -> str | None:
        return self._link.error

    def sessions(self, wanted: SessionFilter) -> Page:
        return self._filtered(queries.sessions, wanted, otherwise=Page())

    def evidence(self, wanted: EvidenceFilter) -> Page:
        return self._filtered(queries.evidence, wanted, otherwise=Page())

    def debt(self, wanted: DebtFilter) -> Page:
        return self._filtered(queries.debt, wanted, otherwise=Page())

    def spends(self, wanted: UsageFilter) -> list[Spend]:
        return self._filtered(queries.spends, wanted, otherwise=[])

    def describe_sessions(self, rows: list[UsageRow]) -> None:
        self._link.ask(lambda connection: queries.describe_sessions(connection, rows), otherwise=None)

    def worked(self, period: Filter) -> list[Worked]:
        return self._filtered(digest.worked, period, otherwise=[])

    def choices(self, project: str | None) -> Choices:
        found = self._link.ask(lambda connection: queries.choices(connection, project), otherwise=Choices([], [], []))
        found.machines = [machine.name for machine in self._roster.machines()]
        return found

    def ids_starting(self, prefix: str, source: str | None) -> list[str]:
        """The first few ids that start so, in order."""
        if not can_be_stored(prefix, source):
            return []
        return self._link.ask(lambda connection: queries.ids_starting(connection, prefix, source), otherwise=[])

    def sessions_with_id(self, id: str, source: str | None) -> Page:
        """Newest first. There are several if the same records were pushed by several machines."""
        if not can_be_stored(id, source):
            return Page()
        living = self._living()
        return self._link.ask(
            lambda connection: queries.sessions_with_id(connection, living, id, source), otherwise=Page()
        )

    def has(self, unknown: UnknownValue) -> bool:
        """Whether some machine has a value that is unknown here."""
        if not can_be_stored(unknown.value):
            return False
        return self._link.ask(lambda connection: queries.has_value(connection, unknown), otherwise=False)

    def _filtered(self, query: Callable[..., Answer], wanted: Filter, otherwise: Answer) -> Answer:
        own = [start for start in session_starts(self._catalog) if can_be_stored(start.id)]
        living = self._living()

        def ask(connection: Connection) -> Answer:
            duplicating = queries.machines_holding(connection, _sample(own)) if own else []
            own_ids = [start.id for start in own] if duplicating else []
            return query(connection, Viewpoint(living, duplicating, own_ids), wanted)

        return self._link.ask(ask, otherwise)

    def _living(self) -> list[str]:
        return [machine.name for machine in self._roster.machines() if machine.health != "gone"]


def _sample(starts: list[SessionStart]) -> list[SessionStart]:
    """The newest sessions and an even spread of the rest: enough to tell which machines publish ours."""
    step = len(starts) // _SAMPLES + 1
    return starts[:_SAMPLES] + starts[_SAMPLES::step]
