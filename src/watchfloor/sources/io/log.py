"""The tail of the one log that the user declared, and never of a file outside the app root."""

import os
import stat
from pathlib import Path, PurePath

from watchfloor.model.answers import Log

MAX_BYTES = 1 << 20
MAX_LINES = 200
_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_NOCTTY", "O_BINARY"))


def read_log(setting: str | None, app_root: Path | None) -> Log:
    declared = (setting or "").strip(" \t\n\r\0\v")
    if not declared:
        return Log()
    if app_root is None:
        return Log(True, declared, error="outside" if os.path.isabs(declared) else "missing")
    root = _normal(str(app_root))
    log = Log(True, _normal(os.path.join(root, declared)), root)
    path, real_root = PurePath(log.path or ""), os.path.realpath(root)
    if not (path.is_relative_to(root) or path.is_relative_to(real_root)):
        log.error = "outside"
        return log
    try:
        real = PurePath(os.path.realpath(path, strict=True))
    except (OSError, ValueError) as error:
        log.error = "unreadable" if isinstance(error, PermissionError) else "missing"
        return log
    if not real.is_relative_to(real_root):
        log.error = "outside"
        return log
    try:
        data, size = _tail(real_root, real)
    except OSError:
        log.error = "unreadable"
        return log
    if data := data.rstrip(b"\n"):
        lines = data.decode(errors="replace").split("\n")
        log.lines, log.truncated = lines[-MAX_LINES:], len(lines) > MAX_LINES or size > MAX_BYTES
    return log


def _normal(path: str) -> str:
    normal = os.path.normpath(path)
    return normal[1:] if normal.startswith("//") else normal


def _tail(root: str, real: PurePath) -> tuple[bytes, int]:
    if not stat.S_ISREG(os.lstat(real).st_mode):
        raise OSError("not a regular file")  # Opening a device can have an effect of its own.
    descriptor = _open_within(root, real)
    try:
        found = os.fstat(descriptor)
        if not stat.S_ISREG(found.st_mode):
            raise OSError("not a regular file")
        os.lseek(descriptor, max(0, found.st_size - MAX_BYTES), os.SEEK_SET)
        return os.read(descriptor, MAX_BYTES), found.st_size
    finally:
        os.close(descriptor)


def _open_within(root: str, real: PurePath) -> int:
    """Open step by step without following links, so that one swapped in after the check leads nowhere."""
    if os.open not in os.supports_dir_fd:
        descriptor = os.open(real, _FLAGS)
        if PurePath(os.path.realpath(real)) != real or not os.path.samestat(os.fstat(descriptor), os.lstat(real)):
            os.close(descriptor)
            raise OSError("replaced while it was being opened")
        return descriptor
    descriptor = os.open(root, _FLAGS)
    for name in real.relative_to(root).parts:
        try:
            inner = os.open(name, _FLAGS, dir_fd=descriptor)
        finally:
            os.close(descriptor)
        descriptor = inner
    return descriptor
