"""Which agents need the user, as a running console leaves word for the status line.

To work that out itself, the status line would have to open the index and look at every source.
"""

import json
import os
from contextlib import suppress

from watchfloor.sources.io.memos import read_memo, write_memo

_FILE = "needs-you.json"
_FORMAT = 1
_LASTS_SECONDS = 30
"""A console that is killed leaves its file behind, so one that is not written again stops counting."""
_RENEW_SECONDS = 10


class NeedsMemo:
    """The writing side. While nobody needs the user, there is no file and nothing is written."""

    def __init__(self, cache: str) -> None:
        self._path = os.path.join(cache, _FILE)
        self._sessions: list[str] = []
        self._written_at = 0.0

    def update(self, sessions: list[str], now: float) -> None:
        """Say whose cards are in Needs you. Call it every few seconds. A cache that cannot be written is no error."""
        is_due = bool(sessions) and abs(now - self._written_at) > _RENEW_SECONDS
        if sessions == self._sessions and not is_due:
            return
        self._sessions = sessions
        self._written_at = now
        with suppress(OSError):
            if sessions:
                write_memo(self._path, json.dumps({"format": _FORMAT, "at": now, "sessions": sessions}))
            else:
                os.unlink(self._path)


def others_in_need(cache: str, own_session: str, now: float) -> int:
    """How many entries of Needs you are not this session's. It is 0 if no console is running."""
    memo = read_memo(os.path.join(cache, _FILE))
    at = memo.get("at")
    sessions = memo.get("sessions")
    if memo.get("format") != _FORMAT or not isinstance(at, float) or not isinstance(sessions, list):
        return 0
    if abs(now - at) > _LASTS_SECONDS:
        return 0
    return sum(session != own_session for session in sessions)
