"""A session's changes in words, as the command and the exports give them."""

from watchfloor.model.changes import ChangedFile, Changes, MadeCommit
from watchfloor.model.values import plural
from watchfloor.render.figures import dotted


def totals_in_words(changes: Changes) -> str:
    """For example `3 files changed, +40 -12`."""
    return f"{plural(len(changes.files), 'file')} changed, +{changes.added:,} -{changes.removed:,}"


def name_in_words(file: ChangedFile) -> str:
    """Its path, after the one that it had before if it was renamed."""
    return f"{file.old_path} → {file.path}" if file.old_path else file.path


def check_in_words(file: ChangedFile) -> str:
    """What ran after its last edit. Empty for a file that calls for no check."""
    if file.check:
        return f"{file.check.kind} passed"
    if file.check_unknown:
        return "check unknown"
    return "no check passed" if file.needs_check else ""


def has_counts(file: ChangedFile) -> bool:
    """`+0 -0` on a file that only `sed -i` touched would read as no change."""
    return file.exact or bool(file.added or file.removed)


def file_in_words(file: ChangedFile) -> str:
    """For example `modified · +3 -1 · tests passed after its last edit`."""
    check = check_in_words(file)
    return dotted(
        file.status,
        f"+{file.added:,} -{file.removed:,}" if has_counts(file) else None,
        check and f"{check} after its last edit",
        "a formatter ran later" if file.formatter_ran else None,
        file.reason and f"Not exact. {file.reason}",
    )


def commit_in_words(commit: MadeCommit) -> str:
    """For example `4f2a9c1 · main · Fix the cart`."""
    return dotted(commit.sha or "no hash shown", commit.folder, commit.branch, commit.subject)
