"""A subagent runs inside its parent's process, so each tells something about the other."""

from watchfloor.model.cards import Basis
from watchfloor.model.sessions import Summary
from watchfloor.rules.cards.signs import NO_SUMMARY, is_from_ledger
from watchfloor.rules.cards.status import AgentStatus
from watchfloor.rules.session.summary import resting_state

_START_TOLERANCE_SECONDS = 2
"""A process's start time is not exact, so it may seem a little later than a record which that process wrote."""


def follow_parent(child: AgentStatus, parent: AgentStatus | None) -> None:
    """Correct both statuses in place. `parent` is None if nothing was observed of it."""
    # A coordination ledger records the end of each of its agents, whoever started it.
    if any(map(is_from_ledger, child.observations)):
        return
    summary = child.observations[0].summary or NO_SUMMARY
    if _is_over(child, summary, parent):
        _end(child, summary)
        return
    if parent is None or not child.shown:
        return
    if parent.process_alive and not child.process_alive:
        _keep_online(child)
    _wait_for_subagent(parent)


def _is_over(child: AgentStatus, summary: Summary, parent: AgentStatus | None) -> bool:
    # A subagent that has answered has no prompt to wait at.
    if summary.phase not in ("working", "waiting"):
        return True
    if parent is None:
        return False
    # After SIGKILL the subagent's transcript stops in mid-turn. Only its parent's dead process shows that it is over.
    if parent.ended or parent.card.attention == "crashed":
        return True
    # The same, when `claude --resume` has brought the parent back in a new process since.
    if (parent.process_started_at or 0) > (summary.last_at or 0) + _START_TOLERANCE_SECONDS:
        return True
    return not child.process_alive and _awaits_nothing(parent)


def _awaits_nothing(parent: AgentStatus) -> bool:
    """Whether its turn is over with nothing left in the background, as after Esc while a subagent was at work."""
    if parent.card.attention == "suspended":
        return False
    summary = parent.observations[0].summary
    return parent.card.activity == "idle" and summary is not None and not summary.background


def _end(child: AgentStatus, summary: Summary) -> None:
    child.ended = True
    child.shown = False
    child.state = resting_state(summary)
    child.pending = None


def _keep_online(child: AgentStatus) -> None:
    """Claude Code's registry lists only the parent. Without this, a subagent in a long build would fade out."""
    card = child.card
    card.presence = "online"
    card.basis["presence"] = Basis("inferred", "its parent's process is running")
    if card.activity == "unknown":
        card.activity = "working"
        card.basis["activity"] = Basis("inferred", "a turn is open")
    child.state = "waiting" if card.activity == "needs-input" else "running"


def _wait_for_subagent(parent: AgentStatus) -> None:
    """A parent that ends its turn while a subagent works will be woken by it, and does not need the user yet."""
    card = parent.card
    if parent.summary.ends_on_question:
        return
    if card.activity == "idle" and card.attention in (None, "finished"):
        card.background = True
        card.basis["activity"] = Basis("inferred", "its turn is over, and a subagent of its own is at work")
        card.need = None
        card.attention = None
        card.attention_since = None
