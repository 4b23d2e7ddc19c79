"""The branches that a session worked on, and how much on each.

Work is measured in timeline events. They are counted only when the branch changes, so other events cost nothing.
"""

from watchfloor.model.sessions import BranchUse, Summary

_MAX_BRANCHES = 100
_DETACHED = "HEAD"
"""What Claude Code records where there is no branch, as during a rebase."""


def leave_branch(summary: Summary) -> None:
    """Credit the session's branch with the events since it was entered. Call it before the branch is changed."""
    # What came before any branch was named counts for the first one.
    if summary.branch is None:
        return
    uses = _uses_so_far(summary)
    if len(uses) > _MAX_BRANCHES:
        del uses[min(uses, key=lambda name: uses[name].events)]
    summary.left_branches = uses
    summary.branch_since = summary.events


def branches(summary: Summary, first_own_position: int = 0) -> list[str]:
    """The branches of a session's own history, the one with the most work first. Of equals, the later comes first."""
    uses = _uses_so_far(summary)

    def rank(name: str) -> tuple[bool, int, int]:
        use = uses[name]
        events = use.events
        if first_own_position:
            # A fork's count includes its copy of the original. No more can be its own than came after that.
            events = min(events, use.last_seq - first_own_position + 1)
        return name != _DETACHED, events, use.last_seq

    own = [name for name, use in uses.items() if use.last_seq >= first_own_position or name == summary.branch]
    return sorted(own, key=rank, reverse=True)


def _uses_so_far(summary: Summary) -> dict[str, BranchUse]:
    uses = dict(summary.left_branches)
    if summary.branch:
        earlier = uses[summary.branch].events if summary.branch in uses else 0
        uses[summary.branch] = BranchUse(earlier + summary.events - summary.branch_since, summary.last_seq)
    return uses
