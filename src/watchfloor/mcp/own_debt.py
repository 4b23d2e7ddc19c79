"""What a session owes while its turn is still open.

Pages wait for the end of a turn, since a test that fails in mid-turn is no news to the user. But an agent that asks
about itself is always in mid-turn, and would be told that it owes nothing while its tests fail. The index already holds
what it would owe if it stopped now, for the case that it dies.
"""

import dataclasses

from watchfloor import reads
from watchfloor.console import Console
from watchfloor.index.query import evidence
from watchfloor.model.answers import DebtList
from watchfloor.model.filters import DebtFilter

_IN_MID_TURN = "This session's turn is still open. The rows are what it would owe if it stopped now."


def _debt(console: Console, given: DebtFilter) -> DebtList:
    settled = reads.DEBT.call(console, given)
    if given.session is None or not _is_live_here(console, given.session):
        return settled
    # With no live states, every session counts as one that has stopped.
    if_stopped = evidence.debt(console._catalog, given.as_of(console.clock.now), live={})
    if (if_stopped.rows, if_stopped.total) == (settled.rows, settled.total):
        return settled
    if_stopped.warnings = [_IN_MID_TURN, *settled.warnings]
    if_stopped.incomplete = settled.incomplete
    return if_stopped


def _is_live_here(console: Console, session: str) -> bool:
    return any(card.instance_id == session and card.machine is None for card in console.scene().cards)


DEBT = dataclasses.replace(reads.DEBT, call=_debt)
"""As the read `debt`, but for one live session it counts the open turn too."""
