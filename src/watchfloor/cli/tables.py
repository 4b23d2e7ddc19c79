"""The terminal's tables of sessions, evidence and debt, which the lists and the snapshot share."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from watchfloor.cli.columns import Coloured, Column, print_table
from watchfloor.cli.output import agent_at_machine, local_time, say
from watchfloor.model.evidence import Debt, Evidence, FlaggedClaim
from watchfloor.model.sessions import SessionRow
from watchfloor.model.values import one_line, plural
from watchfloor.render.figures import cost_text, tokens
from watchfloor.render.views.lists import by_command

_SHORTEST_ID = 13
"""Codex's ids start with the time, so sessions of the same minute differ only from about here on."""
_LONGEST_ID = 64
_WHOLE_ID = 24
"""An id up to this length is probably a name, such as `deploy-2026-01-31`, and is shown whole."""
_TEXT_LENGTH = 80
_ROOMY_COLUMNS = 170
_CRAMPED_COLUMNS = 110


def print_sessions(rows: Sequence[SessionRow]) -> None:
    """A narrow terminal gets fewer and shorter columns, so that the title keeps its room."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _ROOMY_COLUMNS
    narrow = width < _ROOMY_COLUMNS
    short = short_ids(row.id for row in rows)
    columns: dict[Column, Sequence[object]] = {
        Column("Id"): [short[row.id] for row in rows],
        Column("Last active", minor=True): [local_time(row.last_at) for row in rows],
        Column("Agent"): [agent_at_machine(row.agent, row.machine) for row in rows],
        Column("Project"): [row.project for row in rows],
        Column("State"): [row.state for row in rows],
        Column("Closure"): [_verdict(row) for row in rows],
        Column("Debt", right=True): [_debt_count(row) for row in rows],
        Column("Produced", minor=True): [_produced(row, narrow) for row in rows],
        Column("Cost", right=True): [cost_text(row) for row in rows],
    }
    if width < _CRAMPED_COLUMNS:
        del columns[Column("Agent")], columns[Column("Closure")]
    if not narrow:
        columns[Column("Tokens", right=True)] = [tokens_in_and_out(row) for row in rows]
    columns[Column("Title", wide=True)] = [one_line(_title(row), _TEXT_LENGTH) for row in rows]
    print_table(list(columns), list(zip(*columns.values(), strict=True)), if_empty="No sessions.")


def _title(row: SessionRow) -> str:
    """A continued session often has its original's title. The mark comes first, where no clipping reaches it."""
    return f"(continued) {row.title}" if row.continues else row.title


def _produced(row: SessionRow, narrow: bool) -> str:
    """Such as `3 files, 2 commits, #12`, or `3f 2c #12`."""
    parts = []
    for count, noun, initial in ((row.files_changed, "file", "f"), (row.commits, "commit", "c")):
        if count:
            parts.append(f"{count}{initial}" if narrow else plural(count, noun))
    if len(row.pull_requests) > 1:
        parts.append(plural(len(row.pull_requests), "PR"))
    elif row.pull_requests:
        _, _, number = row.pull_requests[0].rpartition("/")
        parts.append(f"#{number}")
    return " ".join(parts) if narrow else ", ".join(parts)


def print_evidence(rows: Sequence[Evidence]) -> None:
    columns = [
        Column("When", minor=True),
        Column("Session"),
        Column("Kind"),
        Column("Outcome"),
        Column("Reference", wide=True),
        Column("Detail", wide=True),
    ]
    short = short_ids(row.session for row in rows)
    cells = []
    for results in by_command(rows):
        reference = one_line(results[0].reference, _TEXT_LENGTH)
        for row in results:
            cells.append((local_time(row.when), short[row.session], row.kind, _outcome(row), reference, row.detail))
            reference = "(the same command)"
    print_table(columns, cells, if_empty="No evidence.")


def print_debt(rows: Sequence[Debt], if_empty: str = "No debt.") -> None:
    """Origins, and the sessions that superseded items, get a column only where it would say something."""
    later_sessions = [row.superseded_by for row in rows if row.superseded_by]
    short = short_ids([*(row.session for row in rows), *later_sessions])
    columns: dict[Column, Sequence[object]] = {
        Column("When", minor=True): [local_time(row.when) for row in rows],
        Column("Session"): [short[row.session] for row in rows],
        Column("Kind"): [row.kind for row in rows],
    }
    if len({row.origin for row in rows}) > 1:
        columns[Column("Origin")] = [row.origin for row in rows]
    if later_sessions:
        columns[Column("Superseded by")] = [row.superseded_by and short[row.superseded_by] for row in rows]
    columns[Column("Detail", wide=True)] = [row.detail for row in rows]
    print_table(list(columns), list(zip(*columns.values(), strict=True)), if_empty=if_empty)


def print_flags(rows: Sequence[FlaggedClaim]) -> None:
    columns = [
        Column("When", minor=True),
        Column("Session"),
        Column("Kind"),
        Column("Verdict"),
        Column("Claim", wide=True),
    ]
    short = short_ids(row.session for row in rows)
    cells = []
    for row in rows:
        claim = f"“{one_line(row.quote, _TEXT_LENGTH)}” {row.reason}"
        cells.append((local_time(row.when), short[row.session], row.kind, row.verdict, claim))
    print_table(columns, cells, if_empty="No flags.")


def say_superseded(count: int) -> None:
    """Account for the superseded items that were left out."""
    if count:
        say(f"{plural(count, 'superseded item')} left out; `watchfloor debt --superseded` lists such items.")


def tokens_in_and_out(row: SessionRow) -> str:
    if row.tokens_out is None:
        return "not reported"
    if row.tokens_in is None:
        return f"?/{tokens(row.tokens_out)}"
    return f"{tokens(row.tokens_in)}/{tokens(row.tokens_out)}"


def _verdict(row: SessionRow) -> str | Coloured | None:
    if row.closure is None:
        return None
    if row.closure.verified:
        return "verified"
    return Coloured("unverified", "yellow" if row.needs_review else "")


def _debt_count(row: SessionRow) -> str | Coloured | None:
    if row.open_debt:
        return Coloured(row.open_debt, "yellow")
    if row.debt:
        return f"{row.debt} superseded"
    return None


def _outcome(row: Evidence) -> str | Coloured:
    if row.outcome == "failed" and not row.owed:
        return Coloured("failed", "")
    return row.outcome or row.origin


def short_ids(ids: Iterable[str]) -> dict[str, str]:
    """Each id, cut to the least length that keeps these apart."""
    distinct = set(ids)
    for length in range(_SHORTEST_ID, _LONGEST_ID):
        starts = {id[:length] for id in distinct}
        if len(starts) == len(distinct):
            return {id: id if len(id) <= _WHOLE_ID else id[:length] for id in distinct}
    return {id: id for id in distinct}
