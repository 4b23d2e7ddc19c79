"""What the two versions' messages have in common, so that one reading of a session serves both."""

from typing import Any, Literal, NamedTuple, Protocol

from watchfloor.model.events import Event, Fault, Tokens
from watchfloor.model.values import count, dig, recorded_dollars

Table = Literal["part", "message", "session_message"]
"""The tables whose rows are records."""
_TABLES: tuple[Table, ...] = ("part", "message", "session_message")

Order = tuple[object, ...]
"""The values by which a session's messages are sorted. The empty one comes before them all."""

FINISH_IN_MID_TURN = (None, "tool-calls", "unknown")


class MessageRow(NamedTuple):
    table: Table
    rowid: int
    id: object
    time_created: object
    order: Order


class MessagePlace(NamedTuple):
    """Where a message stands."""

    rowid: int | None
    """None if it has been deleted."""
    number: int
    """How many of the session's messages there are up to and including it."""


class ReadMessage(NamedTuple):
    events: list[Event]
    faults: list[Fault]
    complete: bool


class Messages(Protocol):
    """The messages of one session."""

    def after(self, order: Order) -> list[MessageRow]:
        """Those that follow, in their order."""

    def place(self, order: Order) -> MessagePlace:
        """Where the one that had this order stands now."""

    def read(self, row: MessageRow) -> ReadMessage: ...


def locator_of(table: Table, rowid: int) -> int:
    """One number for a row of any of the tables."""
    return rowid * len(_TABLES) + _TABLES.index(table)


def row_at(locator: int) -> tuple[Table, int]:
    """The table and the rowid that `locator_of` was given."""
    rowid, index = divmod(locator, len(_TABLES))
    return _TABLES[index], rowid


def tokens_of(message: dict[str, Any]) -> Tokens | None:
    """None for a step that is open or was aborted, which has no counts or gives 0 for each."""
    used = message.get("tokens")
    tokens = Tokens(
        fresh=count(dig(used, "input")),
        out=count(dig(used, "output")) + count(dig(used, "reasoning")),
        cache_read=count(dig(used, "cache", "read")),
        cache_write=count(dig(used, "cache", "write")),
        dollars=recorded_dollars(message.get("cost")),
    )
    return None if tokens == Tokens() else tokens


def millis(value: object) -> float:
    """A column's time as a number that can be compared. Anything else counts as 0."""
    return value if isinstance(value, int | float) else 0
