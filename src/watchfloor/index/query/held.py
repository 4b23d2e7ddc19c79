"""Which stored debt counts as things stand, in SQL over `sessions s` and `debt item`.

A session in mid-turn has two assessments, and whether an agent holds it decides between them.
"""

from collections.abc import Iterable, Mapping

from watchfloor.index.query.scope import Scope
from watchfloor.index.store.sql import number_list
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.cards import LiveState
from watchfloor.model.filters import Filter

LiveStates = Mapping[int, LiveState]
"""By rid, for the sessions that an agent may still hold. All others are in their stored state."""

IS_OWN = "item.link >= s.first_own_position"
"""What a fork has inherited is listed under the original only."""


def is_held(live: LiveStates, rid: int) -> bool:
    return rid in live and live[rid].is_held


def debt_count_sql(live: LiveStates) -> str:
    """How many items the session `s` owes."""
    return f"iif({_is_held_sql(live)}, s.held_debt, s.debt)"


def is_owed_sql(live: LiveStates) -> str:
    """Whether the row `item` is debt of the session `s` as things stand."""
    return f"{IS_OWN} AND (item.if_held IS NULL OR item.if_held = {_is_held_sql(live)})"


def debt_scope(catalog: Catalog, rids: Iterable[int], live: LiveStates) -> Scope:
    """All that these sessions owe."""
    return Scope(catalog, Filter()).add(f"s.rid IN ({number_list(rids)})").add(is_owed_sql(live))


def _is_held_sql(live: LiveStates) -> str:
    return f"(s.rid IN ({number_list(rid for rid, now in live.items() if now.is_held)}))"
