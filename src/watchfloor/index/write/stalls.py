"""Telling work that hangs, as on a network drive that has gone away, from work that is slow or was suspended."""

import time

from watchfloor.system.threads import processor_clock

_LONGEST_LOOK = 3.0
"""Seconds. Whoever waits looks more often than this, so a longer gap means that the whole process stood still."""
_SIGN_OF_WORK = 0.1
"""Seconds of processor time. A thread that only wakes to try again uses less."""
_BUSY_PATIENCE = 30
"""A thread that computes gets so many times as long for one step. Beyond that it is taken to be in a loop."""


class Effort:
    """One thread's work on a source. That thread makes it and calls `advance`, and any other asks `is_stalled`."""

    def __init__(self) -> None:
        self._processor_time = processor_clock()
        self.advance()

    def advance(self) -> None:
        """Note that a step is done."""
        self._looked_at = time.monotonic()
        self._step_seconds = 0.0
        self._idle_seconds = 0.0
        self._used = self._processor_time()

    def is_stalled(self, patience: float) -> bool:
        """Whether it has neither finished a step nor computed for `patience` seconds in which this process ran."""
        now = time.monotonic()
        passed = min(now - self._looked_at, _LONGEST_LOOK)
        self._looked_at = now
        self._step_seconds += passed
        self._idle_seconds += passed

        used = self._processor_time()
        if used > self._used + _SIGN_OF_WORK:
            self._used = used
            self._idle_seconds = 0
        return self._idle_seconds > patience or self._step_seconds > patience * _BUSY_PATIENCE
