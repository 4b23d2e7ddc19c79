"""An app root's `.harnery/` folder. All its epochs are one feed, since an agent can live through several."""

import threading
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import groupby
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.cards import Heartbeat
from watchfloor.model.errors import Unavailable
from watchfloor.model.events import Event, Facts
from watchfloor.sources.agents.harnery.layout import history_files
from watchfloor.sources.agents.harnery.reader import EpochReader
from watchfloor.sources.agents.harnery.view import View, names, remote_heartbeats
from watchfloor.sources.base import Batch, Feed, Look, Places, Source
from watchfloor.sources.io import lines
from watchfloor.sources.io.files import stamp

FOLDER = ".harnery"
_FILE_SHIFT = 40
"""A locator holds the file's number above this many bits of offset."""


class Cursor(Struct, array_like=True):
    finished: list[str]
    """The stamps of the files before the one being read."""
    inner: bytes | None


class Harnery(Source):
    kind = "harnery"
    label = "Harnery"
    shadow = True
    on_demand = True
    portable = False

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder))
        self.folder = folder
        self._view, self._viewing = View(folder), threading.Lock()
        self._names: tuple[str, dict[str, str]] = ("", {})

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        return [cls(root / FOLDER) for root in places.roots]

    def _files(self) -> list[Path]:
        return list(history_files(self.folder, []))

    def feeds(self, problems: list[str]) -> list[Feed]:
        if not (found := list(history_files(self.folder, problems).values())):
            return []
        stamps = blake2b(" ".join(map(stamp, found)).encode(), digest_size=16).hexdigest()
        return [Feed("ledger", self.location, stamps, sum(each.st_size for each in found), found[-1].st_mtime)]

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        files = history_files(self.folder, [])
        paths, stamps, sizes = list(files), list(map(stamp, files.values())), [each.st_size for each in files.values()]
        at = msgspec.msgpack.decode(cursor, type=Cursor) if cursor else None
        if at is None or len(at.finished) >= len(paths) or at.finished != stamps[: len(at.finished)]:
            at = Cursor([], None)
        restarted = not at.finished and at.inner is None
        for number in range(len(at.finished), len(paths)):
            inner, base = at.inner if number == len(at.finished) else None, number << _FILE_SHIFT
            closed = number < len(paths) - 1
            for batch in lines.read_file(str(paths[number]), EpochReader(), inner, closed=closed):
                if inner and batch.restarted:
                    yield from self.read(feed, None)
                    return
                for event in (*batch.events, *batch.tail):
                    event.locator += base
                for faults in (batch.faults, batch.tail_faults):
                    faults[:] = [replace(fault, locator=fault.locator + base) for fault in faults]
                reached = Cursor(stamps[:number], batch.cursor)
                if closed and batch.done is None:
                    reached, batch.done = Cursor(stamps[: number + 1], None), sizes[number]
                batch.done = None if batch.done is None else batch.done + sum(sizes[:number])
                batch.cursor, batch.restarted, restarted = msgspec.msgpack.encode(reached), restarted, False
                yield batch

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        history = self.folder / ".name-history"
        if (mark := stamp(history.stat()) if history.exists() else "") != self._names[0]:
            self._names = mark, names(self.folder)
        return Facts(title=self._names[1].get(session) or None, cwd=str(self.folder.parent))

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        paths = self._files()
        for number, group in groupby(locators, lambda locator: locator >> _FILE_SHIFT):
            base = number << _FILE_SHIFT
            if number < len(paths):
                with lines.open_regular(paths[number]) as file:
                    yield from ((base + at, line) for at, line in lines.lines_at(file, [each - base for each in group]))

    def reread(self, record: bytes) -> list[Event]:
        return lines.reread(EpochReader(), record)

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        number, offset = divmod(locator, 1 << _FILE_SHIFT)
        return next(map(str, self._files()[number:]), feed.path), offset

    def watched(self) -> list[Path]:
        return [self.folder / name for name in ("ledgers", "active", "presence", "live", ".name-history")]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        if not self.folder.is_dir():
            return []
        if look.cursors is not None:
            view = View(self.folder, look.cursors)
            view.advance()
            if refusal := view.refusal(thorough=True):
                raise Unavailable(refusal)
            return view.heartbeats(look.now)
        with self._viewing:
            self._view.advance()
            beats, refusal = self._view.heartbeats(look.now), self._view.refusal(thorough=False)
        for beat in beats:
            beat.warning = refusal and f"The ledger fails its checks, so this card may be wrong: {refusal}"
        return beats + remote_heartbeats(self.folder)
