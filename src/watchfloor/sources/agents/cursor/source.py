"""Finding Cursor's transcripts. Its login and its settings lie beside `projects`, so nothing else is looked at."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from watchfloor.model.cards import Heartbeat
from watchfloor.model.clock import MINUTE
from watchfloor.model.events import Event, Facts
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Batch, Feed, Look
from watchfloor.sources.io.files import FileSource
from watchfloor.sources.io.lines import Reader

if TYPE_CHECKING:
    from watchfloor.sources.agents.cursor.workspaces import Workspaces

TRANSCRIPTS = "agent-transcripts"
TRUST_FILE = ".workspace-trusted"
_SUBAGENTS = "subagents"
_CLOCK_SLACK = 5 * MINUTE


class Cursor(FileSource):
    """One folder of Cursor's, usually `~/.cursor`. Only a file's place tells its id, its project and its parent."""

    kind = "cursor"
    label = "Cursor"
    folder = ".cursor"
    variable = "CURSOR_DATA_DIR"
    subfolders = ("projects",)
    always_archived = True

    @staticmethod
    def reader() -> Reader:
        from watchfloor.sources.agents.cursor.reader import MessageReader

        return MessageReader()

    def searches(self, parts: Sequence[str]) -> bool:
        """Beside a project's transcripts lie its terminals' output and its MCP servers' files."""
        _projects, *below = parts
        return len(below) <= 1 or below[1] == TRANSCRIPTS

    def identify(self, parts: Sequence[str]) -> str | None:
        match parts:
            case [_projects, _project, folder, *_, name] if folder == TRANSCRIPTS:
                session, extension = os.path.splitext(name)
                return session if extension in (".jsonl", ".txt") else None
        return None

    def feed(self, base: Path, path: str) -> Feed | None:
        feed = super().feed(base, path)
        if feed and _is_plain_text(feed) and self._has_newer_form(base, feed):
            return None
        return feed

    def _has_newer_form(self, base: Path, feed: Feed) -> bool:
        """Some versions write a session both as text and as JSON lines."""
        folder = Path(feed.path).parent.relative_to(base)
        name = f"{feed.session}.jsonl"
        twins = [folder / name, folder / feed.session / name]
        return any(os.path.exists(self.base / twin) or os.path.exists(f"{base / twin}.zst") for twin in twins)

    def companions(self, feed: Feed) -> list[Path]:
        return [_project_folder(feed) / TRUST_FILE]

    @cached_property
    def _workspaces(self) -> "Workspaces":
        from watchfloor.sources.agents.cursor.workspaces import Workspaces

        return Workspaces()

    def _cwd(self, feed: Feed) -> str | None:
        return self._workspaces.folder_of(_project_folder(feed), feed.path)

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        folder = Path(feed.path).parent
        parent = folder.parent.name if folder.name == _SUBAGENTS else None
        return Facts(cwd=self._cwd(feed), parent=parent, lacks_tokens=True)

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        from watchfloor.sources.agents.cursor import plain_text, transcript

        if _is_plain_text(feed):
            yield transcript.read_whole(feed.path, plain_text.messages(feed.path))
        else:
            yield transcript.read(feed.path, cursor, self._cwd(feed))

    def glimpse(self, feed: Feed, size: int) -> list[Event]:
        """Nothing: the end of a file may have no time."""
        return []

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        from watchfloor.sources.agents.cursor import plain_text

        if not _is_plain_text(feed):
            return super().records(feed, locators)
        wanted = set(locators)
        return ((offset, message) for offset, message in plain_text.messages(feed.path) if offset in wanted)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """No process can be tied to a session, so the time of its file decides. One that is yet to come is no sign."""
        later = [summary for summary in look.recent if (summary.last_at or 0) > look.now + _CLOCK_SLACK]
        why = "its file is dated in the future"
        return [Heartbeat(session=summary.id, process="gone", crashed=False, why=why) for summary in later]

    def resume(self, summary: Summary) -> list[str] | None:
        return self.in_own_folder("cursor-agent", "--resume", summary.id)


def _is_plain_text(feed: Feed) -> bool:
    return feed.path.endswith((".txt", ".txt.zst"))


def _project_folder(feed: Feed) -> Path:
    return next(folder.parent for folder in Path(feed.path).parents if folder.name == TRANSCRIPTS)
