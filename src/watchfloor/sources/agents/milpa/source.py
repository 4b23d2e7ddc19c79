"""The Milpa ledger in the file under an app root."""

import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from watchfloor.model.events import Event
from watchfloor.sources.base import Batch, Feed, Places, Source
from watchfloor.sources.io import lines
from watchfloor.sources.io.files import stamp

LEDGER = Path("var", "agent-sessions.jsonl")
FEED_KEY = "ledger"


class Milpa(Source):
    """The ledger file of one app root. It is one feed, in which the lines of all sessions are interleaved."""

    kind = "milpa"
    label = "Milpa"
    ledger = True
    on_demand = True
    in_files = True

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        return [cls(str(root / LEDGER)) for root in places.roots]

    def lacks(self) -> str | None:
        if os.path.isdir(self.location):
            return f"{self.location} is a folder, not a file"
        if not os.path.isfile(self.location):
            return f"{self.location} is not a regular file"
        return None

    def feeds(self, problems: list[str]) -> list[Feed]:
        # To Milpa, a ledger that is absent or is no regular file is an empty one, and not an error.
        try:
            status = os.stat(self.location)
        except (FileNotFoundError, NotADirectoryError):
            return []
        if not stat.S_ISREG(status.st_mode):
            return []
        return [Feed(FEED_KEY, self.location, stamp(status), size=status.st_size, modified=status.st_mtime)]

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        from watchfloor.sources.agents.milpa.reader import LedgerReader

        return lines.read_file(feed.path, LedgerReader(), cursor)

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        with lines.open_regular(feed.path) as file:
            yield from lines.lines_at(file, locators)

    def reread(self, record: bytes) -> list[Event]:
        from watchfloor.sources.agents.milpa.reader import LedgerReader

        return lines.reread(LedgerReader(), record)

    def watched(self) -> list[Path]:
        # Only the file, since `var/` also holds an app's caches, which change all the time.
        return [Path(self.location)]
