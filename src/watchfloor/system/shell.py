"""Command lines and their quoting."""

import shlex
import sys
from collections.abc import Sequence


def split_command(command: str) -> list[str]:
    """The words of a command line, with nothing expanded. Raises ValueError for an open quote."""
    if sys.platform == "win32":  # There a backslash is part of a path.
        return [word.strip('"') for word in shlex.split(command, posix=False)]
    return shlex.split(command)


def join_command(words: Sequence[str]) -> str:
    """The line that `split_command` makes these words of."""
    if sys.platform == "win32":
        return " ".join(f'"{word}"' for word in words)
    return shlex.join(words)


def shell_command(words: Sequence[str], folder: str | None = None) -> str:
    """A line for a POSIX shell that runs `words`, in `folder` if one is given."""
    command = shlex.join(words)
    if not folder:
        return command
    return f"cd -- {shlex.quote(folder)} && {command}"


def never_failing(command: str) -> str:
    """A line for a POSIX shell that runs `command`, prints nothing and exits 0, even if the program is gone."""
    return f"{command} >/dev/null 2>&1 || exit 0"
