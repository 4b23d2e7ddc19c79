"""The audit's comparison of a capture, which is the cards as someone saw them, with a fresh read of the records."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import msgspec
from msgspec import UNSET

from watchfloor.model.audit import (
    MAX_CAPTURE_CARDS,
    MAX_REPORT_BYTES,
    NOT_COMPARED,
    AuthorityRow,
    Capture,
    CapturedCard,
    Finding,
    StrayEntry,
    Tally,
)
from watchfloor.model.cards import Scene
from watchfloor.model.clock import instant
from watchfloor.model.errors import BadInput, TooLarge
from watchfloor.rules.cards.status import AgentStatus

STATE_FIELDS = ("activity", "need", "attention")


def capture_of(given: object) -> Capture:
    """A checked capture from a scene, from a capture or a report, or from the JSON of either.

    Raises BadInput if it is none of these, and TooLarge for more JSON than any report holds.
    """
    if isinstance(given, Scene):
        cards = msgspec.convert(given.cards, list[CapturedCard], from_attributes=True)
        drawn_at = given.generated_at
        return Capture(captured_at=drawn_at, scene_generated_at=drawn_at, cards=cards, stray_entries=[])
    capture = _decode_capture(given)
    if len(capture.cards) + len(capture.stray_entries or ()) > MAX_CAPTURE_CARDS:
        raise BadInput(f"the capture has more than {MAX_CAPTURE_CARDS:,} cards")
    if instant(capture.captured_at) is None:
        raise BadInput("the capture is malformed: `captured_at` is not a date")
    return capture


def _decode_capture(given: object) -> Capture:
    try:
        if isinstance(given, bytes | str):
            given = _decode_json(given)
        # A downloaded report holds the capture that it was made from.
        if isinstance(given, dict) and "capture" in given:
            given = given["capture"]
        return msgspec.convert(given, Capture)
    except msgspec.ValidationError as error:
        raise BadInput(f"the capture is malformed: {error}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"the capture is not JSON: {error}") from None


def _decode_json(text: bytes | str) -> object:
    if len(text) > MAX_REPORT_BYTES:
        raise TooLarge(f"the capture is larger than {MAX_REPORT_BYTES >> 20} MiB")
    if isinstance(text, bytes):
        # Some editors on Windows put a byte order mark before a file that they save.
        text = text.decode("utf-8-sig")
    return msgspec.json.decode(text)


def authority_row(status: AgentStatus) -> AuthorityRow | None:
    """What a fresh read holds against this agent's card. None if it cannot vouch for the agent at all."""
    if status.unconfirmed:
        return None
    card = status.card
    lifecycle_declared = card.basis["lifecycle"].kind == "observed"
    row = AuthorityRow(
        instance_id=card.instance_id,
        aliases=status.aliases,
        name=card.display_name,
        fresh=status.shown and card.presence == "online",
        activity=card.activity,
        task=card.task,
        lifecycle=card.lifecycle if lifecycle_declared else None,
        ledger_state="terminal" if status.ended else card.ledger_state,
    )
    if status.shown:
        row.need = card.need
        row.attention = card.attention
    return row


def authority_rows(statuses: Iterable[AgentStatus]) -> list[AuthorityRow]:
    """The rows of these agents, in the order that `compare` needs."""
    rows = filter(None, map(authority_row, statuses))
    return sorted(rows, key=lambda row: (row.ledger_state == "terminal", not row.fresh))


def rows_by_id(rows: Sequence[AuthorityRow]) -> dict[str, AuthorityRow]:
    """Each row under its id and under each of its aliases. Of two that share an id, the later one wins."""
    by_id = {}
    for row in rows:
        for name in (row.instance_id, *row.aliases):
            by_id[name] = row
    return by_id


def compare(
    cards: Sequence[CapturedCard],
    rows: Sequence[AuthorityRow],
    unavailable: Callable[[CapturedCard], str | None] = lambda card: None,
    stray_entries: Sequence[StrayEntry] = (),
    needs_you: bool = False,
) -> tuple[list[Finding], Tally]:
    """The findings about each card in turn, then about each live agent that has no card.

    `rows` come in the order fresh, stale, terminal. `unavailable` says why a card's authority cannot be read.
    `needs_you` says that the screen had that list. Cards of other machines are neither compared nor counted.
    """
    by_id = rows_by_id(rows)
    local_cards = [card for card in cards if not card.machine]
    findings: list[Finding] = []
    checked = 0
    for card in local_cards:
        if reason := unavailable(card):
            findings.append(_unverified(card, "authority", shown=None, why=reason))
        else:
            checked += 1
            findings += differences(card, by_id.get(card.instance_id))

    matched = [by_id[card.instance_id] for card in local_cards if card.instance_id in by_id]
    # One that has crashed, or has been asking for hours, is not online. Only a screen with Needs you must show it.
    due = [row for row in rows if row.fresh or (needs_you and row.attention)]
    findings += _missing_cards(due, matched, captured_ids={card.instance_id for card in cards})
    findings += map(_stray_entry, stray_entries)
    mismatches = sum(finding.severity == "mismatch" for finding in findings)
    return findings, Tally(checked=checked, mismatches=mismatches, unverified=len(findings) - mismatches)


def not_compared(capture: Capture) -> tuple[str, ...]:
    """All that an audit of this capture leaves out. One from Harnery's page or the first release has fewer values."""
    phrases = list(NOT_COMPARED)
    if any(card.need is UNSET for card in capture.cards):
        phrases.append("the kind of need on a card that does not name it")
    if not capture.includes_needs_you() or any(card.attention is UNSET for card in capture.cards):
        phrases.append("Needs you")
    return tuple(phrases)


def _stray_entry(entry: StrayEntry) -> Finding:
    why = "Needs you has an entry for an agent that has no card."
    return Finding(entry.instance_id, entry.display_name, "entry", "visible", None, why, severity="mismatch")


def _missing_cards(
    rows: Sequence[AuthorityRow], matched: list[AuthorityRow], captured_ids: set[str]
) -> Iterator[Finding]:
    # By identity, because two rows may be equal and only one of them have a card.
    identities = {id(row) for row in matched}
    for row in rows:
        if row.ledger_state == "terminal":
            continue
        # A card under one of its aliases counts, even another machine's.
        if id(row) in identities or not captured_ids.isdisjoint(row.aliases):
            continue
        yield Finding(
            instance_id=row.instance_id,
            display_name=row.name,
            field="card",
            card=None,
            known="active",
            explanation="This agent is live, and has no card.",
            severity="mismatch",
        )


def differences(card: CapturedCard, row: AuthorityRow | None) -> list[Finding]:
    """The findings about one card. `row` is None if the fresh read knows no such agent."""
    if row is None:
        why = "The fresh read has no row for this agent, so its card can be neither confirmed nor refuted."
        return [_unverified(card, "agent", shown="visible", why=why)]
    if row.ledger_state == "terminal":
        return [_mismatch(card, "card", "visible", "terminal", "This agent has ended, and still has a card.")]
    return list(_differing_values(card, row))


def _differing_values(card: CapturedCard, row: AuthorityRow) -> Iterator[Finding]:
    """A value that the row does not know refutes nothing."""
    if card.ledger_state and row.ledger_state and card.ledger_state != row.ledger_state:
        yield _mismatch(card, "ledger state", card.ledger_state, row.ledger_state, "The ledger holds another state.")
    # Of an agent that has been silent for long, presence and activity are guesses on both sides.
    if row.fresh and card.presence != "online":
        yield _mismatch(card, "presence", card.presence, "online", "The agent is known to be there.")
    if finding := _differing_state(card, row):
        yield finding
    if row.task and row.task.strip() and row.task != card.task:
        yield _mismatch(card, "task", card.task, row.task, "The agent has another task.")
    if row.lifecycle and row.lifecycle != card.lifecycle:
        yield _mismatch(card, "lifecycle", card.lifecycle, row.lifecycle, "The agent declared another lifecycle.")


def _differing_state(card: CapturedCard, row: AuthorityRow) -> Finding | None:
    """Each of `STATE_FIELDS` refines the one before, so only the first that differs is a finding."""
    if row.fresh and row.activity != "unknown" and not _same_activity(card.activity, row.activity):
        return _mismatch(card, "activity", card.activity, row.activity, "The agent is doing something else.")
    if card.need is not UNSET and row.need is not UNSET and card.need != row.need:
        return _mismatch(card, "need", card.need, row.need, "The agent needs something else of you.")
    if card.attention is not UNSET and row.attention is not UNSET and card.attention != row.attention:
        return _mismatch(card, "attention", card.attention, row.attention, "Needs you is wrong about this agent.")
    return None


def _same_activity(shown: str, known: str) -> bool:
    # Harnery's rows say `needs_input`, and cards say `needs-input`.
    return shown.replace("_", "-") == known.replace("_", "-")


def _mismatch(card: CapturedCard, field: str, shown: str | None, known: str | None, why: str) -> Finding:
    return Finding(
        card.instance_id, card.display_name, field, card=shown, known=known, explanation=why, severity="mismatch"
    )


def _unverified(card: CapturedCard, field: str, shown: str | None, why: str) -> Finding:
    return Finding(
        card.instance_id, card.display_name, field, card=shown, known=None, explanation=why, severity="unverified"
    )
