"""Getting an event's text back from the records, where it stayed."""

from collections.abc import Iterable

from msgspec import Struct

from watchfloor.index.store.database import Connection
from watchfloor.index.store.records import Address, reread, stored_feed
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import HUNG, SourceIndexer
from watchfloor.model.errors import Unavailable, explain
from watchfloor.model.events import Event
from watchfloor.sources.base import Feed


class Origin(Struct):
    """Where a session's records are."""

    indexer: SourceIndexer
    feed: Feed
    id: str
    first_own_position: int


def origin(catalog: Catalog, connection: Connection, rid: int) -> Origin:
    source, feed, id, first_own_position = stored_feed(connection, rid)
    return Origin(catalog.indexers[source], feed, id, first_own_position)


def load(origin: Origin, locators: Iterable[int]) -> dict[Address, tuple[Event, bytes]]:
    if origin.indexer.stalled:
        raise Unavailable(origin.indexer.error or HUNG)
    try:
        with origin.indexer.busy():
            found = reread(origin.indexer.source, origin.feed, locators)
            # Only a small record is kept, so that a page of huge lines costs no more than its largest.
            return {address: (event, record[: 1 << 20]) for address, event, record in found}
    except Exception as error:
        raise Unavailable(explain(error)) from error
