"""Getting the events of timeline rows back from a session's records."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.store.records import Address, place_of, reread
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import HUNG, SourceIndexer
from watchfloor.model.errors import Unavailable, explain
from watchfloor.model.events import Event
from watchfloor.sources.base import Feed, Source

_KEPT_RECORD_BYTES = 1 << 20
"""So that a page of huge lines takes little more memory than its largest."""


class Loaded(Struct, gc=False):
    event: Event
    record: bytes
    """The raw record that it came from, or the start of a huge one."""


class SessionRecords(Struct):
    """Where one session's records are."""

    indexer: SourceIndexer
    feed: Feed
    id: str
    first_own_position: int

    def load(self, locators: Iterable[int]) -> dict[Address, Loaded]:
        """The events of the records at these locators. Those that are gone are left out.

        Call it outside any transaction. Raises Unavailable if the source fails or is known to hang.
        """
        with self.reading():
            found = reread(self.indexer.source, self.feed, locators)
            return {address: Loaded(event, record[:_KEPT_RECORD_BYTES]) for address, event, record in found}

    def raw(self, locators: Iterable[int]) -> dict[int, bytes]:
        """The whole records at these locators, not decoded. It fails as `load` does."""
        with self.reading() as source:
            return dict(source.records(self.feed, sorted(set(locators))))

    def sift(self, locators: Iterable[int], passes: Callable[[bytes], bool]) -> set[int]:
        """Those of the locators whose raw record passes a test. Nothing is decoded. It fails as `load` does."""
        with self.reading():
            records = self.indexer.source.records(self.feed, sorted(set(locators)))
            return {locator for locator, record in records if passes(record)}

    @contextmanager
    def reading(self) -> Iterator[Source]:
        """Around any use of the source. It turns whatever that raises into Unavailable."""
        if self.indexer.stalled:
            raise Unavailable(self.indexer.error or HUNG)
        try:
            with self.indexer.busy():
                yield self.indexer.source
        except Exception as error:
            raise Unavailable(explain(error)) from error


def records_of(catalog: Catalog, connection: Connection, rid: int) -> SessionRecords:
    place = place_of(connection, rid)
    return SessionRecords(catalog.indexers[place.source], place.feed(), place.id, place.first_own_position)
