"""All that leaves the machine about one session or card: clipped, masked, and fit for PostgreSQL's text."""

from collections.abc import Iterator
from hashlib import blake2b
from posixpath import basename
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.query.sharing import SharedSession
from watchfloor.model.cards import Card
from watchfloor.model.clock import iso
from watchfloor.model.evidence import Debt, Evidence
from watchfloor.model.lookups import SHORTEST_HASH
from watchfloor.model.values import clip
from watchfloor.rules.costs import SLOT, Spend
from watchfloor.rules.text.secrets import masked
from watchfloor.team.database import FIRST_FORMAT
from watchfloor.team.paths import card_without_paths, session_without_paths

MAX_TEXT = 300
_LARGEST_BIGINT = 2**63 - 1
Columns = dict[str, Any]
"""One row of a table, by the names of its columns."""


class Terms(Struct, kw_only=True, frozen=True):
    """What decides how much is sent."""

    format: int
    """That of the team database."""
    paths: bool
    """The paths of edited files may leave the machine."""


class SessionUpload(Struct, kw_only=True):
    """All of one session's rows in the team database."""

    source: str
    session: str
    digest: str
    """Of all the rows. A session whose digest the database has already is not sent again."""
    tables: dict[str, list[Columns]]


def session_upload(shared: SharedSession, terms: Terms) -> SessionUpload:
    if not terms.paths:
        shared = session_without_paths(shared)
    item = _outgoing(shared.row)
    # Every table repeats these, so that each can be filtered without a join.
    common = {
        "source": item["source"],
        "session": item["id"],
        "agent": item["agent"],
        "project": item["project"],
        "branch": item["branch"],
    }
    session = common | _session_columns(shared, item)
    tables = {
        "sessions": [session],
        "evidence": [common | _item_columns(each) for each in shared.evidence],
        "debt": [common | _item_columns(each) for each in shared.debt],
        "usage": [common | _usage_columns(spend) for spend in shared.spends],
    }
    if terms.format > FIRST_FORMAT:
        tables["work"] = [common | row | {"position": number} for number, row in enumerate(_work_rows(shared))]
    # With the terms in it, what an earlier format had no column for is sent once the database is migrated.
    digest = blake2b(msgspec.json.encode([terms, tables]), digest_size=12).hexdigest()
    session["digest"] = digest
    return SessionUpload(source=item["source"], session=item["id"], digest=digest, tables=tables)


def _session_columns(shared: SharedSession, item: dict[str, Any]) -> Columns:
    row = shared.row
    return {
        "state": row.state,
        "resting": shared.resting_state,
        "subagent": row.subagent,
        "started_at": row.started_at,
        "last_at": row.last_at,
        "tokens": _safe((row.tokens_in or 0) + (row.tokens_out or 0)),
        "tool_calls": row.tool_calls,
        "debt": row.debt,
        "item": item,
    }


def _item_columns(found: Evidence | Debt) -> Columns:
    item = _outgoing(found)
    return {
        "at": item["when"],
        "kind": item["kind"],
        "outcome": item.get("outcome"),
        "position": item["position"],
        "item": item,
    }


def _usage_columns(spend: Spend) -> Columns:
    at = None if spend.slot is None else iso(spend.slot * SLOT)
    return _outgoing(spend) | {"at": at, "branch": _safe(spend.name)}


def _work_rows(shared: SharedSession) -> Iterator[Columns]:
    """Each `key` is taken from what was masked."""
    for file in shared.files:
        # A long path loses its start, since it is looked up by its end.
        item = _safe({"path": masked(file.path)[-MAX_TEXT:]})
        yield _work_columns("file", iso(file.last_at), item, key=basename(item["path"]))
    for commit in shared.commits:
        item = _outgoing(commit)
        yield _work_columns("commit", commit.when, item, key=item["sha"] and item["sha"][:SHORTEST_HASH])
    for pull_request in shared.pull_requests:
        item = _outgoing(pull_request)
        yield _work_columns("pull_request", pull_request.when, item, key=basename(item["url"]))
    branches = {name: _safe(masked(name)) for name in {stint.branch for stint in shared.stints}}
    for stint in shared.stints:
        item = {"branch": branches[stint.branch], "seconds": round(stint.seconds, 3)}
        yield _work_columns("time", iso(stint.at), item)


def _work_columns(kind: str, at: str | None, item: dict[str, Any], key: str | None = None) -> Columns:
    columns = {"kind": kind, "at": at, "key": key, "item": item}
    if "branch" in item:
        columns["branch"] = item["branch"]
    return columns


def card_uploads(shown: list[Card], terms: Terms) -> list[dict[str, Any]]:
    """This machine's own cards. A scene has other machines' too, and those publish them themselves."""
    own = [_without_reply(card) for card in shown if not card.machine]
    if not terms.paths:
        own = [card_without_paths(card) for card in own]
    return [_outgoing(card) for card in own]


def _without_reply(card: Card) -> Card:
    """The `doing` of an agent that neither works nor asks is the start of its last reply, which is transcript."""
    if card.activity == "working" or card.need not in (None, "finished"):
        return card
    return replace(card, doing=None)


def _outgoing(value: Struct) -> dict[str, Any]:
    # Masked before it is clipped, since half of a secret is harder to recognise.
    fields = msgspec.to_builtins(masked(value))
    return {name: _safe(field) for name, field in fields.items()}


def _safe(value: Any) -> Any:
    """A JSON value with every text clipped, and with nothing in it that PostgreSQL would refuse."""
    if isinstance(value, dict):
        return {name: _safe(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_safe(item) for item in value]
    if isinstance(value, str):
        text = clip(value, MAX_TEXT)
        return text.replace("\0", "\ufffd").encode(errors="replace").decode()
    if type(value) is int:
        return max(-_LARGEST_BIGINT, min(_LARGEST_BIGINT, value))
    return value
