"""A session's timeline: positions and results from the index, text from the records."""

import shlex
from collections.abc import Iterator
from typing import Any

import msgspec

from watchfloor.index.query import bodies, sessions
from watchfloor.index.query.bodies import Origin
from watchfloor.index.store.database import POSITION, SHIFT, Connection, span
from watchfloor.index.write.assessment import subagents
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.folding import decode_summary
from watchfloor.model.answers import Badge, Body, Row, Timeline
from watchfloor.model.clock import iso
from watchfloor.model.errors import NotFound, Unavailable
from watchfloor.model.events import Event, Flag
from watchfloor.model.evidence import Claim, Turn
from watchfloor.model.filters import Window
from watchfloor.model.values import clip, string
from watchfloor.rules.session.rows import ASKS, TurnRow
from watchfloor.rules.text import diffs
from watchfloor.rules.verdicts.claims import rejudge

TEXT_LENGTH = 4000
LINE_LENGTH = 300
BODY_LENGTH = 500_000
_SPOKEN = ("prompt", "reply", "error", "compaction")
_ROW_KINDS = {"call": "tool", "run": "tool", "result": "tool"}
_FAILED = """(status = 'failed' OR kind IN ('error', 'interrupted')
    OR EXISTS (SELECT 1 FROM events result WHERE result.link = e.id AND result.status = 'failed')
    OR id IN (SELECT (rid << 28) + link FROM evidence WHERE rid = {rid} AND outcome = 'failed'))"""
_SHOWN = {
    "default": "kind != 'unknown'",
    "conversation": "kind IN ('prompt', 'reply', 'question', 'answered', 'opened', 'ended', 'interrupted', 'error')",
    "tools": "kind IN ('call', 'run')",
    "failures": _FAILED,
    "all": "1",
}
decode_turn = msgspec.msgpack.Decoder(TurnRow).decode


def fill(catalog: Catalog, timeline: Timeline, rid: int, window: Window, live: sessions.LiveStates) -> None:
    """Put the session's row, and the timeline rows of `window`, into `timeline`."""
    base = rid << SHIFT
    with catalog.database.read() as connection:
        origin = bodies.origin(catalog, connection, rid)
        _head(catalog, connection, timeline, rid, origin, live)
        stored = _select(connection, timeline, rid, window)
        if not stored:
            return
        first, last = stored[0][0], stored[-1][0]
        query = "SELECT link, status, exit FROM events WHERE link BETWEEN ? AND ? ORDER BY link, exit IS NOT NULL, id"
        results = {link: (status, exit) for link, status, exit in connection.execute(query, (first, last))}
        badges: dict[int, list[Badge]] = {}
        query = """SELECT link, kind, outcome, detail FROM evidence
            WHERE rid = ?1 AND position >= ?2 AND link BETWEEN ?2 AND ?3 AND NOT recorded"""
        for link, *badge in connection.execute(query, (rid, first - base, last - base)):
            badges.setdefault(link, []).append(Badge(*badge))
        claims = {turn.closing: turn.claims for turn in turns(connection, rid, first - base, last - base)}
    try:
        events = bodies.load(origin, (row[3] for row in stored))
    except Unavailable as error:
        timeline.error = str(error)
        return
    for id, kind, at, locator, part, status, exit in stored:
        position = id - base
        event = events.get((locator, part), (None,))[0]
        row = _row(origin, position, kind, at, event)
        if row.kind == "tool" and not origin.indexer.source.ledger:
            row.status, row.exit = results.get(id, (None if status == ASKS else status, exit))
            row.exit = row.exit if event and event.action in ("shell", "poll") else None
            row.flags += [row.status] if row.status in ("failed", "stopped") else []
            row.evidence = badges.get(position, [])
        row.claims = claims.get(position, [])
        timeline.events.append(row)


def _head(
    catalog: Catalog, connection: Connection, timeline: Timeline, rid: int, origin: Origin, live: sessions.LiveStates
) -> None:
    query = """SELECT unreadable + tail_unreadable, summary FROM sessions JOIN summaries USING (rid)
        JOIN feeds ON feeds.id = feed WHERE rid = ?"""
    timeline.unreadable, blob = connection.execute(query, (rid,)).fetchone()
    timeline.location = origin.feed.path
    timeline.row = sessions.one(catalog, connection, rid, live)
    summary = decode_summary(blob)
    # An id that looks like an option must not become one.
    if not summary.parent and not summary.id.startswith("-") and (command := origin.indexer.source.resume(summary)):
        line = shlex.join(command)
        line = f"cd -- {shlex.quote(summary.cwd)} && {line}" if summary.cwd else line
        timeline.resume = line if line.isprintable() else None


def _select(connection: Connection, timeline: Timeline, rid: int, window: Window) -> list[tuple[Any, ...]]:
    start, end = span(rid)
    shown = f"FROM events e WHERE id BETWEEN ? AND ? AND link IS NULL AND {_SHOWN[window.show].format(rid=rid)}"
    low = start if window.after is None else start + window.after + 1
    high = end if window.before is None else start + window.before - 1
    order = "ASC" if window.after is not None else "DESC"
    query = f"SELECT id, kind, at, locator, part, status, exit {shown} ORDER BY id {order} LIMIT ?"
    stored = sorted(connection.execute(query, (low, high, window.limit or -1)))
    if stored:
        first, last = stored[0][0], stored[-1][0]
        if connection.execute(f"SELECT 1 {shown} LIMIT 1", (start, first - 1)).fetchone():
            timeline.earlier = first & POSITION
        if connection.execute(f"SELECT 1 {shown} LIMIT 1", (last + 1, end)).fetchone():
            timeline.later = last & POSITION
    return stored


def _row(origin: Origin, position: int, kind: str, at: float | None, event: Event | None) -> Row:
    flags = ["inherited"] if position < origin.first_own_position else []
    if event is None or (event.kind in _ROW_KINDS) != (kind in _ROW_KINDS):
        return Row(position, iso(at), _ROW_KINDS.get(kind, kind), "The record has changed.", [*flags, "gone"], position)
    if event.number is not None:
        return Row(event.number, iso(at), event.label or kind, event.text, list(event.flags), position)
    row = Row(position, iso(at), _ROW_KINDS.get(kind) or event.label or kind, event.text, flags, position)
    if Flag.QUEUED in event.flags:
        row.flags.append("queued")
    if row.kind == "tool":
        row.tool = event.label or "result"
        if kind == "run":
            row.detail = event.command or ", ".join(edit.path for edit in event.edits)
        for added, removed in map(diffs.counts, event.edits):
            row.added, row.removed = (row.added or 0) + added, (row.removed or 0) + removed
    length = TEXT_LENGTH if kind in _SPOKEN else LINE_LENGTH
    if len(row.detail) > length:
        row.detail, row.clipped = clip(row.detail, length), True
    return row


def bodies_of(catalog: Catalog, rid: int, positions: list[int], whole: bool = False) -> Iterator[Body]:
    """With `whole`, nothing is shortened, and the raw records are left out."""
    length = 1 << 40 if whole else BODY_LENGTH
    query = "SELECT locator, part FROM events WHERE id = ?1 OR link = ?1 ORDER BY id LIMIT 200"
    with catalog.database.read() as connection:
        origin = bodies.origin(catalog, connection, rid)
        wanted = [connection.execute(query, ((rid << SHIFT) + min(max(p, 0), POSITION),)).fetchall() for p in positions]
    loaded = bodies.load(origin, (locator for addresses in wanted for locator, _ in addresses))
    for position, addresses in zip(positions, wanted, strict=True):
        if not addresses or addresses[0] not in loaded:
            raise NotFound(f"session {origin.id!r} has no row at position {position}")
        found = [loaded[address] for address in addresses if address in loaded]
        event = found[0][0]
        # Where a script's command is recorded whole, the script's own printout only repeats it.
        outputs = [each.text for each, _ in found if each.kind == "run"]
        outputs = outputs or [each.text for each, _ in found if each.kind == "result"]
        given = (
            event.command
            or event.reason
            or string(event.input)
            or (_pretty(msgspec.json.encode(event.input)) if event.input else "")
        )
        texts = [
            "" if event.kind in _ROW_KINDS and event.number is None else event.text,
            given if event.kind not in ("result", "evidence", "closure") and not event.edits else "",
            "\n".join(filter(None, outputs)),
            "\n".join(line for edit in event.edits for line in (f"@@ {edit.path}", *diffs.lines(edit))),
        ]
        records = [_pretty(record) for record in dict.fromkeys(record for _, record in found if not whole)][:10]
        text, given, output, diff = (_shorten(each, length) for each in texts)
        clipped = any(len(each) > length for each in (*texts, *records))
        yield Body(origin.id, position, text, given, output, diff, [_shorten(r, length) for r in records], clipped)


def _shorten(text: str, length: int) -> str:
    half = length // 2
    return (
        text
        if len(text) <= length
        else f"{text[:half]}\n… {len(text) - length:,} characters left out …\n{text[-half:]}"
    )


def _pretty(record: bytes) -> str:
    try:
        return msgspec.json.format(record, indent=2).decode(errors="replace")
    except (ValueError, RecursionError):
        return record.decode(errors="replace")


def turns(connection: Connection, rid: int, first: int = 0, last: int = POSITION) -> list[Turn]:
    """The turns that touch these positions, with claims judged in the light of the subagents' records."""
    stored = []
    for (blob,) in connection.execute(
        "SELECT turn FROM turns WHERE id BETWEEN ? AND ? ORDER BY id", span(rid, first - 1)
    ):
        if (turn := decode_turn(blob)).start > last:
            break
        stored.append(turn)
    family = []
    if times := [claim.at[0] for turn in stored for claim in turn.claims if claim.ground]:
        source, id = connection.execute("SELECT source, id FROM sessions WHERE rid = ?", (rid,)).fetchone()
        family = subagents(connection, source, id, min(times), max(times))
    return [
        Turn(
            seq=turn.start,
            closing=turn.closing,
            started_at=iso(turn.started_at),
            ended_at=iso(turn.ended_at),
            outcome=turn.outcome,
            claims=[
                Claim(c.said.kind, c.verdict, c.said.quote, c.reason, c.evidence, c.session or None)
                for c in (rejudge(claim, family) for claim in turn.claims)
            ],
        )
        for turn in stored
    ]
