"""A host's own store of Milpa events, which is read as if it were the ledger file."""

import importlib
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from hashlib import blake2b
from pathlib import Path
from typing import Any, Protocol, cast

import msgspec

from watchfloor.model.errors import BadInput, Unavailable
from watchfloor.sources.agents.milpa.source import FEED_KEY, Milpa
from watchfloor.sources.base import Batch, Feed
from watchfloor.sources.io import lines


class EventStore(Protocol):
    """A host's own store of Milpa events, which `Console(event_store=...)` reads in place of the ledger file.

    Each event is a mapping with these keys, or an object with these attributes:

    - `type`: a string, such as `"session.started"`.
    - `seq`: an integer that orders the events of a stream.
    - `payload`: a mapping of the event's fields. A value that JSON cannot hold is read as its `str`.
    - `recorded_at`, which may be left out: a `datetime` or an ISO 8601 time. Without a zone it is in UTC.

    The store is only read, and may be called from any thread. If it raises, or gives an event of another shape,
    that is reported as the source's error and the console goes on.
    """

    def replay_all(self) -> Mapping[str, Sequence[Any]]:
        """Return all the events of every stream, by the stream's id.

        A session's stream has the id `agent-session:` followed by the session's id. Any other stream adds only its
        debt and evidence. This is called each time the console looks for changes, so it should be cheap.
        """


class SessionStore(Protocol):
    """A host's store that can give only sessions, for `Console(session_store=...)`.

    It is read in place of the ledger file, unless an `EventStore` is given too. Events have the same shape as there,
    and errors are reported in the same way.
    """

    def ids(self) -> Iterable[str]:
        """Return the id of every session, without the prefix `agent-session:`.

        This is called each time the console looks for changes, and then `stream` is called for each id.
        """

    def stream(self, id: str, /) -> Sequence[Any]:
        """Return all the events of one of the sessions that `ids` named."""


class MilpaStore(Milpa):
    """A host's store. Its events are written out in memory as ledger lines, so the file's reader serves for both.

    `events` wins over `sessions`, and may be given as `MODULE:NAME`. Its location is the name of the store's class.
    """

    portable = False
    in_files = False

    def __init__(self, events: EventStore | str | None, sessions: SessionStore | None) -> None:
        self.missing: str | None = None
        """The package that the store needs, if it is not installed."""
        self._ledger = b""
        """The store's events as ledger lines, as of the last call of `feeds`."""
        self._sessions = sessions
        self._events = self._import_store(events) if isinstance(events, str) else events
        if self.missing:
            location = str(events)
        elif events is None:
            location = type(sessions).__name__
        else:
            location = type(self._events).__name__
        super().__init__(location)

    def _import_store(self, reference: str) -> EventStore | None:
        """The store at `MODULE:NAME`, which is a store, or a class or function that makes one without arguments."""
        module, _, name = reference.partition(":")
        if not module or not name:
            raise BadInput(f"event store {reference!r}: write it as MODULE:NAME")
        try:
            store = getattr(importlib.import_module(module), name)
            if isinstance(store, type) or not hasattr(store, "replay_all"):
                store = store()
        except ModuleNotFoundError as error:
            # The console still opens, to say what is missing and to show the log.
            self.missing, _, _ = (error.name or module).partition(".")
            return None
        except Exception as error:
            raise BadInput(f"event store {reference!r}: {type(error).__name__}: {error}") from error
        return cast(EventStore, store)

    def present(self) -> bool:
        return self.missing is None

    def lacks(self) -> str | None:
        return None

    def feeds(self, problems: list[str]) -> list[Feed]:
        if self.missing:
            raise Unavailable(f"not available: the package {self.missing} is not installed")
        streams = self._replay()
        self._ledger = b"".join(_ledger_line(stream, event) for stream, events in streams.items() for event in events)
        return [Feed(FEED_KEY, self.location, stamp=blake2b(self._ledger).hexdigest(), size=len(self._ledger))]

    def _replay(self) -> Mapping[str, Sequence[object]]:
        if self._events is not None:
            return self._events.replay_all()
        assert self._sessions is not None
        from watchfloor.sources.agents.milpa.reader import SESSION_PREFIX

        return {f"{SESSION_PREFIX}{id}": self._sessions.stream(id) for id in self._sessions.ids()}

    def read(self, feed: Feed, cursor: bytes | None) -> Iterator[Batch]:
        # Events come grouped by stream, so a new one can land anywhere. No cursor is kept, and all is read again.
        from watchfloor.sources.agents.milpa.reader import LedgerReader

        batches = lines.read_stream(io.BytesIO(self._ledger), LedgerReader(), 0, lambda offset: None)
        for number, batch in enumerate(batches):
            # A store has no damaged lines to count. A bad event is the host's mistake, and is told as one.
            if batch.faults:
                raise Unavailable(f"it holds an event that is not a ledger event: {batch.faults[0].reason}")
            batch.restarted = number == 0
            yield batch

    def records(self, feed: Feed, locators: Sequence[int]) -> Iterator[tuple[int, bytes]]:
        return lines.lines_at(io.BytesIO(self._ledger), locators)

    def watched(self) -> list[Path]:
        return []


def _ledger_line(stream: object, event: object) -> bytes:
    """A store's event as the line that the ledger file would hold."""
    recorded_at = _field(event, "recorded_at")
    if isinstance(recorded_at, datetime):
        recorded_at = recorded_at.isoformat()
    line = {
        "type": _field(event, "type"),
        "seq": _field(event, "seq"),
        "payload": _field(event, "payload"),
        "stream_id": str(stream),
        "recorded_at": recorded_at,
    }
    return msgspec.json.encode(line, enc_hook=_encodable) + b"\n"


def _field(event: object, name: str) -> object:
    if isinstance(event, Mapping):
        return event.get(name)
    return getattr(event, name, None)


def _encodable(value: object) -> object:
    """What stands in JSON for a value that msgspec does not know, such as a `MappingProxyType` or a `Path`."""
    return dict(value) if isinstance(value, Mapping) else str(value)
