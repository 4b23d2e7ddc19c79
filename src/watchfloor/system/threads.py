"""How much processor time a thread has used, as seen from another."""

import threading
import time
from collections.abc import Callable


def processor_clock() -> Callable[[], float]:
    """A clock of the calling thread's processor time, in seconds. It stands still except on Linux."""
    if not hasattr(time, "pthread_getcpuclockid"):
        return float
    clock = time.pthread_getcpuclockid(threading.get_ident())

    def seconds() -> float:
        try:
            return time.clock_gettime(clock)
        except OSError:
            return 0  # The thread has ended.

    return seconds
