"""Which waits have lasted long enough to be told. It does no I/O, and is given the time."""

from typing import NamedTuple

from watchfloor.config import Notify, as_list
from watchfloor.model.cards import Card
from watchfloor.model.clock import ROUNDING_SECONDS, instant
from watchfloor.rules.cards.seen import wait_name

_SETTLE_SECONDS = 0.5
"""An agent writes its registry and its transcript one after the other, and in between its card can show an old wait."""


class Wait(NamedTuple):
    """What tells one wait from all others."""

    machine: str | None
    session: str
    name: str
    """Its reason and its start."""


def wait_of(card: Card) -> Wait:
    """The wait of a card that is in Needs you."""
    return Wait(card.machine, card.instance_id, wait_name(card))


class Stopwatch:
    """Times the waits that the settings ask for."""

    def __init__(self, settings: Notify) -> None:
        self._settings = settings
        self._first_noticed: dict[Wait, float] = {}

    def due(self, cards: list[Card], now: float, uptime: float) -> list[Card]:
        """The cards whose wait has lasted the set time, in their order.

        `now` is by the console's clock, and `uptime` by the monotonic one.
        """
        waiting = {wait_of(card): card for card in cards if self._is_wanted(card)}
        self._first_noticed = {wait: self._first_noticed.get(wait, uptime) for wait in waiting}
        return [
            card for wait, card in waiting.items() if self._has_lasted(card, now, uptime - self._first_noticed[wait])
        ]

    def _is_wanted(self, card: Card) -> bool:
        if card.attention not in as_list(self._settings.on):
            return False
        if not card.machine:
            return True
        # A machine that has gone silent may have had its answer long ago.
        if card.presence != "online" and card.attention != "crashed":
            return False
        machines = as_list(self._settings.machines)
        return "*" in machines or card.machine in machines

    def _has_lasted(self, card: Card, now: float, watched: float) -> bool:
        if watched < _SETTLE_SECONDS:
            return False
        # This needs no clock to be right: `--now` stops ours, and another machine's may be ahead.
        if watched >= self._settings.after:
            return True
        # Nothing records when Ctrl+Z was pressed, so its card counts from the agent's last step.
        if card.attention == "suspended":
            return False
        began = instant(card.attention_since)
        return began is not None and now - began >= self._settings.after + ROUNDING_SECONDS
