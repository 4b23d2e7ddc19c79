"""What each session cost. It is worked out when it is asked for, since the user's prices may change.

The sums are remembered in the catalog. A session that has grown needs only its new replies summed.
"""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from watchfloor.index.query.reply_sums import Stretch, sum_replies
from watchfloor.index.query.spends import Family, Member, families, spends_by_session
from watchfloor.index.store.ids import IdRange, ids_from, row_id
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import UsageRow
from watchfloor.rules.costs import subtotal, total_of


class _Settled(NamedTuple):
    """The sum of a session's own replies before a position. No later read takes those back."""

    next_position: int
    sums: UsageRow


class _Kept(NamedTuple):
    """A family as it was last priced."""

    family: Family
    costs: dict[int, UsageRow]
    settled: _Settled | None = None


def own_costs(catalog: Catalog, connection: Connection, rids: Iterable[int]) -> dict[int, UsageRow]:
    """By rid, each session's own tokens and cost."""
    wanted = list(rids)
    known: list[_Kept] = []
    changed = []
    for family in families(connection, wanted, catalog.prices):
        kept = catalog.costs.get(family.head.rid)
        if kept and kept.family == family:
            known.append(kept)
        else:
            changed.append(family)

    if changed:
        priced = _price_alone(catalog, connection, [family for family in changed if not family.runs])
        priced += _price_with_runs(catalog, connection, [family for family in changed if family.runs])
        catalog.costs.update({kept.family.head.rid: kept for kept in priced})
        known += priced
    costs = {rid: cost for kept in known for rid, cost in kept.costs.items()}
    return {rid: costs[rid] for rid in wanted}


def _price_alone(catalog: Catalog, connection: Connection, changed: Sequence[Family]) -> list[_Kept]:
    starts = [_still_true(catalog.costs.get(family.head.rid), family.head) for family in changed]
    newly_settled = []
    provisional = []
    for family, start in zip(changed, starts, strict=True):
        head = family.head
        unsettled = ids_from(head.rid, _first_unsettled(head))
        newly_settled.append(Stretch(IdRange(row_id(head.rid, start.next_position), unsettled.first - 1), None))
        provisional.append(Stretch(unsettled, None))

    pricing = catalog.prices.cost
    priced = []
    summed = zip(sum_replies(connection, newly_settled), sum_replies(connection, provisional), strict=True)
    for family, start, (settled_spends, provisional_spends) in zip(changed, starts, summed, strict=True):
        settled = _Settled(_first_unsettled(family.head), subtotal(start.sums, settled_spends, pricing))
        cost = total_of("", provisional_spends, pricing, start=settled.sums)
        priced.append(_Kept(family, {family.head.rid: cost}, settled))
    return priced


def _first_unsettled(session: Member) -> int:
    return max(session.first_own_position, session.settled_position + 1)


def _still_true(kept: _Kept | None, now: Member) -> _Settled:
    """What was summed of a session, if it has only grown since. Otherwise nothing is."""
    nothing = _Settled(now.first_own_position, UsageRow(""))
    if kept is None or kept.settled is None:
        return nothing
    then = kept.family.head
    if (then.replies_revision, then.first_own_position) != (now.replies_revision, now.first_own_position):
        return nothing
    # Another thread may have read a later state of the index.
    return kept.settled if then.settled_position <= now.settled_position else nothing


def _price_with_runs(catalog: Catalog, connection: Connection, changed: Sequence[Family]) -> list[_Kept]:
    spends = spends_by_session(connection, changed)
    priced = []
    for family in changed:
        members = (family.head, *family.subagents)
        priced.append(
            _Kept(family, {each.rid: total_of("", spends[each.rid], catalog.prices.cost) for each in members})
        )
    return priced
