"""Sparing a status bar the look at every file of a long history.

To ask for the status of 20,000 files takes longer than all the rest of `cards --line`. So it notes what a whole sweep
found, and for a short while then only glances at the files that may have a card. It sweeps again at once if a folder
has gained or lost a file, or if an agent has taken up another session. What it can miss meanwhile is an old session
that is written to by an agent which gives no sign of life.
"""

import os
import time
from collections.abc import Collection
from pathlib import PurePath
from typing import NamedTuple

import msgspec
from msgspec import Struct

from watchfloor.index.store.blobs import encode
from watchfloor.index.store.sql import fetch_value
from watchfloor.index.write.indexer import SourceIndexer
from watchfloor.model.clock import DAY
from watchfloor.sources.io.files import FileSource

SWEEP_EVERY = 30.0
"""Seconds. A server, too, looks at all files so often."""
FEEDS_WORTH_GLANCING = 2000
_RECENT = 2 * DAY
"""No card outlasts its last record by a day, unless a process holds the session."""
_TIME_GRAIN = 2.0
"""Seconds. On FAT, a folder that changes twice within so long may keep its time."""


class _Folder(NamedTuple):
    changed_at: float
    mode: int


class Sweep(Struct):
    began: float
    folders: dict[str, _Folder | None]
    """Those in which a new session would appear. None for one that is absent."""
    paths: set[str]
    """The files that may have a card."""
    held: set[str]
    """The sessions that agents held."""


def glance(indexer: SourceIndexer) -> Sweep | None:
    """Scan only what may have a card, and give the sweep that allows it. None if nothing short of a scan will do."""
    if not indexer.source._can_glance:
        return None
    with indexer.database.read() as connection:
        stored = fetch_value(connection, "SELECT sweep FROM sources WHERE id = ?", (indexer.binding.id,))
        sweep = msgspec.msgpack.decode(stored, type=Sweep) if stored else None
    if sweep is None or not 0 <= time.time() - sweep.began < SWEEP_EVERY:
        return None
    with indexer.busy():
        is_unchanged = all(_state_of(folder) == then for folder, then in sweep.folders.items())
    return sweep if is_unchanged and indexer.scan_only(sweep.paths) else None


def note(indexer: SourceIndexer, began: float, held: Collection[str]) -> None:
    """After a whole scan that `began` at this time, and the reading of all that it found."""
    source = indexer.source
    if not (isinstance(source, FileSource) and source._can_glance):
        return
    is_sound = indexer.ready and not indexer.problems() and not indexer.unknown_storage
    if not is_sound or len(indexer.feeds) < FEEDS_WORTH_GLANCING:
        return
    feeds = indexer.feeds.values()
    newest = max(feeds, key=lambda feed: feed.modified)
    paths = {feed.path for feed in feeds if feed is newest or feed.modified > began - _RECENT or feed.session in held}
    with indexer.busy():
        folders = {folder: _state_of(folder) for folder in _folders_to_watch(source, paths)}
    # Such a folder may have gained a file after it was listed.
    if any(state and state.changed_at > began - _TIME_GRAIN for state in folders.values()):
        return
    sweep = Sweep(began, folders, paths, set(held))
    with indexer.database.write() as connection:
        connection.execute("UPDATE sources SET sweep = ? WHERE id = ?", (encode(sweep), indexer.binding.id))


def _folders_to_watch(source: FileSource, paths: set[str]) -> set[str]:
    """Those on the way to any session, such as `projects/*`. Of the many below, only those of these files."""
    folders: set[str] = set()
    for pattern in PurePath(source.sign_of_sessions or "").parents[:-1]:
        folders.update(map(str, source.base.glob(str(pattern))))
    for path in paths:
        # Claude Code puts a session's subagents below a folder of the session's name.
        own_folder, _ = os.path.splitext(path)
        folders.update([os.path.dirname(path), own_folder], (folder for folder, _, _ in os.walk(own_folder)))
    return folders


def _state_of(folder: str) -> _Folder | None:
    try:
        found = os.stat(folder)
    except OSError:
        return None
    return _Folder(found.st_mtime, found.st_mode)
