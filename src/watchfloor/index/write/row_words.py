"""The text of timeline rows on its way into the search table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from sqlite3 import Connection
from typing import TYPE_CHECKING

from msgspec import Struct

from watchfloor.index.store.ids import ids_after, row_id
from watchfloor.index.store.records import Address, reread
from watchfloor.index.store.sql import exists
from watchfloor.model.errors import Unavailable, explain
from watchfloor.model.events import Event
from watchfloor.rules.text.words import for_index, searchable
from watchfloor.sources.base import Batch, Feed, Source

if TYPE_CHECKING:
    from watchfloor.index.write.folding import Update
    from watchfloor.rules.session.rows import EventRow

NumberedText = tuple[int, str]
"""A row's id or position, and its text. It is a bare tuple because one is made for every row."""


class NewRows(Struct):
    """The rows that one batch adds to one session."""

    feed_key: str
    session: str
    first_position: int
    last_position: int
    texts: list[NumberedText]
    """By position."""


def read_again(source: Source, feed: Feed, numbers: Mapping[Address, int]) -> Iterator[NumberedText]:
    """The text of each of these rows that has any. Raises Unavailable if the source fails."""
    try:
        for address, event, _ in reread(source, feed, (locator for locator, _ in numbers)):
            number = numbers.get(address)
            if number is None:
                continue
            if text := for_index(searchable(event)):
                yield number, text
    except Exception as error:
        raise Unavailable(explain(error)) from error


def of_batch(source: Source, feed: Feed, batch: Batch, updates: Mapping[str, "Update"]) -> list[NewRows]:
    """The texts are taken from the events at hand where they can be. Raises Unavailable if the source fails."""
    events = {(event.locator, event.part): event for event in chain(batch.events, batch.tail)}
    found = []
    for session, update in updates.items():
        if rows := update.rows.events:
            texts = _texts(source, feed, _positions(rows), events)
            (first_position, *_), (last_position, *_) = rows[0], rows[-1]
            found.append(NewRows(feed.key, session, first_position, last_position, texts))
    return found


def _positions(rows: Sequence["EventRow"]) -> dict[Address, int]:
    return {(locator, part): position for position, kind, _, locator, part, *_ in rows if kind != "unknown"}


def _texts(
    source: Source, feed: Feed, positions: Mapping[Address, int], events: Mapping[Address, Event]
) -> list[NumberedText]:
    texts = []
    not_at_hand = {}
    for address, position in positions.items():
        event = events.get(address)
        if event is None or not source._is_as_shown(event):
            not_at_hand[address] = position
        elif text := for_index(searchable(event)):
            texts.append((position, text))
    if not_at_hand:
        texts += read_again(source, feed, not_at_hand)
    return texts


def add(connection: Connection, source: int, written: Sequence[NewRows]) -> None:
    """Make rows searchable, as the last step of the transaction that wrote them.

    Other statements in between would have SQLite start a new segment of the table for each.
    """
    query = """
        SELECT rid, searched_position FROM sessions JOIN feeds ON feeds.id = feed
        WHERE feeds.source = ? AND key = ? AND sessions.id = ?
    """
    texts: list[NumberedText] = []
    for new in written:
        rid, searched = connection.execute(query, (source, new.feed_key, new.session)).fetchone()
        # A session is searchable up to one position. So these wait, if earlier rows do.
        earlier = (ids_after(rid, searched).first, row_id(rid, new.first_position - 1))
        if exists(connection, "SELECT 1 FROM events WHERE id BETWEEN ? AND ?", earlier):
            continue
        start = row_id(rid, 0)
        texts += [(start + position, text) for position, text in new.texts]
        connection.execute("UPDATE sessions SET searched_position = ? WHERE rid = ?", (new.last_position, rid))
    if texts:
        insert(connection, texts)


def insert(connection: Connection, texts: Iterable[NumberedText]) -> None:
    """By their rows' ids."""
    # FTS5 starts a new segment whenever an id is lower than the one before.
    connection.executemany("INSERT INTO search (rowid, text) VALUES (?, ?)", sorted(texts))
