"""Requests for approval that a record states, several of which may be open at once."""

from msgspec import Struct

from watchfloor.model.events import Event
from watchfloor.model.sessions import Pending
from watchfloor.model.values import clip

_MAX_OPEN = 16
_QUESTION_CHARACTERS = 400


class Wait(Struct, array_like=True):
    pending: Pending
    at: float | None


class Waits(Struct, omit_defaults=True):
    """The events of the kind `question` that have no `answered` yet."""

    open: dict[str, Wait] = {}
    """By their `job`, oldest first."""

    def ask(self, event: Event) -> None:
        if len(self.open) < _MAX_OPEN:
            pending = Pending(reason=event.key, question=clip(event.text, _QUESTION_CHARACTERS))
            self.open[event.job] = Wait(pending, event.at)

    def answer(self, event: Event) -> None:
        self.open.pop(event.job, None)

    def current(self) -> Wait | None:
        """The one that the user is shown, since they are asked in turn."""
        return next(iter(self.open.values()), None)
