"""Which sessions are live under OpenCode 2, where one shared service runs the turns and terminals only show them.

A turn goes on when its terminal is closed, so an open turn lives by its server. Between turns a session is live for as
long as a terminal is in its folder. OpenCode 1 may still be run on the same database, and counts as such a terminal.
"""

import os

from watchfloor.model.cards import Basis, Heartbeat
from watchfloor.model.sessions import Summary
from watchfloor.sources.agents.opencode.database import connect
from watchfloor.sources.base import Look
from watchfloor.sources.folder_match import FolderMatch
from watchfloor.sources.io.work_folders import is_local_folder
from watchfloor.sources.liveness import child_processes, files_open_in, processes_named
from watchfloor.system.paths import same_folder
from watchfloor.system.processes import RunningProcess

_START_SECONDS = 3
"""A command that needs no approval has been started by then."""
_CLOCK_SLACK_SECONDS = 1


class ServiceWatch:
    """It remembers which turns it has seen a server at, so a source keeps one for its whole life."""

    def __init__(self, database: str, by_folder: FolderMatch) -> None:
        self._database = database
        self._by_folder = by_folder
        self._served: set[str] = set()

    def heartbeats(self, look: Look) -> list[Heartbeat]:
        if not look.recent:
            return []
        newest_start = max(summary.started_at or 0 for summary in look.recent)
        processes = processes_named(look.processes, "opencode", started_by=newest_start)
        terminals = [process for process in processes if not _is_server(process)]
        found = self._by_folder.heartbeats(look.processes, look.recent, among=terminals)
        heartbeats = {heartbeat.session: heartbeat for heartbeat in found}

        turns = self._claimed([summary for summary in look.recent if summary.in_mid_turn])
        self._served &= {summary.id for summary in turns}
        servers = [each for each in processes if _is_server(each) and self._holds_database(each, look)] if turns else []
        for summary in turns:
            if server := _server_of(summary, servers):
                self._served.add(summary.id)
                heartbeats[summary.id] = _at_work(summary, server, heartbeats.get(summary.id), look)
            elif summary.id in self._served or is_local_folder(summary.cwd):
                # If its folder is not here, its server may run in a container.
                heartbeats[summary.id] = Heartbeat(session=summary.id, process="gone", why="its server has ended")
        return list(heartbeats.values())

    def _claimed(self, open_turns: list[Summary]) -> list[Summary]:
        """Those that a server of version 2 has taken on. The mark stays when the server is killed."""
        if not open_turns:
            return []
        with connect(self._database) as database:
            rows = database.connection.execute("SELECT id FROM session_v2 WHERE time_suspended IS NOT NULL")
            claimed = {id for (id,) in rows}
        return [summary for summary in open_turns if summary.id in claimed]

    def _holds_database(self, server: RunningProcess, look: Look) -> bool:
        """Another account or release channel has a service of its own."""
        return os.path.realpath(self._database) in files_open_in(look.processes, server)


def _is_server(process: RunningProcess) -> bool:
    return "serve" in process.arguments[1:2]


def _server_of(summary: Summary, servers: list[RunningProcess]) -> RunningProcess | None:
    """With `--standalone`, a terminal has a server of its own in the project's folder."""
    private = [server for server in servers if "--stdio" in server.arguments and same_folder(server.cwd, summary.cwd)]
    shared = [server for server in servers if "--stdio" not in server.arguments]
    return next(iter(private + shared), None)


def _at_work(summary: Summary, server: RunningProcess, terminal: Heartbeat | None, look: Look) -> Heartbeat:
    why = f"OpenCode's server ({server.pid}) has taken on its turn"
    heartbeat = Heartbeat(session=summary.id, process="alive", why=why)
    heartbeat.pid = terminal.pid if terminal else None
    heartbeat.suspended = False  # Ctrl+Z in the terminal does not stop the server.
    if summary.command_since and not summary.pending and _awaits_approval(summary.command_since, server, look):
        heartbeat.activity = "needs-input"
        heartbeat.need = "permission"
        heartbeat.activity_basis = Basis(
            "inferred", "its server has not started the command; approvals are not recorded"
        )
    return heartbeat


def _awaits_approval(asked_at: float, server: RunningProcess, look: Look) -> bool:
    if look.now - asked_at < _START_SECONDS:
        return False
    children = child_processes(look.processes, server.pid)
    return not any(child.started_at > asked_at - _CLOCK_SLACK_SECONDS for child in children)
