"""Starting and ending programs, and their priority.

psutil takes long to import, so it is imported only where it is used.
"""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import subprocess

_BACKGROUND_NICENESS = 5

SERVICE_MANAGER = {"darwin": "launchd", "win32": "windows"}.get(sys.platform, "systemd")
"""What starts a user's programs at login."""


def lower_priority() -> None:
    """Let other processes have the processor before this one. On Windows it does nothing."""
    if sys.platform != "win32":
        os.nice(_BACKGROUND_NICENESS)


def start_apart(words: Sequence[str]) -> "subprocess.Popen[bytes]":
    """Start a program with no terminal or window, so that `end_process_tree` can end it with all that it starts.

    Its standard input and error are pipes, and its output is dropped.
    """
    import subprocess

    return subprocess.Popen(
        words,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def end_process_tree(process: "subprocess.Popen[bytes]") -> None:
    """Kill a program from `start_apart`, and what it has started. On Windows, that of an ended program is not found."""
    import psutil

    descendants = []
    # The id of one that has been waited for may be another's by now.
    if process.poll() is None:
        with suppress(psutil.Error):
            descendants = psutil.Process(process.pid).children(recursive=True)
    # The group holds those whose parent has gone. The descendants include those that left it, as `timeout` does.
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
    process.kill()
    process.wait()
