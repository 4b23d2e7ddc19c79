"""Finding Claude Code's transcripts, and telling which of them a process still holds."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from watchfloor.model.cards import Heartbeat
from watchfloor.model.clock import MINUTE
from watchfloor.model.events import Event, Facts
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.model.values import string
from watchfloor.sources.base import Feed, Look, Places, Source
from watchfloor.sources.folder_match import FolderMatch
from watchfloor.sources.io.files import FileSource
from watchfloor.sources.io.lines import Reader, json_object, small_file
from watchfloor.sources.io.work_folders import is_local_folder
from watchfloor.sources.liveness import one_per_session, version_at_least

_IN_XCODE = "Library/Developer/Xcode/CodingAssistant/ClaudeAgentConfig"
_REGISTRY = "sessions"
_FIRST_WITH_REGISTRY = (2, 1, 76)
_SUBAGENT_PREFIX = "agent-"
_SESSION_DEPTH = len(["projects", "PROJECT", "SESSION.jsonl"])
_SILENT_WITHOUT_PROCESS = 5 * MINUTE


class ClaudeCode(FileSource):
    """One folder of Claude Code's, usually `~/.claude`."""

    kind = "claude-code"
    label = "Claude Code"
    folder = ".claude"
    variable = "CLAUDE_CONFIG_DIR"
    subfolders = ("projects",)
    sign_of_sessions = "projects/*/*.jsonl"
    rewinds_files = True
    _can_glance = True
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

    @staticmethod
    def reader() -> Reader:
        from watchfloor.sources.agents.claude.reader import RowReader

        return RowReader()

    def start(self, feed: Feed) -> Reader:
        from watchfloor.sources.agents.claude.reader import TranscriptReader

        return TranscriptReader(feed.session, _is_subagent(feed))

    def _is_as_shown(self, event: Event) -> bool:
        # A long output is shown together with the preview that the model saw: see `add_previews`.
        return not event.text.endswith("[truncated]")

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
        from watchfloor.sources.agents.claude.revisions import revisions

        return revisions(record, key)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """The registry decides where it can. For the other sessions, a process in their folder is looked for."""
        from watchfloor.sources.agents.claude.registry import read_registry

        registry = os.path.join(self.base, _REGISTRY)
        has_registry = os.path.isdir(registry)
        heartbeats = one_per_session(read_registry(registry, look)) if has_registry else []
        registered = {heartbeat.session for heartbeat in heartbeats}
        self._ever_registered.update(registered)

        undecided = []
        for summary in look.recent:
            if summary.id in registered or summary.parent:
                continue
            if has_registry and self._would_be_registered(summary, look.now):
                heartbeats.append(_closed(summary, "it has left the registry"))
            elif summary.exited:
                heartbeats.append(_closed(summary, "its record ends with the line that it writes as it exits"))
            else:
                undecided.append(summary)
        return heartbeats + self._by_folder.heartbeats(look.processes, undecided)

    def _would_be_registered(self, summary: Summary, now: float) -> bool:
        """Whether the session would have an entry in the registry if a process held it."""
        if not version_at_least(summary.version, _FIRST_WITH_REGISTRY):
            return False
        if summary.id in self._ever_registered or not summary.in_mid_turn:
            return True
        # It may run where it has another registry, as in a container. Or its terminal was closed before we looked,
        # in a version that leaves no sign of that. The second is likelier if it is silent and its folder is here.
        is_silent = now - (summary.last_at or 0) > _SILENT_WITHOUT_PROCESS
        return is_silent and is_local_folder(summary.cwd)

    def resume(self, summary: Summary) -> list[str] | None:
        words = ["claude", "--resume", summary.id]
        return words if self.base.match(".config/claude") else self.in_own_folder(*words)


def _closed(summary: Summary, why: str) -> Heartbeat:
    return Heartbeat(session=summary.id, process="gone", crashed=False, why=why)


def _is_subagent(feed: Feed) -> bool:
    return os.path.basename(feed.path).startswith(_SUBAGENT_PREFIX)


def _meta_file(feed: Feed) -> Path:
    """Beside `agent-ID.jsonl` lies `agent-ID.meta.json`, with the description that the subagent was given."""
    stem = feed.path.removesuffix(".zst").removesuffix(".jsonl")
    return Path(f"{stem}.meta.json")
