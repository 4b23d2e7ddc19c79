"""What the index keeps of a change to a file: its path, and a checksum of each line that came or went."""

from array import array
from collections.abc import Iterable
from typing import Literal
from zlib import crc32

from msgspec import Struct

from watchfloor.model.events import Edit
from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.session.paths import is_outside, project_path
from watchfloor.rules.text.diffs import kept_lines

How = Literal[
    "added",  # The record says that the file is new.
    "written",  # It is filled whole, and may be new.
    "changed",
    "deleted",  # By a command, this may be a folder or a pattern.
    "moved",  # It has gone to another path,
    "renamed",  # and this is that path.
    "restored",  # Git has put it back. This may be a folder, or the name of a branch.
    "formatted",  # A formatter ran, on files that are not known. The path is empty.
]

_ADDED_LINE = lazy_pattern(r"\n\+(.*)")
_REMOVED_LINE = lazy_pattern(r"\n-(.*)")
_NOT_ONE_FILE = lazy_pattern(r"[*?$`\n]|\{.*,|/$")


class FileEdit(Struct, array_like=True, gc=False):
    """What one call, or one step of a command line, does to one path."""

    path: str
    how: How
    added: bytes = b""
    """Four bytes for each line."""
    removed: bytes = b""


def file_edits(edits: Iterable[Edit]) -> list[FileEdit]:
    """One entry for each path that a call's edits name, in their order."""
    by_path: dict[str, FileEdit] = {}
    for edit in edits:
        if not edit.path:
            continue
        if edit.moved_to:
            by_path[edit.path] = FileEdit(edit.path, "moved")
        path = edit.moved_to or edit.path
        entry = by_path.setdefault(path, FileEdit(path, _how(edit)))
        added, removed = _changed_lines(edit)
        entry.added += _checksums(added)
        entry.removed += _checksums(removed)
    return list(by_path.values())


def _how(edit: Edit) -> How:
    if edit.deleted:
        return "deleted"
    if edit.added:
        return "added"
    if edit.moved_to:
        return "renamed"
    if edit.old or edit.patch:
        return "changed"
    return "written"


def _changed_lines(edit: Edit) -> tuple[list[str], list[str]]:
    """The lines that the edit adds, and those that it removes. Every edit is indexed, so no diff is built."""
    if edit.patch:
        patch = f"\n{edit.patch}"
        return _ADDED_LINE.findall(patch), _REMOVED_LINE.findall(patch)
    old = _lines(edit.old)
    new = _lines(edit.new)
    if old and new:
        for in_old, in_new in reversed(kept_lines(old, new)):
            del old[in_old]
            del new[in_new]
    return new, old


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _checksums(lines: list[str]) -> bytes:
    if not lines:
        return b""
    # Claude Code's own patches have two spaces for a tab, and its edits have the tab.
    text = "\n".join(lines).encode(errors="replace").replace(b"\t", b"  ")
    return array("I", map(crc32, text.split(b"\n"))).tobytes()


def whole_path(path: str, cwd: str) -> str:
    """The path with forward slashes and, if the session's folder is known, from the root."""
    inside = project_path(path, cwd)
    if not cwd or (is_outside(inside) and not inside.startswith("../")):
        return inside
    folder = project_path(cwd, "").rstrip("/")
    while inside.startswith("../"):
        folder, _, _ = folder.rpartition("/")
        inside = inside.removeprefix("../")
    return f"{folder}/{inside}".removesuffix("/")


def names_one_file(path: str) -> bool:
    """False for what a shell has yet to expand, such as `src/*.py` and `$out/report.md`."""
    return bool(path) and _NOT_ONE_FILE.search(path) is None
