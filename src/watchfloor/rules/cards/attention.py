"""How a card asks for attention: its tone and its urgency. Pages and commands show these and never work them out."""

from msgspec.structs import replace

from watchfloor.model.cards import Card, Need, Tone

# An agent that is stopped by a question loses time, one that failed has a problem, and one that finished only has news.
_URGENCY: dict[Need, int] = {"permission": 0, "question": 0, "failed": 1, "finished": 2}


def with_attention(card: Card) -> Card:
    """A copy of the card whose `tone` and `urgency` follow from its other values."""
    return replace(card, tone=_tone(card), urgency=_urgency(card))


def _tone(card: Card) -> Tone:
    if card.need == "failed":
        return "failed"
    if card.activity == "needs-input" or _has_unknown_need(card):
        return "waiting"
    if card.activity == "working" or card.background:
        return "running"
    if card.activity == "unknown":
        return "unknown"
    return "idle"


def _urgency(card: Card) -> int | None:
    if card.need is not None:
        return _URGENCY[card.need]
    return card.urgency if _has_unknown_need(card) else None


def _has_unknown_need(card: Card) -> bool:
    """A machine with a later release may report a need such as "quota". Only its urgency is then understood here."""
    return card.need is None and card.urgency is not None and card.presence == "online"
