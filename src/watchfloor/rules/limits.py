"""Which figures about a plan's limits still hold."""

from collections.abc import Iterable
from itertools import groupby

from watchfloor.model.answers import PlanUse
from watchfloor.model.clock import MINUTE, instant
from watchfloor.model.events import RateLimit
from watchfloor.model.limits import PlanLimit


def in_force(readings: Iterable[Iterable[PlanLimit]], now: float) -> list[PlanLimit]:
    """The windows that have not reset, by agent, name and length.

    A reading holds the windows of one limit. The newest of each limit stands for all its windows, because a plan
    can lose one: Codex's went from five hours and a week to the week alone.
    """
    newest: dict[tuple[str, str], list[PlanLimit]] = {}
    for windows in sorted(filter(None, map(list, readings)), key=_seen_at):
        newest[_limit_of(windows[0])] = windows
    current = [window for windows in newest.values() for window in windows if now < _ends_at(window)]
    return sorted(current, key=lambda window: (_limit_of(window), window.window_minutes))


def _limit_of(window: PlanLimit) -> tuple[str, str]:
    return window.agent, window.name or ""


def _seen_at(windows: list[PlanLimit]) -> float:
    return max(instant(window.seen_at) or 0 for window in windows)


def _ends_at(window: PlanLimit) -> float:
    """When it resets. If the agent did not say, the latest time at which it can."""
    if resets_at := instant(window.resets_at):
        return resets_at
    return (instant(window.seen_at) or 0) + window.window_minutes * MINUTE


def by_agent(limits: list[PlanLimit]) -> list[PlanUse]:
    """What `in_force` gave, as one plan for each agent."""
    plans = []
    for agent, group in groupby(limits, key=lambda limit: limit.agent):
        windows = tuple(
            RateLimit(each.used_percent, each.window_minutes, each.resets_at, each.name, each.seen_at) for each in group
        )
        seen_at = max((window.seen_at for window in windows if window.seen_at), default=None)
        plans.append(PlanUse(agent, seen_at, windows))
    return plans
