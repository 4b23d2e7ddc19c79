"""Opening files without waiting or following links, their paths, and how many may be open."""

import os
import sys
from contextlib import suppress
from pathlib import PurePath

# Without O_NONBLOCK, opening a FIFO waits for a writer.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0)
_NO_LINK_FLAGS = _READ_FLAGS | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NOCTTY", 0)


def open_without_waiting(path: str | os.PathLike[str]) -> int:
    """A descriptor for reading bytes. It returns at once even if `path` is a FIFO."""
    return _open(path, _READ_FLAGS)


def _open(path: str | os.PathLike[str], flags: int) -> int:
    if sys.platform == "win32":
        from watchfloor.system.windows import open_shared

        return open_shared(path)
    return os.open(path, flags)


def open_within(root: str, real_path: PurePath) -> int:
    """A descriptor for reading `real_path`, which was found to lie below `root` with no link on the way.

    If a link has been put on the way since then, it raises OSError and does not follow it.
    """
    if os.open not in os.supports_dir_fd:
        return _open_and_compare(real_path)
    descriptor = os.open(root, _NO_LINK_FLAGS)
    for name in real_path.relative_to(root).parts:
        try:
            inner = os.open(name, _NO_LINK_FLAGS, dir_fd=descriptor)
        finally:
            os.close(descriptor)
        descriptor = inner
    return descriptor


def _open_and_compare(real_path: PurePath) -> int:
    """Windows cannot open a path one step at a time, so there the check is repeated once the file is open."""
    descriptor = _open(real_path, _NO_LINK_FLAGS)
    has_no_link = PurePath(os.path.realpath(real_path)) == real_path
    if has_no_link and os.path.samestat(os.fstat(descriptor), os.lstat(real_path)):
        return descriptor
    os.close(descriptor)
    raise OSError("replaced while it was being opened")


def normal_path(path: str) -> str:
    """`path` without `.`, `..` and doubled separators. Links are not looked at."""
    normal = os.path.normpath(path)
    # POSIX lets exactly two leading slashes have a meaning of their own, so normpath keeps them.
    if normal.startswith("//"):
        return normal[1:]
    return normal


def allow_open_files(wanted: int) -> None:
    """Raise this process's limit on open files to `wanted`, or as near as the system allows.

    Shells allow as few as 256. Windows has no such limit.
    """
    with suppress(ImportError, OSError, ValueError):
        import resource

        allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
        if allowed == resource.RLIM_INFINITY or allowed >= wanted:
            return
        if ceiling != resource.RLIM_INFINITY:
            wanted = min(wanted, ceiling)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, ceiling))
