"""The history of this machine alone, from its index."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from watchfloor.index.query import evidence, gaps, lookup, sessions, usage
from watchfloor.index.write.catalog import Catalog
from watchfloor.live.limits import PlanLimits
from watchfloor.live.scene import LiveScene
from watchfloor.model.answers import Choices, DebtList, EvidenceList, PlanUse, SessionList, Usage
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter, SessionFilter, UsageFilter
from watchfloor.model.sessions import SessionRow
from watchfloor.rules import limits
from watchfloor.rules.costs import Spend

if TYPE_CHECKING:
    from watchfloor.rules.digest.shares import Worked

Answer = TypeVar("Answer", SessionList, EvidenceList, DebtList, Usage)


class LocalHistory:
    """A `History`. A session that has a card is listed in the state that the card gives it."""

    def __init__(self, catalog: Catalog, live: LiveScene) -> None:
        self._catalog = catalog
        self._live = live
        self._latest_sums = usage.LatestSums(catalog)

    def sessions(self, wanted: SessionFilter) -> SessionList:
        self.check_agent(wanted.agent)
        return self._with_warnings(sessions.sessions(self._catalog, wanted, self._live.states), wanted)

    def evidence(self, wanted: EvidenceFilter) -> EvidenceList:
        self.check_agent(wanted.agent)
        evidence.check_kind(self._catalog, "evidence", wanted.kind)
        return self._with_warnings(evidence.evidence(self._catalog, wanted, self._live.states), wanted)

    def debt(self, wanted: DebtFilter) -> DebtList:
        self.check_agent(wanted.agent)
        evidence.check_kind(self._catalog, "debt", wanted.kind)
        return self._with_warnings(evidence.debt(self._catalog, wanted, self._live.states), wanted)

    def usage(self, wanted: UsageFilter, other_spends: Sequence[Spend] = ()) -> Usage:
        """`other_spends` are priced and added up together with this machine's."""
        self.check_agent(wanted.agent)
        if other_spends:
            rows, total, unpriced_models = usage.sums(self._catalog, wanted, other_spends)
        else:
            rows, total, unpriced_models = self._latest_sums.of(wanted)
        if wanted.by == "session":
            usage.describe_sessions(self._catalog, wanted, rows)
        found = Usage(wanted.by, str(wanted.zone()), rows, total, unpriced_models, self._plans(wanted))
        found.sessions_lacking_tokens = usage.count_lacking_tokens(self._catalog, wanted)
        if found.sessions_lacking_tokens and total.cost is not None:
            total.cost_lower_bound = True
        return self._with_warnings(found, wanted)

    def _plans(self, wanted: Filter) -> list[PlanUse]:
        """The limits as they stand now, whatever the filter's project, branch and dates."""
        if wanted.machine not in (None, "local"):
            return []
        current = PlanLimits(self._catalog).current(self._live.clock(), wanted.source)
        return limits.by_agent([limit for limit in current if wanted.agent in (None, limit.agent)])

    def worked(self, period: Filter) -> list["Worked"]:
        from watchfloor.index.query import digest  # It is slow to import, and the lists do without it.

        self.check_agent(period.agent)
        return digest.worked(self._catalog, period)

    def choices(self, project: str | None) -> Choices:
        return sessions.choices(self._catalog, project)

    def check_agent(self, agent: str | None) -> None:
        sessions.check_agent(self._catalog, agent)

    def resolve(self, prefix: str, source: str | None) -> str:
        return lookup.whole_id(self._catalog, prefix, source)

    def elsewhere(self, id: str, source: str | None) -> SessionRow | None:
        return None

    def _with_warnings(self, answer: Answer, wanted: Filter) -> Answer:
        answer.warnings = gaps.source_warnings(self._catalog, wanted.source)
        return answer
