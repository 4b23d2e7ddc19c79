"""Which check passed after a file's last edit."""

from collections.abc import Mapping, Sequence
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.query.changes.composing import Origin
from watchfloor.index.query.changes.family import Member
from watchfloor.index.store.needs import decode_run
from watchfloor.index.store.sql import number_list
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.paths import project_path


class Pass(Struct):
    """A check that passed, and the timeline row that shows it."""

    rid: int
    link: int
    at: float
    """When it started."""
    check: Check
    cwd: str

    def follows(self, edit: Origin) -> bool:
        if self.at != (edit.at or 0) or self.rid != edit.rid:
            return self.at > (edit.at or 0)
        # In `sed -i s/a/b/ cart.py && pytest`, one row has both.
        return self.link > edit.link or (self.link == edit.link and edit.step == 0)


def passes_of(connection: Connection, members: Mapping[int, Member]) -> list[Pass]:
    """The family's own, newest first. One that ran while the work was stashed says nothing of that work."""
    query = f"""
        SELECT rid, link, at, run FROM passes JOIN sessions USING (rid)
        WHERE rid IN ({number_list(members)}) AND position >= first_own_position
        ORDER BY at DESC, position DESC
    """
    rows = connection.execute(query)
    passes = [Pass(rid, link, at, decode_run(run), members[rid].cwd) for rid, link, at, run in rows]
    return [each for each in passes if not each.check.stashed]


def covering(path: str, last_edit: Origin, passes: Sequence[Pass]) -> Pass | None:
    """The newest of the passes that came after the edit and read such a file. Tests come before other kinds."""
    other_kind = None
    for each in passes:
        if not each.follows(last_edit):
            break
        if not each.check.reads(project_path(path, each.cwd)):
            continue
        if each.check.kind == "tests":
            return each
        other_kind = other_kind or each
    return other_kind
