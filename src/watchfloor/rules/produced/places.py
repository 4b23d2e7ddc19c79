"""Where a commit was made: in the session's project, in another folder, or in a throwaway repository."""

from watchfloor.rules.produced.edits import whole_path
from watchfloor.rules.session.paths import is_outside, is_temporary, path_from, project_path


def other_folder(start: str, folder: str, cwd: str) -> str | None:
    """Where a step ran, if that is outside the project in `cwd`. Its line began in `start` and went to `folder`."""
    place = path_from(start or cwd, folder, cwd)
    if not cwd or not is_outside(place):
        return None
    place = whole_path(place, cwd) if place.startswith("../") else place
    # A session may start in a folder of its repository, and go up to commit.
    if project_path(cwd, "").startswith(f"{place}/"):
        return None
    return place


def is_unknown(folder: str) -> bool:
    """Whether this `other_folder` is a variable, such as `$REPO`, and so may be the project after all."""
    return folder.startswith(("$", "%"))


def is_throwaway(folder: str, command: str) -> bool:
    """Whether the command's commits in this `other_folder` are experiments."""
    # A clone or a worktree in a temporary folder holds real work if that is pushed.
    if "git push" in command:
        return False
    if is_unknown(folder):
        return "mktemp" in command or "tmp" in folder.lower()
    return is_temporary(folder)
