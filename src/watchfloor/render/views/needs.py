"""What the list of those that need the reader shows: its entries, and the addresses of its buttons."""

from typing import NamedTuple
from urllib.parse import urlencode

from watchfloor.model.cards import Attention, Card, Scene, SeenWait
from watchfloor.model.values import plural
from watchfloor.render.views.cards import basis_kind, card_key
from watchfloor.rules.cards.seen import THIS_MACHINE, can_be_seen, wait_name

_REASONS: dict[Attention | None, str] = {
    "permission": "needs permission",
    "question": "has a question",
    "suspended": "suspended",
    "failed": "failed",
    "crashed": "crashed",
    "finished": "finished",
    None: "waiting",  # A machine with a later release gives a reason that this one does not know.
}


class Entry(NamedTuple):
    """One agent in Needs you."""

    card: Card
    key: str
    tag: str
    """Names this one wait among all, so that it notifies once."""
    machine: str
    """As the menu of machines names it."""
    reason: str
    is_guess: bool
    seen_url: str | None
    """None if it stays until it is answered."""


class Undo(NamedTuple):
    """The button that brings back what was marked last."""

    what: str
    url: str


class Needs(NamedTuple):
    """Needs you for all machines. The page hides the entries that its menu of machines leaves out."""

    entries: list[Entry]
    all_seen_url: str | None
    undo: Undo | None
    seen_tags: list[str]
    """Of the waits that were marked. One that comes back is no news."""


def needs_view(scene: Scene) -> Needs:
    """The most urgent come first, and among those the one that has waited longest."""
    cards = [card for card in scene.cards if card.urgency is not None]
    cards.sort(key=lambda card: (card.urgency, card.attention_since or ""))
    return Needs(
        entries=[_entry(card) for card in cards],
        all_seen_url=_all_seen_url(cards),
        undo=_undo(scene.seen),
        seen_tags=[f"{card_key(wait.machine, wait.instance_id)} {wait.name}" for wait in scene.seen],
    )


def entries_of(needs: Needs, machine: str | None) -> list[Entry]:
    """The entries of one machine, or with None of all."""
    return [entry for entry in needs.entries if machine in (None, entry.machine)]


def _entry(card: Card) -> Entry:
    key = card_key(card.machine, card.instance_id)
    is_guess = basis_kind(card, "activity") == "inferred"
    return Entry(
        card=card,
        key=key,
        tag=f"{key} {wait_name(card)}",
        machine=card.machine or THIS_MACHINE,
        reason=_reason(card, is_guess),
        is_guess=is_guess,
        seen_url=_url(**_naming(card)) if can_be_seen(card) else None,
    )


def _reason(card: Card, is_guess: bool) -> str:
    if not is_guess:
        return _REASONS[card.attention]
    if card.attention in ("permission", "question"):
        return "probably waiting"
    return f"probably {_REASONS[card.attention]}"


def _all_seen_url(cards: list[Card]) -> str | None:
    starts = [card.attention_since or "" for card in cards if can_be_seen(card)]
    if not starts:
        return None
    # A turn that ends while the click is on its way has not been seen.
    return _url(until=max(starts))


def _undo(seen: list[SeenWait]) -> Undo | None:
    if not seen:
        return None
    latest, *earlier = seen
    together = [wait for wait in earlier if wait.seen_at == latest.seen_at]
    if together:
        return Undo(plural(1 + len(together), "agent"), _url(undo="true"))
    return Undo(latest.display_name, _url(**_naming(latest), undo="true"))


def _naming(wait: Card | SeenWait) -> dict[str, str]:
    """The parameters that name this very wait, so that a late click cannot take the agent's next one."""
    return {
        "session": wait.instance_id,
        "machine": wait.machine or THIS_MACHINE,
        "attention_since": wait.attention_since or "",
    }


def _url(**parameters: str) -> str:
    return f"seen?{urlencode(parameters)}"
