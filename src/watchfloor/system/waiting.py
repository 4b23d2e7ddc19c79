"""Waiting for a lock, and giving up on a wait. Windows has neither, and goes on without.

The hook and the status line use this, so it imports next to nothing.
"""

import os
import sys
from collections.abc import Callable


def set_alarm(seconds: int, ring: Callable[..., object] | None = None) -> None:
    """Call `ring` in the main thread after so long, even while that waits for a pipe. 0 seconds cancels it."""
    if sys.platform != "win32":
        # Python has loaded this already. Its wrapper `signal` builds enums, which takes milliseconds.
        import _signal  # type: ignore[import-not-found]

        if ring:
            _signal.signal(_signal.SIGALRM, ring)
        _signal.alarm(seconds)


def with_folder_locked(folder: str, action: Callable[[], None]) -> None:
    """Run `action` while no other process runs one for the same folder."""
    if sys.platform == "win32":
        action()
    else:
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            action()
        finally:
            os.close(descriptor)
