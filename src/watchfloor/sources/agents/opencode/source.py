"""Finding OpenCode's databases and the sessions that changed in them, and telling which a process may still hold."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from watchfloor.model.cards import Heartbeat
from watchfloor.model.clock import from_millis
from watchfloor.model.events import Event
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.sources.agents.opencode.database import Database, connect
from watchfloor.sources.agents.opencode.reader import RowReader
from watchfloor.sources.agents.opencode.revisions import revisions
from watchfloor.sources.agents.opencode.session import read_session, row_at
from watchfloor.sources.base import Batch, Feed, Look, Places, Source
from watchfloor.sources.io import lines
from watchfloor.sources.io.files import stamp
from watchfloor.sources.liveness import FolderMatch


class OpenCode(Source):
    """One live SQLite database, in which each session is a feed."""

    kind = "opencode"
    label = "OpenCode"
    takes_folders = True
    variables = ("XDG_DATA_HOME", "OPENCODE_DB")

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._by_folder = FolderMatch("opencode")
        # How things stood when `feeds` last listed the sessions. `changed` compares with these.
        self._listed_stamp = ""
        self._listed_generation = ""
        self._listed_numbers: dict[str, object] = {}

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

    def feeds(self, problems: list[str]) -> list[Feed]:
        self._listed_stamp = self._stamp()
        # Emptied first, so that after a failure the next change calls for a new list.
        self._listed_numbers = {}
        if not self.present():
            return []
        with connect(self.location) as database:
            numbers = database.event_numbers()
            self._listed_generation = database.generation()
            sessions = database.all_update_times()
            feeds = [self._feed(database, numbers, session, updated) for session, updated in sessions]
        self._listed_numbers = numbers
        return feeds

    def changed(self, paths: set[str]) -> list[Feed] | None:
        """The sessions whose event number has moved since the last list. Any other change calls for a new list."""
        if self._stamp() == self._listed_stamp:
            return []
        with connect(self.location) as database:
            listed = self._listed_numbers
            numbers = database.event_numbers()
            if numbers.keys() != listed.keys() or database.generation() != self._listed_generation:
                return None
            moved = [session for session, number in numbers.items() if number != listed[session]]
            sessions = database.update_times(moved)
            if not moved or len(sessions) < len(moved):
                return None
            return [self._feed(database, numbers, session, updated) for session, updated in sessions]

    def _files(self) -> list[str]:
        """New rows go to the write-ahead log first, and leave the database's own file as it was."""
        return [self.location, f"{self.location}-wal"]

    def _stamp(self) -> str:
        return " ".join(stamp(os.stat(path)) for path in self._files() if os.path.exists(path))

    def _feed(self, database: Database, numbers: Mapping[str, object], session: str, updated: object) -> Feed:
        # `time_updated` has no index, so it is searched only for a session that has no event number.
        progress = numbers[session] if session in numbers else database.last_change(session)
        return Feed(
            key=str(session),
            path=self.location,
            stamp=f"{self._listed_generation}:{progress}:{updated}",
            size=1,  # Its bytes are not known, so each session weighs the same.
            modified=from_millis(updated) or 0,
            session=str(session),
        )

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        # The connection is closed before the batch is handed on, so that OpenCode's log is not held meanwhile.
        with connect(self.location) as database:
            batch = read_session(database, feed.key, cursor)
        yield batch

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        with connect(self.location) as database:
            for locator in locators:
                table, rowid = row_at(locator)
                for data in database.data_at(table, rowid, feed.key):
                    yield locator, data

    def reread(self, record: bytes) -> list[Event]:
        return lines.reread(RowReader(), record)

    def revisions(self, record: bytes, key: str) -> list[Revision]:
        return revisions(record)

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        table, rowid = row_at(locator)
        return f"{feed.path}, table {table}", rowid

    def watched(self) -> list[Path]:
        return [Path(path) for path in self._files()]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """OpenCode leaves no sign for each session, so a process in the session's folder is the only one."""
        return self._by_folder.heartbeats(look.processes, look.recent)

    def resume(self, summary: Summary) -> list[str] | None:
        return ["opencode", "--session", summary.id]
