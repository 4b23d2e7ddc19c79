"""Which terminal shows which thread.

The daemon keeps a thread's lock for about a minute after its terminal has exited or gone on to another, as with
`/new`. Nothing records that, so terminals are matched to threads by folder and by the order in which they came.
"""

import os
from collections.abc import Collection, Sequence
from itertools import pairwise

from msgspec import Struct

from watchfloor.sources.agents.codex.threads import HeldThread
from watchfloor.system.paths import same_folder
from watchfloor.system.processes import RunningProcess

_HELPER_STARTS = ("codex-code-mode", "codex-linux-san", "codex-command", "codex-execve")
_COMMANDS_WITHOUT_A_SCREEN = frozenset({"app-server", "exec", "exec-server", "login", "mcp-server", "sandbox"})
_FOLDER_OPTIONS = ("-C", "--cd")


class Terminal(Struct, frozen=True):
    """A process in which a person works with Codex."""

    pid: int
    started_at: float
    folder: str | None
    """None if the system does not tell."""
    uses_this_home: bool | None
    """False for a terminal with another `CODEX_HOME`. None if that cannot be told."""


class Seating(Struct):
    """What has become of each thread that a terminal opened. One that is in neither field has lost its terminal."""

    terminals: dict[str, Terminal] = {}
    """By thread, the terminal that shows it."""
    replaced_at: dict[str, float] = {}
    """By thread, when its terminal went on to another."""
    doubtful: set[str] = set()
    """The threads among those that may still be shown, since another terminal could as well have gone on."""


def is_shared_daemon(process: RunningProcess) -> bool:
    """Whether it is the server of all terminals. The IDE extension and the desktop app start one of their own."""
    arguments = process.arguments
    listens_on_a_socket = any(argument.startswith("unix://") for argument in arguments)
    return "app-server" in arguments and (listens_on_a_socket or "--managed-daemon" in arguments)


def is_terminal(process: RunningProcess) -> bool:
    """Whether a person types into this process of Codex's."""
    if process.has_terminal is False or not process.arguments:
        return False
    program, *arguments = process.arguments
    # Inside its sandbox, the helper that runs a command has the name `codex`, and only its first argument differs.
    if os.path.basename(program).startswith(_HELPER_STARTS):
        return False
    return _COMMANDS_WITHOUT_A_SCREEN.isdisjoint(arguments)


def terminal_of(process: RunningProcess, *, uses_this_home: bool | None) -> Terminal:
    """The terminal that this process is. `codex --cd api` works in another folder than its process does."""
    folder = process.cwd
    if folder and (named := _named_folder(process.arguments)):
        folder = os.path.realpath(os.path.join(folder, named))
    return Terminal(process.pid, process.started_at, folder, uses_this_home)


def _named_folder(arguments: Sequence[str]) -> str | None:
    for argument, following in pairwise([*arguments, ""]):
        option, _, attached = argument.partition("=")
        if option in _FOLDER_OPTIONS:
            return attached or following
    return None


def seat(threads: Sequence[HeldThread], terminals: Sequence[Terminal], closed: Collection[str] = ()) -> Seating:
    """Play the openings of the threads through in order: each takes a free terminal, or else another thread's.

    `closed` names the threads whose terminals were seen to end. They push no other thread out.
    """
    in_order = sorted(threads, key=lambda thread: thread.shown_at)
    shown: dict[Terminal, HeldThread] = {}
    seating = Seating()
    for thread in in_order:
        if thread.id in closed:
            continue
        terminal = _likeliest_terminal(thread, terminals, shown)
        if terminal is None:
            continue
        if earlier := shown.get(terminal):
            seating.replaced_at[earlier.id] = thread.shown_at
            if _has_rival(terminal, thread, shown):
                seating.doubtful.add(earlier.id)
        shown[terminal] = thread
    seating.terminals = {thread.id: terminal for terminal, thread in shown.items()}

    # A terminal always shows something, so one that is left over has a thread that the order did not explain.
    spare = [terminal for terminal in terminals if terminal not in shown]
    for thread in reversed(in_order):
        if thread.id in seating.terminals:
            continue
        if terminal := next((terminal for terminal in spare if _may_show(terminal, thread)), None):
            spare.remove(terminal)
            seating.terminals[thread.id] = terminal
            seating.replaced_at.pop(thread.id, None)
    return seating


def _likeliest_terminal(
    thread: HeldThread, terminals: Sequence[Terminal], shown: dict[Terminal, HeldThread]
) -> Terminal | None:
    fitting = [terminal for terminal in terminals if _was_there(terminal, thread) and _fits_folder(terminal, thread)]
    if not fitting:
        return None
    newest = max(fitting, key=lambda terminal: terminal.started_at)
    taken = [terminal for terminal in fitting if terminal in shown]
    free = [terminal for terminal in fitting if terminal not in shown]
    # A thread with no prompt yet has no folder to go by, and an old terminal that shows nothing may be another home's.
    if thread.folder is None:
        free = [terminal for terminal in free if terminal.uses_this_home or terminal is newest]
    if free:
        return max(free, key=lambda terminal: terminal.started_at)
    return min(taken, key=lambda terminal: _distance(shown[terminal], thread))


def _has_rival(terminal: Terminal, thread: HeldThread, shown: dict[Terminal, HeldThread]) -> bool:
    """Whether the thread could as well have been opened in another terminal."""
    for other, its_thread in shown.items():
        could_open_it = other is not terminal and _was_there(other, thread) and _fits_folder(other, thread)
        if could_open_it and not _went_on(its_thread, thread):
            return True
    return False


def _went_on(earlier: HeldThread, later: HeldThread) -> bool:
    return earlier.in_mid_turn or earlier.used_at > later.shown_at


def _distance(earlier: HeldThread, later: HeldThread) -> tuple[bool, float]:
    """`/new` was most likely typed where the user had just been, and not in a thread that went on afterwards."""
    return _went_on(earlier, later), abs(later.shown_at - earlier.used_at)


def _was_there(terminal: Terminal, thread: HeldThread) -> bool:
    return terminal.started_at <= thread.shown_at


def _fits_folder(terminal: Terminal, thread: HeldThread) -> bool:
    if terminal.pid == thread.holder.pid:
        return True
    if thread.folder is None:
        return terminal.uses_this_home is not False
    return terminal.folder is None or same_folder(terminal.folder, thread.folder)


def _may_show(terminal: Terminal, thread: HeldThread) -> bool:
    # `/resume` can open a thread of any folder.
    if terminal.uses_this_home and _was_there(terminal, thread):
        return True
    if thread.folder is None or not _fits_folder(terminal, thread):
        return False
    # Without the mark, nothing tells when `codex resume` came back to a thread that was still loaded.
    return thread.marked_at is None or _was_there(terminal, thread)
