"""Keeping up to date what each session has produced together with its subagents: the table `files`, and its totals."""

from sqlite3 import Connection

import msgspec
from msgspec import Struct

from watchfloor.index.store import produced
from watchfloor.index.store.blobs import encode
from watchfloor.index.store.produced import StoredEdit
from watchfloor.index.store.sql import exists, fetch_value, number_list
from watchfloor.index.write.inserts import BulkInsert
from watchfloor.rules.produced.net import NetFile, apply_edits, lies_within
from watchfloor.rules.session.rows import Rows

TABLES = ("edits", "commits", "pull_requests")

_FILES = BulkInsert("files", rid="?1", path="?", name="?", changed="?", added="?", removed="?", last_at="?", net="?")
_WITH_PATHS = "WHERE rid = ? AND path IN (SELECT value FROM json_each(?))"
_decode_file = msgspec.msgpack.Decoder(NetFile).decode


class Outdated(Struct):
    """What has to be worked out again for one session."""

    new_edits_from: int | None = None
    """The position of the first edit that has not been counted yet."""
    all_edits: bool = False
    git: bool = False
    """Its commits and pull requests."""

    def note(self, rows: Rows) -> None:
        """These rows were added."""
        if rows.edits:
            self.new_edits_from = rows.edits[0].position
        self.git |= bool(rows.commits or rows.pull_requests)


class _Totals(Struct):
    files: int
    added: int
    removed: int


def everything() -> Outdated:
    return Outdated(all_edits=True, git=True)


def take_back(connection: Connection, rid: int, after: int) -> bool:
    """Delete a session's rows past a position, and say whether there were any."""
    deleted = 0
    for table in TABLES:
        deleted += connection.execute(f"DELETE FROM {table} WHERE rid = ? AND position > ?", (rid, after)).rowcount
    return deleted > 0


def has_subagents(connection: Connection, source: int, id: str) -> bool:
    return exists(connection, "SELECT 1 FROM sessions WHERE parent = ? AND source = ?", (id, source))


def recount(connection: Connection, outdated: dict[int, Outdated]) -> None:
    """Work out again what is outdated in these sessions, and in all above them that started them."""
    causes: dict[int, dict[int, Outdated]] = {}
    for rid, what in outdated.items():
        if what != Outdated():
            for (each,) in connection.execute(produced.with_ancestors_sql("?"), (rid,)).fetchall():
                causes.setdefault(each, {})[rid] = what
    for rid, changed in causes.items():
        family = produced.family(connection, rid)
        _recount_files(connection, rid, family, changed)
        if any(what.git for what in changed.values()):
            _recount_git(connection, rid, family)
    if causes:
        connection.execute(f"UPDATE sessions SET version = random() WHERE rid IN ({number_list(causes)})")


def _recount_files(connection: Connection, rid: int, family: list[int], changed: dict[int, Outdated]) -> None:
    """`changed` are those of the family in which something is outdated."""
    edits = _edits_to_append(connection, rid, family, changed)
    if edits is None:
        connection.execute("DELETE FROM files WHERE rid = ?", (rid,))
        query = """
            UPDATE summaries SET files_changed = 0, lines_added = 0, lines_removed = 0, last_edit_at = 0 WHERE rid = ?
        """
        connection.execute(query, (rid,))
        edits = produced.edits_of(connection, family)
    if edits:
        _append(connection, rid, edits)


def _edits_to_append(
    connection: Connection, rid: int, family: list[int], changed: dict[int, Outdated]
) -> list[StoredEdit] | None:
    """The new edits, if they follow all that have been counted. None if the counting has to start again."""
    if any(what.all_edits for what in changed.values()):
        return None
    edits: list[StoredEdit] = []
    for member, what in changed.items():
        if what.new_edits_from is None:
            continue
        if edits:
            return None  # Two sessions have new edits, which may come by turns.
        edits = produced.edits_of(connection, [member], since=what.new_edits_from)
    if not edits:
        return edits
    counted_until = fetch_value(connection, "SELECT last_edit_at FROM summaries WHERE rid = ?", (rid,))
    first_at = edits[0].at or 0
    # Edits of one time are in the order of their sessions' ids, and only then of their positions.
    if first_at > counted_until or (first_at == counted_until and len(family) == 1):
        return edits
    return None


def _append(connection: Connection, rid: int, edits: list[StoredEdit]) -> None:
    values = (rid, produced.json_list(_paths_concerned(connection, rid, edits)))
    stored = connection.execute(f"SELECT path, net FROM files {_WITH_PATHS}", values)
    files = {path: _decode_file(net) for path, net in stored}
    before = _totals(files)
    apply_edits(files, edits)
    after = _totals(files)

    rows = []
    for path, file in files.items():
        _, _, name = path.rpartition("/")
        rows.append((path, name, file.is_changed(), file.added.total, file.removed.total, file.last_at, encode(file)))
    connection.execute(f"DELETE FROM files {_WITH_PATHS}", values)
    _FILES.run(connection, rows, shared=rid)
    query = """
        UPDATE summaries
        SET files_changed = files_changed + ?, lines_added = lines_added + ?, lines_removed = lines_removed + ?,
            last_edit_at = ?
        WHERE rid = ?
    """
    differences = (after.files - before.files, after.added - before.added, after.removed - before.removed)
    connection.execute(query, (*differences, edits[-1].at or 0, rid))


def _paths_concerned(connection: Connection, rid: int, edits: list[StoredEdit]) -> set[str]:
    """Those that the edits name, and the known files in each folder that they remove."""
    paths = {edit.path for edit in edits}
    if places := {edit.path for edit in edits if edit.by_shell and edit.how == "deleted"}:
        for (path,) in connection.execute("SELECT path FROM files WHERE rid = ?", (rid,)):
            if any(lies_within(path, place) for place in places):
                paths.add(path)
    return paths


def _totals(files: dict[str, NetFile]) -> _Totals:
    return _Totals(
        files=sum(file.is_changed() for file in files.values()),
        added=sum(file.added.total for file in files.values()),
        removed=sum(file.removed.total for file in files.values()),
    )


def _recount_git(connection: Connection, rid: int, family: list[int]) -> None:
    commits = produced.commits_of(connection, family)
    urls = [each.url for each in produced.pull_requests_of(connection, family)]
    query = "UPDATE summaries SET commits = ?, pull_requests = ? WHERE rid = ?"
    connection.execute(query, (len(commits), produced.json_list(urls), rid))
