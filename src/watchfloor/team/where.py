"""Turning a filter into a WHERE clause for the team database's tables."""

from typing import Any

from msgspec import Struct

from watchfloor.model.filters import Filter
from watchfloor.team.database import can_be_stored

_EQUAL_TO_A_COLUMN = ("source", "agent", "project", "machine", "session", "kind", "outcome")
"""The filters that simply compare the column of their name."""
IS_DUPLICATE = "machine = ANY(%(duplicating)s) AND session = ANY(%(own_ids)s)"
# The first release sends only the column.
ON_BRANCH = "(branch = %(branch)s OR item -> 'branches' ? %(branch)s)"
_OF_SESSION_ON_BRANCH = f"""
    (session, machine, source) IN (SELECT session, machine, source FROM sessions WHERE {ON_BRANCH})
"""
SPENT_ON_BRANCH = "branch = %(branch)s"


class Viewpoint(Struct):
    """What a query needs to know about the machine that asks, and about the team as that one sees it."""

    living: list[str]
    """The machines that have reported lately."""
    duplicating: list[str]
    """The machines that publish sessions which are also read here."""
    own_ids: list[str]


class Where:
    """A filter as a WHERE clause, and the values of its placeholders.

    A row matches the dates if the time from its column `first` to its column `last` overlaps them.
    `on_branch` is the clause by which it matches a branch.
    """

    def __init__(
        self,
        viewpoint: Viewpoint,
        wanted: Filter,
        first: str = "at",
        last: str = "at",
        on_branch: str = _OF_SESSION_ON_BRANCH,
    ) -> None:
        since, until = wanted.span()
        self.values: dict[str, Any] = wanted.keywords() | {
            "since": since,
            "until": until,
            "living": viewpoint.living,
            "duplicating": viewpoint.duplicating,
            "own_ids": viewpoint.own_ids,
        }
        # The tallies count a million sessions in a few rows, but know neither their dates nor all their branches.
        self.fits_tallies = since is None and until is None and wanted.branch is None
        # Asked for by name, a machine has no local rows to give way to, even if it is this one.
        self.has_duplicates = bool(viewpoint.duplicating) and wanted.machine is None
        self._clauses = ["true"]
        for name in _EQUAL_TO_A_COLUMN:
            value = self.values.get(name)
            if value is not None:
                self.add(f"{name} = %({name})s" if can_be_stored(value) else "false")
        if wanted.branch is not None:
            self.add(on_branch if can_be_stored(wanted.branch) else "false")
        if since is not None:
            self.add(f"{last} >= to_timestamp(%(since)s)")
        if until is not None:
            self.add(f"{first} < to_timestamp(%(until)s)")

    def add(self, clause: str) -> None:
        self._clauses.append(clause)

    def with_duplicates(self) -> str:
        return " AND ".join(self._clauses)

    def __str__(self) -> str:
        if self.has_duplicates:
            return f"{self.with_duplicates()} AND NOT ({IS_DUPLICATE})"
        return self.with_duplicates()
