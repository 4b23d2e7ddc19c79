"""The columns that say where a session belongs, in so far as they rest on other sessions too."""

from sqlite3 import Connection
from typing import cast

import msgspec

from watchfloor.index.store.sql import fetch_value
from watchfloor.model.sessions import Summary
from watchfloor.rules.session.branches import branches
from watchfloor.rules.session.projects import ignores_case, project


def branch_columns(summary: Summary, first_own_position: int) -> dict[str, str | None]:
    """The values of `branch` and `branches`. What a fork has copied does not count."""
    names = branches(summary, first_own_position)
    return {"branch": names[0] if names else None, "branches": msgspec.json.encode(names).decode()}


def set_project(connection: Connection, rid: int, summary: Summary) -> str | None:
    """Store the session's project, and give the name that it is listed under.

    Codex in WSL writes /mnt/d/Shop as /mnt/d/shop. So on Windows drives all spellings of a name are listed under the
    one that sorts first, which is the one that has kept its capitals.
    """
    spelling = project(summary)
    caseless = spelling.lower() if spelling and ignores_case(summary) else None
    query = "SELECT project, project_spelling, caseless_project FROM sessions WHERE rid = ?"
    listed_as, stored_spelling, stored_caseless = connection.execute(query, (rid,)).fetchone()
    if (stored_spelling, stored_caseless) == (spelling, caseless):
        return cast(str | None, listed_as)

    leave_project(connection, rid)
    name = spelling
    if spelling and caseless:
        name = min(spelling, _first_spelling(connection, caseless) or spelling)
        _list_under(connection, caseless, name)
    query = "UPDATE sessions SET project = ?, project_spelling = ?, caseless_project = ? WHERE rid = ?"
    connection.execute(query, (name, spelling, caseless, rid))
    # A record may name its folder only after some checks have run.
    connection.execute("UPDATE passes SET project = ? WHERE rid = ?", (name, rid))
    return name


def leave_project(connection: Connection, rid: int) -> None:
    """Take back a session's say in how its project is spelled."""
    caseless = fetch_value(connection, "SELECT caseless_project FROM sessions WHERE rid = ?", (rid,))
    if caseless is None:
        return
    connection.execute("UPDATE sessions SET caseless_project = NULL WHERE rid = ?", (rid,))
    if name := _first_spelling(connection, caseless):
        _list_under(connection, caseless, name)


def _first_spelling(connection: Connection, caseless: str) -> str | None:
    query = "SELECT min(project_spelling) FROM sessions WHERE caseless_project = ?"
    spelling: str | None = fetch_value(connection, query, (caseless,))
    return spelling


def _list_under(connection: Connection, caseless: str, name: str) -> None:
    # All of them are listed under one name, so any one shows whether there is something to do.
    listed_as = fetch_value(connection, "SELECT project FROM sessions WHERE caseless_project = ? LIMIT 1", (caseless,))
    if listed_as in (None, name):
        return
    values = {"name": name, "caseless": caseless}
    query = "UPDATE sessions SET project = :name, version = random() WHERE caseless_project = :caseless"
    connection.execute(query, values)
    query = (
        "UPDATE passes SET project = :name WHERE rid IN (SELECT rid FROM sessions WHERE caseless_project = :caseless)"
    )
    connection.execute(query, values)
