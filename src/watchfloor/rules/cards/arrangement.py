"""The list of cards that a scene shows: each agent once, in an order that holds still."""

from watchfloor.model.cards import Card
from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.cards.attention import with_attention

# Matches the `10` of `worker-10`. The length is limited because Python refuses to convert very long numbers.
_NUMBER = lazy_pattern(r"(\d{1,18})")


def arrange(own_cards: list[Card], team_cards: list[Card]) -> list[Card]:
    """Copies of our own cards and the team's, with their tone and urgency, online ones first.

    Within that they go by machine and name. Activity never moves a card, so that it stays where the eye left it.
    """
    cards = [*own_cards, *_not_yet_shown(team_cards, own_cards)]
    return sorted(map(with_attention, cards), key=_place)


def _not_yet_shown(team_cards: list[Card], own_cards: list[Card]) -> list[Card]:
    # A machine that both pushes and views gets its own agents back from the team database.
    local_ids = {card.instance_id for card in own_cards if not card.machine}
    others = [card for card in team_cards if card.instance_id not in local_ids]
    # Another machine's agent can also be known from Harnery's presence files.
    known = {(card.machine, card.instance_id) for card in own_cards}
    return [card for card in others if (card.machine, card.instance_id) not in known]


def _place(card: Card) -> tuple[bool, str, list[str | int], str]:
    return card.presence != "online", card.machine or "", _natural_order(card.display_name), card.instance_id


def _natural_order(name: str) -> list[str | int]:
    """A key by which `worker-2` comes before `Worker-10`."""
    key: list[str | int] = []
    # Splitting gives text and numbers in turn, beginning with text.
    for index, part in enumerate(_NUMBER.split(name.lower())):
        is_number = index % 2 == 1
        key.append(int(part) if is_number else part)
    return key
