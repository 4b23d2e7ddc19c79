"""What a series of edits comes to in each file, worked out from checksums of lines alone.

A line that one edit adds and a later one removes counts as neither, and so does the reverse. That gives the counts of
the net diff without reading any record. They fall a little short where equal lines, such as `}`, come in one place
and go in another.
"""

from array import array
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import groupby
from typing import Protocol

from msgspec import Struct, field
from msgspec.structs import replace

from watchfloor.rules.produced.edits import How, names_one_file
from watchfloor.rules.session.paths import is_temporary

_MAX_KNOWN_LINES = 5000
"""Further lines are counted, but no later edit cancels them. So what is kept of a file is bounded."""


class KeptEdit(Protocol):
    """An edit as the index has it."""

    rid: int
    position: int
    step: int | None
    path: str
    how: How
    added: bytes
    removed: bytes
    at: float | None

    @property
    def by_shell(self) -> bool: ...


class Lines(Struct, array_like=True):
    """The lines that a file has gained, or those that it has lost."""

    total: int = 0
    known: dict[int, int] = {}
    """How many of them have each checksum."""

    def add(self, checksums: list[int]) -> None:
        known = self.known
        self.total += len(checksums)
        for line in checksums[: _MAX_KNOWN_LINES - len(known)]:
            known[line] = known.get(line, 0) + 1

    def cancel(self, checksums: bytes) -> list[int]:
        """Strike these lines, and give those that were not there."""
        known = self.known
        lines = array("I", checksums).tolist()
        if not known:
            return lines
        rest = []
        for line in lines:
            if line not in known:
                rest.append(line)
            elif known[line] == 1:
                del known[line]
            else:
                known[line] -= 1
        self.total -= len(lines) - len(rest)
        return rest


class NetFile(Struct, array_like=True):
    """One file after the edits so far. It can be stored, and go on from there."""

    is_new: bool
    """The first edit made it, for all that is known."""
    added: Lines = field(default_factory=Lines)
    removed: Lines = field(default_factory=Lines)
    deleted: bool = False
    moved_away: bool = False
    changed_unseen: bool = False
    """It was changed in a way that no lines show, as by `sed -i` or by being renamed."""
    last_at: float | None = None

    def exists(self) -> bool:
        return not self.deleted and not self.moved_away

    def is_changed(self) -> bool:
        """False if it ends as it began. A renamed file counts under its new name."""
        if self.moved_away:
            return False
        if self.deleted:
            return not self.is_new
        return self.is_new or self.changed_unseen or bool(self.added.total or self.removed.total)

    def take(self, edit: KeptEdit) -> None:
        """Apply the next edit of this file."""
        # A build may bring back a file that the agent keeps deleting.
        if self.deleted and edit.how == "deleted":
            return
        self.last_at = edit.at
        self.moved_away = edit.how == "moved"
        self.deleted = edit.how == "deleted"
        if edit.how == "renamed" or (edit.by_shell and not self.deleted):
            self.changed_unseen = True
        if edit.by_shell and not self.deleted:
            return
        # Such an edit need not list the lines that go with the old content.
        if edit.how in ("added", "written", "deleted") and not edit.removed:
            self.added = Lines()
        added = self.removed.cancel(edit.added)
        removed = self.added.cancel(edit.removed)
        self.added.add(added)
        # A line that a formatter has rewritten is not found again, but a new file has no old lines to lose.
        if not self.is_new or (self.changed_unseen and not self.deleted):
            self.removed.add(removed)
        if self.deleted:
            self.added = Lines()


def apply_edits(files: dict[str, NetFile], edits: Iterable[KeptEdit]) -> None:
    """Change `files`, which are by path, as the edits did. Those must be in the order in which they were made."""
    for _, of_one_step in groupby(edits, key=lambda edit: (edit.rid, edit.position, edit.step)):
        together = list(of_one_step)
        gone = [edit for edit in together if edit.by_shell and edit.how == "deleted"]
        filled = [edit for edit in together if edit.how in ("written", "changed")]
        # Only `mv` and `git mv` fill one path for each that they remove.
        if gone and len(gone) == len(filled):
            for source, target in zip(gone, filled, strict=True):
                _move(files, source, target)
        else:
            for edit in together:
                _apply(files, edit)


def _apply(files: dict[str, NetFile], edit: KeptEdit) -> None:
    if edit.how in ("restored", "formatted"):
        return
    for path in _paths_touched(edit, files):
        if path not in files:
            files[path] = NetFile(is_new=edit.how in ("added", "written"))
        files[path].take(edit)


def _move(files: dict[str, NetFile], source: KeptEdit, target: KeptEdit) -> None:
    if source.path not in files and not is_temporary(source.path) and not _looks_like_file(source.path):
        return  # A folder goes to the target or into it, depending on whether that was there.
    moved = files.get(source.path) or NetFile(is_new=False)
    # `jq . cart.json > /tmp/new.json && mv /tmp/new.json cart.json` renames nothing: it changes `cart.json`.
    is_scratch = source.path not in files and is_temporary(source.path)
    replaces = target.path in files and files[target.path].exists()
    if is_scratch or replaces or not moved.exists() or not names_one_file(target.path):
        _apply(files, source)
        _apply(files, target)
        return
    files[source.path] = NetFile(is_new=True, moved_away=True, last_at=source.at)
    files[target.path] = replace(moved, changed_unseen=True, last_at=target.at)


def _paths_touched(edit: KeptEdit, known: dict[str, NetFile]) -> list[str]:
    if not edit.by_shell or edit.path in known:
        return [edit.path]
    if edit.how != "deleted":
        return [edit.path] if names_one_file(edit.path) else []
    within = [path for path in known if lies_within(path, edit.path)]
    if not within and _looks_like_file(edit.path) and not is_temporary(edit.path):
        return [edit.path]
    return within


def _looks_like_file(path: str) -> bool:
    """Only an extension tells `rm old.py` from `rm -r build`."""
    _, _, name = path.rpartition("/")
    return "." in name.lstrip(".") and names_one_file(path)


def lies_within(path: str, place: str) -> bool:
    """Whether `rm -r place` removes the file."""
    if place.count("*") == 1:
        return fnmatchcase(path, place) or fnmatchcase(path, f"{place}/*")
    return path.startswith(f"{place}/")
