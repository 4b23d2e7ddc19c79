"""Reading the heartbeats that `watchfloor hook` leaves in the cache folder."""

import os
from contextlib import suppress
from pathlib import Path

from watchfloor.hook import FOLDER, generation
from watchfloor.model.cards import Heartbeat
from watchfloor.model.clock import DAY
from watchfloor.sources.io.lines import json_object, small_file

_KEPT_SECONDS = 7 * DAY
# In the year 5138. A later time is damage, such as a count of milliseconds.
_LATEST_TIME = 1e11


class Hooks:
    """The hook's files in one cache folder: the latest state of each session that it has heard of."""

    def __init__(self, cache: Path) -> None:
        self.folder = cache / FOLDER

    def sessions(self) -> set[str]:
        """The ids for which `heartbeat` is worth calling."""
        try:
            names = os.listdir(self.folder)
        except OSError:
            return set()
        return {name.removesuffix(".json") for name in names}

    def heartbeat(self, session: str, records: str) -> Heartbeat | None:
        """What the hook last noted for a session whose transcript is at `records`.

        None if there is no sound note, or it was left for a transcript that has been replaced since.
        """
        note = json_object(small_file(self.folder / f"{session}.json"))
        at = note.get("at")
        if not isinstance(at, float) or not 0 < at < _LATEST_TIME:
            return None
        inode = note.get("inode")  # None if the transcript did not exist yet.
        if inode is not None and inode != generation(records):
            return None

        heartbeat = Heartbeat(session=session, at=at, why="the agent's hook said so")
        state = note.get("state")
        if state in ("permission", "question"):
            heartbeat.activity = "needs-input"
            heartbeat.need = state
        elif state in ("working", "idle"):
            heartbeat.activity = state
        elif state == "ended":
            heartbeat.process = "gone"
        return heartbeat

    def prune(self, now: float) -> None:
        """Delete the files that have not been written for a week before `now`. It passes over those that it cannot."""
        # A hook that is killed in mid-write leaves `SESSION.json.PID`.
        for path in self.folder.glob("*.json*"):
            with suppress(OSError):
                if now - path.stat().st_mtime > _KEPT_SECONDS:
                    path.unlink()
