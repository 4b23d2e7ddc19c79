"""Getting an event's text back from the records, where it stayed."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from watchfloor.index.store.database import Connection
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.follower import HUNG, Follower
from watchfloor.model.errors import Unavailable, explain
from watchfloor.model.events import Event
from watchfloor.sources.base import Feed, Source

Address = tuple[int, int]
"""A locator and a part."""


class Origin(Struct):
    """Where a session's records are."""

    follower: Follower
    feed: Feed
    id: str
    own_from: int


def stored_feed(connection: Connection, rid: int) -> tuple[int, Feed, str, int]:
    query = """SELECT s.source, key, path, stamp, session, s.id, own_from FROM sessions s
        JOIN feeds ON feeds.id = s.feed WHERE rid = ?"""
    source, key, path, stamp, session, id, own_from = connection.execute(query, (rid,)).fetchone()
    return source, Feed(key, path, stamp, session=session), id, own_from


def origin(catalog: Catalog, connection: Connection, rid: int) -> Origin:
    source, feed, id, own_from = stored_feed(connection, rid)
    return Origin(catalog.followers[source], feed, id, own_from)


def reread(source: Source, feed: Feed, locators: Iterable[int]) -> Iterator[tuple[Address, Event, bytes]]:
    for locator, record in source.records(feed, sorted(set(locators))):
        for event in source.reread(record):
            if event.part >= 0:
                yield (locator, event.part), event, record


def load(origin: Origin, locators: Iterable[int]) -> dict[Address, tuple[Event, bytes]]:
    if origin.follower.stalled:
        raise Unavailable(origin.follower.error or HUNG)
    try:
        with origin.follower.busy():
            found = reread(origin.follower.source, origin.feed, locators)
            # Only a small record is kept, so that a page of huge lines costs no more than its largest.
            return {address: (event, record[: 1 << 20]) for address, event, record in found}
    except Exception as error:
        raise Unavailable(explain(error)) from error
