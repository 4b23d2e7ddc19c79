"""The connection on which a console asks the team database, and what it does while that is down."""

import threading
from collections.abc import Callable
from typing import TypeVar

from watchfloor.model.errors import Unavailable
from watchfloor.team.database import Address, Connection, psycopg, schema_version

Answer = TypeVar("Answer")
FAILURES = (psycopg.Error, Unavailable)


class Link:
    """One read-only connection, opened when it is first needed and shared by all threads."""

    def __init__(self, url: str) -> None:
        self.address = Address(url)
        self.error: str | None = None
        """Why the database cannot be used, while that is so."""
        self.watched = False
        """A background thread keeps trying the database, and clears `error` when it is back."""
        self._connection: Connection | None = None
        self._lock = threading.Lock()

    def ask(self, question: Callable[[Connection], Answer], otherwise: Answer) -> Answer:
        """The answer, or `otherwise` if nobody has pushed yet or the database fails. A failure is kept in `error`."""
        if self.watched and self.error:
            return otherwise  # Else every page would wait for its own connection to time out.
        with self._lock:
            # A connection from before a restart of the server fails once, and a new one then works.
            attempts = 1 if self._connection is None else 2
            for _ in range(attempts):
                try:
                    connection = self._connected()
                    answer = question(connection) if schema_version(connection) else otherwise
                except FAILURES as error:
                    failure = self.address.explain(error)
                    self.close()
                else:
                    self.error = None
                    return answer
            self.error = failure
            return otherwise

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _connected(self) -> Connection:
        if self._connection is not None:
            return self._connection
        connection = self._connection = self.address.connect()
        connection.execute("SET default_transaction_read_only = on; SET statement_timeout = '20s'")
        return connection
