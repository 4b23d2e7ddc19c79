"""The coordination fold: each generation's state, from one epoch's events in file order.

An event that contradicts those before it is a violation. The fold goes on, so that cards can still be drawn, but the
epoch can no longer serve as the authority.
"""

from msgspec import Struct

from watchfloor.model.cards import Activity
from watchfloor.model.clock import instant
from watchfloor.model.values import dig, string
from watchfloor.sources.agents.harnery.envelope import Envelope

_TASK_CHANGED = "coord.task_changed"
_LIFECYCLE_CHANGED = "coord.lifecycle_changed"
_DECLARATIONS = (_TASK_CHANGED, _LIFECYCLE_CHANGED, "coord.presence_changed")
# The last two are an observer's suspicion that an agent has gone. That neither ends it nor shows it to be alive.
_INERT_PREFIXES = ("ledger.", "health.", "lifecycle.sweep_observed", "session.termination_observed")


class Generation(Struct, kw_only=True):
    """One life of an agent, as the events so far describe it."""

    id: str
    instance: str
    platform: str | None
    parent: str | None
    """The id of the generation that started this one as a subagent."""
    started_at: float
    touched_at: float
    """The time of the last event that showed it to be alive."""
    touched_line: int
    """The number of that event's line. A card carries it as its cursor."""
    activity: Activity = "idle"
    terminal: bool = False
    """It has ended, and nothing reopens it."""
    declared: dict[str, str] = {}
    """The `new_state` of its latest declaration of each type."""
    waits: dict[str, str] = {}
    """The kind of each open wait, such as `permission`, by the wait's id."""
    waiting_since: float | None = None
    """When its oldest open wait began, or else when its last turn ended."""
    turn_outcome: str | None = None
    """That of its last turn, such as `succeeded`. None before the first has ended."""
    doing: str | None = None
    tool_event: str | None = None
    """The id of the `tool.requested` that `doing` describes."""

    @property
    def has_task(self) -> bool:
        """The ledger says only that a task is set. Its text is in the heartbeat cache."""
        return self.declared.get(_TASK_CHANGED) == "set"

    @property
    def lifecycle(self) -> str | None:
        """`active`, `blocked` or `done`, if it was declared."""
        return self.declared.get(_LIFECYCLE_CHANGED)


class _Claim(Struct, frozen=True):
    """An agent's hold on a file or the like. It belongs to the instance, so it survives a restart."""

    instance: str
    target_digest: str
    access: str


class _Delegation(Struct, frozen=True):
    parent_generation: str
    child_generation: str


class Coordination:
    """The state of all the agents of one epoch."""

    def __init__(self) -> None:
        self.generations: dict[str, Generation] = {}
        self.current: dict[str, Generation] = {}
        """For each instance its live generation or, if it has none, the one touched last."""
        self.began_at = 0.0
        """The time of the epoch's genesis."""
        self.violation: str | None = None
        """The first one, in words."""
        self._claims: set[_Claim] = set()
        self._delegations: dict[str, _Delegation] = {}
        self._decisions: dict[str, object] = {}
        """The state of each decision, by its id."""

    def apply(self, event: Envelope, line_number: int) -> None:
        """Take in the next event that the integrity checks admitted."""
        event_type = event.event_type
        at = instant(event.time.observed_at) or 0
        if event_type == "ledger.genesis":
            self.began_at = at
        elif event_type == "session.started":
            self._start_generation(event, at, line_number)
        elif event_type in _DECLARATIONS:
            self._declare(event, at, line_number)
        elif event_type == "coord.claim_changed":
            self._change_claim(event)
        elif event_type == "agent.started":
            self._start_delegation(event)
        elif event_type == "agent.completed":
            self._complete_delegation(event)
        elif event_type == "coord.identity_attested":
            self._verify(event)
        elif event_type == "decision.state_changed":
            self._change_decision(event)
        elif not event_type.startswith(_INERT_PREFIXES):
            self._touch(event, at, line_number)

    def _start_generation(self, event: Envelope, at: float, line_number: int) -> None:
        if event.scope.generation_id in self.generations:
            self._violate(event, "repeats a generation")
            return
        generation = Generation(
            id=event.scope.generation_id,
            instance=event.scope.instance_id,
            platform=event.attested("adapter"),
            parent=event.links.parent_generation_id,
            started_at=at,
            touched_at=at,
            touched_line=line_number,
        )
        self.generations[generation.id] = generation
        self.current[generation.instance] = generation

    def _declare(self, event: Envelope, at: float, line_number: int) -> None:
        generation = self._require_live_generation(event)
        if generation is None or not self._verify(event):
            return
        self._check_prior_state(event, stored=generation.declared.get(event.event_type))
        generation.declared[event.event_type] = string(event.payload.get("new_state"))
        generation.touched_at = at
        generation.touched_line = line_number

    def _change_claim(self, event: Envelope) -> None:
        if not self._verify(event):
            return
        claim = _Claim(
            instance=event.subject,
            target_digest=string(dig(event.payload, "target", "fingerprint", "digest")),
            access=string(event.payload.get("access")),
        )
        operation = event.payload.get("operation")  # The third, `denied`, changes nothing.
        if operation == "acquired":
            self._require_live_generation(event)
            self._claims.add(claim)
        elif operation == "released":
            if claim not in self._claims:
                self._violate(event, "releases a claim that is not held")
            self._claims.discard(claim)

    def _start_delegation(self, event: Envelope) -> None:
        delegation = _Delegation(event.scope.generation_id, str(event.payload.get("child_generation_id")))
        first = self._delegations.setdefault(string(event.payload.get("delegation_id")), delegation)
        # When a subagent is resumed, its start is repeated with the same parent and child.
        if first != delegation:
            self._violate(event, "starts a delegation a second time")

    def _complete_delegation(self, event: Envelope) -> None:
        started = self._delegations.get(string(event.payload.get("delegation_id")))
        started_child = started.child_generation if started else ""
        if str(event.payload.get("child_generation_id")) != started_child:
            self._violate(event, "closes a delegation that was not started with that child")

    def _change_decision(self, event: Envelope) -> None:
        if not self._verify(event):
            return
        decision = string(event.payload.get("decision_id"))
        self._check_prior_state(event, stored=self._decisions.get(decision))
        self._decisions[decision] = event.payload.get("new_state")

    def _touch(self, event: Envelope, at: float, line_number: int) -> None:
        """Any other event, even of a type that we do not know, shows that its generation is alive."""
        generation = self.generations.get(event.scope.generation_id)
        if generation is None:
            if event.event_type == "session.ended":
                self._violate(event, "names an unknown generation")
            return
        if generation.terminal:
            self._violate(event, "comes after its generation ended")
            return
        generation.touched_at = at
        generation.touched_line = line_number
        self._follow_activity(event, generation)

    def _follow_activity(self, event: Envelope, generation: Generation) -> None:
        match event.event_type:
            case "turn.started" | "session.resumed":
                generation.activity = "working"
            case "command.started":
                # Newer writers also record commands outside any turn, and those do not mean that the agent works.
                if event.scope.turn_id:
                    generation.activity = "working"
            case "tool.requested":
                generation.activity = "working"
                generation.doing = ": ".join(filter(None, (event.tool_name(), event.tool_paths())))
                generation.tool_event = event.event_id
            case "tool.completed":
                generation.doing = generation.tool_event = None
            case "turn.completed":
                generation.doing = generation.tool_event = None
                generation.activity = "idle"
                generation.turn_outcome = string(event.payload.get("outcome"))
                generation.waiting_since = generation.touched_at
            case "wait.started":
                self._start_wait(event, generation)
            case "wait.ended":
                self._end_wait(event, generation)
            case "session.ended":
                self._end_generation(event, generation)

    def _start_wait(self, event: Envelope, generation: Generation) -> None:
        if not self._verify(event):
            return
        if generation.activity != "needs-input":
            generation.waiting_since = generation.touched_at
        generation.waits[string(event.payload.get("wait_id"))] = string(event.payload.get("kind"))
        generation.activity = "needs-input"

    def _end_wait(self, event: Envelope, generation: Generation) -> None:
        if not self._verify(event):
            return
        if generation.waits.pop(string(event.payload.get("wait_id")), None) is None:
            self._violate(event, "ends a wait that is not open")
        generation.activity = "needs-input" if generation.waits else "working"

    def _end_generation(self, event: Envelope, generation: Generation) -> None:
        if not self._verify(event):
            return
        generation.terminal = True
        generation.activity = "idle"
        if self.current[generation.instance] is not generation:
            return
        # A restart opens a generation without ending the one before, which may then outlive it.
        lives = [each for each in self.generations.values() if each.instance == generation.instance]
        survivors = [each for each in lives if not each.terminal]
        self.current[generation.instance] = max(survivors or lives, key=lambda each: each.touched_at)

    def _require_live_generation(self, event: Envelope) -> Generation | None:
        """The live generation of the event's subject. If there is none, that is a violation."""
        generation = self.current.get(event.subject)
        if generation is None or generation.terminal:
            self._violate(event, "names an agent with no live generation")
            return None
        return generation

    def _verify(self, event: Envelope) -> bool:
        """Whether Harnery made sure that the event is about the agent that it names. If not, that is a violation."""
        attribution = event.provenance.get("attribution")
        verified = dig(attribution, "state") == "verified"
        if verified and dig(attribution, "subject_instance_id") in (None, event.subject):
            return True
        self._violate(event, "is not verified to come from its subject")
        return False

    def _check_prior_state(self, event: Envelope, stored: object) -> None:
        if "prior_state" in event.payload and event.payload["prior_state"] != stored:
            self._violate(event, "starts from another state than the one stored")

    def _violate(self, event: Envelope, what: str) -> None:
        if self.violation is None:
            self.violation = f"{event.event_type} {what}"
