"""Adding rows in bulk. Every indexed event passes through here, so rows are plain tuples, many to a statement."""

from collections.abc import Sequence
from itertools import chain
from sqlite3 import Connection

from msgspec.structs import astuple

from watchfloor.index.store.blobs import encode
from watchfloor.index.store.ids import row_id
from watchfloor.index.store.links import shown_at
from watchfloor.index.store.needs import encode_need, encode_run
from watchfloor.model.evidence import FLAGGED
from watchfloor.rules.commands.findings import CHECKS
from watchfloor.rules.session.rows import (
    ABSENT,
    DebtRow,
    EventRow,
    EvidenceRow,
    LateCall,
    NoteRow,
    Rewind,
    Rows,
    RunningCostRow,
    TurnRow,
)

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

# In these three, ?1 is the id of the session's position 0, so that adding a position to it gives an id.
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
_TURNS = BulkInsert("turns", id="?1 + ?", turn="?", may_flag="?")
_REWINDS = BulkInsert("rewinds", id="?1 + ?", start="?")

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
_DEBT = BulkInsert(
    "debt",
    rid="?1",
    position="?",
    link="?",
    at="?",
    kind="?",
    text="?",
    number="?",
    recorded="?",
    if_held="?",
    need="?",
)
_PASSES = BulkInsert("passes", rid="?1", position="?", link="?", at="?", project="?", branch="?", run="?")
_NOTES = BulkInsert("notes", rid="?1", position="?", link="?", kind="?", text="?")
_EDITS = BulkInsert(
    "edits", rid="?1", position="?", link="?", at="?", step="?", path="?", how="?", added="?", removed="?"
)
_COMMITS = BulkInsert(
    "commits", rid="?1", position="?", link="?", at="?", sha="?", subject="?", branch="?", folder="?", lookup_only="?"
)
_PULL_REQUESTS = BulkInsert("pull_requests", rid="?1", position="?", link="?", at="?", url="?", number="?")


def insert_events(connection: Connection, rid: int, rows: Sequence[EventRow]) -> None:
    _EVENTS.run(connection, rows, shared=row_id(rid, 0))


def join_late_calls(connection: Connection, rid: int, calls: Sequence[LateCall]) -> None:
    """Make each result that came before its call a part of that call's row."""
    for call in calls:
        ids = (row_id(rid, call.position), row_id(rid, call.result_position))
        connection.execute("UPDATE events SET call_id = ? WHERE id = ?", ids)


def insert_turns(connection: Connection, rid: int, rows: Sequence[TurnRow]) -> None:
    values = [(turn.position, encode(turn), _may_flag(turn)) for turn in rows]
    _TURNS.run(connection, values, shared=row_id(rid, 0))


def _may_flag(turn: TurnRow) -> bool:
    return any(claim.verdict in FLAGGED or claim.ground is not None for claim in turn.claims)


def insert_running_costs(connection: Connection, rid: int, rows: Sequence[RunningCostRow]) -> None:
    """Of two totals with nothing between them, the later holds."""
    for row in rows:
        values = (rid, row.position, row.at, encode(row.total))
        connection.execute("INSERT OR REPLACE INTO running_costs VALUES (?, ?, ?, ?)", values)
    if rows:
        # The total bears on the cost of the session's subagents and forks, which a team must then be sent again.
        query = """
            UPDATE sessions SET version = random()
            WHERE (parent, source) = (SELECT id, source FROM sessions WHERE rid = :rid)
                OR rid IN (SELECT other_rid FROM overlaps WHERE rid = :rid)
        """
        connection.execute(query, {"rid": rid})


def insert_rewinds(connection: Connection, rid: int, rows: Sequence[Rewind]) -> None:
    _REWINDS.run(connection, [(row.position, row.start) for row in rows], shared=row_id(rid, 0))


def insert_evidence(connection: Connection, rid: int, rows: Sequence[EvidenceRow]) -> None:
    """Like all that follow, it looks up the rows that they link to, so the events must be inserted first."""
    values = []
    for row in rows:
        link = _link(connection, rid, row)
        values.append(
            (
                row.position,
                link,
                row.at,
                row.kind,
                row.text,
                row.outcome,
                row.detail,
                row.todo,
                row.number,
                row.recorded,
            )
        )
    _EVIDENCE.run(connection, values, shared=rid)


def insert_passes(connection: Connection, rid: int, rows: Sequence[EvidenceRow], project: str | None) -> None:
    """Those of the rows that could supersede another session's debt."""
    values = []
    for row in rows:
        check = row.check
        if check and check.outcome == "passed" and check.kind in CHECKS:
            link = _link(connection, rid, row)
            values.append((row.position, link, check.at.time, project, check.branch, encode_run(check)))
    _PASSES.run(connection, values, shared=rid)


def insert_debt(connection: Connection, rid: int, rows: Sequence[DebtRow], if_held: bool | None = None) -> None:
    """With `if_held`, they are owed only while an agent holds the session, or only while none does."""
    values = []
    for row in rows:
        link = _link(connection, rid, row)
        need = encode_need(row.need)
        values.append((row.position, link, row.at, row.kind, row.text, row.number, row.recorded, if_held, need))
    _DEBT.run(connection, values, shared=rid)


def insert_notes(connection: Connection, rid: int, rows: Sequence[NoteRow]) -> None:
    values = [(row.position, shown_at(connection, rid, row.link), row.kind, row.text) for row in rows]
    _NOTES.run(connection, values, shared=rid)


def insert_produced(connection: Connection, rid: int, rows: Rows) -> None:
    """The edits, commits and pull requests, whose fields are in the order of their tables' columns."""
    for insert, produced in ((_EDITS, rows.edits), (_COMMITS, rows.commits), (_PULL_REQUESTS, rows.pull_requests)):
        for row in produced:
            row.link = shown_at(connection, rid, row.link)
        insert.run(connection, [astuple(row) for row in produced], shared=rid)


def _link(connection: Connection, rid: int, row: EvidenceRow | DebtRow) -> int:
    # What a ledger states is a row itself, and a ledger may hold a million of them.
    if row.recorded:
        return row.link
    return shown_at(connection, rid, row.link)
