"""Finding Codex's rollouts and their titles, and telling which of them a writer still holds."""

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
from watchfloor.sources.liveness import at_least
from watchfloor.system import Process

_ROLLOUT = re.compile(r"rollout-(?:\d{4}-\d\d-\d\d(?:T\d\d-\d\d-\d\d)?-)?(.+)\.jsonl")
_FIRST_WITH_LOCKS = (0, 147)
TITLES = "session_index.jsonl"
LOCKS = "thread-writer-locks"


class Codex(FileSource):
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
        self._writers: dict[str, Process] = {}

    def identify(self, parts: Sequence[str]) -> str | None:
        return name[1] if (name := _ROLLOUT.fullmatch(parts[-1])) else None

    def companions(self, feed: Feed) -> list[Path]:
        return [self.base / TITLES]

    def _load_titles(self) -> None:
        paths = [base / TITLES for base in (self.archive, self.base) if base and (base / TITLES).is_file()]
        if (stamps := [stamp(path.stat()) for path in paths]) != self._title_stamps:
            entries = (json_object(line) for path in paths for line in small_file(path).split(b"\n"))
            self._titles = {string(entry.get("id")): string(entry.get("thread_name")) for entry in entries}
            self._title_stamps = stamps

    def feeds(self, problems: list[str]) -> list[Feed]:
        self._load_titles()
        return super().feeds(problems)

    def feed(self, base: Path, path: str) -> Feed | None:
        feed = super().feed(base, path)
        title = feed and self._titles.get(feed.session)
        return replace(feed, stamp=f"{feed.stamp}:{title}") if feed and title else feed

    def changed(self, paths: set[str]) -> list[Feed] | None:
        return None if str(self.base / TITLES) in paths else super().changed(paths)

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        return Facts(title=self._titles.get(session) or None)

    def watched(self) -> list[Path]:
        return [*super().watched(), self.base / LOCKS, self.base / TITLES]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        folder = self.base / LOCKS
        has_locks = folder.is_dir()
        locks = {path.stem: str(path) for path in folder.glob("*.lock") if path.stem.isprintable()}
        beats = {}
        # The lock is never taken to test it: Codex would see a rival writer.
        held = look.processes.locked(list(locks.values())) if locks else set()
        if held is not None:
            for session, path in locks.items():
                why = "a process holds its writer lock" if path in held else "no process holds its writer lock"
                beats[session] = Heartbeat(session=session, process="alive" if path in held else "gone", why=why)
        others = [session for session in locks if session not in beats]
        for summary in look.recent:
            if summary.id in locks:
                continue
            if has_locks and at_least(summary.version, _FIRST_WITH_LOCKS):
                beats[summary.id] = Heartbeat(session=summary.id, process="gone", why="its writer lock was removed")
            else:
                others.append(summary.id)
        return [*beats.values(), *self._by_open_file(look, others)]

    def _by_open_file(self, look: Look, sessions: list[str]) -> list[Heartbeat]:
        holders: dict[str | None, Process] = {}
        for process in look.processes.named("codex") if sessions else []:
            for path in look.processes.open_files(process):
                holders[self.identify([os.path.basename(path)])] = process
        known = {s: writer for s in sessions if (writer := holders.get(s) or self._writers.get(s))}
        self._writers = dict(list(self._writers.items())[-1000:]) | known
        return [
            Heartbeat(session=session, process="alive", why=f"process {process.pid} has its rollout open")
            if session in holders
            else Heartbeat(session=session, process="gone", why=f"process {process.pid} has closed its rollout")
            for session, process in known.items()
        ]

    def resume(self, summary: Summary) -> list[str] | None:
        return ["codex", "resume", summary.id]
