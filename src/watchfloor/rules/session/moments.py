"""When something happened, in a form that puts the events of a session and of its subagents in one order."""

from typing import NamedTuple


class Moment(NamedTuple):
    """When an event happened. Moments compare by time, and by position where the times are equal.

    Building one costs several times as much as a bare tuple, so it is done only for events that bear on a verdict.
    """

    time: float
    """The latest time that the session had shown by then, so it never runs backwards. 0 if it had shown none."""
    position: int


class StepMoment(NamedTuple):
    """When one step of a command line ran. In `pytest && sed -i s/a/b/ cart.py`, only `step` says which came first."""

    moment: Moment
    step: int = 0


NEVER = Moment(0.0, 0)
"""Earlier than every event."""
BEFORE_ALL = StepMoment(NEVER)
