"""The audit: every source is read afresh, and a capture of the cards is compared with what was found."""

import threading
import time
from collections import Counter
from collections.abc import Iterable
from functools import partial

from msgspec import Struct

from watchfloor.index.write.indexer import HUNG
from watchfloor.live.fresh_read import FreshRead
from watchfloor.live.observer import SourceObserver
from watchfloor.live.scene import LiveScene
from watchfloor.live.seen import SeenMarks
from watchfloor.model.audit import AuthorityRow, Capture, CapturedCard, ReadState, RemoteResult, Report
from watchfloor.model.cards import Observation
from watchfloor.model.clock import instant, iso
from watchfloor.model.errors import explain
from watchfloor.model.sessions import Summary
from watchfloor.rules.cards.agents import agent_statuses
from watchfloor.rules.cards.attention import with_attention
from watchfloor.rules.cards.causes import cause_of_mismatch, cause_of_missing_card
from watchfloor.rules.cards.compare import authority_rows, compare, not_compared, rows_by_id
from watchfloor.rules.cards.cursors import read_cursors
from watchfloor.rules.cards.status import AgentStatus

DEADLINE = 20.0
"""Seconds. The cards of a source that has not been read by then are unverified."""
_LATE = f"the fresh read did not finish within {DEADLINE:.0f} s"


class _Reading(Struct):
    """How the fresh read of one source came out."""

    kind: str
    failure: str | None = None
    """Why it could not be read."""
    observations: list[Observation] = []
    earlier: dict[str, Summary] = {}
    """Each captured session as it stood at its card's cursor."""


def audit(live: LiveScene, capture: Capture) -> Report:
    """Check the captured cards. It changes nothing, and a source that fails or hangs affects only its own cards."""
    now = live.clock()
    local_cards = [card for card in capture.cards if not card.machine]
    readings = _read_sources(live, local_cards, now)
    failures = {reading.kind: reading.failure for reading in readings if reading.failure}

    observations = [observation for reading in readings for observation in reading.observations]
    statuses = {status.card.instance_id: status for status in agent_statuses(observations, now)}
    _apply_marks(statuses.values(), live.marks)
    rows = authority_rows(statuses.values())
    known = rows_by_id(rows)
    findings, tally = compare(
        capture.cards,
        rows,
        unavailable=partial(_why_unavailable, failures, known),
        stray_entries=capture.stray_entries or (),
        needs_you=capture.includes_needs_you(),
    )

    drawn_at = instant(capture.scene_generated_at) or now
    earlier_summary = partial(_earlier_summary, readings)
    cards_by_id = {card.instance_id: card for card in local_cards}
    for finding in findings:
        if finding.severity != "mismatch":
            continue
        if finding.field == "entry":
            finding.cause = "wrong"  # The screen contradicts itself, whatever the agent has done since.
            continue
        status = statuses[known[finding.instance_id].instance_id]
        if card := cards_by_id.get(finding.instance_id):
            finding.cause = cause_of_mismatch(card, finding.field, status, earlier_summary, drawn_at)
        else:
            finding.cause = cause_of_missing_card(status, drawn_at)

    return Report(
        capture=capture,
        checked_at=iso(now) or "",
        authority_read_state=ReadState(ok=not failures, reason="; ".join(failures.values()) or None),
        findings=findings,
        summary=tally,
        sources=_read_states(readings, failures),
        remote=_remote_results(capture),
        not_compared=not_compared(capture),
    )


def _apply_marks(statuses: Iterable[AgentStatus], marks: SeenMarks) -> None:
    """A wait that has been seen is not in Needs you, and a crash that has been seen has no card."""
    for status in statuses:
        if status.shown and marks.is_seen(with_attention(status.card)):
            status.ended = status.card.attention == "crashed"
            status.card.attention = None


def _read_sources(live: LiveScene, cards: list[CapturedCard], now: float) -> list[_Reading]:
    """Read every source at once, each on a thread of its own, which is left behind if it misses the deadline."""
    live.processes.forget()
    deadline = time.monotonic() + DEADLINE
    readings: list[_Reading] = []
    threads = []

    def read_into(place: int, observer: SourceObserver) -> None:
        readings[place] = _read_source(live, observer, cards, now, deadline)

    for place, observer in enumerate(live.observers):
        source = observer.indexer.source
        if observer.indexer.stalled:
            readings.append(_Reading(source.kind, failure=HUNG))
            continue
        readings.append(_Reading(source.kind, failure=_LATE))
        threads.append(threading.Thread(target=read_into, args=(place, observer), daemon=True))
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))
    # A copy, so that a thread that finishes late cannot change the audit halfway.
    return list(readings)


def _read_source(
    live: LiveScene, observer: SourceObserver, cards: list[CapturedCard], now: float, deadline: float
) -> _Reading:
    source = observer.indexer.source
    fresh_read = FreshRead(source, cards, deadline)
    try:
        observations = fresh_read.observe(live.processes, observer.process_states, live.hooks, now)
    except TimeoutError:
        return _Reading(source.kind, failure=_LATE)
    except Exception as error:
        return _Reading(source.kind, failure=explain(error))
    return _Reading(source.kind, observations=observations, earlier=fresh_read.earlier)


def _why_unavailable(failures: dict[str, str], known: dict[str, AuthorityRow], card: CapturedCard) -> str | None:
    """The failure of a source that the card was drawn from, if there is one."""
    if card.source:
        kinds = [card.source, *read_cursors(card.cursor)]
    elif card.instance_id in known:
        return None
    else:
        # A capture from Harnery's own page names no source. An agent that nobody knows may belong to any that failed.
        kinds = list(failures)
    for kind in kinds:
        if kind in failures:
            return failures[kind]
    return None


def _earlier_summary(readings: list[_Reading], observation: Observation) -> Summary | None:
    # Not by the kind of source alone: each app root has a Milpa source of its own.
    for reading in readings:
        if observation.session in reading.earlier and observation in reading.observations:
            return reading.earlier[observation.session]
    return None


def _read_states(readings: list[_Reading], failures: dict[str, str]) -> dict[str, ReadState]:
    states = {}
    for reading in readings:
        failure = failures.get(reading.kind)
        states[reading.kind] = ReadState(ok=failure is None, reason=failure)
    return states


def _remote_results(capture: Capture) -> list[RemoteResult]:
    counts = Counter(card.machine for card in capture.cards if card.machine)
    return [RemoteResult(machine, cards=count) for machine, count in sorted(counts.items())]
