"""What a series of edits comes to in each file, worked out from checksums of lines alone.

A line that one edit adds and a later one removes counts as neither, and so does the reverse. That gives the counts of
the net diff without reading any record. They fall a little short where equal lines, such as `}`, come in one place
and go in another.
"""

from array import array
from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Protocol

from msgspec import Struct, field

from watchfloor.rules.produced.edits import How, names_one_file
from watchfloor.rules.session.paths import is_temporary


class KeptEdit(Protocol):
    """An edit as the index has it."""

    path: str
    how: How
    added: bytes
    removed: bytes
    at: float | None

    @property
    def by_shell(self) -> bool: ...


class NetFile(Struct):
    """One file after the edits so far."""

    is_new: bool
    """The first edit made it, for all that is known."""
    added: Counter[int] = field(default_factory=Counter)
    removed: Counter[int] = field(default_factory=Counter)
    deleted: bool = False
    moved_away: bool = False
    changed_unseen: bool = False
    """It was changed in a way that no lines show, as by `sed -i` or by being renamed."""
    last_at: float | None = None

    def is_changed(self) -> bool:
        """False if it ends as it began. A renamed file counts under its new name."""
        if self.moved_away:
            return False
        if self.deleted:
            return not self.is_new
        return self.is_new or self.changed_unseen or bool(self.added or self.removed)

    def take(self, edit: KeptEdit) -> None:
        """Apply the next edit of this file."""
        self.last_at = edit.at
        self.moved_away = edit.how == "moved"
        self.deleted = edit.how == "deleted"
        if edit.by_shell and not self.deleted:
            self.changed_unseen = True
            return
        if edit.how == "renamed":
            self.changed_unseen = True
        # Such an edit need not list the lines that go with the old content.
        if edit.how in ("added", "written", "deleted") and not edit.removed:
            self.added.clear()
        added = _cancel(edit.added, self.removed)
        removed = _cancel(edit.removed, self.added)
        self.added.update(added)
        # A line that a formatter has rewritten is not found again, but a new file has no old lines to lose.
        if not self.is_new:
            self.removed.update(removed)
        if self.deleted:
            self.added.clear()


def net_files(edits: Iterable[KeptEdit]) -> dict[str, NetFile]:
    """Each file that the edits touch, by path. They must be in the order in which they were made."""
    files: dict[str, NetFile] = {}
    for edit in edits:
        if edit.how in ("restored", "formatted"):
            continue
        for path in _paths_touched(edit, files):
            if path not in files:
                files[path] = NetFile(is_new=edit.how in ("added", "written"))
            files[path].take(edit)
    return files


def _paths_touched(edit: KeptEdit, known: dict[str, NetFile]) -> list[str]:
    if not edit.by_shell or edit.path in known:
        return [edit.path]
    if edit.how != "deleted":
        return [edit.path] if names_one_file(edit.path) else []
    within = [path for path in known if _lies_within(path, edit.path)]
    # Only an extension tells `rm old.py` from `rm -r build`.
    _, _, name = edit.path.rpartition("/")
    if not within and "." in name.lstrip(".") and names_one_file(edit.path) and not is_temporary(edit.path):
        return [edit.path]
    return within


def _lies_within(path: str, place: str) -> bool:
    if place.count("*") == 1:
        return fnmatchcase(path, place) or fnmatchcase(path, f"{place}/*")
    return path.startswith(f"{place}/")


def _cancel(checksums: bytes, opposite: Counter[int]) -> list[int]:
    """Strike these lines from `opposite`, and give those that it did not have."""
    lines = array("I", checksums).tolist()
    if not opposite:
        return lines
    rest = []
    for line in lines:
        if line not in opposite:
            rest.append(line)
        elif opposite[line] == 1:
            del opposite[line]
        else:
            opposite[line] -= 1
    return rest
