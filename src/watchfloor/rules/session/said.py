"""A claim as a closing message makes it, before it is judged."""

from msgspec import Struct


class Statement(Struct, frozen=True, array_like=True):
    """A claim as it was made."""

    kind: str
    quote: str
    about: tuple[str, ...]
    """The kinds of run that it speaks of. "ruff and mypy are clean" is one claim, about `lint` and `types`."""
    hedged: bool = False
    """The same message owns up to failures."""
    whole: bool = False
    """It speaks of everything, as "all tests pass" and "the full suite is green" do."""
    implied: bool = False
    """It names no check, as "All green" does. It is a claim only in a turn that ran one of its kind."""
    commits: tuple[str, ...] = ()
    """The hashes of the commits that it names."""
    commands: tuple[str, ...] = ()
    """The commands and tasks that it names, such as `go test ./cart` and `test:ci`."""
