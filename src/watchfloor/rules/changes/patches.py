"""Writing a diff in the form that `git apply` takes."""

from msgspec import Struct

from watchfloor.model.patterns import lazy_pattern
from watchfloor.model.revisions import Hunk, HunkLine

UNPLACED = "place not recorded"
"""Follows the header of a hunk whose line numbers mean nothing. Git then finds the place by the hunk's text."""
UNPLACED_START = 1
"""Git would hold a hunk that starts at the very top to that place."""

_CONTEXT_LINES = 3
_MODE = "100644"
"""The records do not say whether a file is executable."""
_NEEDS_ESCAPE = lazy_pattern(r'["\\\x00-\x1f\x7f]')


class Section(Struct):
    """Hunks that apply together. A file has several sections if its line numbers could not be followed throughout."""

    hunks: list[Hunk]
    placed: bool = True

    def count(self, mark: str) -> int:
        return sum(line.mark == mark for hunk in self.hunks for line in hunk.lines)


def group(lines: list[HunkLine], start: int) -> list[Hunk]:
    """The changes among consecutive lines, each with the context around it. `start` lines stand above them."""
    spans: list[range] = []
    for index, line in enumerate(lines):
        if line.mark == " ":
            continue
        first = max(0, index - _CONTEXT_LINES)
        if spans and first <= spans[-1].stop:
            first = spans.pop().start
        spans.append(range(first, index + 1 + _CONTEXT_LINES))

    hunks = []
    done = 0
    for span in spans:
        start += span.start - done
        hunk = Hunk(start, lines[span.start : span.stop])
        hunks.append(hunk)
        start += len(hunk.old())
        done = span.stop
    return hunks


def write(old_path: str | None, new_path: str | None, sections: list[Section]) -> str:
    """The patch of one file. `old_path` is None if it was added, and `new_path` if it was deleted."""
    first, *later = sections or [Section([])]
    if old_path == new_path and not first.hunks:
        return ""
    parts = [_section(old_path, new_path, first)]
    parts += [_section(new_path, new_path, section) for section in later]
    return "".join(parts)


def _section(old_path: str | None, new_path: str | None, section: Section) -> str:
    old_name = _name("a/", old_path or new_path or "")
    new_name = _name("b/", new_path or old_path or "")
    lines = [f"diff --git {old_name} {new_name}\n"]
    if old_path is None:
        lines.append(f"new file mode {_MODE}\n")
        old_name = "/dev/null"
    elif new_path is None:
        lines.append(f"deleted file mode {_MODE}\n")
        new_name = "/dev/null"
    elif old_path != new_path:
        lines += [f"rename from {_name('', old_path)}\n", f"rename to {_name('', new_path)}\n"]
    if section.hunks:
        lines += [_file_line("---", old_name), _file_line("+++", new_name)]

    remark = "" if section.placed else f" {UNPLACED}"
    growth = 0
    for hunk in section.hunks:
        old_count = len(hunk.old())
        new_count = len(hunk.new())
        lines.append(f"@@ -{_range(hunk.start, old_count)} +{_range(hunk.start + growth, new_count)} @@{remark}\n")
        lines += map(_line, hunk.lines)
        growth += new_count - old_count
    return "".join(lines)


def _name(prefix: str, path: str) -> str:
    """Quoted as git does it, so that a line break in a file's name cannot start a line of the patch."""
    name = prefix + path.lstrip("/")
    if not _NEEDS_ESCAPE.search(name):
        return name
    escaped = _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found.group()):03o}", name)
    return f'"{escaped}"'


def _file_line(mark: str, name: str) -> str:
    # The tab tells where a name with spaces ends.
    ending = "\t\n" if " " in name else "\n"
    return f"{mark} {name}{ending}"


def _range(start: int, count: int) -> str:
    first = start + 1 if count else start
    return f"{first},{count}"


def _line(line: HunkLine) -> str:
    if line.text.endswith("\n"):
        return line.mark + line.text
    return f"{line.mark}{line.text}\n\\ No newline at end of file\n"
