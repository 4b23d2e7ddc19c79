"""Command lines and their quoting, for a POSIX shell and for those of Windows."""

import ntpath
import re
import shlex
import sys
from collections.abc import Sequence
from itertools import takewhile

from watchfloor.system.paths import is_windows_path

# Even in double quotes, cmd expands `%` and PowerShell `$` and the backtick. It also takes curly quotes for straight.
_UNQUOTABLE_ON_WINDOWS = re.compile('["%$`“”„]')
_NEEDS_NO_QUOTES = re.compile(r"[\w./:=-]*")
_SPECIAL_IN_CMD = re.compile(r"[\^&|<>()]")


class Unquotable(ValueError):
    """No way of writing a word means the same in each of Windows' shells."""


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


# Lines for an agent's settings. On Windows one agent runs them in Git Bash, another in PowerShell and a third in cmd.


def settings_command(words: Sequence[str]) -> str:
    """A line that runs `words` in whichever shell an agent uses. The first is a whole path. Raises Unquotable."""
    program, *arguments = words
    if not is_windows_path(program):
        return shell_command(words)
    # PowerShell takes a line that starts with a quote for a string, so the names on the path are quoted one by one.
    names = _with_slashes(program).split("/")
    quoted_program = "/".join(map(_in_double_quotes, names))
    return " ".join([quoted_program, *(_in_double_quotes(_with_slashes(word)) for word in arguments)])


def hook_command(words: Sequence[str]) -> str:
    """As `settings_command`, but it exits 0 even if the program is gone. In cmd it then exits 1."""
    command = settings_command(words)
    if not is_windows_path(words[0]):
        return never_failing(command)
    # Windows PowerShell has no `||`. cmd knows no `;`, and passes these words to the hook, which ignores them.
    return f"{command} ; exit 0"


def _with_slashes(path: str) -> str:
    return path.replace("\\", "/")


def _in_double_quotes(word: str) -> str:
    _require_quotable(word)
    return word if _NEEDS_NO_QUOTES.fullmatch(word) else f'"{word}"'


def _require_quotable(word: str) -> None:
    if found := _UNQUOTABLE_ON_WINDOWS.search(word):
        raise Unquotable(f"Windows' shells do not agree on how to quote the {found[0]} in {word}")


# Lines for the user to paste


def pasted_command(words: Sequence[str], folder: str | None) -> str:
    """A line that runs `words` in `folder`, for the system that the folder is of. Raises Unquotable.

    The words may start with `env NAME=VALUE`, on any system.
    """
    for_windows = is_windows_path(folder) if folder else sys.platform == "win32"
    if not for_windows:
        return shell_command(words, folder)

    steps = [f"cd /d {_for_cmd(ntpath.normpath(folder))}"] if folder else []
    settings, program = split_settings(words)
    # WSL's `/mnt/c/Users/me/.codex` means nothing to a program on Windows.
    steps += [f"set {_for_cmd(setting)}" for setting in settings if "=/" not in setting]
    for word in program:
        if not _NEEDS_NO_QUOTES.fullmatch(word):
            raise Unquotable(f"{word} would need quotes within quotes")
    steps.append(" ".join(program))
    # cmd and PowerShell share no way to chain commands, but both can start cmd. A space would end up in a `set` value.
    return f'cmd.exe /c "{"&& ".join(steps)}"'


def split_settings(words: Sequence[str]) -> tuple[Sequence[str], Sequence[str]]:
    """Of `env A=1 B=2 program --x=3`, the settings `A=1 B=2` and the rest."""
    if words[0] != "env":
        return [], words
    settings = list(takewhile(lambda word: "=" in word, words[1:]))
    return settings, words[1 + len(settings) :]


def _for_cmd(text: str) -> str:
    """`cd` and `set` take the rest of their command as it is, spaces included."""
    _require_quotable(text)
    return _SPECIAL_IN_CMD.sub(r"^\g<0>", text)
