"""Gemini CLI: `tmp/<project>/chats/session-*`. A message is written again under its id as it changes.

The newest message is therefore provisional, and the cursor stays before its first line. A change to an older one
is rare, and makes the session start over. Older versions rewrite one JSON document, which is always read whole.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct

from watchfloor.model.cards import Heartbeat
from watchfloor.model.clock import instant
from watchfloor.model.errors import TooLarge
from watchfloor.model.events import Edit, Event, Facts, Fault, Tokens
from watchfloor.model.sessions import Summary
from watchfloor.model.values import count, dig, mapping, mappings, string
from watchfloor.sources.base import Batch, Feed, Look, Places, Source
from watchfloor.sources.calls import first_question, subject, todo_list
from watchfloor.sources.io import lines
from watchfloor.sources.io.files import FileSource
from watchfloor.sources.io.lines import BOM, Reader, json_object, small_file
from watchfloor.sources.liveness import FolderMatch

MAX_DOCUMENT = 256 << 20
_ITEM_BITS = 20
"""A locator is a line's offset above these bits, and in them the message's number in that line's list, plus 1."""
_EXIT = re.compile(r"^Exit Code: (-?\d{1,9})$", re.MULTILINE)
_FOOTER = re.compile(
    r"^(?:Exit Code|Process Group PGID|Signal|Background PIDs): .*\n?|</?untrusted_context>\n?", re.MULTILINE
)
_SESSION_ID = re.compile(rb'"sessionId"\s?:\s?"([\w.:-]{1,128})"')
_INERT = (
    "read_file",
    "read_many_files",
    "list_directory",
    "glob",
    "grep_search",
    "search_file_content",
    "web_fetch",
    "google_web_search",
    "save_memory",
    "update_topic",
)


def _text(content: object, thoughts: bool = False) -> str:
    parts = (part for part in mappings(content) if bool(part.get("thought")) == thoughts)
    return ("" if thoughts else string(content)) or "\n".join(
        filter(None, (string(part.get("text")) for part in parts))
    )


def _call(given: dict[str, Any], at: float | None) -> list[Event]:
    name, arguments, key = string(given.get("name")), mapping(given.get("args")), string(given.get("id"))
    call = Event("call", at, subject(arguments), key, label=name, input=arguments)
    if name == "run_shell_command":
        call.action, call.command = "shell", string(arguments.get("command"))
    elif name in ("replace", "write_file"):
        new = string(arguments.get("new_string") or arguments.get("content"))
        call.action, call.edits = "edit", (Edit(call.text, string(arguments.get("old_string")), new),)
    elif name == "write_todos":
        call.action = "inert"
        call.todos, call.text = todo_list(arguments.get("todos"), "description")
    elif name == "ask_user":
        call.action, call.text = "question", first_question(arguments)
    elif name in _INERT:
        call.action = "inert"
    status = given.get("status")
    if status not in ("success", "error", "cancelled"):
        return [call]
    answers = [dig(part, "functionResponse", "response") for part in mappings(given.get("result"))]
    text = "\n".join(string(dig(answer, "output") or dig(answer, "error")) for answer in answers)
    result = Event("result", instant(given.get("timestamp")) or at, text, key)
    result.status = "ok" if status == "success" else "failed" if status == "error" else "stopped"
    if call.action == "shell" and status == "success":
        codes = _EXIT.findall(text[-400:])
        result.exit = int(codes[-1]) if codes else 0
        result.status = "failed" if result.exit else "ok"
        result.text = _FOOTER.sub("", text).removeprefix("Output: ").removeprefix("(empty)")
    return [call, result]


def message_events(message: dict[str, Any], session: str = "") -> list[Event]:
    at, kind, text = instant(message.get("timestamp")), message.get("type"), _text(message.get("content"))
    if kind == "user":
        return [Event("prompt", at, text)] if text and not text.startswith("<session_context>") else []
    if kind in ("info", "warning", "error"):
        stopped = text.startswith("Request cancelled")
        return [Event("error" if kind == "error" else "interrupted" if stopped else "notice", at, text)]
    if kind != "gemini":
        return [Event("unknown", at, string(kind))]
    events, calls = [], mappings(message.get("toolCalls"))
    if used := mapping(message.get("tokens")):
        cached = count(used.get("cached"))
        tokens = Tokens(
            max(0, count(used.get("input")) - cached), count(used.get("output")) + count(used.get("thoughts")), cached
        )
        key = f"{session}:{message.get('id')}"
        events.append(Event("usage", at, key=key, label=string(message.get("model")), tokens=tokens))
    thoughts = [
        f"**{string(t.get('subject'))}** {string(t.get('description'))}" for t in mappings(message.get("thoughts"))
    ]
    if thinking := "\n\n".join(thoughts) or _text(message.get("content"), thoughts=True):
        events.append(Event("thinking", at, thinking))
    if text.strip():
        events.append(Event("reply", at, text, final=False if calls else None))
    return events + [event for call in calls for event in _call(call, at)]


class _Records(Reader):
    """Carries each line's object through the common handling of damaged lines."""

    def parse(self, line: bytes) -> list[Event]:
        return [Event("silent", input=msgspec.json.decode(line, type=dict[str, Any]))]


class _Messages(Reader):
    def parse(self, line: bytes) -> list[Event]:
        return message_events(msgspec.json.decode(line, type=dict[str, Any]))


def _listed(record: dict[str, Any]) -> list[dict[str, Any]]:
    return mappings(record.get("messages") or dig(record, "$set", "messages"))[: (1 << _ITEM_BITS) - 1]


class _Memory(Struct, array_like=True):
    latest: float = 0
    """The time of the newest settled message. One that is no newer may be a rewrite."""
    title: str | None = None


class _Chat:
    """The messages from some point on, each in its last version and in the place of its first."""

    def __init__(self, memory: _Memory) -> None:
        self.memory = memory
        self.messages: dict[str, tuple[int, int, dict[str, Any]]] = {}
        self.faults: list[Fault] = []
        self.revises = False
        self.end = 0

    def add(self, start: int, line: bytes | None, finished: bool) -> None:
        found: list[Event] = []
        lines.take(_Records(), line, start << _ITEM_BITS, found, self.faults if finished else [])
        if not finished:
            self.faults += lines.wrong_line_ends(line, start << _ITEM_BITS)
        for record in (event.input for event in found):
            self.memory.title = string(dig(record, "$set", "summary") or record.get("summary")) or self.memory.title
            # `$patch` restates content for the model's context, and `$rewindTo` only shortens that context.
            for item, message in [(0, record)] if "id" in record else enumerate(_listed(record), 1):
                id = str(message.get("id"))
                if id not in self.messages:
                    self.revises = self.revises or (instant(message.get("timestamp")) or 0) <= self.memory.latest
                self.messages[id] = self.messages.get(id, (start,))[0], (start << _ITEM_BITS) + item, message


class GeminiCli(FileSource):
    kind = "gemini-cli"
    label = "Gemini CLI"
    folder = ".gemini"
    subfolders = ("tmp",)
    reader = _Messages
    retention_days = 30

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(base, archive)
        self._by_folder = FolderMatch("gemini")
        self._ids: dict[str, tuple[str, str]] = {}
        """For each path, a stamp and the id that the file had then."""

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        home = places.variables.get("GEMINI_CLI_HOME") or places.home
        return [cls(Path(home).expanduser().absolute() / cls.folder, places.archive)] if home else []

    def identify(self, parts: Sequence[str]) -> str | None:
        chat = len(parts) > 3 and parts[2] == "chats" and parts[-1].endswith((".json", ".jsonl"))
        return parts[-1].rpartition(".")[0] if chat else None

    def feed(self, base: Path, path: str) -> Feed | None:
        if (feed := super().feed(base, path)) is None:
            return None
        # The name holds only the start of the id.
        stamp, session = self._ids.get(path, ("", ""))
        if stamp != feed.stamp:
            session = feed.session
            # Reading a damaged copy will fail again later, and is then reported as that one file's failure.
            with suppress(EOFError, lines.zstd.ZstdError), lines.open_records(path) as file:
                if header := _SESSION_ID.search(file.read(1024)):
                    session = header[1].decode()
            self._ids[path] = feed.stamp, session
        return msgspec.structs.replace(feed, key=session, session=session)

    def companions(self, feed: Feed) -> list[Path]:
        project = _project_folder(feed.path)
        return [project / ".project_root", project.parent.parent / "projects.json"]

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        marker, registry = self.companions(feed)
        cwd = small_file(marker).decode("utf-8-sig", "replace").strip()
        if not cwd:
            known = mapping(json_object(small_file(registry)).get("projects"))
            name = marker.parent.name
            cwd = next(
                (path for path, short in known.items() if name in (short, sha256(path.encode()).hexdigest())), ""
            )
        folder = Path(feed.path).parent
        return Facts(cwd=cwd or None, parent=None if folder.name == "chats" else folder.name)

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        with lines.open_records(feed.path) as file:
            found = os.fstat(file.fileno())
            whole = feed.path.endswith((".json", ".zst"))
            mark = msgspec.msgpack.decode(cursor, type=lines.FileCursor) if cursor and not whole else None
            if mark and not lines.fits(file, mark, found):
                mark = None
            chat = self._chat(feed, file, mark)
            if mark and chat.revises:
                mark, chat = None, self._chat(feed, file, None)
            entries = list(chat.messages.values())
            stop = chat.end if not whole else 1 << 62
            # The cursor may not pass any line of a message that is still provisional, or cut another in two.
            for index, (first, locator, message) in enumerate(reversed(entries)):
                if not whole and (index < 2 or locator >> _ITEM_BITS >= stop or _is_open(message, index)):
                    stop = min(stop, first)
            while late := [first for first, locator, _ in entries if first < stop <= locator >> _ITEM_BITS]:
                stop = min(late)
            batch = Batch(None, restarted=mark is None)
            for first, locator, message in entries:
                lines.number(
                    message_events(message, feed.session), locator, 0, batch.events if first < stop else batch.tail
                )
                if first < stop:
                    chat.memory.latest = max(chat.memory.latest, instant(message.get("timestamp")) or 0)
            for fault in chat.faults:
                (batch.faults if fault.locator >> _ITEM_BITS < stop else batch.tail_faults).append(fault)
            if chat.memory.title:
                batch.events.append(Event("facts", facts=Facts(title=chat.memory.title), locator=-1))
            if not whole:
                state = msgspec.msgpack.encode(chat.memory)
                batch.cursor = msgspec.msgpack.encode(lines.mark_at(file, stop, found, state))
        yield batch

    def _chat(self, feed: Feed, file: IO[bytes], mark: lines.FileCursor | None) -> _Chat:
        chat = _Chat(msgspec.msgpack.decode(mark.state, type=_Memory) if mark else _Memory())
        chat.end = mark.offset if mark else 0
        if _is_document(feed):
            chat.add(0, _document(file), True)
            return chat
        for start, end, line, finished in lines.lines(file, chat.end, lines.unpacked_limit(feed.path)):
            chat.add(start, line, finished)
            chat.end = end if finished else start
        return chat

    def glimpse(self, feed: Feed, size: int) -> list[Event]:
        return []

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        listed: tuple[int, list[dict[str, Any]]] = (-1, [])
        with lines.open_records(feed.path) as file:
            for locator in locators:
                offset, item = divmod(locator, 1 << _ITEM_BITS)
                if not item:
                    yield from ((locator, line) for _, line in lines.lines_at(file, [offset]))
                    continue
                if listed[0] != offset:
                    file.seek(offset)
                    data = _document(file) if _is_document(feed) else file.readline(lines.MAX_LINE)
                    found = lines.reread(_Records(), data)
                    listed = offset, _listed(found[0].input) if found else []
                yield from ((locator, msgspec.json.encode(message)) for message in listed[1][item - 1 : item])

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        return feed.path, locator >> _ITEM_BITS

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        return self._by_folder.heartbeats(look.processes, look.recent)

    def resume(self, summary: Summary) -> list[str] | None:
        return ["gemini", "--resume", summary.id]


def _is_open(message: dict[str, Any], age: int) -> bool:
    unfinished = any(
        call.get("status") not in ("success", "error", "cancelled") for call in mappings(message.get("toolCalls"))
    )
    return unfinished and age < 8


def _is_document(feed: Feed) -> bool:
    return feed.path.removesuffix(".zst").endswith(".json")


def _document(file: IO[bytes]) -> bytes:
    file.seek(0)
    data = b"".join(iter(lambda: file.read(1 << 20) if file.tell() <= MAX_DOCUMENT else b"", b""))
    if len(data) > MAX_DOCUMENT:
        raise TooLarge(f"larger than {MAX_DOCUMENT >> 20} MiB")
    return data.removeprefix(BOM).strip()


def _project_folder(path: str) -> Path:
    return next(folder.parent for folder in Path(path).parents if folder.name == "chats")
