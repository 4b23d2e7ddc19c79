"""The source files that a session has changed, and when."""

import zlib
from fnmatch import fnmatchcase
from typing import Literal, Self

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.events import Edit
from watchfloor.rules.session.cosmetic import is_cosmetic
from watchfloor.rules.session.languages import language_of
from watchfloor.rules.session.moments import BEFORE_ALL, StepMoment
from watchfloor.rules.session.paths import is_source

MAX_FILES = 200


class Change(Struct, frozen=True, array_like=True, gc=False):
    """What is kept of an edit until its call's result shows that it was made."""

    path: str
    how: Literal["written", "changed", "removed", "cosmetic"]
    """A file that is `written` is written whole, and may be new."""
    before: int = 0
    """A checksum of the text that it replaces, or 0 if that is not known."""
    after: int = 0

    @classmethod
    def from_edit(cls, edit: Edit) -> Self:
        language = language_of(edit.path)
        if edit.deleted:
            return cls(edit.path, "removed")
        if edit.added or not (edit.old or edit.patch) or language is None:
            return cls(edit.path, "written")
        old, new = _sides(edit)
        if is_cosmetic(old, new, language):
            return cls(edit.path, "cosmetic")
        return cls(edit.path, "changed", _checksum(old), _checksum(new))


class EditedFile(Struct, frozen=True, array_like=True, gc=False):
    """One file's latest change."""

    at: StepMoment
    made_here: bool = False
    """The session's first change wrote it whole, so the project probably did not have it before."""
    removed: bool = False
    tried: bool = False
    """It is a script, and has been run since."""
    earlier: StepMoment | None = None
    """When the change before this one was made, if there was one."""
    before: int = 0
    after: int = 0
    """As in `Change`. They show when a later edit merely takes this one back."""
    branch: str = ""

    def checksums(self) -> tuple[int, int]:
        return self.before, self.after


class TakenBack(Struct, frozen=True, array_like=True, gc=False):
    """A change that the agent has undone, and may make again."""

    path: str
    edited: EditedFile
    at: StepMoment
    """When it was undone."""


class Edits(Struct, omit_defaults=True):
    """The files changed last. Paths are as `project_path` gives them."""

    files: dict[str, EditedFile] = {}
    """In the order in which their latest changes were noted."""
    last_forgotten: StepMoment = BEFORE_ALL
    """The latest change that may have been to source, and is not in `files` because there were too many."""
    taken_back: TakenBack | None = None
    """Set only while the undoing is the latest change to any file."""

    def note(self, path: str, change: Change, at: StepMoment, branch: str) -> StepMoment | None:
        """Remember a change to source. If it takes the file's last change back, returns when that one was made."""
        edited = EditedFile(at, change.how == "written", before=change.before, after=change.after, branch=branch)
        last = self.files.pop(path, None)
        undone, self.taken_back = self.taken_back, None
        if undone and undone.path == path and (change.before, change.after) == undone.edited.checksums():
            # Agents take their whole fix out to see a new test fail, and then make it again.
            self._keep(path, undone.edited)
            return undone.at
        if last and change.before and (change.after, change.before) == last.checksums():
            # Agents break their fix to see a new test fail, and then put it back.
            if last.earlier:
                self._keep(path, EditedFile(last.earlier, last.made_here, branch=last.branch))
            self.taken_back = TakenBack(path, last, at)
            return last.at
        if last:
            edited = replace(edited, made_here=last.made_here, earlier=last.at)
        self._keep(path, edited)
        return None

    def remove(self, place: str, at: StepMoment, branch: str) -> dict[str, StepMoment]:
        """Note that a file or a folder is gone. Returns the session's own probes in it, with their last changes.

        A probe that is written, tried and then deleted leaves nothing to check. Any other removal is an edit.
        """
        known = {path: self.files.pop(path) for path in self._within(place)}
        removed = [path for path, edited in known.items() if not edited.made_here]
        if not known and is_source(place):
            if self.last_forgotten == BEFORE_ALL:
                removed.append(place)
            else:
                self.last_forgotten = at  # It may be a probe that was forgotten.
        for path in removed:
            self._keep(path, EditedFile(at, removed=True, branch=branch))
        return {path: edited.at for path, edited in known.items() if edited.made_here}

    def restore(self, place: str) -> StepMoment | None:
        """Forget the changes that git has undone in a file or folder. Returns when the last of them was made."""
        # Git leaves alone the files that it does not know, unless they are named.
        undone = [path for path in self._within(place) if path == place or not self.files[path].made_here]
        return max((self.files.pop(path).at for path in undone), default=None)

    def note_tried(self, path: str) -> None:
        if edited := self.files.get(path):
            self.files[path] = replace(edited, tried=True)

    def since(self, moment: StepMoment) -> list[str]:
        """The files that were changed after the moment, the newest last."""
        paths = [path for path, edited in self.files.items() if edited.at > moment]
        return sorted(paths, key=lambda path: self.files[path].at)

    def newest(self, count: int) -> "Edits":
        """A copy that remembers only so many files."""
        paths = self.since(BEFORE_ALL)
        forgotten = [self.files[path].at for path in paths[:-count]]
        return Edits({path: self.files[path] for path in paths[-count:]}, max([self.last_forgotten, *forgotten]))

    def _within(self, place: str) -> list[str]:
        """The remembered files that a path names: itself, all in it if it is a folder, or all that its `*` matches."""
        if not place:
            return list(self.files)
        if place.count("*") == 1:
            return [path for path in self.files if fnmatchcase(path, place) or fnmatchcase(path, f"{place}/*")]
        return [path for path in self.files if f"{path}/".startswith(f"{place}/")]

    def _keep(self, path: str, edited: EditedFile) -> None:
        self.files[path] = edited
        if len(self.files) > MAX_FILES:
            oldest = self.files.pop(next(iter(self.files)))
            self.last_forgotten = max(self.last_forgotten, oldest.at)


def _sides(edit: Edit) -> tuple[str, str]:
    """The text before the edit and after it."""
    if not edit.patch:
        return edit.old, edit.new
    lines = edit.patch.split("\n")
    old = [line[1:] for line in lines if not line.startswith(("+", "@@"))]
    new = [line[1:] for line in lines if not line.startswith(("-", "@@"))]
    return "\n".join(old), "\n".join(new)


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))
