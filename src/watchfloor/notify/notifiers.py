"""The two kinds of notifier: a program of the user's, and an Apprise address."""

import json
import re
import shutil
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from watchfloor.config import Notify, as_list
from watchfloor.model.cards import Card
from watchfloor.model.errors import explain
from watchfloor.model.values import one_line
from watchfloor.notify import sender
from watchfloor.notify.messages import Message, card_line, message_for
from watchfloor.notify.programs import Ending, run_program
from watchfloor.render.figures import plain
from watchfloor.rules.text.secrets import mask

_MOST_SEPARATE_MESSAGES = 3
"""More waits than this at once, as after a first start or a night's sleep, make one message to an address."""
_REASON_LENGTH = 240
_SCHEME = re.compile(r"[a-z][a-z0-9]{1,19}://", re.IGNORECASE)
_PART_OF_ADDRESS = re.compile(r"[^\s/:@?&=,#]{3,}")


class Failure(NamedTuple):
    """Why a notifier did not work."""

    reason: str
    """Fit to be shown: it holds no part of an address."""
    may_retry: bool = False
    """The notification did not arrive, so another try cannot double it."""


class Notifier(ABC):
    """One way to reach the user. Its methods may be called from several threads at once."""

    name: str
    """For people. It holds no secret."""
    identity: str
    """The same in every run of watchfloor. It may hold a secret, so only its hash is stored."""

    @abstractmethod
    def check(self, cancel: threading.Event) -> Failure | None:
        """What can be known to be wrong without sending anything."""

    @abstractmethod
    def batches(self, cards: list[Card]) -> list[list[Card]]:
        """The cards in groups, each of which is one call of `send`."""

    @abstractmethod
    def send(self, cards: Sequence[Card], cancel: threading.Event) -> Failure | None:
        """Tell of one batch. It returns within the time limit, and soon after `cancel` is set."""


class Command(Notifier):
    """A program that gets each card on its standard input."""

    def __init__(self, words: Sequence[str], timeout: float) -> None:
        self._words = list(words)
        self._timeout = timeout
        self.name = f"command {Path(words[0]).name}"
        self.identity = json.dumps(self._words)

    def check(self, cancel: threading.Event) -> Failure | None:
        if shutil.which(self._words[0]):
            return None
        return Failure(f"{self._words[0]} is not found, or is not executable")

    def batches(self, cards: list[Card]) -> list[list[Card]]:
        return [[card] for card in cards]

    def send(self, cards: Sequence[Card], cancel: threading.Event) -> Failure | None:
        (card,) = cards
        try:
            ending = run_program(self._words, card_line(card), self._timeout, cancel)
        except OSError as error:
            return Failure(f"it could not be started: {explain(error)}", may_retry=True)
        if ending.status == 0:
            return None
        reason = _how_it_ended(ending, self._timeout)
        # A command such as `curl -d @- https://…` has an address too, and may repeat it when it complains.
        addresses = [word for word in self._words if _SCHEME.match(word)]
        if complaint := _fit_to_show(ending.last_line, addresses):
            reason += f": {complaint}"
        return Failure(reason)


class Address(Notifier):
    """An Apprise address. Apprise runs in a process of its own, which can be ended if it hangs."""

    def __init__(self, address: str, number: int, settings: Notify) -> None:
        self._address = address
        self._settings = settings
        self.identity = address
        # Even the host may be a token, as in Slack's addresses, or all that guards a topic, as in ntfy's.
        scheme = _SCHEME.match(address)
        self.name = f"address {number}"
        if scheme:
            self.name += f" ({scheme.group()}…)"

    def check(self, cancel: threading.Event) -> Failure | None:
        return self._run_sender(None, cancel)

    def batches(self, cards: list[Card]) -> list[list[Card]]:
        if len(cards) > _MOST_SEPARATE_MESSAGES:
            return [cards]
        return [[card] for card in cards]

    def send(self, cards: Sequence[Card], cancel: threading.Event) -> Failure | None:
        return self._run_sender(message_for(cards, self._settings.details), cancel)

    def _run_sender(self, message: Message | None, cancel: threading.Event) -> Failure | None:
        # Not on the command line, which other users can see.
        job = json.dumps({"address": self._address, "message": message}).encode()
        # Without -P, an `apprise.py` in the current folder would be imported.
        words = [sys.executable, "-P", "-m", sender.__name__]
        try:
            ending = run_program(words, job, self._settings.timeout, cancel)
        except OSError as error:
            return Failure(f"Python could not be started: {explain(error)}", may_retry=True)
        if ending.status == 0:
            return None
        if ending.status in sender.REASONS:
            return Failure(sender.REASONS[ending.status])
        reason = _how_it_ended(ending, self._settings.timeout)
        if ending.status is not None and ending.last_line:
            reason = _fit_to_show(ending.last_line, [self._address])
        return Failure(reason, may_retry=ending.status == sender.REFUSED)


def notifiers_for(settings: Notify) -> list[Notifier]:
    """The command, if there is one, and then each address once. The command's program has been looked up already."""
    notifiers: list[Notifier] = []
    if settings.command:
        notifiers.append(Command(as_list(settings.command), settings.timeout))
    for number, written in enumerate(as_list(settings.addresses), start=1):
        address = written.strip()
        if all(notifier.identity != address for notifier in notifiers):
            notifiers.append(Address(address, number, settings))
    return notifiers


def _how_it_ended(ending: Ending, timeout: float) -> str:
    if ending.status is None:
        return f"it had not finished after {timeout:g} s, and was ended"
    if ending.status < 0:
        return f"it was ended by signal {-ending.status}"
    return f"it exited with status {ending.status}"


def _fit_to_show(complaint: str, addresses: Sequence[str]) -> str:
    """One short line, with no secret and no part of these addresses."""
    parts: set[str] = set()
    for address in addresses:
        rest = _SCHEME.sub("", address, count=1)
        parts.update(_PART_OF_ADDRESS.findall(f"{rest} {unquote(rest)}"))
    text = plain(complaint)
    # The longest first, so that a part within another does not leave the rest of that one.
    for part in sorted(parts, key=len, reverse=True):
        text = re.sub(rf"(?<![a-z]){re.escape(part)}|{re.escape(part)}(?![a-z])", "…", text, flags=re.IGNORECASE)
    return one_line(mask(text), _REASON_LENGTH).rstrip(".")
