"""Searching this machine's sessions."""

from watchfloor.index.query import search as query
from watchfloor.index.write import search_table
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Hits
from watchfloor.model.filters import SearchFilter


def search(catalog: Catalog, words: str, wanted: SearchFilter) -> Hits:
    """The hits are not `complete` while a source cannot be read, or some rows are not searchable yet."""
    indexers = catalog.of_kind(wanted.source)
    hits = query.search(catalog, words, wanted)
    all_read = all(indexer.ready and not indexer.down for indexer in indexers)
    hits.complete = hits.complete and all_read and not search_table.backlog(catalog)
    return hits
