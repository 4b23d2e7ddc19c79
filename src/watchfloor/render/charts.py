"""Geometry for the server-drawn charts, as percentages, so that they fit any width without scaling their text."""

from collections.abc import Sequence
from datetime import date, timedelta
from math import floor, log10, sqrt

from msgspec import Struct

from watchfloor.model.answers import Stretch, UsageRow

_MAX_COLUMNS = 120


class Column(Struct):
    label: str
    x: float
    width: float
    height: float
    value: float


class Chart(Struct):
    columns: list[Column]
    top: float


def _calendar(keys: list[str]) -> list[str]:
    """Every day or month up to the last one, so that a gap shows as a gap."""
    monthly = len(keys[-1]) == 7
    day, filled = date.fromisoformat(keys[-1] + "-01" * monthly), [keys[-1]]
    while filled[-1] > keys[0] and len(filled) < _MAX_COLUMNS:
        day = (day - timedelta(1)).replace(day=1) if monthly else day - timedelta(1)
        filled.append(day.isoformat()[: len(keys[-1])])
    return filled[::-1]


def over_time(rows: Sequence[UsageRow], measure: str) -> Chart | None:
    values = {
        row.key: row.cost or 0 if measure == "cost" else row.tokens_in + row.tokens_out
        for row in rows
        if row.key[0].isdigit()
    }
    keys = _calendar(sorted(values)) if values else []
    if (highest := max((values.get(key, 0) for key in keys), default=0)) <= 0:
        return None
    unit = 10 ** floor(log10(highest))
    top = next(step * unit for step in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if step * unit >= highest)
    slot = 100 / max(len(keys), 12)
    left = 100 - slot * len(keys)
    columns = [
        Column(key, left + slot * (i + 0.1), slot * 0.8, 100 * max(0, values.get(key, 0)) / top, values.get(key, 0))
        for i, key in enumerate(keys)
    ]
    return Chart(columns, top)


def strip(stretches: Sequence[Stretch]) -> list[tuple[Stretch, float, float]]:
    """Each stretch with its place and width. Widths follow the root of the duration, so short turns stay in sight."""
    weights = [sqrt(stretch.seconds + 4) for stretch in stretches]
    scale, x, placed = 100 / (sum(weights) or 1), 0.0, []
    for stretch, weight in zip(stretches, weights, strict=True):
        placed.append((stretch, round(x, 3), round(weight * scale, 3)))
        x += weight * scale
    return placed
