"""Which files hold a Harnery ledger: archived epochs, then the current one; in each, sealed segments first."""

import os
from pathlib import Path
from typing import Any

from watchfloor.model.errors import explain
from watchfloor.model.values import mappings, string
from watchfloor.sources.io.lines import json_object, open_regular, small_file


def segments(epoch: Path) -> list[dict[str, Any]]:
    return mappings(json_object(small_file(epoch / "catalog.json")).get("segments"))


def segment_path(epoch: Path, segment: dict[str, Any]) -> Path:
    # Only the name is taken, so that a catalog cannot point outside its folder.
    return epoch / "segments" / Path(string(segment.get("segment_file")).replace("\0", "")).name


def epoch_files(epoch: Path) -> list[Path]:
    """Those that the epoch itself vouches for."""
    paths = [*(segment_path(epoch, segment) for segment in segments(epoch)), epoch / "active.ndjson"]
    return [path for path in paths if path.is_file()]


def _listing(folder: Path, problems: list[str]) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problems.append(explain(error))
        return []


def history_files(folder: Path, problems: list[str]) -> dict[Path, os.stat_result]:
    """All that can be read, of every epoch, oldest first. What cannot is described in `problems`."""
    archived = [path for path in _listing(folder / "ledgers/v3-archives", problems) if path.name.startswith("epoch-")]
    found = {}
    for epoch in (*archived, folder / "ledgers/v3"):
        sealed = [segment_path(epoch, segment) for segment in segments(epoch)]
        if not sealed:
            sealed = [path for path in _listing(epoch / "segments", problems) if path.suffix == ".ndjson"]
            problems += [f"{epoch / 'catalog.json'}: it does not list the segments"] if sealed else []
        for path in (*sealed, epoch / "active.ndjson"):
            try:
                with open_regular(path, 0) as file:
                    found[path] = os.fstat(file.fileno())
            except OSError as error:
                if path in sealed or not isinstance(error, FileNotFoundError | NotADirectoryError):
                    problems.append(explain(error))
    return found
