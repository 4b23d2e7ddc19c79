"""How a card asks for attention: its tone and its urgency. Pages and commands show these and never work them out."""

from msgspec.structs import replace

from watchfloor.model.cards import Attention, Card, Tone

# An agent that is stopped by a question loses time, one that failed has a problem, and one that finished only has news.
_URGENCY: dict[Attention, int] = {
    "permission": 0,
    "question": 0,
    "suspended": 0,
    "failed": 1,
    "crashed": 1,
    "finished": 2,
}


def with_attention(card: Card) -> Card:
    """A copy of the card whose `attention`, `tone` and `urgency` follow from its other values."""
    # A machine with the first release pushes its cards with a `need` alone.
    card = replace(card, attention=card.attention or card.need)
    if card.attention and not card.attention_since:
        card.attention_since = card.doing_since or card.updated_at
    return replace(card, tone=_tone(card), urgency=_urgency(card))


def _tone(card: Card) -> Tone:
    if card.attention in ("failed", "crashed"):
        return "failed"
    if card.activity == "needs-input" or card.attention == "suspended" or _has_unknown_need(card):
        return "waiting"
    if card.activity == "working" or card.background:
        return "running"
    if card.activity == "unknown":
        return "unknown"
    return "idle"


def _urgency(card: Card) -> int | None:
    if card.attention is not None:
        return _URGENCY[card.attention]
    return card.urgency if _has_unknown_need(card) else None


def _has_unknown_need(card: Card) -> bool:
    """A machine with a later release may report a need such as "quota". Only its urgency is then understood here."""
    return card.attention is None and card.urgency is not None and card.presence == "online"
