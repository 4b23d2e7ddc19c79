"""The way back from a row of the index to its record, where the text stayed."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.store.sql import fetch_one
from watchfloor.model.events import Event
from watchfloor.sources.base import Feed, Source

Address = tuple[int, int]
"""An event's locator and part. It is a bare tuple because one is made for every row, only to be a key."""


class SessionPlace(Struct):
    """A session, and the feed that holds its records."""

    source: int
    id: str
    first_own_position: int
    feed_key: str
    feed_path: str
    feed_stamp: str
    feed_session: str

    def feed(self) -> Feed:
        return Feed(self.feed_key, self.feed_path, self.feed_stamp, session=self.feed_session)


def place_of(connection: Connection, rid: int) -> SessionPlace:
    query = """
        SELECT s.source, s.id, s.first_own_position,
            f.key AS feed_key, f.path AS feed_path, f.stamp AS feed_stamp, f.session AS feed_session
        FROM sessions s JOIN feeds f ON f.id = s.feed
        WHERE s.rid = ?
    """
    return fetch_one(connection, SessionPlace, query, (rid,))


def reread(source: Source, feed: Feed, locators: Iterable[int]) -> Iterator[tuple[Address, Event, bytes]]:
    """The events of the records at these locators, each with its address and its raw record.

    A record that is gone is left out. Whatever the source raises is passed on.
    """
    for locator, record in source.records(feed, sorted(set(locators))):
        for event in source.reread(record):
            # A reader gives a negative part to an event that has no timeline row.
            if event.part >= 0:
                yield (locator, event.part), event, record
