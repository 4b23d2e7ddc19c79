"""Finding the packages that add sources through an entry point."""

import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_GROUP = "watchfloor.sources"
_METADATA_FOLDERS = (".dist-info", "egg-info")


def entry_points() -> list["EntryPoint"]:
    # `importlib.metadata` would take a sixth of a command's time, and most users have no plug-in.
    if not _has_finder_of_its_own() and not any(map(_may_hold_plug_in, sys.path)):
        return []
    from importlib import metadata

    return list(metadata.entry_points(group=_GROUP))


def _has_finder_of_its_own() -> bool:
    """Whether packages may lie elsewhere than on the import path, as in a frozen program."""
    return any(hasattr(finder, "find_distributions") for finder in sys.meta_path if finder is not PathFinder)


def _may_hold_plug_in(place: str) -> bool:
    """Whether some package in this entry of the import path names the group."""
    try:
        names = os.listdir(place or os.curdir)
    except OSError:
        return os.path.exists(place)  # A zip file, say.
    folders = [os.path.join(place, name) for name in names if name.lower().endswith(_METADATA_FOLDERS)]
    return any(map(_names_group, folders))


def _names_group(metadata_folder: str) -> bool:
    with suppress(OSError), open(os.path.join(metadata_folder, "entry_points.txt"), "rb") as file:
        return _GROUP.encode() in file.read()
    return False
