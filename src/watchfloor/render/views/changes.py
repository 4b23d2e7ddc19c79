"""What the Changes view works out from a session's changes."""

import zlib
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from watchfloor.model.answers import Outline
from watchfloor.model.changes import ChangedFile, Changes
from watchfloor.model.evidence import Note
from watchfloor.model.sessions import SessionRow

if TYPE_CHECKING:
    from watchfloor.render.views.patches import PatchLine

# What comes with the view. Any other diff is fetched when its file is opened.
_MAX_FILES_WITH_OPEN_DIFFS = 8
_MAX_LINES_OF_A_SHORT_DIFF = 200
_MAX_LINES_IN_VIEW = 800
_MAX_CHARACTERS_OF_A_SHORT_DIFF = 20_000
_MAX_SHOWN_LINES = 5000
"""A browser is slow to lay out more, and nobody reads more. The command prints the whole patch."""


class ShownPatch(NamedTuple):
    lines: list["PatchLine"]
    is_whole: bool


class PlacedNote(NamedTuple):
    """A note, and the session or subagent in whose timeline it stands."""

    session: str
    note: Note


def has_produced(session: SessionRow) -> bool:
    """Whether the session has anything for its Changes view."""
    return bool(session.files_changed or session.commits or session.pull_requests)


def shown_patch(file: ChangedFile) -> ShownPatch:
    """The first lines of a file's patch, numbered and coloured."""
    # Pygments is slow to import, and most pages have no patch.
    from watchfloor.render.views.patches import patch_lines

    lines = list(islice(patch_lines(file.patch or "", file.path), _MAX_SHOWN_LINES + 1))
    return ShownPatch(lines[:_MAX_SHOWN_LINES], is_whole=len(lines) <= _MAX_SHOWN_LINES)


def short_diffs(files: Sequence[ChangedFile]) -> set[str]:
    """The paths of the files that stand open at first. Few care for the lines of a deleted file, or of a plan."""
    if len(files) > _MAX_FILES_WITH_OPEN_DIFFS:
        return set()  # The reader wants to see the whole list first.
    paths = set()
    room = _MAX_LINES_IN_VIEW
    for file in files:
        if not file.patch or file.outside or file.status == "deleted":
            continue
        # Each edit is a link, which takes as long to draw as a line.
        lines = file.patch.count("\n") + len(file.edits)
        if lines <= min(room, _MAX_LINES_OF_A_SHORT_DIFF) and len(file.patch) <= _MAX_CHARACTERS_OF_A_SHORT_DIFF:
            paths.add(file.path)
            room -= lines
    return paths


def main_files(files: Sequence[ChangedFile], most: int) -> list[ChangedFile]:
    """Those that tell most of the work, in their own order: source code before the rest, and large changes first."""
    ranked = sorted(files, key=lambda file: (file.outside, not file.needs_check, -(file.added + file.removed)))
    chosen = {file.path for file in ranked[:most]}
    return [file for file in files if file.path in chosen]


def file_anchor(path: str) -> str:
    """The id of a file's element, by which an address names it."""
    return f"file-{zlib.crc32(path.encode(errors='replace')):08x}"


def file_digest(file: ChangedFile) -> int:
    """A number that changes with anything that an opened file shows."""
    return zlib.crc32(msgspec.msgpack.encode(file))


def weakened_tests(changes: Changes, outline: Outline) -> list[PlacedNote]:
    """The notes on weakened tests, the subagents' included. In one turn, only those about that turn's edits."""
    notes = [PlacedNote(changes.session, note) for note in outline.notes]
    notes += [PlacedNote(relative.row.id, note) for relative in outline.subagents for note in relative.notes]
    weakened = [placed for placed in notes if placed.note.kind == "tests_weakened"]
    if changes.turn is None:
        return weakened
    return [placed for placed in weakened if any(is_about(placed, file) for file in changes.files)]


def is_about(placed: PlacedNote, file: ChangedFile) -> bool:
    """Whether the note stands on one of the file's edits, and names the file. One patch may edit several."""
    is_on_edit = any(edit.session == placed.session and edit.position == placed.note.position for edit in file.edits)
    return is_on_edit and file.path.rpartition("/")[2] in placed.note.text
