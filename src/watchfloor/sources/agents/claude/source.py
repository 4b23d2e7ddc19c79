"""Finding Claude Code's transcripts, and telling which of them a process still holds."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from watchfloor.model.cards import Activity, Heartbeat
from watchfloor.model.clock import from_millis
from watchfloor.model.events import Facts
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.model.values import count, string
from watchfloor.sources.agents.claude.reader import RowReader, TranscriptReader
from watchfloor.sources.agents.claude.revisions import revisions
from watchfloor.sources.base import Feed, Look, Places, Source
from watchfloor.sources.io.files import FileSource
from watchfloor.sources.io.lines import Reader, json_object, small_file
from watchfloor.sources.liveness import FolderMatch, one_per_session, pid_heartbeat, version_at_least

_IN_XCODE = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"
_SUBAGENT_PREFIX = "agent-"
_SESSION_DEPTH = len(["projects", "PROJECT", "SESSION.jsonl"])

# Each running process keeps an entry, `sessions/PID.json`. Nothing else there is opened: keys lie beside them.
_REGISTRY = "sessions"
_ENTRY_NAME = re.compile(r"\d+\.json")
_FIRST_WITH_REGISTRY = (2, 1, 76)
_ACTIVITY_OF_STATUS: dict[str, Activity] = {
    "busy": "working",
    "waiting": "needs-input",
    "idle": "idle",
    "shell": "idle",  # The turn is over, and a background command still runs.
}


class ClaudeCode(FileSource):
    """One folder of Claude Code's, usually `~/.claude`."""

    kind = "claude-code"
    label = "Claude Code"
    folder = ".claude"
    variable = "CLAUDE_CONFIG_DIR"
    subfolders = ("projects",)
    reader = RowReader
    rewinds_files = True
    retention_days: ClassVar[int | None] = 30

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(base, archive)
        self._by_folder = FolderMatch("claude")
        self._ever_registered: set[str] = set()

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        found = super().locate(places)
        if places.home and not places.variables.get(cls.variable):
            # Some installations use this folder instead.
            other = cls(places.home / ".config" / "claude", places.archive)
            if other.present():
                found.append(other)
        if places.home and os.path.isdir(places.home / _IN_XCODE):
            found.append(cls(places.home / _IN_XCODE, places.archive))
        return found

    def identify(self, parts: Sequence[str]) -> str | None:
        name = parts[-1]
        if not name.endswith(".jsonl") or len(parts) < _SESSION_DEPTH:
            return None
        # Deeper down, only subagents are read: `projects/PROJECT/SESSION/subagents/agent-ID.jsonl`.
        if len(parts) > _SESSION_DEPTH and not name.startswith(_SUBAGENT_PREFIX):
            return None
        return name.removesuffix(".jsonl").removeprefix(_SUBAGENT_PREFIX)

    def start(self, feed: Feed) -> Reader:
        return TranscriptReader(feed.session, _is_subagent(feed))

    def companions(self, feed: Feed) -> list[Path]:
        return [_meta_file(feed)]

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        if not _is_subagent(feed):
            return None
        meta = json_object(small_file(_meta_file(feed)))
        return Facts(title=string(meta.get("description")) or None)

    def watched(self) -> list[Path]:
        return [*super().watched(), self.base / _REGISTRY]

    def revisions(self, record: bytes, key: str) -> list[Revision]:
        return revisions(record, key)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """The registry decides where it can. For the other sessions, a process in their folder is looked for."""
        registry = os.path.join(self.base, _REGISTRY)
        has_registry = os.path.isdir(registry)
        heartbeats = one_per_session(_read_registry(registry, look)) if has_registry else []
        registered = {heartbeat.session for heartbeat in heartbeats}
        self._ever_registered.update(registered)

        undecided = []
        for summary in look.recent:
            if summary.id in registered or summary.parent:
                continue
            if has_registry and self._would_be_registered(summary):
                why = "it has left the registry"
                heartbeats.append(Heartbeat(session=summary.id, process="gone", crashed=False, why=why))
            else:
                undecided.append(summary)
        return heartbeats + self._by_folder.heartbeats(look.processes, undecided)

    def _would_be_registered(self, summary: Summary) -> bool:
        """Whether the session would have an entry in the registry if a process held it."""
        if not version_at_least(summary.version, _FIRST_WITH_REGISTRY):
            return False
        # One that works on without ever having been in the registry runs somewhere else, as in a container.
        in_mid_turn = summary.phase in ("working", "waiting")
        return summary.id in self._ever_registered or not in_mid_turn

    def resume(self, summary: Summary) -> list[str] | None:
        words = ["claude", "--resume", summary.id]
        if self.base.name == self.folder or self.base.match(".config/claude"):
            return words
        return ["env", f"{self.variable}={self.base}", *words]


def _is_subagent(feed: Feed) -> bool:
    return os.path.basename(feed.path).startswith(_SUBAGENT_PREFIX)


def _meta_file(feed: Feed) -> Path:
    """Beside `agent-ID.jsonl` lies `agent-ID.meta.json`, with the description that the subagent was given."""
    stem = feed.path.removesuffix(".zst").removesuffix(".jsonl")
    return Path(f"{stem}.meta.json")


def _read_registry(registry: str, look: Look) -> Iterator[Heartbeat]:
    """One heartbeat for each entry. This runs every few seconds, so paths stay strings, which are cheaper."""
    for name in os.listdir(registry):
        if not _ENTRY_NAME.fullmatch(name):
            continue
        entry = json_object(small_file(f"{registry}{os.sep}{name}"))
        if string(entry.get("sessionId")) and count(entry.get("pid")):
            yield _heartbeat(entry, look)


def _heartbeat(entry: Mapping[str, object], look: Look) -> Heartbeat:
    """Version 2.1.76 writes only `pid`, `sessionId`, `cwd` and `startedAt`. Later ones add the rest."""
    started_at = from_millis(entry.get("startedAt"))
    heartbeat = pid_heartbeat(
        look.processes,
        session=string(entry["sessionId"]),
        pid=count(entry["pid"]),
        written_at=started_at,
        start_ticks=str(entry.get("procStart", "")),
        elsewhere=not _is_our_domain(string(entry.get("pidDomain")), look),
    )
    heartbeat.started_at = started_at
    heartbeat.at = from_millis(entry.get("statusUpdatedAt")) or started_at
    heartbeat.name = string(entry.get("name")) or None
    heartbeat.cwd = string(entry.get("cwd")) or None
    heartbeat.tmux = string(entry.get("tmux")) or None

    status = string(entry.get("status"))
    heartbeat.activity = _ACTIVITY_OF_STATUS.get(status)
    heartbeat.background = status == "shell"
    if heartbeat.process == "gone" and status:
        heartbeat.crashed = status in ("busy", "waiting")
    if status == "waiting":
        # It says "permission prompt", or "input needed" for a question.
        waiting_for = string(entry.get("waitingFor"))
        heartbeat.need = "permission" if "permission" in waiting_for else "question"
    return heartbeat


def _is_our_domain(domain: str, look: Look) -> bool:
    """Whether process ids mean the same here as in a `pidDomain` such as `linux:MACHINE_ID:pid:[4026531836]`."""
    if not domain:
        return True
    ours = look.pid_domain
    if ours is None:
        return not domain.startswith("linux:")
    machine_id, namespace = ours
    return domain.startswith(f"linux:{machine_id}") and domain.endswith(namespace)
