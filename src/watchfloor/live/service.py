"""Keeping the index and the scene current in the background.

Each source has threads of its own, so that one that hangs cannot hold up another. `duty.py` has their steps.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from watchfloor.index.store.database import IndexLost
from watchfloor.index.write.workers import Stopped
from watchfloor.live.duty import SourceDuty
from watchfloor.live.scene import LiveScene
from watchfloor.live.watcher import Watcher
from watchfloor.model.clock import HOUR
from watchfloor.sources.io.needs_memo import NeedsMemo

TICK = 2.5
"""Seconds between looks at the processes, whose deaths no file event announces."""
_MAX_SCENE_AGE = 10.0
"""Seconds after which the scene is made again with nothing changed, because cards fade and leave with time."""
_LIMITS_TICK = 1.0
"""Seconds between looks at the plans' limits, which change with no card when a window resets."""
_PRUNE_EVERY = HOUR
"""Seconds between removals of old files from the hook's folder."""
_RETRY_SECONDS = 10.0
"""The extra wait after a step has failed, so that a lasting fault does not flood the log."""
_CLOSE_SECONDS = 2.0
"""How long `close` waits for all threads together. One that hangs in a source is left behind."""

log = logging.getLogger("watchfloor")


class Service:
    """Its threads run from the moment that it is made until `close`."""

    def __init__(self, live: LiveScene) -> None:
        self._live = live
        self._stop = threading.Event()
        self._wake_tick = threading.Event()
        self._threads: list[threading.Thread] = []
        self._marks_revision: int | None = None
        self._needs_memo = NeedsMemo(str(live.catalog.cache)) if live.catalog.cache else None
        self.watcher = Watcher(self._files_changed)
        self._duties = [SourceDuty(observer, live, self.watcher) for observer in live.observers]
        for duty in self._duties:
            self.repeat(partial(duty.slow_step, self._duties), TICK, wake=duty.wake_slow)
            self.repeat(duty.quick_step, TICK, wake=duty.wake_quick)
        self.repeat(self._tick, TICK, wake=self._wake_tick)
        self.repeat(self._follow_limits, _LIMITS_TICK)
        self.repeat(self._prune_hooks, _PRUNE_EVERY)

    @property
    def looked(self) -> bool:
        """Every source that answers has been read to its end once, and the scene shows it."""
        return all(duty.looked or duty.indexer.stalled for duty in self._duties)

    def repeat(self, step: Callable[[], object], seconds: float, wake: threading.Event | None = None) -> None:
        """Run `step` on a new thread: now, and again after each rest of `seconds`. Setting `wake` cuts a rest short.

        What the step raises is logged, and it is tried again.
        """
        thread = threading.Thread(target=self._keep_running, args=(step, seconds, wake), daemon=True)
        self._threads.append(thread)
        thread.start()

    def close(self) -> None:
        self._stop.set()
        self._wake_tick.set()
        for duty in self._duties:
            duty.stop()
        self.watcher.close()
        self._live.catalog.workers.close()
        deadline = time.monotonic() + _CLOSE_SECONDS
        for thread in self._threads:
            if thread is not threading.current_thread():  # A subscriber may close the console, from one of these.
                thread.join(max(0, deadline - time.monotonic()))
        if self._needs_memo:
            self._needs_memo.update([], time.time())

    def _keep_running(self, step: Callable[[], object], seconds: float, wake: threading.Event | None) -> None:
        while not self._stop.is_set():
            try:
                step()
            except IndexLost:
                pass  # The index is being made anew, and the next step starts to fill it.
            except Stopped:
                return
            except Exception:
                # Closing takes the database away from under a step, and that is no fault.
                if not self._stop.is_set():
                    log.exception("a background step failed, and will be tried again")
                    self._stop.wait(_RETRY_SECONDS)
            if wake:
                wake.wait(seconds)
                wake.clear()
            else:
                self._stop.wait(seconds)

    def _tick(self) -> None:
        """The work that belongs to no source."""
        self._live.catalog.database.verify()
        self._watch_hooks()
        self._follow_marks()
        self._tell_status_line()
        if time.monotonic() - self._live.rebuilt_at > _MAX_SCENE_AGE:
            self._live.rebuild()

    def _watch_hooks(self) -> None:
        hooks = self._live.hooks
        if hooks is None:
            return
        # The folder appears only when a hook first runs.
        with suppress(OSError):
            folders = [hooks.folder] if hooks.folder.is_dir() else []
            self.watcher.want(hooks, folders)

    def _follow_marks(self) -> None:
        """Show what another process has marked as seen. The watch makes that prompt, and this look makes it sure."""
        files = self._live.marks.files
        if files is None:
            return
        revision = files.revision()
        if revision == self._marks_revision:
            return
        self._marks_revision = revision
        # The folder appears only with the first mark.
        with suppress(OSError):
            self.watcher.want(files, [files.folder])
        self._live.rebuild()

    def _follow_limits(self) -> None:
        if self._live.limits.current(self._live.clock()) != self._live.scene.limits:
            self._live.rebuild()

    def _tell_status_line(self) -> None:
        if self._needs_memo:
            # A subagent asks in its parent's terminal, and is no other agent there.
            in_need = [card.parent or card.instance_id for card in self._live.scene.cards if card.urgency is not None]
            self._needs_memo.update(in_need, time.time())

    def _prune_hooks(self) -> None:
        # By the real clock: with `--now` set to next month, the files of live agents would pass for old.
        if self._live.hooks:
            self._live.hooks.prune(time.time())

    def _files_changed(self, paths: set[str]) -> None:
        for duty in self._duties:
            duty.hint(paths)
        mark_files = self._live.marks.files
        if mark_files and any(path.startswith(str(mark_files.folder)) for path in paths):
            self._wake_tick.set()
        # A hook's file is named for its session, and does not tell which source that is in.
        hooks = self._live.hooks
        if hooks and any(path.startswith(str(hooks.folder)) for path in paths):
            for duty in self._duties:
                duty.wake_quick.set()
