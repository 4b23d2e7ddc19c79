"""The SQL that publishes one machine. A session's rows are replaced together, so a crash doubles nothing."""

import time
from collections.abc import Sequence
from typing import Any

import msgspec

from watchfloor.model.audit import Tally
from watchfloor.model.errors import BadInput
from watchfloor.team.database import CHANNEL, Connection, migrate, psycopg, schema_version
from watchfloor.team.uploads import SessionUpload

SessionKey = tuple[str, str]
"""A source's kind and a session's id."""


def register(connection: Connection, machine: str) -> int:
    """Make the schema and the machine's row if they are missing, and give the database's format.

    Raises BadInput if the name is another role's.
    """
    format = migrate(connection)
    with connection.in_schema():
        connection.execute("INSERT INTO machines (name) VALUES (%s) ON CONFLICT DO NOTHING", (machine,))
        # Row-level security lets an update of another role's row succeed, with no row changed.
        writable = connection.execute("UPDATE machines SET seen_at = seen_at WHERE name = %s", (machine,)).rowcount
    if not writable:
        raise BadInput(f"the machine name {machine!r} belongs to another database role")
    return format


def take_name(connection: Connection, machine: str, host: str) -> bool:
    """Note that this host pushes under the name. True if another one did last."""
    with connection.in_schema():
        connection.execute("UPDATE machines SET host = %s WHERE name = %s AND host IS NULL", (host, machine))
        query = (
            "UPDATE machines SET host = %(host)s, host_changed_at = now() WHERE name = %(name)s AND host != %(host)s"
        )
        return connection.execute(query, {"host": host, "name": machine}).rowcount > 0


def withdraw_files(connection: Connection, machine: str) -> None:
    """Delete the paths that the machine has sent, also for sessions whose records are gone and are not sent again."""
    with connection.in_schema():
        connection.execute("DELETE FROM work WHERE machine = %s AND kind = 'file'", (machine,))


def stored_digests(connection: Connection, machine: str) -> dict[SessionKey, str]:
    with connection.in_schema():
        rows = connection.execute("SELECT source, session, digest FROM sessions WHERE machine = %s", (machine,))
    return {(source, session): digest for source, session, digest in rows}


def send_cards(connection: Connection, machine: str, cards: list[dict[str, Any]]) -> None:
    """Replace the machine's cards, note that it is alive, and tell the viewers."""
    query = """
        WITH sent AS (
            UPDATE machines SET cards = %(cards)s, seen_at = now(), skew = extract(epoch FROM now()) - %(clock)s
            WHERE name = %(machine)s
            RETURNING name
        )
        SELECT pg_notify(%(channel)s, name) FROM sent
    """
    values = {"cards": _json(cards), "clock": time.time(), "machine": machine, "channel": CHANNEL}
    with connection.in_schema():
        is_registered = connection.execute(query, values).rowcount
    if not is_registered:
        # As with a lost connection, a following machine then registers again and sends everything.
        raise psycopg.OperationalError("this machine's row has been removed")


def send_audit(connection: Connection, machine: str, summary: Tally) -> None:
    query = "UPDATE machines SET audit = %s, audited_at = now() WHERE name = %s"
    with connection.in_schema():
        connection.execute(query, (_json(summary), machine))
        connection.execute("SELECT pg_notify(%s, %s)", (CHANNEL, machine))


def send_sessions(connection: Connection, machine: str, uploads: Sequence[SessionUpload], format: int) -> None:
    """Replace the rows of sessions whose uploads were made for this format."""
    with connection.in_schema():
        # Two pushes under one name take turns.
        connection.execute("SELECT 1 FROM machines WHERE name = %s FOR NO KEY UPDATE", (machine,))
        if schema_version(connection) != format:
            # As with a lost connection, a following machine then registers again and sends everything.
            raise psycopg.OperationalError("it has been migrated since this push began")
        for table in uploads[0].tables:
            _replace_rows(connection, machine, table, uploads)
        tally(connection, machine)


def _replace_rows(connection: Connection, machine: str, table: str, uploads: Sequence[SessionUpload]) -> None:
    delete = f"""
        DELETE FROM {table}
        WHERE machine = %s AND (source, session) IN (SELECT * FROM unnest(%s::text[], %s::text[]))
    """
    sources = [upload.source for upload in uploads]
    sessions = [upload.session for upload in uploads]
    connection.execute(delete, (machine, sources, sessions))
    rows = [row | {"machine": machine} for upload in uploads for row in upload.tables[table]]
    if rows:
        insert = f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, %s)"
        connection.execute(insert, (_json(rows),))


def tally(connection: Connection, machine: str) -> None:
    """Count the machine's sessions of each sort again."""
    connection.execute("DELETE FROM tallies WHERE machine = %s", (machine,))
    query = """
        INSERT INTO tallies
        SELECT machine, source, agent, project, branch, subagent, state, resting, least(debt, 1) AS owes, count(*)
        FROM sessions WHERE machine = %s
        GROUP BY machine, source, agent, project, branch, subagent, state, resting, owes
    """
    connection.execute(query, (machine,))
    # A session counts under its main branch. Its others are only named, so that a filter can offer and find them.
    query = """
        INSERT INTO tallies (machine, source, agent, project, branch, sessions)
        SELECT DISTINCT machine, source, agent, project, other, 0
        FROM sessions, jsonb_array_elements_text((item -> 'branches') - 0) AS other
        WHERE machine = %s
    """
    connection.execute(query, (machine,))


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
