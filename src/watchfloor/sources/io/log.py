"""The tail of the one log that the user declared, and never of a file outside the app root."""

import os
import stat
from pathlib import Path, PurePath

from watchfloor.model.answers import Log
from watchfloor.system.files import normal_path, open_within

MAX_BYTES = 1 << 20
MAX_LINES = 200
_BLANK = " \t\n\r\0\v"


class _Outside(Exception):
    """The path leads out of the app root."""


def read_log(setting: str | None, app_root: Path | None) -> Log:
    """The last lines of the log at `setting`, which may be relative to the app root.

    It raises nothing: `Log.error` says if the file is missing, unreadable, or outside the root.
    """
    declared = (setting or "").strip(_BLANK)
    if not declared:
        return Log()
    if app_root is None:
        return Log(declared=True, path=declared, error="outside" if os.path.isabs(declared) else "missing")

    root = normal_path(str(app_root))
    path = normal_path(os.path.join(root, declared))
    real_root = os.path.realpath(root)
    log = Log(declared=True, path=path, root=root)
    try:
        real_path = _resolve(PurePath(path), root, real_root)
    except _Outside:
        log.error = "outside"
    except PermissionError:
        log.error = "unreadable"
    except (OSError, ValueError):  # A NUL in the path is a ValueError.
        log.error = "missing"
    else:
        _fill(log, real_root, real_path)
    return log


def _resolve(path: PurePath, root: str, real_root: str) -> PurePath:
    """`path` with its links followed. It must lie in the root both before and after."""
    # Checking first keeps the error from telling which files exist elsewhere.
    if not path.is_relative_to(root) and not path.is_relative_to(real_root):
        raise _Outside
    real_path = PurePath(os.path.realpath(path, strict=True))
    if not real_path.is_relative_to(real_root):
        raise _Outside
    return real_path


def _fill(log: Log, real_root: str, real_path: PurePath) -> None:
    try:
        data, size = _tail(real_root, real_path)
    except OSError:
        log.error = "unreadable"
        return
    text = data.rstrip(b"\n").decode(errors="replace")
    if not text:
        return
    lines = text.split("\n")
    log.lines = lines[-MAX_LINES:]
    log.truncated = len(lines) > MAX_LINES or size > MAX_BYTES


def _tail(real_root: str, real_path: PurePath) -> tuple[bytes, int]:
    """The file's last bytes, and its whole size."""
    _require_regular(os.lstat(real_path))  # Opening a device can have an effect of its own.
    descriptor = open_within(real_root, real_path)
    try:
        found = os.fstat(descriptor)
        _require_regular(found)  # It may have been swapped since the first check.
        os.lseek(descriptor, max(0, found.st_size - MAX_BYTES), os.SEEK_SET)
        return os.read(descriptor, MAX_BYTES), found.st_size
    finally:
        os.close(descriptor)


def _require_regular(found: os.stat_result) -> None:
    if not stat.S_ISREG(found.st_mode):
        raise OSError("not a regular file")
