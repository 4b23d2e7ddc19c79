"""What Qwen Code notes about an edit that it has made, in the `resultDisplay` of the result."""

import re

from watchfloor.model.revisions import Revision
from watchfloor.model.values import dig, mapping, mappings, string, string_or_none
from watchfloor.rules.changes.hunks import numbered_hunks
from watchfloor.sources.io.lines import json_object

# Older versions and subagents name the file only in these words.
_CREATED = re.compile(r"[\w ]{1,40} new file: (?P<path>.+?)(?: with provided content)?\.$", re.MULTILINE)
_CHANGED = re.compile(r"(?:The|Successfully overwrote) file: (?P<path>.+?)(?: has been updated\.|\.$)", re.MULTILINE)


def revisions(record: bytes) -> list[Revision]:
    """There are none if the record tells no more than the call."""
    line = json_object(record)
    responses = [dig(part, "functionResponse", "response") for part in mappings(dig(line, "message", "parts"))]
    output = "".join(string(dig(response, "output")) for response in responses)
    display = mapping(dig(line, "toolCallResult", "resultDisplay"))
    created = _CREATED.match(output)
    named = created or _CHANGED.match(output)
    path = string(display.get("filePath")) or (named["path"] if named else "")
    if not path:
        return []

    # A long file is cut before it is saved with the session.
    is_whole = not (display.get("originalContentTruncated") or display.get("newContentTruncated"))
    after = string_or_none(display.get("newContent")) if is_whole else None
    if created:
        return [Revision(path=path, after=after, added=True)]
    if after is not None:
        return [Revision(path=path, before=string_or_none(display.get("originalContent")), after=after)]
    hunks = () if display.get("fileDiffTruncated") else numbered_hunks(string(display.get("fileDiff")))
    return [Revision(path=path, hunks=hunks)] if hunks else []
