"""Finding the transcripts of Claude Desktop's Cowork, which runs Claude Code with a folder of its own for each task.

A task is `ACCOUNT/ORGANISATION/local_ID`. It holds a `.claude`, the files that were made, and an `audit.jsonl` that
repeats the transcript and is not read. `local_ID.json` beside it describes it.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Facts
from watchfloor.model.sessions import Summary
from watchfloor.model.values import string
from watchfloor.sources.agents.claude.source import ClaudeCode
from watchfloor.sources.base import Feed, Look, Places, Source
from watchfloor.sources.io.files import stamp
from watchfloor.sources.io.lines import json_object, small_file

_APP_FOLDERS = (
    "Library/Application Support/Claude",
    "AppData/Roaming/Claude",
    "AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude",  # Installed from the Microsoft Store.
    ".config/Claude",
)
_TASKS = "local-agent-mode-sessions"
_PROJECTS_FOLDERS = ("*/*/local_*/.claude/projects", "*/*/*/local_*/.claude/projects")


class Cowork(ClaudeCode):
    """The folder with all of Cowork's tasks."""

    retention_days = None
    _can_glance = False

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        if places.home is None:
            return []
        folders = [folder for app in _APP_FOLDERS for folder in places.home.glob(f"{app}/{_TASKS}")]
        return [cls(folder) for folder in sorted(folders)]

    def lacks(self) -> str | None:
        return None

    def scan(self, base: Path, problems: list[str]) -> Iterator[Feed]:
        # A task's other files may be a whole checkout, so they are not walked through.
        folders = [folder for pattern in _PROJECTS_FOLDERS for folder in base.glob(pattern)]
        return self._scan_folders(base, sorted(folders), problems)

    def identify(self, parts: Sequence[str]) -> str | None:
        match parts:
            case [_, _, task, ".claude", "projects", *rest] | [_, _, _, task, ".claude", "projects", *rest]:
                return super().identify(["projects", *rest]) if task.startswith("local_") else None
        return None

    def feed(self, base: Path, path: str) -> Feed | None:
        feed = super().feed(base, path)
        if feed is None:
            return None
        # The title is written after the first reply, and the feed must then count as changed.
        with suppress(OSError):
            return replace(feed, stamp=f"{feed.stamp}:{stamp(os.stat(_description_file(feed)))}")
        return feed

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        """The task's title, and the folder that the user gave it. The transcript names only a virtual machine's."""
        task = json_object(small_file(_description_file(feed)))
        facts = super().introduce(feed, session) or Facts()
        if task.get("cliSessionId") == session:
            facts = replace(facts, title=string(task.get("title")) or None)
        match task.get("userSelectedFolders"):
            case [str(folder), *_] if folder:
                return replace(facts, cwd=folder)
        return facts

    def watched(self) -> list[Path]:
        return [self.base]

    def changed(self, paths: set[str]) -> list[Feed] | None:
        inside = os.path.join(self.base, "")
        try:
            feeds = [self.feed(self.base, path) for path in paths if path.startswith(inside)]
        except OSError:
            return None
        return [feed for feed in feeds if feed]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        return []  # Its processes cannot be seen from here, and a terminal's in the same folder is another session.

    def resume(self, summary: Summary) -> list[str] | None:
        return None


def _description_file(feed: Feed) -> str:
    task, _, _ = feed.path.rpartition(f"{os.sep}.claude{os.sep}")
    return f"{task}.json"
