"""Bringing the index up to date in the background when the server starts.

The first time, that can take minutes. A client waits only seconds for a server to start, and about a minute for a call.
Afterwards each read catches up by itself, so a server that is not asked anything does no work.
"""

import threading
from contextlib import suppress

from watchfloor.console import Console
from watchfloor.model.answers import IndexStatus
from watchfloor.model.errors import Unavailable

_PATIENCE_SECONDS = 25.0


class FirstIndex:
    def __init__(self, console: Console, patience: float = _PATIENCE_SECONDS) -> None:
        self._console = console
        self._patience = patience
        self._sessions_read = threading.Event()
        self._search_filled = threading.Event()
        self._progress: IndexStatus | None = None

    def start(self) -> None:
        # As a daemon it does not keep the process alive once the client has gone. The next start goes on from there.
        threading.Thread(target=self._run, daemon=True).start()

    def wait(self, *, for_search: bool) -> None:
        """Return once an answer would be complete. Raises Unavailable if that takes longer than a call may."""
        stage = self._search_filled if for_search else self._sessions_read
        if not stage.wait(self._patience):
            raise Unavailable(f"the records are still being indexed ({self._how_far()}); call again in a moment")

    def _how_far(self) -> str:
        if self._sessions_read.is_set():
            return "only search is not ready"
        progress = self._progress
        if progress is None or not progress.bytes_total:
            return "looking for them"
        return f"{progress.bytes_done / progress.bytes_total:.0%} read"

    def _run(self) -> None:
        # A read repeats whatever fails here, and can tell the model why. Closing the console also ends up here.
        with suppress(Exception):
            self._console.index(with_search=False, progress=self._note)
        self._sessions_read.set()
        with suppress(Exception):
            self._console.index(with_search=True)
        self._search_filled.set()

    def _note(self, progress: IndexStatus) -> None:
        self._progress = progress
