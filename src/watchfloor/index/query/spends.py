"""Each session's own spends."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import NamedTuple

from msgspec import Struct

from watchfloor.index.query.reply_sums import EVERYTHING, Narrowing, Stretch, sum_replies
from watchfloor.index.store.ids import IdRange, ids_from
from watchfloor.index.store.sql import fetch_all, number_list
from watchfloor.rules.costs import Spend

_MEMBER_COLUMNS = "s.rid, s.version, s.first_own_position, s.branch"


class Member(Struct, gc=False):
    """A session, with all that its spends depend on besides its replies."""

    rid: int
    version: int
    first_own_position: int
    branch: str | None

    @property
    def own_ids(self) -> IdRange:
        return ids_from(self.rid, self.first_own_position)


class Family(NamedTuple):
    """Sessions whose spends are worked out together. It is equal to an earlier one only if they are the same."""

    head: Member
    subagents: Sequence[Member] = ()


def families(connection: Connection, rids: Iterable[int]) -> list[Family]:
    """The families of these sessions, each once."""
    query = f"SELECT {_MEMBER_COLUMNS} FROM sessions s WHERE rid IN ({number_list(rids)})"
    return [Family(head) for head in fetch_all(connection, Member, query)]


def spends_by_session(
    connection: Connection, wanted: Sequence[Family], narrowing: Narrowing = EVERYTHING
) -> dict[int, list[Spend]]:
    """By rid, the spends of each member of the families, named by their branches."""
    stretches = [Stretch(family.head.own_ids, family.head.branch) for family in wanted]
    summed = sum_replies(connection, stretches, narrowing)
    return {family.head.rid: spends for family, spends in zip(wanted, summed, strict=True)}
