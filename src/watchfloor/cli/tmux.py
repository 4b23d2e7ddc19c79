"""Finding the tmux pane in which a process runs, and going there.

tmux is given only fixed words, the path of its own socket, and a pane's id as it has just printed it.
"""

import os
import re
import subprocess
from contextlib import suppress

import psutil
from msgspec import Struct

from watchfloor.model.errors import Unavailable, explain
from watchfloor.system.shell import shell_command

_PATIENCE_SECONDS = 5
_PANE_FORMAT = "#{pane_id} #{pane_pid} #{pane_dead} #{pane_tty} #{session_name}:#{window_index}.#{pane_index}"
# `%3 4711 0 /dev/pts/2 shop:1.0`. The id of a dead pane's process may be another's by now.
_LIVING_PANE = re.compile(r"(?P<id>%\d+) (?P<pid>\d+) 0 (?P<tty>\S+) (?P<place>.+)")
_SERVER_NAMES = ("tmux: server", "tmux")  # On Linux, and elsewhere.


class Pane(Struct, frozen=True):
    """A pane of the tmux server that listens at `socket`, or of the default one if that is None."""

    socket: str | None
    id: str
    pid: int
    tty: str
    place: str
    """For people, such as `shop:1.0`."""

    def attach_command(self) -> str:
        """A line for a shell that shows this pane in its terminal."""
        return shell_command([*_program(self.socket), "attach", "-t", self.id])


def own_socket() -> str | None:
    """The socket of the tmux in which this command runs, in a pane or from a key binding. None outside tmux."""
    # As in `/tmp/tmux-1000/default,4711,0`.
    socket, *_ = os.environ.get("TMUX", "").rsplit(",", 2)
    return socket or None


def own_pane_id() -> str | None:
    """The pane from which this command was given, or None outside tmux."""
    socket = own_socket()
    if socket is None:
        return None
    return _tmux(socket, "display-message", "-p", "#{pane_id}").strip()


def terminal_of(pid: int) -> str | None:
    """The process's controlling terminal, such as `/dev/pts/3`. Windows has none."""
    with suppress(psutil.Error, AttributeError):
        return psutil.Process(pid).terminal()
    return None


def pane_of(pid: int) -> Pane | None:
    """The pane whose terminal the process has, or else that of its nearest ancestor, as in an editor's terminal.

    Raises Unavailable if the process runs in a tmux that cannot be asked.
    """
    try:
        process = psutil.Process(pid)
        lineage = [process, *process.parents()]
    except psutil.Error:
        return None
    server = next(filter(_is_server, lineage), None)
    # A process whose parent has ended keeps its terminal, so our own tmux is asked even if none stands above it.
    if server is None and own_socket() is None:
        return None
    panes = _panes(_socket_of(server) if server else own_socket())

    terminal = terminal_of(pid)
    for pane in panes:
        if pane.tty == terminal:
            return pane
    by_pid = {pane.pid: pane for pane in panes}
    for ancestor in lineage:
        if ancestor.pid in by_pid:
            return by_pid[ancestor.pid]
    return None


def go_to(pane: Pane) -> bool:
    """Make it the current pane, and turn a client to it. False if no client is attached to its server."""
    has_client = bool(_tmux(pane.socket, "list-clients", "-F", "#{client_pid}").strip())
    if has_client:
        # tmux picks the client: the one that gave this command, or from outside the one that was used last.
        _tmux(pane.socket, "switch-client", "-t", pane.id)
    _tmux(pane.socket, "select-window", "-t", pane.id, ";", "select-pane", "-t", pane.id)
    return has_client


def _is_server(process: psutil.Process) -> bool:
    try:
        return process.name() in _SERVER_NAMES
    except psutil.Error:
        return False


def _socket_of(server: psutil.Process) -> str | None:
    """`tmux -L` or `-S` may have put it anywhere. None if the system does not say."""
    ours = own_socket()
    if ours and f",{server.pid}," in os.environ["TMUX"]:
        return ours
    with suppress(psutil.Error, OSError):
        for connection in server.net_connections("unix"):
            if connection.laddr:
                # `tmux -S work.sock` binds a relative path.
                return os.path.join(server.cwd(), str(connection.laddr))
    return None


def _panes(socket: str | None) -> list[Pane]:
    lines = _tmux(socket, "list-panes", "-a", "-F", _PANE_FORMAT).split("\n")
    found = filter(None, map(_LIVING_PANE.fullmatch, lines))
    return [Pane(socket, each["id"], int(each["pid"]), each["tty"], each["place"]) for each in found]


def _program(socket: str | None) -> list[str]:
    return ["tmux", "-S", socket] if socket else ["tmux"]


def _tmux(socket: str | None, *words: str) -> str:
    """What tmux prints for a command. Raises Unavailable if it fails."""
    environment = dict(os.environ)
    if socket != own_socket():
        # Another server would take our pane's id for one of its own.
        environment.pop("TMUX", None)
        environment.pop("TMUX_PANE", None)
    try:
        done = subprocess.run(
            [*_program(socket), *words],
            env=environment,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Unavailable("tmux does not answer") from None
    except OSError as error:
        raise Unavailable(explain(error)) from error
    if done.returncode != 0:
        raise Unavailable(f"tmux: {done.stderr.strip()}")
    return done.stdout
