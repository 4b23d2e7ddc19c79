"""Qwen Code's registry, in which each interactive process keeps an entry: `sessions/PID.json`.

An entry also holds `ipcToken`, with which anyone could drive the session. So only the fields of `_Entry` are decoded,
and neither the bytes nor an error about them is kept or shown.
"""

import os
import re
from pathlib import Path

import msgspec
from msgspec import Struct

from watchfloor.model.cards import Basis, Heartbeat
from watchfloor.model.clock import from_millis
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Look
from watchfloor.sources.folder_match import FolderMatch
from watchfloor.sources.io.lines import small_file
from watchfloor.sources.liveness import child_processes, one_per_session, pid_heartbeat, version_at_least
from watchfloor.system.wsl import is_on_windows_drive

_ENTRY_NAME = re.compile(r"\d+\.json")
_KNOWN_TO_REGISTER = (0, 24)


class _Entry(Struct, rename="camel"):
    pid: int
    session_id: str
    cwd: str | None = None
    pid_ns: int | None = None
    """The inode of its pid namespace."""
    proc_start: str | None = None
    """`BOOT_ID:START_TICKS`. Both are null except on Linux."""
    started_at: float | None = None


_decode_entry = msgspec.json.Decoder(_Entry).decode


class Registry:
    """It remembers which sessions it has seen registered, so a source keeps one for its whole life."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_folder = FolderMatch("qwen")
        self._ever_registered: set[str] = set()

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        summaries = {summary.id: summary for summary in look.recent if not summary.parent}
        found = one_per_session(
            _heartbeat(entry, summaries.get(entry.session_id), look, elsewhere=self._is_elsewhere(entry, look))
            for entry in self._entries()
        )
        registered = {heartbeat.session for heartbeat in found}
        self._ever_registered |= registered

        of_older_versions = []
        for id, summary in summaries.items():
            if id in registered:
                continue
            if id not in self._ever_registered and not version_at_least(summary.version, _KNOWN_TO_REGISTER):
                of_older_versions.append(summary)
            elif id in self._ever_registered or not summary.in_mid_turn:
                # An open turn that never had an entry may be that of `qwen -p`, and goes by the age of its records.
                found.append(Heartbeat(session=id, process="gone", crashed=False, why="it has left the registry"))
        return found + self._by_folder.heartbeats(look.processes, of_older_versions)

    def _is_elsewhere(self, entry: _Entry, look: Look) -> bool:
        if entry.pid_ns is None:
            return is_on_windows_drive(self._folder)
        _machine, namespace = look.pid_domain or ("", "")
        return namespace != f"pid:[{entry.pid_ns}]"

    def _entries(self) -> list[_Entry]:
        try:
            names = os.listdir(self._folder)
        except OSError:
            return []
        entries = []
        for name in filter(_ENTRY_NAME.fullmatch, names):
            try:
                entries.append(_decode_entry(small_file(self._folder / name)))
            except (ValueError, RecursionError):
                continue  # It is being written, or is damaged.
        return entries


def _heartbeat(entry: _Entry, summary: Summary | None, look: Look, *, elsewhere: bool) -> Heartbeat:
    boot_id, _, ticks = (entry.proc_start or "").rpartition(":")
    started_at = from_millis(entry.started_at)
    if not elsewhere and boot_id and look.boot_id and boot_id != look.boot_id:
        return Heartbeat(session=entry.session_id, process="gone", why="the machine has been restarted since")

    heartbeat = pid_heartbeat(
        look.processes, entry.session_id, entry.pid, written_at=started_at, start_ticks=ticks, elsewhere=elsewhere
    )
    heartbeat.at = heartbeat.started_at = started_at
    heartbeat.cwd = entry.cwd
    if heartbeat.process == "alive":
        _infer_activity(heartbeat, entry.pid, summary, look)
    return heartbeat


def _infer_activity(heartbeat: Heartbeat, pid: int, summary: Summary | None, look: Look) -> None:
    # It writes nothing when it opens a session, not even that a turn which is still open there is dead.
    if summary is None or (summary.in_mid_turn and summary.active_at < (heartbeat.started_at or 0)):
        heartbeat.activity = "idle"
        heartbeat.activity_basis = Basis("inferred", "it has had no prompt since it was opened")
    elif summary.command_since and not summary.pending:
        # Its hook tells of a request for approval, but not of the answer.
        starts = [child.started_at for child in child_processes(look.processes, pid)]
        if max(starts, default=0) > summary.command_since:
            heartbeat.at = max(starts)
            heartbeat.activity = "working"
            heartbeat.activity_basis = Basis("inferred", "it has started a command since its open call")
