"""What Claude Code notes about an edit that it has made, in the `toolUseResult` of the result's line."""

import re
from typing import Any

from msgspec.structs import replace

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.revisions import Hunk, Replacement, Revision
from watchfloor.model.values import count, dig, mapping, mappings, string, string_or_none
from watchfloor.rules.changes.hunks import hunk_lines, sound
from watchfloor.sources.io.lines import json_object

# A remark may follow the path: `File created successfully at: /work/shop/cart.py (file state is current …)`.
_CREATED = lazy_pattern(r"File created successfully at: (?P<path>.{1,1000}?)(?: \(file state .*)?$", re.MULTILINE)


def revisions(record: bytes, key: str) -> list[Revision]:
    """Of a result's line or, since some versions note nothing there for a subagent, of the call's."""
    line = json_object(record)
    blocks = mappings(dig(line, "message", "content"))
    for block in blocks:
        if block.get("type") == "tool_use" and block.get("id") == key:
            return _of_call(mapping(block.get("input")))
    # A line has one set of details, so they cannot be told apart if it has several results.
    results = [block for block in blocks if block.get("type") == "tool_result"]
    if len(results) == 1 and (noted := _of_result(mapping(line.get("toolUseResult")))):
        return noted
    for result in results:
        if result.get("tool_use_id") == key and (created := _CREATED.match(string(result.get("content")))):
            return [Revision(path=created["path"], added=True)]
    return []


def _of_call(arguments: dict[str, Any]) -> list[Revision]:
    """Only what the call's `edits` cannot say: that a text is a notebook's cell, or is replaced everywhere."""
    if "notebook_path" in arguments:
        return _of_notebook(arguments)
    replacements = _asked_replacements(mappings(arguments.get("edits")) or [arguments])
    if not any(each.everywhere for each in replacements):
        return []
    return [Revision(path=string(arguments.get("file_path")), replacements=tuple(replacements))]


def _of_result(details: dict[str, Any]) -> list[Revision]:
    if "notebook_path" in details:
        return _of_notebook(details)
    path = string(details.get("filePath"))
    if not path:
        return []

    revision = Revision(
        path=path,
        # Newer versions give null for a file of more than about 10,000 characters. `MultiEdit` has its own name.
        before=string_or_none(details.get("originalFile", details.get("originalFileContents"))),
        hunks=_hunks(details.get("structuredPatch")),
        indentation="tabs_as_spaces",
    )
    if isinstance(details.get("content"), str):
        return [_of_write(revision, details)]
    replacements = _replacements(details)
    if not replacements:
        return [revision] if revision.hunks else []
    first, *later = replacements
    if not first.old and not revision.before:
        # To replace nothing is to make the file.
        made = Revision(path=path, after=first.new, added=True)
        return [made, Revision(path=path, replacements=tuple(later))]
    return [replace(revision, replacements=tuple(replacements))]


def _of_write(revision: Revision, details: dict[str, Any]) -> Revision:
    if details.get("type") == "create":
        return Revision(path=revision.path, after=details["content"], added=True)
    return replace(revision, after=details["content"])


def _of_notebook(details: dict[str, Any]) -> list[Revision]:
    path = string(details["notebook_path"])
    before = string(details.get("original_file"))
    after = string(details.get("updated_file"))
    if before and after:
        return [Revision(path=path, before=before, after=after)]
    # Older versions note only the cell's new source, which is not how it stands in the file.
    return [Revision(path=path, replacements=(Replacement("", string(details.get("new_source"))),))]


def _replacements(details: dict[str, Any]) -> list[Replacement]:
    if "oldString" in details:
        everywhere = details.get("replaceAll") is True
        return [Replacement(string(details["oldString"]), string(details.get("newString")), everywhere)]
    return _asked_replacements(mappings(details.get("edits")))


def _asked_replacements(edits: list[dict[str, Any]]) -> list[Replacement]:
    return [
        Replacement(string(edit.get("old_string")), string(edit.get("new_string")), edit.get("replace_all") is True)
        for edit in edits
    ]


def _hunks(structured_patch: object) -> tuple[Hunk, ...]:
    hunks = []
    for hunk in mappings(structured_patch):
        marked = hunk.get("lines")
        if not isinstance(marked, list):
            return ()
        # Unlike in a unified diff, `oldStart` is the line after the hunk if that has no old lines.
        start = max(0, count(hunk.get("oldStart")) - 1)
        hunks.append(Hunk(start, hunk_lines(map(string, marked))))
    return sound(hunks)
