"""Which of Codex's threads are open, and what the processes around them say that the rollouts do not.

The lock or the open rollout shows that a process holds a thread. That process may be the terminal itself, `codex exec`,
the server of the IDE extension or of the desktop app, or the daemon that all newer terminals share.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from watchfloor.model.cards import Basis, Heartbeat
from watchfloor.model.clock import HOUR, MINUTE
from watchfloor.model.sessions import Summary
from watchfloor.sources.agents.codex.approvals import Approvals
from watchfloor.sources.agents.codex.commands import running_commands
from watchfloor.sources.agents.codex.source import LOCKS
from watchfloor.sources.agents.codex.terminals import (
    Seating,
    Terminal,
    is_shared_daemon,
    is_terminal,
    seat,
    terminal_of,
)
from watchfloor.sources.agents.codex.threads import PROGRAM, HeldThread
from watchfloor.sources.base import Look
from watchfloor.sources.io.work_folders import is_local_folder
from watchfloor.sources.liveness import (
    OpenFileMatch,
    child_processes,
    lock_heartbeats,
    lock_holders,
    processes_named,
    running_process,
    version_at_least,
)
from watchfloor.system.paths import same_folder

_MARKS = "tui-thread-reference-capabilities"
"""A terminal touches an empty file here, named after the thread, each time that it opens one."""
_PROCESS_LOCKS = "tmp/arg0*/*/.lock"
"""Each process that uses this home holds one of these for as long as it runs."""
_FIRST_WITH_LOCKS = (0, 147)
_TERMINAL_CLIENT = "codex-tui"
_ASKS_WITHOUT_TERMINAL = HOUR
"""Seconds. The daemon keeps a question for ever, but its terminal may have been closed on purpose."""
_ASKS_WITHOUT_PROCESS = 5 * MINUTE
"""Seconds. An agent in a container, whose process may be hidden, is believed for so long in any case."""


class _Opening(NamedTuple):
    """One time that a terminal opened a thread."""

    thread: str
    at: float


class ThreadWatch:
    """Gives the heartbeats of one folder of Codex's. It remembers what it has seen, so a source keeps one for life."""

    def __init__(self, base: Path, session_of_path: Callable[[str], str | None]) -> None:
        self._base = base
        self._by_open_file = OpenFileMatch(PROGRAM, session_of_path, noun="rollout")
        self._approvals = Approvals()
        self._terminal_pids: dict[_Opening, int] = {}
        self._killed: set[str] = set()
        """The threads whose lock was last seen without a holder."""

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        """At most one for each thread."""
        heartbeats = self._by_holder(look)
        threads = self._held_threads(look, heartbeats)
        holders = {thread.holder.pid for thread in threads}
        for holder in holders:
            siblings = [thread for thread in threads if thread.holder.pid == holder]
            self._judge_turns(look, siblings, heartbeats)
            self._judge_terminals(look, siblings, heartbeats, holders)

        self._approvals.keep_only({thread.id for thread in threads})
        openings = {_Opening(thread.id, thread.shown_at) for thread in threads}
        self._terminal_pids = {key: pid for key, pid in self._terminal_pids.copy().items() if key in openings}
        return list(heartbeats.values())

    # Who holds a thread

    def _by_holder(self, look: Look) -> dict[str, Heartbeat]:
        """The writer's lock decides where it can. For the other threads, an open rollout is looked for."""
        folder = self._base / LOCKS
        uses_locks = folder.is_dir()
        locks = {path.stem: path for path in folder.glob("*.lock") if path.stem.isprintable()}
        heartbeats = {heartbeat.session: heartbeat for heartbeat in lock_heartbeats(look.processes, locks)}

        still_recent = self._killed.intersection(summary.id for summary in look.recent)
        abandoned = {session for session, heartbeat in heartbeats.items() if heartbeat.process == "gone"}
        self._killed = (still_recent - locks.keys()) | abandoned

        undecided = [session for session in locks if session not in heartbeats]
        for summary in look.recent:
            if summary.id in locks:
                continue
            if uses_locks and version_at_least(summary.version, _FIRST_WITH_LOCKS):
                heartbeats[summary.id] = self._without_lock(summary.id)
            else:
                undecided.append(summary.id)
        for heartbeat in self._by_open_file.heartbeats(look.processes, undecided):
            heartbeats[heartbeat.session] = heartbeat

        for summary in look.recent:
            if summary.id not in heartbeats and _asks_nobody(look, summary):
                heartbeats[summary.id] = _closed(summary.id, "no process that could have written it is left")
        return heartbeats

    def _without_lock(self, session: str) -> Heartbeat:
        """A clean exit removes the lock's file. A killed writer leaves it, until the next Codex clears it away."""
        if session in self._killed:
            return Heartbeat(session=session, process="gone", why="no process held its writer lock")
        return Heartbeat(session=session, process="gone", crashed=False, why="its writer lock was removed")

    def _held_threads(self, look: Look, heartbeats: dict[str, Heartbeat]) -> list[HeldThread]:
        """Those that Codex itself holds. How any other program runs its commands is not known."""
        summaries = {summary.id: summary for summary in look.recent}
        pids = {heartbeat.pid for heartbeat in heartbeats.values() if heartbeat.pid}
        holders = {pid: running_process(look.processes, pid) for pid in pids}
        threads = []
        for session, heartbeat in heartbeats.items():
            holder = holders.get(heartbeat.pid or 0)
            if holder is None or not holder.name.startswith(PROGRAM):
                continue
            thread = HeldThread(
                id=session,
                holder=holder,
                summary=summaries.get(session),
                locked_at=_modified(self._base / LOCKS / f"{session}.lock"),
                marked_at=_modified(self._base / _MARKS / session),
            )
            threads.append(thread)
        return threads

    # What it does

    def _judge_turns(self, look: Look, threads: Sequence[HeldThread], heartbeats: dict[str, Heartbeat]) -> None:
        """For the threads of one holder."""
        commands = {}
        if any(thread.summary and thread.summary.command_since for thread in threads):
            commands = running_commands(threads, child_processes(look.processes, threads[0].holder.pid))
        for thread in threads:
            heartbeat = heartbeats[thread.id]
            heartbeat.started_at = thread.opened_at
            if thread.summary is None:
                heartbeat.at = thread.opened_at
                heartbeat.activity = "idle"
                heartbeat.activity_basis = Basis("inferred", "it has had no prompt yet")
            elif thread.lost_its_turn:
                heartbeat.activity = "idle"
                heartbeat.activity_basis = Basis("inferred", "it was opened again after its last turn was cut short")
            else:
                self._approvals.judge(heartbeat, thread, commands.get(thread.id), look.now)

    # Who looks at it

    def _judge_terminals(
        self, look: Look, threads: Sequence[HeldThread], heartbeats: dict[str, Heartbeat], holders: set[int]
    ) -> None:
        """For the threads of one holder. Those that no terminal has opened are left as they are."""
        holder = threads[0].holder
        opened = [thread for thread in threads if self._was_opened_in_terminal(thread)]
        if not opened:
            return
        if is_shared_daemon(holder):
            terminals = self._terminals_of_daemon(look, opened, holders)
        elif is_terminal(holder):
            terminals = [terminal_of(holder, uses_this_home=True)]
        else:
            return

        seating = seat(opened, terminals, self._seen_closed(opened, terminals))
        for thread in opened:
            if terminal := seating.terminals.get(thread.id):
                self._terminal_pids[_Opening(thread.id, thread.shown_at)] = terminal.pid
                _show_in(terminal, heartbeats[thread.id], thread)
            elif _is_left(thread, threads, seating) or _asks_in_vain(thread, terminals, heartbeats, look.now):
                heartbeats[thread.id] = _closed(thread.id, "no terminal shows it any more")
            else:
                heartbeats[thread.id].why = "its writer lock is held, but no terminal seems to show it"

    def _was_opened_in_terminal(self, thread: HeldThread) -> bool:
        if thread.locked_at is None:
            return False
        if thread.summary:
            return thread.summary.client == _TERMINAL_CLIENT and not thread.summary.subagent
        # A subagent has its lock before its rollout, and must not be taken for the user's `/new`.
        return thread.marked_at is not None or not (self._base / _MARKS).is_dir()

    def _terminals_of_daemon(self, look: Look, threads: Sequence[HeldThread], holders: set[int]) -> list[Terminal]:
        latest_opening = max(thread.shown_at for thread in threads)
        of_this_home = set(lock_holders(look.processes, self._base.glob(_PROCESS_LOCKS)).values())
        terminals = []
        for process in processes_named(look.processes, PROGRAM, started_by=latest_opening):
            # `codex --no-daemon` holds its own threads.
            if is_terminal(process) and process.pid not in holders:
                uses_this_home = (process.pid in of_this_home) if of_this_home else None
                terminals.append(terminal_of(process, uses_this_home=uses_this_home))
        return terminals

    def _seen_closed(self, threads: Sequence[HeldThread], terminals: Sequence[Terminal]) -> set[str]:
        """Closing the newer of two terminals in a folder leaves the same files as `/new` in the older one."""
        living = {terminal.pid for terminal in terminals}
        closed = set()
        for thread in threads:
            pid = self._terminal_pids.get(_Opening(thread.id, thread.shown_at))
            if pid is not None and pid not in living:
                closed.add(thread.id)
        return closed


def _show_in(terminal: Terminal, heartbeat: Heartbeat, thread: HeldThread) -> None:
    heartbeat.pid = terminal.pid
    heartbeat.cwd = terminal.folder
    # Ctrl+Z stops the terminal, but the daemon works on until it has something to ask.
    if terminal.pid != thread.holder.pid and not _is_asking(thread, heartbeat):
        heartbeat.suspended = False


def _is_asking(thread: HeldThread, heartbeat: Heartbeat) -> bool:
    if heartbeat.activity:
        return heartbeat.activity == "needs-input"
    return thread.summary is not None and thread.summary.phase == "waiting"


def _is_left(thread: HeldThread, siblings: Sequence[HeldThread], seating: Seating) -> bool:
    """Whether a thread without a terminal is only waiting to be unloaded."""
    # A card too many leaves with its lock in a minute. One too few hides a wait.
    if thread.id in seating.doubtful:
        return False
    subagents = [each for each in siblings if each.summary and each.summary.parent == thread.id]
    # The daemon carries a turn on when its terminal is closed.
    if any(each.in_mid_turn for each in (thread, *subagents)):
        return False
    # A turn that ended after the user had gone on to another thread is news to them.
    replaced_at = seating.replaced_at.get(thread.id)
    return replaced_at is None or thread.used_at <= replaced_at


def _asks_in_vain(
    thread: HeldThread, terminals: Sequence[Terminal], heartbeats: dict[str, Heartbeat], now: float
) -> bool:
    """Whether it has long been asking, with no terminal left from which the user might come back to it."""
    if any(terminal.uses_this_home or same_folder(terminal.folder, thread.folder) for terminal in terminals):
        return False
    return _is_asking(thread, heartbeats[thread.id]) and now - thread.used_at > _ASKS_WITHOUT_TERMINAL


def _asks_nobody(look: Look, summary: Summary) -> bool:
    """Whether a thread that was never seen open asks its question only because its terminal was closed.

    It would keep its card for a day. That is right only for an agent that runs where its process cannot be seen.
    """
    if summary.pending is None or summary.last_at is None or look.now - summary.last_at < _ASKS_WITHOUT_PROCESS:
        return False
    if not is_local_folder(summary.cwd):
        return False
    for process in processes_named(look.processes, PROGRAM):
        # Without its folder, as for another user's process, its open files cannot be seen either.
        may_be_there = process.cwd is None or same_folder(process.cwd, summary.cwd)
        if may_be_there and process.started_at < summary.last_at:
            return False
    return True


def _closed(session: str, why: str) -> Heartbeat:
    return Heartbeat(session=session, process="gone", crashed=False, inferred=True, why=why)


def _modified(path: Path) -> float | None:
    try:
        return path.stat().st_mtime
    except OSError:
        return None
