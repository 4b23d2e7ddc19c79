"""File events, as hints. Nothing rests on them: when they cannot be had, the service polls."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from watchfloor.model.errors import explain

_STEP_MS = 50


class _Signal:
    """A stop flag that also tells when the watch has begun, which is when it is first asked."""

    def __init__(self, stop: threading.Event, begun: threading.Event) -> None:
        self._stop, self._begun = stop, begun

    def is_set(self) -> bool:
        if not self._begun.is_set():
            self._begun.set()
        return self._stop.is_set()


class Watcher:
    """Two system watches for the whole process: one over folder trees, one over the folders of single files."""

    def __init__(self, changed: Callable[[set[str]], None]) -> None:
        self.failure: str | None = None
        self._changed = changed
        self._wanted: dict[object, tuple[set[str], set[str]]] = {}
        self._running: dict[bool, tuple[set[tuple[str, int]], threading.Event, threading.Thread]] = {}
        self._inodes: dict[str, int] = {}
        self._lock = threading.Lock()
        self._closed = False

    def want(self, owner: object, paths: list[Path]) -> bool:
        """Watch those of these paths that can be watched now. True if that is news."""
        trees = {str(path) for path in paths if path.is_dir()}
        folders = {str(path.parent) for path in paths if path.is_file()}
        # A folder that was replaced has lost its watch.
        inodes = {folder: os.stat(folder).st_ino for folder in trees | folders}
        with self._lock:
            if self._closed or (self._wanted.get(owner) == (trees, folders) and inodes.items() <= self._inodes.items()):
                return False
            self._wanted[owner] = trees, folders
            self._inodes |= inodes
            for index, recursive in enumerate((True, False)):
                self._run(
                    recursive, {(path, self._inodes[path]) for each in self._wanted.values() for path in each[index]}
                )
        return True

    def _run(self, recursive: bool, targets: set[tuple[str, int]]) -> None:
        before = self._running.get(recursive)
        if self.failure or targets == (before[0] if before else set()):
            return
        stop, begun = threading.Event(), threading.Event()
        thread = threading.Thread(
            target=self._watch, args=([path for path, _ in targets], recursive, stop, begun), daemon=True
        )
        self._running[recursive] = targets, stop, thread
        thread.start()
        begun.wait(5)
        if before:
            before[1].set()
            before[2].join(1)

    def _watch(self, paths: list[str], recursive: bool, stop: threading.Event, begun: threading.Event) -> None:
        from watchfiles import watch

        try:
            if paths:
                for changes in watch(
                    *paths,
                    watch_filter=None,
                    stop_event=_Signal(stop, begun),
                    recursive=recursive,
                    ignore_permission_denied=True,
                    step=_STEP_MS,
                    debounce=_STEP_MS,
                ):
                    self._changed({path for _, path in changes})
        except FileNotFoundError:
            self._inodes = dict.fromkeys(self._inodes, 0)
        except Exception as error:
            self.failure = f"Files cannot be watched ({explain(error)}), so they are polled."
        finally:
            begun.set()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for _, stop, _ in self._running.values():
                stop.set()
            for _, _, thread in self._running.values():
                thread.join(1)
