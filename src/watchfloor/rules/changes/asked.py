"""What is known of an edit from the timeline's own view of it, where a source has nothing more to tell."""

from msgspec.structs import replace

from watchfloor.model.events import Edit
from watchfloor.model.revisions import Replacement, Revision
from watchfloor.rules.changes.hunks import numbered_hunks, unnumbered_replacements


def revision_of(edit: Edit) -> Revision:
    """The edit, taken to have been made just as it was asked for."""
    revision = Revision(path=edit.path, added=edit.added, deleted=edit.deleted, moved_to=edit.moved_to)
    if edit.deleted:
        return replace(revision, before=edit.old or None)
    if edit.patch and edit.added:
        return replace(revision, after="".join(each.new for each in unnumbered_replacements(edit.patch)))
    if hunks := numbered_hunks(edit.patch):
        return replace(revision, hunks=hunks)
    if edit.patch or edit.moved_to:
        return replace(revision, replacements=unnumbered_replacements(edit.patch))
    if edit.old:
        return replace(revision, replacements=(Replacement(edit.old, edit.new),))
    return replace(revision, after=edit.new)
