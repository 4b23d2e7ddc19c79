"""A subagent's request for permission appears in its parent's terminal. One card asks, and it names the call."""

from watchfloor.model.cards import Basis
from watchfloor.model.clock import ROUNDING_SECONDS, instant
from watchfloor.model.sessions import Pending
from watchfloor.rules.cards.status import AgentStatus


def ask_once(parent: AgentStatus, subagents: list[AgentStatus]) -> None:
    """Correct the statuses in place. Claude Code's registry and all hooks tell of a subagent's wait as the parent's."""
    if parent.card.need != "permission" or parent.card.basis["activity"].kind != "observed":
        return
    candidates = [each for each in (parent, *subagents) if each.shown and each.summary.asked]
    if not candidates:
        return
    asker = _likeliest_asker(candidates, prompt_at=instant(parent.card.attention_since) or 0)
    if asker is parent:
        return

    parent.card.doing = asker.summary.asked
    parent.card.doing_since = parent.card.attention_since
    parent.pending = Pending("permission", asker.summary.asked or "")

    card = asker.card
    card.activity = "needs-input"
    card.basis["activity"] = Basis("inferred", "its parent asks for permission, and this call is open")
    card.doing = asker.summary.asked
    card.need = None
    card.attention = None
    card.attention_since = None
    asker.state = "waiting"
    asker.pending = parent.pending


def _likeliest_asker(candidates: list[AgentStatus], prompt_at: float) -> AgentStatus:
    """A prompt follows its call at once. An older call is running, and a later one waits its turn."""
    in_time = [each for each in candidates if _asked_at(each) < prompt_at + ROUNDING_SECONDS]
    if in_time:
        return max(in_time, key=_asked_at)
    return min(candidates, key=_asked_at)


def _asked_at(status: AgentStatus) -> float:
    return status.summary.asked_since or 0
