"""One session's cost, taken apart by turn, model and subagent."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from datetime import UTC
from itertools import accumulate, pairwise
from sqlite3 import Connection

from watchfloor.index.query import gaps
from watchfloor.index.query.context import context
from watchfloor.index.query.outline import descendants_of
from watchfloor.index.query.reply_sums import Stretch, sum_replies
from watchfloor.index.query.sessions import title_of
from watchfloor.index.query.spends import families, spends_by_session
from watchfloor.index.query.timeline import stored_turns
from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.store.ids import MAX_POSITION, IdRange, ids_from, row_id
from watchfloor.index.store.sql import fetch_value, number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import UsageRow
from watchfloor.model.clock import iso
from watchfloor.model.costs import SessionCost, SubagentCost, TurnCost
from watchfloor.model.values import one_line
from watchfloor.rules.costs import Pricing, Spend, add_up, total_of
from watchfloor.rules.session.rows import TurnRow

_PROMPT_CHARACTERS = 120


def session_cost(catalog: Catalog, rid: int) -> SessionCost:
    """It reads no records, so it is there even while they cannot be read."""
    pricing = catalog.prices.cost
    with catalog.database.read() as connection:
        query = "SELECT id, first_own_position, summary FROM sessions JOIN summaries USING (rid) WHERE rid = ?"
        id, first_own_position, encoded_summary = connection.execute(query, (rid,)).fetchone()
        summary = decode_summary(encoded_summary)
        descendants = descendants_of(connection, rid)
        rids = [rid, *(each.rid for each in descendants)]
        related = families(connection, rids, catalog.prices)
        spends = spends_by_session(connection, related)
        sums = add_up((spend for each in rids for spend in spends[each]), "model", UTC, pricing)

        of_subagents = {each.rid: spends[each.rid] for each in descendants}
        turns = _turn_costs(connection, rid, first_own_position, of_subagents, pricing)
        if summary.lacks_tokens:
            for turn in turns:
                _mark_as_lacking(turn.spent)
        has_running_total = any(family.runs for family in related)
        turn_costs_known = not (has_running_total and (sums.total.cost_recorded or sums.total.cost_in_parent))
        if not turn_costs_known:
            for turn in turns:
                _forget_cost(turn.spent)

        subagents = []
        for each in descendants:
            spent = total_of(each.id, spends[each.rid], pricing)
            subagents.append(
                SubagentCost(id=each.id, title=title_of(connection, each.rid), depth=each.depth, spent=spent)
            )
        curve = context(connection, ids_from(rid, first_own_position))

    own = total_of(id, spends[rid], pricing)

    return SessionCost(
        session=id,
        total=sums.total,
        own=own,
        cache_share=sums.total.tokens_cache_read / sums.total.tokens_in if sums.total.tokens_in else None,
        turns=turns,
        turn_costs_known=turn_costs_known,
        models=sums.rows,
        subagents=subagents,
        unpriced_models=sums.unpriced_models,
        requests=curve.requests,
        context=curve.points,
        context_limit=summary.context_limit,
        compactions=curve.compactions,
        warnings=gaps.session_warnings(catalog, rid),
    )


def _turn_costs(
    connection: Connection, rid: int, first_own: int, of_subagents: Mapping[int, list[Spend]], pricing: Pricing
) -> list[TurnCost]:
    all_turns = stored_turns(connection, rid)
    # A turn may end at the very prompt that follows it, and a fork's own history begin in mid-turn.
    own = [turn for turn in all_turns if turn.position > first_own]
    if not own:
        return []
    # Each turn reaches to the next, since Codex counts a turn's last tokens after its end.
    bounds = [first_own, *(turn.start for turn in own[1:]), MAX_POSITION]
    ranges = [IdRange(row_id(rid, start), row_id(rid, end - 1)) for start, end in pairwise(bounds)]
    spends = sum_replies(connection, [Stretch(ids, None) for ids in ranges])
    for subagent, index in _starting_turns(connection, own, of_subagents).items():
        spends[index] += of_subagents[subagent]

    costs = []
    for index, turn in enumerate(own):
        number = len(all_turns) - len(own) + index + 1
        by_model = add_up(spends[index], "model", UTC, pricing)
        spent = by_model.total
        spent.key = str(number)
        spent.parts = by_model.rows
        prompt = _first_prompt(connection, ranges[index])
        position = max(turn.start, first_own)
        costs.append(
            TurnCost(number=number, position=position, started_at=iso(turn.started_at), prompt=prompt, spent=spent)
        )
    return costs


def _starting_turns(
    connection: Connection, turns: Sequence[TurnRow], subagents: Mapping[int, object]
) -> dict[int, int]:
    """By each subagent's rid, the index of the turn in which it started."""
    # Times may be missing or run backwards, and a search needs them in order.
    starts = list(accumulate((turn.started_at or 0 for turn in turns), max))
    query = f"SELECT rid, coalesce(started_at, 0) FROM sessions WHERE rid IN ({number_list(subagents)})"
    return {rid: max(0, bisect_right(starts, started_at) - 1) for rid, started_at in connection.execute(query)}


def _first_prompt(connection: Connection, ids: IdRange) -> str:
    query = "SELECT prompt FROM events WHERE id BETWEEN ? AND ? AND kind = 'prompt' ORDER BY id LIMIT 1"
    return one_line(fetch_value(connection, query, ids) or "", _PROMPT_CHARACTERS)


def _forget_cost(spent: UsageRow) -> None:
    """The priced part of a turn alone would pass for its cost, beside a total that is many times the sum of them."""
    for row in (spent, *spent.parts):
        row.cost = None
        row.cost_recorded = row.cost_lower_bound = row.cost_in_parent = False


def _mark_as_lacking(spent: UsageRow) -> None:
    for row in (spent, *spent.parts):
        row.lacks_tokens = True
        row.cost_lower_bound = row.cost is not None
