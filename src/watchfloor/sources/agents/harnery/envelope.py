"""A Harnery event. Fields and types that we do not know are tolerated, since the contract keeps growing."""

from typing import Any

import msgspec
from msgspec import Struct

from watchfloor.model.values import dig, mappings, string


class Contract(Struct):
    """The format that an event follows."""

    name: str
    major: int


class Time(Struct):
    """When an event happened, by one of several clocks."""

    observed_at: str
    clock_id: str
    skew: str
    """`regressed` if the writer knows that its clock went backwards."""
    monotonic_ns: str | None = None


class Producer(Struct):
    """The writer of an event. It numbers its events from 1 in each boot."""

    producer_id: str
    boot_id: str
    sequence: int


class Scope(Struct):
    """The agent in which an event happened. The ledger's own events have no generation."""

    instance_id: str
    generation_id: str = ""
    turn_id: str | None = None


class Links(Struct):
    """How an event is tied to others."""

    caused_by: list[str]
    span_id: str = ""
    """Shared by an event that opens something, such as `tool.requested`, and the one that closes it."""
    parent_generation_id: str | None = None


class Envelope(Struct):
    """One line of the ledger: the fields that every type of event has, around its payload."""

    contract: Contract
    event_id: str
    event_type: str
    time: Time
    producer: Producer
    scope: Scope
    links: Links
    provenance: dict[str, Any]
    payload: dict[str, Any]
    attestation_id: str | None = None

    @property
    def subject(self) -> str:
        """The instance that the event is about. A `lifecycle.sweep_observed`, for one, names it in the payload."""
        return string(self.payload.get("subject_instance_id")) or self.scope.instance_id

    def attested(self, name: str) -> str | None:
        """On `session.started`: the id of the `adapter`, such as `codex`, or of the `model`, if it was observed."""
        value = observed(dig(self.payload, "runtime_attestation", name))
        return string(dig(value, "id")) or None

    def tool_name(self) -> str:
        return string(dig(self.payload, "tool", "name"))

    def tool_paths(self) -> str:
        """On `tool.requested`: the workspace paths that the tool was given, joined by commas."""
        paths = [string(target.get("display")) for target in mappings(self.payload.get("targets"))]
        return ", ".join(filter(None, paths))


decode = msgspec.json.Decoder(Envelope).decode


def observed(observation: object) -> object:
    """The value in `{"state": "observed", "value": ...}`. In another state, such as `unsupported`, there is none."""
    if dig(observation, "state") != "observed":
        return None
    return dig(observation, "value")


def native_id(instance: str) -> str:
    """The id that the agent's own program gave the session. The ledger writes `inst_` before it."""
    return instance.removeprefix("inst_")
