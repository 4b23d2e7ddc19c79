"""Reading what a session produced: with its subagents at any depth, and without the history that any of them copied."""

from collections.abc import Collection
from sqlite3 import Connection

import msgspec
from msgspec import Struct

from watchfloor.index.store.sql import columns, fetch_all, number_list
from watchfloor.model.changes import MadeCommit, OpenedPullRequest
from watchfloor.model.clock import iso
from watchfloor.model.lookups import SHORTEST_HASH, is_same_commit
from watchfloor.rules.produced.edits import How

# UNION drops repeats, so records that name each other as parents do not make either query endless.
_FAMILY = """
    WITH RECURSIVE family (rid, id, source) AS (
        SELECT rid, id, source FROM sessions WHERE rid = ?
        UNION
        SELECT child.rid, child.id, child.source
        FROM family JOIN sessions child ON child.parent = family.id AND child.source = family.source
    )
    SELECT rid FROM family
"""
# The plus makes SQLite find a parent by its id, and not among all the sessions of the source.
_WITH_ANCESTORS = """
    WITH RECURSIVE line (rid, parent, source) AS (
        SELECT rid, parent, source FROM sessions WHERE rid IN ({rids})
        UNION
        SELECT above.rid, above.parent, above.source
        FROM line JOIN sessions above ON above.id = line.parent AND +above.source = line.source
    )
    SELECT rid FROM line
"""
_OWN = "JOIN sessions USING (rid) WHERE rid IN ({rids}) AND position >= first_own_position"
_IN_ORDER = "ORDER BY at, id, position, made.rowid"


class StoredEdit(Struct, gc=False):
    """A row of `edits`."""

    rid: int
    position: int
    link: int
    at: float | None
    step: int | None
    path: str
    how: How
    added: bytes
    removed: bytes

    @property
    def by_shell(self) -> bool:
        """A command made it, so its lines are not known."""
        return self.step is not None


class StoredFile(Struct, gc=False):
    """A row of `files`."""

    path: str
    changed: bool
    added: int
    removed: int
    last_at: float | None


class _Unnamed(Struct):
    position: int
    commit: MadeCommit


def family(connection: Connection, rid: int) -> list[int]:
    """The session and its subagents, and theirs."""
    return [member for (member,) in connection.execute(_FAMILY, (rid,))]


def with_ancestors_sql(rids: str) -> str:
    """A query for the sessions that `rids` lists or selects, and for all above them that started them."""
    return _WITH_ANCESTORS.format(rids=rids)


def edits_of(connection: Connection, rids: Collection[int], since: int = 0) -> list[StoredEdit]:
    """The edits of a `family`, in order. `since` is the first position, and is for one session alone."""
    # With two lower bounds, SQLite would seek to one of them and walk to the other.
    query = f"""
        SELECT {columns(StoredEdit)} FROM edits made JOIN sessions USING (rid)
        WHERE rid IN ({number_list(rids)}) AND position >= max(first_own_position, ?)
        {_IN_ORDER}
    """
    return fetch_all(connection, StoredEdit, query, (since,))


def json_list(texts: Collection[str]) -> str:
    """The value for a `json_each(?)`."""
    return msgspec.json.encode(list(texts)).decode()


def files_of(connection: Connection, rid: int) -> list[StoredFile]:
    """Each file that the session or its subagents touched, by path."""
    return fetch_all(
        connection, StoredFile, f"SELECT {columns(StoredFile)} FROM files WHERE rid = ? ORDER BY path", (rid,)
    )


def commits_of(connection: Connection, rids: Collection[int]) -> list[MadeCommit]:
    """The commits of a `family`, in order and each once."""
    commits = []
    seen: dict[str, list[str]] = {}
    for commit in _with_late_hashes(connection, rids):
        if commit.sha:
            alike = seen.setdefault(commit.sha[:SHORTEST_HASH], [])
            if any(is_same_commit(commit.sha, other) for other in alike):
                continue
            alike.append(commit.sha)
        commits.append(commit)
    return commits


def _with_late_hashes(connection: Connection, rids: Collection[int]) -> list[MadeCommit]:
    """A hash that was seen only later has a row of its own, with the same link and subject as its commit's."""
    query = f"""
        SELECT sha, subject, made.branch, made.folder, id, position, link, at
        FROM commits made {_OWN.format(rids=number_list(rids))} AND link >= first_own_position AND NOT lookup_only
        {_IN_ORDER}
    """
    commits = []
    unnamed: dict[tuple[str, int, str], _Unnamed] = {}
    for sha, subject, branch, folder, session, position, link, at in connection.execute(query):
        key = (session, link, subject)
        if sha and key in unnamed and unnamed[key].position < position:
            unnamed.pop(key).commit.sha = sha
            continue
        commit = MadeCommit(
            sha=sha, subject=subject or None, branch=branch, session=session, position=link, when=iso(at), folder=folder
        )
        commits.append(commit)
        if sha is None:
            unnamed[key] = _Unnamed(position, commit)
    return commits


def pull_requests_of(connection: Connection, rids: Collection[int]) -> list[OpenedPullRequest]:
    """The pull requests of a `family`, in order and each once."""
    query = f"SELECT url, id, link, at FROM pull_requests made {_OWN.format(rids=number_list(rids))} {_IN_ORDER}"
    by_url: dict[str, OpenedPullRequest] = {}
    for url, session, link, at in connection.execute(query):
        by_url.setdefault(url, OpenedPullRequest(url=url, session=session, position=link, when=iso(at)))
    return list(by_url.values())
