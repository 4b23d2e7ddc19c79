"""Reading the table `feeds`, which says how far each feed has been read."""

from sqlite3 import Connection

from msgspec import Struct

from watchfloor.config import UserChecks
from watchfloor.index.store.sql import columns, fetch_optional, fetch_value
from watchfloor.sources.base import Feed, Source

CUT_OFF = "its last line is not whole: it was cut off, or is still being written"
"""The reason in the row of `faults` that stands for `Batch.cut_off`. That row is not counted as unreadable."""


class Binding(Struct, frozen=True):
    """A source, the number that its rows carry, and the user's checks that its commands are read with."""

    id: int
    source: Source
    checks: UserChecks = ()


class StoredFeed(Struct):
    id: int
    revision: int
    cursor: bytes | None
    stamp: str
    path: str


class FeedState(Struct, frozen=True, gc=False):
    """All that shows whether a feed has to be read: it does if its state is not the stored one."""

    stamp: str
    path: str


_STORED_FEED = f"SELECT {columns(StoredFeed)} FROM feeds WHERE source = ? AND key = ?"


def state_of(feed: Feed | StoredFeed) -> FeedState:
    return FeedState(feed.stamp, feed.path)


def stored_states(connection: Connection, source: int) -> dict[str, FeedState]:
    """The states of a source's feeds as they were last read, by key."""
    rows = connection.execute("SELECT key, stamp, path FROM feeds WHERE source = ?", (source,))
    return {key: FeedState(stamp, path) for key, stamp, path in rows}


def stored_feed(connection: Connection, source: int, key: str) -> StoredFeed | None:
    return fetch_optional(connection, StoredFeed, _STORED_FEED, (source, key))


def stored_revision(connection: Connection, source: int, key: str) -> int | None:
    query = "SELECT revision FROM feeds WHERE source = ? AND key = ?"
    revision: int | None = fetch_value(connection, query, (source, key))
    return revision


def bytes_read(connection: Connection, source: int, key: str) -> int:
    return fetch_value(connection, "SELECT bytes_read FROM feeds WHERE source = ? AND key = ?", (source, key)) or 0
