"""The audit's comparison of captured cards with the authority."""

from collections.abc import Callable, Sequence

import msgspec

from watchfloor.model.cards import (
    MAX_CAPTURE_CARDS,
    MAX_REPORT_BYTES,
    AuthorityRow,
    Capture,
    CapturedCard,
    Finding,
    Scene,
    Tally,
)
from watchfloor.model.clock import instant
from watchfloor.model.errors import BadInput, TooLarge


def capture_of(given: object) -> Capture:
    """A checked capture from a scene, from a capture or a report, or from the JSON of either."""
    if isinstance(given, Scene):
        return Capture(
            given.generated_at,
            given.generated_at,
            msgspec.convert(given.cards, list[CapturedCard], from_attributes=True),
        )
    try:
        if isinstance(given, bytes | str):
            if len(given) > MAX_REPORT_BYTES:
                raise TooLarge(f"the capture is larger than {MAX_REPORT_BYTES >> 20} MiB")
            given = msgspec.json.decode(given.decode("utf-8-sig") if isinstance(given, bytes) else given)
        capture = msgspec.convert(given.get("capture", given) if isinstance(given, dict) else given, Capture)
    except msgspec.ValidationError as error:
        raise BadInput(f"the capture is malformed: {error}") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"the capture is not JSON: {error}") from None
    if len(capture.cards) > MAX_CAPTURE_CARDS:
        raise BadInput(f"the capture has more than {MAX_CAPTURE_CARDS:,} cards")
    if instant(capture.captured_at) is None:
        raise BadInput("the capture is malformed: `captured_at` is not a date")
    return capture


def compare(
    cards: Sequence[CapturedCard],
    rows: Sequence[AuthorityRow],
    unavailable: Callable[[CapturedCard], str | None] = lambda card: None,
) -> tuple[list[Finding], Tally]:
    """`rows` come in the order fresh, stale, terminal. `unavailable` says why a card's authority cannot be read."""
    index = {id: row for row in rows for id in (row.instance_id, *row.aliases)}
    findings: list[Finding] = []
    matched, checked = set(), 0
    for card in (card for card in cards if not card.machine):
        row = index.get(card.instance_id)
        matched.add(id(row))
        if reason := unavailable(card):
            findings.append(Finding(card.instance_id, card.display_name, "authority", None, None, reason, "unverified"))
        else:
            checked += 1
            findings += differences(card, row)
    captured = {card.instance_id for card in cards}
    for row in rows:
        if row.fresh and row.ledger_state != "terminal" and id(row) not in matched and captured.isdisjoint(row.aliases):
            why = "This agent is live, and has no card."
            findings.append(Finding(row.instance_id, row.name, "card", None, "active", why, "mismatch"))
    mismatches = sum(finding.severity == "mismatch" for finding in findings)
    return findings, Tally(checked, mismatches, len(findings) - mismatches)


def differences(card: CapturedCard, row: AuthorityRow | None) -> list[Finding]:
    def mismatch(field: str, shown: str | None, known: str | None, why: str) -> Finding:
        return Finding(card.instance_id, card.display_name, field, shown, known, why, "mismatch")

    if row is None:
        why = "The fresh read has no row for this agent, so its card can be neither confirmed nor refuted."
        return [Finding(card.instance_id, card.display_name, "agent", "visible", None, why, "unverified")]
    if row.ledger_state == "terminal":
        return [mismatch("card", "visible", "terminal", "This agent has ended, and still has a card.")]
    found = []
    if card.ledger_state and row.ledger_state and card.ledger_state != row.ledger_state:
        found.append(mismatch("ledger state", card.ledger_state, row.ledger_state, "The ledger holds another state."))
    if row.fresh and card.presence != "online":
        found.append(mismatch("presence", card.presence, "online", "The agent is known to be there."))
    if row.fresh and row.activity != "unknown" and row.activity.replace("_", "-") != card.activity.replace("_", "-"):
        found.append(mismatch("activity", card.activity, row.activity, "The agent is doing something else."))
    if row.task and row.task.strip() and row.task != card.task:
        found.append(mismatch("task", card.task, row.task, "The agent has another task."))
    if row.lifecycle and row.lifecycle != card.lifecycle:
        found.append(mismatch("lifecycle", card.lifecycle, row.lifecycle, "The agent declared another lifecycle."))
    return found
