"""Finding Copilot CLI's sessions. Each has a folder in `session-state`, and nothing outside that is opened."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Facts
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Batch, Feed, Look
from watchfloor.sources.io.files import FileSource, stamp
from watchfloor.sources.io.lines import Reader

_SESSIONS = "session-state"
_EVENTS = "events.jsonl"
_WORKSPACE = "workspace.yaml"
_TODOS = "session.db"


class CopilotCli(FileSource):
    """One folder of Copilot CLI's, usually `~/.copilot`. A session's subagents are in its own file."""

    kind = "copilot-cli"
    label = "Copilot CLI"
    folder = ".copilot"
    variable = "COPILOT_HOME"
    subfolders = (_SESSIONS,)
    always_archived = True

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(base, archive)
        self._locked: set[str] = set()
        """The sessions in whose folders a lock file has been seen."""
        self._other_events: str | None = None
        """A file that seems to hold a session's events in a new form."""

    @staticmethod
    def reader() -> Reader:
        from watchfloor.sources.agents.copilot.reader import EventReader

        return EventReader()

    def start(self, feed: Feed) -> Reader:
        from watchfloor.sources.agents.copilot.reader import EventReader

        return EventReader(feed.session)

    def searches(self, parts: Sequence[str]) -> bool:
        """Below a session's folder lie its checkpoints, and copies of the files that it edits."""
        return len(parts) <= len([_SESSIONS, "ID"])

    def identify(self, parts: Sequence[str]) -> str | None:
        match parts:
            case [_sessions, session, name] if name == _EVENTS:
                return session
            case [_sessions, name] if name.endswith(".jsonl"):  # The earliest versions had no folders.
                return name.removesuffix(".jsonl")
        return None

    def feed(self, base: Path, path: str) -> Feed | None:
        folder, name = os.path.split(path)
        # Noting the locks here spares a second walk through every session's folder.
        if name.startswith("inuse."):
            self._locked.add(os.path.basename(folder))
        if name.startswith("events.") and not name.startswith(_EVENTS):
            self._other_events = path
        feed = super().feed(base, path)
        # `/rename` changes only the file beside the events, and the feed must still count as changed.
        with suppress(OSError):
            if feed:
                feed = replace(feed, stamp=f"{feed.stamp} {stamp(os.stat(os.path.join(folder, _WORKSPACE)))}")
        return feed

    def unknown_storage(self) -> str | None:
        if self._other_events and os.path.exists(self._other_events):
            return f"events in a file of an unknown kind ({self._other_events})"
        return None

    def changed(self, paths: set[str]) -> list[Feed] | None:
        renamed = {path.removesuffix(_WORKSPACE) + _EVENTS for path in paths if path.endswith(_WORKSPACE)}
        return super().changed(paths | set(filter(os.path.exists, renamed)))

    def companions(self, feed: Feed) -> list[Path]:
        return [_beside(feed, _WORKSPACE), _beside(feed, _TODOS)]

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        from watchfloor.sources.agents.copilot.side_files import title_in

        return Facts(title=title_in(_beside(feed, _WORKSPACE))) if session == feed.session else None

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        from watchfloor.sources.agents.copilot.side_files import todos_in

        for batch in super().read(feed, cursor):
            # The database holds only the list as it is now, so that goes where the next read replaces it.
            if batch.done is None:
                batch.tail += todos_in(_beside(feed, _TODOS))
            yield batch

    def revisions(self, record: bytes, key: str) -> list[Revision]:
        from watchfloor.sources.agents.copilot.revisions import revisions

        return revisions(record)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        from watchfloor.sources.agents.copilot.locks import heartbeats

        return heartbeats(self.base / _SESSIONS, self._locked, look)

    def resume(self, summary: Summary) -> list[str] | None:
        return self.in_own_folder("copilot", f"--resume={summary.id}")


def _beside(feed: Feed, name: str) -> Path:
    return Path(feed.path).with_name(name)
