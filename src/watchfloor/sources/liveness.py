"""Ready-made checks of whether a session's process is still running."""

import re
from collections.abc import Iterable

from watchfloor.model.cards import Heartbeat
from watchfloor.model.sessions import Summary
from watchfloor.system import Process, Processes, started_before

_REMEMBERED = 1000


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
