"""Finding Gemini CLI's chats and their projects, and telling which of them a process may still hold."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Event, Facts
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.model.values import mapping
from watchfloor.sources.base import Batch, Feed, Look, Places, Source
from watchfloor.sources.folder_match import FolderMatch
from watchfloor.sources.io.files import FileSource
from watchfloor.sources.io.lines import Reader, json_object, open_records, small_file, zstd

_CHATS = "chats"
# `"sessionId":"e5e85139-222e-…"`, in the first line or at the top of a document.
_SESSION_ID = lazy_pattern(rb'"sessionId"\s?:\s?"(?P<id>[\w.:-]{1,128})"')
_HEADER_BYTES = 1024


class _KnownId(Struct, frozen=True):
    """The id that a file had when it had this stamp."""

    stamp: str
    session: str


class GeminiCli(FileSource):
    """One folder of Gemini CLI's, usually `~/.gemini`."""

    kind = "gemini-cli"
    label = "Gemini CLI"
    folder = ".gemini"
    variables = ("GEMINI_CLI_HOME",)
    subfolders = ("tmp",)
    sign_of_sessions = "tmp/*/chats"
    rewinds_files = True
    retention_days = 30

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(base, archive)
        self._by_folder = FolderMatch("gemini")
        self._id_of_path: dict[str, _KnownId] = {}

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        # This variable replaces the home, and not the agent's folder as the other agents' variables do.
        home = places.variables.get("GEMINI_CLI_HOME") or places.home
        if not home:
            return []
        base = Path(home).expanduser().absolute()
        # The sandbox on macOS does not let it write to its usual folder.
        sandboxed = cls(base / ".cache" / cls.folder, places.archive)
        return [cls(base / cls.folder, places.archive), *([sandboxed] if sandboxed.present() else [])]

    @staticmethod
    def reader() -> Reader:
        from watchfloor.sources.agents.gemini.reader import MessageReader

        return MessageReader()

    def identify(self, parts: Sequence[str]) -> str | None:
        """The name of a chat file, which stands in for the id until `feed` has read the header."""
        match parts:
            case [_tmp, _project, folder, *_parents, name] if folder == _CHATS and name.endswith((".json", ".jsonl")):
                stem, _, _ = name.rpartition(".")
                return stem
        return None

    def feed(self, base: Path, path: str) -> Feed | None:
        feed = super().feed(base, path)
        if feed is None:
            return None
        # The name holds only the start of the id: `session-2026-12-25T11-49-e5e85139.jsonl`.
        known = self._id_of_path.get(path)
        if known is None or known.stamp != feed.stamp:
            known = _KnownId(feed.stamp, _id_in_header(path) or feed.session)
            self._id_of_path[path] = known
        return replace(feed, key=known.session, session=known.session)

    def companions(self, feed: Feed) -> list[Path]:
        project = _project_folder(feed)
        return [_root_marker(project), _project_list(project)]

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        # A subagent's chat lies in a folder below `chats` that is named for its parent.
        folder = Path(feed.path).parent.name
        parent = None if folder == _CHATS else folder
        return Facts(cwd=_working_folder(_project_folder(feed)) or None, parent=parent)

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        from watchfloor.sources.agents.gemini.chat import read_chat

        yield read_chat(feed, cursor)

    def glimpse(self, feed: Feed, size: int) -> list[Event]:
        """Nothing: the end of a file holds versions of messages, and does not show where those belong."""
        return []

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        from watchfloor.sources.agents.gemini.records import messages_at

        with open_records(feed.path) as file:
            yield from messages_at(file, feed.path, locators)

    def revisions(self, record: bytes, key: str) -> list[Revision]:
        from watchfloor.sources.agents.gemini.revisions import revisions

        return revisions(record, key)

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        from watchfloor.sources.agents.gemini.records import offset_of

        return feed.path, offset_of(locator)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """Gemini CLI has no registry, lock or open file, so a process in the session's folder is the only sign."""
        return self._by_folder.heartbeats(look.processes, look.recent)

    def resume(self, summary: Summary) -> list[str] | None:
        return ["gemini", "--resume", summary.id]


def _id_in_header(path: str) -> str | None:
    try:
        with open_records(path) as file:
            header = file.read(_HEADER_BYTES)
    except (EOFError, zstd.ZstdError):
        # Reading a damaged copy will fail again later, and is then reported as that one file's failure.
        return None
    found = _SESSION_ID.search(header)
    return found["id"].decode() if found else None


def _project_folder(feed: Feed) -> Path:
    """`tmp/PROJECT`, the folder that holds the feed's `chats`."""
    return next(folder.parent for folder in Path(feed.path).parents if folder.name == _CHATS)


def _root_marker(project: Path) -> Path:
    return project / ".project_root"


def _project_list(project: Path) -> Path:
    return project.parent.parent / "projects.json"


def _working_folder(project: Path) -> str | None:
    """No record names the folder in which the agent worked. The project's marker does, or else the list of all."""
    if marked := small_file(_root_marker(project)).decode("utf-8-sig", "replace").strip():
        return marked
    # The list is `{"projects": {"/work/shop": "shop"}}`. Older folders are named by the SHA-256 of the path instead.
    listed = mapping(json_object(small_file(_project_list(project))).get("projects"))
    for path, short_name in listed.items():
        if project.name in (short_name, sha256(path.encode()).hexdigest()):
            return path
    return None
