"""One other machine and its cards, as read from its row. Ages are by the database's clock, which all machines share."""

import time
from collections.abc import Collection
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.answers import Machine
from watchfloor.model.audit import Tally
from watchfloor.model.cards import Basis, Card
from watchfloor.model.clock import MINUTE, instant, iso
from watchfloor.model.values import one_line, plural
from watchfloor.rules.cards.presence import REMOTE_FRESH, REMOTE_GONE
from watchfloor.team.database import FORMAT_WITH_HOSTS, Connection, psycopg, schema_version, shared_name_warning
from watchfloor.team.decoding import decode

_SILENT = Basis("unknown", "its machine has been silent for over 2 minutes")
_QUERY = """
    SELECT name,
           extract(epoch FROM now() - seen_at)::float8 AS age,
           extract(epoch FROM now() - audited_at)::float8 AS audit_age,
           audit::text AS audit,
           extract(epoch FROM now())::float8 - skew AS clock,
           CASE WHEN now() - seen_at < make_interval(secs => %(gone)s) THEN cards::text ELSE '[]' END AS cards,
           {hosts}
    FROM machines
    WHERE %(names)s::text[] IS NULL OR name = ANY(%(names)s)
"""
_HOSTS = "host, coalesce(now() - host_changed_at < interval '1 hour', false) AS is_shared"
_NO_HOSTS = "NULL AS host, false AS is_shared"


class _MachineRow(Struct):
    name: str
    age: float
    """Seconds since it last reported."""
    audit_age: float | None
    audit: str | None
    clock: float
    """What its own clock shows now."""
    cards: str
    host: str | None
    is_shared: bool


class Member(Struct, kw_only=True):
    """A machine of the team, as it was when last fetched."""

    machine: Machine
    seen_at: float
    """On this process's monotonic clock, so that a machine goes on ageing while the database is down."""
    cards: list[Card]
    warning: str | None
    """Set if some of its cards cannot be shown, or may be another host's."""
    host: str | None

    def health(self) -> Literal["online", "silent", "gone"]:
        age = time.monotonic() - self.seen_at
        if age < REMOTE_FRESH:
            return "online"
        if age < REMOTE_GONE:
            return "silent"
        return "gone"

    def shown_cards(self) -> list[Card]:
        """Its cards as they can be trusted now."""
        health = self.health()
        if health == "online":
            return self.cards
        if health == "silent":
            return [_unconfirmed(card) for card in self.cards]
        return []


def _unconfirmed(card: Card) -> Card:
    basis = card.basis | {"presence": _SILENT, "activity": _SILENT}
    at_rest = replace(card, need=None, attention=None, background=False, retrying=False, suspended=False)
    return replace(at_rest, presence="unknown", activity="unknown", basis=basis)


def fetch_stamps(connection: Connection) -> dict[str, str]:
    """By each machine's name, a word that changes whenever its row does."""
    return dict(connection.execute("SELECT name, xmin::text FROM machines").fetchall())


def fetch_members(connection: Connection, names: Collection[str] | None = None) -> dict[str, Member]:
    """The machines with these names, or all."""
    cursor = connection.cursor(row_factory=psycopg.rows.class_row(_MachineRow))
    query = _QUERY.format(hosts=_HOSTS if schema_version(connection) >= FORMAT_WITH_HOSTS else _NO_HOSTS)
    rows = cursor.execute(query, {"gone": REMOTE_GONE, "names": None if names is None else list(names)})
    return {row.name: _member(row) for row in rows}


def _member(row: _MachineRow) -> Member:
    now = time.time()
    machine = Machine(
        name=row.name,
        health="online",
        seen_at=iso(now - row.age),
        audited_at=None if row.audit_age is None else iso(now - row.audit_age),
        audit=decode(row.audit, Tally).value if row.audit else None,
    )
    # Times on a card are by its machine's clock. Only whole minutes of difference are taken out, so that the delay of
    # each fetch does not make every card look changed.
    shift = round((now - row.clock) / MINUTE) * MINUTE
    sent = decode(row.cards, list[msgspec.Raw]).value or []
    cards = [card for text in sent if (card := _card(text, row.name, shift))]
    warning = shared_name_warning(row.name) if row.is_shared else None
    if len(cards) < len(sent):
        lost = plural(len(sent) - len(cards), "card")
        warning = f"{lost} of the machine {row.name} cannot be read. If it runs a later watchfloor, upgrade this one."
    return Member(machine=machine, seen_at=time.monotonic() - row.age, cards=cards, warning=warning, host=row.host)


def _card(text: msgspec.Raw, machine: str, shift: int) -> Card | None:
    decoded = decode(text, Card)
    card = decoded.value
    if card is None:
        return None
    card.machine = machine
    card.clock_shift = shift
    card.seen = False  # Only the viewer's own marks count.
    if shift:
        card.updated_at = _shifted(card.updated_at, shift)
        card.doing_since = card.doing_since and _shifted(card.doing_since, shift)
        card.attention_since = card.attention_since and _shifted(card.attention_since, shift)
    if decoded.unknown:
        words = ", ".join(f"{field} “{one_line(word, 40)}”" for field, word in decoded.unknown.items())
        card.warning = card.warning or f"{machine} reports {words}, which only a later watchfloor knows."
    if "need" in decoded.unknown or "attention" in decoded.unknown:
        # The reason is lost on us, but the agent does need the user, and must not drop out of "Needs you".
        card.urgency = card.urgency or 0
    return card


def _shifted(when: str, seconds: float) -> str:
    return iso((instant(when) or 0) + seconds) or ""
