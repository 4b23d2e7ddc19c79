"""File events, as hints. Nothing rests on them: when they cannot be had, the service polls."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from watchfloor.model.errors import explain
from watchfloor.system import file_events

_STEP_MS = 50
"""How long events are gathered before they are passed on."""
_START_SECONDS = 5
"""The longest wait for a watch to begin. It walks through every folder first."""
_STOP_SECONDS = 1
_LOST_INODE = 0
"""No folder has it, so a folder that is noted with it counts as replaced."""


class _Wish(NamedTuple):
    """What one owner wants watched."""

    trees: set[str]
    """Folders, with all that is below them."""
    folders: set[str]
    """The folders of single files, such as OpenCode's database, without what is below them."""


class _Target(NamedTuple):
    """A folder that was replaced has lost its watch, so the inode is part of what is watched."""

    path: str
    inode: int


class _StopFlag:
    """Tells watchfiles to stop, and tells us when it has begun.

    watchfiles does not say when its watches are in place. It first asks for this flag just after they are.
    """

    def __init__(self) -> None:
        self.begun = threading.Event()
        self._stop = threading.Event()

    def set(self) -> None:
        self._stop.set()

    def is_set(self) -> bool:
        # This is asked at every step, and reading an event is cheaper than setting it.
        if not self.begun.is_set():
            self.begun.set()
        return self._stop.is_set()


class _Watch(NamedTuple):
    """One system watch. Its targets cannot be changed, so it is replaced when they do."""

    targets: set[_Target]
    stop: _StopFlag
    thread: threading.Thread


class Watcher:
    """Two system watches for the whole process: one over folder trees, one over the folders of single files.

    `changed` is called with the changed paths, on a watch's thread.
    """

    def __init__(self, changed: Callable[[set[str]], None]) -> None:
        self.failure: str | None = None
        """Why files cannot be watched, in words for the user. Once it is set, no watch is started again."""
        self._changed = changed
        self._wishes: dict[object, _Wish] = {}
        self._inodes: dict[str, int] = {}
        self._watches: dict[bool, _Watch] = {}
        """By whether they are recursive."""
        self._closed = False
        self._lock = threading.Lock()

    def want(self, owner: object, paths: list[Path]) -> bool:
        """Watch those of these paths that exist now, in place of what `owner` wanted before.

        True if that differs from before. Changes from before the return may then have sent no event.
        """
        wish = _Wish(
            trees={str(path) for path in paths if path.is_dir()},
            folders={str(path.parent) for path in paths if path.is_file()},
        )
        inodes = {folder: os.stat(folder).st_ino for folder in wish.trees | wish.folders}
        with self._lock:
            if self._closed:
                return False
            none_replaced = inodes.items() <= self._inodes.items()
            if self._wishes.get(owner) == wish and none_replaced:
                return False
            self._wishes[owner] = wish
            self._inodes |= inodes
            wishes = self._wishes.values()
            self._renew({tree for each in wishes for tree in each.trees}, recursive=True)
            self._renew({folder for each in wishes for folder in each.folders}, recursive=False)
        return True

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for watch in self._watches.values():
                watch.stop.set()
            for watch in self._watches.values():
                watch.thread.join(_STOP_SECONDS)

    def _renew(self, paths: set[str], *, recursive: bool) -> None:
        targets = {_Target(path, self._inodes[path]) for path in paths}
        old = self._watches.get(recursive)
        old_targets = old.targets if old else set()
        if self.failure or targets == old_targets:
            return
        stop = _StopFlag()
        thread = threading.Thread(target=self._run, args=(paths, recursive, stop), daemon=True)
        self._watches[recursive] = _Watch(targets, stop, thread)
        thread.start()
        # The old watch ends only when the new one has begun, so that no event falls between them.
        stop.begun.wait(_START_SECONDS)
        if old:
            old.stop.set()
            old.thread.join(_STOP_SECONDS)

    def _run(self, paths: set[str], recursive: bool, stop: _StopFlag) -> None:
        # Imported late, so that a command that watches nothing starts sooner.
        from watchfiles import watch

        try:
            if not paths:
                return
            for changes in watch(
                *paths,
                watch_filter=None,
                stop_event=stop,
                recursive=recursive,
                force_polling=file_events.force_polling(),
                ignore_permission_denied=True,
                step=_STEP_MS,
                debounce=_STEP_MS,
            ):
                self._changed({path for _, path in changes})
        except FileNotFoundError:
            # A folder was removed before its watch began. The next `want` starts the watches again.
            self._inodes = dict.fromkeys(self._inodes, _LOST_INODE)
        except Exception as error:
            self.failure = f"Files cannot be watched ({explain(error)}), so they are polled."
        finally:
            stop.begun.set()
