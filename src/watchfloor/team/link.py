"""The connection on which a console asks the team database, and what it does while that is down."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from watchfloor.model.errors import Unavailable
from watchfloor.team.connection import NoAnswer
from watchfloor.team.database import Address, Connection, psycopg, schema_version

Answer = TypeVar("Answer")
QUERY_SECONDS = 20.0
_REST_SECONDS = 5.0
FAILURES = (psycopg.Error, Unavailable)


class Link:
    """One connection for reading, opened when it is first needed and shared by all threads."""

    def __init__(self, url: str) -> None:
        self.address = Address(url)
        self.error: str | None = None
        """Why the database cannot be used, while that is so."""
        self.watched = False
        """A background thread keeps trying the database, and clears `error` when it is back."""
        self._connection: Connection | None = None
        self._silent_until = 0.0
        self._lock = threading.Lock()

    def ask(self, question: Callable[[Connection], Answer], otherwise: Answer) -> Answer:
        """The answer, or `otherwise` if nobody has pushed yet or the database fails. A failure is kept in `error`."""
        if self._is_down():
            return otherwise
        with self._lock:
            if self._is_down():
                return otherwise  # It has failed while this thread waited for its turn.
            # A connection from before a restart of the server fails once, and a new one then works.
            attempts = 1 if self._connection is None else 2
            for _ in range(attempts):
                try:
                    answer = read(self._connected(), question, otherwise)
                except FAILURES as error:
                    failure = self.address.explain(error)
                    self.close()
                    if isinstance(error, NoAnswer | psycopg.errors.ConnectionTimeout):
                        self._silent_until = time.monotonic() + _REST_SECONDS
                        break
                else:
                    self.error = None
                    return answer
            self.error = failure
            return otherwise

    def _is_down(self) -> bool:
        """If so, nothing is asked. Each part of a page or a command would wait for its own call to time out."""
        return self.error is not None and (self.watched or time.monotonic() < self._silent_until)

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def _connected(self) -> Connection:
        if self._connection is None:
            self._connection = self.address.connect()
        return self._connection


def read(connection: Connection, question: Callable[[Connection], Answer], otherwise: Answer) -> Answer:
    """The answer from one read-only transaction, or `otherwise` if nobody has pushed yet."""
    with connection.within(QUERY_SECONDS), connection.in_schema(read_only=True):
        return question(connection) if schema_version(connection) else otherwise
