"""Connecting to the team database, and its versioned schema. No message from here holds a password."""

import re
from pathlib import Path
from typing import Any

from watchfloor.model.errors import BadInput, Unavailable, missing_extra

try:
    import psycopg as psycopg
    from psycopg.conninfo import conninfo_to_dict

    from watchfloor.team.connection import Connection as Connection
except ImportError:
    raise missing_extra("a team database", "team") from None

CHANNEL = "watchfloor"
"""A machine that has changed its row sends its name here, with NOTIFY."""
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
"""In order. One that has been released never changes."""
FIRST_FORMAT = 1
"""It has no table `work`, and no speed, searches or recorded cost in `usage`."""
NOT_MIGRATED = (
    "The team database is still in format 1, which holds no files, commits, pull requests, time or recorded cost."
    " Push once as the role that owns its schema."
)
FORMAT_WITH_HOSTS = 3
"""From here on, a machine's row tells which host has pushed it."""
_ONLY_ADD = (2, 3)
"""The migrations after which an earlier release works as it did."""
_MIGRATION_SECONDS = 3600
_MIGRATION_LOCK = int.from_bytes(b"watchf")
# Without these, a laptop that has changed networks would wait a quarter of an hour on its dead connection.
_DEFAULTS = {"connect_timeout": 3, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20_000}
_WRONG_URL = "the team URL must look like postgresql://USER:PASSWORD@HOST/DATABASE, with marks percent-encoded"
_UNSTORABLE = re.compile(r"[\0\ud800-\udfff]")


class NewerSchema(Unavailable):
    """A later release has migrated the database. Trying again will not help."""


class Address:
    """Where the team database is. Raises BadInput for a URL that is not PostgreSQL's."""

    def __init__(self, url: str) -> None:
        self._settings: dict[str, Any] = _DEFAULTS | _parse_url(url)

    def connect(self) -> Connection:
        """Use its tables within `in_schema`."""
        return Connection.connect(**self._settings, autocommit=True, client_encoding="utf8", prepare_threshold=None)

    def explain(self, error: Exception) -> str:
        """One line for a person."""
        reason, _, _ = str(error).strip().partition("\n")
        if password := self._settings.get("password"):
            reason = reason.replace(password, "***")
        if isinstance(error, Unavailable):
            return reason
        return f"The team database cannot be used: {reason}"


def _parse_url(url: str) -> dict[str, Any]:
    if not url.startswith(("postgres://", "postgresql://")):
        raise BadInput(_WRONG_URL)
    try:
        settings = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        raise BadInput(_WRONG_URL) from None
    # In `postgresql://me:se/cr@t@db/agents`, pieces of the password are taken for the port and the database, and an
    # error would then print them.
    stray_at_sign = "@" in str(settings.get("host")) or "@" in str(settings.get("dbname"))
    ports = str(settings.get("port", 0))
    if stray_at_sign or not ports.replace(",", "").isdigit():
        raise BadInput(_WRONG_URL)
    return settings


def shared_name_warning(machine: str) -> str:
    return (
        f"More than one host has pushed as {machine}, and each replaces the other's cards."
        " If both are in use, give each a --machine name of its own."
    )


def can_be_stored(*texts: str | None) -> bool:
    """PostgreSQL's text holds no NUL and no lone surrogate. It refuses a query with one, and no row could match."""
    return not any(text and _UNSTORABLE.search(text) for text in texts)


def schema_version(connection: Connection) -> int:
    """The latest format that both the database and this release have, or 0 for an empty database.

    Raises NewerSchema if a later release has made a change that shuts this one out.
    """
    query = "SELECT 1 FROM pg_tables WHERE schemaname = 'watchfloor' AND tablename = 'migrations'"
    if not connection.execute(query).fetchone():
        return 0
    # By way of JSON, since format 1 has no such column.
    query = """
        SELECT coalesce(max(version), 0), coalesce(max((to_jsonb(applied) ->> 'format')::integer), 0)
        FROM watchfloor.migrations applied
    """
    ((needed, added),) = connection.execute(query)
    if needed > len(MIGRATIONS):
        raise NewerSchema(
            f"The team database has schema version {needed}, and this watchfloor knows only up to {len(MIGRATIONS)}:"
            " upgrade watchfloor."
        )
    return min(int(max(needed, added)), len(MIGRATIONS))


def migrate(connection: Connection) -> int:
    """Apply the migrations that are missing, and give the format. Any number of machines may do this at once.

    Only the schema's owner can change it. For any other role it stays as it is.
    """
    with connection.in_schema():
        found = schema_version(connection)
        if found == len(MIGRATIONS) or (found and not _owns_schema(connection)):
            return found
    with connection.within(_MIGRATION_SECONDS), connection.in_schema():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (_MIGRATION_LOCK,))
        applied = schema_version(connection)  # Another machine may have held the lock first.
        if applied == 0:
            _create_schema(connection)
        for number, path in enumerate(MIGRATIONS[applied:], start=applied + 1):
            connection.execute(path.read_bytes())
            if number in _ONLY_ADD:
                connection.execute("UPDATE migrations SET format = %s", (number,))
            else:
                connection.execute("INSERT INTO migrations (version) VALUES (%s)", (number,))
    return len(MIGRATIONS)


def _owns_schema(connection: Connection) -> bool:
    query = "SELECT 1 FROM pg_class WHERE oid = 'migrations'::regclass AND pg_has_role(relowner, 'USAGE')"
    return connection.execute(query).fetchone() is not None


def _create_schema(connection: Connection) -> None:
    # An administrator may have made the schema for a role that cannot, and IF NOT EXISTS would still be refused.
    if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'watchfloor'").fetchone():
        connection.execute("CREATE SCHEMA watchfloor")
    connection.execute("CREATE TABLE migrations (version integer PRIMARY KEY, at timestamptz DEFAULT now())")
