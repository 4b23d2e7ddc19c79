"""From a row of the index back to its record."""

from collections.abc import Iterable, Iterator

from watchfloor.index.store.database import Connection
from watchfloor.model.events import Event
from watchfloor.sources.base import Feed, Source

Address = tuple[int, int]
"""A locator and a part."""


def stored_feed(connection: Connection, rid: int) -> tuple[int, Feed, str, int]:
    query = """SELECT s.source, key, path, stamp, session, s.id, first_own_position FROM sessions s
        JOIN feeds ON feeds.id = s.feed WHERE rid = ?"""
    source, key, path, stamp, session, id, first_own_position = connection.execute(query, (rid,)).fetchone()
    return source, Feed(key, path, stamp, session=session), id, first_own_position


def reread(source: Source, feed: Feed, locators: Iterable[int]) -> Iterator[tuple[Address, Event, bytes]]:
    for locator, record in source.records(feed, sorted(set(locators))):
        for event in source.reread(record):
            if event.part >= 0:
                yield (locator, event.part), event, record
