"""Adding rows in bulk. Every indexed event passes through here, so rows are plain tuples, many to a statement."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from sqlite3 import Connection

from watchfloor.index.store.blobs import encode
from watchfloor.index.store.ids import row_id
from watchfloor.rules.session.rows import ABSENT, DebtRow, EventRow, EvidenceRow, TurnRow

_ROWS_PER_STATEMENT = (64, 8, 1)
"""There are few sizes, so that each statement is prepared once and then found in sqlite3's cache."""


class BulkInsert:
    """Statements that add rows to one table.

    Each keyword is a column, with the SQL for its value. `?` takes the next item of a row's tuple. `?1` is a value
    that all rows share; if there is one, the first column must begin with it.
    """

    def __init__(self, table: str, **columns: str) -> None:
        # A failure undoes the whole transaction anyway. Saying OR FAIL spares SQLite a journal for each statement.
        head = f"INSERT OR FAIL INTO {table} ({', '.join(columns)}) VALUES "
        one_row = f"({', '.join(columns.values())})"
        self._statements = {size: head + ", ".join([one_row] * size) for size in _ROWS_PER_STATEMENT}

    def run(self, connection: Connection, rows: Sequence[Sequence[object]], shared: int | None = None) -> None:
        first_values = () if shared is None else (shared,)
        start = 0
        for size, statement in self._statements.items():
            while len(rows) - start >= size:
                connection.execute(statement, [*first_values, *chain.from_iterable(rows[start : start + size])])
                start += size


_OPTIONAL = f"nullif(?, {ABSENT})"

# In these two, ?1 is the id of the session's position 0, so that adding a position to it gives an id.
_EVENTS = BulkInsert(
    "events",
    id="?1 + ?",
    kind="?",
    at=_OPTIONAL,
    locator="?",
    part="?",
    call_id=f"?1 + {_OPTIONAL}",
    status=_OPTIONAL,
    exit=_OPTIONAL,
    prompt=_OPTIONAL,
)
_TURNS = BulkInsert("turns", id="?1 + ?", turn="?")

_EVIDENCE = BulkInsert(
    "evidence",
    rid="?1",
    position="?",
    link="?",
    at="?",
    kind="?",
    text="?",
    outcome="?",
    detail="?",
    todo="?",
    number="?",
    recorded="?",
)
_EVIDENCE_VALUES = attrgetter(*"position link at kind text outcome detail todo number recorded".split())
_DEBT = BulkInsert("debt", rid="?1", position="?", link="?", at="?", kind="?", text="?", number="?", recorded="?")


def insert_events(connection: Connection, rid: int, rows: Sequence[EventRow]) -> None:
    _EVENTS.run(connection, rows, shared=row_id(rid, 0))


def insert_turns(connection: Connection, rid: int, rows: Sequence[TurnRow]) -> None:
    _TURNS.run(connection, [(turn.position, encode(turn)) for turn in rows], shared=row_id(rid, 0))


def insert_evidence(connection: Connection, rid: int, rows: Sequence[EvidenceRow]) -> None:
    _EVIDENCE.run(connection, list(map(_EVIDENCE_VALUES, rows)), shared=rid)


def insert_debt(connection: Connection, rid: int, rows: Sequence[DebtRow]) -> None:
    values = [(row.position, row.link, row.at, row.kind, row.text, row.number, row.recorded) for row in rows]
    _DEBT.run(connection, values, shared=rid)
