"""Which file in the cache folder is the index.

It is `index.sqlite`, and a rebuild deletes that. But Windows does not let a file be deleted while any process has it
open, as `serve` does. Then the new index is `index-2.sqlite`, and so on. The highest number counts.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

_FIRST = "index.sqlite"
_NAME = re.compile(r"index(?:-\d{1,9})?\.sqlite")


def current(folder: Path) -> Path:
    """The file to open, which need not exist yet."""
    return max(_files(folder), key=_number, default=folder / _FIRST)


def start_again(path: Path) -> None:
    """Make the next opening find an empty index in place of this one. Close this process's connections first."""
    try:
        _delete(path)
    except PermissionError:
        path.with_name(f"index-{_number(path) + 1}.sqlite").touch(0o600)
    else:
        create(path)  # Or an older file that is still held would count again.


def create(path: Path) -> None:
    """Make the file, for this user alone, unless it exists."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Closing any descriptor of a file drops all of this process's locks on it, so only a new file is touched.
    if not path.exists():
        path.touch(0o600)


def delete_older(path: Path) -> None:
    """Clear away the files that this one has replaced, as far as they have been let go."""
    for other in _files(path.parent):
        if _number(other) < _number(path):
            with suppress(OSError):
                _delete(other)


def _files(folder: Path) -> list[Path]:
    try:
        return [folder / name for name in os.listdir(folder) if _NAME.fullmatch(name)]
    except OSError:
        return []


def _number(path: Path) -> int:
    _, _, number = path.stem.partition("-")
    return int(number or 1)


def _delete(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
