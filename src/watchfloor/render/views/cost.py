"""A session's Cost view: its turns as columns, and its context as a curve."""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from watchfloor.model.costs import Compaction, SessionCost, SubagentCost, TurnCost
from watchfloor.model.filters import Measure
from watchfloor.model.sessions import SessionRow
from watchfloor.render.views.charts import MAX_COLUMNS, Bucket, Chart, Stacking, Tick, column_chart, scale
from watchfloor.render.views.links import session_url

_MAX_IN_ORDER = 15
"""More turns than this are listed with the dearest first."""
_MAX_LISTED = 300
"""Of turns and of subagents each."""
_MAX_COMPACTION_MARKS = 100


class Mark(NamedTuple):
    """A compaction, and its place across the curve."""

    compaction: Compaction
    place: float


class Curve(NamedTuple):
    """The context by request. The lines are SVG points in a box of 100 by 100, whose origin is at the top left."""

    whole: str
    cached: str
    largest: int
    across: list[Tick]
    up: list[Tick]
    marks: list[Mark]


class CostView(NamedTuple):
    measure: Measure
    """What the turns are compared by. It is tokens where their cost is not known."""
    chart: Chart | None
    turns_in_column: int
    curve: Curve | None
    turns: list[TurnCost]
    turns_total: int
    """How many spent anything. `turns` may have only the dearest of them."""
    turns_in_order: bool
    subagents: list[SubagentCost]


def cost_view(cost: SessionCost, session: SessionRow) -> CostView:
    """All that `components/cost.html` draws."""
    measure: Measure = "cost" if cost.turn_costs_known and cost.total.cost else "tokens"
    # A command such as /exit is a turn that asks nothing of the model.
    turns = [turn for turn in cost.turns if turn.spent.parts]
    turns_total = len(turns)
    stacking = Stacking([turn.spent for turn in turns], measure)
    size = max(1, ceil(turns_total / MAX_COLUMNS))
    buckets = [_bucket(turns[start : start + size], session) for start in range(0, turns_total, size)]

    in_order = turns_total <= _MAX_IN_ORDER
    if not in_order:
        turns = sorted(turns, key=lambda turn: stacking.value(turn.spent), reverse=True)[:_MAX_LISTED]
    subagents = sorted(cost.subagents, key=lambda each: stacking.value(each.spent), reverse=True)[:_MAX_LISTED]
    # One column would only repeat the total.
    chart = column_chart(buckets, stacking) if len(buckets) > 1 else None
    return CostView(measure, chart, size, _curve(cost), turns, turns_total, in_order, subagents)


def _bucket(turns: Sequence[TurnCost], session: SessionRow) -> Bucket:
    first, last = turns[0], turns[-1]
    label = f"Turn {first.number}" if first is last else f"Turns {first.number} to {last.number}"
    link = session_url(session.id, session.source, at=first.position)
    return Bucket(label, f"turn {first.number}", [turn.spent for turn in turns], link)


def _curve(cost: SessionCost) -> Curve | None:
    if cost.requests < 2:
        return None
    largest = max(point.tokens for point in cost.context)
    up = scale(largest, "tokens")

    def across(request: float) -> float:
        return min(100, max(0, 100 * (request - 1) / (cost.requests - 1)))

    def coordinates(request: int, tokens: int) -> str:
        return f"{across(request):.2f},{100 - 100 * tokens / up.top:.2f}"

    ticks = [Tick("request 1", 0, "start"), Tick(f"{cost.requests:,}", 100, "end")]
    if cost.requests > 2:
        middle = (cost.requests + 1) // 2
        ticks.append(Tick(f"{middle:,}", across(middle)))
    marked_every = max(1, ceil(len(cost.compactions) / _MAX_COMPACTION_MARKS))
    return Curve(
        whole=" ".join(coordinates(point.request, point.tokens) for point in cost.context),
        cached=" ".join(coordinates(point.request, point.cached) for point in cost.context),
        largest=largest,
        across=ticks,
        up=up.ticks,
        marks=[Mark(each, across(each.after_request + 0.5)) for each in cost.compactions[::marked_every]],
    )
