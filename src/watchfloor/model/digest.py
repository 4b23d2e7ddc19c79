"""What got done in a period, by project and branch."""

from msgspec import Struct

from watchfloor.model.changes import MadeCommit, OpenedPullRequest
from watchfloor.model.completeness import Answer
from watchfloor.model.evidence import Debt


class Totals(Struct, kw_only=True):
    """The sums of a branch, a project or the whole digest. Each counts only what lies in the period."""

    sessions: int
    """Without subagents, whose work counts for the session that started them."""
    commits: int
    pull_requests: int
    owed: int
    active_seconds: int
    """The time that agents were at work. Sessions that ran side by side add up, and subagents add nothing."""
    cost: float | None
    """Estimated, in US dollars, with subagents. This and the next two are as in a `UsageRow`."""
    cost_recorded: bool
    cost_lower_bound: bool


class Topic(Struct, kw_only=True):
    """A session, for what it did on one branch in the period."""

    session: str
    source: str
    machine: str | None
    agent: str
    title: str
    subagent: bool
    """An agent started it, and the records do not say which."""
    focused: bool
    """This branch had most of its work in the period, and at most one other had any. Else its title may not fit."""
    active_seconds: int


class BranchDigest(Struct, kw_only=True):
    branch: str | None
    total: Totals
    topics: list[Topic]
    """The one with the most work first."""
    commits: list[MadeCommit]
    """This and the next are oldest first."""
    pull_requests: list[OpenedPullRequest]
    owed: list[Debt]
    """The debt from the period that no later session has superseded, newest first."""


class ProjectDigest(Struct, kw_only=True):
    project: str | None
    total: Totals
    branches: list[BranchDigest]
    """The one with the most work first, by its time, commits and pull requests."""


class Digest(Answer, kw_only=True):
    """The work of a period. A session that runs past its ends, or over several branches, is split accordingly."""

    since: str
    """The first day, in the zone `tz`."""
    until: str
    """The last day."""
    tz: str
    total: Totals
    projects: list[ProjectDigest]
    """In order of work, as their branches are."""
    error: str | None = None
    """Why other machines' work is missing."""
    warnings: list[str] = []
