"""What is to be kept running, and what is printed for it."""

from msgspec import Struct


class Job(Struct, kw_only=True, frozen=True):
    """A program to start at login. No text in it has a control character."""

    python: str
    arguments: list[str]
    variables: dict[str, str]
    """For its environment."""
    secrets: dict[str, str]
    """Values by their option, such as `--token`. Other users can see a command line, so they are kept apart from it."""
    folder: str
    """Where it runs."""
    home: str
    user: str

    def environment(self) -> dict[str, str]:
        """The variables, and each secret under the variable of its option."""
        environment = dict(self.variables)
        for flag, value in self.secrets.items():
            environment["WATCHFLOOR_" + flag.removeprefix("--").upper().replace("-", "_")] = value
        return environment


class Printout(Struct, kw_only=True, frozen=True):
    """A system's file for a job, and how to use it."""

    text: str
    path: str
    """Where to save it, as the system's shell reads it."""
    before: list[str] = []
    """The commands that come before it is saved."""
    install: list[str]
    """The commands that come after."""
    log: str | None
    """The command that shows the job's output."""
    remove: str
    notes: list[str] = []


def private_file(job: Job, path: str) -> list[str]:
    """The POSIX commands that make a file for its owner alone, before a secret is written into it."""
    if not job.secrets:
        return []
    return [f"touch {path} && chmod 600 {path}"]
