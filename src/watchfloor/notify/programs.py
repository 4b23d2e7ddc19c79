"""Running a program that may hang, flood its output or start others, and that must hold nothing up."""

import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from watchfloor.system.programs import end_process_tree, start_apart

_KEPT_BYTES = 16_384
_POLL_SECONDS = 0.05
_LAST_WORDS_SECONDS = 1.0
"""How long to wait for the rest of a failed program's output. Something that it started may hold the pipe open."""


class Ending(NamedTuple):
    """How a program's run ended."""

    status: int | None
    """Its exit status, or None if it had to be ended."""
    last_line: str
    """Of its standard error, if it failed."""


def run_program(words: Sequence[str], given: bytes, timeout: float, cancel: threading.Event) -> Ending:
    """Run a program, without a shell and with `given` on its standard input. Raises OSError if it cannot start.

    It is ended after `timeout` seconds, or once `cancel` is set. Unless it succeeds, so is all that it has started.
    """
    process = start_apart(words)
    complaints = bytearray()
    reader = threading.Thread(target=_keep_tail, args=(process.stderr, complaints), daemon=True)
    reader.start()
    threading.Thread(target=_feed, args=(process.stdin, given), daemon=True).start()

    status = _wait(process, timeout, cancel)
    if status == 0:
        return Ending(0, "")
    end_process_tree(process)
    reader.join(_LAST_WORDS_SECONDS)
    lines = bytes(complaints).decode(errors="replace").strip().splitlines()
    return Ending(status, lines[-1] if lines else "")


def _wait(process: "subprocess.Popen[bytes]", timeout: float, cancel: threading.Event) -> int | None:
    deadline = time.monotonic() + timeout
    while process.poll() is None and time.monotonic() < deadline:
        if cancel.wait(_POLL_SECONDS):
            break
    return process.poll()


def _feed(pipe: IO[bytes], given: bytes) -> None:
    # A program that only rings a bell never reads its input.
    with suppress(OSError), pipe:
        pipe.write(given)


def _keep_tail(pipe: IO[bytes], tail: bytearray) -> None:
    with pipe:
        while piece := pipe.readline(_KEPT_BYTES):
            tail += piece
            del tail[:-_KEPT_BYTES]
