"""Reading the heartbeats that `watchfloor hook` leaves in the cache folder."""

import os
from contextlib import suppress
from pathlib import Path

from watchfloor.hook import FOLDER, generation
from watchfloor.model.cards import Heartbeat
from watchfloor.model.clock import DAY
from watchfloor.sources.io.lines import json_object, small_file


class Hooks:
    def __init__(self, cache: Path) -> None:
        self.folder = cache / FOLDER

    def sessions(self) -> set[str]:
        try:
            return {name.removesuffix(".json") for name in os.listdir(self.folder)}
        except OSError:
            return set()

    def heartbeat(self, session: str, records: str) -> Heartbeat | None:
        """None if it was left for another generation of the file at `records`."""
        entry = json_object(small_file(self.folder / f"{session}.json"))
        at, state = entry.get("at"), entry.get("state")
        if not isinstance(at, float) or not 0 < at < 1e11 or entry.get("inode") not in (None, generation(records)):
            return None
        beat = Heartbeat(session=session, at=at, why="the agent's hook said so")
        if state in ("permission", "question"):
            beat.activity, beat.need = "needs-input", state
        elif state in ("working", "idle"):
            beat.activity = state
        elif state == "ended":
            beat.process = "gone"
        return beat

    def prune(self, now: float) -> None:
        for path in self.folder.glob("*.json*"):
            with suppress(OSError):
                if now - path.stat().st_mtime > 7 * DAY:
                    path.unlink()
