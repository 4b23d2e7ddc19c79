"""Reading back from a session's records all that they tell of its edits."""

from collections.abc import Iterator, Sequence
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.query.records import SessionRecords
from watchfloor.index.store.ids import row_id
from watchfloor.index.store.sql import fetch_all
from watchfloor.model.events import Flag
from watchfloor.model.revisions import Revision
from watchfloor.rules.changes.asked import revision_of

_CALLS_AT_ONCE = 200
"""Each record may hold a whole file, so only so many are in memory together."""


class EventAddress(Struct, gc=False):
    """Where the record of a row of `events` is."""

    id: int
    kind: str
    locator: int
    part: int


def events_of_edit(connection: Connection, rid: int, position: int, link: int) -> list[EventAddress]:
    """The events that may tell of an edit, the one that tells most first. The arguments are as in `edits`."""
    query = "SELECT id, kind, locator, part FROM events WHERE id IN (?1, ?2) OR call_id = ?2"
    found = fetch_all(connection, EventAddress, query, (row_id(rid, position), row_id(rid, link)))
    # One script of Codex's may apply several patches, each of which has a record of its own.
    own_run = [event for event in found if event.kind == "run" and event.id == row_id(rid, position)]
    return own_run or [event for kind in ("run", "result", "call") for event in found if event.kind == kind]


def read_revisions(records: SessionRecords, calls: Sequence[list[EventAddress]]) -> Iterator[list[Revision]]:
    """For each call's `events_of_edit`, its revisions, or none if its records are gone. Raises Unavailable."""
    for start in range(0, len(calls), _CALLS_AT_ONCE):
        batch = calls[start : start + _CALLS_AT_ONCE]
        told: list[list[Revision]] = [[] for _ in batch]
        # The first record nearly always tells all, and the others are then not read.
        for rank in range(max(map(len, batch))):
            wanted = {
                index: call[rank]
                for index, call in enumerate(batch)
                if rank < len(call) and not any(revision.tells_the_change() for revision in told[index])
            }
            raw = records.raw(event.locator for event in wanted.values())
            for index, event in wanted.items():
                if event.locator in raw:
                    told[index] += _told_by(records, raw[event.locator], event)
        yield from told


def _told_by(records: SessionRecords, record: bytes, address: EventAddress) -> list[Revision]:
    with records.reading() as source:
        for event in source.reread(record):
            # The file may have been rewritten since it was indexed, and have another record in that place.
            if (event.part, event.kind) != (address.part, address.kind):
                continue
            revisions = source.revisions(record, event.key)
            if revisions or event.kind == "result":
                return revisions
            attempted = Flag.NO_RESULT in event.flags
            return [replace(revision_of(edit), attempted=attempted) for edit in event.edits]
    return []
