"""OpenCode: one live SQLite database, in which each session is a feed and rows are updated in place.

The file also holds credentials. An authoriser lets this connection read four tables and no others.
"""

import os
import sqlite3
import stat
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from watchfloor.model.cards import Heartbeat
from watchfloor.model.clock import from_millis
from watchfloor.model.errors import Unavailable
from watchfloor.model.events import Edit, Event, Facts, Tokens
from watchfloor.model.sessions import Summary
from watchfloor.model.values import count, dig, exit_code, mapping, string
from watchfloor.sources.base import Batch, Feed, Look, Places, Source
from watchfloor.sources.calls import first_question, patch_edits, subject, todo_list
from watchfloor.sources.io import lines
from watchfloor.sources.io.files import stamp
from watchfloor.sources.io.lines import Reader
from watchfloor.sources.liveness import FolderMatch

_READABLE = ("session", "message", "part", "event_sequence", "sqlite_master")
_INERT = ("read", "glob", "grep", "list", "webfetch", "websearch", "todoread", "codesearch", "lsp")
_SILENT = ("step-start", "step-finish", "snapshot", "patch", "agent", "retry")
_MESSAGES = """SELECT rowid, id, time_created, CAST(data AS BLOB) FROM message
    WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id"""
_PLACE = """SELECT (SELECT rowid FROM message WHERE id = ?4), count(*) FROM message
    WHERE session_id = ?1 AND time_created >= ?2 AND (time_created, id) <= (?3, ?4)"""
_CHANGED_AT = """SELECT max(coalesce((SELECT max(time_updated) FROM message WHERE session_id = ?1), 0),
    coalesce((SELECT max(time_updated) FROM part WHERE session_id = ?1), 0))"""

Numbers = dict[str, Any]


def _numbers(connection: sqlite3.Connection) -> Numbers:
    """Each session's latest event number, where the database keeps one. As one value, they are read far faster."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'event_sequence'").fetchone():
        return {}
    (text,) = connection.execute("SELECT json_group_object(aggregate_id, seq) FROM event_sequence").fetchone()
    return msgspec.json.decode(text, type=Numbers)


def _authorise(action: int, table: str | None, *_: object) -> int:
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in _READABLE else sqlite3.SQLITE_OK


def _tool(part: dict[str, Any]) -> list[Event]:
    name, state, key = string(part.get("tool")), mapping(part.get("state")), string(part.get("callID"))
    given = mapping(state.get("input"))
    call = Event("call", from_millis(dig(state, "time", "start")), subject(given), key, label=name, input=given)
    if name == "bash":
        call.action, call.command = "shell", string(given.get("command"))
    elif name in ("edit", "write", "multiedit"):
        new = string(given.get("newString") or given.get("content"))
        call.action, call.edits = "edit", (Edit(call.text, string(given.get("oldString")), new),)
    elif name in ("patch", "apply_patch"):
        call.action, call.edits = "edit", patch_edits(string(given.get("patchText")))
        call.text = ", ".join(edit.path for edit in call.edits)
    elif name == "todowrite":
        call.action = "inert"
        call.todos, call.text = todo_list(given.get("todos"), "content")
    elif name == "question":
        call.action, call.text = "question", first_question(given)
    else:
        call.action = "delegate" if name == "task" else "inert" if name in _INERT else "other"
    if state.get("status") not in ("completed", "error"):
        return [call]
    text = string(state.get("output") or state.get("error"))
    result = Event("result", from_millis(dig(state, "time", "end")), text, key, status="ok")
    if state["status"] == "error":
        result.status = (
            "stopped" if call.action == "shell" or "abort" in text[:80] or "rejected" in text[:80] else "failed"
        )
    elif call.action == "shell":
        result.exit = exit_code(dig(state, "metadata", "exit"))
        result.status = "stopped" if result.exit is None else "failed" if result.exit else "ok"
    return [call, result]


class _Rows(Reader):
    """A part's data, or a message's. Text comes out as a reply; only its message knows if it is a prompt."""

    def parse(self, line: bytes) -> list[Event]:
        data = msgspec.json.decode(line, type=dict[str, Any])
        kind, text, at = data.get("type"), string(data.get("text")), from_millis(dig(data, "time", "start"))
        if "role" in data:
            return _message(data)
        if kind == "tool":
            return _tool(data)
        if kind in ("text", "reasoning"):
            spoken = text.strip() and not data.get("synthetic")
            return [Event("reply" if kind == "text" else "thinking", at, text, final=False)] if spoken else []
        if kind == "compaction":
            return [Event("compaction", at)]
        if kind in ("file", "subtask"):
            return [Event("notice", at, string(data.get("filename") or data.get("description")), label=kind)]
        return [] if kind in _SILENT else [Event("unknown", at, string(kind))]


def _message(data: dict[str, Any]) -> list[Event]:
    """What follows a message's parts: its usage, and the end of the turn if it is that."""
    events, at = (
        [Event("facts", input=data)],
        from_millis(dig(data, "time", "completed") or dig(data, "time", "created")),
    )
    used = mapping(data.get("tokens"))
    out = count(used.get("output")) + count(used.get("reasoning"))
    tokens = Tokens(
        count(used.get("input")), out, count(dig(used, "cache", "read")), count(dig(used, "cache", "write"))
    )
    if tokens != Tokens():
        events.append(Event("usage", at, label=string(data.get("modelID")), tokens=tokens))
    if error := data.get("error"):
        aborted = dig(error, "name") == "MessageAbortedError"
        events.append(
            Event(
                "interrupted" if aborted else "error", at, string(dig(error, "data", "message") or dig(error, "name"))
            )
        )
    elif data.get("finish") not in (None, "tool-calls", "unknown") and dig(data, "time", "completed"):
        events.append(Event("turn_end", at))
    return events


class Cursor(Struct, array_like=True):
    """The last message that can no longer change. A revert deletes it."""

    generation: str = ""
    created: Any = 0
    id: Any = ""
    rowid: int = 0
    number: int = 0
    """Its place among the session's own messages, which changes if an earlier one is deleted."""


class OpenCode(Source):
    kind = "opencode"
    label = "OpenCode"

    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self._by_folder = FolderMatch("opencode")
        self._seen = ""
        self._listed: Numbers = {}
        self._listed_in = ""

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        data = places.variables.get("XDG_DATA_HOME") or (places.home and places.home / ".local" / "share")
        if not data:
            return []
        folder = Path(data).absolute() / "opencode"
        if given := places.variables.get("OPENCODE_DB"):
            return [cls(folder / given)]
        return [cls(path) for path in (folder / "opencode.db", *sorted(folder.glob("opencode-*.db")))]

    def present(self) -> bool:
        try:
            os.lstat(self.location)
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)
        return True

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        if not stat.S_ISREG(os.stat(self.location).st_mode):
            raise Unavailable(f"{self.location}: Not a regular file")
        try:
            read_only = f"{Path(self.location).as_uri()}?mode=ro"
            with closing(sqlite3.connect(read_only, timeout=1, uri=True)) as connection:
                connection.text_factory = lambda data: data.decode(errors="replace")
                connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, lines.MAX_LINE)
                connection.set_authorizer(_authorise)
                connection.execute("BEGIN")
                yield connection
        except sqlite3.Error as error:
            what = "has a schema that is not known" if str(error).startswith("no such") else "cannot be read"
            raise Unavailable(f"{self.location} {what}: {error}") from error

    def _stamp(self) -> str:
        return " ".join(
            stamp(os.stat(path)) for path in (self.location, f"{self.location}-wal") if os.path.exists(path)
        )

    def _generation(self, connection: sqlite3.Connection) -> str:
        """Changes when the file is replaced or vacuumed, either of which may give every row a new number."""
        return f"{os.stat(self.location).st_ino}.{connection.execute('PRAGMA schema_version').fetchone()[0]}"

    def _feed(self, connection: sqlite3.Connection, numbers: Numbers, id: str, updated: object) -> Feed:
        number = numbers[id] if id in numbers else connection.execute(_CHANGED_AT, (id,)).fetchone()[0]
        return Feed(
            str(id), self.location, f"{self._listed_in}:{number}:{updated}", 1, from_millis(updated) or 0, str(id)
        )

    def feeds(self, problems: list[str]) -> list[Feed]:
        # Emptied first, so that after a failure the next change calls for a new list.
        self._seen, self._listed = self._stamp(), {}
        if not self.present():
            return []
        with self._connect() as connection:
            numbers, self._listed_in = _numbers(connection), self._generation(connection)
            rows = connection.execute("SELECT id, time_updated FROM session").fetchall()
            feeds = [self._feed(connection, numbers, *row) for row in rows]
        self._listed = numbers
        return feeds

    def changed(self, paths: set[str]) -> list[Feed] | None:
        """The sessions whose number has moved since the last list. Any other change calls for a new list."""
        if self._stamp() == self._seen:
            return []
        with self._connect() as connection:
            listed, numbers = self._listed, _numbers(connection)
            if numbers.keys() != listed.keys() or self._generation(connection) != self._listed_in:
                return None
            query = "SELECT id, time_updated FROM session WHERE id = ?"
            rows = [connection.execute(query, (id,)).fetchone() for id, n in numbers.items() if n != listed[id]]
            return [self._feed(connection, numbers, *row) for row in rows] if rows and all(rows) else None

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        with self._connect() as connection:
            query = "SELECT parent_id, directory, title, version, time_created FROM session WHERE id = ?"
            parent, cwd, title, version, began = connection.execute(query, (feed.key,)).fetchone() or (None,) * 5
            at = msgspec.msgpack.decode(cursor, type=Cursor) if cursor else Cursor()
            generation = self._generation(connection)
            place = connection.execute(_PLACE, (feed.key, began or 0, at.created, at.id)).fetchone()
            if (generation, *place) != (at.generation, at.rowid, at.number):
                at = Cursor()
            title = "" if string(title).startswith(("New session - ", "Child session - ")) else title
            parent, cwd, title, version = (string(value) or None for value in (parent, cwd, title, version))
            facts = Event("facts", facts=Facts(parent=parent, cwd=cwd, title=title, version=version), locator=-1)
            batch = Batch(msgspec.msgpack.encode(at), [facts], restarted=not at.id)
            # A fork's copies are older than the session itself.
            after = (at.created, at.id) if at.id else (began or 0, "")
            messages = connection.execute(_MESSAGES, (feed.key, *after)).fetchall()
            settled = True
            for index, (rowid, id, created, data) in enumerate(messages):
                part = Batch(None)
                finished = self._take(connection, rowid, id, created, data, part)
                # A message is final when it is complete and followed, or long overtaken after a crash.
                settled = settled and index < len(messages) - 1 and (finished or index < len(messages) - 8)
                (batch.events if settled else batch.tail).extend(part.events)
                (batch.faults if settled else batch.tail_faults).extend(part.faults)
                if settled:
                    batch.cursor = msgspec.msgpack.encode(Cursor(generation, created, id, rowid, at.number + index + 1))
        yield batch

    def _take(
        self, connection: sqlite3.Connection, rowid: int, id: str, created: int, data: bytes, into: Batch
    ) -> bool:
        """Add one message's events. True if it is complete."""
        closing_events: list[Event] = []
        lines.take(_Rows(), data, rowid * 2 + 1, closing_events, into.faults)
        message = mapping(closing_events[0].input) if closing_events else {}
        user, events = message.get("role") == "user", into.events
        query = "SELECT rowid, CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"
        for part, blob in connection.execute(query, (id,)):
            lines.take(_Rows(), blob, part * 2, events, into.faults)
        for event in events:
            event.at = event.at or from_millis(created)
            if user and event.kind == "reply":
                quoted = len(event.text) > 1 and event.text[0] == event.text[-1] == '"'
                event.kind, event.text = "prompt", event.text[1:-1] if quoted else event.text
        events += closing_events[1:]
        return user or not message or bool(dig(message, "time", "completed"))

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        with self._connect() as connection:
            for locator in locators:
                query = (
                    f"SELECT CAST(data AS BLOB) FROM {'message' if locator % 2 else 'part'} WHERE rowid = ? AND "
                    "session_id = ?"
                )
                yield from ((locator, data) for (data,) in connection.execute(query, (locator // 2, feed.key)))

    def reread(self, record: bytes) -> list[Event]:
        return lines.reread(_Rows(), record)

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        return f"{feed.path}, table {'message' if locator % 2 else 'part'}", locator // 2

    def watched(self) -> list[Path]:
        return [Path(self.location), Path(f"{self.location}-wal")]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        return self._by_folder.heartbeats(look.processes, look.recent)

    def resume(self, summary: Summary) -> list[str] | None:
        return ["opencode", "--session", summary.id]
