"""Which sessions a process holds. While one does, the session's folder has `inuse.PID.lock`.

A killed process leaves that file behind. Newer versions also hold a lock on `inuse.PID.hold`, which Linux shows.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from watchfloor.model.cards import Basis, Heartbeat
from watchfloor.model.sessions import Summary
from watchfloor.sources.base import Look
from watchfloor.sources.liveness import (
    lock_heartbeats,
    one_per_session,
    pid_heartbeat,
    running_process,
    version_at_least,
)
from watchfloor.system.wsl import is_on_windows_drive

_LOCK_NAME = re.compile(r"inuse\.(?P<pid>\d{1,9})\.lock")
_KNOWN_TO_LOCK = (1, 0, 78)


def heartbeats(sessions: Path, locked: set[str], look: Look) -> list[Heartbeat]:
    """`locked` names sessions that may have a lock however old they are. Those that have none are taken out of it."""
    summaries = {summary.id: summary for summary in look.recent if not summary.parent}
    # A session that has recorded its exit is looked at again when a lock appears, or when it writes.
    candidates = locked | {id for id, summary in summaries.items() if not summary.exited}
    found = {}
    for session in candidates:
        if of_session := one_per_session(_by_locks(sessions / session, look)):
            (found[session],) = of_session
        else:
            locked.discard(session)

    for id, summary in summaries.items():
        if id not in found and (summary.exited or version_at_least(summary.version, _KNOWN_TO_LOCK)):
            found[id] = Heartbeat(session=id, process="gone", why="its lock file has gone")
        if id in found:
            _note_exit(found[id], summary)
    for heartbeat in found.values():
        if heartbeat.process == "alive" and not (sessions / heartbeat.session / "events.jsonl").exists():
            heartbeat.activity = "idle"
            heartbeat.activity_basis = Basis("inferred", "it has had no prompt yet")
    return list(found.values())


def _note_exit(heartbeat: Heartbeat, summary: Summary) -> None:
    if heartbeat.process == "gone" and summary.exited:
        heartbeat.crashed = False


def _by_locks(folder: Path, look: Look) -> Iterator[Heartbeat]:
    with suppress(OSError):  # The agent may exit at this very moment.
        for lock in folder.glob("inuse.*.lock"):
            if name := _LOCK_NAME.fullmatch(lock.name):
                yield _by_lock(lock, int(name["pid"]), look)


def _by_lock(lock: Path, pid: int, look: Look) -> Heartbeat:
    session = lock.parent.name
    locked_at = lock.stat().st_mtime
    hold = lock.with_suffix(".hold")
    by_hold = lock_heartbeats(look.processes, {session: hold}) if hold.exists() else []
    if by_hold:
        (heartbeat,) = by_hold
    elif is_on_windows_drive(lock):
        heartbeat = pid_heartbeat(look.processes, session, pid, elsewhere=True)
    elif _is_another_program(pid, look):
        heartbeat = Heartbeat(session=session, process="gone", why=f"process {pid} is no longer Copilot's")
    else:
        heartbeat = pid_heartbeat(look.processes, session, pid, written_at=locked_at)
    if heartbeat.process == "alive":
        heartbeat.at = locked_at
    return heartbeat


def _is_another_program(pid: int, look: Look) -> bool:
    """The lock's time would show that too, but not once the folder has been copied or restored."""
    process = running_process(look.processes, pid)
    return process is not None and bool(process.arguments) and "copilot" not in " ".join(process.arguments).lower()
