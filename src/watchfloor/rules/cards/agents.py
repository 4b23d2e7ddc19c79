"""From all the sources' observations to one status for each agent."""

from collections import defaultdict
from collections.abc import Iterable

from watchfloor.model.cards import Card, Observation
from watchfloor.model.clock import iso
from watchfloor.model.sessions import Pending, State
from watchfloor.rules.cards.activity import judge_activity, waiting_since
from watchfloor.rules.cards.drawing import draw_card, is_behind_prompt
from watchfloor.rules.cards.presence import has_card, has_ended, judge_presence
from watchfloor.rules.cards.prompts import ask_once
from watchfloor.rules.cards.signs import Signs, gather_signs
from watchfloor.rules.cards.status import AgentStatus
from watchfloor.rules.cards.subagents import follow_parent
from watchfloor.rules.session.summary import resting_state


def agent_statuses(observations: Iterable[Observation], now: float) -> list[AgentStatus]:
    """The status of every agent that was observed, shown or not, in the order in which each first appears."""
    statuses = [agent_status(group, now) for group in _group_by_agent(observations)]
    local = {status.card.instance_id: status for status in statuses if not status.card.machine}
    subagents: defaultdict[str, list[AgentStatus]] = defaultdict(list)
    for status in statuses:
        card = status.card
        if card.machine:
            # Where a presence file names an agent that has a card here too, the local card wins.
            twin = local.get(card.instance_id)
            if twin and twin.card.attention == "crashed":
                twin.shown = False  # It has been resumed there.
            elif twin and twin.shown:
                status.shown = False
        elif card.parent:
            follow_parent(status, local.get(card.parent))
            subagents[card.parent].append(status)
    for parent in subagents.keys() & local.keys():
        ask_once(local[parent], subagents[parent])
    return statuses


def agent_status(observations: list[Observation], now: float) -> AgentStatus:
    """The status of one agent by its own observations, without regard to its parent or its subagents."""
    signs = gather_signs(observations)
    presence = judge_presence(signs, now)
    judged = judge_activity(signs, online=presence.online, now=now)
    card = draw_card(observations, signs, presence, judged)
    card.retrying = judged.retrying
    card.suspended = judged.halted == "suspended"
    card.attention = judged.halted or judged.need
    if card.attention:
        card.attention_since = iso(waiting_since(signs, judged))
    shown = has_card(signs, card.activity, now)
    state = _state_in_lists(signs, card, shown)
    return AgentStatus(
        card=card,
        shown=shown,
        ended=has_ended(signs) and not (shown and card.attention == "crashed"),
        process_alive=signs.process_alive,
        process_started_at=signs.process_started_at,
        state=state,
        pending=_awaited(signs, card) if state == "waiting" else None,
        summary=signs.summary,
        observations=observations,
        aliases=signs.aliases,
        unconfirmed=signs.ledger is not None and signs.ledger.unconfirmed,
    )


def _group_by_agent(observations: Iterable[Observation]) -> list[list[Observation]]:
    """Harnery and Claude Code's transcript know one agent by the same session id, and it gets one card."""
    groups: dict[tuple[str | None, str], list[Observation]] = {}
    for observation in observations:
        machine = observation.heartbeat.machine if observation.heartbeat else None
        groups.setdefault((machine, observation.session), []).append(observation)
    return list(groups.values())


def _state_in_lists(signs: Signs, card: Card, shown: bool) -> State:
    summary = signs.summary
    # Milpa's ledger decides the state itself.
    if summary.recorded_state or not shown:
        return resting_state(summary)
    if card.attention == "crashed":
        return "interrupted"
    if card.activity == "needs-input" or card.attention == "suspended":
        return "waiting"
    if _is_running(signs, card):
        return "running"
    # That the last turn went wrong says more than that the agent is still open.
    if summary.phase in ("failed", "interrupted"):
        return resting_state(summary)
    if _is_held_open(signs, card):
        return "idle"
    return resting_state(summary)


def _is_running(signs: Signs, card: Card) -> bool:
    if card.presence != "online":
        return False
    # A card admits doubt about a turn that has long been silent. A list has no word for that.
    if card.activity == "unknown":
        return signs.summary.phase == "working"
    return card.activity == "working"


def _is_held_open(signs: Signs, card: Card) -> bool:
    """Whether more than a recent record says that the agent is still open. `claude -p` exits as its turn ends."""
    if signs.process_alive:
        return True
    would_report_an_end = signs.ledger is not None or signs.hook is not None
    return card.presence == "online" and would_report_an_end


def _awaited(signs: Signs, card: Card) -> Pending:
    if card.attention == "suspended":
        return Pending(reason="suspended", question="Its process is stopped. `fg` lets it go on.")
    pending = signs.summary.pending
    if pending and not is_behind_prompt(signs.summary, card.need):
        return pending
    # A permission prompt is known from the registry or the hook. The transcript has only the open call.
    return Pending(reason=card.need or "question", question=card.doing or "")
