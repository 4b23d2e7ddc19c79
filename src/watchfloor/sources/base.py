"""What a source is. Nothing outside this package knows any format."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Event, Facts, Fault
from watchfloor.model.sessions import Summary
from watchfloor.system import Processes


class Places(Struct, frozen=True):
    """Where sources may look. A source that is given nothing it can use locates nothing."""

    home: Path | None = None
    roots: tuple[Path, ...] = ()
    variables: Mapping[str, str] = {}
    """The agents' own environment variables. Empty when the user named the home."""
    archive: Path | None = None


class Feed(Struct, frozen=True):
    """One thing that is read with one cursor: a file, a ledger, a session in a database."""

    key: str
    """Stays the same when the records move or are compressed."""
    path: str
    stamp: str
    """Changes whenever the records may have."""
    size: int = 0
    modified: float = 0
    session: str = ""
    """The session of events that name none."""


class Batch(Struct):
    """A stretch of a feed. `events` are final; `tail` may yet change, so it is read again from `cursor`."""

    cursor: bytes | None
    events: list[Event] = []
    faults: list[Fault] = []
    tail: list[Event] = []
    tail_faults: list[Fault] = []
    restarted: bool = False
    """All that was read from this feed before is void."""
    done: int | None = None
    """Bytes read so far, on every batch but the last."""


class Look(Struct):
    """The question that `Source.heartbeats` answers."""

    processes: Processes
    recent: Sequence[Summary]
    """Sessions that were active lately, or had a heartbeat at the last look."""
    now: float
    cursors: Mapping[str, int] | None = None
    """Set for an authoritative read, which must use no remembered state: where each captured card was drawn."""


class Source:
    """One place that is read, in one format. Instances must pickle, or set `portable` to False."""

    kind: ClassVar[str]
    label: ClassVar[str]
    version: str = ""
    """Change it whenever the same records would give other events, or the reader's fields change.

    What was indexed under another version is read again. On a plug-in's located instances it also holds the
    version of the distribution, so that a new release has the same effect.
    """
    ledger: ClassVar[bool] = False
    """The records decide state, debt and closure themselves, and nothing is derived from them."""
    shadow: ClassVar[bool] = False
    """Its sessions may have a transcript in another source, under the same id. That one then stands for both."""
    on_demand: ClassVar[bool] = False
    """Looking for changes is so cheap that every read does it."""
    portable: ClassVar[bool] = True
    """A worker process can read it."""
    retention_days: ClassVar[int | None] = None
    package: str | None = None
    """The distribution that supplied it, if that is not watchfloor."""

    def __init__(self, location: str) -> None:
        self.location = location

    @classmethod
    def locate(cls, places: Places) -> "list[Source]":
        """The instances to read, whether their records exist yet or not."""
        raise NotImplementedError

    def present(self) -> bool:
        return Path(self.location).exists()

    def feeds(self, problems: list[str]) -> list[Feed]:
        """Every feed there is now. What cannot be looked at is described in `problems`."""
        raise NotImplementedError

    def changed(self, paths: set[str]) -> list[Feed] | None:
        """The feeds that these changed paths belong to, or None if only `feeds` can tell."""
        return None

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        """One batch or more, from `cursor` to the end. The source itself notices a cursor that no longer fits."""
        raise NotImplementedError

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        """What files beside the records say about a session."""
        return None

    def glimpse(self, feed: Feed, size: int) -> list[Event]:
        """The events of the last `size` bytes, for a card that cannot wait for the index."""
        return []

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        """The raw record at each locator, in ascending order. One that is gone is left out."""
        raise NotImplementedError

    def reread(self, record: bytes) -> list[Event]:
        """A record's events with the same `part` that `read` gave them."""
        raise NotImplementedError

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        """The file and position that a person would look at."""
        return feed.path, locator

    def watched(self) -> list[Path]:
        """The folders in which a change means that there is something new to read."""
        return [Path(self.location)]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """Signs of life from outside the feeds. On an authoritative read it may raise `Unavailable`."""
        return []

    def resume(self, summary: Summary) -> list[str] | None:
        """The command that reopens a session."""
        return None
