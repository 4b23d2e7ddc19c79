"""Small JSON files in the cache folder, by which the status line and a running console tell each other things.

The status line must start fast, so this imports neither msgspec nor `system/processes.py`.
"""

import json
import os
from contextlib import suppress

_MAX_BYTES = 1 << 20


def read_memo(path: str) -> dict[str, object]:
    """The object in the file. It is empty if there is none, or the file holds anything else."""
    # Opening a FIFO would wait for a writer.
    if not os.path.isfile(path):
        return {}
    try:
        with open(path, "rb") as file:
            memo = json.loads(file.read(_MAX_BYTES))
    except (OSError, ValueError, RecursionError):
        return {}
    return memo if isinstance(memo, dict) else {}


def write_memo(path: str, text: str) -> None:
    """Put a file in place at one stroke, for its owner only."""
    temporary = f"{path}.{os.getpid()}"
    try:
        descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
        os.replace(temporary, path)
    finally:
        with suppress(OSError):
            os.unlink(temporary)
