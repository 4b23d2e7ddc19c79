"""Which waits can be marked as seen, and what a mark does to a card."""

from msgspec.structs import replace

from watchfloor.model.cards import Card
from watchfloor.model.clock import instant, iso
from watchfloor.model.errors import Ambiguous, BadInput, NotFound
from watchfloor.model.seen import Mark, SeenRequest

_ASKING = ("permission", "question")
THIS_MACHINE = "local"
"""What a request or a filter calls the machine of a card that names none."""


def wait_name(card: Card) -> str:
    """What tells the card's wait from its agent's other waits, such as `finished 2026-01-31T09:00:00Z`.

    The time is by the agent's own machine. Our correction for that machine's clock may change during a wait.
    """
    since = instant(card.attention_since) or 0
    return f"{card.attention} {iso(since - card.clock_shift)}"


def can_be_seen(card: Card) -> bool:
    """Whether the card has a wait that a mark would take out of Needs you.

    A question stays until it is answered. One that is only inferred may be none, and so may never be answered.
    """
    if card.attention not in _ASKING:
        return card.attention is not None
    basis = card.basis.get("activity")
    return basis is not None and basis.kind == "inferred"


def covers(mark: Mark, card: Card) -> bool:
    """Whether the mark of the card's agent is for the wait that the card has now."""
    return can_be_seen(card) and mark.wait == wait_name(card)


def as_seen(card: Card) -> Card | None:
    """The card once its wait is marked. None after a crash, where the card stayed only to tell of that."""
    if card.attention == "crashed":
        return None
    return replace(card, seen=True, attention=None, urgency=None)


def requested_cards(cards: list[Card], request: SeenRequest) -> list[Card]:
    """Those of the unmarked `cards` whose waits the request names, and which can be marked.

    If it names a session, this raises NotFound, Ambiguous, or BadInput for an agent that asks something.
    """
    if request.machine is not None:
        cards = [card for card in cards if (card.machine or THIS_MACHINE) == request.machine]
    if request.session is not None:
        cards = [_only_card(cards, request.session)]
    if request.attention_since is not None:
        since = _checked_instant("attention_since", request.attention_since)
        cards = [card for card in cards if instant(card.attention_since) == since]
    if request.until is not None:
        until = _checked_instant("until", request.until)
        cards = [card for card in cards if (instant(card.attention_since) or 0) <= until]

    marks_one_agent = request.session is not None and not request.undo
    for card in cards:
        if marks_one_agent and card.urgency is not None and not can_be_seen(card):
            raise BadInput(f"“{card.display_name}” waits for an answer, and stays in Needs you until it has one")
    return [card for card in cards if can_be_seen(card)]


def _checked_instant(parameter: str, text: str) -> float:
    at = instant(text)
    if at is None:
        raise BadInput(f"{parameter}: {text!r} is not an instant; write it as 2026-01-31T09:00:00Z")
    return at


def _only_card(cards: list[Card], session: str) -> Card:
    found = [card for card in cards if card.instance_id == session]
    if not found:
        raise NotFound(f"no live agent has the id {session!r}")
    if len(found) > 1:
        machines = " and ".join(card.machine or THIS_MACHINE for card in found)
        raise Ambiguous(f"the machines {machines} each have an agent with the id {session!r}; name the machine")
    return found[0]
