"""What a coding session left owing when its last turn ended, and the closure verdict that follows from it."""

from collections.abc import Sequence

from watchfloor.model.evidence import RECORDED_DEBT, Closure
from watchfloor.model.sessions import Summary
from watchfloor.model.values import one_line, plural
from watchfloor.rules.commands.outcomes import CHECKS, DID_NOT_RUN
from watchfloor.rules.session.rows import DebtRow
from watchfloor.rules.session.work import NAMED_EDITS, Moment, Work
from watchfloor.rules.verdicts.claims import Subagent, rejudge, with_subagents

_MAX_REASONS = 16
DERIVED_DEBT = {
    "failing_check": "A test run, build or lint failed, and no run at least as wide has passed since.",
    "unchecked_edits": "Source was edited, and no check has run since.",
    "open_todos": "The turn ended with items of the agent's own list still open.",
    "unbacked_claim": "The closing message states something that the record contradicts or does not show.",
}
DEBT_KINDS = RECORDED_DEBT | DERIVED_DEBT


def assess(
    summary: Summary, own: Work, subagents: Sequence[Subagent], first_own_position: int
) -> tuple[list[DebtRow], Closure | None]:
    """What lies before `first_own_position` was inherited, and is the debt of the session that it was copied from."""
    work = with_subagents(own, subagents) if subagents else own
    over = summary.phase not in ("working", "waiting")
    debt: list[DebtRow] = []

    def owe(kind: str, at: Moment, text: str, helper: bool = False) -> None:
        link = own.delegated[1] if helper else at[1]
        if link >= first_own_position and (not helper or link <= own.owing_until):
            debt.append(DebtRow(link, link, at[0] or None, kind, text))

    checks = [check for check in work.checks if check.kind in CHECKS]
    latest = {check.kind: check for check in checks}
    for check in checks:
        # A mistyped command is owed only until the next try.
        stands = check.outcome == "failed" and (check.detail != DID_NOT_RUN or check is latest[check.kind])
        if stands and (check.owed or check.session or over):
            by = " in a subagent" if check.session else ""
            text = f"{one_line(check.command, 100)} failed{by}{': ' if check.detail else ''}{check.detail}"
            owe("failing_check", check.at, text, bool(check.session))
    edits = work.edits if over else own.owed_edits
    unchecked = [path for path, order in edits.items() if not checks or order > checks[-1].order()]
    if unchecked and max(work.last_hidden_check, work.delegated) < (last := edits[unchecked[-1]][0]):
        files = ", ".join(unchecked[-NAMED_EDITS:]) + (" and others" if len(unchecked) > NAMED_EDITS else "")
        text = f"{files} edited after the last check" if checks else f"{files} edited, and no check was run"
        owe("unchecked_edits", last, text, over and own.edits.get(unchecked[-1], (None,))[0] != last)
    if own.owed_todos and (todos := own.open_todos()):
        owe("open_todos", own.todos_at, one_line(f"{plural(len(todos), 'todo')} open: {'; '.join(todos)}", 300))
    claims = [rejudge(claim, subagents) for claim in own.claims.values() if claim.at[1] >= first_own_position]
    unproven = []
    for claim in claims:
        if any(c.kind in claim.said.about and c.outcome == "passed" and c.at > claim.at for c in work.checks):
            continue
        if claim.verdict in ("contradicted", "unsupported"):
            owe("unbacked_claim", claim.at, f"“{claim.said.quote}” {claim.reason}")
        elif claim.verdict == "unknown":
            unproven.append(claim.reason)

    edited = any(at[1] >= first_own_position or path not in own.edits for path, (at, _) in work.edits.items())
    if not over or not (debt or claims or edited):
        return debt, None
    reasons = [item.text for item in debt] + unproven
    if summary.phase in ("interrupted", "failed"):
        reasons.append(f"The last turn {'ended on an error' if summary.phase == 'failed' else 'was interrupted'}.")
    if edited and not reasons and not any(c.outcome == "passed" and not work.edited_after(c) for c in checks):
        reasons.append("The record shows no passing check after the last edit.")
    return debt, Closure(not reasons, len(reasons), tuple(reasons[:_MAX_REASONS]), "derived")
