"""All that a record tells of an edit that was made. It is read only when a session's changes are asked for."""

from typing import Literal, NamedTuple

from msgspec import Struct

Indentation = Literal[
    "true",
    "tabs_as_spaces",  # Claude Code shows each leading tab as two spaces.
    "dedented",  # OpenCode takes off the indentation that all of a diff's lines share.
]


class HunkLine(NamedTuple):
    """One line of a diff."""

    mark: str
    """`-`, `+` or a space."""
    text: str
    """With its line ending, unless the file ends without one."""


class Hunk(Struct, frozen=True):
    """Neighbouring lines of a diff."""

    start: int
    """How many lines stand before it in the old file."""
    lines: list[HunkLine]

    def old(self) -> list[str]:
        """Its lines as they were."""
        return [line.text for line in self.lines if line.mark != "+"]

    def new(self) -> list[str]:
        """Its lines as they became."""
        return [line.text for line in self.lines if line.mark != "-"]


class Replacement(Struct, frozen=True):
    """Text that was put in the place of other text. Neither need be whole lines."""

    old: str
    new: str
    everywhere: bool = False
    """Each occurrence was replaced. Otherwise there was just one."""


class Revision(Struct, frozen=True, kw_only=True):
    """One successful edit of one file. A source fills in whichever fields its record has: the more, the better."""

    path: str
    """Absolute, or relative to the session's `cwd`."""
    before: str | None = None
    """The whole file as the edit found it."""
    after: str | None = None
    """The whole file as the edit left it."""
    replacements: tuple[Replacement, ...] = ()
    """In the order in which they were made."""
    hunks: tuple[Hunk, ...] = ()
    """The whole edit as a diff, from the top of the file down."""
    indentation: Indentation = "true"
    """How the `hunks` show the start of a line."""
    added: bool = False
    """The record says that the file is new."""
    deleted: bool = False
    moved_to: str = ""
    attempted: bool = False
    """The record does not say whether it succeeded."""

    def tells_the_change(self) -> bool:
        """False if it says no more than that the file is new."""
        return self.after is not None or bool(self.hunks or self.replacements or self.deleted or self.moved_to)
