"""What a digest tells, and in which words. The page and the Markdown share these, so that they say the same."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from watchfloor.model.answers import UsageRow
from watchfloor.model.dates import Dates
from watchfloor.model.digest import BranchDigest, Digest, ProjectDigest, Totals
from watchfloor.model.evidence import Debt
from watchfloor.model.values import one_line, plural
from watchfloor.render.figures import cost_note, cost_text, in_words, work_time
from watchfloor.rules.digest.shares import weight

MAX_BRANCHES = 12
"""How many branches are told in full. A page holds no more, with their commits."""
_GRAVE_DEBT = ("failing_check", "unbacked_claim")
_COMMAND_CHARACTERS = 45
_FAILED_COMMAND = re.compile(r"(?P<command>.+?)(?P<outcome> failed(?:[:,.(]| [(a-z]|$).*)", re.DOTALL)
_NUMBER_AT_END = re.compile(r"/(\d+)/?$")


class Telling(NamedTuple):
    """A project, with the branches that are told in full and those that are only named."""

    project: ProjectDigest
    main: list[BranchDigest]
    minor: list[BranchDigest]


class Owed(NamedTuple):
    project: ProjectDigest
    branch: BranchDigest
    debt: Debt


def tellings(digest: Digest, max_branches: int | None = MAX_BRANCHES) -> list[Telling]:
    """Each project in order. The weightiest branches of all projects together are told in full."""
    branches = [branch for project in digest.projects for branch in project.branches]
    branches.sort(key=lambda branch: weight(branch.total), reverse=True)
    chosen = {id(branch) for branch in branches[:max_branches]}
    return [
        Telling(
            project,
            main=[branch for branch in project.branches if id(branch) in chosen],
            minor=[branch for branch in project.branches if id(branch) not in chosen],
        )
        for project in digest.projects
    ]


def period_in_words(digest: Digest) -> str:
    """`Monday 6 July 2026`, or `Mon 6 Jul to Sun 12 Jul 2026`."""
    first, last = date.fromisoformat(digest.since), date.fromisoformat(digest.until)
    if first == last:
        return f"{first:%A} {first.day} {first:%B} {first.year}"
    start = f"{first:%a} {first.day} {first:%b}"
    if first.year != last.year:
        start += f" {first.year}"
    return f"{start} to {last:%a} {last.day} {last:%b} {last.year}"


def neighbours(digest: Digest) -> dict[str, Dates]:
    """The periods of the same length before and after, by the label of a link to each."""
    first, last = (date.fromisoformat(day).toordinal() for day in (digest.since, digest.until))
    days = last - first + 1
    return {
        label: Dates(str(date.fromordinal(first + shift)), str(date.fromordinal(last + shift)))
        for label, shift in (("← Earlier", -days), ("Later →", days))
        if days > 0 and first + shift > 1 and last + shift < date.max.toordinal()
    }


def effort(total: Totals) -> list[str]:
    """The time and the cost, as far as they are known."""
    facts = []
    if total.active_seconds:
        facts.append(work_time(total.active_seconds))
    if total.cost is not None:
        facts.append(cost_text(_as_usage(total)))
    return facts


def about_cost(total: Totals) -> str:
    """What the cost and its marks mean."""
    return cost_note(_as_usage(total))


def _as_usage(total: Totals) -> UsageRow:
    return UsageRow("", cost=total.cost, cost_recorded=total.cost_recorded, cost_lower_bound=total.cost_lower_bound)


def yields(total: Totals) -> list[str]:
    """The counts that are not zero: `3 sessions`, `5 commits`, `1 pull request`."""
    counts = {"session": total.sessions, "commit": total.commits, "pull request": total.pull_requests}
    return [plural(count, noun) for noun, count in counts.items() if count]


def joint_total(branches: Sequence[BranchDigest]) -> Totals:
    """The sums of several branches. A session that was on more than one counts once."""
    totals = [branch.total for branch in branches]
    costs = [total.cost for total in totals if total.cost is not None]
    topics = [topic for branch in branches for topic in branch.topics if not topic.subagent]
    return Totals(
        sessions=len({(topic.machine, topic.source, topic.session) for topic in topics}),
        commits=sum(total.commits for total in totals),
        pull_requests=sum(total.pull_requests for total in totals),
        owed=sum(total.owed for total in totals),
        active_seconds=sum(total.active_seconds for total in totals),
        cost=sum(costs) if costs else None,
        cost_recorded=any(total.cost_recorded for total in totals),
        cost_lower_bound=any(total.cost_lower_bound or total.cost is None for total in totals) and bool(costs),
    )


def branch_count(count: int) -> str:
    return "1 branch" if count == 1 else f"{count:,} branches"


def pull_request_label(url: str) -> str:
    """`#12`, from an address that ends in that number."""
    number = _NUMBER_AT_END.search(url)
    return f"#{number[1]}" if number else url


def web_address(url: str) -> str | None:
    """The address if a link may lead to it. Another machine could have sent `javascript:…`."""
    return url if url.startswith(("https://", "http://")) else None


def owed_in_order(digest: Digest) -> list[Owed]:
    """The gravest kinds first and then the newest, without an item that a branch owes twice in the same words."""
    owed = [
        Owed(project, branch, debt)
        for project in digest.projects
        for branch in project.branches
        for debt in {debt.detail: debt for debt in reversed(branch.owed)}.values()
    ]
    owed.sort(key=lambda each: each.debt.when or "", reverse=True)
    return sorted(owed, key=lambda each: each.debt.kind not in _GRAVE_DEBT)


def owed_in_words(debt: Debt) -> str:
    """Its detail with a long command shortened, so that a line has room for how that failed."""
    found = _FAILED_COMMAND.fullmatch(debt.detail)
    if debt.kind != "failing_check" or found is None:
        return debt.detail
    return one_line(found["command"], _COMMAND_CHARACTERS) + found["outcome"]


def owed_by_kind(owed: Sequence[Debt]) -> str:
    """`failing check (2), open todos`, the commonest first."""
    kinds = Counter(in_words(debt.kind).lower() for debt in owed)
    return ", ".join(kind if count == 1 else f"{kind} ({count})" for kind, count in kinds.most_common())
