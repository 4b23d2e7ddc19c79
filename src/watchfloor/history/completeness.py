"""Why an answer lacks sessions that it should have."""

from collections.abc import Iterable

from watchfloor.index.write.indexer import SourceIndexer


def why_incomplete(indexers: Iterable[SourceIndexer], team_error: str | None = None) -> str | None:
    """For an answer across the sessions of these sources. None if they have all been read."""
    reasons = [_of_source(indexer) for indexer in indexers]
    return "; ".join(reason for reason in (*reasons, team_error) if reason) or None


def why_session_incomplete(indexers: Iterable[SourceIndexer], id: str) -> str | None:
    """For an answer about one session. Another file that cannot be read takes nothing from it."""
    return why_incomplete(indexer for indexer in indexers if id in indexer.feeds and indexer.down)


def _of_source(indexer: SourceIndexer) -> str | None:
    problem = indexer.error or (None if indexer.ready else "it is still being read")
    return f"{indexer.source.label}: {problem}" if problem else None
