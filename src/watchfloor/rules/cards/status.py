"""What the rules conclude about one agent."""

from msgspec import Struct

from watchfloor.model.cards import Card, Observation
from watchfloor.model.sessions import Pending, State, Summary


class AgentStatus(Struct, kw_only=True):
    """An agent as things stand. It has a card's values even when it is not shown, because the audit compares them."""

    card: Card
    shown: bool
    """The card belongs on the Floor."""
    ended: bool
    """Its end is known, and its card must go. An agent that has merely been silent for long is not shown, but has
    not ended. Nor has one whose card still tells of its crash."""
    process_alive: bool
    """Its own process was checked, and is running."""
    process_started_at: float | None
    state: State
    """Its session's state in lists."""
    pending: Pending | None
    """What it waits for, if its state is `waiting`."""
    summary: Summary
    """The one that its card was drawn from."""
    observations: list[Observation]
    """All that this was concluded from."""
    aliases: tuple[str, ...]
    """Other ids by which a captured card may name it."""
    unconfirmed: bool
    """Only a heartbeat file speaks for it, so the audit has nothing to check its card against."""
