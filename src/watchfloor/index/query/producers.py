"""Which sessions produced a file, a commit or a pull request."""

from sqlite3 import Connection
from typing import NamedTuple

from watchfloor.index.store.produced import with_ancestors_sql
from watchfloor.index.store.sql import number_list
from watchfloor.model.lookups import (
    SHORTEST_HASH,
    Kind,
    is_same_commit,
    wanted_commit,
    wanted_file,
    wanted_pull_request,
)

_OWN = "JOIN sessions USING (rid) WHERE position >= first_own_position"


class Made(NamedTuple):
    """Where a session itself, and not a subagent or the history that it copied, made the thing."""

    kind: Kind
    rid: int
    link: int
    """The position of the timeline row."""
    at: float | None
    name: str
    """The file's path, the commit's hash, or the pull request's address."""
    subject: str = ""


def producers(connection: Connection, kind: Kind, text: str) -> set[int]:
    """The sessions that produced it, themselves or through a subagent. Raises BadInput if `text` is no such thing."""
    if kind == "file":
        return set(_files(connection, text))
    own = {made.rid for made in where_made(connection, kind, text)}
    return {rid for (rid,) in connection.execute(with_ancestors_sql(number_list(own)))}


def where_made(connection: Connection, kind: Kind, text: str) -> list[Made]:
    """For a file, each session's last edit of each path that fits."""
    match kind:
        case "file":
            return _last_edits(connection, text)
        case "commit":
            return _commits(connection, text)
        case "pr":
            return _pull_requests(connection, text)


def _files(connection: Connection, text: str) -> dict[int, list[str]]:
    """The paths that fit, for each session that has any."""
    wanted = wanted_file(text)
    paths: dict[int, list[str]] = {}
    for rid, path in connection.execute("SELECT rid, path FROM files WHERE name = ? COLLATE NOCASE", (wanted.name,)):
        if wanted.matches(path):
            paths.setdefault(rid, []).append(path)
    return paths


def _last_edits(connection: Connection, text: str) -> list[Made]:
    query = f"""
        SELECT rid, link, at, path FROM edits {_OWN} AND rid = ? AND path = ? AND how != 'restored'
        ORDER BY position DESC
        LIMIT 1
    """
    edits = []
    for rid, paths in _files(connection, text).items():
        for path in paths:
            edits += [Made("file", *row) for row in connection.execute(query, (rid, path))]
    return edits


def _commits(connection: Connection, text: str) -> list[Made]:
    wanted = wanted_commit(text)
    query = f"""
        SELECT rid, link, at, sha, subject FROM commits
        {_OWN} AND link >= first_own_position AND sha BETWEEN ?1 AND ?1 || 'g'
    """
    alike = [Made("commit", *row) for row in connection.execute(query, (wanted[:SHORTEST_HASH],))]
    return [made for made in alike if is_same_commit(made.name, wanted)]


def _pull_requests(connection: Connection, text: str) -> list[Made]:
    wanted = wanted_pull_request(text)
    query = f"SELECT rid, link, at, url FROM pull_requests {_OWN} AND number = ?"
    numbered = [Made("pr", *row) for row in connection.execute(query, (wanted.number,))]
    return [made for made in numbered if wanted.matches(made.name)]
