"""What a notification says. Every card is masked here, before a notifier gets any of it."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec

from watchfloor.model.cards import Attention, Card
from watchfloor.model.clock import iso
from watchfloor.model.values import one_line
from watchfloor.render.figures import plain
from watchfloor.rules.text.secrets.masker import Masker

_TITLES: dict[Attention | None, str] = {
    "permission": "An agent needs permission",
    "question": "An agent has a question",
    "failed": "An agent's turn failed",
    "crashed": "An agent crashed",
    "suspended": "An agent is suspended",
    "finished": "An agent has finished",
}
_NAME_LENGTH = 60
_DOING_LENGTH = 200
_MOST_LISTED = 8
"""Desktops show ten lines at most."""
_CUT_WORD = re.compile(r"(?<![!-~])[!-~]++…")


class Message(NamedTuple):
    """Plain text for a person. The title holds nothing from a record, since not every service escapes titles."""

    title: str
    body: str


def card_line(card: Card) -> bytes:
    """The masked card as one line of JSON. It is all ASCII, so it reads the same in any encoding."""
    return json.dumps(_masked_fields(card)).encode() + b"\n"


def message_for(cards: Sequence[Card], details: bool) -> Message:
    """One message about these waits. Without `details` it has nothing that was typed, said or run."""
    masked_cards = [_masked_fields(card) for card in cards[:_MOST_LISTED]]
    if len(cards) == 1:
        return Message(_title(cards[0]), _body(masked_cards[0], details))
    lines = [f"{fields['attention']}: {_who(fields, details)}" for fields in masked_cards]
    if unlisted := len(cards) - len(lines):
        lines.append(f"and {unlisted} more")
    return Message(f"{len(cards)} agents need you", "\n".join(lines))


def sample_card(now: float) -> Card:
    """The card that a test sends."""
    moment = iso(now) or ""
    return Card(
        instance_id="test",
        display_name="A test of notifications",
        task="A test of notifications",
        presence="online",
        activity="needs-input",
        lifecycle="unknown",
        ledger_state="live",
        updated_at=moment,
        source="test",
        agent="watchfloor",
        project="test",
        need="question",
        doing="Did this reach you?",
        doing_since=moment,
        tone="waiting",
        urgency=0,
        attention="question",
        attention_since=moment,
    )


def _title(card: Card) -> str:
    title = _TITLES[card.attention]
    basis = card.basis.get("activity")
    if card.attention == "permission" and basis and basis.kind == "inferred":
        return "An agent probably needs permission"
    return title


def _body(fields: dict[str, Any], details: bool) -> str:
    """Two lines, which is all that Windows shows."""
    who = _who(fields, details)
    if not details or not fields["doing"]:
        return who
    return f"{who}\n{_short(fields['doing'], _DOING_LENGTH)}"


def _who(fields: dict[str, Any], details: bool) -> str:
    names = ["project", "agent", "machine"]
    if details:
        names = ["project", "branch", "display_name", "agent", "machine"]
    return " · ".join(_short(fields[name], _NAME_LENGTH) for name in names if fields[name])


def _short(text: str, length: int) -> str:
    return one_line(plain(text), length)


def _masked_fields(card: Card) -> dict[str, Any]:
    fields = msgspec.to_builtins(card)
    masker = Masker()
    # The task may name a password that the command then uses with no name beside it.
    _with_each_text(fields, masker.learn)
    masked: dict[str, Any] = _with_each_text(masker.masked(fields), _without_cut_words)
    return masked


def _without_cut_words(text: str) -> str:
    """A card's texts are clipped already, and what marked a secret may be gone: `postgres://app:hunter2…` has no @."""
    return _CUT_WORD.sub("…", text)


def _with_each_text(value: Any, change: Callable[[str], object]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {name: _with_each_text(item, change) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_each_text(item, change) for item in value]
    return value
