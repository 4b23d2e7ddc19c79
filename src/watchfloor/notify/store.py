"""What has been notified and what has failed, kept in the cache folder for restarts and for other processes.

Each fact is one file with a hash for its name. Making a file succeeds for only one of two rivals, so there is no lock
to hold and nothing that a crash could damage. A file is touched while it matters, and deleted long after.
"""

import os
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from watchfloor.model.clock import DAY, MINUTE
from watchfloor.model.errors import explain

FORMAT = "1"
"""A later format gets a folder of its own."""
_KEPT_SECONDS = 30 * DAY
_FAILURE_SHOWN_SECONDS = MINUTE
"""A server touches its failures more often than this. An older one is of a server that has stopped."""
_FAILURE_BYTES = 4096


def key_of(*parts: object) -> str:
    """A file's name for these values, from which they cannot be read back."""
    return sha256(ascii(parts).encode()).hexdigest()[:32]


class Store:
    """One cache folder's marks and failures. Where it cannot write, it remembers them for this process alone."""

    def __init__(self, cache: Path) -> None:
        self._marks = cache / "notified" / FORMAT / "waits"
        self._failures = cache / "notified" / FORMAT / "failures"
        self._known: set[str] = set()
        """The marks that are known to be set."""
        self._unwritten_failures: set[str] = set()
        self.warning: str | None = None
        """Set while marks cannot be written."""

    def has(self, key: str) -> bool:
        """Whether any process has set this mark."""
        if key not in self._known and os.path.exists(self._marks / key):
            self._known.add(key)
        return key in self._known

    def claim(self, key: str) -> bool:
        """Set a mark. Of all who try, in any process, one gets True."""
        if key in self._known:
            return False
        self._known.add(key)
        try:
            _make_private_folder(self._marks)
            descriptor = os.open(self._marks / key, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except OSError as error:
            if os.path.exists(self._marks / key):
                return False
            self.warning = f"Notifications may repeat after a restart, as they cannot be noted: {explain(error)}"
            return True
        os.close(descriptor)
        self.warning = None
        return True

    def prune(self, in_use: set[str], now: float) -> None:
        """Renew the marks that are in use, and delete all files that have not been renewed for 30 days."""
        self._known &= in_use
        for key in in_use:
            with suppress(OSError):
                os.utime(self._marks / key, (now, now))
        for path in (*_files_in(self._marks), *_files_in(self._failures)):
            with suppress(OSError):
                if now - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()

    def note_failure(self, key: str, notice: str) -> None:
        """Keep a notifier's failure where `watchfloor status` finds it."""
        try:
            _make_private_folder(self._failures)
            descriptor = os.open(self._failures / key, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
                file.write(notice)
        except OSError:
            self._unwritten_failures.add(key)

    def renew_failure(self, key: str) -> bool:
        """Keep a failure on show. False if it is gone, because the notifier has worked for another process."""
        try:
            os.utime(self._failures / key)
        except OSError:
            return key in self._unwritten_failures
        return True

    def clear_failure(self, key: str) -> None:
        """Note that a notifier works."""
        self._unwritten_failures.discard(key)
        with suppress(OSError):
            (self._failures / key).unlink()

    def failures(self) -> list[str]:
        """The notices of the notifiers that are failing in any running server."""
        notices = []
        for path in _files_in(self._failures):
            with suppress(OSError), path.open("rb") as file:
                if time.time() - path.stat().st_mtime < _FAILURE_SHOWN_SECONDS:
                    notices.append(file.read(_FAILURE_BYTES).decode(errors="replace"))
        return sorted(filter(None, notices))


def _make_private_folder(folder: Path) -> None:
    # `mkdir` gives its mode only to the last folder of a path.
    if not folder.parent.exists():
        _make_private_folder(folder.parent)
    folder.mkdir(mode=0o700, exist_ok=True)


def _files_in(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []
