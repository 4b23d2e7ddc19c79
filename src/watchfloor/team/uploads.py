"""All that leaves the machine about one session or card: clipped, masked, and fit for PostgreSQL's text."""

from hashlib import blake2b
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.query import evidence as evidence_query
from watchfloor.index.query import sessions, usage
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.cards import Card
from watchfloor.model.clock import iso
from watchfloor.model.values import clip
from watchfloor.rules.costs import SLOT
from watchfloor.rules.text.secrets import mask

MAX_TEXT = 300
_LARGEST = 2**63 - 1


class SessionUpload(Struct):
    """Each list holds rows for the table of its name."""

    source: str
    session: str
    digest: str
    sessions: list[dict[str, Any]]
    evidence: list[dict[str, Any]]
    debt: list[dict[str, Any]]
    usage: list[dict[str, Any]]


def outgoing(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: outgoing(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [outgoing(item) for item in value]
    if isinstance(value, str):
        return clip(mask(value), MAX_TEXT).replace("\0", "\ufffd").encode(errors="replace").decode()
    return max(-_LARGEST, min(_LARGEST, value)) if type(value) is int else value


def cards(shown: list[Card]) -> list[Any]:
    # An idle card shows the start of the last reply, which is transcript.
    own = [
        replace(card, doing=None) if card.need in (None, "finished") and card.activity != "working" else card
        for card in shown
        if not card.machine
    ]
    return list(outgoing(msgspec.to_builtins(own)))


def upload(catalog: Catalog, rid: int, states: sessions.LiveStates) -> SessionUpload | None:
    with catalog.database.read() as connection:
        if not (stored := connection.execute("SELECT state FROM sessions WHERE rid = ?", (rid,)).fetchone()):
            return None
        row = sessions.one(catalog, connection, rid, states)
        found = evidence_query.evidence_of(catalog, connection, rid), evidence_query.debt_of(catalog, connection, rid)
        spends = usage.spends_of(catalog, connection, rid)
    item = outgoing(msgspec.to_builtins(row))
    common = {"source": item["source"], "session": item["id"]} | {
        key: item[key] for key in ("agent", "project", "branch")
    }
    listed = common | {key: item[key] for key in ("state", "started_at", "last_at", "tool_calls", "debt")}
    tokens = outgoing((row.tokens_in or 0) + (row.tokens_out or 0))
    listed |= {"subagent": row.parent is not None, "resting": stored[0], "tokens": tokens, "item": item}
    evidence, debt = (
        [
            common
            | {"at": each["when"], "item": each}
            | {key: each.get(key) for key in ("kind", "outcome", "position")}
            for each in outgoing(msgspec.to_builtins(items))
        ]
        for items in found
    )
    used = [
        common | outgoing(msgspec.to_builtins(s)) | {"at": None if s.slot is None else iso(s.slot * SLOT)}
        for s in spends
    ]
    listed["digest"] = blake2b(msgspec.json.encode([listed, evidence, debt, used]), digest_size=12).hexdigest()
    return SessionUpload(item["source"], item["id"], listed["digest"], [listed], evidence, debt, used)
