"""One file through a session: what is known of its lines after each edit, and what casts doubt on that."""

from collections.abc import Sequence

from watchfloor.model.revisions import Hunk, Replacement, Revision
from watchfloor.rules.changes import indents, line_endings, whole
from watchfloor.rules.changes.hunks import as_replacements, split_lines
from watchfloor.rules.changes.partial import PartialFile
from watchfloor.rules.changes.patches import Section
from watchfloor.rules.changes.reasons import Reason
from watchfloor.rules.changes.whole import Excerpt, WholeFile

Stretch = WholeFile | PartialFile | Excerpt
"""Edits that could be followed from one to the next."""

_SEARCHED_STRETCHES = 20


class FileHistory:
    """It follows the file through renames. `path` is where the file was first seen."""

    def __init__(self, path: str, *, existed: bool) -> None:
        self.first_path = path
        self.existed = existed
        self.exists = existed
        self.formatter_ran = False
        """One has run since the whole file was last seen."""
        self._stretches: list[Stretch] = [] if existed else [WholeFile("", "")]
        self._reasons: set[Reason] = set()
        self._unconfirmed: set[Reason] = set()
        """What commands may have done since the whole file was last seen."""
        self._before_deletion = (self._stretches, self._reasons)

    def doubt(self, reason: Reason) -> None:
        self._reasons.add(reason)

    def touch(self, reason: Reason) -> None:
        """A command may have changed the file. The next sight of all of it will tell."""
        if not self.exists:
            # Agents move a file away to see a test fail, and then put it back.
            self._stretches, self._reasons = self._before_deletion
        self.exists = True
        if self._known_from_the_start():
            self._unconfirmed.add(reason)
        else:
            self.doubt(reason)

    def delete(self) -> None:
        self.exists = False
        self._before_deletion = (self._stretches, set(self._reasons))
        if not self._known_from_the_start():
            self.doubt(Reason.DELETED_UNSEEN)
        self._overwrite("")

    def revise(self, revision: Revision) -> None:
        """Take the next edit."""
        revision = self._in_own_line_endings(revision)
        if revision.before is not None:
            self._see(revision.before)
            revision = self._in_own_line_endings(revision)
        if revision.deleted:
            self.delete()
            return
        self.exists = True
        if revision.after is not None:
            self._write(revision, revision.after)
        elif revision.hunks:
            self._patch(revision)
        else:
            for replacement in revision.replacements:
                self._replace(replacement)

    def outcome(self) -> tuple[list[Section], set[Reason]]:
        """The net changes, and all reasons to doubt them."""
        sections = [section for stretch in self._stretches if (section := stretch.section()).hunks]
        reasons = self._reasons | self._unconfirmed
        texts = (line.text for section in sections for hunk in section.hunks for line in hunk.lines)
        if any(isinstance(text, indents.Guessed) for text in texts):
            reasons.add(Reason.INDENTATION)
        return sections, reasons

    def _last(self) -> Stretch | None:
        return self._stretches[-1] if self._stretches else None

    def _known_from_the_start(self) -> WholeFile | None:
        first = self._stretches[0] if self._stretches else None
        return first if isinstance(first, WholeFile) else None

    def _in_own_line_endings(self, revision: Revision) -> Revision:
        last = self._last()
        if isinstance(last, WholeFile) and line_endings.uses_crlf(last.now):
            return line_endings.in_crlf(revision)
        return revision

    # The whole file

    def _see(self, text: str) -> None:
        """A record holds the whole file as it is now."""
        last = self._last()
        if start := self._known_from_the_start():
            as_expected = last is start and start.now == text
            as_it_began = bool(self._unconfirmed & {Reason.RESTORED, Reason.REWOUND}) and start.first == text
            self._overwrite(text)
            if not (as_expected or as_it_began):
                self.doubt(Reason.CHANGED_BETWEEN)
        elif isinstance(last, WholeFile):
            if last.now != text:
                self.doubt(Reason.CHANGED_BETWEEN)
            last.now = text
        elif isinstance(last, PartialFile) and (first := last.first_lines_given(text)) is not None:
            if any(isinstance(line, indents.Guessed) for line in first):
                self.doubt(Reason.INDENTATION)
            self._stretches[-1] = WholeFile("".join(first), text)
        else:
            if isinstance(last, PartialFile):
                self.doubt(Reason.SHIFTED)
            self._stretches.append(WholeFile(text, text))

    def _overwrite(self, text: str) -> None:
        """The file is now this text. If it was known whole at the start, nothing that came between matters."""
        start = self._known_from_the_start()
        self._stretches = [WholeFile(start.first if start else "", text)]
        self._unconfirmed.clear()
        self.formatter_ran = False
        if Reason.SHIFTED in self._reasons:
            self._reasons.remove(Reason.SHIFTED)
            self.doubt(Reason.CHANGED_BETWEEN)

    def _write(self, revision: Revision, after: str) -> None:
        last = self._last()
        if revision.hunks and revision.before is None:
            # The hunks tell what a file held, where it was too long to be recorded whole.
            self._patch(revision)
            last = self._last()
            if not isinstance(last, WholeFile):
                self._see(after)
                return
        if self._known_from_the_start():
            self._overwrite(after)
        elif isinstance(last, WholeFile):
            last.now = after
        else:
            self.doubt(Reason.OVERWRITTEN)
            self._overwrite(after)

    # Parts of the file

    def _patch(self, revision: Revision) -> None:
        hunks = self._true_hunks(revision)
        last = self._last()
        if isinstance(last, WholeFile) and self._patch_whole(last, revision, hunks):
            return
        if indents.hides_a_change(revision):
            self.doubt(Reason.INDENTATION)
        if isinstance(last, PartialFile) and last.apply(hunks):
            return
        if isinstance(last, WholeFile | PartialFile):
            self.doubt(Reason.SHIFTED)
        fresh = PartialFile(self.first_path)
        fresh.apply(hunks)
        self._stretches.append(fresh)

    def _patch_whole(self, file: WholeFile, revision: Revision, hunks: Sequence[Hunk]) -> bool:
        # An edit's own text has its tabs, so it comes first. But a tool may do more than it was asked: Claude Code
        # removes a line's ending together with its last words.
        by_text = whole.replaced(file.now, revision.replacements) if revision.replacements else None
        if by_text is not None and whole.is_result_of(by_text, hunks, file.now):
            file.now = by_text
            return True
        by_number = whole.patched(file.now, hunks, self.first_path)
        if by_number is not None:
            file.now = by_number
            if indents.needs_a_guess(hunks, indents.Style.of(self.first_path, split_lines(by_number))):
                self.doubt(Reason.INDENTATION)
            return True
        # The lines have moved, and may still be found.
        if not revision.replacements:
            by_text = whole.replaced(file.now, as_replacements(hunks))
        if by_text is None:
            return False
        self.doubt(Reason.SHIFTED)
        file.now = by_text
        return True

    def _true_hunks(self, revision: Revision) -> Sequence[Hunk]:
        if revision.indentation == "tabs_as_spaces":
            return indents.with_tabs(revision)
        if revision.indentation == "true":
            return revision.hunks
        margin = indents.lost_margin(revision, self._known_lines())
        if margin is None:
            self.doubt(Reason.INDENTATION)
        return indents.with_margin(revision.hunks, margin or "")

    def _known_lines(self) -> Sequence[str | None]:
        match self._last():
            case WholeFile(now=now):
                return split_lines(now)
            case PartialFile() as partial:
                return partial.known_lines()
        return []

    def _replace(self, replacement: Replacement) -> None:
        """Take an edit that has no line numbers."""
        last = self._last()
        if isinstance(last, PartialFile) and last.replace(replacement):
            return
        # An excerpt does not disturb the text of the stretches before it, though it does their numbers.
        for stretch in reversed(self._stretches[-_SEARCHED_STRETCHES:]):
            if isinstance(stretch, PartialFile):
                break
            if (text := whole.replaced(stretch.now, [replacement])) is not None:
                stretch.now = text
                return
            if isinstance(stretch, WholeFile):
                break
        self.doubt(Reason.UNPLACED)
        self._stretches.append(Excerpt(replacement.old, replacement.new))
