"""Running a batch of events through the folds of their sessions."""

from collections.abc import Callable, Iterable

import msgspec
from msgspec import Struct

from watchfloor.model.events import Event, Facts
from watchfloor.model.sessions import Summary
from watchfloor.rules.commands.runners import UserChecks
from watchfloor.rules.session.fold import Fold
from watchfloor.rules.session.ledger_fold import LedgerFold
from watchfloor.rules.session.rows import Rows
from watchfloor.rules.session.summary import learn
from watchfloor.sources.base import Batch, Feed, Source

AnyFold = Fold | LedgerFold
encode = msgspec.msgpack.Encoder().encode
decode_fold = msgspec.msgpack.Decoder(AnyFold).decode
decode_summary = msgspec.msgpack.Decoder(Summary).decode


class Update(Struct):
    """One session after a batch. `fold` has seen the provisional events and is finished; `checkpoint` has not."""

    fold: AnyFold
    place: int
    rows: Rows
    checkpoint: bytes = b""
    settled: int = 0
    known: bool = False
    """A settled event has named it."""
    tail: bool = False
    facts: Facts | None = None
    """What files beside the records say."""


def new_fold(source: Source, session: str, facts: Facts | None) -> AnyFold:
    summary = Summary(session, cwd=facts.cwd if facts else None)
    return LedgerFold(summary) if source.ledger else Fold(summary)


def fold_batch(
    source: Source,
    feed: Feed,
    batch: Batch,
    checks: UserChecks = (),
    stored: Callable[[str], AnyFold | None] = lambda _: None,
    also: Iterable[str] = (),
) -> dict[str, Update]:
    """Update the sessions that the batch touches, and those in `also`."""
    updates: dict[str, Update] = {}

    def start(session: str, locator: int) -> Update:
        fold, facts = stored(session), source.introduce(feed, session)
        update = Update(fold or new_fold(source, session, facts), locator, Rows(), known=bool(fold), facts=facts)
        updates[session] = update
        return update

    named = None
    for event in batch.events:
        if event.session != named:
            named, session = event.session, event.session or feed.session
            update = updates.get(session) or start(session, event.locator)
            update.known, fold, rows = True, update.fold, update.rows
        fold.apply(event, rows, checks)
    for session, locator in (
        *((event.session or feed.session, event.locator) for event in batch.tail),
        *((id, 0) for id in also),
    ):
        if session not in updates:
            start(session, locator)
    for update in updates.values():
        if update.known:
            update.checkpoint, update.settled = encode(update.fold), update.fold.position
    for event in batch.tail:
        update = updates[event.session or feed.session]
        update.tail = True
        update.fold.apply(event, update.rows, checks)
    for update in updates.values():
        finish(update.fold, update.facts, update.rows)
    return updates


def finish(fold: AnyFold, facts: Facts | None, rows: Rows) -> None:
    if facts:
        learn(fold.summary, facts)
    fold.finish(rows)


def in_order(batches: Iterable[Batch]) -> tuple[Batch, dict[str, int]]:
    """A whole ledger as one batch with each stream sorted by number, and where each stream's first line is."""
    whole = Batch(None, restarted=True)
    for batch in batches:
        whole.cursor, whole.tail, whole.tail_faults = batch.cursor, batch.tail, batch.tail_faults
        whole.events += batch.events
        whole.faults += batch.faults
    if whole.tail:
        # A provisional event may sort before settled ones, so this read cannot be continued.
        whole.events, whole.tail, whole.cursor = whole.events + whole.tail, [], None
    streams: dict[str, list[Event]] = {}
    for event in whole.events:
        streams.setdefault(event.session, []).append(event)
    whole.events = [event for events in streams.values() for event in sorted(events, key=lambda e: e.number or 0)]
    return whole, {session: events[0].locator for session, events in streams.items()}
