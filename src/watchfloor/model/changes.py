"""What a session changed, as its records alone tell it."""

from typing import Annotated, Literal

from msgspec import Struct

from watchfloor.model.completeness import Answer
from watchfloor.model.evidence import RunPlace
from watchfloor.model.filters import Count, SourceKind
from watchfloor.model.parameters import Parameters, described

FileStatus = Literal["added", "modified", "deleted", "renamed"]


class ChangesFilter(Parameters, kw_only=True, frozen=True):
    """Which of a session's changes, and in how much detail."""

    source: SourceKind = None
    turn: Annotated[Count | None, described("Only what this turn changed. The first is 1.", "NUMBER")] = None
    file: Annotated[str | None, described("Only this file or folder. The end of a path is enough.", "PATH")] = None
    patches: Annotated[bool, described("Give each file's patch. Default: yes.")] = True


class EditPlace(Struct, frozen=True, kw_only=True):
    """The timeline row of one edit. `session` is a subagent's id if a subagent made it."""

    session: str
    position: int
    when: str | None
    by_command: bool = False
    """A shell command touched the file, where otherwise a tool for editing did."""


class CoveringCheck(Struct, frozen=True, kw_only=True):
    """A check that passed after a file's last edit, and that reads such a file."""

    kind: str
    """`tests`, `build`, `lint` or `types`."""
    command: str
    place: RunPlace


class ChangedFile(Struct, kw_only=True):
    """The net change to one file: how it ended, against how it was before the first edit."""

    path: str
    """Relative to the session's folder if it lies inside, and always with `/`."""
    status: FileStatus
    added: int
    removed: int
    exact: bool
    """The records tell every change that they show a sign of. If false, `patch` is what is known of them."""
    patch: str | None
    """For `git apply`. Empty if no line is known, and null if patches were not asked for."""
    reason: str | None = None
    """One sentence that says why it is not exact."""
    formatter_ran: bool = False
    """A formatter ran after it was last recorded whole, so its layout may differ from what the edits made."""
    old_path: str | None = None
    """Where a renamed file was."""
    outside: bool = False
    """It lies outside the session's folder, as a plan or a scratch file does."""
    edits: list[EditPlace] = []
    """The rows that made it, oldest first."""
    needs_check: bool = False
    """It is source code, so that a change to it calls for the checks to be run again."""
    check: CoveringCheck | None = None
    """The latest check that passed after its last edit, tests before other kinds. Null if there is none."""
    check_unknown: bool = False
    """It needs a check, and its agent records no results. So one may have passed though `check` is null."""


class MadeCommit(Struct, kw_only=True):
    """A commit, and the timeline row of the command that made it."""

    sha: str | None
    """As long as git printed it. Null if nothing did, as after `git commit -q`."""
    subject: str | None
    branch: str | None
    session: str
    position: int
    when: str | None
    folder: str | None = None
    """Where it was made, if that is outside the session's folder, as another repository or a worktree is."""


class OpenedPullRequest(Struct, kw_only=True):
    """A pull request, and the timeline row at which it became known."""

    url: str
    session: str
    position: int
    when: str | None


class EditingTurn(Struct, kw_only=True):
    """A turn in which files were touched."""

    number: int
    """Pass it as `turn`. Turns count from 1, also those that touched nothing or were inherited."""
    position: int
    """Where the turn starts on the timeline."""
    prompt: str
    """The start of what was asked. Empty if the turn had no prompt."""
    files: int


class Changes(Answer, kw_only=True):
    """A session's net changes, with those of its subagents and without any history that it inherited."""

    session: str
    source: str
    folder: str | None
    """The session's folder, from which `path`s are given."""
    files: list[ChangedFile]
    """By path, those outside the folder last. A file that ends as it began is left out."""
    commits: list[MadeCommit]
    pull_requests: list[OpenedPullRequest]
    added: int = 0
    removed: int = 0
    turn: int | None = None
    """The turn that the answer was narrowed to."""
    turns: list[EditingTurn] = []
    """All that it can be narrowed to."""
    warnings: list[str] = []
    """Says so if records could not be read."""
