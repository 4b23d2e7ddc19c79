"""From a session's id, as a user gives it, to the session in the index."""

from watchfloor.index.query.scope import find
from watchfloor.index.write.catalog import Catalog


def find_rid(catalog: Catalog, id: str, source: str | None) -> int:
    """The index's number for the session with this very id. Raises NotFound or Ambiguous."""
    with catalog.database.read() as connection:
        return find(catalog, connection, id, source)


def whole_id(catalog: Catalog, prefix: str, source: str | None) -> str:
    """The id itself if a session has it, or else the only id that starts so. Raises NotFound or Ambiguous."""
    with catalog.database.read() as connection:
        rid = find(catalog, connection, prefix, source, prefix=True)
        (id,) = connection.execute("SELECT id FROM sessions WHERE rid = ?", (rid,)).fetchone()
    return str(id)
