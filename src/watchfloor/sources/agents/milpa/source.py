"""Where the ledger is: the file under an app root, or a host's store replayed as if it were that file."""

import importlib
import io
import os
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any, Protocol

import msgspec

from watchfloor.model.errors import BadInput, Unavailable
from watchfloor.model.events import Event
from watchfloor.sources.agents.milpa.reader import PREFIX, LedgerReader
from watchfloor.sources.base import Batch, Feed, Places, Source
from watchfloor.sources.io import lines
from watchfloor.sources.io.files import stamp

LEDGER = Path("var", "agent-sessions.jsonl")


class EventStore(Protocol):
    """An event is a mapping or an object with the fields of a ledger line."""

    def replay_all(self) -> Mapping[str, Sequence[Any]]:
        """Every stream's events, by stream id."""


class SessionStore(Protocol):
    def ids(self) -> Iterable[str]:
        """The sessions' ids, without the stream prefix."""

    def stream(self, id: str, /) -> Sequence[Any]:
        """One session's events."""


class Milpa(Source):
    kind = "milpa"
    label = "Milpa"
    ledger = True
    on_demand = True

    @classmethod
    def locate(cls, places: Places) -> list[Source]:
        return [cls(str(root / LEDGER)) for root in places.roots]

    def feeds(self, problems: list[str]) -> list[Feed]:
        try:
            found = os.stat(self.location)
        except (FileNotFoundError, NotADirectoryError):
            return []
        regular = stat.S_ISREG(found.st_mode)
        return [Feed("ledger", self.location, stamp(found), found.st_size, found.st_mtime)] if regular else []

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        return lines.read_file(feed.path, LedgerReader(), cursor)

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        with lines.open_regular(feed.path) as file:
            yield from lines.lines_at(file, locators)

    def reread(self, record: bytes) -> list[Event]:
        return lines.reread(LedgerReader(), record)

    def watched(self) -> list[Path]:
        # `var/` also holds an app's caches, which change all the time.
        return [Path(self.location)]


class MilpaStore(Milpa):
    portable = False

    def __init__(self, events: EventStore | str | None, sessions: SessionStore | None) -> None:
        self.missing: str | None = None
        """The package that the store needs, if it is not installed."""
        self._ledger = b""
        self._sessions = sessions
        self._events = self._load(events) if isinstance(events, str) else events
        store = sessions if events is None else self._events
        super().__init__(str(events) if self.missing else type(store).__name__)

    def _load(self, reference: str) -> Any:
        module, _, name = reference.partition(":")
        if not module or not name:
            raise BadInput(f"event store {reference!r}: write it as MODULE:NAME")
        try:
            store = getattr(importlib.import_module(module), name)
            return store() if isinstance(store, type) or not hasattr(store, "replay_all") else store
        except ModuleNotFoundError as error:
            self.missing = (error.name or module).partition(".")[0]
            return None
        except Exception as error:
            raise BadInput(f"event store {reference!r}: {type(error).__name__}: {error}") from error

    def present(self) -> bool:
        return self.missing is None

    def feeds(self, problems: list[str]) -> list[Feed]:
        if self.missing:
            raise Unavailable(f"not available: the package {self.missing} is not installed")
        if self._events is not None:
            streams = self._events.replay_all()
        else:
            assert self._sessions is not None
            streams = {f"{PREFIX}{id}": self._sessions.stream(id) for id in self._sessions.ids()}
        self._ledger = b"".join(_line(stream, event) for stream, events in streams.items() for event in events)
        return [Feed("ledger", self.location, blake2b(self._ledger).hexdigest(), len(self._ledger))]

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        for index, batch in enumerate(lines.read_stream(io.BytesIO(self._ledger), LedgerReader(), 0, lambda _: None)):
            if batch.faults:
                raise Unavailable(f"it holds an event that is not a ledger event: {batch.faults[0].reason}")
            batch.restarted = not index
            yield batch

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        return lines.lines_at(io.BytesIO(self._ledger), locators)

    def watched(self) -> list[Path]:
        return []


def _line(stream: object, event: Any) -> bytes:
    def field(name: str) -> Any:
        return event.get(name) if isinstance(event, Mapping) else getattr(event, name, None)

    at = field("recorded_at")
    line = {name: field(name) for name in ("type", "seq", "payload")}
    line |= {"stream_id": str(stream), "recorded_at": at.isoformat() if isinstance(at, datetime) else at}
    return msgspec.json.encode(line, enc_hook=lambda v: dict(v) if isinstance(v, Mapping) else str(v)) + b"\n"
