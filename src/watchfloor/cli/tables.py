"""The terminal's tables of sessions, evidence and debt, which the lists and the snapshot share."""

from collections.abc import Iterable, Sequence

from watchfloor.cli.output import Column, agent_at_machine, local_time, print_table
from watchfloor.model.evidence import Closure, Debt, Evidence
from watchfloor.model.sessions import SessionRow
from watchfloor.model.values import one_line
from watchfloor.render.figures import tokens

_SHORTEST_ID = 13
"""Codex's ids start with the time, so sessions of the same minute differ only from about here on."""
_LONGEST_ID = 64
_WHOLE_ID = 24
"""An id up to this length is probably a name, such as `deploy-2026-01-31`, and is shown whole."""
_TEXT_LENGTH = 80


def print_sessions(rows: Sequence[SessionRow]) -> None:
    columns = [
        Column("Id"),
        Column("Last active"),
        Column("Agent"),
        Column("Project"),
        Column("State"),
        Column("Closure"),
        Column("Debt", right=True),
        Column("Tokens", right=True),
        Column("Title", wide=True),
    ]
    short = _short_ids(row.id for row in rows)
    cells = [
        (
            short[row.id],
            local_time(row.last_at),
            agent_at_machine(row.agent, row.machine),
            row.project,
            row.state,
            _verdict(row.closure),
            row.debt or None,
            tokens_in_and_out(row),
            one_line(row.title, _TEXT_LENGTH),
        )
        for row in rows
    ]
    print_table(columns, cells, if_empty="No sessions.")


def print_evidence(rows: Sequence[Evidence]) -> None:
    columns = [
        Column("When"),
        Column("Session"),
        Column("Kind"),
        Column("Outcome"),
        Column("Reference", wide=True),
        Column("Detail", wide=True),
    ]
    short = _short_ids(row.session for row in rows)
    cells = [
        (
            local_time(row.when),
            short[row.session],
            row.kind,
            row.outcome or row.origin,
            one_line(row.reference, _TEXT_LENGTH),
            row.detail,
        )
        for row in rows
    ]
    print_table(columns, cells, if_empty="No evidence.")


def print_debt(rows: Sequence[Debt]) -> None:
    columns = [Column("When"), Column("Session"), Column("Kind"), Column("Origin"), Column("Detail", wide=True)]
    short = _short_ids(row.session for row in rows)
    cells = [(local_time(row.when), short[row.session], row.kind, row.origin, row.detail) for row in rows]
    print_table(columns, cells, if_empty="No debt.")


def tokens_in_and_out(row: SessionRow) -> str:
    if row.tokens_in is None:
        return "not reported"
    return f"{tokens(row.tokens_in)}/{tokens(row.tokens_out)}"


def _verdict(closure: Closure | None) -> str | None:
    if closure is None:
        return None
    return "verified" if closure.verified else "unverified"


def _short_ids(ids: Iterable[str]) -> dict[str, str]:
    """Each id, cut to the least length that keeps these apart."""
    distinct = set(ids)
    for length in range(_SHORTEST_ID, _LONGEST_ID):
        starts = {id[:length] for id in distinct}
        if len(starts) == len(distinct):
            return {id: id if len(id) <= _WHOLE_ID else id[:length] for id in distinct}
    return {id: id for id in distinct}
