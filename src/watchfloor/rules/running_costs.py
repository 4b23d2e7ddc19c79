"""From an agent's running total of cost to what each of its runs added.

Claude Code writes the total at every exit. It covers the subagents, goes on after a resume, and is inherited by a fork.
A run is all that lies between two exits.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from watchfloor.model.events import ModelCost, RunningCost
from watchfloor.rules.costs import Spend
from watchfloor.rules.model_names import makers_name

_NOTHING = ModelCost(dollars=0, tokens=0)
_ROUNDING = 1e-9
# Each kind of token beside fresh input, in the proportions that all of Claude's list prices have.
_OUTPUT_WEIGHT = 5
_CACHE_READ_WEIGHT = 0.1
_CACHE_WRITE_WEIGHT = 1.25


def baseline(total: RunningCost, earlier: Iterable[RunningCost]) -> RunningCost | None:
    """Of the earlier totals, the one from which this one went on. None if it did not go on from any."""
    passed = [each for each in earlier if each.counted_since == total.counted_since and _is_within(each, total)]
    return max(passed, key=lambda each: sum(model.dollars for model in each.models.values()), default=None)


def _is_within(part: RunningCost, whole: RunningCost) -> bool:
    return all(cost.dollars <= whole.models.get(name, _NOTHING).dollars for name, cost in part.models.items())


def added(total: RunningCost, before: RunningCost | None) -> dict[str, ModelCost]:
    """By model, what a run added to the total."""
    figures = {}
    for name, now in total.models.items():
        then = before.models.get(name, _NOTHING) if before else _NOTHING
        if now.dollars - then.dollars > _ROUNDING:
            figures[name] = ModelCost(now.dollars - then.dollars, now.tokens - then.tokens)
    return figures


class Cover(NamedTuple):
    """How the figures of one run are given to its tokens."""

    rates: dict[str, float]
    """By the maker's name of each model whose tokens are all covered: dollars for one unit of `_weight`."""
    apart: dict[str, float]
    """By model, the dollars that are given to no tokens."""

    def own(self, spend: Spend) -> Spend:
        """One of the session's own spends, with its share. So a run over midnight counts on both days."""
        rate = self.rates.get(makers_name(spend.model), 0)
        share = rate * _weight(spend)
        return replace(spend, recorded=share) if share else spend

    def subagents(self, spend: Spend) -> Spend:
        """A subagent's spend. The record does not say what part of a figure is whose, so all of it is the parent's."""
        return replace(spend, recorded=0.0) if makers_name(spend.model) in self.rates else spend


def cover(figures: Mapping[str, ModelCost], own: Sequence[Spend], subagents: Sequence[Spend], *, whole: bool) -> Cover:
    """Match a run's figures to all of its spends. `whole` is False if some are known to be missing from the figures."""
    found = Cover({}, {})
    for model, figure in _by_makers_name(figures).items():
        own_spends = [spend for spend in own if makers_name(spend.model) == model]
        spends = own_spends + [spend for spend in subagents if makers_name(spend.model) == model]
        # An agent that is killed records nothing, and the next run goes on from the total before that.
        misses_tokens = 0 < figure.tokens < sum(spend.tokens_in + spend.out for spend in spends)
        weight = sum(map(_weight, own_spends))
        if whole and not misses_tokens:
            found.rates[model] = figure.dollars / weight if weight else 0
        if not found.rates.get(model):
            # The replies' name for the model is the one that the user would have given a price.
            found.apart[next((spend.model for spend in spends), model)] = figure.dollars
    return found


def _by_makers_name(figures: Mapping[str, ModelCost]) -> dict[str, ModelCost]:
    """The total may name `claude-opus-5-6[1m]` or a cloud's deployment, where the replies name `claude-opus-5-6`."""
    merged: dict[str, ModelCost] = {}
    for name, figure in figures.items():
        model = makers_name(name)
        before = merged.get(model, _NOTHING)
        merged[model] = ModelCost(before.dollars + figure.dollars, before.tokens + figure.tokens)
    return merged


def _weight(spend: Spend) -> float:
    cached = spend.cache_read * _CACHE_READ_WEIGHT + spend.cache_write * _CACHE_WRITE_WEIGHT
    return spend.fresh + cached + spend.out * _OUTPUT_WEIGHT
