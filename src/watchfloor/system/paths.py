"""Comparing paths that may be spelled in several ways. No file is looked at.

A record may come from another system than this one, so a path's own form tells which rules hold for it.
"""

import ntpath
import re
import sys
from urllib.parse import quote

_WINDOWS_PATH = re.compile(r"[A-Za-z]:(?:[\\/]|$)|[\\/]{2}[^\\/]")  # C:\shop, c:/shop, \\server\share\shop
_LONG_SHARE_PREFIX = "//?/UNC/"
_LONG_PREFIX = "//?/"


def is_windows_path(path: str) -> bool:
    return _WINDOWS_PATH.match(path) is not None


def same_folder(one: str | None, other: str | None) -> bool:
    """Gemini CLI writes `c:\\work\\shop` and OpenCode `C:/Work/Shop` for a process that is in `C:\\Work\\Shop`."""
    return one is not None and other is not None and comparable_path(one) == comparable_path(other)


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    # With the slashes, /work/shop/api is within /work/shop, and /work/shopfront is not.
    return f"{comparable_path(path)}/".startswith(f"{comparable_path(folder)}/")


def comparable_path(path: str) -> str:
    """The same text for every spelling of one path."""
    if is_windows_path(path):
        path = without_long_prefix(ntpath.normpath(path).replace("\\", "/")).lower()
    elif sys.platform == "darwin":  # Its disks ignore case, unless they were formatted not to.
        path = path.lower()
    return path.rstrip("/")


def without_long_prefix(path: str) -> str:
    """Rust programs such as Codex may write `C:/shop` as `//?/C:/shop`. `path` must have forward slashes."""
    return path.replace(_LONG_SHARE_PREFIX, "//", 1).removeprefix(_LONG_PREFIX)


def sqlite_uri(path: str) -> str:
    """The URI of an absolute path. SQLite refuses one with a host, so that of `\\\\server\\share` goes in the path."""
    if is_windows_path(path):
        path = path.replace("\\", "/")
    if not path.startswith("/"):
        path = f"/{path}"
    return f"file://{quote(path, safe='/:', errors='surrogateescape')}"
