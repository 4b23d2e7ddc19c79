"""How much of the time between two steps of a turn the agent was at work."""

from collections.abc import Iterable

from watchfloor.rules.session.calls import Call

SURELY_ACTIVE_SECONDS = 5
"""A gap up to this needs no closer look, and most are."""
_LONGEST_STEP_SECONDS = 15 * 60
"""After a longer silence the agent was waiting for approval, or the machine slept. No record says when those end."""
_LONGEST_DELEGATION_SECONDS = 2 * 60 * 60


def active_part(gap: float, open_calls: Iterable[Call]) -> float:
    """The seconds of a gap that count as work, given the calls that were open in it."""
    actions = {call.action for call in open_calls}
    if "question" in actions:
        return 0
    longest = _LONGEST_DELEGATION_SECONDS if "delegate" in actions else _LONGEST_STEP_SECONDS
    return gap if gap <= longest else 0
