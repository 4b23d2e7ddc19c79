"""Each session's own spends, with the cost that its agent recorded for them."""

from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct

from watchfloor.index.query.cost_runs import Run, runs_by_session
from watchfloor.index.query.reply_sums import EVERYTHING, FOREVER, Narrowing, Stretch, sum_replies
from watchfloor.index.store.ids import IdRange, ids_from, ids_of
from watchfloor.index.store.sql import fetch_all, number_list
from watchfloor.rules.costs import SLOT, Spend
from watchfloor.rules.prices import Prices
from watchfloor.rules.running_costs import Cover, cover

_MEMBER_COLUMNS = "s.rid, s.version, s.first_own_position, s.settled_position, s.replies_revision, s.branch"


class Member(Struct, gc=False):
    """A session, with all that its spends depend on besides its replies."""

    rid: int
    version: int
    first_own_position: int
    settled_position: int
    replies_revision: int
    branch: str | None

    @property
    def own_ids(self) -> IdRange:
        return ids_from(self.rid, self.first_own_position)


class Family(NamedTuple):
    """Sessions whose spends are worked out together. It is equal to an earlier one only if they are the same."""

    head: Member
    runs: Sequence[Run] = ()
    subagents: Sequence[Member] = ()
    """Those that the runs' figures cover. Without runs, each subagent is a family of its own."""


def families(connection: Connection, rids: Iterable[int], prices: Prices | None = None) -> list[Family]:
    """The families of these sessions, each once. With `prices`, runs whose figures would go unused are left out."""
    wanted = set(rids)
    listed = number_list(wanted)
    query = f"""
        SELECT DISTINCT parent.rid
        FROM sessions s JOIN sessions parent ON parent.id = s.parent AND +parent.source = s.source
        WHERE s.rid IN ({listed})
    """
    parents = {rid for (rid,) in connection.execute(query)}
    runs = runs_by_session(connection, wanted | parents)
    if prices:
        runs = {rid: found for rid, found in runs.items() if _needs_figures(found, prices)}

    query = f"""
        SELECT head.rid, {_MEMBER_COLUMNS}
        FROM sessions head JOIN sessions s ON s.parent = head.id AND s.source = head.source
        WHERE head.rid IN ({number_list(runs)})
        ORDER BY s.rid
    """
    subagents: dict[int, dict[int, Member]] = {}
    covered = set(runs)
    for head, *columns in connection.execute(query):
        member = Member(*columns)
        if member.rid not in covered:  # Two files may hold a session of one id.
            covered.add(member.rid)
            subagents.setdefault(head, {})[member.rid] = member

    query = f"SELECT {_MEMBER_COLUMNS} FROM sessions s WHERE rid IN ({number_list((wanted - covered) | runs.keys())})"
    return [
        Family(head, runs.get(head.rid, ()), list(subagents.get(head.rid, {}).values()))
        for head in fetch_all(connection, Member, query)
    ]


def _needs_figures(runs: Sequence[Run], prices: Prices) -> bool:
    return not all(prices.is_listed(model, run.at) for run in runs for model in run.figures)


def spends_by_session(
    connection: Connection, wanted: Sequence[Family], narrowing: Narrowing = EVERYTHING
) -> dict[int, list[Spend]]:
    """By rid, the spends of each member of the families, named by their branches."""
    alone = [family.head for family in wanted if not family.runs]
    stretches = [Stretch(each.own_ids, each.branch) for each in alone]
    summed = sum_replies(connection, stretches, narrowing)
    found = {each.rid: spends for each, spends in zip(alone, summed, strict=True)}
    for family in wanted:
        if family.runs:
            found |= _covered_spends(connection, family, narrowing)
    for (rid,) in connection.execute("SELECT rid FROM sessions INDEXED BY sessions_lacking_tokens WHERE lacks_tokens"):
        for spend in found.get(rid, ()):
            spend.lacks_tokens = True
    return found


def _covered_spends(connection: Connection, family: Family, narrowing: Narrowing) -> dict[int, list[Spend]]:
    head = family.head
    own: list[Spend] = []
    of_subagents: dict[int, list[Spend]] = {each.rid: [] for each in family.subagents}
    since = -FOREVER
    for run in _with_open_run(family):
        stretches = [Stretch(run.ids, head.branch)]
        stretches += [Stretch(each.own_ids, each.branch, since, run.until) for each in family.subagents]
        since = run.until

        # Shares are of the whole run, whatever part of it is asked for.
        heads, *others = sum_replies(connection, stretches)
        covering = cover(run.figures, heads, [spend for spends in others for spend in spends], whole=run.whole)
        if narrowing != EVERYTHING:
            heads, *others = sum_replies(connection, stretches, narrowing)

        own += map(covering.own, heads)
        if narrowing.admits(run.at, head.branch):
            own += _without_tokens(covering, run, head.branch)
        for spends, in_run in zip(of_subagents.values(), others, strict=True):
            spends += map(covering.subagents, in_run)
    return {head.rid: own, **of_subagents}


def _with_open_run(family: Family) -> list[Run]:
    """After the last total comes what has none yet, because the agent is still at work or was killed."""
    rest = IdRange(family.runs[-1].ids.last + 1, ids_of(family.head.rid).last)
    return [*family.runs, Run(rest, until=FOREVER, at=None, figures={}, whole=False)]


def _without_tokens(covering: Cover, run: Run, branch: str | None) -> Iterator[Spend]:
    slot = None if run.at is None else int(run.at // SLOT)
    for model, dollars in covering.apart.items():
        yield Spend(branch, slot, model, 0, None, 0, 0, 0, 0, 0, recorded=dollars)
