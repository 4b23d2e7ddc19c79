"""Running a batch of events through the folds of their sessions. Nothing here touches the database."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec
from msgspec import Struct

from watchfloor.config import UserChecks
from watchfloor.index.store.blobs import encode
from watchfloor.model.events import Event, Facts
from watchfloor.model.sessions import Summary
from watchfloor.rules.session.fold import Fold
from watchfloor.rules.session.ledger_fold import LedgerFold
from watchfloor.rules.session.rows import Rows
from watchfloor.rules.session.summary import learn
from watchfloor.sources.base import Batch, Feed, Source

AnyFold = Fold | LedgerFold
decode_fold = msgspec.msgpack.Decoder(AnyFold).decode


class Update(Struct, kw_only=True):
    """One session after a batch."""

    fold: AnyFold
    """It has seen the tail too, and is finished."""
    rows: Rows
    first_locator: int
    """Of the session's first event in the batch."""
    facts: Facts | None
    """What files beside the records say."""
    has_settled: bool
    """Some event before the tail belongs to the session, in this batch or an earlier one."""
    has_tail: bool = False
    checkpoint: bytes = b""
    """The fold as it was before the tail, encoded. The next read goes on from it."""
    settled_position: int = 0
    """The position that the checkpoint has reached."""


class OrderedLedger(NamedTuple):
    batch: Batch
    first_locators: dict[str, int]
    """For each stream, where its first line is in the file."""


def new_fold(source: Source, session: str, facts: Facts | None) -> AnyFold:
    summary = Summary(session, cwd=facts.cwd if facts else None)
    return LedgerFold(summary) if source.ledger else Fold(summary)


def finish(fold: AnyFold, facts: Facts | None, rows: Rows) -> None:
    """Make the fold's summary say how things stand. `facts`, from beside the records, have the last word."""
    if facts:
        learn(fold.summary, facts)
    fold.finish(rows)


def nothing_stored(session: str) -> None:
    """The `stored` of `fold_batch` for a feed that is read from its start."""


def fold_batch(
    source: Source,
    feed: Feed,
    batch: Batch,
    checks: UserChecks = (),
    stored: Callable[[str], AnyFold | None] = nothing_stored,
    also: Iterable[str] = (),
) -> dict[str, Update]:
    """The update of each session that the batch touches, and of those in `also`, by id.

    `stored` gives a session's fold as the last batch left it, or None for a new session.
    """
    updates: dict[str, Update] = {}

    def update_of(session: str, locator: int) -> Update:
        if session not in updates:
            updates[session] = _start(source, feed, session, stored(session), locator)
        return updates[session]

    # This loop runs for every event. Nearly all belong to the session of the one before, so it is looked up rarely.
    named = None
    for event in batch.events:
        if event.session != named:
            named = event.session
            update = update_of(named or feed.session, event.locator)
            update.has_settled = True
            fold = update.fold
            rows = update.rows
        fold.apply(event, rows, checks)

    tail = [(event, update_of(event.session or feed.session, event.locator)) for event in batch.tail]
    for session in also:
        update_of(session, locator=0)

    for update in updates.values():
        if update.has_settled:
            update.checkpoint = encode(update.fold)
            update.settled_position = update.fold.position
    for event, update in tail:
        update.has_tail = True
        update.fold.apply(event, update.rows, checks)
    for update in updates.values():
        shown_before = len(update.rows.events)
        finish(update.fold, update.facts, update.rows)
        # The row of a message that still waits in the queue is taken back as a tail's rows are.
        update.has_tail |= len(update.rows.events) > shown_before
    return updates


def _start(source: Source, feed: Feed, session: str, stored: AnyFold | None, locator: int) -> Update:
    facts = source.introduce(feed, session)
    fold = stored or new_fold(source, session, facts)
    return Update(fold=fold, rows=Rows(), first_locator=locator, facts=facts, has_settled=stored is not None)


def in_order(batches: Iterable[Batch]) -> OrderedLedger:
    """A whole ledger as one batch, with each stream's events sorted by their numbers."""
    whole = _joined(batches)
    streams: dict[str, list[Event]] = {}
    for event in whole.events:
        streams.setdefault(event.session, []).append(event)

    whole.events = []
    first_locators = {}
    for session, events in streams.items():
        first_locators[session] = events[0].locator
        whole.events += sorted(events, key=lambda event: event.number or 0)
    return OrderedLedger(whole, first_locators)


def _joined(batches: Iterable[Batch]) -> Batch:
    whole = Batch(None, restarted=True)
    for batch in batches:
        whole.events += batch.events
        whole.faults += batch.faults
        whole.cursor = batch.cursor
        whole.tail = batch.tail
        whole.tail_faults = batch.tail_faults
    if whole.tail:
        # An event of the tail may sort before settled ones, where it could not be taken back.
        # So it counts as settled, and without a cursor the next read starts again.
        whole.events += whole.tail
        whole.tail = []
        whole.cursor = None
    return whole
