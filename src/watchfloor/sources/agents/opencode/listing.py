"""Listing the sessions of a database as feeds, and telling which of them have changed."""

import os
from collections.abc import Mapping, Sequence

from watchfloor.model.clock import from_millis
from watchfloor.sources.agents.opencode.database import Database, Listed, connect
from watchfloor.sources.base import Feed
from watchfloor.sources.io.files import stamp


class Listing:
    """It remembers how things stood at the last full list, and `changed` compares with that."""

    def __init__(self, path: str, files: Sequence[str]) -> None:
        """`files` are the database and its write-ahead log."""
        self._path = path
        self._files = files
        self.unknown_tables: list[str] = []
        self.has_version_2 = False
        self._listed_stamp = ""
        self._listed_generation = ""
        self._listed_numbers: dict[str, object] = {}

    def feeds(self) -> list[Feed]:
        self._listed_stamp = self._stamp()
        # Emptied first, so that after a failure the next change calls for a new list.
        self._listed_numbers = {}
        with connect(self._path) as database:
            numbers = database.event_numbers()
            self._listed_generation = database.generation()
            self.unknown_tables = database.unknown_tables()
            self.has_version_2 = "session_v2" in database.tables
            feeds = [self._feed(database, numbers, session) for session in database.all_sessions()]
        self._listed_numbers = numbers
        return feeds

    def changed(self) -> list[Feed] | None:
        """The sessions whose event number has moved since the last list. Any other change calls for a new list."""
        if self._stamp() == self._listed_stamp:
            return []
        with connect(self._path) as database:
            listed = self._listed_numbers
            numbers = database.event_numbers()
            if numbers.keys() != listed.keys() or database.generation() != self._listed_generation:
                return None
            moved = [session for session, number in numbers.items() if number != listed[session]]
            sessions = database.sessions(moved)
            if not moved or len(sessions) < len(moved):
                return None
            return [self._feed(database, numbers, session) for session in sessions]

    def _stamp(self) -> str:
        return " ".join(stamp(os.stat(path)) for path in self._files if os.path.exists(path))

    def _feed(self, database: Database, numbers: Mapping[str, object], session: Listed) -> Feed:
        # `time_updated` has no index, so it is searched only for a session that has no event number.
        progress = numbers[session.id] if session.id in numbers else database.last_change(session)
        return Feed(
            key=str(session.id),
            path=self._path,
            stamp=f"{self._listed_generation}:{session.table}:{progress}:{session.time_updated}",
            size=1,  # Its bytes are not known, so each session weighs the same.
            modified=from_millis(session.time_updated) or 0,
            session=str(session.id),
        )
