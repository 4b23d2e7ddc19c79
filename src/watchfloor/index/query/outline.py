"""What stands around a timeline: the strip of turns, failures and waits, the subagents, and the debt."""

from bisect import bisect_right

from watchfloor.index.query import evidence, sessions
from watchfloor.index.query.timeline import decode_turn
from watchfloor.index.store.database import POSITION, Connection, span
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import Outline, Relative, Stretch
from watchfloor.model.clock import iso
from watchfloor.rules.session.rows import ASKS

_MAX_STRETCHES = 120
_MAX_MARKS = 240
_MAX_LISTED = 200
_MARKS = f"""SELECT coalesce(link, id) & {POSITION}, status IS '{ASKS}' OR kind IN ('question', 'paused') FROM events
    WHERE id BETWEEN ? AND ? AND (status IN ('failed', '{ASKS}') OR kind IN ('error', 'question', 'paused'))
    UNION SELECT link, 0 FROM evidence WHERE rid = ? AND outcome = 'failed' ORDER BY 1"""


def outline(catalog: Catalog, rid: int, live: sessions.LiveStates) -> Outline:
    with catalog.database.read() as connection:
        tree, row = sessions.descendants(connection, rid), sessions.one(catalog, connection, rid, live)
        return Outline(
            _stretches(connection, rid),
            [
                Relative(depth, sessions.one(catalog, connection, child, live))
                for depth, child, _, _ in tree[:_MAX_LISTED]
            ],
            len(tree),
            (row.tokens_in or 0) + sum(tokens for _, _, tokens, _ in tree),
            (row.tokens_out or 0) + sum(tokens for _, _, _, tokens in tree),
            evidence.debt_of(catalog, connection, rid)[-_MAX_LISTED:],
        )


def _stretches(connection: Connection, rid: int) -> list[Stretch]:
    """The turns, joined into few enough segments to draw. A ledger that marks no turns is one segment."""
    query = "SELECT turn FROM turns WHERE id BETWEEN ? AND ? ORDER BY id"
    turns = [decode_turn(blob) for (blob,) in connection.execute(query, span(rid))]
    size = -(-len(turns) // _MAX_STRETCHES) or 1
    found = []
    for group in (turns[index : index + size] for index in range(0, len(turns), size)):
        seconds = sum(max(0, turn.ended_at - turn.started_at) for turn in group if turn.ended_at and turn.started_at)
        found.append(Stretch(group[0].start, group[-1].position, len(group), iso(group[0].started_at), seconds))
    if not found:
        query = (
            "SELECT last_row, started_at, coalesce(last_at - started_at, 0) FROM sessions WHERE rid = ? AND last_row"
        )
        found = [Stretch(1, end, 0, iso(at), max(0, seconds)) for end, at, seconds in connection.execute(query, (rid,))]
    starts = [stretch.position for stretch in found]
    for position, waits in connection.execute(_MARKS, (*span(rid), rid)) if found else ():
        stretch = found[max(0, bisect_right(starts, position) - 1)]
        (stretch.waits if waits else stretch.failures).append(position)
    most = _MAX_MARKS // max(1, len(found))
    for stretch in found:
        stretch.failures, stretch.waits = (
            each[:: -(-len(each) // most) or 1] for each in (stretch.failures, stretch.waits)
        )
    return found
