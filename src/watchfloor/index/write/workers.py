"""Worker processes for a large backlog. Each writes to the index itself, and ends when its input closes."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from watchfloor.index.store.database import Database

COUNT = min(4, os.cpu_count() or 1)
"""Only one can write at a time, so more would mostly wait."""
_PATIENCE = 8.0
_SIGN_EVERY = 0.2
Task = tuple[Callable[..., None], tuple[Any, ...]]
"""A module-level function, and its arguments between the database and the progress callback."""


class Stopped(BaseException):
    """The console is closing. It passes through the handlers that keep one failure to one source."""


class Workers:
    """Shared by all sources, so that together they use no more than `COUNT` processes."""

    def __init__(self) -> None:
        self._slots = threading.Semaphore(COUNT)
        self._lock = threading.Lock()
        self._all: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []
        self._users = 0
        self._heard_at = 0.0
        self._closed = False

    def run(self, folder: Path, tasks: Iterable[Task], progress: Callable[[], None]) -> None:
        """Try the tasks, in order. The caller does whatever is left undone, and so meets any error itself."""
        queue = deque(tasks)
        with self._lock:
            self._users += 1
        threads = [
            threading.Thread(target=self._feed, args=(folder, queue, progress), daemon=True) for _ in range(COUNT)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        with self._lock:
            self._users -= 1
            if not self._users:
                self._end()

    def _feed(self, folder: Path, queue: deque[Task], progress: Callable[[], None]) -> None:
        with suppress(Exception, Stopped):
            while not self._closed:
                while not self._slots.acquire(timeout=0.5):
                    if not queue or time.monotonic() - self._heard_at > _PATIENCE:
                        return  # The workers hang on another source.
                    progress()
                try:
                    self._do(pickle.dumps((folder, *queue.popleft())), progress)
                finally:
                    self._slots.release()
                time.sleep(0.001)  # Lets another source have its turn.

    def _do(self, message: bytes, progress: Callable[[], None]) -> None:
        self._heard_at, process = time.monotonic(), self._take()
        assert process.stdin and process.stdout
        process.stdin.write(message)
        process.stdin.flush()
        while (sign := process.stdout.read(1)) == b".":
            self._heard_at = time.monotonic()
            progress()
        if not sign:
            raise ChildProcessError
        self._idle.append(process)
        progress()

    def _take(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._idle:
                return self._idle.pop()
            # -P keeps the working folder, which may be someone else's repository, off the import path.
            command = [sys.executable, "-P", "-m", __name__]
            self._all.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            return self._all[-1]

    def _end(self) -> None:
        for process in self._all:
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()
        self._all, self._idle = [], []

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._end()


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        os.nice(5)  # The server and the agents come first.
    gc.disable()  # Indexing makes almost no cycles, so they are looked for once after each task.
    signs, sys.stdout = sys.stdout.fileno(), sys.stderr
    database, said_at = None, 0.0

    def say(sign: bytes = b".") -> None:
        nonlocal said_at
        # Each sign wakes the parent, which adds up over thousands of small files.
        if sign == b"." and time.monotonic() - said_at < _SIGN_EVERY:
            return
        said_at = time.monotonic()
        try:
            os.write(signs, sign)
        except OSError:
            os._exit(0)  # The parent is gone.

    with suppress(Exception):
        while True:
            folder, function, arguments = pickle.load(sys.stdin.buffer)
            database = database or Database(folder, worker=True)
            function(database, *arguments, say)
            say(b"\n")
            gc.collect(0)


if __name__ == "__main__":
    _serve()
