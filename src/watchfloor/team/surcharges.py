"""A spend's speed and searches in the table `usage`, which has no column for them.

They follow the model's name, as in `claude-opus-4-6 (fast)`. An earlier release shows that as a model of its own.
"""

import re
from typing import cast

from msgspec.structs import replace

from watchfloor.model.events import Speed
from watchfloor.rules.costs import Spend

_MARKED = re.compile(r"(?P<model>.*) \((?:(?P<speed>fast|flex)|(?P<searches>\d{1,19}) searches)\)")


def marked(spend: Spend) -> list[Spend]:
    """The rows that stand for a spend: its tokens, and then any searches in a row without tokens."""
    tokens = spend
    if spend.speed:
        tokens = replace(spend, model=f"{spend.model} ({spend.speed})")
    if not spend.searches:
        return [tokens]
    model = f"{spend.model} ({spend.searches} searches)"
    return [tokens, replace(spend, model=model, fresh=0, out=0, cache_read=0, cache_write=0, cache_write_hour=0)]


def unmarked(summed: Spend, rows: int) -> Spend:
    """The spend that the sum of so many `marked` rows of one name stands for."""
    found = _MARKED.fullmatch(summed.model)
    if not found:
        return summed
    speed = cast(Speed | None, found["speed"])
    return replace(summed, model=found["model"], speed=speed, searches=rows * int(found["searches"] or 0))
