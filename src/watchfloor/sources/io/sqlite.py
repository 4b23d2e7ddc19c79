"""Reading an agent's own SQLite database, which it may be writing and which may hold its logins."""

import os
import sqlite3
import stat
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager

from watchfloor.model.errors import Unavailable
from watchfloor.sources.io.lines import MAX_LINE
from watchfloor.system.paths import sqlite_uri

_LOCK_WAIT_SECONDS = 1


@contextmanager
def read_only_database(path: str, tables: Collection[str]) -> Iterator[sqlite3.Connection]:
    """The database as it is at one moment. Only `tables` and the schema can be read, and nothing can be written.

    Raises Unavailable for any error of SQLite's, and OSError if the file is not there.
    """

    def authorise(action: int, table: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ and table != "sqlite_master" and table not in tables:
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK

    # SQLite would wait for ever to open a FIFO.
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise Unavailable(f"{path}: Not a regular file")
    # Never `immutable=1`: the newest rows are in the `-wal` file, which that would ignore.
    read_only = f"{sqlite_uri(path)}?mode=ro"
    try:
        with closing(sqlite3.connect(read_only, timeout=_LOCK_WAIT_SECONDS, uri=True)) as connection:
            connection.text_factory = lambda data: data.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_LINE)
            connection.set_authorizer(authorise)
            connection.execute("BEGIN")
            yield connection
    except sqlite3.Error as error:
        # SQLite says "no such table: session", or "no such column".
        problem = "has a schema that is not known" if str(error).startswith("no such") else "cannot be read"
        raise Unavailable(f"{path} {problem}: {error}") from error
