"""How far each system can be relied on to report that a file has changed."""

import sys

from watchfloor.system.wsl import is_wsl


def reports_open_files() -> bool:
    """macOS reports a write only once the file is closed, and OpenCode never closes its database."""
    return sys.platform != "darwin"


def force_polling() -> bool | None:
    """The argument of that name for watchfiles, with None for its own choice.

    Under WSL it would go through every file three times a second, though Linux's own disks do send events there.
    """
    return False if is_wsl() else None
