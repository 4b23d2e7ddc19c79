"""Connecting to the team database, and its versioned schema. No message from here holds a password."""

from pathlib import Path
from typing import Any

from watchfloor.model.errors import BadInput, Unavailable

try:
    import psycopg as psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise BadInput("a team database needs the extra `team`: in the clone, run pip install '.[team]'") from None

CHANNEL = "watchfloor"
MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
"""In order. One that has been released never changes."""
_LOCK = 0x7761_7463_6866
_DEFAULTS = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20_000}
Connection = psycopg.Connection[tuple[Any, ...]]


class Address:
    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url) if url.startswith(("postgres://", "postgresql://")) else None
        except (psycopg.Error, ValueError):
            parts = None
        # With an unescaped `@` or `/` in it, a part of the password would be taken for the host, and be printed.
        if (
            parts is None
            or "@" in f"{parts.get('host')}{parts.get('dbname')}"
            or not str(parts.get("port", 0)).replace(",", "").isdigit()
        ):
            raise BadInput(
                "the team URL must look like postgresql://USER:PASSWORD@HOST/DATABASE, with marks percent-encoded"
            )
        self._parts: dict[str, Any] = _DEFAULTS | parts

    def connect(self) -> Connection:
        connection = psycopg.connect(**self._parts, autocommit=True, client_encoding="utf8", prepare_threshold=None)
        connection.execute("SET search_path = watchfloor; SET jit = off")
        return connection

    def explain(self, error: Exception) -> str:
        reason = str(error).strip().partition("\n")[0]
        if password := self._parts.get("password"):
            reason = reason.replace(password, "***")
        return reason if isinstance(error, Unavailable) else f"The team database cannot be used: {reason}"


def version(connection: Connection) -> int:
    """0 for an empty database. Raises if the schema is newer than this release."""
    query = "SELECT 1 FROM pg_tables WHERE schemaname = 'watchfloor' AND tablename = 'migrations'"
    if not connection.execute(query).fetchone():
        return 0
    (found,) = connection.execute("SELECT coalesce(max(version), 0) FROM watchfloor.migrations").fetchone() or (0,)
    if found > len(MIGRATIONS):
        raise NewerSchema(
            f"The team database has schema version {found}, and this watchfloor knows only up to {len(MIGRATIONS)}:"
            " upgrade watchfloor."
        )
    return int(found)


class NewerSchema(Unavailable):
    """Trying again will not help."""


def migrate(connection: Connection) -> None:
    if version(connection) == len(MIGRATIONS):
        return
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (_LOCK,))
        if not (found := version(connection)):
            if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'watchfloor'").fetchone():
                connection.execute("CREATE SCHEMA watchfloor")
            connection.execute("CREATE TABLE migrations (version integer PRIMARY KEY, at timestamptz DEFAULT now())")
        for number, path in enumerate(MIGRATIONS[found:], found + 1):
            connection.execute(path.read_bytes())
            connection.execute("INSERT INTO migrations VALUES (%s)", (number,))
