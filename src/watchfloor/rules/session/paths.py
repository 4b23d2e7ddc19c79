"""What a path in a record means: where it lies in the project, and whether it is source. No file is opened."""

import re
from functools import lru_cache

from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands.folders import joined
from watchfloor.rules.session.languages import language_of
from watchfloor.system.paths import is_windows_path, without_long_prefix

_MAX_PATH_CHARACTERS = 300

_OUTSIDE = lazy_pattern(r"[/~$%]|\.\./|[A-Za-z]:/")  # /work/api, ~/api, $HOME/api, %TEMP%/api, ../api, D:/api
_HOME = lazy_pattern(r"/(?:home|Users)/[^/]+|/root(?=/)|[A-Za-z]:/Users/[^/]+")
_GIT_BASH_DRIVE = lazy_pattern(r"/([a-z])/")  # Git for Windows calls D:/shop /d/shop.
_TEMPORARY = lazy_pattern(
    r"""
    (?:/private)? / (?: tmp | var/tmp | var/folders | dev ) (?:/|$)
  | (?:[a-z]:|/[a-z]|~) (?:/users/[^/]+)? (?:/appdata/local|/windows)? / te?mp (?:/|$)
  | [$%] (?! \{?(?:home|pwd)\b )  # A variable that the line has not set to a known path: `$(mktemp -d)/probe.py`.
    """,
    re.VERBOSE | re.IGNORECASE,
)
# Code such as `docs/conf.py`, `dist/shop.js` or `.claude/hooks/notify.sh` is not what the project's checks are about.
_NOT_SOURCE_FOLDERS = lazy_pattern(
    r"(?:docs|\.?scratch|\.?te?mp|build|out|target|coverage)/"
    r"|(?:.*/)?(?:dist|node_modules|__pycache__|\.venv|\.git|\.claude|\.codex|\.gemini|\.cursor|\.opencode)/"
)
_WORKTREE = lazy_pattern(r".*worktrees/[^/]+/")
_TEST_FILE = lazy_pattern(r"(?:^|/)(?:tests?|__tests__|spec|e2e)/|(?:^|/)test_[^/]*$|[._](?:test|spec)\.\w+$")


@lru_cache(maxsize=256)  # Each call names its folder again.
def project_path(path: str, cwd: str) -> str:
    """The path as seen from the project's folder, with forward slashes. A path outside the project stays absolute."""
    project = _in_one_spelling(cwd).rstrip("/") + "/"
    path = _in_one_spelling(path)
    if path.startswith("~/") and (home := _HOME.match(project)):
        path = home.group() + path.removeprefix("~")
    # Gemini CLI writes a folder on Windows in lower case, and the files in it as they are.
    start = f"{path}/"[: len(project)]
    is_inside = start == project or (start.lower() == project.lower() and is_windows_path(project))
    if cwd and is_inside:
        path = path[len(project) :]
    return path.removeprefix("./")[-_MAX_PATH_CHARACTERS:]


def _in_one_spelling(path: str) -> str:
    path = path.replace("\\", "/")
    if path.startswith("//?/"):
        path = without_long_prefix(path)
    if path[1:2] == ":":
        return path[0].upper() + path[1:]
    if drive := _GIT_BASH_DRIVE.match(path):
        return f"{drive[1].upper()}:/{path[drive.end() :]}"
    return path


def path_from(folder: str, path: str, cwd: str) -> str:
    """The `project_path` of a file or folder that a command names while it is in `folder`."""
    return project_path(joined(folder, path), cwd)


def is_outside(path: str) -> bool:
    """Whether this `project_path` lies outside the project's folder."""
    return _OUTSIDE.match(path) is not None


def is_temporary(path: str) -> bool:
    """Whether this `project_path` lies in the system's folder for temporary files."""
    return _TEMPORARY.match(path) is not None


def is_source(path: str) -> bool:
    """Whether a change to the file with this `project_path` calls for the checks to be run again."""
    if language_of(path) is None or is_temporary(path):
        return False
    # A checkout may lie in a hidden folder: `~/.codex/worktrees/a1b2/shop/cart.py`, `.claude/worktrees/fix/cart.py`.
    if worktree := _WORKTREE.match(path):
        path = path[worktree.end() :]
    elif is_outside(path) and "/." in path.lstrip("./"):
        return False  # Outside the project a hidden folder holds a tool's own files: `~/.config/fish/init.sh`.
    return _NOT_SOURCE_FOLDERS.match(path) is None


def is_test_file(path: str) -> bool:
    """Whether the path is like `tests/cart.py`, `cart_test.go` or `cart.spec.ts`."""
    return _TEST_FILE.search(path) is not None
