"""Storing and deleting what the folds put out about sessions, inside the caller's transaction."""

from collections.abc import Mapping
from random import getrandbits
from sqlite3 import Connection

from msgspec import Struct

from watchfloor.index.store import limits
from watchfloor.index.store.blobs import encode
from watchfloor.index.store.ids import ids_after, ids_of
from watchfloor.index.store.sql import columns, fetch_optional
from watchfloor.index.write import assessment, belonging, inserts, ownership, production, replies
from watchfloor.index.write.folding import AnyFold, Update
from watchfloor.rules.session.fold import Fold
from watchfloor.rules.session.projects import project_home
from watchfloor.rules.session.rows import Rows
from watchfloor.rules.session.summary import LINE_CHARACTERS, resting_state
from watchfloor.rules.text.words import for_index

_TABLES_BY_ROW_ID = ("events", "replies", "turns", "rewinds")
_TABLES_BY_RID = (
    "evidence",
    "passes",
    "debt",
    "notes",
    "reply_sums",
    "running_costs",
    *production.TABLES,
    "files",
    "limits",
    "folds",
    "summaries",
    "sessions",
)


class Target(Struct):
    """The feed whose sessions are being written."""

    source: int
    source_kind: str
    feed: int
    former_rids: Mapping[str, int]
    """If the feed has started over, the rids that its sessions had, by id. They get the same again."""


class _StoredSession(Struct):
    rid: int
    first_own_position: int = 0
    settled_position: int = 0
    has_tail: bool = False
    parent: str | None = None


_STORED_SESSION = f"SELECT {columns(_StoredSession)} FROM sessions WHERE feed = ? AND id = ?"


def new_revision() -> int:
    """A number that marks a change. It is random, so that no other process and no rebuilt index repeats it."""
    return getrandbits(62)


def write(connection: Connection, target: Target, updates: Mapping[str, Update]) -> None:
    """Store the updates of one batch, in place of the provisional rows that the last batch left."""
    touched: set[int] = set()
    outdated: dict[int, production.Outdated] = {}
    for id, update in updates.items():
        touched |= _write_session(connection, target, id, update, outdated)
    reranked = {partner for rid in outdated for partner in ownership.rank_overlaps(connection, rid)}
    _settle(connection, touched, outdated, reranked)


def settle(connection: Connection, rids: set[int]) -> None:
    """After others were removed, work out again what these sessions share with them or had from them."""
    _settle(connection, rids, {rid: production.everything() for rid in rids}, reranked=set())


def _settle(
    connection: Connection, rids: set[int], outdated: dict[int, production.Outdated], reranked: set[int]
) -> None:
    """Work out what rests on several sessions: who owns shared history, debt, and what they produced together."""
    recounted = ownership.settle(connection, rids | reranked)
    assessment.reassess(connection, rids | recounted)
    production.recount(connection, outdated | {rid: production.everything() for rid in recounted})


def remove(connection: Connection, rid: int) -> set[int]:
    """Delete a session. Gives the sessions that it had a bearing on, for `settle`."""
    affected = ownership.drop_overlaps(connection, rid) | assessment.parents_of(connection, rid)
    belonging.leave_project(connection, rid)
    for table in _TABLES_BY_ROW_ID:
        connection.execute(f"DELETE FROM {table} WHERE id BETWEEN ? AND ?", ids_of(rid))
    for table in _TABLES_BY_RID:
        connection.execute(f"DELETE FROM {table} WHERE rid = ?", (rid,))
    return affected


def _write_session(
    connection: Connection, target: Target, id: str, update: Update, outdated: dict[int, production.Outdated]
) -> set[int]:
    """Gives the sessions that need to be settled, and adds to `outdated`."""
    stored = fetch_optional(connection, _StoredSession, _STORED_SESSION, (target.feed, id))
    if not update.has_settled and not update.has_tail:
        # No event belongs to it. If it is stored, it came from a tail that has since changed.
        affected = remove(connection, stored.rid) if stored else set()
        outdated.update({rid: production.everything() for rid in affected})
        return affected

    if stored is None:
        stored = _create(connection, target, id, update)
        touched = set()
        # Its subagents' files may have been read before its own.
        starts_over = production.has_subagents(connection, target.source, id)
    else:
        touched = _take_back(connection, stored)
        starts_over = stored.has_tail and production.take_back(connection, stored.rid, stored.settled_position)
        if stored.parent != update.fold.summary.parent:
            outdated.update({rid: production.everything() for rid in assessment.parents_of(connection, stored.rid)})
            starts_over = True
    if starts_over:
        outdated[stored.rid] = production.everything()
    outdated.setdefault(stored.rid, production.Outdated()).note(update.rows)
    _add_rows(connection, target.source, stored, update)
    _update_session(connection, stored, target.source_kind, update)
    _store_fold(connection, stored.rid, update)
    summary = update.fold.summary
    limits.store(connection, target.source, stored.rid, summary.agent or target.source_kind, summary)
    return touched | {stored.rid}


def _create(connection: Connection, target: Target, id: str, update: Update) -> _StoredSession:
    query = "INSERT INTO sessions (rid, source, feed, id, first_locator, search_revision) VALUES (?, ?, ?, ?, ?, ?)"
    values = (target.former_rids.get(id), target.source, target.feed, id, update.first_locator, new_revision())
    rid = connection.execute(query, values).lastrowid
    assert rid is not None
    return _StoredSession(rid)


def _take_back(connection: Connection, session: _StoredSession) -> set[int]:
    """Delete a session's provisional rows. Gives the sessions whose overlap with it may have changed."""
    rid = session.rid
    settled = session.settled_position
    provisional = ids_after(rid, settled)
    # Even without a tail, finishing a fold puts out the open turn and the checks that have not ended.
    connection.execute("DELETE FROM turns WHERE id BETWEEN ? AND ?", provisional)
    for table in ("evidence", "passes", "notes"):
        connection.execute(f"DELETE FROM {table} WHERE rid = ? AND position > ?", (rid, settled))
    if not session.has_tail:
        return set()

    connection.execute("DELETE FROM events WHERE id BETWEEN ? AND ?", provisional)
    connection.execute("DELETE FROM running_costs WHERE rid = ? AND position > ?", (rid, settled))
    connection.execute("DELETE FROM rewinds WHERE id BETWEEN ? AND ?", provisional)
    # A result that came before its call stays when the call is taken back.
    connection.execute("UPDATE events SET call_id = NULL WHERE call_id BETWEEN ? AND ?", provisional)
    deleted_debt = connection.execute("DELETE FROM debt WHERE rid = ? AND position > ? AND recorded", (rid, settled))
    query = """
        UPDATE sessions
        SET last_row_position = min(last_row_position, :settled),
            searched_position = min(searched_position, :settled),
            search_revision = :revision,
            recorded_debt = recorded_debt - :debt
        WHERE rid = :rid
    """
    values = {"settled": settled, "revision": new_revision(), "debt": deleted_debt.rowcount, "rid": rid}
    connection.execute(query, values)
    return replies.take_back(connection, rid=rid, after=settled, first_own_position=session.first_own_position)


def _add_rows(connection: Connection, source: int, session: _StoredSession, update: Update) -> None:
    rows = update.rows
    inserts.insert_events(connection, session.rid, rows.events)
    inserts.join_late_calls(connection, session.rid, rows.late_calls)
    inserts.insert_turns(connection, session.rid, rows.turns)
    inserts.insert_running_costs(connection, session.rid, rows.running_costs)
    inserts.insert_rewinds(connection, session.rid, rows.rewinds)
    inserts.insert_evidence(connection, session.rid, rows.evidence)
    inserts.insert_debt(connection, session.rid, rows.debt)
    inserts.insert_notes(connection, session.rid, rows.notes)
    inserts.insert_produced(connection, session.rid, rows)
    project = belonging.set_project(connection, session.rid, update.fold.summary)
    inserts.insert_passes(connection, session.rid, rows.evidence, project)

    # The two are added apart, so that a count from the tail never gets into a row that will not be taken back.
    settled = [reply for reply in rows.replies if reply.position <= update.settled_position]
    provisional = rows.replies[len(settled) :]
    for group in (settled, provisional):
        replies.add(connection, group, source=source, rid=session.rid, first_own_position=session.first_own_position)


def _summary_columns(fold: AnyFold, source_kind: str) -> dict[str, object]:
    """The columns of `sessions` that follow from the summary. A field to filter or sort on needs a line here."""
    summary = fold.summary
    last_at = summary.last_at
    if isinstance(fold, Fold):
        # A transcript that has only its opening record still needs a place in a list by time.
        last_at = last_at or summary.started_at
    return {
        "listed": summary.listed,
        "parent": summary.parent,
        "subagent": summary.subagent,
        "agent": summary.agent or source_kind,
        "project_home": project_home(summary),
        "state": resting_state(summary),
        # Any other title is taken from a row, where a search finds it.
        "title_words": for_index(summary.title[:LINE_CHARACTERS]).lower() if summary.title else None,
        "last_at": last_at,
        "last_seq": summary.last_seq,
        "events": summary.events,
        "unknown_events": summary.unknown,
        "lacks_tokens": summary.lacks_tokens,
    }


def _update_session(connection: Connection, session: _StoredSession, source_kind: str, update: Update) -> None:
    fold = update.fold
    replaced = {
        **_summary_columns(fold, source_kind),
        **belonging.branch_columns(fold.summary, session.first_own_position),
        "last_copied_position": fold.copied if isinstance(fold, Fold) else 0,
        "active_seconds": _active_seconds(fold),
        "settled_position": update.settled_position,
        "has_tail": update.has_tail,
        "version": new_revision(),
    }
    assignments = ", ".join([f"{column} = :{column}" for column in replaced])
    # A fork keeps the start that `ownership` gave it. Derived debt is added when the session is settled.
    query = f"""
        UPDATE sessions
        SET {assignments},
            started_at = iif(first_own_position, started_at, :started_at),
            tool_calls = :all_calls - inherited_calls,
            last_row_position = max(last_row_position, :last_new_position),
            recorded_debt = recorded_debt + :new_debt,
            debt = recorded_debt + :new_debt,
            held_debt = recorded_debt + :new_debt
        WHERE rid = :rid
    """
    values = {
        **replaced,
        "started_at": fold.summary.started_at,
        "all_calls": fold.summary.tool_calls,
        "last_new_position": _last_position(update.rows),
        "new_debt": len(update.rows.debt),
        "rid": session.rid,
    }
    connection.execute(query, values)


def _active_seconds(fold: AnyFold) -> float | None:
    if not isinstance(fold, Fold) or fold.summary.lacks_times:
        return None
    return fold.active_seconds


def _last_position(rows: Rows) -> int:
    if not rows.events:
        return 0
    position, *_ = rows.events[-1]
    return position


def _store_fold(connection: Connection, rid: int, update: Update) -> None:
    fold = update.fold
    exact = True
    work = None
    if isinstance(fold, Fold):
        exact = fold.exact
        work = encode(fold.tracker.work)

    query = """
        INSERT INTO summaries (rid, summary, exact) VALUES (?, ?, ?)
        ON CONFLICT (rid) DO UPDATE SET summary = excluded.summary, exact = excluded.exact
    """
    connection.execute(query, (rid, encode(fold.summary), exact))
    query = "INSERT OR REPLACE INTO folds (rid, work, checkpoint) VALUES (?, ?, ?)"
    connection.execute(query, (rid, work, update.checkpoint))
