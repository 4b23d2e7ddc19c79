"""The errors that a caller can act on. Each message names its cause."""


class WatchfloorError(Exception):
    """The base of every error that watchfloor raises on purpose."""


class BadInput(WatchfloorError, ValueError):
    """An option, filter, setting or capture is wrong."""


class TooLarge(BadInput):
    """The input is past a stated limit."""


class NotFound(WatchfloorError, LookupError):
    """No session or event has that id."""


class Ambiguous(WatchfloorError, LookupError):
    """More than one session has that id, or starts with it."""


class Unavailable(WatchfloorError):
    """A source or the team database cannot be read, or cannot be trusted."""


def explain(error: BaseException) -> str:
    """One line for a person."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    text = " ".join(str(error).encode(errors="replace").decode().split())
    return text if isinstance(error, WatchfloorError) else f"{type(error).__name__}: {text}"
