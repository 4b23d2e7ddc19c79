"""Agents read a file with Windows' line endings as if it had none, and put them back when they save an edit."""

from msgspec.structs import replace

from watchfloor.model.revisions import Hunk, HunkLine, Replacement, Revision


def uses_crlf(text: str) -> bool:
    """Whether the text has lines, and each of them ends as on Windows."""
    return "\r" in text and text.count("\r\n") == text.count("\n")


def in_crlf(revision: Revision) -> Revision:
    """The revision as it affects a file that `uses_crlf`. What is written whole is saved as it is given."""
    revision = replace(revision, before=revision.before and _in_crlf(revision.before))
    if not revision.replacements:
        return revision
    hunks = [Hunk(hunk.start, [HunkLine(mark, _in_crlf(text)) for mark, text in hunk.lines]) for hunk in revision.hunks]
    replacements = [
        Replacement(_in_crlf(each.old), _in_crlf(each.new), each.everywhere) for each in revision.replacements
    ]
    after = revision.after and _in_crlf(revision.after)
    return replace(revision, after=after, hunks=tuple(hunks), replacements=tuple(replacements))


def _in_crlf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n")
