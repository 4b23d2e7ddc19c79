"""Where Seen is kept: in the cache folder, a small file for each agent whose wait was marked.

A file is put in place at one stroke, and a change touches no other agent's file. So any number of processes share the
folder without a lock, and a scene reads only the files of the agents that wait.
"""

import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec

from watchfloor.model.cards import Card
from watchfloor.model.clock import DAY
from watchfloor.model.errors import Unavailable, explain
from watchfloor.model.seen import Mark
from watchfloor.system.files import open_without_waiting

FORMAT = 1
_FOLDER = "seen"
_KEPT_SECONDS = 30 * DAY
_MAX_FILE_BYTES = 16 << 10
_OWNER_ONLY = 0o700


class _Versioned(msgspec.Struct):
    format: int


class MarkFiles:
    """The marks in one cache folder. Each method takes the card of the agent whose mark it concerns."""

    def __init__(self, cache: Path) -> None:
        self.folder = cache / _FOLDER

    def read(self, card: Card) -> Mark | None:
        """The agent's mark, if it has one. Raises Unavailable if its file cannot be used."""
        path = self._path(card)
        try:
            with open(path, "rb", buffering=0, opener=lambda name, _: open_without_waiting(name)) as file:
                text = file.read(_MAX_FILE_BYTES) or b""
            if msgspec.json.decode(text, type=_Versioned).format == FORMAT:
                return msgspec.json.decode(text, type=Mark)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Unavailable(explain(error)) from None
        except (ValueError, RecursionError):
            raise Unavailable(f"{path} is damaged") from None
        raise Unavailable(f"{path} is from another version of watchfloor")

    def write(self, card: Card, mark: Mark | None) -> None:
        """Replace the agent's mark, or with None remove it. Raises OSError."""
        path = self._path(card)
        if mark is None:
            with suppress(FileNotFoundError, NotADirectoryError):
                path.unlink()
            return
        # Only the last folder of a call gets the mode.
        self.folder.parent.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
        self.folder.mkdir(_OWNER_ONLY, exist_ok=True)
        descriptor, temporary = tempfile.mkstemp(dir=self.folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(msgspec.json.encode(mark))
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)

    def prune(self, live_cards: Iterable[Card]) -> None:
        """Delete the files that are a month old, but for those of live agents: a terminal may stay open for longer."""
        in_use = {self._path(card) for card in live_cards}
        # By the real clock, as the files' times are. `--now` may be set to next year.
        oldest_kept = time.time() - _KEPT_SECONDS
        for path in set(self.folder.glob("*")) - in_use:
            with suppress(OSError):
                if path.lstat().st_mtime < oldest_kept:
                    path.unlink()

    def revision(self) -> int | None:
        """A number that changes when any process changes a mark."""
        try:
            return self.folder.stat().st_mtime_ns
        except OSError:
            return None

    def _path(self, card: Card) -> Path:
        # An id comes from a record and may be any text, such as `../../x`.
        name = sha256(ascii((card.machine, card.instance_id)).encode()).hexdigest()
        return self.folder / f"{name}.json"
