"""Where an agent can be found."""

from msgspec import Struct

from watchfloor.model.cards import Attention


class Whereabouts(Struct, kw_only=True):
    """The way to one agent. For a subagent, the fields from `machine` on are those of the session that started it."""

    id: str
    name: str
    attention: Attention | None = None
    """Why it is in Needs you, or None if it is not."""
    attention_since: str | None = None
    inferred: bool = False
    """What it is doing, and so why it is in Needs you, is a guess."""
    has_card: bool
    machine: str | None = None
    """None for an agent of this machine."""
    pid: int | None = None
    """The process that the user types into, if it is known and runs on this machine."""
    cwd: str | None = None
    resume: str | None = None
    """A line for a shell that opens the session again."""
