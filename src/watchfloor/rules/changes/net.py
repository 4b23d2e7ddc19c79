"""From a session's edits and commands, in order, to the net change of each file."""

import posixpath
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

from msgspec import Struct

from watchfloor.model.changes import FileStatus
from watchfloor.model.revisions import Revision
from watchfloor.rules.changes.history import FileHistory
from watchfloor.rules.changes.patches import Section
from watchfloor.rules.changes.reasons import Reason, foremost
from watchfloor.rules.produced.edits import How, names_one_file
from watchfloor.rules.session.languages import language_of
from watchfloor.rules.session.paths import is_temporary

Origin = TypeVar("Origin")
"""Whatever the caller knows an edit by."""


class NetChange(Struct, Generic[Origin]):
    """How one file ended, against how it began."""

    old_path: str | None
    """None if it was added."""
    new_path: str | None
    """None if it was deleted."""
    sections: list[Section]
    reason: Reason | None
    """Why it is not exact."""
    origins: list[Origin]
    formatter_ran: bool

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    @property
    def status(self) -> FileStatus:
        if self.old_path is None:
            return "added"
        if self.new_path is None:
            return "deleted"
        return "modified" if self.old_path == self.new_path else "renamed"


class _Followed(Struct, Generic[Origin]):
    history: FileHistory
    origins: list[Origin] = []
    edited: bool = False
    """A tool has edited it, and not only commands."""
    filled_by_command: bool = False
    """A command's output was the first that is known of it, so it may be new."""


class Composer(Generic[Origin]):
    """Give it each edit in the order in which they were made. A file must have one spelling of its path throughout."""

    def __init__(self) -> None:
        self._files: dict[str, _Followed[Origin]] = {}
        """By their latest paths."""
        self._displaced: list[_Followed[Origin]] = []
        """Files that are gone, and whose paths others were renamed to."""

    def revise(self, revision: Revision, origin: Origin) -> None:
        """Take an edit that a tool made."""
        file = self._follow(revision.path, origin, existed=not revision.added)
        file.edited = True
        file.history.revise(revision)
        if revision.attempted:
            file.history.doubt(Reason.ATTEMPTED)
        if revision.moved_to and revision.moved_to != revision.path:
            self._move(revision.path, revision.moved_to)

    def miss(self, path: str, how: How, origin: Origin) -> None:
        """Take an edit of which no more is known than the index keeps, because its record is gone."""
        file = self._follow(path, origin, existed=how != "added")
        file.edited = True
        file.history.doubt(Reason.UNREADABLE)
        if how in ("deleted", "moved"):
            file.history.delete()

    def take_back(self, path: str) -> None:
        """The file's latest edit lies in a turn that the user rewound, which may or may not have undone it."""
        if (file := self._files.get(path)) and file.history.exists:
            file.history.touch(Reason.REWOUND)

    def run(self, places: Mapping[str, How], origin: Origin) -> None:
        """Take what one step of a command line did to each file, folder or pattern that it names."""
        gone = [place for place, how in places.items() if how == "deleted"]
        filled = [place for place, how in places.items() if how in ("written", "changed")]
        # Only `mv` and `git mv` fill one path for each that they remove.
        if gone and len(gone) == len(filled):
            for place, target in zip(gone, filled, strict=True):
                self._run_move(place, target, origin)
            return
        for place, how in places.items():
            self._run_on(place, how, origin)

    def net_changes(self) -> list[NetChange[Origin]]:
        """A file that ends as it began is left out."""
        ends = [("", file) for file in self._displaced] + list(self._files.items())
        return [change for path, file in ends if (change := _net_change(path, file))]

    def _run_move(self, place: str, target: str, origin: Origin) -> None:
        if place not in self._files and not is_file_of_its_own(place, "deleted") and not is_temporary(place):
            # A folder goes to the target or into it, depending on whether that was there.
            for file in self._within(place):
                if file.history.exists:
                    _note_origin(file, origin)
                    file.history.doubt(Reason.MOVED)
        elif self._is_rename(place, target):
            self._follow(place, origin, existed=True).history.touch(Reason.MOVED)
            self._move(place, target)
        else:
            self._run_on(place, "deleted", origin)
            self._run_on(target, "written", origin)

    def _is_rename(self, place: str, target: str) -> bool:
        """`jq . cart.json > new.json && mv new.json cart.json` is none: it changes `cart.json`."""
        if not names_one_file(target) or (target in self._files and self._files[target].history.exists):
            return False
        if file := self._files.get(place):
            return file.history.exists and not file.filled_by_command
        return not is_temporary(place)

    def _run_on(self, place: str, how: How, origin: Origin) -> None:
        if how == "formatted":
            self._format()
            return
        files = self._within(place)
        if not files and is_file_of_its_own(place, how):
            files = [self._follow(place, origin, existed=True)]
            self._files[place].filled_by_command = how == "written"
        for file in files:
            # Git leaves alone the files that it does not know.
            if how == "restored" and not file.history.existed:
                continue
            if not file.history.exists and how in ("deleted", "changed"):
                continue
            _note_origin(file, origin)
            if how == "deleted":
                file.history.delete()
            else:
                file.history.touch(Reason.RESTORED if how == "restored" else Reason.COMMAND)

    def _follow(self, path: str, origin: Origin, *, existed: bool) -> _Followed[Origin]:
        if path not in self._files:
            self._files[path] = _Followed(FileHistory(path, existed=existed))
        file = self._files[path]
        _note_origin(file, origin)
        return file

    def _format(self) -> None:
        for path, file in self._files.items():
            if file.history.exists and language_of(path):
                file.history.formatter_ran = True

    def _move(self, path: str, target: str) -> None:
        if displaced := self._files.get(target):
            if displaced.history.exists:
                displaced.history.delete()
            self._displaced.append(displaced)
        self._files[target] = self._files.pop(path)

    def _within(self, place: str) -> list[_Followed[Origin]]:
        if place in self._files:
            return [self._files[place]]
        if place.count("*") == 1:
            return [file for path, file in self._files.items() if _matches(path, place)]
        folder = f"{place}/"
        return [file for path, file in self._files.items() if path.startswith(folder)]


def _matches(path: str, pattern: str) -> bool:
    """As in a shell, where `src/*.py` does not reach into `src/shop/`, though `src/*` takes that folder along."""
    depth = pattern.count("/") + 1
    return fnmatchcase("/".join(path.split("/")[:depth]), pattern)


def is_file_of_its_own(place: str, how: How) -> bool:
    """Whether a command's mention is enough to list it. `rm -r build` and `git checkout main` name no file."""
    if how == "restored" or not names_one_file(place):
        return False
    if how != "deleted":
        return True
    return "." in posixpath.basename(place).lstrip(".") and not is_temporary(place)


def _note_origin(file: _Followed[Origin], origin: Origin) -> None:
    if file.origins[-1:] != [origin]:
        file.origins.append(origin)


def _net_change(path: str, file: _Followed[Origin]) -> NetChange[Origin] | None:
    history = file.history
    # A probe that was written, tried and removed leaves nothing behind.
    if not history.exists and (file.filled_by_command or not history.existed):
        return None
    sections, reasons = history.outcome()
    old_path = history.first_path if history.existed else None
    new_path = path if history.exists else None
    # A file that is as it was first seen may have been changed or moved in between, and put back.
    if old_path == new_path and not sections and reasons <= {Reason.CHANGED_BETWEEN, Reason.MOVED}:
        return None
    if not file.edited and reasons != {Reason.MOVED}:
        reasons.add(Reason.ONLY_COMMANDS)
    return NetChange(old_path, new_path, sections, foremost(reasons), file.origins, history.formatter_ran)
