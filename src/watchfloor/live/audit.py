"""The audit: one fresh read of the records, with neither index nor checkpoints, compared with a capture."""

import threading
import time
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.index.write.folding import AnyFold, finish, in_order, new_fold
from watchfloor.index.write.indexer import HUNG
from watchfloor.live.observer import hook_for
from watchfloor.live.scene import LiveScene
from watchfloor.model.cards import (
    AuthorityRow,
    Capture,
    CapturedCard,
    Cause,
    Finding,
    Observation,
    ReadState,
    RemoteResult,
    Report,
)
from watchfloor.model.clock import instant, iso
from watchfloor.model.errors import explain
from watchfloor.model.sessions import Summary
from watchfloor.rules.cards.compare import compare, differences
from watchfloor.rules.cards.status import FRESH, AgentStatus, agent_statuses
from watchfloor.rules.session.ledger_fold import OutOfOrder
from watchfloor.rules.session.rows import Rows
from watchfloor.sources.base import Batch, Feed, Look, Source

DEADLINE = 20.0
"""Seconds. The cards of a source that has not been read by then are unverified."""
_LATE = f"the fresh read did not finish within {DEADLINE:.0f} s"


class _Reading(Struct):
    source: Source
    refusal: str | None
    observations: list[Observation] = []
    earlier: dict[str, Summary] = {}
    """Each captured session as it stood at its card's cursor."""


def audit(live: LiveScene, capture: Capture) -> Report:
    now, local = live.clock(), [card for card in capture.cards if not card.machine]
    live.processes.forget()
    indexers = [observer.indexer for observer in live.observers]
    readings = [_Reading(each.source, HUNG if each.stalled else _LATE) for each in indexers]
    deadline = time.monotonic() + DEADLINE
    threads = [
        threading.Thread(target=_read, args=(live, each, local, now, deadline), daemon=True)
        for each in readings
        if each.refusal == _LATE
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    readings = [replace(reading) for reading in readings]
    sound = [reading for reading in readings if not reading.refusal]
    found = {s.card.instance_id: s for s in agent_statuses(chain(*(reading.observations for reading in sound)), now)}
    rows = sorted(
        filter(None, map(_row, found.values())), key=lambda row: (row.ledger_state == "terminal", not row.fresh)
    )
    known = {id: found[row.instance_id] for row in rows for id in (row.instance_id, *row.aliases)}
    refusals = {reading.source.kind: reading.refusal for reading in readings if reading.refusal}

    def unavailable(card: CapturedCard) -> str | None:
        # A card that names no source, or one that no sound source knows, may belong to any that failed.
        named = [card.source, *_cursors(card)] if card.source else [] if card.instance_id in known else list(refusals)
        return next((refusals[kind] for kind in named if kind in refusals), None)

    findings, tally = compare(capture.cards, rows, unavailable)
    cards = {card.instance_id: card for card in local}
    drawn_at = instant(capture.scene_generated_at) or now
    for finding in findings:
        if finding.severity == "mismatch":
            finding.cause = _cause(finding, cards.get(finding.instance_id), known[finding.instance_id], sound, drawn_at)
    states = {reading.source.kind: ReadState(True) for reading in readings} | {
        k: ReadState(False, r) for k, r in refusals.items()
    }
    machines = Counter(card.machine for card in capture.cards if card.machine)
    return Report(
        capture=capture,
        checked_at=iso(now) or "",
        authority_read_state=ReadState(not refusals, "; ".join(refusals.values()) or None),
        findings=findings,
        summary=tally,
        sources=states,
        remote=[RemoteResult(machine, count) for machine, count in sorted(machines.items())],
    )


def _cursors(card: CapturedCard) -> dict[str, int]:
    pairs = (entry.rpartition(":") for entry in (card.cursor or "")[:1000].split(","))
    return {kind: int(number) for kind, _, number in pairs if number.isascii() and number.isdigit()}


def _read(live: LiveScene, reading: _Reading, cards: list[CapturedCard], now: float, deadline: float) -> None:
    source = reading.source
    cursors = {card.instance_id: cursor for card in cards if (cursor := _cursors(card).get(source.kind)) is not None}
    summaries: dict[str, Summary] = {}

    def read(wanted: Iterable[Feed]) -> None:
        for feed in list(wanted):
            del unread[feed.key]
            try:
                summaries.update(_fold(source, feed, source.read(feed, None), cursors, reading.earlier, deadline))
            except OutOfOrder:
                whole, _ = in_order(source.read(feed, None))
                summaries.update(_fold(source, feed, [whole], {}, {}, deadline))

    try:
        feeds = {} if source.shadow else {feed.key: feed for feed in source.feeds([])}
        unread, captured = dict(feeds), {card.instance_id for card in cards}
        lately = min(now, time.time()) - FRESH
        read(f for f in feeds.values() if not f.session or f.session in captured or f.modified > lately)
        beats = {
            beat.session: beat
            for beat in source.heartbeats(Look(live.processes, list(summaries.values()), now, cursors))
        }
        read(feed for feed in unread.values() if feed.session in beats and beats[feed.session].process != "gone")
    except TimeoutError:
        return
    except Exception as error:
        reading.refusal = explain(error)
        return
    hooked = live.hooks.sessions() if live.hooks else set()
    reading.observations = [
        Observation(
            source=source.kind,
            session=id,
            summary=summaries.get(id),
            heartbeat=beats.get(id),
            hook=hook_for(live.hooks, id, feeds.get(id)) if id in hooked else None,
        )
        for id in sorted(summaries.keys() | beats.keys())
    ]
    reading.refusal = None


def _fold(
    source: Source,
    feed: Feed,
    batches: Iterable[Batch],
    cursors: dict[str, int],
    earlier: dict[str, Summary],
    deadline: float,
) -> dict[str, Summary]:
    folds: dict[str, AnyFold] = {}
    marked: dict[str, AnyFold] = {}
    for batch in batches:
        rows = Rows()
        for event in chain(batch.events, batch.tail):
            session = event.session or feed.session
            if (fold := folds.get(session)) is None:
                fold = folds[session] = new_fold(source, session, source.introduce(feed, session))
            fold.apply(event, rows)
            if event.locator == cursors.get(session):
                marked[session] = deepcopy(fold)
        if time.monotonic() > deadline:
            raise TimeoutError
    for session, fold in (*folds.items(), *marked.items()):
        finish(fold, source.introduce(feed, session), Rows())
    earlier |= {session: fold.summary for session, fold in marked.items()}
    return {session: fold.summary for session, fold in folds.items() if fold.summary.listed}


def _row(standing: AgentStatus) -> AuthorityRow | None:
    card = standing.card
    if standing.unconfirmed:
        return None
    return AuthorityRow(
        instance_id=card.instance_id,
        aliases=standing.aliases,
        name=card.display_name,
        fresh=standing.shown and card.presence == "online",
        activity=card.activity,
        task=card.task,
        lifecycle=card.lifecycle if card.basis["lifecycle"].kind == "observed" else None,
        ledger_state="terminal" if standing.ended else card.ledger_state,
    )


def _cause(
    finding: Finding, card: CapturedCard | None, standing: AgentStatus, readings: list[_Reading], drawn_at: float
) -> Cause:
    """`behind` if the card was right when drawn, `wrong` if it was not, `unknown` if that cannot be replayed."""
    if card is None:
        starts = (each.started_at for s in standing.observations for each in (s.summary, s.heartbeat) if each)
        return "behind" if min((at for at in starts if at), default=0) >= drawn_at else "unknown"
    then, unreplayable = [], False
    for observation in standing.observations:
        beat = observation.heartbeat
        if beat and beat.declared:
            if beat.earlier is None:
                return "unknown"
            then.append(replace(observation, heartbeat=beat.earlier))
            # A task's words and a pending end are in files that keep no history.
            moved = beat.earlier.cursor != beat.cursor
            unreplayable = unreplayable or finding.field == "ledger state" or (finding.field == "task" and moved)
            continue
        earlier = next(
            (
                r.earlier[observation.session]
                for r in readings
                if observation in r.observations and observation.session in r.earlier
            ),
            None,
        )
        if earlier is None:
            return "unknown"
        then.append(replace(observation, summary=earlier))
        told = observation.hook or (beat and (beat.activity or finding.field != "activity"))
        unreplayable = unreplayable or (finding.field in ("card", "presence", "activity") and bool(told))
    row = _row(agent_statuses(then, drawn_at)[0])
    if all(other.field != finding.field for other in differences(card, row)):
        return "behind"
    return "unknown" if unreplayable else "wrong"
