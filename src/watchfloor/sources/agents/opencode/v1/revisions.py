"""What OpenCode notes about an edit that it has made, in the `metadata` of the tool's part."""

from typing import Any

from msgspec.structs import replace

from watchfloor.model.revisions import Replacement, Revision
from watchfloor.model.values import dig, mapping, mappings, string, string_or_none
from watchfloor.rules.changes.asked import revision_of
from watchfloor.rules.changes.hunks import numbered_hunks
from watchfloor.sources.calls import patch_edits
from watchfloor.sources.io.lines import json_object


def revisions(record: bytes) -> list[Revision]:
    """There are none if the part tells no more than what was asked."""
    part = json_object(record)
    return revisions_of_tool(string(part.get("tool")), mapping(part.get("state")))


def revisions_of_tool(name: str, state: dict[str, Any]) -> list[Revision]:
    arguments = mapping(state.get("input"))
    metadata = mapping(state.get("metadata"))
    path = string(arguments.get("filePath"))
    match name:
        case "write":
            is_new = metadata.get("exists") is False
            return [Revision(path=path, after=string(arguments.get("content")), added=is_new)]
        case "edit":
            return [_of_edit(path, arguments, metadata)]
        case "multiedit":
            results = mappings(metadata.get("results"))
            edits = mappings(arguments.get("edits"))
            if len(results) == len(edits):
                return [_of_edit(path, edit, result) for edit, result in zip(edits, results, strict=True)]
        case "patch" | "apply_patch":
            return _of_patch(string(arguments.get("patchText")), mappings(metadata.get("files")))
    return []


def _of_edit(path: str, arguments: dict[str, Any], metadata: dict[str, Any]) -> Revision:
    old = string(arguments.get("oldString"))
    new = string(arguments.get("newString"))
    # Older versions keep the whole file, as it was and as it became.
    before = string_or_none(dig(metadata, "filediff", "before"))
    after = string_or_none(dig(metadata, "filediff", "after"))
    hunks = numbered_hunks(string(metadata.get("diff")))
    if not old and not before and not any(hunk.old() for hunk in hunks):
        return Revision(path=path, after=new, added=True)
    replacement = Replacement(old, new, everywhere=arguments.get("replaceAll") is True)
    return Revision(
        path=path, before=before, after=after, replacements=(replacement,), hunks=hunks, indentation="dedented"
    )


def _of_patch(patch: str, files: list[dict[str, Any]]) -> list[Revision]:
    asked = [revision_of(edit) for edit in patch_edits(patch)]
    if len(asked) != len(files):
        return []
    return [_as_made(revision, file) for revision, file in zip(asked, files, strict=True)]


def _as_made(asked: Revision, file: dict[str, Any]) -> Revision:
    revision = replace(asked, path=string(file.get("filePath")) or asked.path)
    if asked.added:
        return revision
    hunks = numbered_hunks(string(file.get("patch") or file.get("diff")))
    before = string_or_none(file.get("before"))
    if asked.deleted:
        removed = "".join(line for hunk in hunks for line in hunk.old())
        return replace(revision, before=before or removed or None)
    return replace(
        revision,
        before=before,
        after=string_or_none(file.get("after")),
        hunks=hunks,
        indentation="dedented",
        moved_to=string(file.get("movePath")) or asked.moved_to,
    )
