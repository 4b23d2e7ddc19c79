"""Giving a new index file its tables."""

import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from watchfloor.index.store.sql import exists, fetch_value
from watchfloor.index.version import VERSION

_PAGE_BYTES = 16384
_WAL_ATTEMPTS = 100
_WAL_PAUSE_SECONDS = 0.02


def prepare(connection: Connection) -> None:
    """Create the tables unless they are there. Any number of processes may do so at once.

    If the file is of another version, the connection is closed and `sqlite3.DatabaseError` is raised.
    """
    if _is_current(connection):
        return
    connection.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
    _use_write_ahead_log(connection)
    connection.execute("BEGIN IMMEDIATE")
    # Another process may have created the tables while this one waited for the lock.
    if not _is_current(connection):
        _create_tables(connection)
    connection.execute("COMMIT")


def _is_current(connection: Connection) -> bool:
    version: int = fetch_value(connection, "PRAGMA user_version")
    return version == VERSION


def _use_write_ahead_log(connection: Connection) -> None:
    # Unlike other statements, this one does not wait for a process that is creating the file too.
    for _ in range(_WAL_ATTEMPTS):
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            time.sleep(_WAL_PAUSE_SECONDS)


def _create_tables(connection: Connection) -> None:
    if exists(connection, "SELECT 1 FROM sqlite_master"):
        connection.close()
        raise sqlite3.DatabaseError("it was made by another version")
    # One at a time, because `executescript` would first commit, and so give up the lock.
    for statement in _statements():
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {VERSION}")


def _statements() -> Iterator[str]:
    statement = ""
    for line in Path(__file__).with_name("schema.sql").read_text("utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
