"""Finding the packages that add sources through an entry point."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_GROUP = "watchfloor.sources"
_METADATA_FOLDERS = (".dist-info", ".egg-info", "EGG-INFO")


def entry_points() -> list["EntryPoint"]:
    # `importlib.metadata` would take a sixth of a command's time, and most users have no plug-in.
    if not any(map(_may_hold_plug_in, sys.path)):
        return []
    from importlib import metadata

    return list(metadata.entry_points(group=_GROUP))


def _may_hold_plug_in(place: str) -> bool:
    """Whether some package in this entry of the import path names the group."""
    try:
        names = os.listdir(place or os.curdir)
    except OSError:
        return os.path.exists(place)  # A zip file, say.
    return any(_names_group(os.path.join(place, name)) for name in names if name.endswith(_METADATA_FOLDERS))


def _names_group(metadata_folder: str) -> bool:
    with suppress(OSError), open(os.path.join(metadata_folder, "entry_points.txt"), "rb") as file:
        return _GROUP.encode() in file.read()
    return False
