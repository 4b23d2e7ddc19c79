"""The command that opens a session again."""

from watchfloor.index.store.blobs import decode_summary
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Source
from watchfloor.system.shell import Unquotable, pasted_command, split_settings


def stored_session(catalog: Catalog, rid: int) -> tuple[Source, Summary]:
    """The source that holds a session, and the session's summary."""
    query = "SELECT source, summary FROM sessions JOIN summaries USING (rid) WHERE rid = ?"
    with catalog.database.read() as connection:
        source_id, summary = connection.execute(query, (rid,)).fetchone()
    return catalog.indexers[source_id].source, decode_summary(summary)


def resume_command(source: Source, summary: Summary, *, elsewhere: bool = False) -> str | None:
    """A line to paste into a shell, if there is one that is safe to. With `elsewhere`, for another machine's shell."""
    if summary.parent:
        return None
    if summary.id.startswith("-"):
        return None  # An id that looks like an option must not become one.
    words = source.resume(summary)
    if not words:
        return None
    if elsewhere:
        # As in `env CODEX_HOME=/here codex resume ID`. That folder is this machine's.
        _, program = split_settings(words)
        words = list(program)
    try:
        line = pasted_command(words, summary.cwd)
    except Unquotable:
        return None
    # A terminal acts on a control character in pasted text, however it is quoted.
    return line if line.isprintable() else None
