"""Messages that were typed while the agent worked, and that only the queue's own records hold.

Claude Code notes each message as it joins the queue, and usually writes it again when it hands it to the model. Before
version 2.1.97 it often does not. So a message is held here, and shown only if the model goes on without a second copy.
"""

from msgspec import Struct

from watchfloor.model.events import Event, Flag

_MAX_MESSAGES = 16
_KEPT_CHARACTERS = 1000
_AFTER_DELIVERY = ("usage", "thinking", "reply", "call", "interrupted", "error")


class Message(Struct, array_like=True):
    """The start of a message, and the address of the record that has all of it."""

    text: str
    locator: int
    part: int

    def as_prompt(self, at: float | None) -> Event:
        return Event("prompt", at, self.text, flags=(Flag.QUEUED,), locator=self.locator, part=self.part)


class Queue(Struct, omit_defaults=True):
    """Both lists are oldest first."""

    waiting: list[Message] = []
    delivered: list[Message] = []
    delivered_at: float | None = None

    def change(self, event: Event) -> None:
        """Take a `queue` event."""
        match event.label:
            case "add":
                self.waiting.append(Message(event.text[:_KEPT_CHARACTERS], event.locator, event.part))
                del self.waiting[:-_MAX_MESSAGES]
            case "deliver":
                self.delivered = (self.delivered + self.waiting)[-_MAX_MESSAGES:]
                self.delivered_at = event.at
                self.waiting = []
            case "submit":
                del self.waiting[:1]
            case "withdraw":
                self.waiting = []

    def note_prompt(self, text: str) -> None:
        """A prompt has a record of its own, so the messages that it holds need no row."""
        self.waiting = [message for message in self.waiting if message.text not in text]
        self.delivered = [message for message in self.delivered if message.text not in text]

    def prompts_before(self, event: Event) -> list[Event]:
        """If the event shows that no copies will come, remove and return the delivered messages, as prompts."""
        if event.kind not in _AFTER_DELIVERY:
            return []
        at = self.delivered_at
        # The queue's lines are written at once, so they can stand before a reply that is older than they are.
        if at and event.at and event.at <= at:
            return []
        delivered = self.delivered
        self.delivered = []
        return [message.as_prompt(at) for message in delivered]

    def prompts_left(self) -> list[Event]:
        """The messages that have no row yet. If the record ends here, they would never get one."""
        return [message.as_prompt(None) for message in (*self.delivered, *self.waiting)]
