"""What pi notes about an edit that it has made, in the `details` of the result."""

import re

from watchfloor.model.revisions import Hunk, HunkLine, Revision
from watchfloor.model.values import dig, mapping, string
from watchfloor.rules.changes.hunks import numbered_hunks, sound
from watchfloor.sources.agents.pi.tools import path_of, text_of
from watchfloor.sources.io.lines import json_object

_EDITED = re.compile(r"Successfully replaced (?:text|\d+ block\(s\)) in (?P<path>.+?)\.(?: Changed .*)?")
# ` 7 kept`, `-8 old` and `+8 new`. Only an added line has its number in the new file.
_NUMBERED_LINE = re.compile(r"(?P<mark>[-+ ]) {0,6}(?P<number>\d{1,6}) (?P<text>.*)")


def revisions(record: bytes) -> list[Revision]:
    """There are none unless the record is the result of an `edit`."""
    message = mapping(json_object(record).get("message"))
    edited = _EDITED.fullmatch(text_of(message.get("content")))
    if edited is None:
        return []
    # Only newer versions write a unified diff.
    hunks = numbered_hunks(string(dig(message, "details", "patch")))
    hunks = hunks or _hunks_as_shown(string(dig(message, "details", "diff")))
    return [Revision(path=path_of(edited["path"]), hunks=hunks)] if hunks else []


def _hunks_as_shown(diff: str) -> tuple[Hunk, ...]:
    """From the diff that is drawn for the user, in which `...` stands for the lines that are left out."""
    stretches: list[list[re.Match[str]]] = [[]]
    for line in diff.split("\n"):
        if numbered := _NUMBERED_LINE.fullmatch(line):
            stretches[-1].append(numbered)
        else:
            stretches.append([])

    hunks = []
    for lines in filter(None, stretches):
        old_numbers = [int(line["number"]) for line in lines if line["mark"] != "+"]
        first = old_numbers[0] if old_numbers else 1
        if first < 1 or old_numbers != list(range(first, first + len(old_numbers))):
            return ()
        hunks.append(Hunk(first - 1, [HunkLine(line["mark"], line["text"] + "\n") for line in lines]))
    return sound(hunks)
