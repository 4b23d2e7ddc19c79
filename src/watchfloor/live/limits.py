"""Gathering the plans' limits: from the agents' records in the index, and from what the status line has kept."""

from watchfloor.index.store import limits as stored_limits
from watchfloor.index.store.database import IndexLost
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.clock import iso
from watchfloor.model.limits import PlanLimit
from watchfloor.rules.limits import in_force
from watchfloor.sources.io import kept_limits


class PlanLimits:
    """It reads one row for each limit and one small file, however many sessions there are."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def current(self, now: float, source: str | None = None) -> list[PlanLimit]:
        """The windows that have not reset by `now`, of all sources or of those of one kind."""
        return in_force([*self._recorded(source), *self._kept(source)], now)

    def _recorded(self, source: str | None) -> list[list[PlanLimit]]:
        readings: list[list[PlanLimit]] = []
        try:
            with self._catalog.database.read() as connection:
                for indexer in self._catalog.of_kind(source):
                    readings += stored_limits.newest(connection, indexer.binding.id)
        except IndexLost:
            return []  # They come back as the new index fills.
        return readings

    def _kept(self, source: str | None) -> list[list[PlanLimit]]:
        if self._catalog.cache is None:
            return []
        cache = str(self._catalog.cache)
        agents = [agent for agent in kept_limits.agents(cache) if source in (None, agent)]
        return [[_as_limit(agent, window) for window in kept_limits.read(cache, agent)] for agent in agents]


def _as_limit(agent: str, window: kept_limits.Window) -> PlanLimit:
    return PlanLimit(
        agent=agent,
        window_minutes=window.window_minutes,
        used_percent=window.used_percent,
        resets_at=iso(window.resets_at),
        seen_at=iso(window.seen_at),
    )
