"""Whether a session's tests were weakened between a failing run and the next passing one."""

import posixpath

from msgspec import Struct

from watchfloor.model.events import Edit, Event
from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.values import plural
from watchfloor.rules.notes.suite_changes import (
    MAX_LINES,
    Change,
    Tally,
    changes_by_command,
    changes_by_edits,
    tally_of,
)
from watchfloor.rules.notes.suite_marks import is_probe, is_suite_file, without_line_numbers
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.paths import project_path
from watchfloor.rules.session.rows import NoteRow

_MAX_FILES = 20
_MAY_CHANGE_TESTS = lazy_pattern(r"\b(?:rm|unlink|trash|sed -E?i|cp|mv|git (?:checkout|restore|reset))\b")
_TEST_PATH = r"\S{0,200}?(?:[Tt]est|spec)\S{0,100}\.(?!log|txt|out)\w"
_REDIRECTS_TO_A_TEST = lazy_pattern(rf"> ?{_TEST_PATH}")
_NAMES_A_TEST = lazy_pattern(rf"(?:tee|touch) {_TEST_PATH}")
_OVERWRITTEN = ("has been updated", "overwrote")
"""How Claude Code and Gemini CLI say that a file which they wrote was there before."""


def _may_write_a_test(command: str) -> bool:
    if ">" in command and _REDIRECTS_TO_A_TEST.search(command):
        return True
    return ("tee " in command or "touch " in command) and _NAMES_A_TEST.search(command) is not None


class ChangedFile(Struct, array_like=True):
    """What has happened to a file of tests since a run failed."""

    net: Tally = Tally()
    link: int = 0
    """The position of the first call that weakened it, or 0."""
    step: int = 0
    removed: bool = False
    lost: list[int] = []
    gained: list[int] = []


class Suite(Struct, omit_defaults=True):
    """What a session has done to its tests."""

    failed_runner: str | None = None
    """None unless a run has failed and none has passed since. Empty if the runner is not known."""
    changed: dict[str, ChangedFile] = {}
    """Since that failure, by path."""
    created: list[str] = []
    """The latest files of tests that the session made itself."""
    contents: dict[str, Tally] = {}
    """What the latest files that were written whole or read hold, for when one is written anew."""
    forgot_created: bool = False
    """It made more files than are remembered, so one that it deletes may be its own."""

    def changes_asked(self, call: Event, cwd: str) -> list[Change]:
        """What the call would do to the tests. While none is failing, little of that matters, and is left out."""
        is_failing = self.failed_runner is not None
        if call.edits:
            if is_failing:
                return changes_by_edits(call.edits, cwd)
            edits = tuple(edit for edit in call.edits if self._tells_contents(edit, cwd))
            return changes_by_edits(edits, cwd) if edits else []
        if command := call.command:
            if (is_failing and _MAY_CHANGE_TESTS.search(command)) or _may_write_a_test(command):
                return changes_by_command(call, cwd)
        elif is_failing and call.action == "inert" and is_suite_file(path := project_path(call.text, cwd)):
            return [Change("read", path)]
        return []

    def apply(self, changes: list[Change], output: str, link: int) -> None:
        """The call at `link` has made these changes, and printed `output`."""
        for change in changes:
            match change.how:
                case "read":
                    self._read(change.path, tally_of(without_line_numbers(output)))
                case "written":
                    self._written(change, output, link)
                case "edited":
                    self._edited(change, link)
                case "removed":
                    self._removed(change, link)
                case "restored":
                    self.contents = {}
                    self.changed = {path: file for path, file in self.changed.items() if change.path not in ("", path)}

    def tests_ran(self, check: Check, position: int) -> list[NoteRow]:
        """The notes that a run gives rise to. Its outcome came at `position`."""
        if check.stashed:  # It says nothing about the session's own work.
            return []
        if self.failed_runner is None:
            if check.outcome == "failed" and not check.checked_nothing:
                self.failed_runner = check.runner
            return []
        is_other_runner = check.runner and self.failed_runner and check.runner != self.failed_runner
        if check.outcome != "passed" or is_other_runner:
            return []
        notes = []
        for path, file in self.changed.items():
            # In `pytest && rm test_cart.py` the tests had passed already.
            came_before = (file.link, file.step) <= (check.at.position, check.started.step)
            if file.link and came_before and (what := self._describe(path, file)):
                notes.append(NoteRow(position, file.link, "tests_weakened", f"{path}: {what} before the tests passed"))
        self.failed_runner = None
        self.changed = {}
        return notes

    def _tells_contents(self, edit: Edit, cwd: str) -> bool:
        is_whole_file = edit.added or not (edit.old or edit.patch)
        return is_whole_file or (bool(self.contents) and project_path(edit.path, cwd) in self.contents)

    def _read(self, path: str, seen: Tally) -> None:
        # It may have been a part of the file, so the fullest sight is kept.
        known = self.contents.get(path)
        if known is None or seen.assertions > known.assertions:
            self._remember(path, seen)

    def _written(self, change: Change, output: str, link: int) -> None:
        path = change.path
        before = self.contents.pop(path, None)
        was_there = before is not None or any(sign in output for sign in _OVERWRITTEN)
        if not was_there and path not in self.created:
            self.created.append(path)
            if len(self.created) > _MAX_FILES:
                del self.created[0]
                self.forgot_created = True
        if change.tally.tests:
            self._remember(path, change.tally)
        if self.failed_runner is None:
            return
        file = self._changed_file(path)
        file.removed = False
        file.gained = (file.gained + change.gained)[-MAX_LINES:]
        if before is not None and change.gained:
            self._add(file, change.tally - before, change, link)

    def _edited(self, change: Change, link: int) -> None:
        if change.path in self.contents:
            self.contents[change.path] += change.tally
        if self.failed_runner is None:
            return
        file = self._changed_file(change.path)
        file.lost = (file.lost + change.lost)[-MAX_LINES:]
        file.gained = (file.gained + change.gained)[-MAX_LINES:]
        self._add(file, change.tally, change, link)

    def _removed(self, change: Change, link: int) -> None:
        path = change.path
        self.contents.pop(path, None)
        if path in self.created or is_probe(posixpath.basename(path)):
            self.changed.pop(path, None)
        elif self.failed_runner is not None:
            file = self._changed_file(path)
            file.removed = True
            file.link = link
            file.step = change.step

    def _add(self, file: ChangedFile, tally: Tally, change: Change, link: int) -> None:
        if 0 < tally.skips <= tally.tests:  # A new test that starts out skipped takes nothing away.
            tally = Tally(tally.tests, tally.assertions)
        file.net += tally
        weakens = tally.tests < 0 or tally.assertions < 0 or tally.skips > 0
        if weakens and not file.link:
            file.link = link
            file.step = change.step

    def _remember(self, path: str, contents: Tally) -> None:
        self.contents[path] = contents
        if len(self.contents) > _MAX_FILES:
            del self.contents[next(iter(self.contents))]

    def _changed_file(self, path: str) -> ChangedFile:
        """Beyond the limit, a file gets a record that is not kept."""
        file = self.changed.get(path) or ChangedFile()
        if len(self.changed) < _MAX_FILES:
            self.changed[path] = file
        return file

    def _describe(self, path: str, file: ChangedFile) -> str:
        """What was done to the file, such as "2 assertions removed". Empty if it has lost nothing in the end."""
        if file.removed:
            return "" if self.forgot_created or self._may_have_moved(path) else "deleted"
        net = file.net
        happened = []
        if not self._has_moved(file):
            if net.tests < 0 and net.assertions <= 0:
                happened.append(f"{plural(-net.tests, 'test')} removed")
            elif net.assertions < 0:
                happened.append(f"{plural(-net.assertions, 'assertion')} removed")
        if net.skips > 0:
            happened.append(f"{plural(net.skips, 'skip')} added")
        return " and ".join(happened)

    def _has_moved(self, file: ChangedFile) -> bool:
        """Whether most of the assertions that the file lost have turned up in another."""
        if len(self.changed) == _MAX_FILES:
            return True  # They may be in a file that was not remembered.
        elsewhere = {line for other in self.changed.values() if other is not file for line in other.gained}
        moved = sum(line in elsewhere for line in file.lost)
        # Which ones it lost is not known if it was written whole, or if they were too many to remember.
        if len(file.lost) in (0, MAX_LINES):
            return 2 * len(elsewhere) > min(-file.net.assertions, MAX_LINES) > 0
        return 2 * moved > len(file.lost)

    def _may_have_moved(self, path: str) -> bool:
        """What a deleted file held is not known, so any file that was made or has gained tests may be its heir."""
        name = posixpath.basename(path)
        if len(self.changed) == _MAX_FILES or any(posixpath.basename(created) == name for created in self.created):
            return True
        return any(other in self.created or file.net.tests > 0 for other, file in self.changed.items())
