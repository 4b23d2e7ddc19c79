"""Looking at this machine's processes, and at the files that they hold open or locked.

psutil takes long to import, so it is imported only where it is used.
"""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.system.paths import same_folder
from watchfloor.system.start_times import start_time, start_time_of_ticks

if TYPE_CHECKING:
    import psutil

# The system derives a process's start time from the boot time, so two readings of it can differ.
_START_SLACK_SECONDS = 2
_LISTING_LASTS_SECONDS = 10
# Gemini CLI runs as `node /usr/bin/gemini`. Newer versions of Node give their process the name "MainThread".
_JAVASCRIPT_RUNTIMES = ("node", "bun", "deno", "mainthread")

# Places in /proc/PID/stat, counted from the field after the program's name.
_STAT_STATE = 0
_STAT_TERMINAL = 4
_STAT_START_TICKS = 19
_STAT_BYTES = 4096


class Process(Struct, frozen=True):
    """A process is known by its id together with its start time, because ids get reused."""

    pid: int
    started_at: float
    ticks: str | None = None
    """Linux's own start time, in clock ticks since boot. Unlike `started_at` it is exact."""
    cwd: str | None = None

    def started_before(self, at: float) -> bool:
        """Whether it was running by `at`, as far as the start time's precision can tell."""
        return self.started_at < at + _START_SLACK_SECONDS

    def runs_in(self, folder: str) -> bool:
        return same_folder(self.cwd, folder)


class RunningProcess(Struct, frozen=True, kw_only=True):
    """What the system tells anyone of a living process. Its environment is never read."""

    pid: int
    name: str
    """In lower case and without `.exe`. Linux may cut it to 15 characters."""
    arguments: tuple[str, ...] = ()
    """Its command line, the program included."""
    started_at: float
    """In seconds since the epoch, exact enough to be compared with the time of a record."""
    cwd: str | None = None
    has_terminal: bool | None = None
    """None where the system does not say, which is everywhere but on Linux."""
    leads_group: bool = False
    """It is the first of its process group. This and `leads_session` are False on Windows."""
    leads_session: bool = False


class _Search(Struct, frozen=True):
    """The processes whose names began with some text, at a time in seconds since the epoch."""

    made_at: float
    pids: list[int]


class _Listing(Struct, frozen=True):
    """The processes of one program, as they were at a time on the monotonic clock."""

    taken_at: float
    processes: list[Process]


class Processes:
    """This machine's processes. A test passes a subclass that stands in for them."""

    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}
        self._searches: dict[str, _Search] = {}

    @cached_property
    def domain(self) -> tuple[str, str] | None:
        """The machine id and the pid namespace in which process ids have our meaning. None except on Linux."""
        try:
            namespace = os.readlink("/proc/self/ns/pid")
        except OSError:
            return None
        try:
            machine_id = Path("/etc/machine-id").read_text().strip()
        except OSError:
            machine_id = ""  # Many containers have none.
        return machine_id, namespace

    @cached_property
    def boot_id(self) -> str | None:
        """The start of the machine from which processes' `ticks` count. None except on Linux."""
        try:
            return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        except OSError:
            return None

    def find(self, pid: int) -> Process | None:
        """The living process with this id. One that has ended but has not been waited for is not living."""
        if sys.platform == "linux":
            return self._find_in_proc(pid)
        return self.find_portably(pid)

    def find_portably(self, pid: int) -> Process | None:
        """As `find`, in the way that works on every system. It gives no `ticks`."""
        import psutil

        try:
            process = psutil.Process(pid)
            if process.status() == psutil.STATUS_ZOMBIE:
                return None
            return Process(pid, start_time(process))
        except (psutil.Error, OverflowError):
            return None

    def is_suspended(self, pid: int) -> bool:
        """Whether the process is stopped, as by Ctrl+Z. One that a debugger holds is not."""
        if sys.platform == "linux":
            fields = _stat_fields(pid)
            return bool(fields) and fields[_STAT_STATE] == b"T"
        return self.is_suspended_portably(pid)

    def is_suspended_portably(self, pid: int) -> bool:
        """As `is_suspended`, in the way that works on every system."""
        import psutil

        try:
            return psutil.Process(pid).status() == psutil.STATUS_STOPPED
        except (psutil.Error, OverflowError):
            return False

    def _find_in_proc(self, pid: int) -> Process | None:
        fields = _stat_fields(pid)
        if not fields or fields[_STAT_STATE] == b"Z":
            return None
        ticks = fields[_STAT_START_TICKS].decode()
        return Process(pid, start_time_of_ticks(pid, ticks), ticks)

    def alive(self, process: Process) -> bool:
        """Whether this very process still runs, and not another that has got its id."""
        found = self.find(process.pid)
        return found is not None and abs(found.started_at - process.started_at) < _START_SLACK_SECONDS

    def named(self, program: str) -> list[Process]:
        """The living processes of a program, also when a JavaScript runtime launches it.

        Going through every process is slow, so a new one may be missed for ten seconds. An end is seen at once.
        """
        listing = self._listings.get(program)
        if listing is None or time.monotonic() - listing.taken_at > _LISTING_LASTS_SECONDS:
            folders = _folders_of(program)
            found = filter(None, map(self.find, folders))
            processes = [replace(process, cwd=folders[process.pid]) for process in found]
            listing = _Listing(time.monotonic(), processes)
            self._listings[program] = listing
        return [process for process in listing.processes if self.alive(process)]

    def search(self, prefix: str, started_by: float = 0) -> list[RunningProcess]:
        """The living processes whose names begin with `prefix`.

        As with `named`, a new one may be missed for ten seconds, but none that had started by `started_by`.
        """
        now = time.time()
        search = self._searches.get(prefix)
        if search is None or search.made_at < started_by or abs(now - search.made_at) > _LISTING_LASTS_SECONDS:
            search = _Search(now, _pids_with_prefix(prefix))
            self._searches[prefix] = search
        found = filter(None, map(self.describe, search.pids))
        return [process for process in found if process.name.startswith(prefix)]

    def describe(self, pid: int) -> RunningProcess | None:
        """The living process with this id, or None if there is none or it may not be looked at."""
        process = self.describe_portably(pid)
        if process is None or sys.platform != "linux":
            return process
        fields = _stat_fields(pid)
        if not fields:
            return None
        # psutil counts from a boot time in whole seconds, and knows only the terminals that existed at its first call.
        started_at = start_time_of_ticks(pid, fields[_STAT_START_TICKS].decode())
        return replace(process, started_at=started_at, has_terminal=fields[_STAT_TERMINAL] != b"0")

    def describe_portably(self, pid: int) -> RunningProcess | None:
        """As `describe`, in the way that works on every system."""
        import psutil

        try:
            process = psutil.Process(pid)
            facts = process.as_dict(["status", "name", "cmdline", "cwd"])
            started_at = start_time(process)
            leads_group = sys.platform != "win32" and os.getpgid(pid) == pid
            leads_session = sys.platform != "win32" and os.getsid(pid) == pid
        except (psutil.Error, OSError, OverflowError, ValueError):
            return None
        if facts["status"] == psutil.STATUS_ZOMBIE or not facts["name"] or not started_at:
            return None
        return RunningProcess(
            pid=pid,
            name=facts["name"].lower().removesuffix(".exe"),
            arguments=tuple(facts["cmdline"] or ()),
            started_at=started_at,
            cwd=facts["cwd"] or None,
            leads_group=leads_group,
            leads_session=leads_session,
        )

    def children(self, pid: int) -> list[RunningProcess]:
        """The living processes that this one has started itself."""
        return list(filter(None, map(self.describe, _child_pids(pid))))

    def forget(self) -> None:
        """Make the next calls of `named` and `search` go through every process."""
        self._listings = {}
        self._searches = {}

    def open_files(self, process: Process) -> set[str]:
        """The paths of the files that a process has open. Empty if it has ended or may not be looked at."""
        import psutil

        try:
            return {file.path for file in psutil.Process(process.pid).open_files()}
        except (psutil.Error, OSError):
            return set()

    def locked(self, paths: Sequence[str]) -> set[str] | None:
        """Those of `paths` that a process holds a lock on, found without taking one.

        None where the system does not say, which is everywhere but on Linux.
        """
        holders = self.lock_holders(paths)
        return None if holders is None else set(holders)

    def lock_holders(self, paths: Sequence[str]) -> dict[str, int] | None:
        """As `locked`, with the id of the process that took each lock. An id that cannot be told is below 1."""
        try:
            pid_of_inode = _locked_inodes()
        except OSError:
            return None
        holders = {}
        for path in paths:
            with suppress(OSError, KeyError):
                holders[path] = pid_of_inode[str(os.stat(path).st_ino)]
        return holders


def _stat_fields(pid: int) -> list[bytes]:
    """What Linux's `/proc/PID/stat` says after the program's name. Empty if there is no such process."""
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            line = file.read(_STAT_BYTES)
    except OSError:
        return []
    # The name may hold spaces and brackets, as in `412 (tmux: server) S 1 ...`.
    _, _, after_name = line.rpartition(b")")
    return after_name.split()


def _folders_of(program: str) -> dict[int, str]:
    """The working folder of each of the program's processes, by process id."""
    import psutil

    folders = {}
    parent_pids = set()
    for entry in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if _program_of(entry) == program:
                folders[entry.pid] = entry.cwd()
                parent_pids.add(entry.ppid())
    # npm's `codex` is a Node script that starts the native `codex`. The two are one agent, and the child does the work.
    return {pid: folder for pid, folder in folders.items() if pid not in parent_pids}


def _program_of(process: "psutil.Process") -> str:
    """The name of the program, or of the script that a JavaScript runtime was given."""
    name = process.name().lower().removesuffix(".exe")
    if not name.startswith(_JAVASCRIPT_RUNTIMES):
        return name
    for argument in process.cmdline()[1:]:
        if not argument.startswith("-"):
            return Path(argument).stem
    return name


def _pids_with_prefix(prefix: str) -> list[int]:
    import psutil

    pids = []
    for entry in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if entry.name().lower().startswith(prefix):
                pids.append(entry.pid)
    return pids


def _child_pids(pid: int) -> list[int]:
    # Most builds of Linux list each thread's children, which spares going through every process.
    lists = list(Path(f"/proc/{pid}/task").glob("*/children"))
    if not lists:
        return _child_pids_portably(pid)
    pids: list[int] = []
    for path in lists:
        with suppress(OSError):
            pids += map(int, path.read_text().split())
    return pids


def _child_pids_portably(pid: int) -> list[int]:
    import psutil

    try:
        return [child.pid for child in psutil.Process(pid).children()]
    except (psutil.Error, OSError):
        return []


def _locked_inodes() -> dict[str, int]:
    """The holder of each inode. In `1: FLOCK  ADVISORY  WRITE 812 00:2f:1835 0 EOF`, process 812 holds inode 1835."""
    holders: dict[str, int] = {}
    with open("/proc/locks") as table:
        for line in table:
            *_, pid, file, _start, _end = line.split()
            # The device is left out: on overlay and btrfs the table names another one than stat does.
            _, _, inode = file.rpartition(":")
            # Those that wait for a lock are listed after its holder.
            holders.setdefault(inode, int(pid))
    return holders
