"""Finding pi's sessions, and telling which of them a process may still hold."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from watchfloor.model.cards import Heartbeat
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Look, Places, Source
from watchfloor.sources.folder_match import FolderMatch
from watchfloor.sources.io.files import FileSource
from watchfloor.sources.io.lines import Reader

_SESSIONS = "sessions"
_SESSIONS_VARIABLE = "PI_CODING_AGENT_SESSION_DIR"


class Pi(FileSource):
    """One folder of pi's, usually `~/.pi/agent`. Its keys lie beside `sessions`, so nothing else is looked at."""

    kind = "pi"
    label = "pi"
    folder = ".pi/agent"
    variable = "PI_CODING_AGENT_DIR"
    variables = (_SESSIONS_VARIABLE,)
    subfolders: ClassVar[tuple[str, ...]] = (_SESSIONS,)
    always_archived = True

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(base, archive)
        self._by_folder = FolderMatch("pi")

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        found = super().locate(places)
        if named := places.variables.get(_SESSIONS_VARIABLE):
            folder = Path(named).expanduser().absolute()
            if not any(folder.is_relative_to(Path(source.location, _SESSIONS)) for source in found):
                found.append(PiSessions(folder, places.archive))
        return found

    @classmethod
    def in_folder(cls, folder: Path, places: Places) -> list[Source]:
        """The user may name a folder like `~/.pi/agent`, or one to which pi's `sessionDir` sends its sessions."""
        source_class = Pi if os.path.isdir(folder / _SESSIONS) else PiSessions
        return [source_class(folder, places.archive)]

    @staticmethod
    def reader() -> Reader:
        from watchfloor.sources.agents.pi.reader import EntryReader

        return EntryReader()

    def identify(self, parts: Sequence[str]) -> str | None:
        return session_of(parts[-1])

    def revisions(self, record: bytes, key: str) -> list[Revision]:
        from watchfloor.sources.agents.pi.revisions import revisions

        return revisions(record)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """pi has no registry, lock or open file, so a process in the session's folder is the only sign."""
        return self._by_folder.heartbeats(look.processes, look.recent)

    def resume(self, summary: Summary) -> list[str] | None:
        return self.in_own_folder("pi", "--session", summary.id)


class PiSessions(Pi):
    """A folder to which pi has been told to write its sessions."""

    subfolders = ("",)

    def resume(self, summary: Summary) -> list[str] | None:
        return ["env", f"{_SESSIONS_VARIABLE}={self.base}", "pi", "--session", summary.id]


def session_of(path: str) -> str | None:
    """The id in a path that ends like `2026-01-31T09-00-00-000Z_ID.jsonl`."""
    found = re.search(r"\d{4}-\d\d-\d\dT[\d-]{8,12}Z_(?P<session>[^/\\]{1,200})\.jsonl\Z", path)
    return found["session"] if found else None
