"""Linux inside Windows, where some files belong to the other system."""

import os
from functools import cache
from pathlib import PurePath


def is_wsl() -> bool:
    """Also true in a container of Docker Desktop's, which shares WSL's kernel."""
    return "microsoft" in _kernel_release().lower()


def is_on_windows_drive(path: str | os.PathLike[str]) -> bool:
    """Whether WSL reaches the path through Windows, as it does `/mnt/c/Users`. False on every other system.

    A Windows program may be at work there. Linux sees neither its process nor its locks, and gets no file events.
    """
    drives = _windows_drives()
    if not drives:
        return False
    real_path = PurePath(os.path.realpath(path))
    return any(map(real_path.is_relative_to, drives))


def _kernel_release() -> str:
    return os.uname().release if hasattr(os, "uname") else ""


@cache
def _windows_drives() -> list[str]:
    if not is_wsl():
        return []
    import psutil

    # WSL 1 gives `drvfs` as the type. WSL 2 gives it as the device, or among the options of a `9p` mount.
    mounts = psutil.disk_partitions(all=True)
    return [mount.mountpoint for mount in mounts if "drvfs" in f"{mount.device} {mount.fstype} {mount.opts}"]
