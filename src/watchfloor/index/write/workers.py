"""Worker processes for a large backlog. Each writes to the index itself, and ends when its input closes.

A worker is this module run as a program. It reads pickled tasks from its standard input, and answers with single
bytes: now and then one that says it is still at work, and one when the task is done.
"""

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

from watchfloor.index.store.database import Database
from watchfloor.system.programs import lower_priority

Progress = Callable[[], None]
"""Called after each step of long work, as a sign that it is not hung. It may raise to end the work."""
Task = Callable[[Database, Progress], None]
"""It must pickle, as a `functools.partial` of a module-level function does."""

_MAX_WORKERS = min(4, os.cpu_count() or 1)
"""Only one can write at a time, so more would mostly wait."""
_HUNG_AFTER_SECONDS = 8.0
_SLOT_POLL_SECONDS = 0.5
_GIVE_WAY_SECONDS = 0.001
_SIGN_EVERY_SECONDS = 0.2
_AT_WORK = b"."
_DONE = b"\n"


class Stopped(BaseException):
    """The console is closing. It passes through the handlers that keep one failure to one source."""


class Workers:
    """A pool that all sources share, so that together they use no more than a few processes.

    The processes start when there is a task for them, and end as soon as no source has any.
    """

    def __init__(self) -> None:
        self._slots = threading.Semaphore(_MAX_WORKERS)
        self._lock = threading.Lock()
        self._started: list[subprocess.Popen[bytes]] = []
        self._idle: list[subprocess.Popen[bytes]] = []
        self._callers = 0
        self._heard_at = 0.0
        self._closed = False

    def run(self, folder: Path, tasks: Iterable[Task], progress: Progress) -> None:
        """Try the tasks, in order, on the index in this folder, and return when no more will be done.

        No failure is reported. The caller does whatever is left undone, and so meets any error itself.
        """
        queue = deque(tasks)
        with self._lock:
            self._callers += 1
        threads = [
            threading.Thread(target=self._hand_out, args=(folder, queue, progress), daemon=True)
            for _ in range(_MAX_WORKERS)
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._end_processes()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._end_processes()

    def _hand_out(self, folder: Path, queue: deque[Task], progress: Progress) -> None:
        """Keep one worker busy. The first error ends this, be it only the IndexError of an empty queue."""
        with suppress(Exception, Stopped):
            while not self._closed and self._wait_for_slot(queue, progress):
                try:
                    self._run_task(folder, queue.popleft(), progress)
                finally:
                    self._slots.release()
                time.sleep(_GIVE_WAY_SECONDS)  # Another source may be waiting for the slot.

    def _wait_for_slot(self, queue: deque[Task], progress: Progress) -> bool:
        """False if no task is left, or if the workers hang on another source."""
        while not self._slots.acquire(timeout=_SLOT_POLL_SECONDS):
            silent_seconds = time.monotonic() - self._heard_at
            if not queue or silent_seconds > _HUNG_AFTER_SECONDS:
                return False
            progress()
        return True

    def _run_task(self, folder: Path, task: Task, progress: Progress) -> None:
        message = pickle.dumps((folder, task))
        self._heard_at = time.monotonic()
        process = self._take_process()
        assert process.stdin and process.stdout
        process.stdin.write(message)
        process.stdin.flush()
        while (sign := process.stdout.read(1)) == _AT_WORK:
            self._heard_at = time.monotonic()
            progress()
        if not sign:
            raise ChildProcessError("the worker has ended")
        self._idle.append(process)
        progress()

    def _take_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._idle:
                return self._idle.pop()
            # -P keeps the working folder, which may be someone else's repository, off the import path.
            command = [sys.executable, "-P", "-m", __name__]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self._started.append(process)
            return process

    def _end_processes(self) -> None:
        for process in self._started:
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()
        self._started = []
        self._idle = []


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
