"""The contract between watchfloor and a source. Nothing outside this package knows any agent's format."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from watchfloor.model.cards import Heartbeat
from watchfloor.model.events import Event, Facts, Fault
from watchfloor.model.revisions import Revision
from watchfloor.model.sessions import Summary
from watchfloor.system.processes import Processes

NO_RECORD = -1
"""The locator of facts that are given anew with every batch, and have no record to be found again."""


class Places(Struct, frozen=True):
    """Where sources may look. A source looks nowhere else, and locates nothing if it can use none of these."""

    home: Path | None = None
    """The folder that holds the agents' own folders, such as `.codex`."""
    roots: tuple[Path, ...] = ()
    """The folders of apps that keep a ledger."""
    variables: Mapping[str, str] = {}
    """The environment, for an agent's own variables such as `CODEX_HOME`. Empty when the user named the home."""
    archive: Path | None = None
    """The folder with watchfloor's copies of records. It need not exist."""
    folders: Mapping[str, tuple[Path, ...]] = {}
    """By kind of source, the further folders that the user named. `Source.in_folder` is called for each."""


class Feed(Struct, frozen=True):
    """One thing that is read with one cursor: a file, a ledger, or a session in a database."""

    key: str
    """Unique within the source. It stays the same when the records move or are compressed."""
    path: str
    """The file that holds the records."""
    stamp: str
    """Any text that changes whenever the records may have. While it is the same, the feed is not read again."""
    size: int = 0
    """In bytes. It is used to show progress and to plan the reading."""
    modified: float = 0
    """When the records last changed, in seconds since the epoch. The newest feeds are read first."""
    session: str = ""
    """The session of events that name none."""


class Batch(Struct):
    """A stretch of a feed, which is stored in one transaction.

    The newest records may still change: an agent can be halfway through a line. Their events go in `tail`. They show
    at once, but `cursor` stays before them, so the next read replaces them.
    """

    cursor: bytes | None
    """Where to go on after `events`, in any form that the source likes. None makes the next read start over."""
    events: list[Event] = []
    """The events that are final."""
    faults: list[Fault] = []
    """The records among them that could not be read, or only after repair."""
    tail: list[Event] = []
    """The events that may yet change. Only the last batch of a read has any."""
    tail_faults: list[Fault] = []
    restarted: bool = False
    """All that was read from this feed before is void, as when the file has been replaced."""
    done: int | None = None
    """The bytes read so far, on every batch but the last."""
    cut_off: int | None = None
    """The locator of a last record that is not whole. It may still be on its way, so it is listed but is no fault."""


class Look(Struct):
    """What `Source.heartbeats` is given each time that watchfloor asks which agents are alive."""

    processes: Processes
    """To be passed to the ready-made checks, such as `FolderMatch`. Its own members are not public."""
    recent: Sequence[Summary]
    """The sessions that were active lately, or had a heartbeat at the last look."""
    now: float
    """The console's time, in seconds since the epoch."""
    cursors: Mapping[str, int] | None = None
    """Set only for the audit, which must see nothing remembered: how far each session was read for its card."""

    @property
    def pid_domain(self) -> tuple[str, str] | None:
        """The machine id and the pid namespace, such as "pid:[4026531836]", whose processes can be checked.

        A process id that was written down in another one, as in a container, says nothing here. The machine id is
        empty if there is none. On systems other than Linux the whole value is None.
        """
        return self.processes.domain

    @property
    def boot_id(self) -> str | None:
        """Linux's id for the time since this machine was last started. None on other systems."""
        return self.processes.boot_id


class Source:
    """One place that is read, in one format. For a folder of JSON lines, subclass `FileSource` instead.

    A subclass sets `kind` and `label`, and writes `locate`, `feeds`, `read`, `records` and `reread`. It must never
    change what it reads. An error that it raises is shown on this source, and does not stop the others. Its methods
    are called from several threads, and on pickled copies in worker processes unless `portable` is False.
    """

    kind: ClassVar[str]
    """Its name in filters and answers, such as "claude-code"."""
    label: ClassVar[str]
    """Its name for people, such as "Claude Code"."""
    version: str = ""
    """Change it whenever the same records would give other events, or the reader's fields change.

    What was indexed under another version is read again. A new release of a plug-in's distribution has the same effect.
    """
    ledger: ClassVar[bool] = False
    """The records decide state, debt and closure themselves, and nothing is derived from them."""
    shadow: ClassVar[bool] = False
    """Its sessions may have a transcript in another source, under the same id. That one then stands for both."""
    on_demand: ClassVar[bool] = False
    """Looking for changes is so cheap that every read does it."""
    _can_glance: ClassVar[bool] = False
    """`changed` and `heartbeats` are right even if `feeds` was never called. See `index/write/sweeps.py`."""
    portable: ClassVar[bool] = True
    """Instances pickle, so a worker process can read them."""
    in_files: ClassVar[bool] = False
    """`place` gives a file of lines and a byte offset in it, so a record's line can be named."""
    rewinds_files: ClassVar[bool] = False
    """When the user takes turns back, the agent may undo their edits too."""
    retention_days: ClassVar[int | None] = None
    """The age at which the agent deletes its records. A `FileSource` that sets it is archived."""
    takes_folders: ClassVar[bool] = False
    """The user can name further folders for it in the config, and `in_folder` gives their sources."""
    variables: ClassVar[tuple[str, ...]] = ()
    """The environment variables that `locate` goes by. `watchfloor service` passes them on."""
    package: str | None = None
    """The distribution that supplied it, if that is not watchfloor. It is set when the source is located."""
    _package_version: str = ""

    def __init__(self, location: str) -> None:
        """`location` is the folder or file that is read. It tells two sources of one kind apart."""
        self.location = location

    @classmethod
    def locate(cls, places: Places) -> "list[Source]":
        """The instances to read, whether their records exist yet or not. It is called once, at the start."""
        raise NotImplementedError

    @classmethod
    def in_folder(cls, folder: Path, places: Places) -> "list[Source]":
        """The instances that read a folder which the user named. It is called only with `takes_folders`."""
        raise NotImplementedError

    def present(self) -> bool:
        """Whether there is anything at the location. An agent that is not installed is absent, which is no error."""
        return Path(self.location).exists()

    def lacks(self) -> str | None:
        """What a source that is present lacks to have records, such as its folder of sessions. It is no error."""
        return None

    def unknown_storage(self) -> str | None:
        """What the last call of `feeds` found beside the records that may hold more of them, such as a new table.

        It completes the sentence "LOCATION has ...", which is then shown on every page and by every command.
        """
        return None

    def feeds(self, problems: list[str]) -> list[Feed]:
        """Every feed there is now. For each thing that cannot be looked at, add one line to `problems`."""
        raise NotImplementedError

    def changed(self, paths: set[str]) -> list[Feed] | None:
        """The feeds that these changed paths belong to, or None if only `feeds` can tell."""
        return None

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        """One batch or more, from `cursor` to the end of the feed. None is the start.

        If the cursor no longer fits the records, start over and set `restarted` on the first batch.
        """
        raise NotImplementedError

    def introduce(self, feed: Feed, session: str) -> Facts | None:
        """What files beside the records say about a session, such as its title. It overrules the records."""
        return None

    def glimpse(self, feed: Feed, size: int) -> list[Event]:
        """The events of the last `size` bytes, for a card that cannot wait until a long feed is indexed."""
        return []

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        """Each of the ascending `locators` with its raw record. One whose record is gone is left out.

        The index keeps no text, so this and `reread` are how an event is shown.
        """
        raise NotImplementedError

    def reread(self, record: bytes) -> list[Event]:
        """The events of one raw record, each with the same `part` that `read` gave it."""
        raise NotImplementedError

    def _is_as_shown(self, event: Event) -> bool:
        """Whether an event from `read` is sure to have all the text that `reread` would give it."""
        return False

    def revisions(self, record: bytes, key: str) -> list[Revision]:
        """What a raw record tells of the edits that the successful call with this key made.

        It is asked only when a session's changes are shown: of the result's record, and then of the call's. If neither
        gives any, the call's `edits` are taken.
        """
        return []

    def place(self, feed: Feed, locator: int) -> tuple[str, int]:
        """The file and the position in it at which a person would find a record."""
        return feed.path, locator

    def watched(self) -> list[Path]:
        """The folders and files in which a change means that there is something new. They need not exist yet."""
        return [Path(self.location)]

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """Signs of life from outside the feeds, at most one for a session. It is called every few seconds.

        A session without one is judged by the time of its latest record. For the audit it may raise `Unavailable`,
        which leaves this source's cards unverified.
        """
        return []

    def resume(self, summary: Summary) -> list[str] | None:
        """The words of the command that reopens a session. It is shown to the user, and never run."""
        return None


def full_version(source: Source) -> str:
    """A text that changes with the source's own version, and with its distribution's."""
    return f"{source._package_version} {source.version}"
