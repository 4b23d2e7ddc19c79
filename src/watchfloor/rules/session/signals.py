"""What an agent's program notes of its own doings. That is no part of the conversation, and only cards need it."""

from msgspec import Struct

from watchfloor.model.events import Event

_REMEMBERED = 16
"""Of calls and of requests each. Claude Code runs at most ten calls at once."""


class Signals(Struct, omit_defaults=True):
    """What the events of the kind `signal` have told so far."""

    started_calls: list[str] = []
    """The keys of the latest calls that have begun to run. Claude Code may write this before the call itself."""
    requests: list[str] = []
    """The keys of the requests to the model since the conversation last went on."""
    retrying: bool = False
    exited: bool = False

    def take(self, event: Event) -> None:
        match event.label:
            case "call_started":
                self.started_calls = [*self.started_calls, event.key][-_REMEMBERED:]
            case "request":
                # Claude Code writes no error for a request that fails. It only makes the same one again.
                self.retrying = self.retrying or event.key in self.requests
                self.requests = [*self.requests, event.key][-_REMEMBERED:]
            case "retry":
                self.retrying = True
            case "exit":
                self.exited = True

    def conversation_went_on(self) -> None:
        """A result does not count: that of a command which was killed by the exit is written after it."""
        self.requests.clear()
        self.retrying = False
        self.exited = False
