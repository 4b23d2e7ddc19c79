"""What the frame of a page shows beyond the status itself."""

import sys
import zlib

import msgspec

from watchfloor.model.answers import Status
from watchfloor.model.cards import Scene
from watchfloor.render.figures import utc_minute
from watchfloor.system.shell import join_command


def demo_command() -> str:
    """A line that starts the demo from any terminal, while this console holds its own port.

    It names this very Python, since `watchfloor` is on no PATH when it was started by `uvx` or from a checkout.
    """
    return join_command([sys.executable, "-P", "-m", "watchfloor", "demo", "--port", "0"])


def standing(scene: Scene, status: Status) -> str:
    """A word that changes when a session comes, goes or changes its state, and not with each call that it makes."""
    agents = sorted((card.machine or "", card.instance_id, card.presence, card.activity) for card in scene.cards)
    sessions = [source.sessions for source in status.sources]
    # A machine pushes its sessions after its cards, and no word comes of that. So its rows are read once a minute.
    last_report = max((utc_minute(machine.seen_at or "") for machine in status.machines), default="")
    health = [machine.health for machine in status.machines]
    facts = (agents, sessions, status.index.sessions_ready, last_report, health)
    return f"{zlib.crc32(msgspec.json.encode(facts)):08x}"
