"""The other machines and their cards, kept current by LISTEN/NOTIFY. Ages are by the database's clock."""

import time
from collections.abc import Collection
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.answers import Machine
from watchfloor.model.cards import Basis, Card, Tally
from watchfloor.model.clock import instant, iso
from watchfloor.rules.cards.status import REMOTE_FRESH, REMOTE_GONE
from watchfloor.team.database import Connection

_SILENT = Basis("unknown", "its machine has been silent for over 2 minutes")
_decode_cards = msgspec.json.Decoder(list[Card]).decode
_QUERY = """SELECT name, extract(epoch FROM now() - seen_at), extract(epoch FROM now() - audited_at), audit::text,
    skew - extract(epoch FROM now()), CASE WHEN now() - seen_at < make_interval(secs => %s) THEN cards::text END
    FROM machines WHERE %s::text[] IS NULL OR name = ANY(%s)"""


class Member(Struct):
    machine: Machine
    seen: float
    """On this process's monotonic clock, so that a machine goes on ageing while the database is down."""
    cards: list[Card]

    def health(self) -> Literal["online", "silent", "gone"]:
        age = time.monotonic() - self.seen
        return "online" if age < REMOTE_FRESH else "silent" if age < REMOTE_GONE else "gone"

    def shown(self) -> list[Card]:
        if (health := self.health()) != "silent":
            return self.cards if health == "online" else []
        unknown = {"presence": _SILENT, "activity": _SILENT}
        return [
            replace(card, presence="unknown", activity="unknown", need=None, basis=card.basis | unknown)
            for card in self.cards
        ]


def fetch(connection: Connection, names: Collection[str] | None) -> dict[str, Member]:
    wanted = None if names is None else list(names)
    rows = connection.execute(_QUERY, (REMOTE_GONE, wanted, wanted)).fetchall()
    now, members = time.time(), {}
    for name, age, audit_age, audit, skew, text in rows:
        try:
            cards, tally = _decode_cards(text or "[]"), audit and msgspec.json.decode(audit, type=Tally)
        except msgspec.DecodeError:
            cards, tally = [], None
        # Times on a card are by its machine's clock. Whole minutes of difference are taken out.
        shift = round((now + float(skew)) / 60) * 60
        for card in cards:
            card.machine = name
            if shift:
                card.updated_at = iso((instant(card.updated_at) or 0) + shift) or ""
                card.doing_since = card.doing_since and iso((instant(card.doing_since) or 0) + shift)
        audited_at = None if audit_age is None else iso(now - float(audit_age))
        members[name] = Member(
            Machine(name, "online", iso(now - float(age)), audited_at, tally), time.monotonic() - float(age), cards
        )
    return members
