"""A card's `cursor`: how far each source had been read when it was drawn, as in `harnery:17,claude-code:2343`.

It comes back with a capture, so that the audit can replay the records to that point.
"""

from watchfloor.model.cards import Observation
from watchfloor.rules.cards.signs import is_from_ledger

_MAX_LENGTH = 1000
"""Characters that are read of a captured cursor, which may hold any text."""


def write_cursors(observations: list[Observation]) -> str:
    entries = []
    for observation in observations:
        position = _position(observation)
        if position is not None:
            entries.append(f"{observation.source}:{position}")
    return ",".join(entries)


def read_cursors(cursor: str | None) -> dict[str, int]:
    """The position for each kind of source. Entries that are malformed are left out."""
    positions = {}
    for entry in (cursor or "")[:_MAX_LENGTH].split(","):
        kind, _, position = entry.rpartition(":")
        if position.isascii() and position.isdigit():
            positions[kind] = int(position)
    return positions


def _position(observation: Observation) -> int | None:
    if observation.heartbeat and is_from_ledger(observation):
        return observation.heartbeat.cursor
    if observation.summary:
        return observation.summary.locator
    return None
