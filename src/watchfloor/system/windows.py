"""What Python's own library lacks on Windows. Import it only there."""

import ctypes
import os
import sys
from ctypes import wintypes

assert sys.platform == "win32"  # This also tells mypy to check the rest only for Windows.

import msvcrt  # noqa: E402

_GENERIC_READ = 0x80000000
_SHARE_READ_WRITE_AND_DELETE = 7
_OPEN_EXISTING = 3
_INVALID_HANDLE = wintypes.HANDLE(-1).value

_create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
_create_file.restype = wintypes.HANDLE
_create_file.argtypes = (
    wintypes.LPCWSTR,
    wintypes.DWORD,
    wintypes.DWORD,
    wintypes.LPVOID,
    wintypes.DWORD,
    wintypes.DWORD,
    wintypes.HANDLE,
)


def open_shared(path: str | os.PathLike[str]) -> int:
    """A descriptor for reading bytes. Unlike one from `os.open`, it lets the agent rename or delete the file."""
    name = os.fspath(path)
    if "\0" in name:
        raise ValueError("embedded null character")  # Windows would open the path before it.
    handle = _create_file(name, _GENERIC_READ, _SHARE_READ_WRITE_AND_DELETE, None, _OPEN_EXISTING, 0, None)
    if handle == _INVALID_HANDLE:
        code = ctypes.get_last_error()
        raise OSError(None, ctypes.FormatError(code).rstrip("."), name, code)
    return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)
