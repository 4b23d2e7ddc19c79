"""Putting what sessions did under the right project and branch, and adding it up."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from watchfloor.model.changes import MadeCommit, OpenedPullRequest
from watchfloor.model.clock import MINUTE, instant
from watchfloor.model.digest import BranchDigest, ProjectDigest, Topic, Totals
from watchfloor.model.evidence import Debt
from watchfloor.rules.costs import SLOT, Pricing, Spend, total_of
from watchfloor.rules.digest.stints import Stint

_COMMIT_SECONDS = 10 * MINUTE
_PULL_REQUEST_SECONDS = 30 * MINUTE
_BRANCHES_OF_ONE_TASK = 2
"""A task often starts on main, and moves to a branch of its own."""
_DETACHED = "HEAD"
"""What Claude Code records where there is no branch, as during a rebase."""


class SessionKey(NamedTuple):
    machine: str | None
    source: str
    id: str


class Worked(Struct, kw_only=True):
    """A session or a subagent, with what it did in the period. That may be nothing."""

    key: SessionKey
    parent: str | None
    subagent: bool
    agent: str
    title: str
    project: str | None
    branches: list[str]
    """All that it ever worked on, the one with the most work first."""
    untimed: bool = False
    """It reaches into the period, and has no replies that would say when it worked. A ledger may have none."""
    partly_sent: bool = False
    """Another machine has sent its cost and its debt, but could not send its commits and its time."""
    stints: list[Stint] = []
    spends: list[Spend] = []
    """Named by their branches."""
    commits: list[MadeCommit] = []
    pull_requests: list[OpenedPullRequest] = []
    owed: list[Debt] = []

    def branch_at(self, at: float | None) -> str | None:
        """The branch that it was on at that time."""
        named = [stint for stint in self.stints if stint.branch not in (None, _DETACHED)]
        # The times of debt and commits are whole seconds.
        earlier = [stint for stint in named if at is None or int(stint.at) <= at]
        if earlier:
            return earlier[-1].branch
        candidates = [*(stint.branch for stint in named), *self.branches]
        return next((branch for branch in candidates if branch != _DETACHED), None)


class Share(Struct):
    """What one session, with its subagents, did on one branch of one project."""

    session: Worked
    project: str | None
    branch: str | None
    seconds: float = 0
    spends: list[Spend] = field(default_factory=list)
    commits: list[MadeCommit] = field(default_factory=list)
    pull_requests: list[OpenedPullRequest] = field(default_factory=list)
    owed: list[Debt] = field(default_factory=list)
    focused: bool = False
    """As in a `Topic`."""


def shares_of(worked: Sequence[Worked]) -> list[Share]:
    """All that the sessions did. A commit or a pull request that several of them name counts once, for the first."""
    sharing = _Sharing(worked)
    for each in worked:
        sharing.add_effort(each)
    commits = [(commit, each) for each in worked for commit in each.commits]
    for commit, each in sorted(commits, key=_by_time):
        sharing.add_commit(commit, each)
    pull_requests = [(pull_request, each) for each in worked for pull_request in each.pull_requests]
    for pull_request, each in sorted(pull_requests, key=_by_time):
        sharing.add_pull_request(pull_request, each)
    shares = list(sharing.shares.values())
    _mark_focused(shares)
    return shares


def _mark_focused(shares: Sequence[Share]) -> None:
    by_session: dict[SessionKey, list[Share]] = {}
    for share in shares:
        by_session.setdefault(share.session.key, []).append(share)
    for own in by_session.values():
        if len(own) <= _BRANCHES_OF_ONE_TASK:
            main = max(own, key=lambda share: share.seconds + len(share.commits) * _COMMIT_SECONDS)
            main.focused = True


def _by_time(pair: tuple[MadeCommit | OpenedPullRequest, Worked]) -> str:
    made, _ = pair
    return made.when or ""


class _Sharing:
    def __init__(self, worked: Sequence[Worked]) -> None:
        self.shares: dict[tuple[SessionKey, str | None, str | None], Share] = {}
        self._by_key = {each.key: each for each in worked}
        self._counted: set[object] = set()
        self._commits: dict[SessionKey, list[tuple[MadeCommit, Share]]] = {}

    def add_effort(self, each: Worked) -> None:
        if each.untimed:
            self._share(each, None, None)
        if not each.subagent:  # Its parent's turn goes on meanwhile, and has counted that time.
            for stint in each.stints:
                self._share(each, stint.branch, stint.at).seconds += stint.seconds
        for spend in each.spends:
            at = None if spend.slot is None else (spend.slot + 1) * SLOT
            self._share(each, spend.name, at).spends.append(spend)
        for debt in each.owed:
            self._share(each, None, instant(debt.when)).owed.append(debt)

    def add_commit(self, commit: MadeCommit, each: Worked) -> None:
        if self._is_new(commit.sha or (commit.session, commit.position, commit.subject)):
            if commit.folder and not commit.branch:
                share = self._share_on(each, None)  # The session's branch says nothing of another folder.
            else:
                share = self._share(each, commit.branch, instant(commit.when), printed=True)
            share.commits.append(commit)
            self._commits.setdefault(share.session.key, []).append((commit, share))

    def add_pull_request(self, pull_request: OpenedPullRequest, each: Worked) -> None:
        """No record names its branch. That of the last commit before it is the best sign, as it may be a worktree's."""
        if not self._is_new(pull_request.url):
            return
        commits = self._commits.get(self._top(each).key, [])
        earlier = [share for commit, share in commits if (commit.when or "") <= (pull_request.when or "")]
        share = earlier[-1] if earlier else self._share(each, None, instant(pull_request.when))
        share.pull_requests.append(pull_request)

    def _is_new(self, identity: object) -> bool:
        is_new = identity not in self._counted
        self._counted.add(identity)
        return is_new

    def _share(self, each: Worked, branch: str | None, at: float | None, printed: bool = False) -> Share:
        """Where something belongs that `each` did at that time. With `printed`, git itself has named the branch."""
        top = self._top(each)
        # A subagent may get a throwaway branch, such as worktree-agent-a1b2, that means nothing to a reader.
        is_throwaway = each is not top and each.project == top.project and branch not in top.branches
        if branch in (None, _DETACHED) or (is_throwaway and not printed):
            branch = (top if each.project == top.project else each).branch_at(at)
        return self._share_on(each, branch)

    def _share_on(self, each: Worked, branch: str | None) -> Share:
        top = self._top(each)
        key = top.key, each.project, branch
        if key not in self.shares:
            self.shares[key] = Share(top, each.project, branch)
        return self.shares[key]

    def _top(self, each: Worked) -> Worked:
        """The session that the user started, or the subagent nearest to it that is known."""
        seen = {each.key}
        while each.parent is not None:
            parent = self._by_key.get(each.key._replace(id=each.parent))
            if parent is None or parent.key in seen:
                break
            seen.add(parent.key)
            each = parent
        return each


def projects_of(shares: Sequence[Share], pricing: Pricing) -> list[ProjectDigest]:
    """The shares by project and branch, in the order in which a digest tells them."""
    grouped: dict[str | None, dict[str | None, list[Share]]] = {}
    for share in shares:
        grouped.setdefault(share.project, {}).setdefault(share.branch, []).append(share)

    projects = []
    for project, by_branch in grouped.items():
        branches = [_branch_digest(branch, on_branch, pricing) for branch, on_branch in by_branch.items()]
        branches.sort(key=lambda each: _rank(each.total, each.branch))
        total = totals_of([share for on_branch in by_branch.values() for share in on_branch], pricing)
        projects.append(ProjectDigest(project=project, total=total, branches=branches))
    return sorted(projects, key=lambda each: _rank(each.total, each.project))


def totals_of(shares: Sequence[Share], pricing: Pricing) -> Totals:
    usage = total_of("", (spend for share in shares for spend in share.spends), pricing)
    return Totals(
        sessions=len({share.session.key for share in shares if not share.session.subagent}),
        commits=sum(len(share.commits) for share in shares),
        pull_requests=sum(len(share.pull_requests) for share in shares),
        owed=sum(len(share.owed) for share in shares),
        active_seconds=round(sum(share.seconds for share in shares)),
        cost=usage.cost,
        cost_recorded=usage.cost_recorded,
        cost_lower_bound=usage.cost_lower_bound,
    )


def weight(total: Totals) -> int:
    """How much it matters in a digest, in seconds of work. A quick fix that was shipped outranks a long chat."""
    return total.active_seconds + total.commits * _COMMIT_SECONDS + total.pull_requests * _PULL_REQUEST_SECONDS


def _rank(total: Totals, name: str | None) -> tuple[int, float, str]:
    # Machines that run the first release send their cost, and no time.
    return -weight(total), -(total.cost or 0), name or ""


def _branch_digest(branch: str | None, shares: Sequence[Share], pricing: Pricing) -> BranchDigest:
    commits = [commit for share in shares for commit in share.commits]
    pull_requests = [pull_request for share in shares for pull_request in share.pull_requests]
    owed = [debt for share in shares for debt in share.owed]
    return BranchDigest(
        branch=branch,
        total=totals_of(shares, pricing),
        topics=_topics(shares),
        commits=sorted(commits, key=lambda commit: commit.when or ""),
        pull_requests=sorted(pull_requests, key=lambda pull_request: pull_request.when or ""),
        owed=sorted(owed, key=lambda debt: debt.when or "", reverse=True),
    )


def _topics(shares: Iterable[Share]) -> list[Topic]:
    """A subagent whose parent is not known, such as an automatic reviewer, comes after the user's own sessions."""

    def rank(share: Share) -> tuple[bool, float, str]:
        return share.session.subagent, -share.seconds, share.session.key.id

    return [
        Topic(
            session=share.session.key.id,
            source=share.session.key.source,
            machine=share.session.key.machine,
            agent=share.session.agent,
            title=share.session.title,
            subagent=share.session.subagent,
            focused=share.focused,
            active_seconds=round(share.seconds),
        )
        for share in sorted(shares, key=rank)
    ]
