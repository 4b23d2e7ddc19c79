"""What Copilot CLI notes about an edit that it has made: a diff, in the result's `detailedContent`."""

import re

from watchfloor.model.revisions import Hunk, HunkLine, Revision
from watchfloor.model.values import dig, mappings, string
from watchfloor.rules.changes.hunks import numbered_hunks
from watchfloor.sources.io.lines import json_object

# The diff names the file by its whole path, without the slash at the start.
_NAMES = re.compile(r"^--- a/(?P<old>.*)\n\+\+\+ b/(?P<new>.*)\n", re.MULTILINE)
_DRIVE = re.compile(r"[A-Za-z]:")
_CONTEXT_LINES = 3


def revisions(record: bytes) -> list[Revision]:
    """There are none unless the record is the result of changing one file. The call then tells as much."""
    data = json_object(record).get("data")
    diff = string(dig(data, "result", "detailedContent"))
    names = _NAMES.search(diff)
    if names is None or names["old"] != names["new"] or diff.count("\ndiff --git ") > 1:
        return []
    hunks = list(numbered_hunks(diff.removesuffix("\n\n")))
    last = _at_end_of_file(hunks.pop()) if hunks else None
    if last is None:
        return []
    paths = [string(edit.get("path")) for edit in mappings(dig(data, "fileEdits"))]
    in_diff = names["new"] if _DRIVE.match(names["new"]) else f"/{names['new']}"
    return [Revision(path=paths[0] if paths else in_diff, hunks=(*hunks, last))]


def _at_end_of_file(hunk: Hunk) -> Hunk | None:
    """The last hunk as git would have it, or None if that cannot be told.

    Copilot splits a file at each line feed. So it shows an empty line after the last, and no mark if that is missing.
    """
    *earlier, last = hunk.lines
    if last.mark != " ":
        return None
    if last.text == "\n":
        return Hunk(hunk.start, earlier)  # If it was a real line, there is only less context.
    is_cut_short = any(line.mark != " " for line in hunk.lines[-_CONTEXT_LINES:])
    if is_cut_short:
        return Hunk(hunk.start, [*earlier, HunkLine(" ", last.text.removesuffix("\n"))])
    return hunk
