"""Sorting what the sources say about one agent, and leaving out what is out of date.

Up to four things speak for an agent: its own records, its source's heartbeat (a registry entry, a lock or a process),
its hook, and a coordination ledger such as Harnery's. The other rules say which of them wins for each value.
"""

from msgspec import Struct
from msgspec.structs import replace

from watchfloor.model.cards import Declaration, Heartbeat, Observation
from watchfloor.model.sessions import Summary

NO_SUMMARY = Summary("")
"""Stands for the summary of an agent that has written nothing, such as Claude Code before its first prompt."""
_CLOSING_SECONDS = 5
"""How long after the ledger has recorded its end an agent may still write, without counting as resumed."""


class Signs(Struct, kw_only=True):
    """All that still speaks for one agent."""

    source: str
    """The source that holds its own records, or the ledger's if no other knows it."""
    session: str
    summary: Summary
    heartbeat: Heartbeat | None = None
    hook: Heartbeat | None = None
    ledger: Heartbeat | None = None
    aliases: tuple[str, ...] = ()

    @property
    def heartbeats(self) -> list[Heartbeat]:
        return [each for each in (self.heartbeat, self.hook, self.ledger) if each]

    @property
    def declared(self) -> Declaration | None:
        return self.ledger.declared if self.ledger else None

    @property
    def parent(self) -> str | None:
        """The session that started it, if it is a subagent."""
        if self.summary.parent:
            return self.summary.parent
        if self.ledger and self.ledger.parent:
            return self.ledger.parent
        return None

    @property
    def is_subagent(self) -> bool:
        return self.summary.subagent or self.parent is not None

    @property
    def has_record(self) -> bool:
        return self.summary is not NO_SUMMARY

    @property
    def process_alive(self) -> bool:
        """Its own process was checked, and is running."""
        return self.heartbeat is not None and self.heartbeat.process == "alive"

    @property
    def process_suspended(self) -> bool:
        return self.heartbeat is not None and self.process_alive and bool(self.heartbeat.suspended)

    @property
    def process_started_at(self) -> float | None:
        return self.heartbeat.started_at if self.heartbeat else None

    @property
    def last_at(self) -> float:
        """The time of its newest record or heartbeat, or 0 if none has a time."""
        times = [heartbeat.at or 0 for heartbeat in self.heartbeats]
        return max([self.summary.last_at or 0, *times])


def is_from_ledger(observation: Observation) -> bool:
    """Whether a coordination ledger made this observation."""
    return observation.heartbeat is not None and observation.heartbeat.declared is not None


def gather_signs(observations: list[Observation]) -> Signs:
    """The signs in these observations of one agent. There must be at least one."""
    from_ledger = next(filter(is_from_ledger, observations), None)
    others = [observation for observation in observations if observation is not from_ledger]
    if others:
        own = max(others, key=_is_alive_and_how_far)
        signs = Signs(
            source=own.source, session=own.session, summary=own.summary or NO_SUMMARY, heartbeat=own.heartbeat
        )
    else:
        own = observations[0]
        signs = Signs(source=own.source, session=own.session, summary=_setting_only(own.summary or NO_SUMMARY))

    if _turn_died_earlier(signs):
        signs.summary = replace(signs.summary, phase="interrupted", pending=None, guessed=False, doing=None)
    if own.hook and _hook_is_current(own.hook, signs):
        signs.hook = own.hook
    if from_ledger and from_ledger.heartbeat:
        ledger = from_ledger.heartbeat
        signs.aliases = ledger.aliases
        if not _resumed_since_end(ledger, signs):
            signs.ledger = ledger
    return signs


def _is_alive_and_how_far(observation: Observation) -> tuple[bool, int]:
    """Two accounts' folders may hold the same session, and only one of them knows of its process."""
    alive = observation.heartbeat is not None and observation.heartbeat.process == "alive"
    return alive, (observation.summary or NO_SUMMARY).events


def _setting_only(summary: Summary) -> Summary:
    """Where the agent runs, and on what.

    A coordination ledger's summary covers every generation of an agent, and its heartbeat only the current one.
    So what the agent is doing is taken from the heartbeat alone.
    """
    return Summary("", cwd=summary.cwd, model=summary.model, context_used=summary.context_used)


def _turn_died_earlier(signs: Signs) -> bool:
    """Whether the open turn in its records belongs to a process that was killed. Resuming may write nothing."""
    if not signs.summary.in_mid_turn or signs.heartbeat is None or signs.heartbeat.activity != "idle":
        return False
    return (signs.process_started_at or 0) > signs.summary.active_at


def _hook_is_current(hook: Heartbeat, signs: Signs) -> bool:
    """A hook speaks for one life of the agent, and only until the records say something newer."""
    told_at = hook.at or 0
    # Claude Code fires no `Stop` hook after Esc. The hook's file goes on saying "working", and only the
    # transcript has the interruption.
    if told_at < signs.summary.active_at and not _wait_is_open(hook, signs.summary):
        return False
    # `claude --resume` keeps the session's id. Until the new process runs the hook, the file still says "ended".
    return told_at >= (signs.process_started_at or 0)


def _wait_is_open(hook: Heartbeat, summary: Summary) -> bool:
    """Whether a call from before the hook's wait still has no result. The newer lines are then of a parallel one."""
    if hook.activity != "needs-input" or summary.asked_since is None:
        return False
    return summary.asked_since <= (hook.at or 0)


def _resumed_since_end(ledger: Heartbeat, signs: Signs) -> bool:
    """Whether the ledger has recorded the agent's end, and the agent has come back without it.

    That happens when a session that ran under Harnery is resumed where Harnery's hooks do not run.
    """
    if ledger.process != "gone":
        return False
    ended_at = ledger.at or 0
    if signs.process_started_at and signs.process_started_at > ended_at:
        return True
    wrote_at = signs.summary.last_at
    return wrote_at is not None and wrote_at - _CLOSING_SECONDS > ended_at
