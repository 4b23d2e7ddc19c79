"""What a call does to the project's tests, whether by an edit, a patch or a shell command."""

from collections import Counter
from typing import Literal, NamedTuple
from zlib import crc32

from msgspec import Struct

from watchfloor.model.events import Edit, Event
from watchfloor.model.patterns import lazy_pattern
from watchfloor.rules.commands import shell
from watchfloor.rules.commands.shell import Part
from watchfloor.rules.notes.suite_marks import code_lines, gathers_assertions, is_suite_file, marks_in
from watchfloor.rules.session.paths import path_from, project_path

MAX_LINES = 60
"""Of one change or file, so many lines are remembered by their hashes."""
_MAX_CHANGES = 20
_GUTTED = 3
"""A rewrite often ends up an assertion or two short. One that loses so many has stopped checking something."""
_GROWN_LINES = 3
"""Code that grows by so much has been reworked, as when its checks move into a helper."""
_HANDLES_FILES = ("cd", "rm", "sed", "git", "cp", "mv", "cat", "echo")
_RUST_TEST_SIGNS = ("test]", "#[ignore", "assert_eq!")
_SED_SCRIPT = lazy_pattern(r"s([/|#])(?P<old>.{1,300}?)(?<!\\)\1(?P<new>.{0,300}?)\1g?|/(?P<deleted>[^/]{1,300})/d")


class Tally(Struct, frozen=True, array_like=True):
    """A file's tests, assertions and skips, or by how many of each a change leaves it richer."""

    tests: int = 0
    assertions: int = 0
    skips: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.tests + other.tests, self.assertions + other.assertions, self.skips + other.skips)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(self.tests - other.tests, self.assertions - other.assertions, self.skips - other.skips)


class Change(Struct, array_like=True):
    """What a call does to one file of tests."""

    how: Literal["edited", "written", "removed", "restored", "read"]
    path: str
    """From the project's folder. Empty if every file is restored."""
    tally: Tally = Tally()
    lost: list[int] = []
    """The hashes of the assertions that it takes out."""
    gained: list[int] = []
    """The hashes of those that it puts in."""
    step: int = 0
    """Which command of its line makes it."""
    despite_failure: bool = False
    """It is taken as made even if its line fails, as `rm test_cart.py && pytest` does when the tests fail."""


class _Sides(NamedTuple):
    old: str
    new: str


def tally_of(code: str) -> Tally:
    marks = marks_in(code)
    return Tally(len(marks.tests), len(marks.assertions), len(marks.skips))


def changes_by_edits(edits: tuple[Edit, ...], cwd: str) -> list[Change]:
    changes = []
    for edit in edits:
        path = project_path(edit.path, cwd)
        if is_suite_file(path) or _has_rust_tests(edit):
            changes.append(_change_by_edit(path, edit))
    return changes[:_MAX_CHANGES]


def changes_by_command(call: Event, cwd: str) -> list[Change]:
    changes = []
    start = project_path(call.cwd, cwd)
    parts = shell.parse(call.command) or []
    could_have_failed = False
    for step, part in enumerate(parts):
        # What fails is taken to be the first command that does more than handle files.
        could_have_failed = could_have_failed or part.name not in _HANDLES_FILES
        is_last = step == len(parts) - 1
        for change in _changes_by_part(part, path_from(start, part.folder, cwd), cwd):
            change.step = step
            change.despite_failure = change.how == "written" or not (could_have_failed or is_last)
            changes.append(change)
    return changes[:_MAX_CHANGES]


def _has_rust_tests(edit: Edit) -> bool:
    """Rust keeps most tests in the files that they test."""
    if not edit.path.endswith(".rs"):
        return False
    return any(sign in text for text in (edit.old, edit.new, edit.patch) for sign in _RUST_TEST_SIGNS)


def _change_by_edit(path: str, edit: Edit) -> Change:
    if edit.deleted:
        return Change("removed", path)
    if edit.patch:
        return _compare("written" if edit.added else "edited", path, _sides_of(edit.patch))
    if edit.old:
        return _compare("edited", path, _Sides(edit.old, edit.new))
    if edit.new:
        return _compare("written", path, _Sides("", edit.new))
    return Change("edited", path)


def _sides_of(patch: str) -> _Sides:
    lines = patch.split("\n")
    old = [line[1:] for line in lines if line.startswith((" ", "-"))]
    new = [line[1:] for line in lines if line.startswith((" ", "+"))]
    return _Sides("\n".join(old), "\n".join(new))


def _compare(how: Literal["edited", "written"], path: str, sides: _Sides) -> Change:
    old = marks_in(sides.old)
    new = marks_in(sides.new)
    tally = Tally(
        tests=len(new.tests) - len(old.tests),
        assertions=len(new.assertions) - len(old.assertions),
        skips=len(new.skips) - len(old.skips),
    )
    lost = _only_in(old.assertions, new.assertions)
    gained = _only_in(new.assertions, old.assertions)
    if tally.assertions < 0 and _is_rewrite(sides, -tally.assertions, len(gained)):
        return Change(how, path, Tally(skips=tally.skips), [], gained)
    return Change(how, path, tally, lost, gained)


def _is_rewrite(sides: _Sides, fewer: int, gained: int) -> bool:
    """Whether code that ends up with `fewer` assertions, `gained` of them new, may still check the same things."""
    old = code_lines(sides.old)
    new = code_lines(sides.new)
    if len(new) >= len(old) + _GROWN_LINES:
        return True
    if not gained:
        return False
    is_gutted = fewer >= max(_GUTTED, 2 * gained)
    return not is_gutted or any(map(gathers_assertions, set(new) - set(old)))


def _only_in(lines: list[str], others: list[str]) -> list[int]:
    surplus = list((Counter(lines) - Counter(others)).elements())
    return [crc32(line.encode(errors="replace")) for line in surplus[:MAX_LINES]]


def _changes_by_part(part: Part, folder: str, cwd: str) -> list[Change]:
    named = _test_files(part.words[1:], folder, cwd)
    match part.words:
        case ["git", "rm", *options] if "--cached" in options:
            return []
        case ["rm" | "unlink" | "trash", *_] | ["git", "rm", *_]:
            return [Change("removed", path) for path in named]
        case ["git", "checkout" | "restore", *_, "."] | ["git", "reset", "--hard", *_]:
            return [Change("restored", "")]
        case ["git", "checkout" | "restore", *_]:
            return [Change("restored", path) for path in named]
        case ["sed", *arguments] if any(word.startswith(("-i", "-Ei")) for word in arguments):
            return [_compare("edited", path, sides) for path in named for sides in _sed_edits(arguments)]
        case ["cp" | "mv", *_, target] | ["touch", target]:
            return [Change("written", path) for path in _test_files([target], folder, cwd)]
    # Whether it replaces the file or appends to it is not known, so it counts as a file whose tests are not known.
    targets = part.words[1:] if part.name == "tee" else part.writes
    return [Change("written", path) for path in _test_files(targets, folder, cwd)]


def _test_files(words: list[str], folder: str, cwd: str) -> list[str]:
    paths = (path_from(folder, word, cwd) for word in words if " " not in word)
    return [path for path in paths if is_suite_file(path)]


def _sed_edits(arguments: list[str]) -> list[_Sides]:
    """What `s/it(/it.skip(/` and `/assert total/d` do, with each pattern taken for the text that it matches."""
    edits = []
    for script in filter(None, map(_SED_SCRIPT.fullmatch, arguments)):
        old = (script["old"] or script["deleted"]).replace("\\", "").removeprefix("^")
        new = (script["new"] or "").replace("\\n", "\n").replace("&", old)
        # A part of a line, as in `s/assert x == 3/== 4/`, cannot be judged, but a deletion or a skip can.
        if script["deleted"] or marks_in(new).skips or new.lstrip().startswith(("#", "//")):
            edits.append(_Sides(old, new))
    return edits
