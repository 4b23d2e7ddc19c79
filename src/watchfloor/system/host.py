"""Telling this computer from others."""

import socket
import sys
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path


def host_mark(*places: object) -> str:
    """A word for this computer together with these places on it, from which neither can be read."""
    return blake2b(repr((_computer(), places)).encode(errors="replace"), digest_size=8).hexdigest()


def _computer() -> tuple[str, str]:
    name = socket.gethostname()
    if sys.platform == "darwin":
        name, _, _ = name.partition(".")  # The rest changes with the network.
    # Cloned virtual machines may share either their name or their id.
    with suppress(OSError):
        return name, Path("/etc/machine-id").read_text().strip()
    return name, ""
