"""Why a file's patch may not be exact."""

from enum import Enum


class Reason(Enum):
    """Each value is shown to the user. Where several apply, the first in this list is."""

    UNREADABLE = "The record of an edit could not be read."
    ATTEMPTED = "The record shows the edits that were asked for, and not whether they succeeded."
    ONLY_COMMANDS = "Only shell commands touched it, and the records do not hold what they changed."
    RESTORED = "Git restored it, so the edits before that may be gone."
    REWOUND = "The user took back a turn that edited it, which may have undone those edits."
    DELETED_UNSEEN = "It was deleted, and the records do not hold all that it contained."
    OVERWRITTEN = "It was written whole, and the records do not hold what it contained before."
    COMMAND = "A shell command changed it too, and the patch may lack that change."
    MOVED = "A shell command moved it, and only that command's words tell where to."
    CHANGED_BETWEEN = "Something unrecorded changed it between two edits, and the patch includes that change."
    SHIFTED = "Something unrecorded changed it between two edits, and the patch lacks that change."
    UNPLACED = "The record of an edit does not say where in the file it was made."
    INDENTATION = "The records do not tell how some of its lines are indented."


def foremost(reasons: set[Reason]) -> Reason | None:
    """The one to show, or None if there are none."""
    return next((reason for reason in Reason if reason in reasons), None)
