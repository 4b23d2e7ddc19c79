"""What could not be read: the lines, and the files that hold them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from msgspec import Struct

from watchfloor.index.query.scope import source_ids
from watchfloor.index.store.feeds import CUT_OFF
from watchfloor.index.store.sql import columns, fetch_all, fetch_value
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.answers import FaultyFile, Unreadable, UnreadableList
from watchfloor.sources.base import Feed
from watchfloor.sources.io.lines import line_numbers, zstd

_LINES_NAMED_FOR_A_FILE = 10


class _Fault(Struct):
    key: str
    path: str
    locator: int
    reason: str
    repaired: bool


def unreadable(catalog: Catalog, kind: str | None, limit: int) -> UnreadableList:
    """The first records that could not be read and every file that is at fault, of one kind of source or of all."""
    indexers = catalog.of_kind(kind)
    found = UnreadableList(rows=[], total=unreadable_count(catalog, indexers))
    for indexer in indexers:
        for file, records in _records_by_file(catalog, indexer).items():
            _add_line_numbers(indexer, file, records)
            damaged = [record for record in records if record.reason != CUT_OFF]
            cut_off = [record for record in records if record.reason == CUT_OFF]
            found.rows += damaged
            found.files += [_faulty_file(each) for each in (damaged, cut_off) if each]
        found.files += _empty_files(catalog, indexer)
        found.errors += [f"{indexer.source.label}: {problem}" for problem in indexer.problems()]
    found.rows = sorted(found.rows, key=attrgetter("file"))[:limit]
    found.files.sort(key=attrgetter("file"))
    return found


def _records_by_file(catalog: Catalog, indexer: SourceIndexer) -> dict[str, list[Unreadable]]:
    query = f"""
        SELECT {columns(_Fault)}
        FROM faults JOIN feeds ON feeds.id = faults.feed
        WHERE source = ?
        ORDER BY path, locator
    """
    with catalog.database.read() as connection:
        faults = fetch_all(connection, _Fault, query, (indexer.binding.id,))
    source = indexer.source
    by_file: dict[str, list[Unreadable]] = {}
    for fault in faults:
        file, position = source.place(Feed(fault.key, fault.path, stamp=""), fault.locator)
        by_file.setdefault(file, []).append(Unreadable(source.kind, file, position, fault.reason, bool(fault.repaired)))
    return by_file


def _add_line_numbers(indexer: SourceIndexer, file: str, records: Sequence[Unreadable]) -> None:
    """They are counted now, so that indexing, which seldom meets a bad line, need not count any."""
    if not indexer.source.in_files or indexer.stalled:
        return
    try:
        with indexer.busy():
            numbers = line_numbers(file, {record.position for record in records})
    except (OSError, EOFError, zstd.ZstdError):
        return  # It has changed since it was read, and the next scan will say how.
    for record in records:
        record.line = numbers[record.position]


def _faulty_file(records: Sequence[Unreadable]) -> FaultyFile:
    first = records[0]
    lines = [record.line for record in records if record.line is not None]
    return FaultyFile(
        source=first.source,
        file=first.file,
        problem="cut off" if first.reason == CUT_OFF else "damaged",
        reason=f"{first.reason} (repaired)" if first.repaired else first.reason,
        lines=lines[:_LINES_NAMED_FOR_A_FILE],
        more_lines=len(lines) > _LINES_NAMED_FOR_A_FILE,
    )


def _empty_files(catalog: Catalog, indexer: SourceIndexer) -> Iterator[FaultyFile]:
    """The files that were read to their end, and gave neither a record nor a fault."""
    if not indexer.source.in_files or indexer.stalled:
        return
    query = """
        SELECT path, bytes_read FROM feeds
        WHERE source = ? AND stamp != ''
            AND NOT EXISTS (SELECT 1 FROM sessions WHERE feed = feeds.id)
            AND NOT EXISTS (SELECT 1 FROM faults WHERE feed = feeds.id)
    """
    with catalog.database.read() as connection:
        feeds = connection.execute(query, (indexer.binding.id,)).fetchall()
    for path, size in feeds:
        # Harnery's feed is a folder, and starts out with an empty file by design.
        if not os.path.isdir(path):
            reason = "it holds no record of a session" if size else "it has no bytes"
            yield FaultyFile(indexer.source.kind, path, "empty", reason)


def unreadable_count(catalog: Catalog, indexers: Iterable[SourceIndexer]) -> int:
    """How many records of these sources could not be read, listed or not."""
    query = f"SELECT total(unreadable + tail_unreadable) FROM feeds WHERE source IN ({source_ids(indexers)})"
    with catalog.database.read() as connection:
        return int(fetch_value(connection, query))
