"""The sessions whose edits count as one session's changes, and the turns in which they were made."""

from bisect import bisect_right
from itertools import accumulate
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.query.records import SessionRecords, records_of
from watchfloor.index.query.rewinds import TakenBack
from watchfloor.index.query.timeline import stored_turns
from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.store.ids import MAX_POSITION, row_id
from watchfloor.index.store.sql import fetch_value
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.values import one_line

_PROMPT_CHARACTERS = 120


class Member(Struct):
    """The session, or one of its subagents."""

    records: SessionRecords
    cwd: str
    taken_back: TakenBack
    lacks_results: bool

    @property
    def id(self) -> str:
        return self.records.id


def member(catalog: Catalog, connection: Connection, rid: int) -> Member:
    summary = decode_summary(fetch_value(connection, "SELECT summary FROM summaries WHERE rid = ?", (rid,)))
    records = records_of(catalog, connection, rid)
    return Member(records, summary.cwd or "", TakenBack(connection, rid), summary.lacks_results)


class Turns:
    """Tells in which of a session's turns something happened. They count from 1."""

    def __init__(self, connection: Connection, rid: int, id: str) -> None:
        self._rid = rid
        self._id = id
        turns = stored_turns(connection, rid)
        self.starts = [turn.start for turn in turns]
        self._times = list(accumulate((turn.started_at or 0 for turn in turns), max))

    def number(self, session: str, position: int, at: float | None) -> int:
        """A subagent's row belongs to the turn that its parent was in at the time."""
        if session == self._id:
            return max(1, bisect_right(self.starts, position))
        return max(1, bisect_right(self._times, at or 0))

    def prompt(self, connection: Connection, number: int) -> str:
        """The start of the turn's first prompt, if it has one."""
        start, *later = self.starts[number - 1 : number + 1]
        end = later[0] - 1 if later else MAX_POSITION
        query = "SELECT prompt FROM events WHERE id BETWEEN ? AND ? AND prompt IS NOT NULL ORDER BY id LIMIT 1"
        text = fetch_value(connection, query, (row_id(self._rid, start), row_id(self._rid, end)))
        return one_line(text or "", _PROMPT_CHARACTERS)
