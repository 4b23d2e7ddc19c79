"""A connection that never waits for ever, and that leaves nothing behind in a pool such as PgBouncer's."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg

WRITE_SECONDS = 120.0
"""The most that one call may take, unless `within` says otherwise. A first push may have to wait for a migration."""
PING_SECONDS = 3.0
"""For a call that asks nothing of the tables."""


class NoAnswer(psycopg.OperationalError):
    """The server has taken the call and gives no answer, as when it is suspended. Its connection is closed."""


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """`statement_timeout` is kept by the server, and TCP's timeouts by its kernel. Neither helps if only it hangs."""

    _patience = WRITE_SECONDS

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Give each call in the block so long."""
        before, self._patience = self._patience, seconds
        try:
            yield
        finally:
            self._patience = before

    @contextmanager
    def in_schema(self, *, read_only: bool = False) -> Iterator[None]:
        """A transaction in which tables go by their short names.

        In a pool, the next transaction may be another client's. So each setting lasts only for this one.
        """
        access = "READ ONLY" if read_only else "READ WRITE"
        # On a large table PostgreSQL would compile a list's query first, which does not pay for a page of 50 rows.
        settings = "SET LOCAL search_path = watchfloor; SET LOCAL jit = off"
        timeout = f"SET LOCAL statement_timeout = {int(self._patience * 1000)}"
        with self.within(PING_SECONDS if read_only else self._patience):
            self.execute(f"BEGIN {access}; {settings}; {timeout}".encode())
        try:
            yield
        except psycopg.Error:
            if not self.closed:
                self.execute("ROLLBACK")
            raise
        except BaseException:
            self.close()  # After Ctrl+C it may be in mid-call.
            raise
        self.execute("COMMIT")

    def is_pooled(self) -> bool:
        """A pool makes up the id of the server's process that it gives at the start."""
        ((pid,),) = self.execute("SELECT pg_backend_pid()")
        return bool(pid != self.info.backend_pid)

    def wait(self, gen: Generator[Any, Any, Any], *arguments: Any, **options: Any) -> Any:
        """psycopg makes every call through this, and wakes `gen` ten times a second while there is no answer."""
        try:
            return super().wait(_with_deadline(gen, self._patience), *arguments, **options)
        except NoAnswer:
            self.close()
            raise


def _with_deadline(steps: Generator[Any, Any, Any], seconds: float) -> Generator[Any, Any, Any]:
    deadline = time.monotonic() + seconds
    try:
        awaited = next(steps)
        while True:
            ready = yield awaited
            if not ready and time.monotonic() > deadline:
                raise NoAnswer(f"it has not answered for {seconds:g} s")
            awaited = steps.send(ready)
    except StopIteration as end:
        return end.value
