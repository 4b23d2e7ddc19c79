"""The order in which the agents that need the user are best attended to."""

from collections.abc import Iterable

from watchfloor.model.cards import Card
from watchfloor.model.clock import instant


def longest_waiting_first(cards: Iterable[Card]) -> list[Card]:
    """The cards that are in Needs you: the most urgent first, and among equals the one that has waited longest."""
    in_need = [card for card in cards if card.urgency is not None]
    return sorted(in_need, key=lambda card: (card.urgency, instant(card.attention_since or card.updated_at) or 0))
