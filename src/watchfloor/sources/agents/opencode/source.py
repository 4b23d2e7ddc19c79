"""Finding OpenCode's databases and the sessions that changed in them, and telling which a process may still hold."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Event
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Batch, Feed, Look, Places, Source
from watchfloor.sources.folder_match import FolderMatch

if TYPE_CHECKING:
    from watchfloor.sources.agents.opencode.listing import Listing
    from watchfloor.sources.agents.opencode.service import ServiceWatch

_NAMED_TABLES = 5


class OpenCode(Source):
    """One live SQLite database, in which each session is a feed."""

    kind = "opencode"
    label = "OpenCode"
    takes_folders = True
    variables = ("XDG_DATA_HOME", "OPENCODE_DB")

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._by_folder = FolderMatch("opencode")

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        if given := places.variables.get("XDG_DATA_HOME"):
            data_home = Path(given)
        elif places.home:
            data_home = places.home / ".local" / "share"
        else:
            return []
        folder = data_home.absolute() / "opencode"
        if name := places.variables.get("OPENCODE_DB"):
            return [cls(folder / name)]
        return cls.in_folder(folder, places)

    @classmethod
    def in_folder(cls, folder: Path, places: Places) -> list[Source]:
        """One instance for each database in a data folder of OpenCode's."""
        # Each other release channel has a database of its own.
        other_channels = sorted(folder.glob("opencode-*.db"))
        return [cls(path) for path in (folder / "opencode.db", *other_channels)]

    def present(self) -> bool:
        try:
            os.lstat(self.location)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError:
            # It may be there, in a folder that we cannot enter. Reading it will say what is wrong.
            return True
        return True

    @cached_property
    def _listing(self) -> "Listing":
        from watchfloor.sources.agents.opencode.listing import Listing

        return Listing(self.location, self._files())

    def feeds(self, problems: list[str]) -> list[Feed]:
        return self._listing.feeds() if self.present() else []

    def unknown_storage(self) -> str | None:
        tables = self._listing.unknown_tables if self.present() else []
        if not tables:
            return None
        return f"tables that are not known ({', '.join(tables[:_NAMED_TABLES])})"

    def changed(self, paths: set[str]) -> list[Feed] | None:
        return self._listing.changed() if self.present() else None

    def _files(self) -> list[str]:
        """New rows go to the write-ahead log first, and leave the database's own file as it was."""
        return [self.location, f"{self.location}-wal"]

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        from watchfloor.sources.agents.opencode.database import connect
        from watchfloor.sources.agents.opencode.session import read_session

        # The connection is closed before the batch is handed on, so that OpenCode's log is not held meanwhile.
        with connect(self.location) as database:
            batch = read_session(database, feed.key, cursor)
        yield batch

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        from watchfloor.sources.agents.opencode import records

        return records.at(self.location, feed.key, locators)

    def reread(self, record: bytes) -> list[Event]:
        from watchfloor.sources.agents.opencode import records

        return records.events(record)

    def revisions(self, record: bytes, key: str) -> list[Revision]:
        from watchfloor.sources.agents.opencode import records

        return records.revisions(record, key)

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        from watchfloor.sources.agents.opencode.messages import row_at

        table, rowid = row_at(locator)
        return f"{feed.path}, table {table}", rowid

    def watched(self) -> list[Path]:
        return [Path(path) for path in self._files()]

    @cached_property
    def _service(self) -> "ServiceWatch":
        from watchfloor.sources.agents.opencode.service import ServiceWatch

        return ServiceWatch(self.location, self._by_folder)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """OpenCode 1 leaves no sign for each session, so a process in the session's folder is the only one."""
        if self._listing.has_version_2:
            return self._service.heartbeats(look)
        return self._by_folder.heartbeats(look.processes, look.recent)

    def resume(self, summary: Summary) -> list[str] | None:
        return ["opencode", "--session", summary.id]
