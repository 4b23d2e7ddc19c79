"""What a coding session left owing when its last turn ended.

Each kind of debt is one entry of `DEBT_RULES`; docs/how-to/add-a-rule.md says how to add one.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from watchfloor.model.evidence import RECORDED_DEBT, Closure
from watchfloor.model.sessions import Summary
from watchfloor.model.values import one_line, plural
from watchfloor.rules.commands.findings import CHECKS, DID_NOT_RUN
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.moments import Moment
from watchfloor.rules.session.needs import Need
from watchfloor.rules.session.rows import DebtRow
from watchfloor.rules.session.work import NAMED_EDITS, Work
from watchfloor.rules.verdicts.claims import Subagent
from watchfloor.rules.verdicts.closure import derive_closure
from watchfloor.rules.verdicts.session_work import SessionWork

_COMMAND_CHARACTERS = 100
_TODOS_CHARACTERS = 300


class Owed(NamedTuple):
    """One item of debt, as a rule finds it."""

    at: Moment
    """The event that caused it. The item links to that row."""
    text: str
    by_subagent: bool = False
    """That event is in a subagent's record, so the item links to the session's last delegation instead."""
    need: Need | None = None


class DebtRule(NamedTuple):
    """One kind of debt. Its name and explanation appear in filters, legends and totals."""

    kind: str
    explanation: str
    find: Callable[[SessionWork], Iterator[Owed]]


def failing_checks(session: SessionWork) -> Iterator[Owed]:
    # A pass that settles a failure has already taken its place in the work, so each failure that is left stands.
    latest_of_kind = {check.kind: check for check in session.checks}
    for check in session.checks:
        if check.outcome != "failed":
            continue
        # A mistyped command, such as `pytest tests/tset.py`, is never run again. It is owed only until the next try.
        if check.detail == DID_NOT_RUN and check is not latest_of_kind[check.kind]:
            continue
        # A failure in the turn that is under way may yet be mended.
        if session.at_rest or check.owed or check.subagent:
            need = Need(check.branch, (check.kind,), failure=check)
            yield Owed(check.at, _describe_failure(check), by_subagent=bool(check.subagent), need=need)


def _describe_failure(check: Check) -> str:
    text = f"{one_line(check.command, _COMMAND_CHARACTERS)} failed"
    if check.subagent:
        text += " in a subagent"
    if check.detail:
        text += f": {check.detail}"
    return text


def unchecked_edits(session: SessionWork) -> Iterator[Owed]:
    edits = session.joined.edits if session.at_rest else session.own.owed_edits
    paths = list(edits)
    if session.checks:
        last_check = session.checks[-1]
        paths = [path for path in paths if edits[path] > last_check.started]
    if not paths:
        return
    newest = paths[-1]
    edited_at = edits[newest].moment
    # A later `./scripts/ci.sh` or subagent may have checked them where we cannot see.
    if session.joined.last_possible_check() >= edited_at:
        return
    own_edit = session.own.edits.get(newest)
    is_own_edit = own_edit is not None and own_edit.moment == edited_at
    text = _describe_edits(paths, ever_checked=bool(session.checks))
    need = Need(session.summary.branch or "", CHECKS, paths=tuple(paths))
    yield Owed(edited_at, text, by_subagent=session.at_rest and not is_own_edit, need=need)


def _describe_edits(paths: list[str], ever_checked: bool) -> str:
    files = ", ".join(paths[-NAMED_EDITS:])
    if len(paths) > NAMED_EDITS:
        files += " and others"
    if ever_checked:
        return f"{files} edited after the last check"
    return f"{files} edited, and no check was run"


def open_todos(session: SessionWork) -> Iterator[Owed]:
    if not session.own.owed_todos:
        return
    todos = session.own.open_todos()
    if todos:
        text = f"{plural(len(todos), 'todo')} open: {'; '.join(todos)}"
        yield Owed(session.own.todos_at, one_line(text, _TODOS_CHARACTERS))


def unbacked_claims(session: SessionWork) -> Iterator[Owed]:
    # A stale claim is left to `unchecked_edits`, which names the files.
    for claim in session.unsettled_claims():
        if claim.verdict in ("contradicted", "unsupported"):
            need = Need(session.summary.branch or "", claim.said.about) if claim.said.kind in CHECKS else None
            yield Owed(claim.at, f"“{claim.said.quote}” {claim.reason}", need=need)


DEBT_RULES = (
    DebtRule(
        kind="failing_check",
        explanation="A test run, build or lint failed, and no run at least as wide has passed since.",
        find=failing_checks,
    ),
    DebtRule(
        kind="unchecked_edits",
        explanation="Source was edited, and no check has run since.",
        find=unchecked_edits,
    ),
    DebtRule(
        kind="open_todos",
        explanation="The turn ended with items of the agent's own list still open.",
        find=open_todos,
    ),
    DebtRule(
        kind="unbacked_claim",
        explanation="The closing message states something that the record contradicts or does not show.",
        find=unbacked_claims,
    ),
)
"""Totals, and a closure verdict's reasons, are listed in this order."""

DERIVED_DEBT = {rule.kind: rule.explanation for rule in DEBT_RULES}
DEBT_KINDS = RECORDED_DEBT | DERIVED_DEBT
"""Every known kind of debt, with its explanation."""


def assess(
    summary: Summary, own: Work, subagents: Sequence[Subagent], first_own_position: int, *, died: bool = False
) -> tuple[list[DebtRow], Closure | None]:
    """A session's debt, and its closure verdict if it has one.

    What lies before `first_own_position` was inherited, and is the debt of the session that it was copied from.
    With `died`, a turn that the record leaves open is taken to be over, because no agent holds the session.
    """
    session = SessionWork(summary, own, subagents, first_own_position, died=died)
    debt = []
    for rule in DEBT_RULES:
        for owed in rule.find(session):
            link = _link(owed, session)
            if link is not None:
                at = owed.at.time or None
                debt.append(DebtRow(position=link, link=link, at=at, kind=rule.kind, text=owed.text, need=owed.need))
    return debt, derive_closure(session, debt)


def _link(owed: Owed, session: SessionWork) -> int | None:
    """The position of the row that shows the item, or None if the session does not owe it."""
    link = owed.at.position
    if owed.by_subagent:
        link = session.own.last_delegation.position
        # What a subagent leaves is owed only when the turn that started it has ended.
        if not session.at_rest and link > session.own.last_turn_end:
            return None
    if link < session.first_own_position:
        return None
    return link
