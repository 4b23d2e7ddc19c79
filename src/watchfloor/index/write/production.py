"""Keeping up to date what each session has produced together with its subagents: the table `files`, and its totals."""

from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.store import produced
from watchfloor.index.store.sql import exists, number_list
from watchfloor.index.write.inserts import BulkInsert
from watchfloor.rules.produced.net import net_files
from watchfloor.rules.session.rows import Rows

TABLES = ("edits", "commits", "pull_requests")

_FILES = BulkInsert("files", rid="?1", path="?", name="?", changed="?", added="?", removed="?", last_at="?")


class Outdated(Struct):
    """What has to be worked out again for one session."""

    paths: set[str] = set()
    all_paths: bool = False
    git: bool = False
    """Its commits and pull requests."""

    def note(self, rows: Rows) -> None:
        """These rows were added."""
        self.paths.update([edit.path for edit in rows.edits])
        # `rm -r` may concern any file.
        self.all_paths |= any(edit.how == "deleted" and edit.step is not None for edit in rows.edits)
        self.git |= bool(rows.commits or rows.pull_requests)

    def join(self, other: "Outdated") -> None:
        self.paths |= other.paths
        self.all_paths |= other.all_paths
        self.git |= other.git


def everything() -> Outdated:
    return Outdated(all_paths=True, git=True)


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
    concerned: dict[int, Outdated] = {}
    for rid, what in outdated.items():
        if what.paths or what.all_paths or what.git:
            for (each,) in connection.execute(produced.with_ancestors_sql("?"), (rid,)).fetchall():
                concerned.setdefault(each, Outdated()).join(what)
    for rid, what in concerned.items():
        family = produced.family(connection, rid)
        if what.paths or what.all_paths:
            _recount_files(connection, rid, family, None if what.all_paths else what.paths)
        if what.git:
            _recount_git(connection, rid, family)
    if concerned:
        connection.execute(f"UPDATE sessions SET version = random() WHERE rid IN ({number_list(concerned)})")


def _recount_files(connection: Connection, rid: int, family: list[int], paths: set[str] | None) -> None:
    files = net_files(produced.edits_of(connection, family, paths))
    if paths is None:
        connection.execute("DELETE FROM files WHERE rid = ?", (rid,))
    else:
        files = {path: file for path, file in files.items() if path in paths}
        query = "DELETE FROM files WHERE rid = ? AND path IN (SELECT value FROM json_each(?))"
        connection.execute(query, (rid, produced.json_list(paths)))

    rows = []
    for path, file in files.items():
        _, _, name = path.rpartition("/")
        rows.append((path, name, file.is_changed(), file.added.total(), file.removed.total(), file.last_at))
    _FILES.run(connection, rows, shared=rid)
    query = """
        UPDATE summaries
        SET (files_changed, lines_added, lines_removed) = (
            SELECT total(changed), total(added), total(removed) FROM files WHERE rid = ?1
        )
        WHERE rid = ?1
    """
    connection.execute(query, (rid,))


def _recount_git(connection: Connection, rid: int, family: list[int]) -> None:
    commits = produced.commits_of(connection, family)
    urls = [each.url for each in produced.pull_requests_of(connection, family)]
    query = "UPDATE summaries SET commits = ?, pull_requests = ? WHERE rid = ?"
    connection.execute(query, (len(commits), produced.json_list(urls), rid))
