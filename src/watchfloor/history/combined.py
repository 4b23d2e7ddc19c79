"""This machine's history together with the other machines'. With the team database down, the local rows still come."""

from collections.abc import Callable
from math import inf
from typing import Any, TypeVar

from msgspec.structs import replace

from watchfloor.history.local import LocalHistory
from watchfloor.model.answers import Choices, DebtList, EvidenceList, SessionList, Usage
from watchfloor.model.clock import instant
from watchfloor.model.errors import Ambiguous, BadInput, NotFound, Unavailable, UnknownValue
from watchfloor.model.evidence import Debt, Evidence
from watchfloor.model.filters import DebtFilter, EvidenceFilter, Filter, ItemFilter, SessionFilter, Sort, UsageFilter
from watchfloor.model.sessions import SessionRow
from watchfloor.rules.digest.shares import Worked
from watchfloor.sources.registry import BUILT_IN
from watchfloor.team.queries import Page
from watchfloor.team.reader import TeamReader

MAX_OFFSET = 50_000
"""A page of two merged lists needs all the rows before it from both."""
_ANOTHER_MACHINE = "another machine"
Wanted = TypeVar("Wanted", bound=Filter)
Paged = TypeVar("Paged", SessionFilter, EvidenceFilter, DebtFilter)
Listing = TypeVar("Listing", SessionList, EvidenceList, DebtList)
Answer = TypeVar("Answer")


def _newest_first(when: str | None) -> float:
    at = instant(when)
    return inf if at is None else -at


def _oldest_first(when: str | None) -> float:
    at = instant(when)
    return inf if at is None else at


def _by_time(row: Evidence | Debt) -> float:
    return _newest_first(row.when)


# The same orders as the index and the team database give, each as a key that is smallest for the first row.
_SESSION_ORDERS: dict[Sort, Callable[[SessionRow], Any]] = {
    "recent": lambda row: _newest_first(row.last_at),
    "oldest": lambda row: _oldest_first(row.last_at),
    "tokens": lambda row: -((row.tokens_in or 0) + (row.tokens_out or 0)),
    "cost": lambda row: inf if row.cost is None else -row.cost,
    "calls": lambda row: -row.tool_calls,
    "debt": lambda row: (-row.debt, _newest_first(row.last_at)),
}


class CombinedHistory:
    """A `History`. A session that is both read here and published is this machine's."""

    def __init__(self, local: LocalHistory, team: TeamReader) -> None:
        self._local = local
        self._team = team

    def sessions(self, wanted: SessionFilter) -> SessionList:
        from_start = _from_start(wanted)
        own = self._ask_local(self._local.sessions, from_start)
        return self._merge(wanted, own, self._team.sessions(from_start), _SESSION_ORDERS[wanted.sort])

    def evidence(self, wanted: EvidenceFilter) -> EvidenceList:
        from_start = _from_start(wanted)
        own = self._ask_local(self._local.evidence, from_start)
        return self._merge(wanted, own, self._team.evidence(from_start), _by_time)

    def debt(self, wanted: DebtFilter) -> DebtList:
        from_start = _from_start(wanted)
        own = self._ask_local(self._local.debt, from_start)
        others = self._team.debt(from_start)
        merged = self._merge(wanted, own, others, _by_time)
        merged.superseded += others.superseded
        return merged

    def usage(self, wanted: UsageFilter) -> Usage:
        other_spends = self._team.spends(wanted)
        usage = self._ask_local(lambda each: self._local.usage(each, other_spends), wanted)
        usage.error = self._team.error
        if wanted.by == "session" and other_spends:
            self._team.describe_sessions([row for row in usage.rows if row.source is None])
        return usage

    def worked(self, period: Filter) -> list[Worked]:
        return [*self._ask_local(self._local.worked, period), *self._team.worked(period)]

    def choices(self, project: str | None) -> Choices:
        own = self._local.choices(project)
        others = self._team.choices(project)
        return Choices(
            agents=sorted({*own.agents, *others.agents}),
            projects=sorted({*own.projects, *others.projects}),
            branches=sorted({*own.branches, *others.branches}),
            machines=["local", *others.machines],
        )

    def check_agent(self, agent: str | None) -> None:
        try:
            self._local.check_agent(agent)
        except UnknownValue as unknown:
            self._require_in_team(unknown)

    def resolve(self, prefix: str, source: str | None) -> str:
        # The team's ids come in order, so the very id is the first if any machine has it.
        other_ids = self._team.ids_starting(prefix, source)
        try:
            own_ids = [self._resolve_here(prefix, source)]
        except NotFound:
            own_ids = []
        except Ambiguous:
            if prefix not in other_ids:
                raise
            own_ids = []
        ids = sorted({*own_ids, *other_ids})
        if not ids:
            raise NotFound(self._with_outage(f"no session has the id {prefix!r}"))
        if prefix in ids:
            return prefix
        if len(ids) > 1:
            raise Ambiguous(f"{prefix!r} could be {', '.join(ids)}; give more of the id")
        return ids[0]

    def elsewhere(self, id: str, source: str | None) -> SessionRow | None:
        page = self._team.sessions_with_id(id, source)
        if page.error and not page.rows:
            raise Unavailable(page.error)
        # Harnery's copy of a session may have been pushed before its transcript, which then stands for both.
        found = [row for row in page.rows if not _is_shadow(row.source)] or page.rows
        sources = sorted({row.source for row in found})
        if len(sources) > 1:
            raise Ambiguous(f"{id!r} could be a session of {' or of '.join(sources)}; name its source")
        return found[0] if found else None

    def _resolve_here(self, prefix: str, source: str | None) -> str:
        try:
            return self._local.resolve(prefix, source)
        except UnknownValue as unknown:
            self._require_in_team(unknown)
            raise NotFound from None

    def _ask_local(self, read: Callable[[Wanted], Answer], wanted: Wanted) -> Answer:
        """A source, agent or kind that is unknown here is a wrong filter only if no other machine has it either."""
        try:
            return read(wanted)
        except UnknownValue as unknown:
            self._require_in_team(unknown)
            return self._ask_local(read, _matching_nothing(wanted, unknown))

    def _require_in_team(self, unknown: UnknownValue) -> None:
        if not self._team.has(unknown):
            raise BadInput(self._with_outage(str(unknown))) from None

    def _with_outage(self, complaint: str) -> str:
        """What was not found may well be in the team database, if that is down."""
        return f"{complaint}. {self._team.error}" if self._team.error else complaint

    def _merge(
        self, wanted: SessionFilter | ItemFilter, own: Listing, others: Page, order: Callable[..., Any]
    ) -> Listing:
        """The wanted page of two lists, each of which runs from its start to that page's end."""
        rows = list(own.rows)
        if others.total:
            # A stable sort keeps each side's own order among equals, so pages never overlap.
            rows = sorted([*own.rows, *others.rows], key=order)
        total = own.total + others.total
        end = wanted.offset + wanted.limit
        return replace(
            own,
            rows=rows[wanted.offset : end],
            total=total,
            next=end if end < total else None,
            hidden=own.hidden + others.unfiltered - others.total,
            error=self._team.error or others.error,
        )


def _from_start(wanted: Paged) -> Paged:
    """The filter for all rows up to the end of the wanted page."""
    if wanted.offset > MAX_OFFSET:
        raise BadInput(f"offset: at most {MAX_OFFSET:,} with a team database; narrow the filter")
    return replace(wanted, offset=0, limit=wanted.offset + wanted.limit)


def _matching_nothing(wanted: Wanted, unknown: UnknownValue) -> Wanted:
    """A filter that the index accepts and that none of its rows match. Its answer still counts them as hidden."""
    return replace(wanted, **{unknown.parameter: None}, machine=_ANOTHER_MACHINE)


def _is_shadow(kind: str) -> bool:
    return kind in BUILT_IN and BUILT_IN[kind].shadow
