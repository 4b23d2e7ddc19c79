"""Whether an agent is there, and whether it has a card."""

from typing import NamedTuple

from watchfloor.model.cards import Activity, Basis
from watchfloor.model.clock import DAY, HOUR, MINUTE
from watchfloor.rules.cards.signs import Signs

FRESH = 5 * MINUTE
"""Seconds for which an agent counts as online after its last sign, where there is no process to check."""
REMOTE_FRESH = 2 * MINUTE
"""Seconds for which another machine's cards are believed after it last published them."""
REMOTE_GONE = 10 * MINUTE
"""Seconds of silence after which another machine's cards leave."""
_KEEP_SILENT = HOUR
"""Seconds for which an agent with no process to check keeps its card."""
_KEEP_CRASHED = HOUR
"""Seconds for which an agent that died in mid-turn keeps its card."""
_KEEP_WAITING = DAY
"""As `_KEEP_SILENT`, for one that needs input. A question asked in the evening should be there in the morning."""


class JudgedPresence(NamedTuple):
    online: bool
    basis: Basis


def judge_presence(signs: Signs, now: float) -> JudgedPresence:
    """Online or not known. There is no "offline": an agent that is gone has no card, unless it crashed."""
    # Silence means nothing beside a running process: an agent that is left at its prompt writes nothing for days.
    heartbeat = signs.heartbeat
    if heartbeat and signs.process_alive:
        return JudgedPresence(True, Basis("inferred" if heartbeat.inferred else "observed", heartbeat.why))

    if heartbeat and has_crashed(signs):
        return JudgedPresence(False, Basis("observed", heartbeat.why))

    machine_silence = _machine_silence(signs, now)
    if machine_silence is not None and machine_silence > REMOTE_FRESH:
        return JudgedPresence(False, Basis("unknown", "its machine has been silent for over 2 minutes"))

    # A Milpa agent names no process, and an agent in a container has one that we cannot see.
    why_unchecked = _why_unchecked(signs)
    if now - signs.last_at < FRESH:
        return JudgedPresence(True, Basis("inferred", f"it gave a sign in the last 5 minutes; {why_unchecked}"))
    return JudgedPresence(False, Basis("unknown", f"no sign for over 5 minutes; {why_unchecked}"))


def has_ended(signs: Signs) -> bool:
    """Whether anything tells of its end. One sign is enough: after SIGKILL, all but the process still say "working"."""
    if signs.summary.phase == "ended":
        return True
    return any(heartbeat.process == "gone" for heartbeat in signs.heartbeats)


def has_crashed(signs: Signs) -> bool:
    """Whether its process died in mid-turn, with no sign that the user closed it."""
    heartbeat = signs.heartbeat
    if heartbeat is None or heartbeat.process != "gone":
        return False
    # A subagent's parent tells of it, and an agent that has written nothing had no work to lose.
    if signs.is_subagent or not signs.has_record:
        return False
    # An agent that has reported its own end had the time to do so.
    if signs.summary.phase == "ended" or (signs.hook and signs.hook.process == "gone"):
        return False
    if heartbeat.crashed is not None:
        return heartbeat.crashed
    if signs.ledger and signs.ledger.process == "gone":
        return False
    return signs.summary.in_mid_turn


def has_card(signs: Signs, activity: Activity, now: float) -> bool:
    """Whether it belongs on the Floor."""
    # Another machine lists its own agents, so only the age of its list matters.
    machine_silence = _machine_silence(signs, now)
    if machine_silence is not None:
        return machine_silence < REMOTE_GONE
    if signs.heartbeat and has_crashed(signs):
        # It may have been silent for hours before it died, in a long build or at a prompt.
        died_at = max(signs.last_at, signs.heartbeat.last_alive_at or 0)
        return now - died_at < _KEEP_CRASHED
    if has_ended(signs):
        return False
    if signs.process_alive:
        return True
    silence = now - signs.last_at
    if activity == "needs-input":
        return silence < _KEEP_WAITING
    return silence < _KEEP_SILENT


def _machine_silence(signs: Signs, now: float) -> float | None:
    """Seconds since the agent's machine last published it. None for an agent of this machine."""
    if signs.ledger is None or signs.ledger.published_at is None:
        return None
    return now - signs.ledger.published_at


def _why_unchecked(signs: Signs) -> str:
    for heartbeat in signs.heartbeats:
        if heartbeat.process == "unchecked":
            return heartbeat.why
    return "there is no process to check"
