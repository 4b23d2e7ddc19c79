"""What OpenCode notes about an edit that it has made, in the `state` of the tool's call."""

from typing import Any

from msgspec.structs import replace

from watchfloor.model.revisions import Replacement, Revision
from watchfloor.model.values import dig, mapping, mappings, string
from watchfloor.rules.changes.asked import revision_of
from watchfloor.rules.changes.hunks import numbered_hunks
from watchfloor.sources.agents.opencode.v1.revisions import revisions_of_tool as old_revisions
from watchfloor.sources.agents.opencode.v2.reader import decode_record
from watchfloor.sources.agents.opencode.v2.tools import output_of
from watchfloor.sources.calls import patch_edits


def revisions(record: bytes, key: str) -> list[Revision]:
    """Of the call with this id in a message. There are none if it tells no more than what was asked."""
    for part in decode_record(record).content():
        if part.get("id") == key:
            return _of_tool(string(part.get("name")), mapping(part.get("state")))
    return []


def _of_tool(name: str, state: dict[str, Any]) -> list[Revision]:
    arguments = mapping(state.get("input"))
    files = mappings(dig(state, "metadata", "files"))
    # A call that the upgrade has copied keeps the fields of the first version.
    if "filePath" in arguments or any("filePath" in file for file in files):
        return old_revisions(name, state)
    path = string(arguments.get("path"))
    match name:
        case "write":
            is_new = output_of(state).startswith("Created file")
            return [Revision(path=path, after=string(arguments.get("content")), added=is_new)]
        case "edit" if len(files) == 1:
            old = string(arguments.get("oldString"))
            change = Replacement(
                old, string(arguments.get("newString")), everywhere=arguments.get("replaceAll") is True
            )
            return [_with_diff(Revision(path=path, replacements=(change,)), files[0])]
        case "patch" | "apply_patch":
            asked = [revision_of(edit) for edit in patch_edits(string(arguments.get("patchText")))]
            if len(asked) == len(files):
                return [_with_diff(revision, file) for revision, file in zip(asked, files, strict=True)]
    return []


def _with_diff(asked: Revision, file: dict[str, Any]) -> Revision:
    hunks = numbered_hunks(string(file.get("patch")))
    if asked.added or not hunks:
        return asked
    if asked.deleted:
        return replace(asked, before="".join(line for hunk in hunks for line in hunk.old()))
    return replace(asked, hunks=hunks)
