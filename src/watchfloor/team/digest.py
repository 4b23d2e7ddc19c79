"""The SQL that reads what other machines' sessions did in a period."""

from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.changes import MadeCommit, OpenedPullRequest
from watchfloor.model.filters import Filter
from watchfloor.rules.digest.shares import SessionKey, Worked
from watchfloor.rules.digest.stints import Stint
from watchfloor.team.database import FIRST_FORMAT, Connection, schema_version
from watchfloor.team.decoding import decode
from watchfloor.team.queries import named_spends
from watchfloor.team.where import Viewpoint, Where

_SELECT_SESSIONS = """
    SELECT machine, source, session, subagent, agent, project, branch, tokens,
        item ->> 'parent', item ->> 'title', coalesce(item ->> 'branches', '[]'), item ? 'commits'
    FROM sessions
"""


class _Time(Struct):
    """The `item` of a row of the kind `time`."""

    seconds: float


def worked(connection: Connection, viewpoint: Viewpoint, period: Filter) -> list[Worked]:
    """The sessions and subagents that fit the filter, whatever its branch, and those that started them."""
    period = replace(period, branch=None)
    inside = Where(viewpoint, period, first="started_at", last="last_at")
    found = _sessions(connection, str(inside), inside.values)
    _add_spends(connection, Where(viewpoint, period), found)
    if schema_version(connection) > FIRST_FORMAT:
        _add_work(connection, Where(viewpoint, period), found)
    else:
        found = {key: replace(each, partly_sent=True) for key, each in found.items()}
    _add_ancestors(connection, found)
    return list(found.values())


def _sessions(connection: Connection, where: str, values: dict[str, Any]) -> dict[SessionKey, Worked]:
    found = {}
    rows = connection.execute(f"{_SELECT_SESSIONS} WHERE {where}", values)
    for machine, source, id, subagent, agent, project, branch, tokens, parent, title, branches, is_whole in rows:
        key = SessionKey(machine, source, id)
        main_branch = [branch] if branch else []  # The first release sends no other.
        found[key] = Worked(
            key=key,
            parent=parent,
            subagent=subagent or parent is not None,
            agent=agent or "",
            title=title or "",
            project=project,
            branches=decode(branches, list[str]).value or main_branch,
            untimed=not tokens,
            partly_sent=not is_whole,
        )
    return found


def _add_spends(connection: Connection, where: Where, found: dict[SessionKey, Worked]) -> None:
    for spend in named_spends(connection, where, "jsonb_build_array(machine, source, session, branch)::text"):
        machine, source, id, branch = msgspec.json.decode(spend.name or "")
        if each := found.get(SessionKey(machine, source, id)):
            each.spends.append(replace(spend, name=branch))


def _add_work(connection: Connection, where: Where, found: dict[SessionKey, Worked]) -> None:
    query = f"""
        SELECT machine, source, session, kind, extract(epoch FROM at)::double precision, branch, item::text
        FROM work WHERE {where} AND kind <> 'file'
        ORDER BY at, position
    """
    for machine, source, id, kind, at, branch, item in connection.execute(query, where.values):
        each = found.get(SessionKey(machine, source, id))
        if each is None:
            continue  # It was pushed after the sessions were read.
        # A session's rows repeat its subagents' commits and pull requests, which come with their own rows too.
        if kind == "commit" and (commit := decode(item, MadeCommit).value) and commit.session == id:
            each.commits.append(commit)
        elif kind == "pull_request" and (opened := decode(item, OpenedPullRequest).value) and opened.session == id:
            each.pull_requests.append(opened)
        elif kind == "time" and (time := decode(item, _Time).value):
            each.stints.append(Stint(at, branch, time.seconds))


def _add_ancestors(connection: Connection, found: dict[SessionKey, Worked]) -> None:
    newest = list(found.values())
    while newest:
        missing = {each.key._replace(id=each.parent) for each in newest if each.parent} - found.keys()
        ids = [key.id for key in missing]
        named = _sessions(connection, "session = ANY(%(ids)s)", {"ids": ids}) if ids else {}
        newest = [replace(each, untimed=False) for key, each in named.items() if key in missing]
        found |= {each.key: each for each in newest}
