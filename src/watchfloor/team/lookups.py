"""The filters `file`, `commit` and `pr` in the team database, which match as they do in the index."""

from collections.abc import Callable
from typing import NamedTuple

from watchfloor.model.lookups import (
    SHORTEST_HASH,
    Kind,
    is_same_commit,
    wanted_commit,
    wanted_file,
    wanted_pull_request,
)
from watchfloor.team.database import Connection, can_be_stored
from watchfloor.team.where import Where


class _Lookup(NamedTuple):
    """How to find the rows of `work` that name something."""

    kind: str
    key: str
    field: str
    """The field of `item` that names it in full."""
    matches: Callable[[str], bool]


def narrow_to_producers(connection: Connection, where: Where, kind: Kind, text: str) -> None:
    """Keep the sessions that produced the thing, themselves or through a subagent."""
    lookup = _lookup(kind, text)
    if not can_be_stored(lookup.key):
        where.add("false")
        return
    name = f"item ->> '{lookup.field}'"
    with_key = f"FROM work WHERE kind = '{lookup.kind}' AND key = %({kind}_key)s"
    where.values[f"{kind}_key"] = lookup.key
    alike = connection.execute(f"SELECT DISTINCT {name} {with_key}", where.values)
    where.values[f"{kind}_names"] = [found for (found,) in alike if found and lookup.matches(found)]
    producers = f"SELECT session, machine, source {with_key} AND {name} = ANY(%({kind}_names)s)"
    where.add(f"(session, machine, source) IN ({producers})")
    where.fits_tallies = False


def _lookup(kind: Kind, text: str) -> _Lookup:
    match kind:
        case "file":
            file = wanted_file(text)
            return _Lookup("file", file.name, "path", file.matches)
        case "commit":
            sha = wanted_commit(text)
            return _Lookup("commit", sha[:SHORTEST_HASH], "sha", lambda other: is_same_commit(sha, other))
        case "pr":
            pull_request = wanted_pull_request(text)
            return _Lookup("pull_request", str(pull_request.number), "url", pull_request.matches)
