"""What a coding session left owing when its last turn ended.

Each kind of debt is one entry of `DEBT_RULES`; docs/how-to/add-a-rule.md says how to add one.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from watchfloor.model.events import Todo
from watchfloor.model.evidence import RECORDED_DEBT, Closure
from watchfloor.model.sessions import Summary
from watchfloor.model.values import one_line, plural
from watchfloor.rules.commands.findings import CHECKS
from watchfloor.rules.session.checks import Check
from watchfloor.rules.session.edits import Edits
from watchfloor.rules.session.moments import BEFORE_ALL, Moment
from watchfloor.rules.session.needs import Need
from watchfloor.rules.session.rows import DebtRow
from watchfloor.rules.session.work import NAMED_EDITS, JudgedClaim, Work
from watchfloor.rules.verdicts.claims import Subagent
from watchfloor.rules.verdicts.closure import derive_closure
from watchfloor.rules.verdicts.session_work import SessionWork

_COMMAND_CHARACTERS = 100
_TODOS_CHARACTERS = 300
_PATHS_IN_NEED = 20
_EVENTS_UNTIL_LIST_IS_DROPPED = 60
"""About 15 tool calls: more than a commit and a pull request take."""
_EVENTS_UNTIL_LIST_IS_FORGOTTEN = 200
"""Within one turn, a single item may take longer."""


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
    failures = [check for check in session.checks if check.outcome == "failed" and not check.checked_nothing]
    failures = [check for check in failures if not session.may_be_mended(check)]
    # A failure in the turn that is under way may yet be mended.
    owed = [check for check in failures if session.at_rest or check.owed or check.subagent]
    for check in _each_once(owed):
        need = Need(check.branch, (check.kind,), failure=check)
        at = Moment(check.at.time, check.row)
        yield Owed(at, _describe_failure(check), by_subagent=bool(check.subagent), need=need)


def _each_once(failures: list[Check]) -> list[Check]:
    """Leave out a failure that another one stands for: a wider run's, or a later one with the same cause."""
    kept: list[Check] = []
    for check in failures:
        if not any(wider.kind == check.kind and wider.covers(check) for wider in kept):
            kept = [old for old in kept if not _have_one_cause(old, check)]
            kept.append(check)
    return kept


def _have_one_cause(first: Check, second: Check) -> bool:
    """`go build` and `go vet` both stop at the same syntax error."""
    if not (first.failure and second.failure and first.failure.why):
        return False
    return first.failure.why == second.failure.why


def _describe_failure(check: Check) -> str:
    text = f"{one_line(check.command, _COMMAND_CHARACTERS)} failed"
    if check.subagent:
        text += " in a subagent"
    if account := check.account():
        text += f": {account}"
    return text


def unchecked_edits(session: SessionWork) -> Iterator[Owed]:
    edits = session.joined.edits if session.at_rest else session.own.owed_edits
    real_checks = [check for check in session.checks if not check.checked_nothing]
    last_check = real_checks[-1].started if real_checks else BEFORE_ALL
    # The check for a script such as `release.sh` is to run it.
    paths = [path for path in edits.since(last_check) if not edits.files[path].tried]
    if not paths:
        return
    newest = edits.files[paths[-1]]
    # A later `./scripts/ci.sh` or subagent may have checked them where we cannot see.
    if session.joined.last_possible_check() >= newest.at.moment:
        return
    is_own_edit = session.own.edits.files.get(paths[-1]) == newest
    text = _describe_edits(paths, edits, ever_checked=bool(real_checks))
    need = Need(newest.branch, CHECKS, paths=tuple(paths[-_PATHS_IN_NEED:]))
    yield Owed(newest.at.moment, text, by_subagent=session.at_rest and not is_own_edit, need=need)


def _describe_edits(paths: list[str], edits: Edits, ever_checked: bool) -> str:
    files = ", ".join(paths[-NAMED_EDITS:])
    if len(paths) > NAMED_EDITS:
        files += " and others"
    changed = "removed" if all(edits.files[path].removed for path in paths) else "edited"
    if ever_checked:
        return f"{files} {changed} after the last check"
    return f"{files} {changed}, and no check was run"


def open_todos(session: SessionWork) -> Iterator[Owed]:
    work = session.own
    if not (work.todos_owed_since or session.at_rest):
        return
    # A list that later turns have worked past without touching it was dropped, and no longer says what is left.
    if work.todos_owed_since and work.last_turn_end - work.todos_owed_since > _EVENTS_UNTIL_LIST_IS_DROPPED:
        return
    if session.summary.last_seq - work.todos_at.position > _EVENTS_UNTIL_LIST_IS_FORGOTTEN:
        return
    todos = work.open_todos()
    if todos and not _was_only_left_unticked(todos, session):
        text = f"{plural(len(todos), 'todo')} open: {'; '.join(todo.text for todo in todos)}"
        yield Owed(work.todos_at, one_line(text, _TODOS_CHARACTERS))


def _was_only_left_unticked(todos: list[Todo], session: SessionWork) -> bool:
    """Agents start on their last item, see its tests pass or commit it, and answer without ticking it."""
    if [todo.status for todo in todos] != ["in_progress"]:
        return False
    work = session.own
    since = [check for check in work.checks if work.todos_at.position < check.at.position <= work.last_turn_end]
    return bool(since) and since[-1].outcome == "passed"


def unbacked_claims(session: SessionWork) -> Iterator[Owed]:
    # A stale claim is left to `unchecked_edits`, which names the files.
    claims = [claim for claim in session.unsettled_claims() if claim.verdict in ("contradicted", "unsupported")]
    # "Committed and pushed" makes two claims, and is one item.
    by_sentence: dict[tuple[Moment, str], list[JudgedClaim]] = {}
    for claim in claims:
        by_sentence.setdefault((claim.at, claim.said.quote), []).append(claim)
    for (at, quote), together in by_sentence.items():
        reasons = " ".join(claim.reason for claim in together)
        yield Owed(at, f"“{quote}” {reasons}", need=_need_of_claims(together, session))


def _need_of_claims(claims: list[JudgedClaim], session: SessionWork) -> Need | None:
    """Another session's pass can back one claim of a check. Its commit or push is of other work."""
    said = claims[0].said
    if len(claims) > 1 or said.kind not in CHECKS:
        return None
    return Need(session.summary.branch or "", said.about)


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
