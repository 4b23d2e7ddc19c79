"""The common case of a source: a folder with one file of JSON lines for each session."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import ClassVar, Protocol

from watchfloor.model.errors import explain
from watchfloor.model.events import Event
from watchfloor.sources.base import Batch, Feed, Places, Source
from watchfloor.sources.io import lines
from watchfloor.sources.io.bookmarks import open_before
from watchfloor.sources.io.lines import Reader, zstd

_MAX_FOLDER_DEPTH = 8
_ZSTD_HEADER_BYTES = 18


class _NewReader(Protocol):
    def __call__(self) -> Reader: ...


class FileSource(Source):
    """A source whose sessions are files of JSON lines, which the agent appends to.

    A subclass sets `kind`, `label`, `folder` and `reader`. Growing, replaced and damaged files, copies compressed as
    `.zst`, and the archive then work by themselves. Override `identify` to choose and name the files.
    """

    folder: ClassVar[str]
    """The agent's folder, relative to the home."""
    variable: ClassVar[str | None] = None
    """The environment variable that names another folder in its place."""
    subfolders: ClassVar[tuple[str, ...]] = ("",)
    """The folders below it that hold records, the usual one first. By default all of it is searched."""
    reader: ClassVar[_NewReader]
    """The class that turns a line into events, or a static method that imports it and gives an instance."""
    sign_of_sessions: ClassVar[str | None] = None
    """A pattern that matches something below an agent's folder with sessions, such as `projects/*/*.jsonl`.

    With one, the user is told of a folder like `.claude-work` that is not being read.
    """
    always_archived: ClassVar[bool] = False
    """`watchfloor archive` copies its records, though it has no `retention_days`."""
    in_files = True
    takes_folders = True

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        """`base` is the agent's folder. `archive` is `Places.archive`, below which each source has a folder."""
        super().__init__(str(base))
        self.base = base
        # The name is part of the archive's stored format.
        digest = sha256(os.fsencode(base)).hexdigest()[:8]
        self.archive = archive / f"{self.kind}-{digest}" if archive else None

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        """One instance: for the folder that `variable` names, or else for `folder` in the home."""
        if cls.variable and places.variables.get(cls.variable):
            base = Path(places.variables[cls.variable]).expanduser().absolute()
            return [cls(base, places.archive)]
        if places.home:
            return [cls(places.home / cls.folder, places.archive)]
        return []

    @classmethod
    def in_folder(cls, folder: Path, places: Places) -> list[Source]:
        """One instance, with `folder` as the agent's."""
        return [cls(folder, places.archive)]

    def identify(self, parts: Sequence[str]) -> str | None:
        """The id of the session in a file, or None if the file holds no records and must not be opened.

        `parts` are the names on its path below the agent's folder, without any `.zst` at the end. By default every
        `ID.jsonl` is a session.
        """
        name = parts[-1]
        if not name.endswith(".jsonl"):
            return None
        return name.removesuffix(".jsonl")

    def searches(self, parts: Sequence[str]) -> bool:
        """Whether a folder below the `subfolders` may hold records. `parts` are as for `identify`.

        Override it if the agent keeps much else there, such as copies of the files that it edits.
        """
        return True

    def companions(self, feed: Feed) -> list[Path]:
        """Small files in the agent's folder that say something about a feed. They are archived with it."""
        return []

    def start(self, feed: Feed) -> Reader:
        """A new reader for a feed's first line. Override it to tell the reader something about the file."""
        return self.reader()

    def present(self) -> bool:
        """Whether the agent's folder exists, or the archive has copies from it."""
        return any(base.exists() for base in self._bases())

    def lacks(self) -> str | None:
        """The first of the `subfolders`, if it is gone."""
        return no_folder(self.base / self.subfolders[0])

    def feed(self, base: Path, path: str) -> Feed | None:
        """The feed of the file at `path`, which lies below `base`: the agent's folder, or its copy in the archive.

        None if `identify` refuses it. Raises OSError if it is gone or is not a regular file.
        """
        session = self.identify(_parts_below(base, path.removesuffix(".zst")))
        if session is None:
            return None
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode):
            raise OSError(0, "Not a regular file", path)
        return Feed(
            key=session, path=path, stamp=stamp(found), size=found.st_size, modified=found.st_mtime, session=session
        )

    def scan(self, base: Path, problems: list[str]) -> Iterator[Feed]:
        """The feed of every file in the `subfolders` of `base`. What cannot be looked at is added to `problems`."""
        return self._scan_folders(base, [base / subfolder for subfolder in self.subfolders], problems)

    def _scan_folders(self, base: Path, folders: Sequence[Path], problems: list[str]) -> Iterator[Feed]:
        seen: set[tuple[int, int]] = set()
        for folder in folders:
            for path in _walk(str(folder), partial(self._searches, base), problems, seen):
                try:
                    if feed := self.feed(base, path):
                        yield feed
                except FileNotFoundError:
                    continue  # It was deleted after its folder was listed.
                except OSError as error:
                    problems.append(explain(error))

    def feeds(self, problems: list[str]) -> list[Feed]:
        """The feeds in the agent's folder and in the archive. A session in two files counts once, by the longer."""
        chosen: dict[str, Feed] = {}
        for base in self._bases():
            for feed in self.scan(base, problems):
                rival = chosen.get(feed.key)
                if rival is None or unpacked_size(feed) > unpacked_size(rival):
                    chosen[feed.key] = feed
        return list(chosen.values())

    def changed(self, paths: set[str]) -> list[Feed] | None:
        """The feeds at or below these paths. None if one of them is gone or cannot be looked at."""
        prefixes = tuple(os.path.join(self.base / subfolder, "") for subfolder in self.subfolders)
        feeds: list[Feed] = []
        try:
            for path in paths:
                if path.startswith(prefixes):
                    feeds.extend(self._feeds_at(path))
        except OSError:
            return None
        return feeds

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        """The lines after `cursor`, or all of them if the file was replaced. A locator is a line's offset in bytes."""
        return lines.read_file(feed.path, self.start(feed), cursor)

    def glimpse(self, feed: Feed, size: int) -> list[Event]:
        """The events of the last `size` bytes. A compressed file gives none, since it can only be read whole."""
        if lines.is_compressed(feed.path):
            return []
        return lines.read_end(feed.path, self.start(feed), size)

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        """Each locator with the line that starts there."""
        with open_before(feed.path, min(locators, default=0)) as file:
            yield from lines.lines_at(file, locators)

    def reread(self, record: bytes) -> list[Event]:
        """The events that a new `reader` finds in one line. `start` is not used for it."""
        return lines.reread(self.reader(), record)

    def watched(self) -> list[Path]:
        """The `subfolders` of the agent's folder."""
        return [self.base / subfolder for subfolder in self.subfolders]

    def in_own_folder(self, *words: str) -> list[str]:
        """The words of a command of the agent's, for `resume`. If the folder is not the usual one, they name it."""
        if self.variable is None or self.base.match(self.folder):
            return list(words)
        return ["env", f"{self.variable}={self.base}", *words]

    def _searches(self, base: Path, folder: str) -> bool:
        return self.searches(_parts_below(base, folder))

    def _bases(self) -> list[Path]:
        if self.archive is None:
            return [self.base]
        return [self.base, self.archive]

    def _feeds_at(self, path: str) -> Iterator[Feed]:
        if feed := self.feed(self.base, path):
            yield feed
        elif os.path.isdir(path) and self._searches(self.base, path):
            # Files that are written into a new folder before it is being watched are not announced themselves.
            for inner in _walk(path, partial(self._searches, self.base), problems=[], seen=set()):
                if feed := self.feed(self.base, inner):
                    yield feed


def _parts_below(base: Path, path: str) -> list[str]:
    # This runs for every file at every scan, and slicing is much quicker than pathlib.
    return path[len(str(base)) + len(os.sep) :].split(os.sep)


def no_folder(path: Path) -> str | None:
    """Says that there is no folder at `path`. None if there is one, or if that cannot be told."""
    try:
        if not stat.S_ISDIR(os.stat(path).st_mode):
            return f"{path} is not a folder"
    except (FileNotFoundError, NotADirectoryError):
        return f"{path} does not exist"
    except OSError:
        return None  # Looking for the feeds fails too, and reports why.
    return None


def stamp(found: os.stat_result) -> str:
    """A text that changes when a file is written or replaced, or when its permissions are put right."""
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_mode}"


def unpacked_size(feed: Feed) -> int:
    """The length of the records. For a compressed file, that is what its header says, or 0 if it cannot be read."""
    if not lines.is_compressed(feed.path):
        return feed.size
    try:
        with lines.open_regular(feed.path) as file:
            frame = zstd.get_frame_info(file.read(_ZSTD_HEADER_BYTES))
    except (OSError, zstd.ZstdError):
        return 0
    return frame.decompressed_size or feed.size  # A header need not state it.


def _walk(
    folder: str, enters: Callable[[str], bool], problems: list[str], seen: set[tuple[int, int]], depth: int = 0
) -> Iterator[str]:
    """Every file in `folder` and in those below it that it `enters`, in the order of their names.

    Links are followed. `seen` collects the device and inode of each folder, so that a loop of links is entered once.
    """
    try:
        found = os.stat(folder)
        identity = (found.st_dev, found.st_ino)
        if identity in seen or depth > _MAX_FOLDER_DEPTH:
            return
        seen.add(identity)
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        problems.append(explain(error))
        return
    for entry in entries:
        if not entry.name.isprintable():
            problems.append(f"{folder}: {entry.name!a} is not a name that can be shown")
        elif not _is_folder(entry):
            yield entry.path
        elif enters(entry.path):
            yield from _walk(entry.path, enters, problems, seen, depth + 1)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    if entry.is_symlink():
        return os.path.isdir(entry)  # `entry.is_dir` would raise for a link that leads to itself.
    return entry.is_dir()
