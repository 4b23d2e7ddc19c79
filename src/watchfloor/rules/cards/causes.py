"""Why a captured card differs from the fresh read: it has fallen behind, or it was wrong when it was drawn."""

from collections.abc import Callable

from msgspec.structs import replace

from watchfloor.model.audit import CapturedCard, Cause
from watchfloor.model.cards import Observation
from watchfloor.model.sessions import Summary
from watchfloor.rules.cards.agents import agent_statuses
from watchfloor.rules.cards.compare import STATE_FIELDS, authority_row, differences
from watchfloor.rules.cards.signs import is_from_ledger
from watchfloor.rules.cards.status import AgentStatus

EarlierSummary = Callable[[Observation], Summary | None]
"""Gives an observation's summary as it stood at the card's cursor, or None if the records no longer lead there."""


def cause_of_missing_card(status: AgentStatus, drawn_at: float) -> Cause:
    """`behind` if the agent began only after the scene was drawn. Otherwise there is no cursor to replay to."""
    start_times = []
    for observation in status.observations:
        for sign in (observation.summary, observation.heartbeat):
            if sign and sign.started_at:
                start_times.append(sign.started_at)
    if min(start_times, default=0) >= drawn_at:
        return "behind"
    return "unknown"


def cause_of_mismatch(
    card: CapturedCard, field: str, status: AgentStatus, earlier_summary: EarlierSummary, drawn_at: float
) -> Cause:
    """`behind` if the card's `field` was right when drawn, `wrong` if it was not, `unknown` if that cannot be told."""
    rewound = []
    for observation in status.observations:
        earlier = _rewind(observation, earlier_summary)
        if earlier is None:
            return "unknown"
        rewound.append(earlier)

    status_then = agent_statuses(rewound, drawn_at)[0]
    findings_then = differences(card, authority_row(status_then))
    same_matter = STATE_FIELDS if field in STATE_FIELDS else (field,)
    if all(finding.field not in same_matter for finding in findings_then):
        return "behind"
    if all(_can_be_replayed(field, observation) for observation in status.observations):
        return "wrong"
    return "unknown"


def _rewind(observation: Observation, earlier_summary: EarlierSummary) -> Observation | None:
    """The observation as it stood at the card's cursor, as far as the records tell."""
    if observation.heartbeat and is_from_ledger(observation):
        heartbeat = observation.heartbeat.earlier
        return replace(observation, heartbeat=heartbeat) if heartbeat else None
    summary = earlier_summary(observation)
    return replace(observation, summary=summary) if summary else None


def _can_be_replayed(field: str, observation: Observation) -> bool:
    """Whether all that this observation says about `field` comes from records that keep their history."""
    # A mark as seen leaves no trace once it is undone.
    if field == "attention":
        return False
    heartbeat = observation.heartbeat
    if heartbeat and is_from_ledger(observation):
        # Harnery keeps a task's words in `active/*.json`, and overwrites them. They are known to be the same as
        # then only if the ledger has not moved since.
        if field == "task":
            return heartbeat.earlier is not None and heartbeat.earlier.cursor == heartbeat.cursor
        # A pending end is in a request file, which keeps no history either.
        return field != "ledger state"

    # Nobody can tell what a process, a lock or the hook's file said a minute ago.
    if field in ("card", "presence"):
        return observation.hook is None and heartbeat is None
    # Whether its turn had finished depends on its subagents, and those are not replayed.
    if field == "need" and observation.summary and observation.summary.background:
        return False
    if field in STATE_FIELDS:
        # Codex's lock tells nothing of activity, while Claude Code's registry entry does.
        return observation.hook is None and (heartbeat is None or heartbeat.activity is None)
    return True
