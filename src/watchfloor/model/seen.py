"""Seen: the user's word that they know of a wait, which takes it out of Needs you."""

from typing import Annotated

from msgspec import Meta, Struct

from watchfloor.model.cards import SeenWait
from watchfloor.model.clock import LATEST
from watchfloor.model.completeness import Answer

MAX_REQUEST_BYTES = 16 << 10


class SeenRequest(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """Which waits to mark as seen, or to bring back."""

    session: str | None = None
    """A card's whole `instance_id`. Without it: every wait that can be marked, or with `undo` those marked last."""
    machine: str | None = None
    """A machine's name, or `local`."""
    attention_since: str | None = None
    """As the card had it. If the agent has gone on to another wait since, nothing changes."""
    until: str | None = None
    """Only the waits that had begun by this instant."""
    undo: bool = False


class Seen(Answer):
    """What a request changed."""

    changed: list[SeenWait]
    """The waits that were marked, or brought back. A repeated request changes none."""
    error: str | None = None
    """Set if the change could not be saved. It then holds only in this console, until that is closed."""


class Mark(Struct, kw_only=True, frozen=True):
    """The wait of one agent that was marked as seen, as it is stored."""

    format: int
    machine: str | None
    instance_id: str
    wait: str
    """The wait's name. It is only ever compared for equality, so no clock has to agree with another."""
    seen_at: Annotated[float, Meta(gt=0, lt=LATEST)]
