"""Joins the folded epoch with the small files beside it, into one heartbeat for each agent."""

from pathlib import Path

from watchfloor.model.cards import Activity, Declaration, Heartbeat, Need
from watchfloor.model.values import one_line
from watchfloor.sources.agents.harnery import side_files
from watchfloor.sources.agents.harnery.coordination import Generation
from watchfloor.sources.agents.harnery.envelope import native_id
from watchfloor.sources.agents.harnery.side_files import AgentEntry
from watchfloor.sources.agents.harnery.view import EpochView

_ACTIVITIES: dict[str, Activity] = {
    "working": "working",
    "idle": "idle",
    "needs_input": "needs-input",
    "needs-input": "needs-input",
}
_PERMISSION_WAITS = {"permission", "approval"}
_WAITS_FOR_NOBODY = {"scheduled", "rate_limit"}
_NEED_OF_OUTCOME: dict[str | None, Need] = {
    "succeeded": "finished",
    "unknown": "finished",
    "failed": "failed",
    "timed_out": "failed",
}
"""A turn that was cancelled, denied or interrupted is left out, since the user ended it."""
_MAX_REASON_CHARACTERS = 300
_SHORT_ID_CHARACTERS = 8
_NO_CACHE = AgentEntry()


class LocalAgents:
    """The agents of one `.harnery/` folder at one moment. Making one reads the small files afresh."""

    def __init__(self, folder: Path, view: EpochView) -> None:
        self._folder = folder
        self._coordination = view.coordination
        self._earlier = view.earlier
        self._caches = side_files.read_caches(folder)
        self._names = side_files.read_names(folder)
        # These files are read at every look, and matter only to an agent that has not ended.
        anyone_is_live = any(not generation.terminal for generation in view.coordination.current.values())
        self._ledger_states = side_files.read_ledger_states(folder) if anyone_is_live else {}

    def heartbeats(self, now: float) -> list[Heartbeat]:
        """One for each agent of the epoch, even if it has ended, and for each that is about to enter it."""
        by_instance = {}
        for instance, generation in self._coordination.current.items():
            heartbeat = self._from_ledger(generation)
            heartbeat.doing = self._caption(generation, now) or heartbeat.doing
            if earlier := self._earlier.get(instance):
                heartbeat.earlier = self._from_ledger(earlier)
            by_instance[instance] = heartbeat
        for instance, cache in self._caches.items():
            if self._is_ahead_of_ledger(instance, cache):
                by_instance[instance] = self._from_cache(instance, cache)
        return list(by_instance.values())

    def _from_ledger(self, generation: Generation) -> Heartbeat:
        cache = self._caches.get(generation.instance, _NO_CACHE)
        # The cache comes first, since the ledger has only the hash of an id with odd characters.
        session = cache.session or native_id(generation.instance)
        # After a restart the cache still holds the task of the life before.
        if cache.generation != generation.id:
            cache = _NO_CACHE
        return Heartbeat(
            session=session,
            why="the ledger names no process to check",
            process="gone" if generation.terminal else "unchecked",
            at=generation.touched_at,
            started_at=generation.started_at,
            activity=generation.activity,
            need=_need(generation),
            need_since=generation.waiting_since,
            agent=generation.platform or cache.platform or None,
            cwd=str(self._folder.parent),
            parent=self._live_parent(generation),
            doing=generation.doing,
            aliases=(generation.instance,),
            declared=self._declaration(generation, session, cache),
            cursor=generation.touched_line,
        )

    def _declaration(self, generation: Generation, session: str, cache: AgentEntry) -> Declaration:
        """The ledger decides whether there is a task or a reason, and the cache gives their words."""
        task = cache.task if generation.has_task else ""
        reason = cache.blocked_reason if generation.lifecycle == "blocked" else ""
        return Declaration(
            name=cache.name or self._names.get(session) or session,
            task=task or None,
            lifecycle=generation.lifecycle,
            ledger_state="terminal" if generation.terminal else self._ledger_states.get(generation.id, "live"),
            reason=one_line(reason, _MAX_REASON_CHARACTERS) or None,
        )

    def _live_parent(self, generation: Generation) -> str | None:
        parent = self._coordination.generations.get(generation.parent or "")
        if parent is None or parent.terminal:
            return None
        return native_id(parent.instance)

    def _caption(self, generation: Generation, now: float) -> str | None:
        if generation.terminal or not generation.tool_event:
            return None
        return side_files.read_caption(self._folder, generation.id, generation.tool_event, now)

    def _is_ahead_of_ledger(self, instance: str, cache: AgentEntry) -> bool:
        """Whether the cache tells of a new life whose `session.started` is not in the ledger yet.

        A cache from an archived epoch also names an unknown generation. Only its age tells it apart.
        """
        if cache.generation in self._coordination.generations:
            return False
        written_at = cache.at or 0
        known = self._coordination.current.get(instance)
        if known is None:
            return written_at > self._coordination.began_at
        return known.terminal and written_at > known.touched_at

    def _from_cache(self, instance: str, cache: AgentEntry) -> Heartbeat:
        heartbeat = _from_entry(cache, known_name=self._names.get(cache.session))
        heartbeat.unconfirmed = True
        heartbeat.aliases = (instance,)
        heartbeat.cwd = str(self._folder.parent)
        return heartbeat


def remote_heartbeats(folder: Path) -> list[Heartbeat]:
    """One for each agent that another machine has published. The rules for cards judge whether it is too old."""
    heartbeats = []
    for machine in side_files.read_remote_machines(folder):
        for agent in machine.agents:
            if not agent.session:
                continue
            heartbeat = _from_entry(agent, known_name=None)
            heartbeat.machine = machine.name
            heartbeat.published_at = machine.published_at
            heartbeats.append(heartbeat)
    return heartbeats


def _from_entry(entry: AgentEntry, known_name: str | None) -> Heartbeat:
    """An agent as a file describes it, with no ledger behind it."""
    activity = _ACTIVITIES.get(entry.activity, "unknown")
    return Heartbeat(
        session=entry.session,
        why="only a heartbeat file speaks for it",
        at=entry.at,
        activity=activity,
        need="question" if activity == "needs-input" else None,
        agent=entry.platform or None,
        declared=Declaration(
            name=entry.name or known_name or entry.session[:_SHORT_ID_CHARACTERS],
            task=entry.task.strip() or None,
            lifecycle=entry.lifecycle.strip() or None,
            ledger_state=None,
        ),
    )


def _need(generation: Generation) -> Need | None:
    """What the agent wants of a person. To Harnery every wait is `needs-input`, even that for a rate limit."""
    if generation.activity == "idle" and not generation.terminal:
        return _NEED_OF_OUTCOME.get(generation.turn_outcome)
    if generation.activity != "needs-input":
        return None
    kinds = set(generation.waits.values())
    if kinds & _PERMISSION_WAITS:
        return "permission"
    if kinds - _WAITS_FOR_NOBODY:
        return "question"
    return None
