"""Warnings that an answer may lack something: a ledger has lost lines, or an agent writes what is not known."""

import os
import time

from watchfloor.index.store.feeds import CUT_OFF
from watchfloor.index.write.catalog import Catalog
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.values import plural
from watchfloor.sources.io.lines import CR_ALONE

_SECONDS_TO_FINISH_A_LINE = 60
_FEWEST_UNKNOWN = 3
"""A session that was closed before its first prompt may have one or two lines of a new kind, and nothing else."""
_ADVICE = "The agent's format may have changed, so sessions or steps may be missing. A newer watchfloor may read them."

# Each half of the union has a partial index, so this costs nothing while all is well.
_MOSTLY_UNKNOWN = """
    SELECT count(DISTINCT path), min(path) FROM feeds
    WHERE id IN (
        SELECT feed FROM sessions
        WHERE source = :source AND events < unknown_events * 2 AND unknown_events >= :fewest
        UNION
        SELECT id FROM feeds AS odd
        WHERE source = :source AND misshapen > 0 AND misshapen >= :fewest
            AND misshapen > (SELECT total(events - unknown_events) FROM sessions WHERE feed = odd.id)
    )
"""
# A file of lines that are sound, but of an unknown shape, has the other warning.
_WITHOUT_A_READABLE_LINE = """
    SELECT count(DISTINCT path), min(path), reason
    FROM faults CROSS JOIN feeds ON feeds.id = faults.feed
    WHERE source = :source AND NOT repaired AND reason != :cut_off AND misshapen = 0
        AND (reason = :cr_alone OR NOT EXISTS (SELECT 1 FROM sessions WHERE feed = feeds.id))
"""


def source_warnings(catalog: Catalog, kind: str | None) -> list[str]:
    """The warnings that every answer carries, of one kind of source or of all."""
    return [warning for indexer in catalog.of_kind(kind) for warning in warnings_of(indexer)]


def warnings_of(indexer: SourceIndexer) -> list[str]:
    """Those of one source."""
    source = indexer.source
    warnings: list[str | None] = []
    if indexer.unknown_storage:
        warnings.append(f"{source.label}: {source.location} has {indexer.unknown_storage}. {_ADVICE}")
    if indexer.feeds:
        # An app may put events of its own kinds into a ledger, so those are no sign of a new format.
        is_ledger = source.ledger or source.shadow
        warnings += [_lost_lines(indexer)] if is_ledger else [_unknown_lines(indexer), _lost_files(indexer)]
    return [warning for warning in warnings if warning]


def _unknown_lines(indexer: SourceIndexer) -> str | None:
    values = {"source": indexer.binding.id, "fewest": _FEWEST_UNKNOWN}
    with indexer.database.read() as connection:
        files, first = connection.execute(_MOSTLY_UNKNOWN, values).fetchone()
    if not files:
        return None
    where = _in_files(first, files)
    return f"{indexer.source.label}: most records of a session are of unknown kinds {where}. {_ADVICE}"


def _lost_files(indexer: SourceIndexer) -> str | None:
    """A few damaged lines need no warning. A file with no others, as when its lines end in CR, is a session lost."""
    values = {"source": indexer.binding.id, "cut_off": CUT_OFF, "cr_alone": CR_ALONE}
    with indexer.database.read() as connection:
        files, first, reason = connection.execute(_WITHOUT_A_READABLE_LINE, values).fetchone()
    if not files:
        return None
    return f"{indexer.source.label}: a session could not be read {_in_files(first, files)}. The reason: {reason}."


def _in_files(first: str, files: int) -> str:
    return f"in {first}" if files == 1 else f"in {first} and in {plural(files - 1, 'other file')}"


def _lost_lines(indexer: SourceIndexer) -> str | None:
    """A transcript's bad line costs one row. A ledger's may cost a whole session, its debt or its verdict."""
    source = indexer.source
    faults = "faults JOIN feeds ON feeds.id = faults.feed WHERE source = :source"
    query = f"""
        SELECT
            (SELECT total(unreadable + tail_unreadable) FROM feeds WHERE source = :source)
                - (SELECT total(repaired) FROM {faults}),
            (SELECT reason FROM {faults} AND NOT repaired AND reason != :cut_off ORDER BY locator LIMIT 1)
    """
    with indexer.database.read() as connection:
        lost, first_reason = connection.execute(query, {"source": indexer.binding.id, "cut_off": CUT_OFF}).fetchone()
    if first_reason is None:
        return None
    return (
        f"{source.label}: left out {plural(int(lost), 'unreadable line')} of {source.location},"
        f" so sessions, debt or evidence may be missing. The first: {first_reason}."
    )


def session_warnings(catalog: Catalog, rid: int) -> list[str]:
    """What is missing from a session's own record, or may be from its source."""
    query = """
        SELECT feeds.source, path,
            unreadable + tail_unreadable - (SELECT total(repaired) FROM faults WHERE feed = feeds.id),
            EXISTS (SELECT 1 FROM faults WHERE feed = feeds.id AND reason = ?)
        FROM sessions JOIN feeds ON feeds.id = sessions.feed
        WHERE rid = ?
    """
    with catalog.database.read() as connection:
        found = connection.execute(query, (CUT_OFF, rid)).fetchone()
    if found is None:
        return []
    source, path, lost, ends_in_mid_line = found
    indexer = catalog.indexers[source]
    if indexer.source.ledger or indexer.source.shadow:
        return warnings_of(indexer)

    warnings = warnings_of(indexer)
    if lost > 0:
        warnings.append(f"{plural(int(lost), 'line')} of the record could not be read, so a verdict may be wrong.")
    if ends_in_mid_line and not _may_be_growing(path):
        warnings.append("The record is cut off in the middle of a line, so its end is missing.")
    return warnings


def _may_be_growing(path: str) -> bool:
    try:
        return time.time() - os.path.getmtime(path) < _SECONDS_TO_FINISH_A_LINE
    except OSError:
        return False
