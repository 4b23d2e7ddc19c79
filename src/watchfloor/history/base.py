"""The questions about past work that have the same answers in form, whether or not there is a team."""

from typing import Protocol

from watchfloor.model.answers import Choices, DebtList, EvidenceList, SessionList, Usage
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter, SessionFilter, UsageFilter
from watchfloor.model.sessions import SessionRow
from watchfloor.rules.digest.shares import Worked


class History(Protocol):
    """The console picks one implementation when it is made, and tests/history runs one suite on them all.

    Each method answers from what is indexed now. Each raises BadInput for a source, agent or kind that nobody has.
    """

    def sessions(self, wanted: SessionFilter) -> SessionList: ...

    def evidence(self, wanted: EvidenceFilter) -> EvidenceList: ...

    def debt(self, wanted: DebtFilter) -> DebtList: ...

    def usage(self, wanted: UsageFilter) -> Usage: ...

    def worked(self, period: Filter) -> list[Worked]:
        """What each session and subagent did in the period, on any branch. Those that started them come too."""

    def choices(self, project: str | None) -> Choices:
        """With `project`, the branches are only that project's."""

    def check_agent(self, agent: str | None) -> None:
        """Raise BadInput for an agent that nobody has, as the lists do."""

    def resolve(self, prefix: str, source: str | None) -> str:
        """The id itself if a session has it, or else the only id that starts so. Raises NotFound or Ambiguous."""

    def elsewhere(self, id: str, source: str | None) -> SessionRow | None:
        """The session with this id, if another machine has published one."""
