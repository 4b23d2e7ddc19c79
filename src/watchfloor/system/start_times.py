"""When a process started, as the clock read then.

A start time is compared with times that an agent wrote into its records. Those stay as they are when the clock is
corrected or the machine wakes from sleep, but the start times that the system reports move.
"""

import os
import time
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

_REMEMBERED_PROCESSES = 4096


def start_time(process: "psutil.Process") -> float:
    """In seconds since the epoch, on any system. `process` must be new, since psutil keeps its first answer.

    On macOS psutil moves every start time by as much as the boot time has moved since it was imported. It moves that
    of this process too, which shows how much to take off.
    """
    first_reading = _first_own_start()
    drift = _own_start() - first_reading
    return process.create_time() - drift


def _own_start() -> float:
    import psutil

    return psutil.Process().create_time()


_first_own_start = cache(_own_start)


@lru_cache(maxsize=_REMEMBERED_PROCESSES)
def start_time_of_ticks(pid: int, ticks: str) -> float:
    """In seconds since the epoch, for a process that Linux says started so many clock ticks after boot.

    Under WSL the boot time moves on by the length of every sleep. So it is read anew for a new process, and a process
    that is known keeps its first answer. That is what `pid` is for.
    """
    booted_at = time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)
    return booted_at + int(ticks) / os.sysconf("SC_CLK_TCK")
