"""Finding Claude Code's transcripts, and telling which of them a process still holds."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from watchfloor.model.cards import Activity, Heartbeat
from watchfloor.model.clock import from_millis
from watchfloor.model.events import Facts
from watchfloor.model.sessions import Summary
from watchfloor.model.values import count, string
from watchfloor.sources.agents.claude.reader import RowReader, TranscriptReader
from watchfloor.sources.base import Feed, Look, Places, Source
from watchfloor.sources.io.files import FileSource
from watchfloor.sources.io.lines import Reader, json_object, small_file
from watchfloor.sources.liveness import FolderMatch, at_least
from watchfloor.system import Processes, started_before

_ENTRY = re.compile(r"\d+\.json")
"""Nothing else in the registry is opened: keys lie beside the entries."""
_ACTIVITIES: dict[str, Activity] = {"busy": "working", "waiting": "needs-input", "idle": "idle", "shell": "idle"}
_FIRST_WITH_REGISTRY = (2, 1, 76)


class ClaudeCode(FileSource):
    kind = "claude-code"
    label = "Claude Code"
    folder = ".claude"
    variable = "CLAUDE_CONFIG_DIR"
    subfolders = ("projects",)
    reader = RowReader
    retention_days = 30

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(base, archive)
        self._by_folder = FolderMatch("claude")
        self._registered: set[str] = set()

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        found = super().locate(places)
        if places.home and not places.variables.get(cls.variable):
            other = cls(places.home / ".config" / "claude", places.archive)
            found += [other] if other.present() else []
        return found

    def identify(self, parts: Sequence[str]) -> str | None:
        name = parts[-1]
        if not name.endswith(".jsonl") or len(parts) < 3 or (len(parts) > 3 and not name.startswith("agent-")):
            return None
        return name.removesuffix(".jsonl").removeprefix("agent-")

    def start(self, feed: Feed) -> Reader:
        return TranscriptReader(feed.session, os.path.basename(feed.path).startswith("agent-"))

    def companions(self, feed: Feed) -> list[Path]:
        return [Path(feed.path.removesuffix(".zst").removesuffix(".jsonl") + ".meta.json")]

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        if not os.path.basename(feed.path).startswith("agent-"):
            return None
        return Facts(title=string(json_object(small_file(self.companions(feed)[0])).get("description")) or None)

    def watched(self) -> list[Path]:
        return [*super().watched(), self.base / "sessions"]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        registry = os.path.join(self.base, "sessions", "")
        names = os.listdir(registry) if os.path.isdir(registry) else None
        entries = (json_object(small_file(registry + name)) for name in names or [] if _ENTRY.fullmatch(name))
        beats: dict[str, Heartbeat] = {}
        for entry in entries:
            if (session := string(entry.get("sessionId"))) and count(entry.get("pid")):
                beat = _heartbeat(session, entry, look.processes)
                # A killed process leaves its entry behind, also when the session has been resumed since.
                if session not in beats or _standing(beat) > _standing(beats[session]):
                    beats[session] = beat
        self._registered.update(beats)
        unregistered = []
        for summary in look.recent:
            if summary.id in beats or summary.parent:
                continue
            # One that works on without ever having been in the registry runs somewhere else, as in a container.
            elsewhere = summary.phase in ("working", "waiting") and summary.id not in self._registered
            if names is not None and at_least(summary.version, _FIRST_WITH_REGISTRY) and not elsewhere:
                beats[summary.id] = Heartbeat(session=summary.id, process="gone", why="it has left the registry")
            else:
                unregistered.append(summary)
        return [*beats.values(), *self._by_folder.heartbeats(look.processes, unregistered)]

    def resume(self, summary: Summary) -> list[str] | None:
        return ["claude", "--resume", summary.id]


def _standing(beat: Heartbeat) -> tuple[int, float]:
    return ("gone", "unchecked", "alive").index(beat.process), beat.at or 0


def _heartbeat(session: str, entry: dict[str, Any], processes: Processes) -> Heartbeat:
    started_at, status = from_millis(entry.get("startedAt")), string(entry.get("status"))
    beat = Heartbeat(
        session=session,
        why="its process runs on another machine or in another pid namespace",
        at=from_millis(entry.get("statusUpdatedAt")) or started_at,
        started_at=started_at,
        activity=_ACTIVITIES.get(status),
        background=status == "shell",
        name=string(entry.get("name")) or None,
        cwd=string(entry.get("cwd")) or None,
        tmux=string(entry.get("tmux")) or None,
    )
    if status == "waiting":
        beat.need = "permission" if "permission" in string(entry.get("waitingFor")) else "question"
    if not _ours(string(entry.get("pidDomain")), processes):
        return beat
    pid, ticks = entry["pid"], str(entry.get("procStart", ""))
    process = processes.find(pid)
    if process is None:
        same = False
    elif process.ticks and ticks.isdigit():
        same = process.ticks == ticks
    else:
        # A process that got the id later must have started after the entry was written.
        same = started_at is None or started_before(process, started_at)
    beat.process = "alive" if same else "gone"
    beat.why = f"process {pid} is running, checked by id and start time" if same else f"process {pid} has ended"
    return beat


def _ours(domain: str, processes: Processes) -> bool:
    if processes.domain is None:
        return not domain.startswith("linux:")
    machine, namespace = processes.domain
    return not domain or (domain.startswith(f"linux:{machine}") and domain.endswith(namespace))
