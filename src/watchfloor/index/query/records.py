"""Getting the events of timeline rows back from a session's records."""

from collections.abc import Iterable
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.store.records import Address, place_of, reread
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import HUNG, SourceIndexer
from watchfloor.model.errors import Unavailable, explain
from watchfloor.model.events import Event
from watchfloor.sources.base import Feed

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
        indexer = self.indexer
        if indexer.stalled:
            raise Unavailable(indexer.error or HUNG)
        try:
            with indexer.busy():
                found = reread(indexer.source, self.feed, locators)
                return {address: Loaded(event, record[:_KEPT_RECORD_BYTES]) for address, event, record in found}
        except Exception as error:
            raise Unavailable(explain(error)) from error


def records_of(catalog: Catalog, connection: Connection, rid: int) -> SessionRecords:
    place = place_of(connection, rid)
    return SessionRecords(catalog.indexers[place.source], place.feed(), place.id, place.first_own_position)
