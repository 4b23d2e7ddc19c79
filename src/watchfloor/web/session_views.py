"""The views that stand under a session's header, and what each one's template is given.

A view is drawn by `components/NAME.html`: first with the page, and then again whenever the session has changed. The
transcript is not among them, since its rows are fetched and redrawn one by one.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from watchfloor.console import Console
from watchfloor.model.answers import Row
from watchfloor.model.changes import Changes
from watchfloor.model.evidence import Turn
from watchfloor.model.sessions import SessionRow

View = Literal["outcome", "transcript", "changes", "cost"]

_MAX_PROMPTS = 100
_LATEST_ROWS = 6
_LATEST_EVIDENCE = 20
_NOT_ITS_OWN = {"inherited", "taken back"}


class Wanted(NamedTuple):
    """What a view is asked to show."""

    session: SessionRow
    turn: int | None = None
    is_first_drawing: bool = False
    """The page waits for it. So it leaves out the changes, for which the record of every edit has to be read."""


def view_values(console: Console, view: View, wanted: Wanted) -> dict[str, Any]:
    """What the template of `view` is given, beside the session's `timeline` and `outline`."""
    return _VALUES[view](console, wanted)


def _outcome(console: Console, wanted: Wanted) -> dict[str, Any]:
    session = wanted.session
    turns = [turn for turn in console.claims(session.id, session.source).turns if not turn.taken_back]
    prompts = console.timeline(session.id, _MAX_PROMPTS, source=session.source, show="prompts")
    own_prompts = [row for row in prompts.events if _is_own(row)]
    closing = _closing_message(console, session, turns)

    latest = []
    if closing is None or session.state in ("running", "waiting") or turns[-1].closing != closing.position:
        latest = console.timeline(session.id, _LATEST_ROWS, source=session.source).events

    # A ledger has no patches and no claims. The evidence that it recorded is what it has to show.
    evidence = []
    if session.origin == "recorded":
        evidence = console.evidence(session=session.id, source=session.source, limit=_LATEST_EVIDENCE).rows

    return {
        "changes": _changes_or_none(console, wanted._replace(turn=None), patches=False),
        "prompts": own_prompts,
        "has_all_prompts": prompts.earlier is None or any("inherited" in row.flags for row in prompts.events),
        "closing": closing,
        "latest": latest,
        "evidence": evidence,
    }


def _closing_message(console: Console, session: SessionRow, turns: list[Turn]) -> Row | None:
    """The last word of the latest turn that came to its end, unshortened."""
    positions = [turn.closing for turn in turns if turn.closing and turn.outcome == "finished"]
    if not positions:
        return None
    position = max(positions)
    rows = console.timeline(session.id, 1, source=session.source, after=position - 1).events
    closing = next(filter(_is_own, rows), None)
    if closing and closing.clipped:
        closing.detail = console.event(session.id, position, session.source).text
    return closing


def _is_own(row: Row) -> bool:
    return _NOT_ITS_OWN.isdisjoint(row.flags)


def _changes(console: Console, wanted: Wanted) -> dict[str, Any]:
    return {"changes": _changes_or_none(console, wanted, patches=True)}


def _changes_or_none(console: Console, wanted: Wanted, *, patches: bool) -> Changes | None:
    if wanted.is_first_drawing:
        return None
    return console.changes(wanted.session.id, wanted.session.source, turn=wanted.turn, patches=patches)


def _cost(console: Console, wanted: Wanted) -> dict[str, Any]:
    return {"cost": console.cost(wanted.session.id, wanted.session.source)}


_VALUES: dict[View, Callable[[Console, Wanted], dict[str, Any]]] = {
    "outcome": _outcome,
    "changes": _changes,
    "cost": _cost,
}
