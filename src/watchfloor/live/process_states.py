"""What the system says of the processes that heartbeats name, whichever source they come from."""

from watchfloor.model.cards import Heartbeat
from watchfloor.system import Processes


def mark_suspended(heartbeats: list[Heartbeat], processes: Processes) -> None:
    """Set `suspended` on each heartbeat whose process is stopped, unless its source has decided that."""
    for heartbeat in heartbeats:
        if heartbeat.process == "alive" and heartbeat.pid and heartbeat.suspended is None:
            heartbeat.suspended = processes.is_suspended(heartbeat.pid)
