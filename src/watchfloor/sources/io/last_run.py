"""An empty file in the cache folder, whose time tells when an agent last ran one of our commands."""

import os
import time

_RENEW_SECONDS = 3600
_LATELY_SECONDS = 7 * 24 * 3600


def note(cache: str, name: str) -> None:
    """Most calls write nothing. Raises OSError, also if there is no cache folder yet."""
    if _age(cache, name) > _RENEW_SECONDS:
        os.close(os.open(_path(cache, name), os.O_WRONLY | os.O_CREAT, 0o600))
        os.utime(_path(cache, name))


def was_lately(cache: str, name: str) -> bool:
    return _age(cache, name) < _LATELY_SECONDS


def _age(cache: str, name: str) -> float:
    try:
        return abs(time.time() - os.path.getmtime(_path(cache, name)))
    except OSError:
        return float("inf")


def _path(cache: str, name: str) -> str:
    return os.path.join(cache, f"{name}.ran")
