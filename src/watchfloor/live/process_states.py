"""What the system says of the processes that heartbeats name, whichever source they come from."""

from watchfloor.model.cards import Heartbeat
from watchfloor.system.processes import Processes


class ProcessStates:
    """Adds to one source's heartbeats. It remembers when each agent was last alive, since no record tells."""

    def __init__(self, processes: Processes) -> None:
        self._processes = processes
        self._alive_at: dict[str, float] = {}

    def remember(self, heartbeats: list[Heartbeat], now: float) -> None:
        """Take note of a look at the whole source. Agents that it does not name are forgotten."""
        alive_at = {}
        for heartbeat in heartbeats:
            if heartbeat.process == "alive":
                alive_at[heartbeat.session] = now
            elif heartbeat.session in self._alive_at:
                alive_at[heartbeat.session] = self._alive_at[heartbeat.session]
        self._alive_at = alive_at

    def complete(self, heartbeats: list[Heartbeat]) -> None:
        """Set `last_alive_at` where the process has gone, and `suspended` unless the source has decided that."""
        for heartbeat in heartbeats:
            if heartbeat.process == "gone":
                heartbeat.last_alive_at = self._alive_at.get(heartbeat.session)
            elif heartbeat.process == "alive" and heartbeat.pid and heartbeat.suspended is None:
                heartbeat.suspended = self._processes.is_suspended(heartbeat.pid)


def may_have_card(heartbeat: Heartbeat) -> bool:
    """Whether its session's records are needed, however old they are."""
    if heartbeat.process != "gone":
        return True
    may_have_crashed = heartbeat.crashed is None and heartbeat.last_alive_at is not None
    return bool(heartbeat.crashed) or may_have_crashed
