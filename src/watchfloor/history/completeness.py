"""Why an answer lacks sessions that it should have."""

from collections.abc import Iterable

from watchfloor.index.write.indexer import SourceIndexer


def why_incomplete(indexers: Iterable[SourceIndexer], team_error: str | None = None) -> str | None:
    """For an answer across the sessions of these sources. None if they have all been read."""
    reasons = [_of_source(indexer) for indexer in indexers]
    return "; ".join(reason for reason in (*reasons, team_error) if reason) or None


def why_session_incomplete(indexers: Iterable[SourceIndexer], id: str) -> str | None:
    """For an answer about one session and its subagents."""
    return why_incomplete(indexer for indexer in indexers if id in indexer.feeds and _may_lack_part(indexer, id))


def _may_lack_part(indexer: SourceIndexer, id: str) -> bool:
    if indexer.down:
        return True
    if _of_source(indexer) is None:
        return False
    # Claude Code keeps subagents in a folder of their parent's name. Other agents name the parent only in the file.
    return any(id in problem for problem in indexer.problems()) or _has_delegated(indexer, id)


def _has_delegated(indexer: SourceIndexer, id: str) -> bool:
    from watchfloor.index.store.subagents import has_delegated  # It brings the rules with it.

    with indexer.database.read() as connection:
        return has_delegated(connection, indexer.binding.id, id)


def _of_source(indexer: SourceIndexer) -> str | None:
    problem = indexer.error or (None if indexer.ready else "it is still being read")
    return f"{indexer.source.label}: {problem}" if problem else None
