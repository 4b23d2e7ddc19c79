"""A pool of worker processes for a large backlog. Each writes to the index itself."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from watchfloor.index.store.database import Database

if TYPE_CHECKING:
    from watchfloor.index.write.worker_process import WorkerProcess

Progress = Callable[[], None]
"""Called after each step of long work, as a sign that it is not hung. It may raise to end the work."""
Task = Callable[[Database, Progress], object]
"""It must pickle, as a `functools.partial` of a module-level function does."""

_MAX_WORKERS = min(4, os.cpu_count() or 1)
"""Only one can write at a time, so more would mostly wait."""
_HUNG_AFTER_SECONDS = 8.0
_SLOT_POLL_SECONDS = 0.5
_GIVE_WAY_SECONDS = 0.001


class Stopped(BaseException):
    """The console is closing. It passes through the handlers that keep one failure to one source."""


class Workers:
    """A pool that all sources share, so that together they use no more than a few processes.

    The processes start when there is a task for them, and end as soon as no source has any.
    """

    def __init__(self) -> None:
        self._slots = threading.Semaphore(_MAX_WORKERS)
        self._lock = threading.Lock()
        self._started: list[WorkerProcess] = []
        self._idle: list[WorkerProcess] = []
        self._callers = 0
        self._heard_at = 0.0
        self._closed = False

    @property
    def busy(self) -> bool:
        return self._callers > 0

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
        self._heard_at = time.monotonic()
        process = self._take_process()
        for _ in process.run(folder, task):
            self._heard_at = time.monotonic()
            progress()
        self._idle.append(process)
        progress()

    def _take_process(self) -> "WorkerProcess":
        from watchfloor.index.write.worker_process import WorkerProcess  # Few commands have a backlog.

        with self._lock:
            if self._idle:
                return self._idle.pop()
            process = WorkerProcess()
            self._started.append(process)
            return process

    def _end_processes(self) -> None:
        for process in self._started:
            process.end()
        self._started = []
        self._idle = []
