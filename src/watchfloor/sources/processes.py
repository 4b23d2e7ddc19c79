"""The process table. A process is known by its id and its start time, because ids get reused."""

import os
import re
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from watchfloor.model.cards import Heartbeat
from watchfloor.model.sessions import Summary

_LAUNCHERS = ("node", "bun", "deno", "mainthread")
_LISTING_LASTS = 10
_REMEMBERED = 1000
_START_SLACK = 2
"""Seconds by which a start time may be off: the system derives it from the boot time."""


class Process(Struct, frozen=True):
    pid: int
    started_at: float
    ticks: str | None = None
    """Linux's own start time, which is exact."""
    cwd: str | None = None


class Processes:
    """This machine's processes. A test passes a subclass that stands in for them."""

    def __init__(self) -> None:
        self._listed: dict[str, tuple[float, list[Process]]] = {}

    def forget(self) -> None:
        """Make the next listing a fresh one."""
        self._listed = {}

    @cached_property
    def domain(self) -> tuple[str, str] | None:
        """The machine id and pid namespace in which process ids have our meaning. Linux only."""
        try:
            namespace = os.readlink("/proc/self/ns/pid")
        except OSError:
            return None
        with suppress(OSError):
            return Path("/etc/machine-id").read_text().strip(), namespace
        return "", namespace

    @cached_property
    def _boot(self) -> float:
        import psutil

        return psutil.boot_time()

    def find(self, pid: int) -> Process | None:
        """The living process with this id."""
        if sys.platform == "linux":
            try:
                with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
                    fields = file.read(4096).rpartition(b")")[2].split()
            except OSError:
                return None
            started_at = self._boot + int(fields[19]) / os.sysconf("SC_CLK_TCK")
            return None if fields[0] == b"Z" else Process(pid, started_at, fields[19].decode())
        return self.find_portably(pid)

    def find_portably(self, pid: int) -> Process | None:
        import psutil

        try:
            process = psutil.Process(pid)
            return None if process.status() == psutil.STATUS_ZOMBIE else Process(pid, process.create_time())
        except (psutil.Error, OverflowError):
            return None

    def alive(self, process: Process) -> bool:
        found = self.find(process.pid)
        return found is not None and abs(found.started_at - process.started_at) < _START_SLACK

    def named(self, program: str) -> list[Process]:
        """The living processes of a program, also when a JavaScript runtime launches it."""
        listed_at, listed = self._listed.get(program, (None, []))
        if listed_at is None or time.monotonic() - listed_at > _LISTING_LASTS:
            listed = list(self._list(program))
            self._listed[program] = (time.monotonic(), listed)
        return [process for process in listed if self.alive(process)]

    def _list(self, program: str) -> Iterable[Process]:
        import psutil

        found = {}
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                name = process.name().lower().removesuffix(".exe")
                if name.startswith(_LAUNCHERS):
                    scripts = [word for word in process.cmdline()[1:] if not word.startswith("-")]
                    name = Path(scripts[0]).stem if scripts else name
                if name == program:
                    found[process.pid] = process.ppid(), Process(process.pid, process.create_time(), cwd=process.cwd())
        # A launcher and the process that it starts are one agent.
        parents = {parent for parent, _ in found.values()}
        return [process for pid, (_, process) in found.items() if pid not in parents]

    def open_files(self, process: Process) -> set[str]:
        import psutil

        try:
            return {file.path for file in psutil.Process(process.pid).open_files()}
        except (psutil.Error, OSError):
            return set()

    def locked(self, paths: Sequence[str]) -> set[str] | None:
        """Those that a process holds a lock on, found without taking one. None where the system does not say."""
        try:
            with open("/proc/locks") as table:
                # The device is left out: on overlay and btrfs the table names another one than stat does.
                inodes = {word.rpartition(":")[2] for line in table for word in line.split() if word.count(":") == 2}
        except OSError:
            return None
        held = set()
        for path in paths:
            with suppress(OSError):
                if str(os.stat(path).st_ino) in inodes:
                    held.add(path)
        return held


def started_before(process: Process, at: float) -> bool:
    return process.started_at < at + _START_SLACK


def at_least(version: str | None, first: tuple[int, ...]) -> bool:
    """Whether an agent is new enough to leave a certain sign of its process."""
    return tuple(map(int, re.findall(r"\d{1,9}", version or "")[:3])) >= first


class FolderMatch:
    """Liveness for agents that leave no sign but a process in the project's folder."""

    def __init__(self, program: str) -> None:
        self.program = program
        self.known: dict[str, tuple[Process, float]] = {}

    def heartbeats(self, processes: Processes, recent: Iterable[Summary]) -> list[Heartbeat]:
        sessions = sorted((s for s in recent if s.cwd and s.last_at and not s.parent), key=lambda s: -(s.last_at or 0))
        free = processes.named(self.program) if sessions else []
        known, beats = dict(list(self.known.items())[-_REMEMBERED:]), []
        for session in sessions:
            last_at = session.last_at or 0
            fitting = [p for p in free if p.cwd == session.cwd and started_before(p, last_at)]
            if fitting:
                process = max(fitting, key=lambda p: p.started_at)
                free.remove(process)
                known[session.id] = process, last_at
                why = f"a {self.program} process ({process.pid}) runs in its folder"
                beats.append(
                    Heartbeat(
                        session=session.id, process="alive", inferred=True, started_at=process.started_at, why=why
                    )
                )
            elif (before := self.known.get(session.id)) and last_at < before[1] + 60:
                # Never having seen a process proves nothing (it may run in a container). Losing one does.
                beats.append(Heartbeat(session=session.id, process="gone", why="its process has ended or moved on"))
        self.known = known
        return beats
