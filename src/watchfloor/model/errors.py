"""The errors that a caller can act on. Each message names its cause."""

from typing import Literal


class WatchfloorError(Exception):
    """The base of every error that watchfloor raises on purpose."""


class BadInput(WatchfloorError, ValueError):
    """An option, filter, setting or capture is wrong."""


class TooLarge(BadInput):
    """The input is past a stated limit."""


class UnknownValue(BadInput):
    """A filter names a source, an agent or a kind that this machine does not have. Another of the team still may."""

    def __init__(
        self, message: str, what: Literal["source", "agent", "evidence", "debt"] = "source", value: str = ""
    ) -> None:
        super().__init__(message)
        self.what = what
        """Whether `value` is an agent, or a kind of source, of evidence or of debt."""
        self.value = value

    @property
    def parameter(self) -> str:
        """The filter's name."""
        return "kind" if self.what in ("evidence", "debt") else self.what


class NotFound(WatchfloorError, LookupError):
    """No session or event has that id."""


class Ambiguous(WatchfloorError, LookupError):
    """More than one session has that id, or starts with it."""


class Unavailable(WatchfloorError):
    """A source or the team database cannot be read, or cannot be trusted."""


def explain(error: BaseException) -> str:
    """One line for a person. An error that was not raised on purpose is named by its type too."""
    if isinstance(error, OSError) and error.strerror:
        if error.filename:
            return f"{error.filename}: {error.strerror}"
        return error.strerror
    # A file name with bytes that are not UTF-8 puts lone surrogates into a message, and JSON cannot hold those.
    valid = str(error).encode(errors="replace").decode()
    line = " ".join(valid.split())
    if isinstance(error, WatchfloorError):
        return line
    return f"{type(error).__name__}: {line}"


def missing_extra(what: str, extra: str) -> BadInput:
    """The error for a feature whose optional dependency is not installed."""
    return BadInput(
        f"{what} needs the extra `{extra}`. In a clone, install watchfloor again in the way that you did before:"
        f" uv tool install '.[{extra}]', pipx install --force '.[{extra}]' or pip install '.[{extra}]'"
    )
