"""A session's timeline: positions, results and claims from the index, and text from the records."""

from collections.abc import Iterator
from sqlite3 import Connection

import msgspec
from msgspec import Struct

from watchfloor.index.query import bodies, evidence, sessions
from watchfloor.index.query.held import LiveStates
from watchfloor.index.query.notes import notes_by_row
from watchfloor.index.query.records import SessionRecords, records_of
from watchfloor.index.query.resume import resume_command
from watchfloor.index.query.rewinds import TAKEN_BACK, TakenBack
from watchfloor.index.query.timeline_rows import ShownEvent, StoredRow, as_row
from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.store.ids import MAX_POSITION, ids_from, position_of, position_of_sql, row_id, row_id_sql
from watchfloor.index.store.links import shown_at
from watchfloor.index.store.records import Address
from watchfloor.index.store.sql import exists, fetch_all, fetch_value
from watchfloor.index.store.subagents import subagents_of
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Badge, Body, Row, Timeline
from watchfloor.model.clock import iso
from watchfloor.model.errors import NotFound, Unavailable
from watchfloor.model.events import Event
from watchfloor.model.evidence import Claim, Note, Turn
from watchfloor.model.filters import Show, Window
from watchfloor.rules.session.rows import ASKS, TurnRow
from watchfloor.rules.session.work import JudgedClaim
from watchfloor.rules.verdicts.claims import Subagent, rejudge

_MAX_EVENTS_IN_BODY = 200
_NO_LIMIT = -1

# A check can fail where its command does not, as in `pytest | tail`. Only the evidence tells of that.
_FAILED = f"""(
    status = 'failed'
    OR kind IN ('error', 'interrupted')
    OR EXISTS (SELECT 1 FROM events result WHERE result.call_id = shown.id AND result.status = 'failed')
    OR id IN (SELECT {row_id_sql("rid", "link")} FROM evidence WHERE rid = :rid AND outcome = 'failed')
)"""
_SHOWN: dict[Show, str] = {
    "default": "kind != 'unknown'",
    "conversation": "kind IN ('prompt', 'reply', 'question', 'answered', 'opened', 'ended', 'interrupted', 'error')",
    "prompts": "kind = 'prompt'",
    "tools": "kind IN ('call', 'run')",
    "failures": _FAILED,
    "all": "TRUE",
}

_decode_turn = msgspec.msgpack.Decoder(TurnRow).decode


class _Result(Struct, gc=False):
    """How a call ended."""

    status: str | None
    exit: int | None


class _Additions(Struct):
    """What other tables say about some rows, by their positions."""

    results: dict[int, _Result]
    badges: dict[int, list[Badge]]
    claims: dict[int | None, list[Claim]]
    notes: dict[int, list[Note]]
    owed: set[int]
    taken_back: TakenBack


def fill(catalog: Catalog, timeline: Timeline, rid: int, window: Window, live: LiveStates) -> list[ShownEvent]:
    """Put the session's row, and the timeline rows of `window`, into `timeline`. Gives those rows with their events.

    If the records cannot be read, `timeline.error` says why, and it gets no timeline rows.
    """
    with catalog.database.read() as connection:
        records = records_of(catalog, connection, rid)
        _fill_heading(connection, timeline, rid, records)
        timeline.row = sessions.one(catalog, connection, rid, live)
        page = _page(connection, rid, window)
        if not page:
            return []
        first = page[0].position
        last = page[-1].position
        if _any_shown(connection, rid, window.show, 0, first - 1):
            timeline.earlier = first
        if _any_shown(connection, rid, window.show, last + 1, MAX_POSITION):
            timeline.later = last
        additions = _Additions(
            results=_results(connection, rid, first, last),
            badges=_badges(connection, rid, first, last),
            claims={turn.closing: turn.claims for turn in turns_between(connection, rid, first, last)},
            notes=notes_by_row(connection, rid, first, last),
            owed=set(map(position_of, evidence.owed_rows(catalog, connection, [rid], live))),
            taken_back=TakenBack(connection, rid, first),
        )
    try:
        shown = _rows(records, page, additions)
    except Unavailable as error:
        timeline.error = str(error)
        return []
    timeline.events += [row for row, _ in shown]
    return [ShownEvent(row, event) for row, event in shown if event]


def bodies_of(catalog: Catalog, rid: int, positions: list[int], whole: bool = False) -> Iterator[Body]:
    """All that there is of the row at each position. Raises NotFound at one that has no row.

    With `whole`, nothing is shortened, and the raw records are left out.
    """
    most_events = _NO_LIMIT if whole else _MAX_EVENTS_IN_BODY
    with catalog.database.read() as connection:
        records = records_of(catalog, connection, rid)
        wanted = [_addresses_of_row(connection, rid, position, most_events) for position in positions]
        row_positions = {position: shown_at(connection, rid, position) for position in positions}
    loaded = records.load(locator for addresses in wanted for locator, _ in addresses)

    for position, addresses in zip(positions, wanted, strict=True):
        if not addresses or addresses[0] not in loaded:
            raise NotFound(f"session {records.id!r} has no row at position {position}")
        found = [loaded[address] for address in addresses if address in loaded]
        if whole:
            body = bodies.whole_body(records.id, position, [each.event for each in found])
        else:
            body = bodies.shortened_body(records.id, position, found)
        body.shown_at = row_positions[position]
        yield body


def all_turns(catalog: Catalog, rid: int) -> list[Turn]:
    """Every turn of a session, in order."""
    with catalog.database.read() as connection:
        return turns_between(connection, rid, 0, MAX_POSITION)


def turns_between(connection: Connection, rid: int, first: int, last: int) -> list[Turn]:
    """The turns that touch these positions, with their claims judged in the light of the subagents' records."""
    stored = stored_turns(connection, rid, first, last)
    subagents = _subagents_behind(connection, rid, stored)
    return [
        Turn(
            seq=turn.start,
            closing=turn.closing,
            started_at=iso(turn.started_at),
            ended_at=iso(turn.ended_at),
            outcome=turn.outcome,
            claims=[_as_claim(connection, rid, rejudge(claim, subagents)) for claim in turn.claims],
            taken_back=turn.taken_back,
        )
        for turn in stored
    ]


def stored_turns(connection: Connection, rid: int, first: int = 0, last: int = MAX_POSITION) -> list[TurnRow]:
    """The turns that touch these positions, as the session's own fold put them out, less the claims taken back."""
    found = []
    taken_back = TakenBack(connection, rid, first)
    # A turn is stored at its end, so one that starts before `last` may lie at any position after it.
    query = "SELECT turn FROM turns WHERE id BETWEEN ? AND ? ORDER BY id"
    for (encoded,) in connection.execute(query, ids_from(rid, first)):
        turn = _decode_turn(encoded)
        if turn.start > last:
            break
        # A turn may end at the very prompt that follows it, so the position before its end stands for it.
        if (turn.closing or turn.position - 1) in taken_back:
            turn.taken_back = True
            turn.claims = []
        found.append(turn)
    return found


def _fill_heading(connection: Connection, timeline: Timeline, rid: int, records: SessionRecords) -> None:
    query = """
        SELECT unreadable + tail_unreadable, summary
        FROM sessions JOIN summaries USING (rid) JOIN feeds ON feeds.id = sessions.feed
        WHERE rid = ?
    """
    unreadable, summary = connection.execute(query, (rid,)).fetchone()
    timeline.unreadable = unreadable
    timeline.location = records.feed.path
    timeline.resume = resume_command(records.indexer.source, decode_summary(summary))


def _from_shown(show: Show) -> str:
    """The FROM and WHERE of the rows between the ids `:first` and `:last`. A result is part of its call's row."""
    return f"FROM events shown WHERE id BETWEEN :first AND :last AND call_id IS NULL AND {_SHOWN[show]}"


def _between(rid: int, first: int, last: int) -> dict[str, int]:
    return {"rid": rid, "first": row_id(rid, first), "last": row_id(rid, last)}


def _page(connection: Connection, rid: int, window: Window) -> list[StoredRow]:
    """The rows of a window, oldest first."""
    first = 0 if window.after is None else window.after + 1
    last = MAX_POSITION if window.before is None else window.before - 1
    from_the_end = window.after is None
    query = f"""
        SELECT {position_of_sql("id")} AS position, kind, at, locator, part, status, exit
        {_from_shown(window.show)}
        ORDER BY id {"DESC" if from_the_end else "ASC"}
        LIMIT :limit
    """
    page = fetch_all(connection, StoredRow, query, {**_between(rid, first, last), "limit": window.limit or _NO_LIMIT})
    if from_the_end:
        page.reverse()
    return page


def _any_shown(connection: Connection, rid: int, show: Show, first: int, last: int) -> bool:
    return exists(connection, f"SELECT 1 {_from_shown(show)} LIMIT 1", _between(rid, first, last))


def _results(connection: Connection, rid: int, first: int, last: int) -> dict[int, _Result]:
    # A command that goes on in the background has several results. The one that comes last here counts:
    # the latest with an exit status or, failing that, the latest.
    query = f"""
        SELECT {position_of_sql("call_id")}, status, exit
        FROM events
        WHERE call_id BETWEEN ? AND ?
        ORDER BY call_id, exit IS NOT NULL, id
    """
    rows = connection.execute(query, (row_id(rid, first), row_id(rid, last)))
    return {position: _Result(status, exit) for position, status, exit in rows}


def _badges(connection: Connection, rid: int, first: int, last: int) -> dict[int, list[Badge]]:
    # Evidence never comes before the row that shows it. Saying so lets SQLite use the index on `position`.
    query = """
        SELECT link, kind, outcome, detail
        FROM evidence
        WHERE rid = :rid AND position >= :first AND link BETWEEN :first AND :last AND NOT recorded
    """
    badges: dict[int, list[Badge]] = {}
    for position, kind, outcome, detail in connection.execute(query, {"rid": rid, "first": first, "last": last}):
        badges.setdefault(position, []).append(Badge(kind, outcome, detail))
    return badges


def _rows(records: SessionRecords, page: list[StoredRow], additions: _Additions) -> list[tuple[Row, Event | None]]:
    loaded = records.load([stored.locator for stored in page])
    is_transcript = not records.indexer.source.ledger
    rows = []
    for stored in page:
        found = loaded.get((stored.locator, stored.part))
        event = found.event if found else None
        row = as_row(stored, event, records.first_own_position)
        if row.kind == "tool" and is_transcript:
            _add_outcome(row, stored, event, additions)
        row.evidence = additions.badges.get(stored.position, [])
        row.claims = additions.claims.get(stored.position, [])
        row.notes = additions.notes.get(stored.position, [])
        row.owed = stored.position in additions.owed
        if stored.position in additions.taken_back:
            row.flags.append(TAKEN_BACK)
        rows.append((row, event))
    return rows


def _add_outcome(row: Row, stored: StoredRow, event: Event | None, additions: _Additions) -> None:
    result = additions.results.get(stored.position)
    if result is None:
        # It is a call that is still open, or a run, which holds its result itself.
        result = _Result(None if stored.status == ASKS else stored.status, stored.exit)
    row.status = result.status
    if event and event.action in ("shell", "poll"):
        row.exit = result.exit
    if row.status in ("failed", "stopped"):
        row.flags.append(row.status)


def _addresses_of_row(connection: Connection, rid: int, position: int, most: int) -> list[Address]:
    """Of the row's own event, and then of its results."""
    # A position out of range must not reach into another session's ids.
    id = row_id(rid, min(max(position, 0), MAX_POSITION))
    query = f"""
        SELECT locator, part FROM events
        WHERE id = ?1 OR call_id = ?1
        ORDER BY id != ?1, id
        LIMIT {most}
    """
    return connection.execute(query, (id,)).fetchall()


def _subagents_behind(connection: Connection, rid: int, stored: list[TurnRow]) -> list[Subagent]:
    """The subagents whose work may bear on these turns' claims. Only a claim made after delegating has a ground."""
    times = [claim.at.time for turn in stored for claim in turn.claims if claim.ground]
    if not times:
        return []
    source, id = connection.execute("SELECT source, id FROM sessions WHERE rid = ?", (rid,)).fetchone()
    return subagents_of(connection, source, id, since=min(times), until=max(times))


def _as_claim(connection: Connection, rid: int, judged: JudgedClaim) -> Claim:
    evidence_rid = _subagent_rid(connection, rid, judged.session) if judged.session else rid
    rows = [shown_at(connection, evidence_rid, position) for position in judged.evidence]
    return Claim(
        kind=judged.said.kind,
        verdict=judged.verdict,
        quote=judged.said.quote,
        reason=judged.reason,
        evidence=list(dict.fromkeys(rows)),
        evidence_session=judged.session or None,
        scope="partial" if judged.partial else None,
    )


def _subagent_rid(connection: Connection, parent_rid: int, id: str) -> int:
    query = "SELECT rid FROM sessions WHERE id = ? AND +source = (SELECT source FROM sessions WHERE rid = ?)"
    return int(fetch_value(connection, query, (id, parent_rid)))
