"""Ready-made checks of whether a process still holds a session, for `Source.heartbeats`.

Use the surest that the agent allows: a pid file, a lock, an open file, or at last `folder_match.py`.
Each takes `Look.processes` first. None of them changes a file, takes a lock or signals a process.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from watchfloor.model.cards import Heartbeat
from watchfloor.model.patterns import lazy_pattern
from watchfloor.system.processes import Process, Processes, RunningProcess
from watchfloor.system.wsl import is_on_windows_drive

_REMEMBERED_SESSIONS = 1000
_PROCESS_RANK = {"gone": 0, "unchecked": 1, "alive": 2}
_VERSION_NUMBER = lazy_pattern(r"\d{1,9}")

_Value = TypeVar("_Value")


def pid_heartbeat(
    processes: Processes,
    session: str,
    pid: int,
    *,
    written_at: float | None = None,
    start_ticks: str | None = None,
    elsewhere: bool = False,
) -> Heartbeat:
    """The heartbeat of a session whose agent has written its process id into a file.

    A killed agent leaves that file behind, and another process may get the id. To tell the two apart, give
    `start_ticks` (field 22 of Linux's `/proc/PID/stat`) if the agent recorded it, and `written_at`, a time at which
    the agent's process was running. With neither, any process with that id counts.

    Set `elsewhere` if the file was written in another `Look.pid_domain`. The process is then "unchecked"; otherwise
    it is "alive" or "gone". The caller may fill in whatever else the file says, such as `activity`.
    """
    if elsewhere:
        return Heartbeat(session=session, why="its process runs on another machine or in another pid namespace")
    process = processes.find(pid)
    if process is None or not _is_the_writer(process, written_at, start_ticks):
        return Heartbeat(session=session, process="gone", why=f"process {pid} has ended")
    why = f"process {pid} is running, checked by id and start time"
    return Heartbeat(session=session, process="alive", pid=pid, why=why)


def _is_the_writer(process: Process, written_at: float | None, start_ticks: str | None) -> bool:
    if process.ticks and start_ticks and start_ticks.isdigit():
        return process.ticks == start_ticks
    # A process that got the id later must have started after the file was written.
    return written_at is None or process.started_before(written_at)


def one_per_session(heartbeats: Iterable[Heartbeat]) -> list[Heartbeat]:
    """Each session's best heartbeat: "alive" before "unchecked" before "gone", and among equals the latest `at`.

    A session that was killed and then resumed has two pid files, and the dead one must not speak for it.
    """
    best: dict[str, Heartbeat] = {}
    for heartbeat in heartbeats:
        rival = best.get(heartbeat.session)
        if rival is None or _rank(heartbeat) > _rank(rival):
            best[heartbeat.session] = heartbeat
    return list(best.values())


def _rank(heartbeat: Heartbeat) -> tuple[int, float]:
    return _PROCESS_RANK[heartbeat.process], heartbeat.at or 0


def lock_heartbeats(processes: Processes, locks: Mapping[str, str | os.PathLike[str]]) -> list[Heartbeat]:
    """The heartbeats of sessions whose agent holds a lock on a file for as long as the session is open.

    `locks` maps each session's id to that file. The session is "alive" if any process holds the lock, and otherwise
    "gone". Only Linux shows locks. On other systems the list is empty, and another check has to decide.
    Under WSL a file on a Windows drive may be locked from Windows, so there a session without a lock is "unchecked".
    """
    if not locks:
        return []
    # The lock is never taken to test it: Codex, for one, would see a rival writer.
    held = processes.locked([os.fspath(path) for path in locks.values()])
    if held is None:
        return []
    holders = lock_holders(processes, held)
    heartbeats = []
    for session, path in locks.items():
        if os.fspath(path) in held:
            pid = holders.get(os.fspath(path))
            why = "a process holds its writer lock"
            heartbeats.append(Heartbeat(session=session, process="alive", pid=pid, why=why))
        elif is_on_windows_drive(path):
            heartbeats.append(Heartbeat(session=session, why="a lock that is held on Windows cannot be seen from WSL"))
        else:
            heartbeats.append(Heartbeat(session=session, process="gone", why="no process holds its writer lock"))
    return heartbeats


def lock_holders(processes: Processes, paths: Iterable[str | os.PathLike[str]]) -> dict[str, int]:
    """By path, the id of the process that holds a lock on each of these files. Only Linux tells."""
    names = [os.fspath(path) for path in paths]
    holders = processes.lock_holders(names) if names else None
    return {path: pid for path, pid in (holders or {}).items() if pid > 0}


def running_process(processes: Processes, pid: int) -> RunningProcess | None:
    """The living process with this id, such as a heartbeat's `pid`. None if it has ended or may not be looked at."""
    return processes.describe(pid)


def child_processes(processes: Processes, pid: int) -> list[RunningProcess]:
    """The living processes that this one has started itself, such as the commands of an agent."""
    return processes.children(pid)


def processes_named(processes: Processes, prefix: str, *, started_by: float = 0) -> list[RunningProcess]:
    """The living processes whose names, in lower case, begin with `prefix`.

    Going through every process is slow, so a new one may be missed for ten seconds. If the agent's files show that a
    process has come, give their time as `started_by`, and none that had started by then is missed.
    """
    return processes.search(prefix, started_by)


def files_open_in(processes: Processes, process: RunningProcess) -> set[str]:
    """The real paths of the files that a process has open. Empty if it has ended or may not be looked at."""
    return processes.open_files(Process(process.pid, process.started_at))


class OpenFileMatch:
    """The check for an agent that keeps a session's file open for as long as it has the session.

    `program` is the name of its process, as for `FolderMatch`. `identify` gives the session's id for the path of an
    open file, or None for any other file; it must pickle, as a module's function does. `noun` is what the card calls
    the file. An instance remembers the processes that it has seen, so a source keeps one for its whole life.
    """

    def __init__(self, program: str, identify: Callable[[str], str | None], *, noun: str = "transcript") -> None:
        self._program = program
        self._identify = identify
        self._noun = noun
        self._last_holders: dict[str, Process] = {}

    def heartbeats(self, processes: Processes, sessions: Iterable[str]) -> list[Heartbeat]:
        """The heartbeats of the sessions with these ids.

        A session is "alive" while its file is open, and "gone" once a file that was seen open is closed. One whose
        file was never seen open gets no heartbeat, since its agent may run in a container.
        """
        ids = list(dict.fromkeys(sessions))
        holders = self._holders(processes) if ids else {}
        last_holders = _latest(self._last_holders)
        heartbeats = []
        for session in ids:
            if session in holders:
                process = holders[session]
                why = f"process {process.pid} has its {self._noun} open"
                heartbeats.append(Heartbeat(session=session, process="alive", pid=process.pid, why=why))
            elif session in self._last_holders:
                process = self._last_holders[session]
                why = f"process {process.pid} has closed its {self._noun}"
                heartbeats.append(Heartbeat(session=session, process="gone", why=why))
            else:
                continue
            last_holders[session] = process
        self._last_holders = last_holders
        return heartbeats

    def _holders(self, processes: Processes) -> dict[str, Process]:
        """For each session whose file is open, the process that has it open."""
        holders = {}
        for process in processes.named(self._program):
            for path in processes.open_files(process):
                if session := self._identify(path):
                    holders[session] = process
        return holders


def _latest(by_session: dict[str, _Value]) -> dict[str, _Value]:
    """A copy with the entries that were added last, so that a server's memory does not grow for ever."""
    return dict(list(by_session.items())[-_REMEMBERED_SESSIONS:])


def version_at_least(version: str | None, first: tuple[int, ...]) -> bool:
    """Whether an agent's version, such as "0.147.0-alpha.3", is `first` or later. An unknown version is not."""
    numbers = [int(number) for number in _VERSION_NUMBER.findall(version or "")]
    return tuple(numbers) >= first
