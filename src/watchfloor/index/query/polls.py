"""Which command a poll looks at. Its own record names only a job, such as `73970`."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from watchfloor.index.query.records import records_of
from watchfloor.index.query.timeline_rows import ShownEvent
from watchfloor.index.store.ids import position_of_sql, row_id
from watchfloor.index.store.sql import fetch_all
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Row
from watchfloor.model.events import Event
from watchfloor.model.values import clip

_MAX_HANDOVERS = 1000
"""How far back a job's start is looked for. Each poll of a job that goes on is a handover too."""
_LOADED_AT_ONCE = 25
_MAX_COMMAND_LENGTH = 300

_HANDOVERS = f"""
    SELECT {position_of_sql("result.id")} AS position, result.locator, result.part,
        call.locator AS call_locator, call.part AS call_part
    FROM events result JOIN events call ON call.id = result.call_id
    WHERE result.id BETWEEN ? AND ? AND result.status = 'running'
    ORDER BY result.id DESC
    LIMIT {_MAX_HANDOVERS}
"""


class _StoredHandover(Struct, gc=False):
    position: int
    locator: int
    part: int
    call_locator: int
    call_part: int


class _Handover(NamedTuple):
    """A result which says that the work of its `call` goes on as `job`."""

    position: int
    job: str
    call: Event


def name_polled_commands(catalog: Catalog, rid: int, page: Sequence[ShownEvent]) -> None:
    """Give each poll of a page its `polled`. Raises Unavailable if the records cannot be read."""
    # A poll such as `tail b1.output` is a command itself, and says enough.
    polls = [each for each in page if each.event.action == "poll" and each.event.text.startswith(each.event.job)]
    if not polls:
        return

    # Going backwards finds the latest job of a name. Codex numbers its cells from 1 again when it is resumed.
    unnamed: dict[str, list[Row]] = {}
    for handover in _handovers_before(catalog, rid, polls[-1].row.position):
        while polls and polls[-1].row.position > handover.position:
            poll = polls.pop()
            unnamed.setdefault(poll.event.job, []).append(poll.row)

        rows = unnamed.pop(handover.job, [])
        if rows and handover.call.action == "poll":
            # A slow poll becomes a job itself: `wait` for a cell, whose script waits for the command.
            unnamed.setdefault(handover.call.job, []).extend(rows)
        else:
            for row in rows:
                row.polled = clip(handover.call.text, _MAX_COMMAND_LENGTH)
        if not polls and not unnamed:
            return


def _handovers_before(catalog: Catalog, rid: int, position: int) -> Iterator[_Handover]:
    """The latest first. Records are read only as far back as the caller goes."""
    with catalog.database.read() as connection:
        records = records_of(catalog, connection, rid)
        stored = fetch_all(connection, _StoredHandover, _HANDOVERS, (row_id(rid, 0), row_id(rid, position)))
    for start in range(0, len(stored), _LOADED_AT_ONCE):
        batch = stored[start : start + _LOADED_AT_ONCE]
        loaded = records.load(locator for each in batch for locator in (each.locator, each.call_locator))
        for each in batch:
            result = loaded.get((each.locator, each.part))
            call = loaded.get((each.call_locator, each.call_part))
            if result and call:
                yield _Handover(each.position, result.event.job, call.event)
