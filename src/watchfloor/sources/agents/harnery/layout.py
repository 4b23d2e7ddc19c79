"""Which files hold a Harnery ledger, in the order in which they were written.

.harnery/ledgers/
    v3-archives/epoch-TIME/    closed epochs, each laid out like v3/
    v3/                        the current epoch
        catalog.json           lists the sealed segments, if there are any
        segments/*.ndjson      the sealed segments
        active.ndjson          the events after them
"""

import os
from pathlib import Path

from msgspec import Struct

from watchfloor.model.errors import explain
from watchfloor.model.values import mappings, string
from watchfloor.sources.io.lines import json_object, open_regular, small_file

NAME_HISTORY = ".name-history"
CURRENT_EPOCH = Path("ledgers", "v3")
_ARCHIVES = Path("ledgers", "v3-archives")
_ACTIVE = "active.ndjson"
_CATALOG = "catalog.json"


class Segment(Struct, frozen=True):
    """A sealed part of an epoch, as the catalog describes it. The file may be missing."""

    path: Path
    digest: str
    """`sha256:` and the hash of the file's bytes."""


def listed_segments(epoch: Path) -> list[Segment]:
    """The segments in an epoch's catalog, oldest first. A catalog that cannot be read lists none."""
    catalog = json_object(small_file(epoch / _CATALOG))
    segments = []
    for entry in mappings(catalog.get("segments")):
        # Only the name is taken, so that a catalog cannot point outside its folder. No path may hold a NUL.
        name = Path(string(entry.get("segment_file")).replace("\0", "")).name
        segments.append(Segment(epoch / "segments" / name, string(entry.get("segment_digest"))))
    return segments


def epoch_files(epoch: Path) -> list[Path]:
    """The files of one epoch that exist, oldest first. A segment that its catalog does not list is left out."""
    sealed = [segment.path for segment in listed_segments(epoch)]
    return [path for path in (*sealed, epoch / _ACTIVE) if path.is_file()]


def history_files(folder: Path, problems: list[str]) -> dict[Path, os.stat_result]:
    """All the files that can be read, of every epoch, oldest first. What cannot is described in `problems`."""
    archived = [path for path in _listing(folder / _ARCHIVES, problems) if path.name.startswith("epoch-")]
    found = {}
    for epoch in (*archived, folder / CURRENT_EPOCH):
        sealed = _sealed_files(epoch, problems)
        for path in (*sealed, epoch / _ACTIVE):
            try:
                with open_regular(path, 0) as file:
                    found[path] = os.fstat(file.fileno())
            except (FileNotFoundError, NotADirectoryError) as error:
                # An epoch need not have an active file, but a missing segment is lost history.
                if path in sealed:
                    problems.append(explain(error))
            except OSError as error:
                problems.append(explain(error))
    return found


def _sealed_files(epoch: Path, problems: list[str]) -> list[Path]:
    if listed := listed_segments(epoch):
        return [segment.path for segment in listed]
    # A damaged catalog should not cost the history. Segments are named by number, so their order is still known.
    unlisted = [path for path in _listing(epoch / "segments", problems) if path.suffix == ".ndjson"]
    if unlisted:
        problems.append(f"{epoch / _CATALOG}: it does not list the segments")
    return unlisted


def _listing(folder: Path, problems: list[str]) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problems.append(explain(error))
        return []
