"""Helpers for writing a source, as `from watchfloor import kit`. The names in `__all__` are public.

The built-in agents are made of the same parts. docs/plugins.md says what each is for.
"""

from watchfloor.model.cards import Basis
from watchfloor.model.clock import HOUR, MINUTE, from_millis, instant
from watchfloor.model.events import Status
from watchfloor.model.revisions import Hunk, HunkLine, Replacement, Revision
from watchfloor.model.values import count, dig, exit_code, mapping, mappings, recorded_dollars, string, string_or_none
from watchfloor.rules.changes.asked import revision_of
from watchfloor.rules.changes.hunks import numbered_hunks, sound
from watchfloor.sources.base import NO_RECORD
from watchfloor.sources.calls import first_question, patch_edits, subject, todo_list
from watchfloor.sources.io.files import stamp
from watchfloor.sources.io.lines import (
    json_object,
    lines,
    open_records,
    reread,
    small_file,
    take,
    unpacked_limit,
    wrong_line_ends,
)
from watchfloor.sources.io.sqlite import read_only_database
from watchfloor.sources.io.work_folders import is_local_folder
from watchfloor.sources.liveness import files_open_in
from watchfloor.system.paths import same_folder
from watchfloor.system.wsl import is_on_windows_drive

__all__ = [
    "HOUR",
    "MINUTE",
    "NO_RECORD",
    "Basis",
    "Hunk",
    "HunkLine",
    "Replacement",
    "Revision",
    "Status",
    "count",
    "dig",
    "exit_code",
    "files_open_in",
    "first_question",
    "from_millis",
    "instant",
    "is_local_folder",
    "is_on_windows_drive",
    "json_object",
    "lines",
    "mapping",
    "mappings",
    "numbered_hunks",
    "open_records",
    "patch_edits",
    "read_only_database",
    "recorded_dollars",
    "reread",
    "revision_of",
    "same_folder",
    "small_file",
    "sound",
    "stamp",
    "string",
    "string_or_none",
    "subject",
    "take",
    "todo_list",
    "unpacked_limit",
    "wrong_line_ends",
]
