"""The coordination fold: each generation's state, from one epoch's events in file order."""

from msgspec import Struct

from watchfloor.model.cards import Activity
from watchfloor.model.clock import instant
from watchfloor.model.values import dig, string
from watchfloor.sources.agents.harnery.envelope import Envelope

_DECLARATIONS = ("coord.task_changed", "coord.lifecycle_changed", "coord.presence_changed")
_INERT = ("ledger.", "health.", "lifecycle.sweep_observed", "session.termination_observed")


class Generation(Struct):
    id: str
    instance: str
    started_at: float
    at: float
    platform: str | None
    parent: str | None
    activity: Activity = "idle"
    terminal: bool = False
    declared: dict[str, str] = {}
    waits: dict[str, str] = {}
    doing: str | None = None
    tool_event: str | None = None
    cursor: int = 0


class Coordination:
    def __init__(self) -> None:
        self.generations: dict[str, Generation] = {}
        self.current: dict[str, Generation] = {}
        """For each instance its current generation or, if it has none, the one touched last."""
        self.began_at = 0.0
        self.violation: str | None = None
        self._claims: set[tuple[str, str, str]] = set()
        self._delegations: dict[str, str] = {}
        self._decisions: dict[str, object] = {}

    def _refuse(self, event: Envelope, what: str) -> None:
        self.violation = self.violation or f"{event.event_type} {what}"

    def _live(self, instance: str) -> Generation | None:
        generation = self.current.get(instance)
        return None if generation is None or generation.terminal else generation

    def _attributed(self, event: Envelope) -> bool:
        attribution = event.provenance.get("attribution")
        sound = dig(attribution, "state") == "verified" and dig(attribution, "subject_instance_id") in (
            None,
            event.subject,
        )
        if not sound:
            self._refuse(event, "is not verified to come from its subject")
        return sound

    def apply(self, event: Envelope, cursor: int) -> None:
        kind, payload, at = event.event_type, event.payload, instant(event.time.observed_at) or 0
        if kind == "ledger.genesis":
            self.began_at = at
        elif kind == "session.started":
            self._start(event, at, cursor)
        elif kind in _DECLARATIONS:
            if not (generation := self._live(event.subject)):
                self._refuse(event, "names an agent with no live generation")
            elif self._attributed(event):
                if "prior_state" in payload and payload["prior_state"] != generation.declared.get(kind):
                    self._refuse(event, "starts from another state than the one stored")
                generation.declared[kind], generation.at, generation.cursor = (
                    string(payload.get("new_state")),
                    at,
                    cursor,
                )
        elif kind == "coord.claim_changed":
            self._claim(event)
        elif kind in ("agent.started", "agent.completed"):
            self._delegate(event)
        elif kind in ("coord.identity_attested", "decision.state_changed"):
            if self._attributed(event) and kind == "decision.state_changed":
                decision = string(payload.get("decision_id"))
                if "prior_state" in payload and payload["prior_state"] != self._decisions.get(decision):
                    self._refuse(event, "starts from another state than the one stored")
                self._decisions[decision] = payload.get("new_state")
        elif not kind.startswith(_INERT):
            if (generation := self.generations.get(event.scope.generation_id)) is None:
                if kind == "session.ended":
                    self._refuse(event, "names an unknown generation")
            elif generation.terminal:
                self._refuse(event, "comes after its generation ended")
            else:
                generation.at, generation.cursor = at, cursor
                self._act(event, generation)

    def _start(self, event: Envelope, at: float, cursor: int) -> None:
        id, instance = event.scope.generation_id, event.scope.instance_id
        if id in self.generations:
            self._refuse(event, "repeats a generation")
            return
        generation = Generation(
            id, instance, at, at, event.attested("adapter"), event.links.parent_generation_id, cursor=cursor
        )
        self.generations[id] = self.current[instance] = generation

    def _claim(self, event: Envelope) -> None:
        payload = event.payload
        key = event.subject, string(dig(payload, "target", "fingerprint", "digest")), string(payload.get("access"))
        if not self._attributed(event):
            return
        if payload.get("operation") == "acquired":
            if not self._live(event.subject):
                self._refuse(event, "names an agent with no live generation")
            self._claims.add(key)
        elif payload.get("operation") == "released":
            if key not in self._claims:
                self._refuse(event, "releases a claim that is not held")
            self._claims.discard(key)

    def _delegate(self, event: Envelope) -> None:
        id = string(event.payload.get("delegation_id"))
        parties = f"{event.scope.generation_id} {event.payload.get('child_generation_id')}"
        if event.event_type == "agent.started":
            if self._delegations.setdefault(id, parties) != parties:
                self._refuse(event, "starts a delegation a second time")
        elif self._delegations.get(id, "").partition(" ")[2] != parties.partition(" ")[2]:
            self._refuse(event, "closes a delegation that was not started with that child")

    def _act(self, event: Envelope, generation: Generation) -> None:
        kind, wait = event.event_type, string(event.payload.get("wait_id"))
        if kind in ("turn.started", "tool.requested", "session.resumed") or (
            kind == "command.started" and event.scope.turn_id
        ):
            generation.activity = "working"
            if kind == "tool.requested":
                generation.doing, generation.tool_event = ": ".join(filter(None, event.tool())), event.event_id
        elif kind in ("turn.completed", "tool.completed"):
            generation.doing = generation.tool_event = None
            generation.activity = "idle" if kind == "turn.completed" else generation.activity
        elif kind == "wait.started" and self._attributed(event):
            generation.waits[wait], generation.activity = string(event.payload.get("kind")), "needs-input"
        elif kind == "wait.ended" and self._attributed(event):
            if generation.waits.pop(wait, None) is None:
                self._refuse(event, "ends a wait that is not open")
            generation.activity = "needs-input" if generation.waits else "working"
        elif kind == "session.ended" and self._attributed(event):
            generation.terminal, generation.activity = True, "idle"
            if self.current[generation.instance] is generation:
                lives = (each for each in self.generations.values() if each.instance == generation.instance)
                self.current[generation.instance] = max(lives, key=lambda each: (not each.terminal, each.at))
