"""An agent's further folders, such as a second account's: reading those that the user named, and noticing others."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from watchfloor.model.errors import BadInput
from watchfloor.model.patterns import lazy_pattern
from watchfloor.sources.base import Places, Source
from watchfloor.sources.io.files import FileSource

_BACKUP = lazy_pattern(r"[-._ ](?:bak|backups?|old|orig|copy)(?![a-z])", re.IGNORECASE)


def check_kinds(named: Iterable[str], known: Sequence[str]) -> None:
    """Raise BadInput for a key of the config's `folders` that is not among the `known` kinds."""
    for kind in named:
        if kind not in known:
            raise BadInput(f"folders.{kind} in the config: folders can be given for {', '.join(known)}")


def each_once(sources: Iterable[Source]) -> list[Source]:
    """Without those whose place an earlier one reads, perhaps through a link."""
    by_place: dict[tuple[str, str], Source] = {}
    for source in sources:
        by_place.setdefault((source.kind, os.path.realpath(source.location)), source)
    return list(by_place.values())


def unread_folders(places: Places, agents: Iterable[type[Source]], sources: Sequence[Source]) -> list[str]:
    """A notice for each folder in the home that looks like another account's, such as `.claude-work`.

    It is not read unasked, since a private account's sessions would then be pushed to a team. Once the config names
    an agent's folders, even as an empty list, the user has chosen and is told no more.
    """
    if places.home is None:
        return []
    notices = []
    for agent in agents:
        if not issubclass(agent, FileSource) or not agent.sign_of_sessions or agent.kind in places.folders:
            continue
        for folder in sorted(places.home.glob(f"{agent.folder}*")):
            if _is_unread(folder, agent.kind, agent.sign_of_sessions, sources):
                setting = f'{agent.kind} = ["~/{folder.relative_to(places.home).as_posix()}"]'
                notices.append(
                    f"{folder} has sessions of {agent.label} that are not read. To read them, put {setting} under "
                    "[folders] in watchfloor.toml; an empty list ends this notice."
                )
    return notices


def _is_unread(folder: Path, kind: str, sign_of_sessions: str, sources: Sequence[Source]) -> bool:
    # The quick tests come first: the usual folder is always among the candidates, and may be on a mount that hangs.
    locations = [source.location for source in sources if source.kind == kind]
    if str(folder) in locations or _BACKUP.search(folder.name):
        return False
    if not os.path.isdir(folder) or not any(folder.glob(sign_of_sessions)):
        return False
    return os.path.realpath(folder) not in map(os.path.realpath, locations)
