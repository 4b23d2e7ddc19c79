"""Whether an open call for a command runs, or waits for the user's approval."""

import time

from msgspec import Struct

from watchfloor.model.cards import Basis, Heartbeat
from watchfloor.sources.agents.codex.threads import HeldThread
from watchfloor.system.processes import RunningProcess

_STARTS_WITHIN_SECONDS = 3
"""A command that needs no approval has its process by then, also on a busy machine."""
_REPORTS_WITHIN_SECONDS = 5
"""From the last look that saw a command, until its result has been written and read."""


class _Sighting(Struct, frozen=True):
    """The last time that a command was seen to run for an open call."""

    asked_at: float
    started_at: float
    seen_at: float
    seen_at_monotonic: float


class Approvals:
    """Remembers the commands that it has seen, so that the end of one is not taken for a wait."""

    def __init__(self) -> None:
        self._sightings: dict[str, _Sighting] = {}

    def keep_only(self, threads: set[str]) -> None:
        """Forget the threads that are no longer open."""
        self._sightings = {thread: seen for thread, seen in self._sightings.copy().items() if thread in threads}

    def judge(self, heartbeat: Heartbeat, thread: HeldThread, command: RunningProcess | None, now: float) -> None:
        """Say in the heartbeat what the thread does. It is left as it is where the records know as much."""
        summary = thread.summary
        if summary is None or summary.command_since is None or not thread.in_mid_turn:
            return
        # A question is recorded, and holds the turn up whatever else runs.
        if summary.pending and not summary.guessed:
            return
        asked_at = summary.command_since
        if command:
            self._sightings[thread.id] = _Sighting(asked_at, command.started_at, now, time.monotonic())
        sighting = self._sightings.get(thread.id)
        if sighting and sighting.asked_at != asked_at:
            sighting = None

        if sighting and time.monotonic() - sighting.seen_at_monotonic < _REPORTS_WITHIN_SECONDS:
            heartbeat.activity = "working"
            heartbeat.activity_basis = Basis("observed", "a command has started since its open call")
            heartbeat.at = sighting.started_at
        elif summary.mode == "never" or thread.locked_at is None:
            # Nobody is asked, or it is an older version, some of which start a command as they start a server.
            return
        elif now - asked_at < _STARTS_WITHIN_SECONDS:
            heartbeat.activity = "working"
            heartbeat.activity_basis = Basis("inferred", "it has only just asked for a command")
        else:
            heartbeat.activity = "needs-input"
            heartbeat.activity_basis = Basis("inferred", "its command has not started; approvals are not recorded")
            heartbeat.need = "permission"
            # One script may ask for several commands, and each wait is one of its own.
            heartbeat.need_since = sighting.seen_at if sighting else asked_at
