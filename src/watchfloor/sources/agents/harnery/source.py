"""An app root's `.harnery/` folder. All its epochs are one feed, since an agent can live through several."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.cards import Heartbeat
from watchfloor.model.errors import Unavailable
from watchfloor.model.events import Event, Facts
from watchfloor.sources.agents.harnery.layout import CURRENT_EPOCH, NAME_HISTORY, history_files
from watchfloor.sources.base import Batch, Feed, Look, Places, Source
from watchfloor.sources.io import lines
from watchfloor.sources.io.files import no_folder, stamp

if TYPE_CHECKING:
    from watchfloor.sources.agents.harnery.view import EpochView

FOLDER = ".harnery"
_LOCATORS_PER_FILE = 1 << 40
"""A locator is the file's number in the feed times this, plus the line's offset in that file."""


class Cursor(Struct, array_like=True):
    """A place in the feed's row of files."""

    finished: list[str]
    """The stamps of the files before the one being read."""
    within: bytes | None
    """The cursor in the file being read, or None at its start."""


class Harnery(Source):
    """The ledger of one app root: its history as a feed, and its current epoch as heartbeats."""

    kind = "harnery"
    label = "Harnery"
    shadow = True
    on_demand = True
    portable = False
    in_files = True

    def __init__(self, folder: Path) -> None:
        super().__init__(str(folder))
        self.folder = folder
        self._view_lock = threading.Lock()
        self._names: dict[str, str] = {}
        self._names_stamp = ""

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        return [cls(root / FOLDER) for root in places.roots]

    def lacks(self) -> str | None:
        return no_folder(self.folder / CURRENT_EPOCH)

    def feeds(self, problems: list[str]) -> list[Feed]:
        statuses = list(history_files(self.folder, problems).values())
        if not statuses:
            return []
        stamps = " ".join(map(stamp, statuses))
        feed = Feed(
            key="ledger",
            path=self.location,
            stamp=blake2b(stamps.encode(), digest_size=16).hexdigest(),
            size=sum(status.st_size for status in statuses),
            modified=statuses[-1].st_mtime,
        )
        return [feed]

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        from watchfloor.sources.agents.harnery.reader import EpochReader

        files = history_files(self.folder, [])
        paths = list(files)
        stamps = [stamp(status) for status in files.values()]
        sizes = [status.st_size for status in files.values()]

        start = _resume_at(cursor, stamps)
        restarted = not start.finished and start.within is None
        within = start.within
        for number in range(len(start.finished), len(paths)):
            closed = number < len(paths) - 1
            for batch in lines.read_file(str(paths[number]), EpochReader(), within, closed=closed):
                if within and batch.restarted:
                    # The file was rewritten. A feed's rows are taken back only as a whole, so all is read again.
                    yield from self.read(feed, None)
                    return
                _add_to_locators(batch, number * _LOCATORS_PER_FILE)
                # Only the feed's last batch may be without `done`, so the end of any earlier file is given one.
                if closed and batch.done is None:
                    reached = Cursor(stamps[: number + 1], None)
                    batch.done = sizes[number]
                else:
                    reached = Cursor(stamps[:number], batch.cursor)
                if batch.done is not None:
                    batch.done += sum(sizes[:number])
                batch.cursor = msgspec.msgpack.encode(reached)
                batch.restarted = restarted
                restarted = False
                yield batch
            within = None

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        from watchfloor.sources.agents.harnery.side_files import read_names

        # This is asked for each session, so the names are read again only when their file has changed.
        path = self.folder / NAME_HISTORY
        names_stamp = stamp(path.stat()) if path.exists() else ""
        if names_stamp != self._names_stamp:
            self._names = read_names(self.folder)
            self._names_stamp = names_stamp
        return Facts(title=self._names.get(session) or None, cwd=str(self.folder.parent))

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        paths = list(history_files(self.folder, []))
        for number, in_file in groupby(locators, lambda locator: locator // _LOCATORS_PER_FILE):
            if number >= len(paths):
                continue
            first_locator = number * _LOCATORS_PER_FILE
            offsets = [locator - first_locator for locator in in_file]
            with lines.open_regular(paths[number]) as file:
                for offset, line in lines.lines_at(file, offsets):
                    yield first_locator + offset, line

    def reread(self, record: bytes) -> list[Event]:
        from watchfloor.sources.agents.harnery.reader import EpochReader

        return lines.reread(EpochReader(), record)

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        number, offset = divmod(locator, _LOCATORS_PER_FILE)
        paths = list(history_files(self.folder, []))
        if number >= len(paths):
            return feed.path, offset
        return str(paths[number]), offset

    def watched(self) -> list[Path]:
        return [self.folder / name for name in ("ledgers", "active", "presence", "live", NAME_HISTORY)]

    @cached_property
    def _view(self) -> "EpochView":
        from watchfloor.sources.agents.harnery.view import EpochView

        return EpochView(self.folder / CURRENT_EPOCH)

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        from watchfloor.sources.agents.harnery.heartbeats import LocalAgents, remote_heartbeats

        if not self.folder.is_dir():
            return []
        if look.cursors is not None:
            return self._authoritative_heartbeats(look.cursors, look.now)
        with self._view_lock:
            self._view.advance()
            local = LocalAgents(self.folder, self._view).heartbeats(look.now)
            refusal = self._view.refusal(hash_segments=False)
        # Cards stay up over a ledger that fails its checks, but they must not look healthy.
        if refusal:
            for heartbeat in local:
                heartbeat.warning = f"The ledger fails its checks, so this card may be wrong: {refusal}"
        return local + remote_heartbeats(self.folder)

    def _authoritative_heartbeats(self, card_cursors: Mapping[str, int], now: float) -> list[Heartbeat]:
        """For the audit: the local agents, from a fresh read with every check. Raises Unavailable if one fails."""
        from watchfloor.sources.agents.harnery.heartbeats import LocalAgents
        from watchfloor.sources.agents.harnery.view import EpochView

        view = EpochView(self.folder / CURRENT_EPOCH, card_cursors)
        view.advance()
        if refusal := view.refusal(hash_segments=True):
            raise Unavailable(refusal)
        return LocalAgents(self.folder, view).heartbeats(now)


def _resume_at(saved: bytes | None, stamps: list[str]) -> Cursor:
    """The saved cursor, or the feed's start if a file that it had finished has changed or gone."""
    if saved:
        cursor = msgspec.msgpack.decode(saved, type=Cursor)
        finished = len(cursor.finished)
        if finished < len(stamps) and cursor.finished == stamps[:finished]:
            return cursor
    return Cursor([], None)


def _add_to_locators(batch: Batch, first_locator: int) -> None:
    """Turn a batch's offsets in one file into locators in the feed."""
    for event in (*batch.events, *batch.tail):
        event.locator += first_locator
    batch.faults = [replace(fault, locator=fault.locator + first_locator) for fault in batch.faults]
    batch.tail_faults = [replace(fault, locator=fault.locator + first_locator) for fault in batch.tail_faults]
    if batch.cut_off is not None:
        batch.cut_off += first_locator
