"""The table `limits`, from which the newest word on each of a plan's limits is found without a look at any session."""

from collections import defaultdict
from collections.abc import Iterator
from sqlite3 import Connection

import msgspec
from msgspec.structs import replace

from watchfloor.index.store.blobs import encode
from watchfloor.model.clock import iso
from watchfloor.model.limits import PlanLimit
from watchfloor.model.sessions import Summary

_decode_windows = msgspec.msgpack.Decoder(list[PlanLimit]).decode
_MAX_LIMITS = 20
"""For one source. Real plans have two or three, and damaged records must not fill the Floor."""

_NEWEST = """
    SELECT agent, name, windows
    FROM limits
    WHERE source = ? AND (agent, name) > (?, ?)
    ORDER BY agent, name, seen_at DESC
    LIMIT 1
"""


def store(connection: Connection, source: int, rid: int, agent: str, summary: Summary) -> None:
    """Replace a session's rows with what its summary says."""
    connection.execute("DELETE FROM limits WHERE rid = ?", (rid,))
    by_name: defaultdict[str, list[PlanLimit]] = defaultdict(list)
    for limit in summary.rate_limits or ():
        # A plug-in need not say when it read a figure.
        dated = replace(limit, seen_at=limit.seen_at or iso(summary.last_at))
        by_name[limit.name or ""].append(PlanLimit.of(agent, dated))
    for name, windows in by_name.items():
        seen_at = max(window.seen_at or "" for window in windows)
        query = "INSERT INTO limits (rid, source, agent, name, seen_at, windows) VALUES (?, ?, ?, ?, ?, ?)"
        connection.execute(query, (rid, source, agent, name, seen_at, encode(windows)))


def newest(connection: Connection, source: int) -> Iterator[list[PlanLimit]]:
    """For each limit that a source's sessions tell of, the windows of its newest reading."""
    # GROUP BY would visit every session's row. This goes from one limit to the next, with one look-up for each.
    agent, name = "", ""
    for _ in range(_MAX_LIMITS):
        row = connection.execute(_NEWEST, (source, agent, name)).fetchone()
        if row is None:
            return
        agent, name, windows = row
        yield _decode_windows(windows)
