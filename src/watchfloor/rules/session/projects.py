"""Which project a session belongs to, as far as the path of its folder tells. No file is opened."""

import re
from functools import lru_cache
from typing import NamedTuple

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.sessions import Summary

_MAX_PATH_CHARACTERS = 1000
_HOME = r"(?:/root|(?:/var|/mnt/[a-z]|[a-z]:)?/(?:home|Users)/[^/]+)"
_NAME = r"(?P<name>[^/]+)"
_POOL_OF_A_KNOWN_TOOL = r"/\.(?:codex|cursor|superset|t3|windsurf)/worktrees/"

_POOLS = (
    # ~/.codex/worktrees/4f2a/shop
    rf"/\.codex/worktrees/[^/]+/{_NAME}",
    # With an id first: ~/.agent/worktrees/91c07e/shop, /tmp/vibe-kanban/worktrees/4f2a-fix/shop
    rf"/worktrees/(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{{4,}}(?:-[^/]+)?/{_NAME}",
    # ~/conductor/workspaces/shop/lisbon
    rf"/\.?(?:conductor|orca)/workspaces/{_NAME}/.",
    # ~/.t3/worktrees/shop/fix, ~/.cursor/worktrees/shop/fix
    rf"{_POOL_OF_A_KNOWN_TOOL}{_NAME}/.",
    # Any such folder in the home: ~/.agent/worktrees/shop/fix, ~/.claude-worktrees/shop/fix, ~/worktrees/shop/fix
    rf"^{_HOME}/(?:\.[^/]+/)?(?:\.?|\.[^/]+-|git-)worktrees/{_NAME}/.",
)
"""Folders in which a tool keeps the worktrees of all projects. They give a project's name, and not its place."""

_BESIDE_THE_CHECKOUT = (
    # /src/shop/.worktrees/fix, /src/shop/.claude/worktrees/fix, /src/shop/.git/worktrees/fix
    r"(?P<home>.+?)/(?:\.[^/]+/worktrees|\.worktrees?|\.trees|\.conductor)/.",
    # /src/shop.worktrees/fix, /src/shop-worktrees/fix, /src/shop__worktrees/fix
    r"(?P<home>.*?/[^/.][^/]*?)(?:[.-]|__?)worktrees/.",
)
"""Worktrees inside their project's folder or next to it."""

_POOL_PATTERNS = [lazy_pattern(pattern, re.IGNORECASE) for pattern in _POOLS]
_NEARBY_PATTERNS = [lazy_pattern(pattern) for pattern in _BESIDE_THE_CHECKOUT]
_HOME_PATTERN = lazy_pattern(_HOME, re.IGNORECASE)
# OpenCode's path has no name in it: ~/.local/share/opencode/worktree/HASH/fix
_ANY_WORKTREE = lazy_pattern(r"worktrees?/")
# A task that was given no folder: /sessions/quiet-green-otter, …/local-agent-mode-sessions/…/outputs
_COWORK_TASK = lazy_pattern(r"^/sessions/[a-z]+(?:-[a-z]+){2}$|/local-agent-mode-sessions/")
# D:/, and the same drive in WSL.
_WINDOWS_DRIVE = lazy_pattern(r"(?:(?P<native>[A-Za-z]):|/mnt/(?P<mounted>[a-z]))(?:/|$)")


class _Project(NamedTuple):
    name: str
    home: str | None
    """The folder of its main checkout, if the path tells."""


def project(summary: Summary) -> str | None:
    """The project's name. A worktree belongs to its project where its path or its repository tells."""
    if not summary.cwd:
        return None
    return _project_of(_plain(summary.cwd), summary.repository).name


def project_home(summary: Summary) -> str | None:
    """The folder that tells two projects of one name apart. None for a worktree that does not say where that is."""
    if not summary.cwd:
        return None
    folder = _plain(summary.cwd)
    # Without a branch, nothing shows that two checkouts hold the same work.
    if summary.branch in (None, "", "HEAD"):
        return _in_one_spelling(folder)
    home = _project_of(folder, summary.repository).home
    return None if home is None else _in_one_spelling(home)


def ignores_case(summary: Summary) -> bool:
    """Whether the session's folder is on a Windows drive, where `Shop` and `shop` are one folder."""
    return _WINDOWS_DRIVE.match(_plain(summary.cwd or "")) is not None


@lru_cache(maxsize=1024)  # It is asked at every write and for every card.
def _project_of(folder: str, repository: str | None) -> _Project:
    nearby = _main_checkout(folder)
    if nearby:
        return _Project(_folder_name(nearby), nearby)
    # A pool repeats the name of the main checkout's folder, which need not be the repository's.
    for pattern in _POOL_PATTERNS:
        if pooled := pattern.search(folder):
            return _Project(pooled["name"], home=None)
    if _COWORK_TASK.search(folder):
        return _Project("Cowork", folder)
    if repository and _ANY_WORKTREE.search(folder):
        return _Project(repository, home=None)
    return _Project(_folder_name(folder), folder)


def _main_checkout(folder: str) -> str | None:
    # These are no project's own, even in a home that does not look like one, such as /data/ada.
    if re.search(_POOL_OF_A_KNOWN_TOOL, folder):
        return None
    for pattern in _NEARBY_PATTERNS:
        found = pattern.match(folder)
        # ~/.agent/worktrees looks the same, but a home is no project. Nor is `git` in ~/git-worktrees.
        if found and not _HOME_PATTERN.fullmatch(found["home"].removesuffix("/git")):
            return found["home"]
    return None


def _plain(cwd: str) -> str:
    """The folder with forward slashes, and without the prefix that Windows gives a long path."""
    return cwd[-_MAX_PATH_CHARACTERS:].replace("\\", "/").removeprefix("//?/").rstrip("/")


def _in_one_spelling(folder: str) -> str:
    drive = _WINDOWS_DRIVE.match(folder)
    if not drive:
        return folder
    letter = drive["native"] or drive["mounted"]
    return f"{letter}:/{folder[drive.end() :]}".lower()


def _folder_name(path: str) -> str:
    _, _, name = path.rpartition("/")
    return name or "/"
