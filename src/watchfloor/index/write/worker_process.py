"""One worker, as its parent sees it and from inside.

A worker is this module run as a program. It reads pickled tasks from its standard input, and answers with single
bytes: now and then one that says it is still at work, and one when the task is done. It ends when its input closes.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from watchfloor.index.store.database import Database
from watchfloor.index.write.workers import Task
from watchfloor.system.programs import lower_priority

_SIGN_EVERY_SECONDS = 0.2
_AT_WORK = b"."
_DONE = b"\n"


class WorkerProcess:
    def __init__(self) -> None:
        # -P keeps the working folder, which may be someone else's repository, off the import path.
        command = [sys.executable, "-P", "-m", __name__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def run(self, folder: Path, task: Task) -> Iterator[None]:
        """Have the task done on the index in this folder. It yields at each sign that the worker is at work."""
        process = self._process
        assert process.stdin and process.stdout
        process.stdin.write(pickle.dumps((folder, task)))
        process.stdin.flush()
        while (sign := process.stdout.read(1)) == _AT_WORK:
            yield
        if not sign:
            raise ChildProcessError("the worker has ended")

    def end(self) -> None:
        self._process.kill()
        with suppress(OSError, ValueError):
            self._process.communicate()


class _Parent:
    """The process that gives the tasks, as a worker sees it."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._told_at = 0.0

    def tell_at_work(self) -> None:
        # Each sign wakes the parent, which adds up over thousands of small files.
        if time.monotonic() - self._told_at >= _SIGN_EVERY_SECONDS:
            self.tell(_AT_WORK)

    def tell(self, sign: bytes) -> None:
        self._told_at = time.monotonic()
        try:
            os.write(self._descriptor, sign)
        except OSError:
            os._exit(0)  # The parent is gone.


def _serve() -> None:
    """Do tasks until the input closes or one of them fails."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the parent too, which then ends its workers.
    lower_priority()  # The server and the agents come first.
    gc.disable()  # Indexing makes almost no cycles, so they are looked for once after each task.
    parent = _Parent(sys.stdout.fileno())
    sys.stdout = sys.stderr  # What a plug-in prints must not pass for a sign.

    database = None
    with suppress(Exception):
        while True:
            folder, task = pickle.load(sys.stdin.buffer)
            if database is None:
                database = Database(folder, worker=True)
            task(database, parent.tell_at_work)
            parent.tell(_DONE)
            gc.collect(0)


if __name__ == "__main__":
    _serve()
