"""What Gemini CLI notes about an edit that it has made, in the `resultDisplay` of the tool's call."""

from msgspec.structs import replace

from watchfloor.model.revisions import Replacement, Revision
from watchfloor.model.values import mapping, mappings, string, string_or_none
from watchfloor.rules.changes.hunks import numbered_hunks
from watchfloor.sources.io.lines import json_object


def revisions(record: bytes, key: str) -> list[Revision]:
    """Of the call with this id in a message. There are none if the call's `edits` tell as much."""
    calls = [call for call in mappings(json_object(record).get("toolCalls")) if call.get("id") == key]
    if not calls:
        return []
    arguments = mapping(calls[-1].get("args"))
    display = mapping(calls[-1].get("resultDisplay"))
    revision = Revision(path=string(display.get("filePath") or arguments.get("file_path")))
    if old := string(arguments.get("old_string")):
        everywhere = arguments.get("allow_multiple") is True or arguments.get("expected_replacements", 1) != 1
        revision = replace(revision, replacements=(Replacement(old, string(arguments.get("new_string")), everywhere),))

    before = string_or_none(display.get("originalContent"))
    after = string_or_none(display.get("newContent"))
    if after is not None:
        # Older versions have no `isNewFile`, and give null or nothing as a new file's original.
        is_new = display.get("isNewFile", not before) is True
        return [replace(revision, before=None if is_new else before, after=after, added=is_new)]
    if hunks := numbered_hunks(string(display.get("fileDiff"))):
        return [replace(revision, hunks=hunks)]
    return [revision] if revision.replacements else []
