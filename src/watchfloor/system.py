"""All that differs between operating systems: the process table, locks, open files, limits and shell quoting."""

import os
import shlex
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct

_LAUNCHERS = ("node", "bun", "deno", "mainthread")
_BACKGROUND_NICENESS = 5
_LISTING_LASTS = 10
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


def allow_open_files(wanted: int) -> None:
    """Raise this process's limit on open files to `wanted`, or as near as the system allows.

    Shells allow as few as 256. Windows has no such limit.
    """
    with suppress(ImportError, OSError, ValueError):
        import resource

        allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
        if allowed == resource.RLIM_INFINITY or allowed >= wanted:
            return
        if ceiling != resource.RLIM_INFINITY:
            wanted = min(wanted, ceiling)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, ceiling))


def lower_priority() -> None:
    """Let other processes have the processor before this one. On Windows it does nothing."""
    if sys.platform != "win32":
        os.nice(_BACKGROUND_NICENESS)


def shell_command(words: Sequence[str], folder: str | None = None) -> str:
    """A line for a POSIX shell that runs `words`, in `folder` if one is given."""
    command = shlex.join(words)
    if not folder:
        return command
    return f"cd -- {shlex.quote(folder)} && {command}"


def never_failing(command: str) -> str:
    """A line for a POSIX shell that runs `command`, prints nothing and exits 0, even if the program is gone."""
    return f"{command} >/dev/null 2>&1 || exit 0"
