"""The common case of a source: a folder with one file of JSON lines for each session."""

import os
import stat
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import ClassVar

from watchfloor.model.errors import explain
from watchfloor.model.events import Event
from watchfloor.sources.base import Batch, Feed, Places, Source
from watchfloor.sources.io import lines
from watchfloor.sources.io.lines import Reader, zstd

_MAX_DEPTH = 8


def stamp(found: os.stat_result) -> str:
    return f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_mode}"


def walk(folder: str, problems: list[str], seen: set[tuple[int, int]], depth: int = 0) -> Iterator[str]:
    """Every file below `folder`. Links are followed, each folder once."""
    try:
        found = os.stat(folder)
        if (found.st_dev, found.st_ino) in seen or depth > _MAX_DEPTH:
            return
        seen.add((found.st_dev, found.st_ino))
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
        elif os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            yield from walk(entry.path, problems, seen, depth + 1)
        else:
            yield entry.path


def unpacked_size(feed: Feed) -> int:
    """The length of the records, which for a compressed file its header may give."""
    if not feed.path.endswith(".zst"):
        return feed.size
    try:
        with lines.open_regular(feed.path) as file:
            return zstd.get_frame_info(file.read(18)).decompressed_size or feed.size
    except (OSError, zstd.ZstdError):
        return 0


class FileSource(Source):
    """Give it `folder`, `reader` and `identify`; compressed files and the archive then work by themselves."""

    folder: ClassVar[str]
    """The agent's folder, relative to the home."""
    variable: ClassVar[str | None] = None
    """The environment variable that replaces it."""
    subfolders: ClassVar[tuple[str, ...]] = ("",)
    reader: ClassVar[type[Reader]]

    def __init__(self, base: Path, archive: Path | None = None) -> None:
        super().__init__(str(base))
        self.base = base
        name = f"{self.kind}-{sha256(os.fsencode(base)).hexdigest()[:8]}"
        self.archive = archive / name if archive else None

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        if given := places.variables.get(cls.variable or ""):
            return [cls(Path(given).expanduser().absolute(), places.archive)]
        return [cls(places.home / cls.folder, places.archive)] if places.home else []

    def identify(self, parts: Sequence[str]) -> str | None:
        """The id of the session in a file, from its path below the base. None if it holds no records."""
        return parts[-1].removesuffix(".jsonl") if parts[-1].endswith(".jsonl") else None

    def companions(self, feed: Feed) -> list[Path]:
        """Small files beside the records that say something about them. They are archived too."""
        return []

    def start(self, feed: Feed) -> Reader:
        return self.reader()

    def present(self) -> bool:
        return self.base.exists() or bool(self.archive and self.archive.exists())

    def feed(self, base: Path, path: str) -> Feed | None:
        session = self.identify(path[len(str(base)) + 1 :].removesuffix(".zst").split(os.sep))
        if session is None:
            return None
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode):
            raise OSError(0, "Not a regular file", path)
        return Feed(session, path, stamp(found), found.st_size, found.st_mtime, session)

    def scan(self, base: Path, problems: list[str]) -> Iterator[Feed]:
        seen: set[tuple[int, int]] = set()
        for subfolder in self.subfolders:
            for path in walk(str(base / subfolder), problems, seen):
                try:
                    if feed := self.feed(base, path):
                        yield feed
                except FileNotFoundError:
                    continue
                except OSError as error:
                    problems.append(explain(error))

    def feeds(self, problems: list[str]) -> list[Feed]:
        chosen: dict[str, Feed] = {}
        for base in filter(None, (self.base, self.archive)):
            for feed in self.scan(base, problems):
                # A session that lies in two places counts once, by its longer copy.
                if (rival := chosen.get(feed.key)) is None or unpacked_size(feed) > unpacked_size(rival):
                    chosen[feed.key] = feed
        return list(chosen.values())

    def changed(self, paths: set[str]) -> list[Feed] | None:
        folders = tuple(os.path.join(self.base / subfolder, "") for subfolder in self.subfolders)
        feeds = []
        for path in paths:
            if not path.startswith(folders):
                continue
            try:
                if feed := self.feed(self.base, path):
                    feeds.append(feed)
                elif os.path.isdir(path):
                    feeds += filter(None, (self.feed(self.base, inner) for inner in walk(path, [], set())))
            except OSError:
                return None
        return feeds

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        return lines.read_file(feed.path, self.start(feed), cursor)

    def glimpse(self, feed: Feed, size: int) -> list[Event]:
        return [] if feed.path.endswith(".zst") else lines.read_end(feed.path, self.start(feed), size)

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        with lines.open_records(feed.path) as file:
            yield from lines.lines_at(file, locators)

    def reread(self, record: bytes) -> list[Event]:
        return lines.reread(self.reader(), record)

    def watched(self) -> list[Path]:
        return [self.base / subfolder for subfolder in self.subfolders]
