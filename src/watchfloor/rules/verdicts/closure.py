"""The closure verdict on a coding session: whether its record shows that the work was done, and if not, why."""

from watchfloor.model.evidence import Closure
from watchfloor.rules.session.rows import DebtRow
from watchfloor.rules.verdicts.session_work import SessionWork

_MAX_LISTED_REASONS = 16


def derive_closure(session: SessionWork, debt: list[DebtRow]) -> Closure | None:
    """None while a turn is under way, and for a session with nothing to verify, such as one that only read code."""
    if not session.at_rest:
        return None
    edited = session.edited_source()
    if not (debt or session.claims or edited):
        return None

    reasons = [item.text for item in debt]
    reasons += [claim.reason for claim in session.unsettled_claims() if claim.verdict in ("unknown", "stale")]
    for check in session.checks:
        if check.outcome == "failed" and session.may_be_mended(check):
            reasons.append(f"{check.command} failed, and the record does not show how its repeat ended.")
    if session.joined.forgot_failures:
        reasons.append("More checks failed than are remembered, and no whole test run has passed since.")
    if session.summary.phase == "failed":
        reasons.append("The last turn ended on an error.")
    elif session.summary.phase == "interrupted":
        reasons.append("The last turn was interrupted.")
    elif session.summary.phase in ("working", "waiting"):
        reasons.append("The session stopped in the middle of a turn.")
    # An edit followed by `./scripts/ci.sh` is no debt, as the script may have checked it. Nor is it verified.
    if edited and not reasons and not _passed_after_last_edit(session):
        reasons.append("The record shows no passing check after the last edit.")
    listed = tuple(reasons[:_MAX_LISTED_REASONS])
    return Closure(verified=not reasons, reasons=len(reasons), why=listed, origin="derived")


def _passed_after_last_edit(session: SessionWork) -> bool:
    edits = session.joined.edits
    passes = [check for check in session.checks if check.outcome == "passed"]
    return any(check.started > edits.last_forgotten and not edits.since(check.started) for check in passes)
