"""A systemd user unit."""

import re

from watchfloor.autostart.job import Job, Printout, private_file

_FOLDER = "~/.config/systemd/user"
_PATH = f"{_FOLDER}/watchfloor.service"
_PLAIN_WORD = re.compile(r"[\w@+=:,./-]+", re.ASCII)
_UNFIT_IN_A_PROGRAM = re.compile(r"""[$"'\\]""")


def printout(job: Job) -> Printout:
    """The unit, which restarts the job ten seconds after a failure."""
    lines = [
        "[Unit]",
        "Description=watchfloor, a read-only console for AI agents",
        "",
        "[Service]",
        f"ExecStart={_command_line(job)}",
        f"WorkingDirectory={_without_specifiers(job.folder)}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in job.environment().items()),
        "Restart=on-failure",
        "RestartSec=10",
        "",
        "[Install]",
        "WantedBy=default.target",
    ]
    return Printout(
        text="\n".join(lines) + "\n",
        path=_PATH,
        before=[f"mkdir -p {_FOLDER}", *private_file(job, _PATH)],
        install=["systemctl --user daemon-reload", "systemctl --user enable --now watchfloor"],
        log="journalctl --user -u watchfloor",
        remove=f"systemctl --user disable --now watchfloor && rm {_PATH}",
    )


def _command_line(job: Job) -> str:
    words = [job.python, *job.arguments]
    # systemd refuses a program with a quote or a backslash in its path, and has no escape for a dollar sign there.
    if _UNFIT_IN_A_PROGRAM.search(job.python):
        words.insert(0, "/usr/bin/env")
    # Only a command line expands variables, so only here is the dollar sign doubled.
    return " ".join(_quoted(word.replace("$", "$$")) for word in words)


def _quoted(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word):
        return word
    escaped = word.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{_without_specifiers(escaped)}"'


def _without_specifiers(text: str) -> str:
    """systemd would put the home folder in place of `%h`, even between quotes."""
    return text.replace("%", "%%")
