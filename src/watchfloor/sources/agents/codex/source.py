"""Finding Codex's transcripts, which it calls rollouts, and telling which of them a writer still holds."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Facts
from watchfloor.model.sessions import Summary
from watchfloor.model.values import string
from watchfloor.sources.agents.codex.reader import RolloutReader
from watchfloor.sources.base import Feed, Look
from watchfloor.sources.io.files import FileSource, stamp
from watchfloor.sources.io.lines import json_object, small_file
from watchfloor.sources.liveness import OpenFileMatch, lock_heartbeats, version_at_least

# As in `rollout-2026-01-31T09-00-00-ID.jsonl`. The time, or the date and the time, may be missing.
_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"T\d\d-\d\d-\d\d"
_ROLLOUT_NAME = re.compile(rf"rollout-(?:{_DATE}(?:{_TIME})?-)?(?P<session>.+)\.jsonl")

_TITLES = "session_index.jsonl"
_LOCKS = "thread-writer-locks"
_FIRST_WITH_LOCKS = (0, 147)


class Codex(FileSource):
    """One folder of Codex's, usually `~/.codex`. The titles of all its sessions are in one file beside the rollouts."""

    kind = "codex"
    label = "Codex"
    folder = ".codex"
    variable = "CODEX_HOME"
    subfolders = ("sessions", "archived_sessions")
    reader = RolloutReader

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(base, archive)
        self._titles: dict[str, str] = {}
        self._title_stamps: list[str] | None = None
        self._by_open_file = OpenFileMatch("codex", _session_of_path, noun="rollout")

    def identify(self, parts: Sequence[str]) -> str | None:
        return _session_of_name(parts[-1])

    def companions(self, feed: Feed) -> list[Path]:
        return [self.base / _TITLES]

    def feeds(self, problems: list[str]) -> list[Feed]:
        self._refresh_titles()
        return super().feeds(problems)

    def _refresh_titles(self) -> None:
        # A session's last title wins, so the agent's own file is read after the archive's copy.
        candidates = [base / _TITLES for base in (self.archive, self.base) if base]
        paths = [path for path in candidates if path.is_file()]
        stamps = [stamp(path.stat()) for path in paths]
        if stamps == self._title_stamps:
            return
        titles = {}
        for path in paths:
            for line in small_file(path).split(b"\n"):
                entry = json_object(line)
                titles[string(entry.get("id"))] = string(entry.get("thread_name"))
        self._titles = titles
        self._title_stamps = stamps

    def feed(self, base: Path, path: str) -> Feed | None:
        feed = super().feed(base, path)
        if feed is None:
            return None
        title = self._titles.get(feed.session)
        if not title:
            return feed
        # Renaming a session need not touch its rollout, and the feed must still count as changed.
        return replace(feed, stamp=f"{feed.stamp}:{title}")

    def changed(self, paths: set[str]) -> list[Feed] | None:
        if str(self.base / _TITLES) in paths:
            return None  # Any session may have been renamed.
        return super().changed(paths)

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        return Facts(title=self._titles.get(session) or None)

    def watched(self) -> list[Path]:
        return [*super().watched(), self.base / _LOCKS, self.base / _TITLES]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """The writer's lock decides where it can. For the other sessions, an open rollout is looked for."""
        folder = self.base / _LOCKS
        uses_locks = folder.is_dir()
        locks = {path.stem: path for path in folder.glob("*.lock") if path.stem.isprintable()}
        heartbeats = lock_heartbeats(look.processes, locks)

        decided = {heartbeat.session for heartbeat in heartbeats}
        undecided = [session for session in locks if session not in decided]
        for summary in look.recent:
            if summary.id in locks:
                continue
            # A clean exit removes the lock's file. A killed writer leaves it, with no holder.
            if uses_locks and version_at_least(summary.version, _FIRST_WITH_LOCKS):
                heartbeats.append(Heartbeat(session=summary.id, process="gone", why="its writer lock was removed"))
            else:
                undecided.append(summary.id)
        return heartbeats + self._by_open_file.heartbeats(look.processes, undecided)

    def resume(self, summary: Summary) -> list[str] | None:
        return ["codex", "resume", summary.id]


def _session_of_name(name: str) -> str | None:
    match = _ROLLOUT_NAME.fullmatch(name)
    return match["session"] if match else None


def _session_of_path(path: str) -> str | None:
    return _session_of_name(os.path.basename(path))
