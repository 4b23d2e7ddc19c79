"""A thread that a process of Codex's holds open, with what the files beside its rollout say of it."""

import os

from msgspec import Struct

from watchfloor.model.sessions import Summary
from watchfloor.sources.io.work_folders import is_local_folder
from watchfloor.system.paths import is_within
from watchfloor.system.processes import RunningProcess

PROGRAM = "codex"
"""How the names of Codex's processes begin. A downloaded release is called `codex-x86_64-unknown-linux-musl`."""


class HeldThread(Struct, kw_only=True):
    """One open thread. Times are in seconds since the epoch."""

    id: str
    holder: RunningProcess
    """The process that writes its rollout and runs its commands: a daemon, an app's server or a terminal."""
    summary: Summary | None
    """None until its first prompt, with which the rollout is begun."""
    locked_at: float | None
    """When its writer lock was taken. None before Codex 0.147, which takes none."""
    marked_at: float | None
    """When a terminal last opened it, by the empty file that the terminal leaves. None if there is no such file."""

    @property
    def opened_at(self) -> float:
        """When its holder loaded it. A daemon may be far older than that."""
        return self.locked_at or self.holder.started_at

    @property
    def shown_at(self) -> float:
        """When it was last put on a screen. Going back to a thread that is still loaded takes no new lock."""
        return max(self.opened_at, self.marked_at or 0)

    @property
    def used_at(self) -> float:
        """When it was last put on a screen, or last took a step."""
        return max(self.shown_at, self.summary.active_at if self.summary else 0)

    @property
    def lost_its_turn(self) -> bool:
        """Its rollout leaves a turn open, but that died with an earlier holder. Resuming writes nothing."""
        if self.summary is None or not self.summary.in_mid_turn:
            return False
        return 0 < self.summary.active_at < self.opened_at

    @property
    def in_mid_turn(self) -> bool:
        """A turn is open, and can go on."""
        return self.summary is not None and self.summary.in_mid_turn and not self.lost_its_turn

    @property
    def folder(self) -> str | None:
        """Where it works, with links followed, as they are in a process's own folder."""
        if self.summary is None or not self.summary.cwd:
            return None
        cwd = self.summary.cwd
        return os.path.realpath(cwd) if is_local_folder(cwd) else cwd

    def works_in(self, path: str | None) -> bool:
        """Whether `path` is its folder or lies below it."""
        folder = self.folder
        return path is not None and folder is not None and is_within(path, folder)
