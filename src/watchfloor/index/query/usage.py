"""What the sessions that fit a filter spent."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from sqlite3 import Connection

import msgspec
from msgspec import Struct

from watchfloor.index.query.reply_sums import Narrowing
from watchfloor.index.query.scope import Scope
from watchfloor.index.query.sessions import title_of
from watchfloor.index.query.spends import families, spends_by_session
from watchfloor.index.store.sql import columns, fetch_all, fetch_value
from watchfloor.index.write.catalog import Catalog
from watchfloor.model.answers import UsageRow
from watchfloor.model.events import FOREIGN
from watchfloor.model.filters import Filter, UsageFilter
from watchfloor.rules.costs import NO_NAME, Spend, Sums, add_up

_KEPT_SUMS = 8
_decode_sums = msgspec.json.Decoder(Sums).decode


class _Spender(Struct, gc=False):
    rid: int
    id: str
    source: int
    agent: str
    project: str | None
    parent: str | None


class LatestSums:
    """Gives `sums`, and works them out again only if the index has changed."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._encoded = lru_cache(_KEPT_SUMS)(self._encode)

    def of(self, given: UsageFilter) -> Sums:
        """They are the caller's own, to change as it likes."""
        # Which sessions count as copies depends on which sources have feeds.
        with_feeds = tuple(id for id, indexer in self._catalog.indexers.items() if indexer.feeds)
        state = (self._catalog.database.revision(), with_feeds, given.span(), given.zone())
        return _decode_sums(self._encoded(given, state))

    def _encode(self, given: UsageFilter, state: object) -> bytes:
        """`state` is there only to be part of the key under which the result is kept."""
        # Sums of garbled counts can be too large for MessagePack.
        return msgspec.json.encode(sums(self._catalog, given))


def sums(catalog: Catalog, given: UsageFilter, other_spends: Sequence[Spend] = ()) -> Sums:
    """What the replies that fit the filter cost, together with `other_spends`."""
    chosen = [*spends(catalog, given), *other_spends]
    if given.model is not None:
        chosen = [spend for spend in chosen if (spend.model or NO_NAME) == given.model]
    return add_up(chosen, given.by, given.zone(), catalog.prices.cost, given.stack)


def spends(catalog: Catalog, given: UsageFilter) -> list[Spend]:
    """The tokens of the replies that fit the filter. A reply that several sessions hold counts once."""
    with catalog.database.read() as connection:
        spenders = _spenders(connection, Scope(catalog, given).unshadowed())
        related = families(connection, [each.rid for each in spenders], catalog.prices)
        by_rid = spends_by_session(connection, related, Narrowing(*given.span(), given.branch))
    return _named(spenders, by_rid, given.by)


def count_lacking_tokens(catalog: Catalog, given: UsageFilter) -> int:
    """How many of the sessions that fit the filter did not record all that they spent."""
    scope = Scope(catalog, given).add("s.lacks_tokens AND s.listed").during(given, "s.started_at", "s.last_at")
    if given.model is not None:
        scope.add("s.replies")  # Without any, it has named no model.
    with catalog.database.read() as connection:
        return int(fetch_value(connection, f"SELECT count(*) FROM sessions s WHERE {scope}", scope.values))


def spends_of(catalog: Catalog, connection: Connection, rid: int, during: Filter | None = None) -> list[Spend]:
    """The tokens of one session's own replies, named by their branches. With `during`, only those of its dates."""
    spenders = _spenders(connection, Scope(catalog, Filter()).add("s.rid = ?", rid))
    # Every recorded figure is kept, since another machine of the team may lack a price that this one has.
    by_rid = spends_by_session(connection, families(connection, [rid]), Narrowing(*(during or Filter()).span()))
    return _named(spenders, by_rid, "branch")


def _spenders(connection: Connection, scope: Scope) -> list[_Spender]:
    return fetch_all(connection, _Spender, f"SELECT {columns(_Spender)} FROM sessions s WHERE {scope}", scope.values)


def _named(spenders: list[_Spender], by_rid: dict[int, list[Spend]], by: str) -> list[Spend]:
    found = []
    for spender in spenders:
        id = spender.id.removeprefix(FOREIGN)
        # Days, months and models need no name, since every spend has those. Its name is its branch already.
        names = {"project": spender.project, "agent": spender.agent, "machine": "local", "session": id}
        for spend in by_rid[spender.rid]:
            spend.name = names.get(by, spend.name)
            spend.agent = spender.agent
            found.append(spend)
    return found


def describe_sessions(catalog: Catalog, given: Filter, rows: Iterable[UsageRow]) -> None:
    """Fill in what names each of this machine's sessions, in rows that are by session."""
    with catalog.database.read() as connection:
        spenders = {(each.id, each.agent): each for each in _spenders(connection, Scope(catalog, given).unshadowed())}
        for row in rows:
            if spender := spenders.get((row.key, row.agent or "")):
                row.title = title_of(connection, spender.rid)
                row.source = catalog.indexers[spender.source].source.kind
                row.parent = spender.parent
