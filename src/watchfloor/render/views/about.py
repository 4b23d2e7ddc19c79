"""What a session's page works out from its row and its debt."""

from collections.abc import Sequence

from watchfloor.model.clock import DAY, MINUTE, instant
from watchfloor.model.evidence import Closure, Debt
from watchfloor.model.sessions import SessionRow
from watchfloor.render.figures import duration, work_time


def other_reasons(closure: Closure | None, debts: Sequence[Debt]) -> list[str]:
    """A closure's reasons, each once, without those that only repeat an item of debt."""
    if closure is None:
        return []
    owed = {debt.detail for debt in debts}
    return [reason for reason in dict.fromkeys(closure.why) if reason not in owed]


def owed_positions(debts: Sequence[Debt]) -> set[int]:
    """The rows that there is still something to do about."""
    return {debt.position for debt in debts if not debt.superseded_by}


def time_in_all(session: SessionRow) -> str:
    """From its first record to its last, such as `of 2 h 5 min in all`. Empty if it was at work all that time."""
    first = instant(session.started_at)
    last = instant(session.last_at)
    if first is None or last is None:
        return ""
    span = last - first
    if span < (session.active_seconds or 0) + MINUTE:
        return ""
    in_all = duration(span) if span > 2 * DAY else work_time(span)
    return f"of {in_all} in all"
