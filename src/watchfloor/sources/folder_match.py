"""The check for an agent that leaves no sign but a process that runs in the project's folder."""

from collections.abc import Iterable

from msgspec import Struct

from watchfloor.model.cards import Heartbeat
from watchfloor.model.sessions import Summary
from watchfloor.system.processes import Process, Processes, RunningProcess

_REMEMBERED_SESSIONS = 1000
# A session's last lines may be written between the last look that saw its process and that process's end.
_LAST_LINES_SECONDS = 60
_START_UP_SECONDS = 10
"""pi dates a new session when its process starts, and so a few seconds after it."""


class _Candidate(Struct, frozen=True):
    """A session that may have a process of its own."""

    id: str
    cwd: str
    started_at: float
    last_at: float
    in_mid_turn: bool

    def began_with(self, process: Process) -> bool:
        is_soon_after = self.started_at < process.started_at + _START_UP_SECONDS
        return is_soon_after and process.started_before(self.started_at) and process.runs_in(self.cwd)


class _Match(Struct, frozen=True):
    """The process that a session had when one was last found, and the time of its last record then."""

    process: Process
    last_at: float


class FolderMatch:
    """The check for an agent that leaves no sign but a process that runs in the project's folder.

    `program` is the name of that process in lower case and without `.exe`, or of the script that Node, Bun or Deno
    runs. An instance remembers the sessions that it has matched, so a source keeps one for its whole life.
    """

    def __init__(self, program: str) -> None:
        self._program = program
        self._matches: dict[str, _Match] = {}
        self._last_pairs: dict[str, Process] = {}

    def heartbeats(
        self, processes: Processes, sessions: Iterable[Summary], *, among: Iterable[RunningProcess] | None = None
    ) -> list[Heartbeat]:
        """The heartbeats of `sessions`, which usually are `Look.recent`. Subagents get none.

        A process stands for one session: the latest in its folder that has been written since it started. That one
        is "alive" and marked `inferred`. A session is "gone" if it has lost its process, or rests in a folder whose
        processes have other sessions. Any other gets no heartbeat, since its agent may run in a container.

        If only some of the program's processes show a session, as where it has a daemon too, give those as `among`.
        """
        candidates = _latest_first(sessions)
        if not candidates:
            return []
        pairs = self._pair(candidates, self._living(processes, among), processes)
        if among is None and self._displaces_one(pairs, processes):
            # The list of processes may be some seconds old, and lack that of a terminal which has just been opened.
            processes.forget()
            pairs = self._pair(candidates, self._living(processes, among), processes)

        heartbeats = []
        for session in candidates:
            if process := pairs.get(session.id):
                heartbeats.append(self._alive(session, process))
            elif self._current_match(session) or _was_left(session, pairs.values()):
                why = "its process has ended or moved on"
                heartbeats.append(Heartbeat(session=session.id, process="gone", why=why))
        matches = {each.id: _Match(pairs[each.id], each.last_at) for each in candidates if each.id in pairs}
        self._matches = dict(list(self._matches.items())[-_REMEMBERED_SESSIONS:]) | matches
        self._last_pairs = pairs
        return heartbeats

    def _pair(self, candidates: list[_Candidate], unmatched: list[Process], processes: Processes) -> dict[str, Process]:
        """By session, its process."""
        pairs = {}
        for index, session in enumerate(candidates):
            if fitting := _fitting(session, unmatched, self._current_match(session), processes):
                pairs[session.id] = _likeliest(session, fitting, rivals=candidates[index + 1 :])
                unmatched.remove(pairs[session.id])
        return pairs

    def _displaces_one(self, pairs: dict[str, Process], processes: Processes) -> bool:
        """Whether a session has lost a process that still runs."""
        return any(id not in pairs and processes.alive(process) for id, process in self._last_pairs.items())

    def _living(self, processes: Processes, among: Iterable[RunningProcess] | None) -> list[Process]:
        if among is None:
            return processes.named(self._program)
        return [Process(each.pid, each.started_at, cwd=each.cwd) for each in among]

    def _current_match(self, session: _Candidate) -> _Match | None:
        """None if it has been written long after its process was last seen, since it was then resumed elsewhere."""
        match = self._matches.get(session.id)
        if match and session.last_at < match.last_at + _LAST_LINES_SECONDS:
            return match
        return None

    def _alive(self, session: _Candidate, process: Process) -> Heartbeat:
        return Heartbeat(
            session=session.id,
            process="alive",
            inferred=True,
            started_at=process.started_at,
            pid=process.pid,
            why=f"a {self._program} process ({process.pid}) runs in its folder",
        )


def _latest_first(sessions: Iterable[Summary]) -> list[_Candidate]:
    candidates = [
        _Candidate(session.id, session.cwd, session.started_at or 0, session.last_at, session.in_mid_turn)
        for session in sessions
        if session.cwd and session.last_at and not session.parent
    ]
    return sorted(candidates, key=lambda candidate: candidate.last_at, reverse=True)


def _fitting(
    session: _Candidate, unmatched: list[Process], last_match: _Match | None, processes: Processes
) -> list[Process]:
    """Those that could have written the session."""
    fitting = [each for each in unmatched if each.runs_in(session.cwd) and each.started_before(session.last_at)]
    if fitting and last_match and not processes.alive(last_match.process):
        # When one of two terminals in a folder is closed, its session must not take the other's process.
        return [each for each in fitting if each.started_at > last_match.process.started_at]
    return fitting


def _was_left(session: _Candidate, taken: Iterable[Process]) -> bool:
    """Whether it is at rest in a folder whose processes all have later sessions, as after `/new`."""
    return not session.in_mid_turn and any(process.runs_in(session.cwd) for process in taken)


def _likeliest(session: _Candidate, fitting: list[Process], rivals: list[_Candidate]) -> Process:
    """One that the session began with, else one that no rival began with, else the newest."""

    def likelihood(process: Process) -> tuple[bool, bool, float]:
        is_free = not any(rival.began_with(process) for rival in rivals)
        return session.began_with(process), is_free, process.started_at

    return max(fitting, key=likelihood)
